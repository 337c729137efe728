import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from support import csv_text, started, write_contest

import handcue
from handcue.datasets import open_dataset
from handcue.gestures.model import Model, ModelInfo, load_model
from handcue.graph.settings import DecoderSettings
from handcue.hand.event import Span
from handcue.hand.synthetic import perform

torch = pytest.importorskip("torch", reason='needs the "train" extra')

from handcue.baselines.baseline import Baseline  # noqa: E402
from handcue.training import checkpoint, export, job, network  # noqa: E402
from handcue.training.config import config_of  # noqa: E402
from handcue.training.muon import Muon  # noqa: E402
from handcue.training.targets import Targets, Vocabulary  # noqa: E402

NAMES = {"two": "peace", "circle": "stir"}
SCRIPT = [None, "two", None, "circle"] * 2


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    for seed in range(9):
        (person := folder / f"p{seed % 3}").mkdir(exist_ok=True)
        act = perform(SCRIPT, seed=seed)
        (person / f"{seed}.csv").write_text(csv_text(act.recording))
        rows = "".join(f"{NAMES[s.label]},{s.start},{s.end}\n" for s in act.spans)
        (person / f"{seed}.labels.csv").write_text("label,start,end\n" + rows)
    return folder


@pytest.mark.slow
def test_a_folder_of_ones_own_trains_a_working_model(cli, folder, tmp_path):
    model = tmp_path / "mine.onnx"
    assert (
        "validation on person p2 (12 gestures"
        in cli("train", folder, "-o", model, "--steps", 300).err
    )
    info = load_model(model).info
    assert (info.labels, info.poses) == (("peace", "stir"), ("peace",))
    assert (
        started(handcue.detect(perform(SCRIPT, seed=99).recording, model)) == ["peace", "stir"] * 2
    )
    assert [file.name for file in tmp_path.iterdir()] == ["mine.onnx"]
    assert b"network.py" not in model.read_bytes()


def test_a_resumed_run_is_the_same_run(cli, folder, tmp_path, monkeypatch):
    def train(name, *words, status=0):
        return cli(
            "train",
            folder,
            "-o",
            tmp_path / name,
            "--steps",
            10,
            "--device",
            "cpu",
            *words,
            status=status,
        )

    train("whole")
    calls, loss = iter(range(99)), job.spotting_loss

    def interrupted(*args):
        if next(calls) == 7:
            raise KeyboardInterrupt
        return loss(*args)

    monkeypatch.setattr(checkpoint, "_EVERY_S", 0)
    monkeypatch.setattr(job, "spotting_loss", interrupted)
    train("resumed", status=130)
    assert not (tmp_path / "resumed").exists()
    assert "other data or options" in train("resumed", "--seed", 1, status=1).err
    assert "resuming from step 7" in train("resumed").err
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "whole").read_bytes()


def test_two_processes_train_one_model(cli, folder, tmp_path):
    words = ["train", folder, "--method", "tsgr", "--steps", "3", "--device", "cpu", "-o"]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    torchrun += [
        "--rdzv-backend",
        "c10d",
        "--rdzv-endpoint",
        "127.0.0.1:0",
        "--local-addr",
        "127.0.0.1",
    ]
    done = subprocess.run(
        [*torchrun, "-m", "handcue", *words, tmp_path / "two"], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.count("wrote")) == (0, 1), done.stderr
    cli(*words, tmp_path / "one")
    one, two = (Baseline.load(tmp_path / name) for name in ("one", "two"))
    assert two.training["processes"] == 2
    # The first process draws the same batches as a lone one, so only the second can cause this.
    first, second = (model.method.networks[0].classifier.weight for model in (one, two))
    assert not torch.allclose(first, second, atol=1e-4)


def test_a_contest_trains_and_evaluates(cli, tmp_path):
    contest, model = write_contest(tmp_path / "data", "shrec21"), tmp_path / "model.onnx"
    printed = cli(
        "train", contest, "--labels", "contest", "-o", model, "--steps", 4, "--validate-on", "1"
    )
    assert "validation on person 1" in printed.err
    assert load_model(model).info.labels == ("CIRCLE", "LEFT", "ONE", "POINTING")
    assert json.loads(cli("evaluate", contest, "--model", model, "--json").out)["gestures"] == 8


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--device", "abacus"], "cannot use device"),
        (["--validate-on", "p9"], "p0, p1, p2"),
        (["--steps", "0"], "at least 1"),
        (["--open"], "goes with --everyday"),
    ],
)
def test_bad_options_name_their_cause(cli, folder, tmp_path, words, cause):
    assert cause in cli("train", folder, "-o", tmp_path / "m.onnx", *words, status=1).err


def test_the_other_contest_can_be_added(cli, tmp_path):
    contests = [write_contest(tmp_path / name, name) for name in ("shrec21", "shrec22")]
    model = tmp_path / "model.onnx"
    cli(
        "train",
        contests[0],
        "--also",
        contests[1],
        "-o",
        model,
        "--from",
        "default",
        "--steps",
        2,
        "--validate-on",
        "none",
    )
    assert "also shrec22 training set" in load_model(model).info.training["data"]


def test_a_pointing_that_is_labelled_by_its_thrust_alone_is_learnt_with_its_hold(tmp_path):
    dataset = open_dataset(write_contest(tmp_path, "shrec21"), "training", "contest")
    spans = Span("POINTING", 1, 1.1), Span("POINTING", 6, 8), Span("ONE", 9, 9.1)
    dataset = replace(dataset, streams=[replace(dataset.streams[0], spans=spans)])
    vocabulary = Vocabulary({"POINTING": 1, "ONE": 0.45}, ("POINTING", "ONE"))
    (clip,) = config_of(dataset, vocabulary, 0, 1).sources[0].clips
    assert [(s.start, s.end) for s in clip.spans] == [(0.8, 3.6), (5.8, 8)]


def test_spans_widen_where_they_are_unsure_unless_the_coverage_is_a_half():
    targets = Targets(1, 40, Vocabulary({"a": 1}, ()), 20)
    targets.mark(0, Span("a", 0.2, 1))

    def cost_of_width(coverage):
        wider, heads = torch.tensor([[0], [0.2], [-0.2], [0]]), torch.from_numpy(targets.values)
        wide, short = (
            job.spotting_loss(heads + n * wider, targets, 0, coverage)[0] for n in (1, -1)
        )
        return float(wide - short)

    assert cost_of_width(0.7) < -0.01
    assert cost_of_width(0.5) == pytest.approx(0, abs=1e-5)


def test_training_never_overwrites_a_recording(cli, folder):
    assert (
        "is not a gesture model"
        in cli("train", folder, "-o", folder / "p0" / "0.csv", status=1).err
    )


def test_the_exported_graph_matches_pytorch_in_chunks_of_any_size():
    torch.manual_seed(0)
    net = network.Network(2).eval()
    motion, nearness = torch.randn(100, 22, 3), torch.rand(100, 1)
    with torch.no_grad():
        expected = net(motion, nearness, *net.initial_state())[0][:, :3]
    expected[:, 0].sigmoid_()
    model = Model(export.export(net, ModelInfo(("a", "b"), 20, DecoderSettings())))
    state, readings = model.initial_state, []
    for ticks in np.split(np.arange(100), [1, 2, 5, 70]):
        reading, state = model.run(motion.numpy()[ticks], nearness.numpy()[ticks], state)
        readings.append(reading)
    np.testing.assert_allclose(np.concatenate(readings), expected, atol=1e-4)


def test_muon_in_single_precision_takes_pytorchs_steps():
    torch.manual_seed(0)
    ours = [torch.randn(shape, requires_grad=True) for shape in ((8, 24), (24, 8))]
    theirs = [matrix.detach().clone().requires_grad_() for matrix in ours]
    optimizers = Muon(ours, torch.float32), torch.optim.Muon(theirs, adjust_lr_fn="match_rms_adamw")
    for optimizer, matrices in zip(optimizers, (ours, theirs), strict=True):
        optimizer.param_groups[0].update(lr=0.1, weight_decay=0.1)
        for _ in range(5):
            optimizer.zero_grad()
            sum((matrix**3).sum() for matrix in matrices).backward()
            optimizer.step()
    torch.testing.assert_close(ours, theirs, atol=0.01, rtol=0)
