"""What training and scoring are asked to do. The work itself is stood in for."""

import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import ANY, Mock, patch

import numpy as np
import pytest
from rigs import bvh_text
from specimens import STORED

import handcue
from handcue import fingers
from handcue.body.posing import track_of
from handcue.cli import build_parser, finger_models, jobs
from handcue.datasets import Dataset, Stream
from handcue.experiments import cross_validation, evaluation
from handcue.experiments.detectors import open_detector
from handcue.experiments.training import Recipe
from handcue.formats.bodies import BodyOptions
from handcue.formats.hands.frames import ReadOptions
from handcue.formats.outputs import Kind
from handcue.hand.event import Span
from handcue.hand.synthetic import perform

pytest.importorskip("torch", reason='needs the "train" extra')

from handcue.training.loop import Job

TAKE = perform([None]).recording
STREAMS = [Stream(person, TAKE, (Span("a", 0, 1),), person) for person in "gfedcba"]
DATASET = Dataset(STREAMS, "seven people")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def stub(monkeypatch):
    def stub(name, result=None):
        monkeypatch.setattr(f"handcue.{name}", made := Mock(return_value=result))
        return made

    return stub


def parsed(words):
    return build_parser().parse_args(words.split())


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        *((f"--everyday {own}", "its own sources") for own in ("--also=a", "--labels=a")),
        *((f"--everyday {own}", "its own sources") for own in ("--validate-on=a", "--keep-out")),
        ("--leave-out a", "--leave-out goes with --everyday"),
        ("--embedding", "--embedding goes with --everyday"),
        ("--everyday --method tsgr", "--everyday is for handcue's own"),
        ("--method tsgr --from default", "--from and --also are for"),
        ("--method tsgr --also a", "--from and --also are for"),
        ("--preset paper", "go with --method"),
        ("--variant a", "go with --method"),
        ("--from typo", "typo"),
    ],
)
def test_training_options_that_do_not_go_together(cli, words, cause):
    assert cause in cli("train", "data", "-o", "m", *words.split(), status=1).err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "magic"}, "unknown method"),
        ({"method": "tsgr", "preset": "huge"}, "cpu or paper"),
        ({"steps": 0}, "at least 1"),
        ({"output": __file__}, "not a gesture model"),
    ],
)
def test_python_checks_its_options_before_it_reads_the_data(options, cause):
    with pytest.raises(handcue.InputError, match=cause):
        handcue.train("data", **{"output": "m"} | options)


@pytest.mark.parametrize("by", ["command", "python"])
def test_every_option_reaches_the_trainer(cli, stub, by):
    def train(**options):
        options |= {"steps": 7, "validate_on": "p1", "seed": 3, "device": "meta", "fps": 50}
        if by == "python":
            return handcue.train("data", "m", labels="mine", **options)
        words = [f"--{k.replace('_', '-')}={v}".removesuffix("=True") for k, v in options.items()]
        cli(
            "train", "data", "-o", "m", "--labels=mine", *(w.replace("base", "from") for w in words)
        )

    opened = Mock(side_effect=lambda *args: Mock(args=args))
    for module in ("cli.train", "experiments.training"):
        stub(f"{module}.open_dataset").side_effect = opened
    own, published = (
        stub("training.recipes.train_on_dataset"),
        stub("baselines.recipe.train_method"),
    )
    train(keep_out=True, also="more", base="open")
    dataset, job, *held, extra, base = own.call_args.args
    assert dataset.args == ("data", "training", "mine", ReadOptions(fps=50))
    assert (job.output, job.seed, job.device) == (Path("m"), 3, "meta")
    assert (held, extra.args, base.name) == ([7, "p1", True], ("more", "training"), "open")
    train(method="tsgr", preset="paper", variant="ensemble")
    published.assert_called_once_with("tsgr", ANY, ANY, "paper", "ensemble", 7, "p1")


@pytest.mark.parametrize("saved", [False, True])
def test_a_trained_model_says_whose_validation_it_has(stub, saved):
    stub("training.recipes.train_on_dataset", Mock(scores="scores", of_saved_model=saved))
    model = Recipe().run(DATASET, Job(Path("m")))
    assert (model.validation, model.validation_is_of_saved_model) == ("scores", saved)


def test_the_everyday_recipes_get_their_options(cli, stub):
    model = stub("training.recipes.train_bundled")
    embedding = stub("training.embedding.job.train_embedding")
    for words in ("", "--embedding"):
        for more in ("", "--open --from open --steps 7 --leave-out leap,webcam/a"):
            cli(*f"train data -o m --everyday {words} {more}".split())
    for trainer, steps in ((model, None), (embedding, 4000)):
        assert [call.args for call in trainer.call_args_list] == [
            (Path("data"), "default", ANY, steps, [], None),
            (Path("data"), "open", ANY, 7, ["leap", "webcam/a"], "open"),
        ]
    shutil.copy(STORED / "gesture-model-1.onnx", "m")
    said = cli("train", "data", "-o", "m", "--everyday", "--embedding", status=1).err
    assert "is not an embedding" in said


@pytest.mark.parametrize(("rank", "reports"), [("0", range(5, 101, 5)), ("1", [])])
def test_the_first_process_reports_twenty_times(capsys, monkeypatch, rank, reports):
    monkeypatch.setenv("RANK", rank)
    with jobs.started(parsed("train data -o m --seed 3 --device cpu"), Kind.GESTURE_MODEL) as job:
        for step in range(1, 101):
            job.on_step(step, 100, 0.25)
    told = [line for line in capsys.readouterr().err.splitlines() if line.startswith("step")]
    assert told == [f"step {step}/100, loss 0.250" for step in reports]
    assert (job.seed, job.device) == (3, "cpu")


def test_cross_validation_gets_the_commands_options_and_prints_its_table(cli, stub):
    run = stub("cli.cross_validate.cross_validate", Mock(table=lambda style="text": style))
    options = {"folds": 3, "steps": 7, "seed": 2, "device": "cpu", "protocol": "strict"}
    options |= {"labels": "mine", "keep": Path("k"), "report": Path("r"), "fps": 50, "hand": "left"}
    words = [f"--{name}={value}" for name, value in options.items()]
    assert cli("cross-validate", "data", "-o", "a.TEX", "-o", "a.csv", *words).out == "text"
    run.assert_called_once_with("data", "handcue", say=ANY, tracker=None, **options)
    assert [Path(name).read_text() for name in ("a.TEX", "a.csv")] == ["latex", "csv"]
    cli("cross-validate", "data")
    assert run.call_args.kwargs.items() >= {"folds": 5, "seed": 0, "device": "auto"}.items()


def test_each_fold_trains_on_everyone_else_with_the_options_given(stub):
    here = "experiments.cross_validation"
    stub(f"{here}.open_dataset", DATASET)
    opened, warn = (
        stub(f"{here}.open_detector", Mock(poses=["a"])),
        stub(f"{here}.warn_if_trained_on"),
    )
    predict, score = stub(f"{here}.predict", ["result"]), stub(f"{here}.score_dataset")
    with patch.object(Recipe, "run", autospec=True) as run:
        options = {"steps": 7, "seed": 3, "device": "meta", "protocol": "shrec22"}
        found = handcue.cross_validate("data", "handcue:open", **options)
    assert found.folds == [["a", "f"], ["b", "g"], ["c"], ["d"], ["e"]]
    recipe, kept, job = run.call_args.args
    assert recipe == Recipe("handcue", "open", 7, "none")
    assert ("".join(kept.people), job.seed, job.device) == ("gfdcba", 3, "meta")
    assert (job.output.suffix, opened.call_args.args[1].people) == (".onnx", ["e"])
    assert (predict.call_args.args[2], warn.call_args.args[0]) == ("shrec22", "open")
    score.assert_called_once_with(DATASET, ["result"] * 5, "shrec22", {"a"}, by_person=True)
    with pytest.raises(handcue.InputError, match="not 'html'"):
        found.table("html")


@pytest.mark.parametrize(
    ("streams", "options", "cause"),
    [
        (STREAMS, {"folds": 1}, "two folds"),
        (STREAMS, {"methods": []}, "needs a method"),
        (STREAMS, {"report": "."}, "not a handcue report"),
        (STREAMS[:1], {}, "two people"),
        ([*STREAMS, replace(STREAMS[0], person=None)], {}, "who made each"),
    ],
)
def test_what_cannot_be_cross_validated(stub, streams, options, cause):
    Path("index.html").write_text("mine")
    stub("experiments.cross_validation.open_dataset", Dataset(streams, ""))
    stub("experiments.training.Recipe.run").side_effect = AssertionError
    with pytest.raises(handcue.InputError, match=cause):
        handcue.cross_validate("data", **options)


def test_a_kept_models_name_changes_with_all_that_it_depends_on():
    def name(recipe=None, seed=0, **changes):
        dataset = Dataset([replace(STREAMS[0], **changes)], "")
        return cross_validation._file_name(recipe or Recipe(), dataset, seed)

    recipes = Recipe(steps=1), Recipe(base="open"), Recipe(base="default"), Recipe("tsgr")
    changes = {"joints": TAKE.joints * 2}, {"times": TAKE.times * 2}, {"hand": "left"}
    names = [name(), name(seed=1), name(spans=(Span("b", 0, 1),)), *map(name, recipes)]
    names += [name(recording=replace(TAKE, **change)) for change in changes]
    assert (len(set(names)), names[0]) == (10, name())


@pytest.mark.parametrize(
    "options",
    [{"only": []}, {"gestures": "g"}, {"sensitivity": 0.4}, {"wake": "a"}, {"pointing": 1}],
)
def test_a_published_method_takes_none_of_the_recognizers_options(options):
    with pytest.raises(handcue.InputError, match="a published method takes no"):
        open_detector(STORED / "method-1.safetensors", **options)


def test_pythons_scoring_passes_on_its_options(stub):
    compare = stub("experiments.evaluation.compare", {"m": "scores"})
    options = {"protocol": "clips", "labels": "l", "report": "r", "hand": "left", "wake": "two"}
    assert handcue.evaluate("data", Path("m"), **options) == "scores"
    reading = ReadOptions(hand="left")
    compare.assert_called_once_with("data", ["m"], "clips", "l", "r", reading, {"wake": "two"})
    score = stub("experiments.evaluation.score_files")
    handcue.score("t", "p", fps=10, duration=60)
    score.assert_called_once_with(Path("t"), Path("p"), "strict", 10, 60)


def test_the_evaluate_command_passes_on_how_to_read_and_tabulates_several_models(cli, stub):
    opened = stub("experiments.evaluation.open_dataset", Dataset(STREAMS[:1], "one person"))
    stub("experiments.evaluation.has_contest_labels", True)
    printed = cli("evaluate", "data", "--fps", 50, "--model", "open", "--model", "shrec21")
    opened.assert_called_once_with("data", "test", "contest", ReadOptions(fps=50))
    assert [line.split()[0] for line in printed.out.splitlines()] == ["method", "open", "shrec21"]
    assert printed.err.startswith("data: one person\n")


@pytest.mark.parametrize(
    ("labels", "predicted", "true", "warns"),
    [
        (["ok"], None, "OK", 0),
        (["x"], "Ok", "ok", 0),
        (["ok"], None, "a", 1),
        (["ok"], None, "", 0),
    ],
)
def test_a_model_is_said_to_know_no_label_only_if_that_is_so(
    recwarn, labels, predicted, true, warns
):
    streams = [replace(STREAMS[0], spans=(Span(true, 0, 1),) * bool(true))]
    scores = Mock(rows=[{"predicted": predicted}], protocol="strict")
    evaluation._warn_of_gaps("m", Mock(labels=labels), Dataset(streams, ""), scores)
    assert (
        sum("knows none" in str(w.message) or "leaves" in str(w.message) for w in recwarn) == warns
    )


@pytest.mark.parametrize(("other", "shown"), [("y/b", ["a", "b"]), ("y/a", ["x/a", "y/a"])])
def test_a_report_shortens_models_names_unless_they_would_clash(stub, other, shown):
    report = stub("scoring.report.report", "page")
    evaluation.write_report(Path(), DATASET, {"x/a": 1, other: 2})
    assert list(report.call_args.args[1]) == shown


@pytest.fixture
def takes(stub):
    """Two people's, of which a's fifth is held out as a trial."""
    clips = [SimpleNamespace(person=p, trial=t) for p, t in ("a4", "a5", "b1")]
    stub("formats.bodies.windows.window_files", [])
    stub("formats.bodies.collection.read_clips", clips)
    return clips


@pytest.mark.parametrize(
    ("words", "kept", "held", "choices"),
    [
        ("", [0, 2], "trials", ("handcue", None, 0.05)),
        ("--hold-out b --method body2hands --steps 7", [0, 1], "b", ("body2hands", 7, 0.05)),
        ("--person b --method body2hands --adversarial 0", [2], "none", ("body2hands", None, 0)),
    ],
)
def test_finger_training_gets_its_options(cli, stub, takes, words, kept, held, choices):
    train = stub("training.fingers.recipes.train_on_clips")
    cli("fingers", "train", "data", "-o", "m", *words.split())
    train.assert_called_once_with([takes[n] for n in kept], held, ANY, ANY, None)
    own = train.call_args.args[2]
    assert (own.method, own.steps, own.adversarial) == choices


def test_fine_tuning_keeps_the_finger_models_method(cli, stub, takes):
    train = stub("training.fingers.recipes.train_on_clips")
    stub("fingers.model.load_finger_model", start := Mock(**{"info.method": "body2hands"}))
    cli("fingers", "train", "data", "-o", "m", "--from", "theirs")
    assert (train.call_args.args[2].method, train.call_args.args[2].start) == ("body2hands", start)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--adversarial -0.1", "0 or more"),
        ("--adversarial inf", "0 or more"),
        ("--adversarial 0.1", "go with --method body2hands"),
        ("--method handcue --images", "go with --method body2hands"),
        ("--person c", "no subfolder is named 'c'"),
        ("--hold-out a,b", "every take is held out"),
        ("--steps 0", "at least 1"),
    ],
)
def test_finger_training_names_a_wrong_option(cli, stub, takes, words, cause):
    stub("training.fingers.recipes.train_on_clips")
    assert cause in cli("fingers", "train", "data", "-o", "m", *words.split(), status=1).err


@pytest.mark.parametrize(
    ("out", "known", "scored", "said"),
    [
        ("trials", [0, 2], [1], "scoring 1 held-out"),
        ("none", [], [0, 1, 2], "flatters"),
        ("a,b", [], [0, 1, 2], "scoring 3 held-out"),
    ],
)
def test_finger_models_are_scored_on_held_out_takes(cli, stub, takes, out, known, scored, said):
    compare = stub("scoring.fingers.compare", {"film": {"m": {"a_b": 0.25}, "median": {"c": 1}}})
    printed = cli("fingers", "evaluate", "data", "--hold-out", out)
    compare.assert_called_once_with(
        *([takes[n] for n in own] for own in (known, scored)), ANY, None
    )
    assert said in printed.err and "default was trained on" in printed.err
    assert " ".join(printed.out.split()) == "film a b c m 0.250 - median - 1.000"


def test_the_authors_windows_are_split_unless_none_are_held_out(cli, stub):
    stub("formats.bodies.windows.window_files", ["body.npy"])
    read = stub(
        "formats.bodies.windows.read_windows", whole := Mock(split=lambda: ("kept", "held"))
    )
    train = stub("training.fingers.recipes.train_on_windows")
    compare = stub("scoring.fingers.compare_windows", {})
    cli("fingers", "train", "data", "-o", "m", "--images")
    assert (train.call_args.args[0], read.call_args.args[1]) == ("kept", True)
    assert "another kind of data" in cli("fingers", "evaluate", "data", status=1).err
    stub("fingers.model.load_finger_model", model := Mock(**{"info.windows": True}))
    assert "needs --images" in cli("fingers", "evaluate", "data", status=1).err
    assert "image features" in cli("fingers", "add", "a.npy", "-o", "b.npy", status=1).err
    model.info.images = None
    for out, parts in (("trials", ("kept", "held")), ("none", (whole, whole))):
        printed = cli("fingers", "evaluate", "data", "--json", "--hold-out", out)
        assert (compare.call_args.args[:2], json.loads(printed.out)) == (parts, {"windows": {}})


def test_images_come_from_each_takes_video_unless_they_are_to_be_drawn(stub, monkeypatch):
    stub("cli.finger_models.require_extra")
    monkeypatch.setitem(sys.modules, "handcue.training.fingers.crops", crops := Mock())
    reader = crops.CropReader.return_value
    for word, expected in (("", reader.of_clip_video), ("rendered", reader.of_drawn_clip)):
        args = parsed(f"fingers evaluate data --resnet r --images {word}")
        assert finger_models._features(args) is expected
    crops.CropReader.assert_called_with(Path("r"))


def test_a_bodys_input_options_are_gathered():
    words = ["--map", "Left_Wrist = L 4,neck=n", "--map", "hips=h", "--fps", "50", "--mirrored"]
    args = build_parser().parse_args(["fingers", "evaluate", "data", "--image-size=4x3", *words])
    mapping = {"left_wrist": "L 4", "neck": "n", "hips": "h"}
    assert finger_models.body_options(args) == BodyOptions(
        handcue.MediaPipe(4, 3, True), 50, mapping
    )
    with pytest.raises(SystemExit, match="2"):
        parsed("fingers evaluate data --map neck=n,hips")


def test_adding_fingers_says_what_was_done_and_previews_the_result(cli, stub):
    preview, _ = stub("fingers.preview.write_preview"), stub("cli.fingers.require_extra")
    Path("a.bvh").write_text(bvh_text(seconds=1))
    words = "fingers", "add", "a.bvh", "-o", "b.bvh"
    assert "a .gif or an .mp4" in cli(*words, "--preview", "p.png", status=1).err
    assert "--video needs landmarks" in cli(*words, "--video", "v.mp4", status=1).err
    assert "also an input" in cli(*words[:4], "a.bvh", status=1).err
    assert cli(*words, "--preview", "p.GIF").err.replace("mixamorig:", "") == (
        "b.bvh: 30 frames, 1.0 s; the left arm is LeftArm, LeftForeArm, LeftHand; 30 joints added\n"
    )
    path, after, before = preview.call_args.args
    assert (path, len(after.joints) - len(before.joints)) == (Path("p.GIF"), 30)


def test_the_samples_body_talks_with_both_arms_and_has_no_fingers(cli, stub):
    clips = stub("experiments.samples.write_clips")
    Path("samples").mkdir()
    cli("samples")
    clips.assert_called_once_with(Path("samples/clips"))
    talk = fingers.read("samples/talk.bvh")
    np.testing.assert_allclose(talk.times, np.arange(240) / 30, atol=1e-3)
    assert (np.ptp(track_of(talk).body[:, 4:6], axis=0).max(1) > 0).all()
    events = handcue.detect(handcue.read("samples/take.hands"))
    assert [e.label for e in events[::2]] == ["thumbs_up", "swipe_left", "circle", "two"]
