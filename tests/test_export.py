"""`handcue export`, and the contract in docs/graph.md."""

import base64
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator
from specimens import STORED
from support import export_description

import handcue
from handcue.export import file as export_file
from handcue.export import reference as references
from handcue.gestures.model import BUNDLED, load_model
from handcue.gestures.motion import clocked
from handcue.gestures.selection import select
from handcue.hand.handedness import rightness
from handcue.hand.synthetic import perform
from handcue.hand.trackers import TRACKERS, to_canonical

ROOT = Path(__file__).parents[1]
UNITY_OPERATORS = set((ROOT / "tests" / "unity_operators.txt").read_text().split("\n\n")[1].split())


@pytest.mark.parametrize(
    "words",
    [
        *(("--model", model) for model in (*BUNDLED, *sorted(STORED.glob("gesture-model-*")))),
        ("--gestures", STORED / "taught-3.gestures"),
    ],
    ids=lambda words: Path(words[1]).stem,
)
def test_an_export_is_valid_onnx_that_unity_lists(cli, tmp_path, words):
    cli("export", "-o", tmp_path / "app.onnx", *words)
    exported = onnx.load(tmp_path / "app.onnx")
    onnx.checker.check_model(exported, full_check=True)
    about = export_description((tmp_path / "app.onnx").read_bytes())
    controls = onnx.load_from_string(base64.b64decode(about["controls"]))
    onnx.checker.check_model(controls, full_check=True)
    nodes = *exported.graph.node, *controls.graph.node
    assert {node.op_type for node in nodes} <= UNITY_OPERATORS
    assert not {node.domain for node in nodes} - {""}
    assert json.loads(exported.metadata_props[0].value) == about
    assert str(ROOT).encode() not in (tmp_path / "app.onnx").read_bytes()


def test_another_runtime_gives_the_references_ticks(cli, tmp_path):
    app, reference = tmp_path / "app.onnx", tmp_path / "reference.json"
    cli("export", "-o", app, "--reference", reference, "--only", "ok,fist", "--sensitivity", 0.7)
    about, reference = export_description(app.read_bytes()), json.loads(reference.read_text())
    assert (about["only"], about["sensitivity"]) == (["ok", "fist"], 0.7)
    graph = ReferenceEvaluator(str(app))
    state = {name: np.zeros(s["shape"], np.float32) for name, s in about["state"].items()}
    assert len(reference["ticks"]) == 3
    for tick in reference["ticks"]:
        feed = {n: np.float32(tick[n]) for n in graph.input_names if n not in state}
        outputs = dict(zip(graph.output_names, graph.run(None, feed | state), strict=True))
        state = {name: outputs[f"next_{name}"] for name in state}
        for name in ("motion", "readings", "gestures"):
            np.testing.assert_allclose(outputs[name], tick[name], atol=1e-3)
    for stream in reference["streams"]:
        assert "ok" in {event["label"] for frame in stream["frames"] for event in frame["events"]}


@pytest.mark.parametrize("model", ["default", "open"])
def test_the_npm_packages_models_are_current(cli, tmp_path, model):
    cli("export", "-o", tmp_path / "new.onnx", "--model", model)
    current = (tmp_path / "new.onnx").read_bytes() == (ROOT / "js" / f"{model}.onnx").read_bytes()
    assert current, f"run: handcue export --model {model} -o js/{model}.onnx"


def test_what_the_model_and_the_embedding_have_in_common_is_stored_once(cli, tmp_path):
    cli("export", "-o", tmp_path / "app.onnx", "--gestures", STORED / "taught-3.gestures")
    stored = onnx.load(tmp_path / "app.onnx").graph.initializer
    assert len({(t.data_type, *t.dims, t.raw_data, *t.int64_data) for t in stored}) == len(stored)


def test_the_contract_names_every_tensor_and_field(cli, tmp_path):
    page, path = (ROOT / "docs" / "graph.md").read_text(), tmp_path / "app.onnx"
    cli("export", "-o", path, "--gestures", STORED / "taught-3.gestures")
    graph, about = onnx.load(path).graph, export_description(path.read_bytes())
    controls = onnx.load_from_string(base64.b64decode(about["controls"])).graph
    tensors = [
        t.name.removeprefix("next_") for g in (graph, controls) for t in (*g.input, *g.output)
    ]
    assert not [name for name in (*tensors, *about, *about["clock"]) if f"`{name}`" not in page]


def test_exporting_needs_no_pytorch(tmp_path):
    code = "import sys; sys.modules['torch'] = None; from handcue.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", code, "export", "-o", "a.onnx", "--reference", "a.json"]
    subprocess.run(command, cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--only salute", "no label 'salute'"),
        ("--sensitivity 2", "between 0 and 1"),
        ("--tracker mediapipe", "omit --tracker"),
        ("--reference app.onnx", "is also the output"),
        (f"--gestures {STORED}/take-1.hands", "not a gesture file"),
        (f"--model {STORED}/export-1.onnx", "an export, where a gesture model is needed"),
        (f"--model {STORED}/method-1.safetensors", "a published method"),
    ],
)
def test_what_cannot_be_exported_writes_nothing(cli, tmp_path, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    assert cause in cli("export", "-o", "app.onnx", *words.split(), status=1).err
    assert not list(tmp_path.iterdir())


def test_a_reference_covers_both_hands_and_a_camera(cli, tmp_path):
    cli("export", "-o", tmp_path / "app.onnx", "--reference", tmp_path / "r.json")
    streams = json.loads((tmp_path / "r.json").read_text())["streams"]
    frames = [frame for stream in streams for frame in stream["frames"]]
    assert {event["hand"] for frame in frames for event in frame["events"]} == {"left", "right"}
    assert any("width" in stream["tracker"] for stream in streams)
    assert any(frame["facing"] for frame in frames)


@pytest.fixture(scope="module")
def taught():
    """Two stored gestures, and one from a tracker that no host knows."""
    glove = handcue.read(STORED / "take-2.hands")
    return handcue.Gestures.load(STORED / "taught-3.gestures").add("gloved", glove)


def test_the_description_has_the_choices_the_taught_gestures_and_the_users_tracker(taught):
    chosen = select(load_model("default"), taught, "clap,press", 0.3, "ring", True)
    content = export_file.exported("mine", chosen, taught["gloved"][0].tracker)
    about = export_description(content)
    expected = {"model": "mine", "only": ["clap", "press"], "sensitivity": 0.3, "wake": "ring"}
    expected |= {"pointing": True, "both": ["clap"], "built_in": 23, "taught_absent_ticks": 6}
    assert {key: about[key] for key in expected} == expected
    assert about["labels"]["left"][23:] == list(taught)
    assert "ring" in about["poses"]
    assert (about["tracker"], list(about["trackers"])) == ("glove", [*TRACKERS, "glove"])


@pytest.fixture
def planned(monkeypatch):
    """A reference's recordings and options by the name of their stream, none of them replayed."""
    monkeypatch.setattr(references, "replayed", lambda take, model, **rest: rest | {"take": take})

    def run(gestures, *choices):
        chosen = select(load_model("default"), gestures, *choices)
        return {own.pop("name"): own for own in references.reference(chosen, gestures)["streams"]}

    return run


def test_a_reference_wakes_first_and_shows_each_taught_gesture_that_a_host_can_replay(
    planned, taught
):
    streams = planned(taught, "ring,gloved,two", 0.3, "wave", True)
    assert list(streams)[4:] == ["an example of ring"]
    assert streams["an example of ring"].pop("take") is taught["ring"][0]
    options = {"sensitivity": 0.3, "wake": "wave", "pointing": True, "controls": True}
    assert streams["an example of ring"] == options | {
        "only": ("ring", "gloved", "two"),
        "gestures": taught,
    }
    events = handcue.detect(streams["one hand"]["take"])
    assert [e.label for e in events if e.end] == ["wave", "two"] * 3 + ["ok"]
    assert list(planned(taught, "clap", 0.5))[4:] == ["an example of clap"]


def test_each_stream_of_a_reference_has_the_difficulty_that_its_name_promises(planned):
    _, filmed, disturbed, two = (s["take"] for s in planned(handcue.Gestures(), None, 0.5).values())
    assert (filmed.hands, filmed.tracker.mirrored) == (("left",), True)
    assert 0 < np.median(filmed.joints[..., 0]) < 1
    assert rightness(to_canonical(filmed.joints, filmed.tracker)) < -0.8
    runs = clocked(disturbed, "right", 20, True)
    assert [run.restart.name for run in runs] == [
        "NEW_SPACE",
        "BRIEF",
        "LONG",
        "BRIEF",
        "NEW_SPACE",
    ]
    assert np.isnan(disturbed.between(1.01, 1.19).joints).all()
    assert handcue.detect(disturbed)[-1].time == disturbed.times[-1]
    assert two.times[0] > 1e9 and (np.diff(two.times) >= 0).all()
    assert two.of_hand("left").times[-1] < two.times[-1] - 1


def test_a_replay_is_plain_json_with_nothing_for_what_is_missing():
    take = perform(["ok"], variety=0).recording.select(slice(60))
    joints, facing = take.joints.copy(), np.tile((0.0, 0, -1), (60, 1))
    joints[1, 0] = joints[2, 5] = facing[3, 0] = np.nan
    take, model = replace(take, joints=joints, facing=facing), load_model("default")
    replay = json.loads(json.dumps(references.replayed(take, model, True), allow_nan=False))
    frames = replay["frames"]
    assert [[n for n, f in enumerate(frames) if not f[key]] for key in ("joints", "facing")] == [
        [1],
        [3],
    ]
    assert (frames[-1]["controls"]["pressed"], frames[-1]["both"]) == (True, None)
    assert [(event["label"], event["phase"]) for event in replay["flush"]] == [("ok", "end")]
    assert "controls" not in references.replayed(take.select(slice(1)), model)["frames"][0]
