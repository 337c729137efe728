"""Which recordings, labels and people a folder is taken to hold."""

import shutil
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from support import csv_text, write_contest

import handcue
from handcue.datasets import has_contest_labels, open_dataset
from handcue.formats.hands.frames import ReadOptions
from handcue.formats.labels.clip_folders import clips_in
from handcue.formats.labels.clip_table import ClipRow, read_clip_table
from handcue.formats.labels.contests import CONTESTS, STATIC_LABELS, gesture_type
from handcue.formats.labels.events import Detection, render
from handcue.formats.labels.spans import parse_spans
from handcue.hand.event import Span
from handcue.hand.synthetic import perform
from handcue.hand.trackers import TRACKERS

TAKE = perform([None]).recording.select(slice(30))


def put(folder, *names, labels=None):
    for path in (folder / name for name in names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(csv_text(TAKE))
        if labels:
            path.with_suffix(".labels.csv").write_text(f"label,start,end\n{labels}\n")
    return folder


def test_a_subfolder_of_recordings_is_a_person_and_options_reach_each_file(tmp_path):
    put(tmp_path, "a.csv", "p1/day 2/b.csv", labels="wave,0.1,0.3")
    streams = open_dataset(tmp_path, "test").streams
    assert [(s.name, s.person) for s in streams] == [("a", None), ("p1/day 2/b", "p1")]
    assert streams[0].spans == (Span("wave", 0.1, 0.3),)
    with pytest.raises(handcue.InputError, match=r"wave at 0\.1 lies outside"):
        handcue.evaluate(tmp_path, fps=500)


def test_labels_differ_by_more_than_letter_case_and_none_is_no_gesture(tmp_path):
    put(tmp_path, "a.csv", "b.csv", "c.csv")
    (table := tmp_path / "t.csv").write_text("file,label\na.csv,Wave\nb.csv,WAVE\nc.csv,None\n")
    whole = Span("Wave", 0, 0.9667)
    assert [s.spans for s in open_dataset(table, "test").streams] == [(whole,), (whole,), ()]


def test_validation_clips_are_neither_trained_nor_tested_on(tmp_path):
    put(tmp_path, "a.csv", "b.csv", "c.csv")
    rows = "file,class,label,set\na.csv,1,x,val\nb.csv,1,y,train\nc.csv,1,z,Testing\n"
    (table := tmp_path / "t.csv").write_text(rows)
    found = [open_dataset(table, split).description for split in ("training", "test")]
    assert found == ["1 clips, labelled y", "1 clips, labelled z"]


def test_hidden_files_are_no_clips_and_an_empty_clip_is_pointed_out(tmp_path):
    put(tmp_path, "a/1.csv", "a/.2.csv", "__MACOSX/a/1.csv", ".git/3.csv", "b/1.csv")
    (tmp_path / "b/1.csv").write_text(
        csv_text(handcue.Recording(TAKE.joints * np.nan, TAKE.times, "webxr"))
    )
    with pytest.warns(
        handcue.InputWarning, match="no hand is tracked in 1 of its clips, such as b/"
    ):
        assert open_dataset(tmp_path, "test").description == "2 clips, labelled a, b"


@pytest.mark.parametrize(
    ("names", "spans", "labels", "cause"),
    [
        (["train/a.csv"], "x,0,1", None, "holds no test_set"),
        (["a.csv"], "x,0,1", "contest", "drop --labels"),
        (["a.dat"], "x,0,1", None, "no recording named a lies beside it"),
        (["a.csv"], "x,-2,-1", None, "lies outside the recording"),
        (["a.csv"], None, None, "found no contest's streams"),
    ],
)
def test_a_folder_that_cannot_be_used_says_why(tmp_path, names, spans, labels, cause):
    with pytest.raises(handcue.InputError, match=cause):
        open_dataset(put(tmp_path, *names, labels=spans), "test", labels)


def test_a_contests_people_and_labels(tmp_path):
    part = write_contest(tmp_path, "shrec22", zipped=False) / "training_set"
    shutil.copy(part / "1.txt", part / "36.txt")
    with pytest.raises(handcue.InputError, match="no line for stream 36"):
        open_dataset(tmp_path, "training")
    (part / "annotations_old.txt").write_text("1;\n36;\n37;\n")
    (part / "annotations.txt").write_text("1;OK;0;20;\n36;\n37;\n")
    streams = open_dataset(tmp_path, "training").streams
    assert [(s.name, s.person) for s in streams] == [("1", "1"), ("36", "1"), ("37", "2")]
    assert streams[0].spans == (Span("OK", 0, 1),)
    (tmp_path / "test_set" / "annotations.txt").unlink()
    assert "test_annotations_fixed.txt" in open_dataset(tmp_path, "test").description


@pytest.mark.parametrize(("name", "first"), [("shrec21", 1), ("shrec22", 0)])
def test_each_contest_counts_frames_its_own_way(name, first):
    contest, times = CONTESTS[name], np.array([5, 5.1, 5.3, 5.4])
    assert contest.to_frames([Span("a", 5.04, 5.21, 9)], times) == [
        Span("a", first, first + 2, first + 3)
    ]
    assert contest.to_seconds([Span("a", first + 1, 99)], times) == [Span("a", 5.1, 5.4)]


def test_an_events_file_pairs_each_end_with_its_own_announcement():
    rows = [
        "file,label,phase,hand,start,end,time",
        "a,'-ok,start,left,1,,1.5",
        "a,'-ok,start,both,1,,1.7",
        "b,'-ok,end,left,1,4,5",
        "a,'-ok,end,left,1,2,2.5",
    ]
    assert parse_spans("\n".join(rows).encode(), "x").streams == {
        "b": [Span("-ok", 1, 4, None, "left")],
        "a": [Span("-ok", 1, 2, 1.5, "left")],
    }


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("label,start,end,hand\na,1,2,foot", "line 2: the hand is 'foot'"),
        ("label,start,end\na,1,2\na,1,2,5", "line 3: has 4 cells, not 3"),
        ("label,start,end\na,1,inf", "'inf' is not a time"),
    ],
)
def test_more_bad_label_files(rows, cause):
    with pytest.raises(handcue.InputError, match=cause):
        parse_spans(rows.encode(), "x")


@pytest.mark.parametrize("job", ["evaluate", "train", "cross_validate"])
def test_pythons_jobs_pass_on_how_to_read_the_data(job, tmp_path, monkeypatch):
    if job != "evaluate":
        pytest.importorskip("torch", reason='needs the "train" extra')
    function, opened = getattr(handcue, job), Mock(side_effect=InterruptedError)
    monkeypatch.setattr(f"{function.__module__}.open_dataset", opened)
    words = ["data", tmp_path / "m.onnx"][: 1 + (job == "train")]
    with pytest.raises(InterruptedError):
        function(*words, labels="mine.txt", tracker="leap", fps=50, hand="left")
    split = "test" if job == "evaluate" else "training"
    opened.assert_called_once_with(
        "data", split, "mine.txt", ReadOptions(TRACKERS["leap"], 50, "left")
    )


@pytest.mark.parametrize(
    ("names", "found"),
    [
        ("participant1/a/1.csv person2/b/1.csv", [("a", "participant1"), ("b", "person2")]),
        ("S-3/a/1.csv user_2/b/1.csv", [("a", "S-3"), ("b", "user_2")]),
        ("s1/p1/1.csv s2/p2/1.csv", [("s1", "p1"), ("s2", "p2")]),
        ("p1/a/1.csv stop2/b/1.csv", [("p1", "a"), ("stop2", "b")]),
        ("a/p1/1.csv a/p2/1.CSV 1.csv", [("a", "p1"), ("a", "p2")]),
        ("a/ann/1.csv a/Licence.csv", [("a", "ann")]),
        ("a/1.txt a/2.txt b/1.csv", [("a", None), ("a", None), ("b", None)]),
        ("sequences/1.txt", []),
        ("a/1.txt Old_Annotations.TXT", []),
        ("a/1.txt ../test_annotations_fixed.txt", []),
    ],
)
def test_which_folder_is_the_label_and_which_the_person(tmp_path, names, found):
    rows = clips_in(put(tmp_path / "set", *names.split()), (".csv", ".txt"))
    assert [(row.label, row.person) for row in rows] == found


def test_notes_as_many_as_the_clips_are_still_notes(tmp_path):
    with pytest.warns(handcue.InputWarning, match="left out 1 files"):
        (row,) = clips_in(put(tmp_path, "a/1.json", "a/2.csv"), (".csv", ".json"))
    assert row.file.name == "2.csv"


@pytest.mark.parametrize(
    "header",
    [
        "path,class,participant,subset",
        "filename,label_id,performer,partition",
        "File path,Gesture name,subject,set",
    ],
)
@pytest.mark.parametrize("split", ["valid", "Validation"])
def test_more_names_for_a_tables_columns(tmp_path, header, split):
    (table := put(tmp_path, "a.csv") / "t").write_text(f"{header},file_size\na.csv,x,ann,{split},9")
    assert read_clip_table(table) == [ClipRow(tmp_path / "a.csv", "x", "ann", "validation")]


def test_a_table_of_many_labels_lists_six_and_takes_the_options(tmp_path):
    put(tmp_path, *(f"{label}.csv" for label in "abcdefgh"))
    rows = "".join(f"{label}.csv\t{label}\n" for label in "abcdefgh")
    (table := tmp_path / "t.TSV").write_text("file\tlabel\n" + rows)
    tracker = replace(TAKE.tracker, name="mine")
    with pytest.warns(handcue.InputWarning, match="as asked|mirror image"):
        dataset = open_dataset(table, "test", options=ReadOptions(tracker, 29, "left"))
    assert dataset.description == "8 clips, labelled a, b, c, d, e, f and 2 more"
    take = dataset.streams[0].recording
    assert (take.tracker, take.duration, take.hands) == (tracker, 1, ("left",))
    with pytest.raises(handcue.InputError, match="drop --labels"):
        open_dataset(table, "test", "mine.txt")


@pytest.mark.parametrize("name", ["a_labels.tsv", "a-Prompts.TXT"])
def test_labels_may_overhang_their_recording_and_our_own_format_comes_first(tmp_path, name):
    handcue.write(TAKE.select(slice(9)), put(tmp_path, "a.csv") / "a.hands")
    (tmp_path / name).write_text("label,start,end\nx,-1,0\nx,0.1,5\n")
    options = ReadOptions(replace(TAKE.tracker, name="mine"), hand="left")
    with pytest.warns(handcue.InputWarning, match="as asked|mirror image"):
        (stream,) = open_dataset(tmp_path, "test", options=options).streams
    take = stream.recording
    assert (len(take), take.tracker.name, take.hands, len(stream.spans)) == (
        9,
        "mine",
        ("left",),
        2,
    )


@pytest.mark.parametrize(
    ("names", "labels", "streams"),
    [
        ("testing/a.csv other/b.csv", "x,0,1", ["a"]),
        ("training/b.csv TEST/a.csv", "x,0,1", ["a"]),
        ("test/a/1.csv other/b/1.csv", None, ["a/1.csv"]),
        (
            "test/p1/1.csv a/p1/1.csv a/p2/1.csv",
            None,
            ["a/p1/1.csv", "a/p2/1.csv", "test/p1/1.csv"],
        ),
        ("test/a/1.csv train/a/2.csv other/a/1.csv", None, ["a/1.csv"]),
    ],
)
def test_when_a_folder_named_test_is_a_split(tmp_path, names, labels, streams):
    dataset = open_dataset(put(tmp_path, *names.split(), labels=labels), "test")
    assert [stream.name for stream in dataset.streams] == streams


def test_a_contests_labels_are_found_by_the_folders_name_or_given(tmp_path):
    part = put(tmp_path / "a" / "test_set", "2.txt", "10.txt", "3.csv")
    for labels, cause in ((None, "no such labels"), ("contest", "no contest labels")):
        with pytest.raises(handcue.InputError, match=cause):
            open_dataset(part, "training", labels)
    assert not has_contest_labels(part)
    (file := tmp_path / "annotations_test_old.txt").write_text("2;OK;0;29;\n10;\n")
    assert has_contest_labels(part)
    for labels in ("contest", file):
        dataset = open_dataset(part, "training", labels, ReadOptions(fps=10))
        assert dataset.description == f"shrec22 test set, 2 streams, labels from {file.name}"
        assert [(s.name, s.spans) for s in dataset.streams] == [
            ("2", (Span("OK", 0, 2.9),)),
            ("10", ()),
        ]
    file.write_text("label,start,end\nOK,0,1\n")
    with pytest.raises(handcue.InputError, match="expected a contest's lines"):
        open_dataset(part, "test", file)
    with pytest.raises(handcue.InputError, match="no such file or folder"):
        open_dataset(part / "gone", "test")


def test_a_contests_frames_are_rounded_and_kept_within_the_stream():
    spans = CONTESTS["shrec21"].to_seconds([Span("a", 0, 1.6)], np.array([5, 6, 7]))
    assert spans == [Span("a", 5, 6)]


def test_the_organisers_groups_of_labels():
    groups = {
        "static": "ONE TWO THREE FOUR OK MENU POINTING",
        "dynamic, coarse": "LEFT RIGHT CIRCLE V CROSS",
        "dynamic, fine": "GRAB PINCH TAP DENY KNOB EXPAND WAVE",
    }
    for kind, labels in groups.items():
        assert set(map(gesture_type, labels.split())) == {kind}
    everyday = "thumbs_up two three four ok menu point"
    assert sorted(STATIC_LABELS) == sorted(f"{groups['static']} {everyday}".split())


@pytest.mark.parametrize(
    ("text", "streams"),
    [
        ("title\n" * 40 + "stream,gesture name,begin time,stop\nx,a,1,2", {"x": [Span("a", 1, 2)]}),
        (
            "label,start,end,hand\n'a,1,2, Both\n'@a,1,2",
            {"": [Span("'a", 1, 2, None, "both"), Span("@a", 1, 2)]},
        ),
        ('00|"a"|-1|2.5|3\n', {"0": [Span("A", -1, 2.5, 3)]}),
        ("take;\n1\ta b\t1\t2", {"take": [], "1": [Span("A B", 1, 2)]}),
        ("8\n", {"8": []}),
        (
            "label,phase,start,end,time\na,start,1,,2\na,start,5,,6\nb,start,1,,7\n"
            + "a,end,1,3,4\n" * 2,
            {"": [Span("a", 1, 3, 2), Span("a", 1, 3)]},
        ),
    ],
    ids=range(6),
)
def test_more_label_files(text, streams):
    assert parse_spans(text.encode(), "x").streams == streams


@pytest.mark.parametrize("line", ["2;A;1;2;3;4;", "2;0;1;2;", "2;A;"])
def test_a_contests_gesture_is_a_label_and_two_or_three_frames(line):
    with pytest.raises(handcue.InputError, match="line 2: expected a label"):
        parse_spans(f"1;A;1;2;\n{line}".encode(), "x")


def test_events_are_written_with_their_own_confidence_in_aligned_columns():
    end = handcue.Event("ok", "end", "left", 1 / 3, 2, 3, 0.5)
    start = replace(end, phase="start", end=None, time=1, confidence=0.25)
    events = [start, end, *(replace(e, hand="right", confidence=1) for e in (start, end))]
    detections = [Detection("\ta", events, None), Detection("b\n", [], None)]
    assert render(detections, "table").splitlines() == [
        "\\ta",
        "gesture  hand   start   end  announced  confidence",
        "ok       left    0.33  2.00       1.00        0.50",
        "ok       right   0.33  2.00       1.00        1.00",
        *("", "b\\n", "no gestures"),
    ]
    assert render(detections, "csv").split("\n")[1] == "'\ta,ok,start,left,0.333333,,1,0.25"
