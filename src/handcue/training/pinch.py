"""The small network that tells a pinch from a thumb that only hides the index finger's tip.

    python -m handcue.training.pinch DATA

Every model shares it, so it learns only from sources that `open` may use.
"""

import io
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import nn

from handcue.formats.atomic import write_atomically
from handcue.graph.builder import Graph
from handcue.graph.pinch import WEIGHTS, features, size_of
from handcue.hand.motion import RULER, STANDARD_SIZE_M
from handcue.hand.palm import in_palm, palm_axes, palm_centre
from handcue.hand.recording import Recording
from handcue.hand.skeleton import INDEX, JOINT_COUNT, MIDDLE, THUMB, Floats
from handcue.hand.synthetic import perform
from handcue.hand.trackers import Camera, MediaPipe, to_canonical
from handcue.network_file import open_session
from handcue.training.corpus import recorded

_PINCH_CM, _DOUBTFUL_CM = 2.7, 3.6  # the widest gap of a pinch, and of what may be taken for one
_SYNTHETIC_TAKES, _HYBRIDS, _DRAWN = 80, 3000, 30_000
_WIDTH, _STEPS, _BATCH = 32, 2000, 512


@dataclass(frozen=True)
class Frames:
    joints: Floats
    """In centimetres, on a hand of standard size."""
    speed: Floats
    filmed: Floats


def _gap(joints: Floats) -> Floats:
    return np.linalg.norm(joints[:, THUMB[-1]] - joints[:, INDEX[-1]], axis=1)


def _to_cm(joints: Floats) -> Floats:
    squares = np.square(np.diff(joints[:, RULER], axis=2)).sum(axis=(1, 2, 3))
    return 100 * STANDARD_SIZE_M / np.sqrt(squares)


def _frames(recordings: list[Recording], widest_gap: float = np.inf) -> Frames:
    parts = []
    for take in (whole.of_hand(hand) for whole in recordings for hand in whole.hands):
        seen = np.isfinite(take.joints).all(axis=(1, 2))
        joints, times = to_canonical(take.joints[seen], take.tracker), take.times[seen]
        to_cm = _to_cm(joints)
        steps = np.linalg.norm(np.diff(palm_centre(joints), axis=0), axis=1) / np.diff(times)
        filmed = np.full(len(joints), isinstance(take.tracker, Camera), float)
        parts.append(
            (joints * to_cm[:, None, None], np.r_[0, steps][: len(joints)] * to_cm, filmed)
        )
    joints, speed, filmed = map(np.concatenate, zip(*parts, strict=True))
    near = _gap(joints) < widest_gap
    return Frames(joints[near], speed[near], filmed[near])


def _synthetic(*labels: str, during: bool = False) -> Iterator[Recording]:
    for seed in range(_SYNTHETIC_TAKES * len(labels)):
        tracker = MediaPipe(1280, 720) if seed // len(labels) % 2 else "webxr"
        act = perform([labels[seed % len(labels)]], tracker, seed=seed, variety=1)
        span = act.spans[0]
        yield act.recording.between(span.start, span.end) if during else act.recording


def _sources(data: Path, rng: np.random.Generator) -> tuple[list[Frames], list[Frames]]:
    """Pinches, and other frames with as narrow a gap."""
    examples = [*recorded.photos(data), *recorded.clip_set("oil", data)]
    rings, digits, swipes, fists = (
        [example.recording for example in examples if example.gesture in gestures]
        for gestures in (["9"], list("12345678"), ["swipe_left", "swipe_right"], ["squeeze"])
    )
    prompted = [
        stream.recording.between(span.start, span.start + 2.9)
        for stream in recorded.webcam_prompts(data)
        for span in stream.spans
        if "turn" not in span.label
    ]
    photographed = _frames(rings, _PINCH_CM)
    pinches = [photographed, _hybrids(photographed, _frames(digits + fists[::8]), rng)]
    pinches.append(_frames([*_synthetic("pinch", "pinch", "ok", during=True)], _PINCH_CM))
    others = swipes, fists, prompted, [*_synthetic("grab", "fist", "swipe_left")]
    narrow = [_frames(recordings, _DOUBTFUL_CM) for recordings in others]
    return pinches, [*narrow, _foreshortened(_frames(swipes), rng)]


def _foreshortened(hands: Frames, rng: np.random.Generator) -> Frames:
    """Open hands, turned any way and with too little depth, whose tips then seem to meet."""
    apart = hands.joints[_gap(hands.joints) > 2 * _PINCH_CM]
    turned = rng.choice(apart, _DRAWN) @ Rotation.random(_DRAWN, rng).as_matrix()
    turned[..., 2] *= rng.uniform(0.2, 0.7, (_DRAWN, 1))
    joints = turned[_gap(turned) * _to_cm(turned) < _DOUBTFUL_CM]
    joints *= _to_cm(joints)[:, None, None]
    return Frames(joints, np.zeros(len(joints)), np.ones(len(joints)))


def _hybrids(pinches: Frames, others: Frames, rng: np.random.Generator) -> Frames:
    """A real thumb and index finger, with the last three fingers of other real hands."""
    own, other = (rng.choice(frames.joints, _HYBRIDS) for frames in (pinches, others))
    pose, rest = in_palm(own), slice(MIDDLE[0], None)
    pose[:, rest] += rng.uniform(0.5, 1, (_HYBRIDS, 1, 1)) * (in_palm(other) - pose)[:, rest]
    return Frames(pose @ palm_axes(own).mT, np.zeros(_HYBRIDS), np.ones(_HYBRIDS))


def _drawn(sources: list[Frames], rng: np.random.Generator) -> Iterator[Frames]:
    """Half get another speed, so that a pinch may be made on the move and a fist held still."""
    weights = np.sqrt([min(len(source.speed), 1500) for source in sources])
    for source, count in zip(sources, (_DRAWN * weights / weights.sum()).astype(int), strict=True):
        rows = rng.integers(len(source.speed), size=count)
        joints = source.joints[rows] * rng.normal(1, 0.07, (count, 1, 3))
        speed = np.where(rng.random(count) < 0.5, rng.exponential(8, count), source.speed[rows])
        yield replace(
            source, joints=rng.normal(joints, 0.2), speed=speed, filmed=source.filmed[rows]
        )


def _features(sources: Iterator[Frames]) -> torch.Tensor:
    graph, drawn = Graph(), list(sources)
    widths = {"joints": 3 * JOINT_COUNT, "speed": 1, "filmed": 1}
    joints, speed, filmed = (graph.input(name, ("n", size)) for name, size in widths.items())
    graph.output("features", features(joints * (100 / size_of(joints)), speed, filmed), ("n", "k"))
    feed = {
        name: np.concatenate([getattr(own, name) for own in drawn]).reshape(-1, size).astype("f")
        for name, size in widths.items()
    }
    return torch.from_numpy(open_session(graph.to_bytes()).run(None, feed)[0])


def train_pinch(data: Path, seed: int = 0) -> bytes:
    rng = np.random.default_rng(seed)
    pinches, others = (_features(_drawn(sources, rng)) for sources in _sources(data, rng))
    inputs = torch.cat([pinches, others])
    targets, mean, spread = torch.arange(len(inputs)) < len(pinches), inputs.mean(0), inputs.std(0)
    torch.manual_seed(seed)
    hidden, output = nn.Linear(len(mean), _WIDTH), nn.Linear(_WIDTH, 1)
    optimizer = torch.optim.AdamW([*hidden.parameters(), *output.parameters()], weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 1e-2, _STEPS)
    for rows in torch.randint(len(inputs), (_STEPS, _BATCH)):
        logits = output(hidden((inputs[rows] - mean) / spread).relu())[:, 0]
        optimizer.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(logits, targets[rows].float()).backward()
        optimizer.step()
        schedule.step()
    weights = {"hidden": (hidden.weight / spread).T, "hidden_bias": hidden(-mean / spread)}
    weights |= {"output": output.weight.T, "output_bias": output.bias}
    content = io.BytesIO()
    np.savez(content, allow_pickle=False, **{k: v.detach().numpy() for k, v in weights.items()})
    return content.getvalue()


if __name__ == "__main__":
    write_atomically(WEIGHTS, train_pinch(Path(sys.argv[1])))
