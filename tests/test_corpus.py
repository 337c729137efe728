"""Learning from clips without boundaries, mining negatives, and the bundled models' recipe."""

import json
from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest
from support import started

import handcue
from handcue.datasets import Stream
from handcue.gestures.model import load_model
from handcue.graph.settings import DecoderSettings
from handcue.hand.recording import MAX_GAP_S
from handcue.hand.synthetic import perform

torch = pytest.importorskip("torch", reason='needs the "train" extra')

from handcue.training import batches, job, loop, network  # noqa: E402
from handcue.training.augment import Augmentation, augment  # noqa: E402
from handcue.training.clips import CLIP_RATE, Clip, clips_of  # noqa: E402
from handcue.training.config import TrainingConfig  # noqa: E402
from handcue.training.corpus import everyday, hybrids, recorded, variants  # noqa: E402
from handcue.training.corpus.recorded import Example  # noqa: E402
from handcue.training.sources import MINING_RATE, Source  # noqa: E402
from handcue.training.targets import Vocabulary  # noqa: E402

VOCABULARY = Vocabulary({"swipe_left": np.inf, "ok": 0.45, "two": 0.45}, ("ok", "two"))


def bounded_clips(script, seeds):
    acts = (perform(script, seed=seed) for seed in seeds)
    return [clip for act in acts for clip in clips_of(Stream("", act.recording, act.spans))]


@pytest.mark.slow
def test_clips_without_boundaries_teach_a_label_and_are_given_boundaries(tmp_path, monkeypatch):
    labels = ("swipe_left", "ok", "two") * 12
    acts = [perform([None, label, None], seed=seed) for seed, label in enumerate(labels)]
    examples = (Example(a.recording, "", "", a.spans[0].label) for a in acts)
    loose = [clip for example in examples for clip in variants.loose_clips(example)]
    sources = [Source(loose), Source(bounded_clips([None, "swipe_left"] * 2, range(50, 70)))]
    config = TrainingConfig(
        sources, VOCABULARY, Augmentation(), DecoderSettings(), 32, 4.0, muon=True
    )
    bounded, with_boundaries = [], job.with_boundaries

    def noting(*args):
        bounded[:] = with_boundaries(*args)
        return bounded

    monkeypatch.setattr(job, "with_boundaries", noting)
    job.train([job.Stage(config, 600)], loop.Job(tmp_path / "m.onnx"), "synthetic")
    swipes = zip(bounded[0].clips[::3], acts[::3], strict=True)
    errors = [
        (span.start - act.spans[0].start, span.end - act.spans[0].end)
        for clip, act in swipes
        for span in clip.spans
    ]
    assert len(errors) >= 9
    assert np.median(np.abs(errors)) < 0.15
    take = perform([None, "two", None, "swipe_left", None, "ok", None], seed=99).recording
    assert started(handcue.detect(take, tmp_path / "m.onnx")) == ["two", "swipe_left", "ok"]


def test_batches_return_to_where_the_network_nearly_fired():
    sources = [Source(bounded_clips([None] * 60, [0]), mined_share=1)]
    drawn = batches.Batches(sources, VOCABULARY, batches.initial_hardness(sources))
    rng, hard = np.random.default_rng(0), 50 * MINING_RATE

    def visits():
        return sum((drawn.draw(rng).bins == hard).sum() for _ in range(3))

    before = visits()
    while not ((batch := drawn.draw(rng)).bins == hard).any():
        pass
    drawn.remember(batch, (batch.bins == hard).astype(np.float32))
    assert visits() > 5 * max(before, 50)


def test_a_leap_carries_a_still_hand_far_within_a_tolerated_gap():
    still = Clip(np.zeros((200, 22, 3), np.float32))
    leaps = list(hybrids.leaping([still], 50, np.random.default_rng(0)))
    assert len(leaps) == 50
    for leap in leaps:
        velocity = leap.motion[:, -1]
        assert 0.08 <= np.linalg.norm(velocity.sum(0)) / CLIP_RATE <= 0.45
        assert velocity.any(1).sum() <= 1 + MAX_GAP_S * CLIP_RATE
        assert not velocity[[0, -1]].any()


@pytest.mark.parametrize("needs_depth", [False, True])
def test_depth_is_never_taken_from_a_source_that_needs_it(needs_depth):
    sources = [Source(bounded_clips(["ok"], [0]), needs_depth=needs_depth)]
    drawn = batches.Batches(sources, VOCABULARY, batches.initial_hardness(sources))
    rng, cameras = np.random.default_rng(0), Augmentation(webcam_share=1)
    streams = np.concatenate([augment(drawn.draw(rng), cameras, rng) for _ in range(3)])
    assert streams[:, :, :-1, 2].any(axis=(1, 2)).all() == needs_depth


def test_a_clip_of_a_resting_hand_teaches_no_swipe():
    swipe = perform(["swipe_left"]).recording
    jitter = np.random.default_rng(0).normal(0, 0.001, swipe.joints.shape)
    resting = replace(swipe, joints=swipe.joints[0] + jitter)

    def taught(recording, label):
        clips = variants.loose_clips(Example(recording, "a", label, label))
        return [window.label for clip in clips for window in clip.windows]

    assert taught(swipe, "swipe_left") == ["swipe_left"]
    assert taught(resting, "swipe_left") == []
    assert taught(resting, "fist") == ["fist"]


def test_a_hand_that_appears_in_mid_stream_is_trained_as_it_runs():
    torch.manual_seed(0)
    net, motion, nearness = network.Network(2, 16).eval(), torch.randn(90, 22, 3), torch.rand(90, 1)
    age = torch.cat([torch.arange(50), torch.arange(40)])
    spliced = net(motion, nearness, *net.initial_state(), age)[0]
    afresh = net(motion[50:], nearness[50:], *net.initial_state())[0]
    torch.testing.assert_close(spliced[50:], afresh)


@pytest.mark.parametrize("model", ["default", "open"])
def test_a_bundled_model_has_the_recipes_thresholds_and_its_card_every_source(model):
    thresholds = json.loads(everyday.THRESHOLDS.read_text())[model]
    assert load_model(model).info.decoder.label_thresholds == thresholds
    assert thresholds["swipe_left"] == thresholds["swipe_right"]
    card = (files("handcue") / "models" / f"{model}.md").read_text()
    listed = {name for name in everyday.ORIGINS if f"| `{name}` |" in card}
    assert listed == everyday.origins_of(model).keys()


@pytest.mark.slow
def test_the_open_model_needs_no_other_data_than_its_own(cli, data, mediapipe, tmp_path):
    for part in ("webcam", "photos", "clips/oil", "clips/labels.csv", "charades/p0/23.mp4"):
        (tmp_path / part).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / part).symlink_to(data / part)
    cli("train", tmp_path, "--everyday", "--open", "--steps", 6, "-o", tmp_path / "m.onnx")
    assert load_model(tmp_path / "m.onnx").info.training["data"] == "open sources"
    words = "train", tmp_path, "--everyday", "-o", tmp_path / "m.onnx"
    assert "shrec21" in cli(*words, status=1).err


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::handcue.InputWarning")
def test_every_source_loads_and_people_can_be_left_out(data, monkeypatch):
    seen = set()

    def noting(name, origin):
        def to_clips(stream):
            first = (name, stream.person) not in seen
            seen.add((name, stream.person))
            return origin.to_clips(stream) if first or name == "photos" else ()

        return replace(origin, to_clips=to_clips)

    monkeypatch.setattr(everyday, "ORIGINS", {n: noting(n, o) for n, o in everyday.ORIGINS.items()})
    everyday.everyday_config(data, 0, 10, left_out=["shrec21", "nvgesture/p01", "photos/a"])
    assert {name for name, _ in seen} == everyday.origins_of("default").keys() - {"shrec21"}
    assert {("nvgesture", "p02"), ("photos", "b")} <= seen
    assert not {("nvgesture", "p01"), ("photos", "a")} & seen
    with pytest.raises(handcue.InputError, match="cannot leave out webcam/z"):
        everyday.everyday_config(data, 0, 10, left_out=["charades", "webcam/z"], model="open")


@pytest.mark.filterwarnings("ignore::handcue.InputWarning")
@pytest.mark.slow
def test_the_default_recipe_keeps_a_contests_gestures_and_learns(data, tmp_path):
    left_out = ["shrec21", "shrec22/1", "shrec22/2", "shrec22/3", "photos/a", "mocap", "wlasl"]
    left_out += ["conversation/a", "conversation/b"]
    config = everyday.everyday_config(data, seed=0, takes=10, left_out=left_out)
    clips = config.sources[0].clips
    shrec22 = [span.label for clip in clips for span in clip.spans]
    # Of 144 gestures, one is a grab in which the tracker freezes for 0.45 s. The hand is then lost,
    # so both halves are left unlabelled, though not taught as nothing.
    (frozen,) = (stream for stream in recorded.shrec22(data) if stream.name == "143")
    before, after = variants.contest_clips(frozen)
    assert before.unsure["grab"][-1] and after.unsure["grab"][0]
    assert (len(shrec22), shrec22.count("thumbs_up"), shrec22.count("grab")) == (143, 9, 8)
    losses = []
    run = loop.Job(tmp_path / "m.onnx", on_step=lambda step, steps, loss: losses.append(loss))
    job.train([job.Stage(config, 40)], run, "everyday sources")
    assert np.mean(losses[-10:]) < np.mean(losses[:10])
