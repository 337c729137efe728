"""Which recordings, labels and people a folder is taken to hold."""

import shutil
from unittest.mock import Mock

import numpy as np
import pytest
from support import csv_text, write_contest

import handcue
from handcue.datasets import open_dataset
from handcue.formats.hands.frames import ReadOptions
from handcue.formats.labels.contests import CONTESTS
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
