"""Data sets of clips, classifying, fine-tuning, cross-validation and the Python API for them."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars
import pytest
from support import both_hands, started

import handcue
from handcue.datasets import open_dataset
from handcue.hand.event import Span, spans_of
from handcue.hand.synthetic import perform
from handcue.scoring.score import StreamResult, score
from handcue.scoring.tables import render

LABELS = {"yes": "thumbs_up", "next": "swipe_left", "stir": "circle", "take": "grab"}


def listed(dataset):
    return sorted((s.name, s.person, *(span.label for span in s.spans)) for s in dataset.streams)


def test_only_labels_that_are_held_still_are_learnt_as_poses(table):
    pytest.importorskip("torch", reason='needs the "train" extra')
    from handcue.training.config import vocabulary_of

    poses = vocabulary_of(open_dataset(table, "training")).poses
    assert set(poses) - {"take"} == {"yes"}  # a grab is both made and held


@pytest.mark.parametrize("part", [(0, 9), (0, 2), (1.2, 9), (1.2, 2.2)])
def test_a_pose_is_a_pose_however_its_clips_were_cut_and_despite_a_glitch(tmp_path, part):
    pytest.importorskip("torch", reason='needs the "train" extra')
    from handcue.training.config import vocabulary_of

    take = perform(["thumbs_up"], variety=0).recording
    take = replace(take, joints=take.joints + 0.015 * (take.times == take.times[50])[:, None, None])
    (tmp_path / "yes").mkdir()
    (tmp_path / "yes" / "README.txt").write_text("Thumbs up.")
    handcue.write(take.between(*part), tmp_path / "yes" / "1.hands")
    assert vocabulary_of(open_dataset(tmp_path, "training")).poses == ("yes",)


def test_a_tables_interval_runs_from_low_to_high():
    results = [StreamResult([Span("a", 0, 1)], [Span("a", 0, 1)] * (n % 2)) for n in range(12)]
    scores = {"m": score(results, "strict", in_frames=False)}
    row = polars.read_csv(render(scores, "csv").encode()).row(0, named=True)
    assert row["detection_rate_low"] < row["detection_rate"] < row["detection_rate_high"]
    assert re.search(r"0\.500 \(0\.\d+--0\.\d+\)", render(scores, "latex"))


def test_the_open_recipe_cannot_start_from_a_model_of_other_data(cli, tmp_path):
    shutil.copy(Path(handcue.__file__).parent / "models" / "default.onnx", base := tmp_path / "b")
    words = "--everyday", "--open", "--from", base, "-o", tmp_path / "m.onnx"
    assert "learnt from other data" in cli("train", tmp_path, *words, status=1).err


def test_folders_and_a_table_list_the_same_clips(table):
    parts = [open_dataset(table, split) for split in ("training", "test")]
    assert [part.people for part in parts] == [["p1", "p2", "p3"], ["p4"]]
    assert listed(open_dataset(table.parent, "test")) == sorted(listed(parts[0]) + listed(parts[1]))


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeffMy clips\r\n\r\n" + text.replace(",", ";").replace("\n", "\r\n\r\n"),
        lambda text: text.replace("file,label,person,split", "File Name,Gesture,Subject ID,Split"),
        lambda text: text.replace(",", "\t").replace("/", "\\").replace("train", "Training"),
    ],
)
def test_a_table_as_people_save_it(table, change):
    (other := table.with_name("other.txt")).write_bytes(change(table.read_text()).encode())
    assert listed(open_dataset(other, "training")) == listed(open_dataset(table, "training"))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text.replace("label", "kind"), "no header"),
        (lambda text: text.replace("label,person", "class,gesture"), "either 'class' or 'gesture'"),
        (lambda text: text.replace("1.hands", "9.hands", 1), "line 2: there is no file"),
        (lambda text: text.replace("2.hands", "1.hands", 1), "line 3: names the same file"),
        (lambda text: text.replace(",yes,", ",,", 1), "line 2: no label"),
        (lambda text: text.replace(",train", "", 1), "line 2: the split is ''"),
        (lambda text: text.replace(",test", ",train"), "no clips for test"),
    ],
)
def test_a_bad_table_names_its_fault(cli, table, change, cause):
    (other := table.with_name("bad.csv")).write_text(change(table.read_text()))
    error = cli("evaluate", other, status=1).err
    assert cause in error
    assert "bad.csv" in error


@pytest.mark.parametrize("label", ["thumbs_up", "swipe_left", "swipe_up", "circle", "fist"])
def test_the_default_model_classifies_a_tight_clip_of_either_hand(label):
    act = perform([label], variety=0)
    clip = act.recording.between(act.spans[0].start, act.spans[0].end)
    chances = handcue.classify(clip)
    assert next(iter(chances)) == label
    assert sum(chances.values()) == pytest.approx(1)
    left = handcue.Recording(clip.joints * (-1, 1, 1), clip.times, clip.tracker, "left")
    assert next(iter(handcue.classify(left))) == label.replace("left", "right")
    assert handcue.classify(clip, only=["ok", "two"]).keys() == {"ok", "two"}
    with pytest.raises(handcue.InputError, match="no hand"):
        handcue.classify(handcue.Recording(clip.joints * np.nan, clip.times, clip.tracker))


def test_a_hands_shape_is_a_last_resort_for_a_clip():
    waving = perform(["open_palm", "wave"], variety=0).recording
    assert list(handcue.classify(waving).items())[1][1] < 0.1
    assert list(handcue.classify(waving))[:2] == ["wave", "open_palm"]


def test_a_tuned_model_knows_only_the_clips_labels_and_spots_them_in_a_stream(table, tuned):
    assert tuned.labels == tuple(sorted(LABELS))
    assert handcue.evaluate(table, tuned).top1 > 0.9
    act = perform([step for label in LABELS.values() for step in (None, label)], seed=999)
    events = handcue.detect(act.recording, tuned.path)
    assert started(events) == list(LABELS)
    for found, true in zip(spans_of(events), act.spans, strict=True):
        assert true.start - 1 < found.start < true.end
        assert true.start < found.end < true.end + 1.5


def test_the_validation_figure_is_the_saved_models_or_says_that_it_is_not(
    cli, table, tuned, tmp_path
):
    lines = table.read_text().replace("p4,test", "p4,train").replace("p3,train", "p3,test")
    (third := table.with_name("third.csv")).write_text(lines)
    assert tuned.validation_is_of_saved_model
    assert tuned.validation.rows == handcue.evaluate(third, tuned).rows
    assert (
        "NOT the saved model"
        in cli("train", table, "--validate-on", "p3", "--steps", 2, "-o", tmp_path / "m").err
    )
    assert "trained on 12 of these 12" in cli("evaluate", third, "--model", tmp_path / "m").err
    assert "trained on" not in cli("evaluate", table, "--model", tmp_path / "m").err


def test_new_clips_of_someone_who_was_trained_on_are_pointed_out(tuned, tmp_path):
    (tmp_path / "stir" / "p1").mkdir(parents=True)
    handcue.write(perform(["circle"], seed=999).recording, tmp_path / "stir" / "p1" / "new.hands")
    with pytest.warns(handcue.InputWarning, match=r"same names as here \(p1\)"):
        handcue.evaluate(tmp_path, tuned)


def test_the_command_and_python_give_the_same_matrix(cli, table, tuned):
    scores, words = handcue.evaluate(table, tuned), ("evaluate", table, "--model", tuned.path)
    assert json.loads(cli(*words, "--json").out)["confusion"] == scores.confusion
    assert f"12 clips: top-1 {scores.top1:.4f}" in cli(*words).out
    assert polars.DataFrame(scores.rows)["person"].to_list() == ["p4"] * len(scores.rows)
    assert polars.DataFrame(scores.classes)["gestures"].sum() == 12


def test_cross_validation_scores_everyone_once_by_a_model_that_lacks_them(table, tmp_path):
    pytest.importorskip("torch", reason='needs the "train" extra')
    options = {"steps": 30, "folds": 2, "keep": tmp_path / "models"}
    result = handcue.cross_validate(table, ["dissimilarity"], **options)
    assert result.folds == [["p1", "p3"], ["p2"]]
    rows = [
        row for row in result.scores["dissimilarity"].rows if row["outcome"] != "false_positive"
    ]
    assert sorted(row["stream"] for row in rows) == [
        n for n, *_ in listed(open_dataset(table, "training"))
    ]
    kept = {path: path.stat().st_mtime_ns for path in (tmp_path / "models").iterdir()}
    for path, count in zip(sorted(kept, key=kept.get), (12, 24), strict=True):
        with pytest.warns(handcue.InputWarning, match=f"trained on {count} of these 48"):
            handcue.evaluate(table.parent, path)
    assert handcue.cross_validate(table, ["dissimilarity"], **options).rows == result.rows
    assert {path: path.stat().st_mtime_ns for path in (tmp_path / "models").iterdir()} == kept


def test_kept_models_are_not_used_for_another_seed_and_the_command_writes_its_tables(
    cli, table, tmp_path
):
    pytest.importorskip("torch", reason='needs the "train" extra')
    words = "cross-validate", table, "--method", "TSGR", "--steps", 1, "--keep", tmp_path / "models"
    said = cli(*words, "-o", tmp_path / "a.md", "--report", tmp_path / "report").err
    assert "fold 3 of 3: without p3" in said
    assert (tmp_path / "a.md").read_text().splitlines()[2].startswith("| TSGR | 36 | 0.")
    assert (tmp_path / "report" / "index.html").is_file()
    cli(*words, "--seed", 1)
    assert len(list((tmp_path / "models").iterdir())) == 6


def test_a_clip_of_two_hands_is_classified_by_the_surer_and_across_a_dropout():
    act, idle = perform(["circle"], variety=0), perform([None] * 4, seed=1).recording
    both = both_hands(idle.select(slice(len(act.recording))), act.recording)
    assert next(iter(handcue.classify(both))) == "circle"
    late = perform(["circle", None], variety=0).recording
    gappy = late.select(np.abs(late.times - act.spans[0].end - 1.2) > 0.3)
    assert next(iter(handcue.classify(gappy))) == "circle"
    with pytest.raises(handcue.InputError, match="no label 'jazz'"):
        handcue.classify(gappy, only="ok,jazz")


def test_cross_validations_intervals_are_over_people(table, monkeypatch):
    pytest.importorskip("torch", reason='needs the "train" extra')

    def only_p1_is_right(held, *_):
        return [
            StreamResult(s.spans, s.spans * (s.person == "p1"), person=s.person)
            for s in held.streams
        ]

    monkeypatch.setattr("handcue.experiments.cross_validation.predict", only_p1_is_right)
    scores = handcue.cross_validate(table, "tsgr", steps=1).scores["tsgr"]
    assert (scores.top1, scores.intervals["top1"]) == (pytest.approx(1 / 3), [0, 1])


def test_cross_validation_needs_people_and_writes_over_no_other_file(cli, table, tmp_path):
    pytest.importorskip("torch", reason='needs the "train" extra')
    shutil.copytree(table.parent / "yes" / "p1", tmp_path / "yes")
    assert "who made each" in cli("cross-validate", tmp_path, status=1).err
    (notes := Path(tmp_path, "notes.md")).write_text("mine")
    assert "is not a table" in cli("cross-validate", table, "-o", notes, status=1).err


def test_intervals_by_person_are_wide_when_people_differ():
    truth = [Span("a", 0, 1)]
    results = [
        StreamResult(truth, [Span(said, 0, 1)], person=person)
        for person, said in zip("pqrs", "aabb", strict=True)
        for _ in range(25)
    ]
    clips, people = (score(results, "clips", in_frames=False, by_person=on) for on in (False, True))
    assert clips.top1 == people.top1 == 0.5
    assert clips.intervals["top1"] == pytest.approx((0.4, 0.6), abs=0.02)
    assert people.intervals["top1"] == [0, 1]


def test_a_table_keeps_names_as_text():
    scores = {"=a_b|c": score([StreamResult([Span("a", 0, 1)], [])], "clips", in_frames=False)}
    assert render(scores, "csv").splitlines()[1] == "'=a_b|c,1,0.0,,"
    assert render(scores, "markdown").splitlines()[2] == r"| =a\_b\|c | 1 | 0.000 |"
    assert r"=a\_b|c & 1 & 0.000 \\" in render(scores, "latex")


@pytest.mark.parametrize(
    ("layout", "people"),
    [
        ("Train/{label}/{person}/{name}", ["p1", "p2"]),
        ("{person}/{label}/{name}", ["p1", "p2"]),
        ("{label}/{person}-{name}", []),
        ("{label}/{person}/{name}", ["p1", "p2"]),
    ],
)
def test_folders_as_people_lay_them_out(table, tmp_path, layout, people):
    for label, source in (("test", "yes"), ("stir", "stir")):
        for clip in table.parent.glob(f"{source}/p[12]/*"):
            copy = tmp_path / layout.format(label=label, person=clip.parent.name, name=clip.name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(clip, copy)
    copy.with_name("notes.txt").write_text("the second take is poor")
    with pytest.warns(handcue.InputWarning, match="notes.txt"):
        dataset = open_dataset(tmp_path, "training")
    assert (dataset.description, dataset.people) == ("12 clips, labelled stir, test", people)


def test_what_a_score_would_hide_is_said(cli, table, tmp_path):
    for label in ("stir", "None"):
        shutil.copytree(table.parent / "stir" / "p1", tmp_path / "zip" / label)
    assert "one label 'zip'" in cli("evaluate", tmp_path, status=1).err
    said = cli("evaluate", tmp_path / "zip").err
    assert "knows none of these labels" in said
    assert "leaves out the 3 clips" in said


def test_python_trains_as_the_command_does(cli, table, tmp_path):
    pytest.importorskip("torch", reason='needs the "train" extra')
    options, steps = {"method": "tsgr", "steps": 2, "seed": 3, "validate_on": "p1"}, []
    model = handcue.train(
        table, tmp_path / "a", **options, on_step=lambda *own: steps.append(own[:2])
    )
    words = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    cli("train", table, "-o", tmp_path / "b", *words)
    assert model.path.read_bytes() == (tmp_path / "b").read_bytes()
    assert b'seed\\": 3' in model.path.read_bytes() and steps[-1] == (2, 2)
    assert {row["person"] for row in model.validation.rows} == {"p1"}
