"""Scores at the edges of each rule, and how they are worked out and shown."""

import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import handcue
from handcue import Event, InputError, InputWarning, Recording
from handcue.datasets import Dataset, Stream
from handcue.errors import NoHandError
from handcue.formats.labels.contests import CONTESTS
from handcue.hand.event import Span
from handcue.scoring import evaluate, lineage, tables
from handcue.scoring.overlap import marks_of, trained_on
from handcue.scoring.protocols import frame_jaccard
from handcue.scoring.report import report
from handcue.scoring.score import StreamResult, score

TAKE = Recording(np.ones((11, 25, 3)), np.arange(11.0), "webxr")


def spans(text):
    return [Span(label, *map(float, ends)) for label, *ends in map(str.split, text.split(","))]


def scored(protocol, truth, said, **options):
    result = StreamResult(spans(truth), spans(said), name="s")
    return score([result], protocol, **{"in_frames": False} | options)


@pytest.mark.parametrize(
    ("protocol", "truth", "said", "outcomes"),
    [
        ("shrec21", "a 5 5", "a 0 9", "miss false_positive"),
        ("shrec21", "a 20 10", "a 30 40", "hit"),
        ("shrec22", "a 10 20", "a 0 20", "hit"),
        ("shrec22", "a 10 20", "a 20 25", "miss false_positive"),
        ("shrec22", "a 10 20", "a 15.2 25", "miss forgiven"),
        ("shrec22", "a 10 20", "a 19.5 25", "miss forgiven"),
        ("shrec22", "a 0 10, a 10 20", "a 0 20", "hit miss"),
        ("strict", "a 10 20", "a 15.1 20", "miss false_positive"),
        ("strict", "a 10 20", "a 14 24", "miss false_positive"),
        ("strict", "a 0 10, a 1 12", "a 1 11", "miss hit"),
        ("strict", "a 5 5", "a 5 5", "miss false_positive"),
        ("clips", "a 5 5", "a 5 5", "hit"),
        ("clips", "a 0 10", "b 0 4, a 4 10, b 9 30", "hit"),
        ("clips", "a 0 10", "a 10.5 20", "miss"),
    ],
)
def test_each_protocols_edges(protocol, truth, said, outcomes):
    assert [row["outcome"] for row in scored(protocol, truth, said).rows] == outcomes.split()


@pytest.mark.parametrize(("protocol", "charged"), [("shrec21", "a"), ("clips", "b")])
def test_which_label_is_charged_for_a_confusion(protocol, charged):
    classes = scored(protocol, "a 0 9, c 20 29", "b 0 9").classes
    assert [own["label"] for own in classes if own["false_positives"]] == [charged]


@pytest.mark.parametrize(
    ("truth", "said", "rows"),
    [
        ("a 0 9", "b 0 2, c 2 9", [("a", "c"), (None, "b"), ("a", "c")]),
        ("a 0 2, b 2 9", "c 0 9", [("a", None), ("b", "c"), ("b", "c")]),
        ("a 0 2, a 8 9", "b 2 3, c 7 8", [("a", "b"), ("a", "c")] * 2),
    ],
)
def test_a_miss_is_confused_with_what_overlaps_it_most(truth, said, rows):
    assert [(r["true"], r["predicted"]) for r in scored("strict", truth, said).rows] == rows


@pytest.mark.parametrize(("start", "cause"), [(4.8, "too long"), (5, "covers too little")])
def test_an_event_is_too_long_if_it_covers_over_half(start, cause):
    rows = scored("strict", "a 0 10", f"a {start} 40").rows
    assert [row["cause"] for row in rows] == [cause] * 2


def test_what_is_forgiven_is_no_error_and_the_summary_has_each_rate():
    scores = scored("shrec22", "a 0 9, a 20 29, a 40 49, a 60 69", "a 0 9, a 28 33, a 7 8, a 80 81")
    assert [row["start"] for row in scores.errors] == [20, 40, 60, 7, 80]
    assert scores.confusion == {"(none)": {"a": 2}, "a": {"(none)": 3, "a": 1}}
    assert scores.summary() == (
        "(4 gestures, shrec22 protocol): detection 0.250, false positives 0.500, Jaccard 0.167"
    )


def test_a_label_that_is_never_true_has_no_rates_but_counts_unforgiven():
    metrics = scored("shrec22", "a 0 9, b 20 29", "a 0 9 1, z 40 49").metrics
    assert (metrics["jaccard"], metrics["false_positive_rate_unforgiven"]) == (0.5, 0.5)
    assert (metrics["per_class"]["z"]["jaccard"], metrics["delay_frames"]) == (None, None)


def test_the_contests_delay_is_a_mean_over_labels_from_each_events_own_start():
    said = "a 1 9 2, a 21 29 23, a 41 49 47, b 61 69 68"
    scores = scored("shrec22", "a 0 9, a 20 29, a 40 49, b 60 69", said, in_frames=True)
    assert scores.metrics["delay_frames"] == (3 + 7) / 2


def test_frame_jaccard_skips_spans_within_others_or_of_no_length():
    assert frame_jaccard(spans("a 0 10, a 1 2, a 5 12, a 30 20"), spans("a 0 6"), 0) == 0.5
    assert frame_jaccard(spans("a 1 1, b 0 1"), spans("b 0 1"), 0) == 0.5


def test_what_cannot_be_scored_is_refused_or_has_no_interval():
    results = [StreamResult([], spans("a 0 1"))] * 2
    assert set(score(results, "strict", in_frames=False).intervals.values()) == {None}
    for protocol, cause in (("shrec21", "no true gestures"), ("loose", "no protocol 'loose'")):
        with pytest.raises(InputError, match=cause):
            score(results, protocol, in_frames=False)


def test_intervals_are_95_percent_and_the_same_each_time():
    results = [StreamResult(spans("a 0 1"), spans(f"a 0 {0.5 + n / 800}")) for n in range(401)]
    first, again = (score(results, "strict", in_frames=False).intervals for _ in range(2))
    assert first == again
    error = 0.5 / np.sqrt(12 * 401)
    assert first["frame_jaccard"] == pytest.approx(0.75 + np.array([-1.96, 1.96]) * error, abs=1e-3)


def test_a_label_is_matched_in_any_case_and_by_its_everyday_name():
    truth = "POINTING 0 1, swipe_right 2 3, Wave 4 5"
    assert scored("strict", truth, "point 0 1, RIGHT 2 3, wave 4 5").detection_rate == 1


@pytest.fixture
def files(tmp_path):
    def write(*texts):
        for name, text in zip("tp", texts, strict=True):
            (tmp_path / name).write_text(text)
        return tmp_path / "t", tmp_path / "p"

    return write


def test_a_shrec21_entry_may_count_its_streams_from_one(files):
    truth = "109;A;0;9;\n110;B;0;9;\n"
    with pytest.warns(InputWarning, match="added 108"):
        assert handcue.score(*files(truth, "1;A;0;9;\n2;B;0;9;\n")).detection_rate == 1
    with pytest.raises(InputError, match="none of its streams"):
        handcue.score(*files(truth, "2;A;0;9;\n3;B;0;9;\n"))


def test_an_empty_file_predicts_nothing_and_a_rate_is_only_for_frames(files):
    with pytest.warns(InputWarning, match="nothing about 1 of the true streams"):
        assert handcue.score(*files("1;A;0;9;\n", " \n")).detection_rate == 0
    said = "label,start,end,phase,time\na,1,,start,3.5\na,1,2,end,4\n"
    scores = handcue.score(*files("file,label,start,end\nx,a,1,2\n", said), "strict", fps=10)
    assert scores.metrics["dynamic_latency_s"] == 1.5


def test_a_stream_without_true_labels_is_left_out_only_of_a_contest(files):
    with pytest.warns(InputWarning, match="left out 2 streams"):
        handcue.score(*files("1;A;0;9;\n", "1;\n2;\n3;\n"))
    head = "file,label,start,end\nx,a,1,2\n"
    with pytest.warns() as caught:
        handcue.score(*files(head + "y,a,2,1\n", head + "z,a,1,2\n"))
    assert ["before it starts" in str(warning.message) for warning in caught] == [True]


def dataset_of(truth, **fields):
    return Dataset([Stream("s", TAKE, tuple(spans(truth)), "ann")], "made up", **fields)


@pytest.mark.parametrize("contest", [None, *CONTESTS])
def test_a_detectors_poses_are_timed_from_their_start_on_the_streams_clock(contest):
    events = [Event("a", "start", "left", 2, None, 5, 1), Event("a", "end", "left", 2, 7, 8, 1)]
    dataset = dataset_of("a 2 7, b 0 1", contest=CONTESTS.get(contest))
    uneven = replace(dataset.streams[0], recording=TAKE.select([0, 1, 2, 5, 7, 10]))
    dataset = replace(dataset, streams=[uneven, replace(uneven, spans=())])
    detector = evaluate.Detector(lambda _: events, None, ("a",), ("a",))
    scores = evaluate.evaluate_detector(dataset, detector)
    assert (scores.protocol, scores.rows[0]["person"]) == (contest or "strict", "ann")
    assert (scores.metrics["static_latency_s"], scores.metrics["streams"]) == (3, 2)
    assert scores.metrics["false_triggers_per_hour"] == 3600 / 20


def test_a_clip_with_no_hand_or_no_chances_has_no_answer():
    def classify(clip):
        if len(clip) == 2:
            raise NoHandError
        return {} if len(clip) == 3 else {"b": 0.1, str(len(clip)): 0.6, "c": 0.3}

    detector = evaluate.Detector(None, classify, ())
    for whole, answers in ((False, "4 6 9"), (True, "11 0 1, 11 2 4, 11 6 9")):
        dataset = dataset_of("a 0 1, a 2 4, a 6 9", clips=whole)
        assert evaluate.predict(dataset, detector, "clips")[0].predictions == spans(answers)


class Taught(dict):
    is_pose = dict.get


def test_a_detector_spots_the_optional_labels_that_the_data_has(monkeypatch):
    info = SimpleNamespace(
        labels=("ok", "point", "tap"), optional=("point", "tap"), poses=("ok",), training={}
    )
    model, dataset = SimpleNamespace(info=info), dataset_of("POINTING 0 1")
    for name in ("detect", "classify"):
        monkeypatch.setattr(evaluate, name, lambda _, only, **__: only)
    for options, spotted, chosen in (
        ({}, ["ok", "point"], None),
        ({"only": "tap"}, ["tap"], ["tap"]),
        ({"only": ("ok", "tap")}, ["ok", "tap"], ["ok", "tap"]),
    ):
        detector = evaluate.detector_of(model, dataset, **options)
        assert (detector.detect(TAKE), detector.classify(TAKE)) == (spotted, chosen)
    detector = evaluate.detector_of(model, dataset, Taught(held=True, moved=False))
    assert (detector.detect(TAKE), detector.poses) == (None, ("ok", "held"))


def test_taught_gestures_answer_a_clip_with_their_surest_event(monkeypatch):
    events = [Event("a", "end", "left", 0, 1, 1, sure) for sure in (0.5, 0.9, 0.6)]
    monkeypatch.setattr(evaluate, "detect", lambda *_, **__: events)
    model = SimpleNamespace(info=SimpleNamespace(labels=(), poses=(), training={}))
    assert evaluate.detector_of(model, None, Taught(a=False)).classify(TAKE) == {"a": 0.9}


def test_a_model_is_open_only_if_all_that_it_came_from_is():
    def model(**training):
        return SimpleNamespace(info=SimpleNamespace(training=training))

    own = lineage.sources_named("open", ["a", "b"])
    assert own == "open sources without a, b"
    bases = None, model(data="open sources"), model(data="everyday sources"), model()
    made = [model(data=lineage.with_base(own, base)) for base in bases]
    assert list(map(lineage.is_open, made)) == [True, True, False, False]
    assert lineage.lineage_of(made[3].info.training) == [own, "unknown data"]


def test_what_a_model_has_seen_goes_by_its_marks_or_else_by_its_words():
    own = dataset_of("a 0 1")
    contest = replace(own, contest=CONTESTS["shrec21"], description="shrec21 training set, 1")
    single = replace(own.streams[0], recording=replace(TAKE, joints=TAKE.joints.astype("f4")))
    other = replace(own, streams=[replace(single, recording=TAKE.between(0, 5))])
    marks = {"seen": marks_of(other, own)}
    assert trained_on(marks, replace(own, streams=[single])) == "1 of these 1 recordings"
    assert trained_on({"seen": marks_of(other)}, contest) is None
    words = {"data": "clips; from a model of shrec21 training set, 108 streams"}
    assert trained_on(words, contest) == "these streams"
    assert trained_on(words | {"seen": ["0"]}, contest) is None
    assert trained_on(words, replace(contest, contest=None)) is None
    assert trained_on(words, replace(contest, description="shrec22 training set, 1")) is None


def test_a_table_in_each_style():
    scores = replace(scored("clips", "a 0 1", "a 0 1"), intervals={"top1": [0, 0.75]})
    assert tables.render({"a\n": scores}).splitlines() == [
        "method  gestures                   top-1",
        "a\\n            1  1.000 (0.000 to 0.750)",
    ]
    assert tables.render({"*[`<\\": scores}, "markdown").splitlines() == [
        "| method | gestures | top-1 |",
        "| --- | --- | --- |",
        r"| \*\[\`\<\\ | 1 | 1.000 (0.000 to 0.750) |",
    ]
    assert tables.render({"\\~^&%$#{}": scores}, "latex").splitlines() == [
        *(r"\begin{tabular}{lrr}", r"\hline", r"method & gestures & top-1 \\", r"\hline"),
        r"\textbackslash{}\textasciitilde{}\textasciicircum{}\&\%\$\#\{\}"
        r" & 1 & 1.000 (0.000--0.750) \\",
        *(r"\hline", r"\end{tabular}"),
    ]
    nothing = score([StreamResult([], [])], "strict", in_frames=False)
    assert tables.render({"m": nothing}).split()[2:] == [
        *("detection", "rate", "false", "positive", "rate", "jaccard", "frame", "jaccard"),
        *("m", "0", "-", "-", "-", "-"),
    ]


TRUTH = "CIRCLE 0 1, OK 2 3, TAP 4.126 5, TWO 8 9"
FIRST = scored("strict", TRUTH, "CIRCLE 0 1 1.25, OK 2 3 2.5, <z> 4 5, OK 6 7, OK 7 7.5")
MODELS = {
    "<m>": replace(FIRST, metrics=FIRST.metrics | {"intervals": {"detection_rate": [0.25, 0.75]}}),
    "n": scored("strict", TRUTH, "TWO 8 9"),
}


@pytest.fixture(scope="module")
def page():
    return report(replace(dataset_of(TRUTH), description="<d>"), MODELS)


@pytest.mark.parametrize(
    "part",
    [
        "&lt;d&gt;; 4 gestures, scored from live events by the strict protocol",
        "<th>Model<th>Detection rate<th>False positive rate<th>Jaccard index<th>Frame Jaccard",
        "<tr><th>&lt;m&gt;<td>0.500 <small>(0.25 to 0.75)</small><td>0.750 <small></small>",
        "<th>Delay after a movement (s)<th>Delay into a pose (s)",
        "<td>0.250 <small></small><td>0.500 <small></small><tr><th>n",
        "<div class=axis><span>2</span><span>1</span><span>0</span>",
        "<th><span>CIRCLE</span><th><span>&lt;z&gt;</span><th><span>(none)</span><tr>",
        '<tr><th>OK<td style="background:hsl(145 60% 50% / 0.45)">1<td>',
        '<tr><th>(none)<td style="background:hsl(5 60% 50% / 0.75)">2<td>',
        "any</option><option>&lt;z&gt;</option><option>CIRCLE</option>",
        "<th>Seconds<th>Error<th>True<th>Predicted<th>Cause",
        '<tr data-stream="s" data-true="TAP" data-predicted="&lt;z&gt;">'
        "<td>&lt;m&gt;<td>s<td>4.13 to 5<td>miss<td>TAP<td>&lt;z&gt;<td>wrong label",
        'title="TAP: 4.13 to 5, miss, wrong label">TAP</b>',
        'title="&lt;z&gt;: 4 to 5, false positive, wrong label">&lt;z&gt;</b>',
        "<i class=false_positive></i>false positive</span></p>",
        "<span>n</span><div><b class=miss",
        "<span>seconds</span>",
    ],
)
def test_a_report_on_two_models_shows(page, part):
    assert part in page


def test_a_reports_bars_go_by_type_and_give_each_model_its_colour(page):
    groups = re.findall(r'title="([\d.]+)"></b><b [^>]*title="([\d.]+)"></b></div>([^<]+)', page)
    assert [label for *_, label in groups[:4]] == ["OK", "TWO", "TAP", "CIRCLE"]
    assert groups[-3:] == [
        ("0.167", "0.500", "static"),
        ("0.000", "0.000", "dynamic, fine"),
        ("1.000", "0.000", "dynamic, coarse"),
    ]
    legend, bars = (re.findall(rf'<{tag} style="background:([^;]+)', page)[:2] for tag in "ib")
    assert legend == bars and len(set(legend)) == 2
    assert not re.search("<[dmz]>", page)


@pytest.mark.parametrize(
    ("times", "ticks"),
    [((3, 19), range(4, 19, 2)), ((0, 20.4), (0, 5, 10, 15)), ((0, 41), (0, 10, 20, 30))],
)
def test_a_timeline_has_up_to_eight_round_ticks(times, ticks):
    stream = Stream("<s>", replace(TAKE.select([0, 1]), times=times), tuple(spans("a 9 5")))
    page = report(Dataset([stream], ""), {"m": FIRST})
    assert re.findall(r'%">([\d.]+)</i>', page) == list(map(str, ticks))
    assert "width:0.00%" in page and "<s>" not in page


@pytest.mark.parametrize("whole", [False, True])
def test_only_whole_clips_have_no_timelines_and_low_bars_are_not_stretched(whole):
    scores = scored("clips", "OK 0 1, OK 2 3", "OK 0 1")
    page = report(dataset_of("OK 0 1, OK 2 3", clips=whole), {"m": scores})
    assert ("<h2>Timelines" in page, "by type" in page) == (not whole, False)
    assert 'height:50.0%" title="0.500"' in page
