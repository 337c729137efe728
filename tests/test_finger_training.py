import json

import numpy as np
import pytest
from rigs import landmarks

from handcue.fingers.model import load_finger_model
from handcue.formats.bodies import BodyOptions
from handcue.formats.bodies.collection import read_clips, split_clips
from handcue.hand.trackers import MediaPipe

torch = pytest.importorskip("torch", reason='needs the "train" extra')

import safetensors.torch  # noqa: E402

from handcue.training.fingers.body2hands import Critic, paper_loss  # noqa: E402
from handcue.training.resnet import ResNet  # noqa: E402

SIZE = "--image-size", "1920x1080"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("talk")
    for trial, person in enumerate("aaabbb", 3):
        (folder / person).mkdir(exist_ok=True)
        for camera in (1, 2):
            np.savez(
                folder / person / f"{trial}_cam0{camera}.npz", **landmarks(3, start=7.0 * trial)
            )
    return folder


def ratio(cli, folder, model, *words):
    printed = cli("fingers", "evaluate", folder, "--model", model, "--json", *words).out
    metrics = next(iter(json.loads(printed).values()))[str(model)]
    return metrics.get("wrist_ratio") or metrics["l1_ratio"]


def test_both_cameras_of_a_trial_are_held_out_together(folder):
    takes = read_clips([folder], BodyOptions(MediaPipe(1920, 1080)))
    held = [take.path.stem for take in split_clips(takes, "trials")[1]]
    assert held == ["5_cam01", "5_cam02", "8_cam01", "8_cam02"]
    assert {take.person for take in split_clips(takes, "b")[0]} == {"a"}


def test_fine_tuning_starts_from_the_model_and_improves_it(cli, folder, tmp_path):
    before, tuned = ratio(cli, folder, "default", *SIZE), tmp_path / "tuned.onnx"
    cli("fingers", "train", folder, *SIZE, "--from", "default", "--steps", 1, "-o", tuned)
    assert ratio(cli, folder, tuned, *SIZE) == pytest.approx(before, rel=0.2)
    cli(
        "fingers",
        "train",
        folder,
        *SIZE,
        "--from",
        tuned,
        "--person",
        "a",
        "--steps",
        30,
        "-o",
        tuned,
    )
    assert ratio(cli, folder, tuned, *SIZE) < min(0.6, before)


def test_the_papers_network_trains_on_the_authors_windows(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("handcue.training.fingers.job._PAPER_BATCH", 16)  # for speed
    rng, model = np.random.default_rng(0), tmp_path / "m.onnx"
    body = rng.normal(size=(20, 1, 2)) @ rng.normal(size=(2, 36)) + np.zeros((64, 1))
    np.save(tmp_path / "body.npy", body)
    np.save(tmp_path / "hands.npy", body @ rng.normal(size=(36, 252)))
    cli("fingers", "train", tmp_path, "--steps", 30, "-o", model)
    assert ratio(cli, tmp_path, model) < 0.8
    cli("fingers", "add", tmp_path / "body.npy", "--model", model, "-o", tmp_path / "made.npy")
    assert np.load(tmp_path / "made.npy").shape == (20, 64, 252)


def test_the_adversarial_term_reaches_the_network_and_the_critic_learns_apart():
    critic, real = Critic(4), torch.randn(2, 64, 4)

    def gradient(weight, teach_critic):
        made = torch.zeros(2, 64, 4, requires_grad=True)
        paper_loss(made, real, critic, weight, teach_critic).backward()
        return made.grad

    assert not torch.equal(gradient(0, False), gradient(1, False))
    assert all(weight.grad is None for weight in critic.parameters())
    assert torch.equal(gradient(1, True), gradient(1, False))
    assert all(weight.grad is not None for weight in critic.parameters())


def test_a_model_with_images_reads_a_video(cli, folder, tmp_path, monkeypatch):
    monkeypatch.setattr("handcue.training.fingers.job._PAPER_BATCH", 16)  # for speed
    av = pytest.importorskip("av")
    safetensors.torch.save_file(ResNet(34).state_dict(), tmp_path / "resnet")
    model, words = tmp_path / "m.onnx", [*SIZE, "--resnet", tmp_path / "resnet"]
    cli(
        "fingers",
        "train",
        folder,
        *words,
        "--person",
        "a",
        "--images",
        "rendered",
        "--steps",
        2,
        "-o",
        model,
    )
    assert load_finger_model(model).info.images
    add = ["fingers", "add", folder / "a" / "3_cam01.npz", "--replace", "--model", model, *words]
    assert "--video" in cli(*add, "-o", tmp_path / "out.npz", status=1).err
    made = []
    for shade in (0, 255):
        with av.open(tmp_path / "clip.mp4", "w") as movie:
            stream = movie.add_stream("h264", 30, width=320, height=180)
            for _ in range(90):
                picture = np.full((180, 320, 3), shade, np.uint8)
                movie.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
            movie.mux(stream.encode())
        cli(*add, "--video", tmp_path / "clip.mp4", "-o", tmp_path / "out.npz")
        made.append(np.load(tmp_path / "out.npz")["hands"])
    assert np.abs(made[0] - made[1]).max() > 1e-5
