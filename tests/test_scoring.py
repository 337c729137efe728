import json

import pytest

import handcue
from handcue import InputError, InputWarning
from handcue.formats.labels.spans import parse_spans
from handcue.hand.event import Span
from handcue.scoring.score import StreamResult, score

TRUTH = [Span("A", 100, 200), Span("B", 300, 400)]


def scored(protocol, *predictions, **options):
    result = StreamResult(TRUTH, [Span(*fields) for fields in predictions])
    return score([result], protocol, in_frames=False, **options).metrics


@pytest.mark.parametrize(
    ("protocol", "predictions", "hits", "false", "forgiven"),
    [
        ("shrec21", [("A", 149, 200)], 1, 0, 0),
        ("shrec21", [("A", 150, 200)], 0, 1, 0),
        ("shrec21", [("A", 0, 290)], 1, 0, 0),
        ("shrec21", [("A", 100, 200)] * 2, 1, 0, 0),
        ("shrec21", [("A", 100, 400)], 1, 1, 0),
        ("shrec22", [("A", 150, 200)], 1, 0, 0),
        ("shrec22", [("A", 160, 200)], 0, 0, 1),
        ("shrec22", [("A", 0, 201)], 0, 1, 0),
        ("shrec22", [("A", 100, 200)] * 2, 1, 1, 0),
        ("strict", [("A", 0, 200)], 1, 0, 0),
        ("strict", [("A", 0, 290)], 0, 1, 0),
        ("strict", [("A", 100, 200)] * 2, 1, 1, 0),
        ("strict", [("B", 100, 200)], 0, 1, 0),
    ],
)
def test_the_rules(protocol, predictions, hits, false, forgiven):
    result = scored(protocol, *predictions)
    assert (result["hits"], result["false_positives"], result["forgiven"]) == (
        hits,
        false,
        forgiven,
    )


@pytest.mark.parametrize(
    ("protocol", "charged"), [("shrec21", "B"), ("shrec22", "A"), ("strict", "A")]
)
def test_only_shrec21_charges_a_stray_to_the_last_gesture(protocol, charged):
    assert scored(protocol, ("A", 0, 10))["per_class"][charged]["false_positives"] == 1


def test_a_label_that_the_truth_lacks_still_counts_against_a_model():
    assert scored("shrec22", ("Z", 0, 10))["false_positive_rate"] == 0.5


def test_strict_figures():
    result = scored(
        "strict",
        ("A", 120, 200, 150),
        ("B", 300, 400, 390),
        ("C", 0, 5),
        duration_s=1800,
        poses=["A"],
    )
    expected = {"precision": 2 / 3, "recall": 1, "f1": 0.8, "frame_jaccard": (0.8 + 1 + 0) / 3}
    expected |= {"false_triggers_per_hour": 2, "static_latency_s": 50, "dynamic_latency_s": -10}
    assert {key: result[key] for key in expected} == pytest.approx(expected)


def test_intervals_narrow_with_more_streams():
    def interval(pairs):
        results = [StreamResult(TRUTH, TRUTH), StreamResult(TRUTH, [])] * pairs
        return score(results, "strict", in_frames=False).intervals["detection_rate"]

    assert interval(50) == pytest.approx([0.4, 0.6], abs=0.015)
    assert interval(200) == pytest.approx([0.45, 0.55], abs=0.01)


@pytest.mark.parametrize(
    "text",
    [
        "label,start,end\nwave,61.5,62\n",
        "My labels\r\n\r\nEnd;Label;Start\r\n62;wave;61,5\r\n;;\r\n",
        "gesture\tstart (ms)\tend (ms)\nwave\t61500\t62000",
        "label, start, end\nwave, 1:01.5, 0:01:02",
        "label,label_id,start,end,start_frame\nwave,3,61.5,62,1845",
        '{"label": "wave", "start": 61.5, "end": 62}',
    ],
)
def test_label_files_as_people_save_them(text):
    assert parse_spans(text.encode(), "x").streams == {"": [Span("wave", 61.5, 62)]}


@pytest.mark.parametrize(
    "text", ["7;ONE;3;9; \r\n8;\r\n", "Results\n\n007,one,3,9,,\n8,,,,", "7 ONE 3 9\n8"]
)
def test_contest_lines_as_people_save_them(text):
    assert parse_spans(text.encode(), "x").streams == {"7": [Span("ONE", 3, 9)], "8": []}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1;ONE;3;9;\n2;TWO;5;", "line 2: expected a label, a start and an end at 'TWO'"),
        ("label,start,end\nwave,1,", "line 2: no end"),
        ("label,start,end\nwave,1,later", "line 2: the end 'later' is not a time"),
        ("just words", "neither"),
    ],
)
def test_bad_label_files(text, message):
    with pytest.raises(InputError, match=message):
        parse_spans(text.encode(), "x")


def test_a_span_that_ends_before_it_starts_is_named_and_still_counted():
    with pytest.warns(InputWarning, match="stream 155: V from 595 to 528"):
        truth = parse_spans(b"155;V;595;528;", "x").streams["155"]
    assert score([StreamResult(truth, [])], "shrec21", in_frames=True).metrics["misses"] == 1


def test_streams_with_one_file_name_stay_apart(cli, tmp_path):
    for name, folders in (("truth", "ab"), ("found", "ba")):
        rows = "file,label,start,end\n{}/take.csv,A,1,2\n{}/take.csv,B,1,2\n".format(*folders)
        (tmp_path / name).write_text(rows)
    words = "score", tmp_path / "truth", tmp_path / "found", "--protocol", "strict"
    assert metrics(cli, *words) == [0, 1, 0]


@pytest.mark.parametrize(("found", "hourly"), [("", 0), ("A,1,2\n", 2)])
def test_false_triggers_can_be_counted_where_nothing_is_true(cli, tmp_path, found, hourly):
    (tmp_path / "truth").write_text("label,start,end\n")
    (tmp_path / "found").write_text("label,start,end\n" + found)
    words = (
        "score",
        tmp_path / "truth",
        tmp_path / "found",
        "--protocol",
        "strict",
        "--duration",
        1800,
    )
    assert metrics(cli, *words, keys=["false_triggers_per_hour"]) == [hourly]
    assert "false triggers an hour" in cli(*words).out


def metrics(cli, *words, keys=("detection_rate", "false_positive_rate", "jaccard")):
    result = json.loads(cli(*words, "--json").out)
    return [result[key] for key in keys]


@pytest.mark.parametrize(
    ("run", "published"),
    [(1, [0.7014, 0.3576, 0.5501]), (2, [0.6875, 0.5521, 0.4737]), (3, [0.7292, 0.2569, 0.6029])],
)
def test_shrec21_published_figures(cli, data, run, published):
    truth, entry = (
        data / "shrec21" / f
        for f in ("annotations_test_old.txt", f"submissions/group1_run{run}.txt")
    )
    assert metrics(cli, "score", truth, entry, "--protocol", "shrec21") == pytest.approx(
        published, abs=5e-5
    )


@pytest.mark.parametrize(
    ("name", "rates", "unforgiven", "delay"),
    [
        ("causal_tcn", [0.800, 0.255, 0.685], 0.29, 19.0),
        ("stronger", [0.719, 0.330, 0.591], 0.34, 14.8),
    ],
)
def test_shrec22_published_figures(cli, data, name, rates, unforgiven, delay):
    folder = data / "shrec22"
    words = (
        "score",
        folder / "test_annotations_fixed.txt",
        folder / f"submissions/{name}.txt",
        "--protocol",
        "shrec22",
    )
    assert metrics(cli, *words) == pytest.approx(rates, abs=5e-4)
    more = metrics(cli, *words, keys=("false_positive_rate_unforgiven", "delay_frames"))
    assert [round(more[0], 2), round(more[1], 1)] == [unforgiven, delay]


def test_one_prediction_hits_only_one_of_two_gestures():
    result = StreamResult([Span("A", 0, 10), Span("A", 1, 11)], [Span("A", 0, 11)])
    assert score([result], "strict", in_frames=False).metrics["hits"] == 1


@pytest.mark.parametrize(("hand", "hits"), [("left", 1), (None, 1), ("right", 0)])
def test_a_hand_counts_only_where_both_sides_name_one(hand, hits):
    result = StreamResult([Span("A", 0, 10, hand="left")], [Span("A", 0, 10, hand=hand)])
    assert score([result], "strict", in_frames=False).metrics["hits"] == hits


def test_shrec21_keeps_the_first_hit_and_forgives_a_repeat():
    spans = [Span("A", 100, 200), Span("A", 110, 200)]
    rows = score([StreamResult(TRUTH[:1], spans)], "shrec21", in_frames=True).rows
    assert [(row["outcome"], row["start"]) for row in rows] == [("hit", 100), ("repeat", 110)]


def test_a_clip_is_not_answered_by_anothers_prediction():
    metrics = scored("clips", ("B", 100, 200))
    assert (metrics["hits"], metrics["misses"]) == (0, 2)


def test_a_label_that_is_true_somewhere_is_not_taken_for_its_twin():
    truth = [Span("ONE", 0, 1), Span("thumbs_up", 2, 3)]
    assert score([StreamResult(truth, truth)], "strict", in_frames=False).metrics["hits"] == 2


def test_frames_give_latencies_only_at_a_known_rate(tmp_path):
    (truth := tmp_path / "t.txt").write_text("1;LEFT;100;200;\n")
    (said := tmp_path / "p.txt").write_text("1;LEFT;100;200;210;\n")
    waits = [handcue.score(truth, said, "shrec22", fps=fps).metrics for fps in (20, None)]
    assert [own.get("dynamic_latency_s") for own in waits] == [0.5, None]


def test_streams_of_one_name_in_different_folders_stay_apart(tmp_path):
    rows = "file,label,start,end\na/1.csv,wave,0,1\nb/1.csv,ok,0,1\n"
    (truth := tmp_path / "t.csv").write_text(rows)
    assert handcue.score(truth, truth).metrics["hits"] == 2
    (other := tmp_path / "p.csv").write_text("file,label,start,end\nc.csv,wave,0,1\n")
    truth.write_text("file,label,start,end\nd.csv,wave,0,1\n")
    with pytest.raises(InputError, match="none of its streams"):
        handcue.score(truth, other)


def test_shrec22_averages_over_labels_and_the_others_over_gestures():
    truth = [Span("A", 0, 9), Span("A", 20, 29), Span("A", 40, 49), Span("B", 60, 69)]
    result = StreamResult(truth, [truth[3], Span("B", 80, 89), Span("A", 47, 52)])
    found = [score([result], name, in_frames=True) for name in ("shrec22", "strict")]
    assert [(s.detection_rate, s.false_positive_rate) for s in found] == [(0.5, 0.5), (0.25, 0.5)]
    assert found[0].metrics["false_positive_rate_unforgiven"] == pytest.approx(2 / 3)
    assert [s.jaccard for s in found] == [0.25, 0.25]


@pytest.mark.parametrize(("in_frames", "jaccard"), [(True, 6 / 12), (False, 5 / 11)])
def test_frame_jaccard_counts_a_last_frame_once_and_no_empty_stream(in_frames, jaccard):
    results = [
        StreamResult([Span("A", 0, 9)], [Span("A", 4, 8), Span("A", 6, 11)]),
        StreamResult([], []),
    ]
    assert score(results, "strict", in_frames=in_frames).frame_jaccard == pytest.approx(jaccard)


def test_strict_gives_a_gesture_its_best_prediction_and_latency_is_a_median():
    truth = [Span("ONE", n, n + 10) for n in (0, 20, 40)]
    said = [Span("ONE", 3, 10, 5), *(Span("ONE", n, n + 10, n + 1 + n * n) for n in (0, 20, 40))]
    scores = score([StreamResult(truth, said)], "strict", in_frames=False)
    assert [row["start"] for row in scores.errors] == [3]
    assert scores.metrics["static_latency_s"] == 401


def test_what_files_leave_out_counts_against_them(tmp_path):
    truth, said = tmp_path / "t.txt", tmp_path / "p.txt"
    truth.write_text("1;OK;1;9;\n2;OK;1;9;\n")
    said.write_text("1;OK;1;9;\n3;OK;1;9;\n")
    with pytest.warns(InputWarning) as caught:
        scores = handcue.score(truth, said)
    assert (scores.detection_rate, scores.false_positive_rate, len(caught)) == (0.5, 0, 2)
    said.write_text("file,label,start,end\nin/01.csv,OK,1,9\n2.csv,OK,1,9\n")
    with pytest.raises(InputError, match="one counts frames and the other seconds"):
        handcue.score(truth, said)
    truth.write_text("file,label,start,end\n1,OK,1,9\n")
    scores = handcue.score(truth, said)
    assert (scores.detection_rate, scores.false_positive_rate) == (1, 1)
