"""What the bundled models give on fixed synthetic input, so that no constant changes unnoticed.

These say that a result is the same, and not that it is right. After a change that was meant, and
that the benchmarks bear out, run this file with Python to record the new results.
"""

import json
import tempfile
import warnings
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pytest
from rigs import bvh_channels, bvh_text, landmarks, poses_of, with_motion
from support import CAMERA, left_handed, with_both_hands, write_contest

import handcue
from handcue import fingers
from handcue.body.posing import track_of
from handcue.datasets import open_dataset
from handcue.experiments.samples import write_clips
from handcue.fingers.model import load_finger_model
from handcue.formats.bodies import BodyOptions
from handcue.formats.bodies.collection import read_clips, split_clips
from handcue.gestures.model import load_model
from handcue.hand.event import spans_of
from handcue.hand.synthetic import perform
from handcue.scoring.fingers import compare

RECORDED = Path(__file__).with_name("known_results.json")
TAUGHT = ["circle", "swipe_left", "swipe_up", "two", "grab", "knob", "v"]


def rough(labels, tracker="webxr", seed=1):
    """In any style, and lost for 0.8 s in every nine."""
    take = perform(labels, tracker, seed=seed, variety=1, talking=True).recording
    return take.select(take.times % 9 < 8.2)


def spotted(recording, **options):
    spans = spans_of(events := handcue.detect(recording, **options))
    rows = [[f"{s.label} {s.hand}", s.start, s.end, s.announced] for s in spans]
    return [*rows, [event.confidence for event in events]]


def built_in(_):
    script = [*TAUGHT, None, "wave", "tap", "ok", None, "pinch", "deny"]
    takes = [rough(script, tracker) for tracker in ("webxr", CAMERA)]
    chances = [list(handcue.classify(take.between(0, 3)).values())[:3] for take in takes]
    return [*spotted(takes[0]), *spotted(takes[1], pointing=True), *chances]


def taught(_):
    examples = {
        f"my {label}": [perform([label], seed=n, variety=0.8).recording for n in range(3)]
        for label in TAUGHT
    }
    examples["clap"] = [with_both_hands("swipe_right", seed, 0.12) for seed in range(2)]
    gestures = handcue.Gestures(examples, rough([None, "cross", None, "wave"], seed=2))
    take = rough([*TAUGHT, None, *TAUGHT[::-1]], seed=3)
    takes = take, left_handed(take), with_both_hands("swipe_right", 5, 0.15)
    return [row for own in takes for row in spotted(own, gestures=gestures, only=list(examples))]


def taught_readings(_):
    """Live, from loose examples by either hand on a camera. It shows what fires no event."""
    examples = {
        label: [rough([label], CAMERA, seed) for seed in range(count)]
        for count, label in enumerate(("swipe_left", "two", "knob", "circle", "swipe_right"), 1)
    }
    examples["circle"] += examples["knob"][:1]
    examples["two"].append(left_handed(rough(["two"], CAMERA, 5), 1))
    gestures, rows = handcue.Gestures(examples, rough(["wave"], CAMERA)), []
    take = rough(list(examples), CAMERA, seed=7)
    for own in (take, left_handed(take, 1)):
        recognizer = handcue.Recognizer(tracker=CAMERA, gestures=gestures, only=examples)
        readings = []
        for frame in zip(own.joints, own.times, own.hand, strict=True):
            rows += [[e.label, e.start, e.time, e.confidence] for e in recognizer.update(*frame)]
            readings.append(list(recognizer.confidences(frame[2]).values()))
        rows.append((np.log(np.array(readings) + 1e-9).mean(0) / 4).tolist())
    return rows


def controls(_):
    rows = []
    for tracker in ("webxr", CAMERA):
        take = rough(["ok", "deny", "pinch", "circle"], tracker)
        recognizer = handcue.Recognizer(tracker=tracker)
        for number, frame in enumerate(zip(take.joints, take.times, strict=True)):
            recognizer.update(*frame)
            if number % 40 == 39:
                rows.append(np.hstack(astuple(recognizer.controls())).tolist())
    return rows


def rig_fingers(folder):
    def opened(text):
        (folder / "a.bvh").write_text(text)
        return fingers.read(folder / "a.bvh")

    made = fingers.add(opened(bvh_text(seconds=6)), poses=["left:grip@1:3:0.7"])
    fingers.write(made, folder / "b.bvh")
    text = (folder / "b.bvh").read_text()
    joints = bvh_channels(text)
    for columns in list(joints.values())[-15:]:
        columns[40:55] = columns[90:160] = "nan"
    gappy = opened(with_motion(text.partition("MOTION")[0], list(joints.values()), text))
    track, live = track_of(made), fingers.Live()
    frames = [live.update(*frame) for frame in zip(track.body[:60], track.times, strict=False)]
    poses = np.radians(
        [poses_of(made)[::35, 0], poses_of(fingers.fill(gappy, seed=1))[10::18, 1][2:8]]
    )
    return [*poses[:, :, :2, :4].reshape(-1, 8).tolist(), frames[-1].angles[0].ravel().tolist()]


def filmed_fingers(folder):
    arrays = landmarks()
    arrays["hands"][30:45] = arrays["hands"][70:160] = np.nan
    np.savez(folder / "a.npz", **arrays)
    hands = fingers.fill(fingers.read(folder / "a.npz", handcue.MediaPipe(1920, 1080))).hands
    return (50 * hands[[33, 40, 75, 115, 150], 1, 4::8].reshape(5, -1)).tolist()


def finger_scores(folder):
    (folder / "a.bvh").write_text(bvh_text(seconds=4))
    (takes := folder / "takes").mkdir()
    for seed in (1, 2):
        made = fingers.add(fingers.read(folder / "a.bvh"), seed=10 + seed, liveliness=seed)
        fingers.write(made, takes / f"{seed}.bvh")
        np.savez(takes / f"filmed {seed}.npz", **landmarks(4, start=seed))
    clips = read_clips([takes], BodyOptions(handcue.MediaPipe(1920, 1080)))
    results = compare(*split_clips(clips, "*2"), {"default": load_finger_model("default")})
    methods = (figures for group in results.values() for figures in group.values())
    return [np.arcsinh(list(figures.values())).tolist() for figures in methods]


def training_batches(folder):
    """What a step learns from, for a contest and for clips, and the bundled network's loss."""
    torch = pytest.importorskip("torch", reason='needs the "train" extra')
    from handcue.training import augment, batches, config, export, loss, network

    write_clips(folder / "clips")
    contests = (write_contest(folder / name, name) for name in ("shrec21", "shrec22"))
    first, second, clips = (open_dataset(own, "training") for own in (*contests, folder / "clips"))
    rows = []
    for dataset, recipe in ((first, config.config_of), (clips, config.clips_config)):
        chosen = recipe(dataset, vocabulary := config.vocabulary_of(dataset), 0, 2, second)
        chosen = config.for_tuning(chosen, dataset.contest)
        hardness, rng = batches.initial_hardness(chosen.sources), np.random.default_rng(0)
        batch = batches.Batches(chosen.sources, vocabulary, hardness).draw(rng)
        arrays = augment.augment(batch, chosen.augmentation, rng), batch.nearness, batch.age
        torch.manual_seed(0)
        net = network.Network(len(vocabulary.labels), 128).eval()
        export.load_weights(net, load_model("default"), vocabulary.labels)
        motion, nearness, age = map(torch.from_numpy, arrays)
        heads = net(motion, nearness, *net.initial_state(len(motion)), age)[0]
        sums = [np.abs(a).sum() for a in (*arrays, batch.targets.values, batch.targets.weights)]
        rows.append(
            np.arcsinh(
                [
                    *sums,
                    100 * loss.spotting_loss(heads, batch.targets, 1, chosen.coverage)[0].item(),
                ]
            ).tolist()
        )
    return rows


CASES = built_in, taught, taught_readings, controls, rig_fingers, filmed_fingers
CASES += finger_scores, training_batches


@pytest.mark.parametrize("case", CASES)
@pytest.mark.filterwarnings("ignore::handcue.InputWarning")
def test_results_are_as_recorded(case, tmp_path):
    recorded = json.loads(RECORDED.read_text())[case.__name__]
    assert case(tmp_path) == [pytest.approx(row, abs=0.004) for row in recorded]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        results = json.dumps({case.__name__: case(Path(scratch)) for case in CASES})
    rounded = json.loads(results, parse_float=lambda text: round(float(text), 3))
    RECORDED.write_text(json.dumps(rounded).replace("], ", "],\n") + "\n")
