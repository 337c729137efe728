"""The report agrees with the protocol."""

import re
import shutil
import warnings
import zipfile
from collections import Counter
from dataclasses import replace

import pytest
import web
from hypothesis import given
from hypothesis import strategies as st
from support import write_contest

import handcue
from handcue.datasets import Dataset, Stream
from handcue.hand.event import Span
from handcue.hand.synthetic import perform
from handcue.scoring.protocols import PROTOCOLS
from handcue.scoring.report import report
from handcue.scoring.score import StreamResult, score

RECORDING = perform([None]).recording
SPANS = st.lists(
    st.builds(
        lambda label, start, length: Span(label, start / 10, (start + length) / 10),
        st.sampled_from("abc"),
        st.integers(0, 30),
        st.integers(1, 12),
    ),
    max_size=6,
)


def page_of(pairs, protocol="strict"):
    streams = [Stream(f"s{n}", RECORDING, tuple(truth)) for n, (truth, _) in enumerate(pairs)]
    results = [StreamResult(*pair, name=f"s{n}") for n, pair in enumerate(pairs)]
    scores = score(results, protocol, in_frames=False)
    return scores, report(Dataset(streams, "made up"), {"m": scores})


@pytest.mark.parametrize("protocol", PROTOCOLS)
@given(pairs=st.lists(st.tuples(SPANS, SPANS), max_size=3))
def test_the_marks_the_list_and_the_matrix_equal_the_protocols_counts(protocol, pairs):
    scores, page = page_of([([Span("a", 0, 1)], []), *pairs], protocol)
    counts, marks = scores.metrics, Counter(re.findall(r"<b class=(\w+)", page))
    keys = {"true": "gestures", "hit": "hits", "miss": "misses", "forgiven": "forgiven"}
    keys["false_positive"] = "false_positives"
    assert {key: marks[mark] for mark, key in keys.items()} == {k: counts[k] for k in keys.values()}
    assert page.count("<td>miss<") == counts["misses"]
    assert page.count("<td>false positive<") == counts["false_positives"]
    cells = re.findall(r"<td style=\"background:hsl\((\d+)[^>]*>(\d+)", page)
    assert sum(int(count) for hue, count in cells if hue == "145") == counts["hits"]
    wrong = sum(
        count
        for true, row in scores.confusion.items()
        for said, count in row.items()
        if said not in (true, "(none)")
    )
    assert wrong == counts["false_positives"]
    for label, own in counts["per_class"].items():
        assert sum(scores.confusion.get(label, {}).values()) == own["gestures"]


def test_misses_under_one_wrong_event_and_hands_have_their_causes():
    truth = [Span("a", 0, 1), Span("b", 1.2, 2), Span("c", 5, 6, hand="left")]
    scores, _ = page_of([(truth, [Span("c", 0, 2), Span("c", 5, 6, hand="right")])])
    causes = {row["true"]: row["cause"] for row in scores.errors if row["outcome"] == "miss"}
    assert causes == {"a": "wrong label", "b": "another label fired", "c": "wrong hand"}


def test_each_error_has_its_cause():
    truth = [
        Span("a", 0, 10),
        Span("b", 20, 30),
        Span("a", 40, 50),
        Span("b", 80, 90),
        Span("a", 100, 110),
    ]
    fired = [("a", 1, 9), ("a", 2, 9), ("a", 19, 31), ("b", 60, 70), ("b", 80, 82), ("a", 95, 130)]
    scores, _ = page_of([(truth, [Span(*own) for own in fired])])
    assert [(row["start"], row["outcome"], row["cause"]) for row in scores.errors] == [
        (20, "miss", "wrong label"),
        (40, "miss", "nothing fired"),
        (80, "miss", "covers too little"),
        (100, "miss", "too long"),
        (2, "false_positive", "fired twice"),
        (19, "false_positive", "wrong label"),
        (60, "false_positive", "no gesture there"),
        (80, "false_positive", "covers too little"),
        (95, "false_positive", "too long"),
    ]
    assert scores.confusion["b"] == {"(none)": 1, "a": 1}


def test_the_filter_hides_streams_and_errors(tmp_path):
    pytest.importorskip("playwright")
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on the PATH")
    right, other = [Span("a", 0.5, 1)], [Span("<i>b", 0.5, 1)]
    (tmp_path / "index.html").write_text(page_of([(right, right), (right, []), (other, [])])[1])
    with web.served(tmp_path) as address, web.chromium(address) as page:
        page.goto(f"http://{address}/")

        def shown():
            errors = page.locator("#errors tr[data-stream]:visible").count()
            return page.locator(".stream:visible h3").all_text_contents(), errors

        assert shown() == (["s0", "s1", "s2"], 2)
        assert page.locator(".stream .ticks").first.locator("i").count() >= 4
        page.check("[name=errors]")
        assert shown() == (["s1", "s2"], 2)
        page.select_option("[name=label]", "<i>b")
        assert shown() == (["s2"], 1)
        page.fill("[name=stream]", "s1")
        assert shown() == ([], 0)


def test_a_false_event_during_another_gesture_and_a_faulty_label_say_so():
    truth = [Span("a", 0, 1, hand="left"), Span("b", 3, 2), Span("c", 5, 6, hand="left")]
    fired = [Span("a", 0, 1), Span("b", 0, 1), Span("c", 5, 5.2, hand="left")]
    scores, page = page_of([(truth, fired)])
    assert [row["cause"] for row in scores.errors] == [
        "faulty label",
        "covers too little",
        "during another gesture",
        "covers too little",
    ]
    assert re.findall(r"<b class=miss[^>]*>(\w*)", page) == ["b", "c"]


def test_a_contests_report_counts_frames_and_a_report_on_clips_has_top_1(tmp_path, table):
    handcue.evaluate(write_contest(tmp_path / "data", "shrec22"), report=tmp_path / "a")
    page = (tmp_path / "a" / "index.html").read_text("utf-8")
    assert "<th>Frames" in page and "<span>frame</span>" in page
    first = (tmp_path / "data" / "test_set.zip", "test_set/annotations.txt")
    _, label, start, end, *_ = zipfile.Path(*first).read_text().split(";")
    assert f'title="{label}: {start} to {end}"' in page
    assert max(map(float, re.findall(r"left:([\d.]+)%", page))) < 100
    with pytest.warns(handcue.InputWarning, match="knows none of these labels"):
        handcue.evaluate(table, report=tmp_path / "b")
    page = (tmp_path / "b" / "index.html").read_text("utf-8")
    assert "op-1" in page and "Jaccard" not in page and "live events" not in page


def test_scoring_on_a_contests_training_streams_is_pointed_out(tmp_path):
    write_contest(tmp_path, "shrec22", zipped=False)
    with pytest.warns(handcue.InputWarning, match="these streams"):
        handcue.evaluate(tmp_path / "training_set")
    with warnings.catch_warnings(action="error", category=handcue.InputWarning):
        handcue.evaluate(tmp_path)


def test_the_clips_protocol_cuts_each_gesture_out_of_a_stream(tmp_path):
    scores = handcue.evaluate(write_contest(tmp_path, "shrec22"), protocol="clips")
    assert (scores.top1, scores.gestures) == (1, 8)
    assert "top-1 1.000" in scores.summary()
    assert scores.metrics.get("false_triggers_per_hour") is None


def test_the_table_and_the_bars_show_the_scores_and_names_stay_text():
    truth = [Span("ONE", 0, 1), Span("TWO", 1, 2), Span("<V>", 2, 3)]
    scores, page = page_of([(truth, [truth[0], truth[2], *[Span("ONE", 5, 6)] * 3])])
    rates = scores.detection_rate, scores.false_positive_rate, scores.jaccard, scores.frame_jaccard
    assert re.findall(r"<td>([\d.]+) <small>", page) == [f"{rate:.3f}" for rate in rates]
    bars = re.findall(r'height:([\d.]+)%" title="([\d.]+)"', page)
    jaccards, found, false, by_type = [0.25, 0, 1], [1, 0, 1], [3, 0, 0], [0.125]
    assert [float(value) for _, value in bars] == [*jaccards, *found, *false, *by_type]
    assert [float(height) for height, _ in bars[:3] + bars[6:7]] == [25, 0, 100, 100]
    assert "<V>" not in page


def test_a_mark_lies_where_its_span_does_on_the_recordings_clock():
    recording = replace(RECORDING.select(slice(2)), times=[10, 20])
    truth = Span("a", 12, 15)
    scores = score([StreamResult([truth], [], name="s")], "strict", in_frames=False)
    page = report(Dataset([Stream("s", recording, (truth,))], "made up"), {"m": scores})
    assert page.count('style="left:20.00%;width:30.00%"') == 2
    assert '<i style="left:40.00%">14</i>' in page
