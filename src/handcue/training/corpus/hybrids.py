"""Real hand shapes in combinations that nobody recorded, most of them with synthetic movement.

If a gesture only ever came from the synthetic hand, a network would learn that real hands never
make it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation
from scipy.special import softmax

from handcue.hand.event import Span
from handcue.hand.motion import VELOCITY, Motion
from handcue.hand.palm import in_palm, palm_axes, palm_centre, unit
from handcue.hand.recording import MAX_GAP_S
from handcue.hand.rotation import from_rotation_vectors
from handcue.hand.skeleton import FINGERS, INDEX, THUMB, Floats
from handcue.hand.synthetic import POSES
from handcue.training.clips import CLIP_RATE, Clip, during
from handcue.training.corpus.slides import carried

PHOTOGRAPHED = ("open_palm", "point", "two", "four", "ok")
DRAWING = ("open_palm", "open_palm", "point", "point", "two")
_TRACED = {
    **dict.fromkeys(("swipe_left", "swipe_right", "swipe_up", "swipe_down"), DRAWING),
    **dict.fromkeys(("circle", "v", "cross"), DRAWING),
    "wave": ("open_palm",),
    "deny": ("point",),
}
"""The gestures that are a path, with the poses that may follow it."""
_CHANGES_OF_SHAPE = ("grab", "pinch", "expand", "tap")
_LIKENESS_M = 0.025
Photos = Mapping[str, Motion]


def with_real_fingers(
    clips: Sequence[Clip], photos: Photos, rng: np.random.Generator
) -> Iterator[Clip]:
    """Each finger differs from the synthetic one as it does in the photo that is most like it."""
    held = {
        label: np.concatenate([c.motion[during(c, c.spans, label)][::20] for c in clips])
        for label in PHOTOGRAPHED
    }
    labels = [label for label in held if len(held[label])]
    keys = np.array([np.median(in_palm(held[label])[:, :VELOCITY], axis=0) for label in labels])
    for clip in clips if labels else ():
        real = in_palm(np.array([rng.choice(photos[label]) for label in labels]))[:, :VELOCITY]
        pose = in_palm(clip.motion)[:, :VELOCITY]
        for finger in map(list, FINGERS):
            distances = np.square(pose[:, None, finger] - keys[:, finger]).sum((2, 3))
            weights = softmax(-distances / (2 * _LIKENESS_M**2), axis=1)
            pose[:, finger] += np.tensordot(weights, (real - keys)[:, finger], 1)
        spread = rng.uniform(-0.3, 1.2)
        for finger in map(list, FINGERS[1:]):
            knuckle = pose[:, finger[:1], 0]
            pose[:, finger, 0] = knuckle + spread * (pose[:, finger, 0] - knuckle)
        # Trackers disagree most on the thumb, and on how long a palm is that points at them.
        pose[:, THUMB] *= rng.uniform(0.85, 1.1)
        pose[:, THUMB[1:3]] += rng.normal((0.004, 0.005, 0), 0.005)
        pose[..., 1] *= rng.uniform(0.75, 1.1)
        pose = pose @ palm_axes(clip.motion).mT
        motion = clip.motion.copy()
        motion[:, :VELOCITY] = pose - palm_centre(pose)[:, None]
        for span in (span for span in clip.spans if span.label in _CHANGES_OF_SHAPE):
            _reach(motion, span, rng)
        yield replace(clip, motion=motion)


def _reach(motion: Motion, span: Span, rng: np.random.Generator) -> None:
    """Out and back, as if for something in the air."""
    turning, seconds = span.start + rng.uniform(0, 0.4), rng.uniform(0.4, 0.9)
    phase = ((np.arange(len(motion)) / CLIP_RATE - turning) / seconds).clip(-1, 1)
    way = rng.normal((-0.04, 0.05, -0.06), 0.06) * rng.choice((0, 0.4, 1))
    motion[:, VELOCITY] -= np.sin(np.pi * phase)[:, None] * way * np.pi / (2 * seconds)


def traced(clips: Sequence[Clip], photos: Photos, rng: np.random.Generator) -> Iterator[Clip]:
    """A raised hand from a photo goes where the synthetic fingertip went, at its own pace."""
    for clip in clips:
        tip = clip.motion[:, INDEX[-1]] + np.cumsum(clip.motion[:, VELOCITY], axis=0) / CLIP_RATE
        tip_at = make_interp_spline(np.arange(len(tip)) / CLIP_RATE, tip, 1)
        for span in (span for span in clip.spans if span.label in _TRACED):
            drawn = tip[during(clip, [span])]
            reach = (
                rng.uniform(0.06, 0.2)
                if span.label in ("wave", "deny")
                else rng.uniform(0.14, 0.36)
            )
            pace, first = rng.uniform(0.55, 1.1), max(span.start - rng.uniform(0.1, 1.2), 0)
            times = np.arange(first, min(span.end + 1.5, clip.duration), pace / CLIP_RATE)
            path = tip_at(times) - drawn[0]
            path *= reach / max(np.ptp(drawn[:, :2], axis=0).max(), 0.08)
            unsure = {label: np.ones(len(path), bool) for label in (*POSES, *_CHANGES_OF_SHAPE)}
            for other in (other for other in clip.spans if other is not span):
                unsure[other.label] = unsure.get(other.label, False) | (
                    (times > other.start) & (times < other.end + 0.5)
                )
            start, end, due = np.subtract((span.start, span.end, span.announced or 0), first) / pace
            poses = _wavering(photos, _TRACED[span.label], len(path), rng)
            if span.label not in ("wave", "deny") and rng.random() < 0.5:
                poses, path = _turning_away(poses, path - path[round(start * CLIP_RATE)], rng)
            moved = Span(span.label, start, end, span.announced and due)
            yield Clip(carried(poses, path, rng), (moved,), unsure)


def _turning_away(poses: Motion, path: Floats, rng: np.random.Generator) -> tuple[Motion, Floats]:
    """The further it gets, the more the hand reaches out and turns its edge or its fingertips to
    the tracker, which then takes the fingers for folded."""
    far = np.linalg.norm(path[:, :2], axis=1)
    share = far / max(far.max(), 0.1)
    turns = path[:, [1, 0, 0]] * rng.random(3) * (5, -5, -2)
    turns[:, 0] = turns[:, 0].clip(max=0.3)
    poses = poses @ from_rotation_vectors(turns).mT
    for finger in map(list, FINGERS[1:]):
        fold = rng.choice((0, 1)) * rng.uniform(0, 0.8) * share[:, None, None] ** 2
        poses[:, finger] += fold * (poses[:, finger[:1]] - poses[:, finger])
    return poses, path - np.outer(far, (0, 0, rng.uniform(0, 0.6)))


def _wavering(
    photos: Photos, labels: Sequence[str], ticks: int, rng: np.random.Generator
) -> Motion:
    """A moving hand blurs, so its tracked shape may drift towards any other."""
    count = ticks // rng.integers(6, 25) + 2
    usual = rng.choice(photos[str(rng.choice(labels))])
    others = np.array([rng.choice(photos[str(label)]) for label in rng.choice(PHOTOGRAPHED, count)])
    strays = rng.choice((0, 0.5, 1)) * rng.random((count, 1, 1)) * (others - usual)
    leans = rng.normal((-0.2, 0, 0.15), 0.25) + rng.normal(0, rng.uniform(0, 0.25), (count, 3))
    keys = (usual + strays) @ from_rotation_vectors(leans).mT
    return make_interp_spline(np.linspace(0, ticks, count), keys, 1)(np.arange(ticks))


def expansive(clips: Sequence[Clip], rng: np.random.Generator) -> Iterator[Clip]:
    """Idling with wider sweeps of the arm."""
    for clip in clips:
        motion = clip.motion.copy()
        motion[:, VELOCITY] *= rng.uniform(1, (2.8, 2, 1))
        yield replace(clip, motion=motion)


def swept(talk: Sequence[Clip], paths: Sequence[Clip], rng: np.random.Generator) -> Iterator[Clip]:
    """A hand that is busy talking makes no command, whatever path it happens to take."""
    for path in paths if talk else ():
        motion = talk[int(rng.integers(len(talk)))].motion[: len(path.motion)]
        motion = motion @ from_rotation_vectors(rng.normal(0, (0.3, 0.4, 0.4))).T.astype(np.float32)
        first = rng.integers(len(path.motion) - len(motion) + 1)
        motion[:, VELOCITY] += path.motion[first:, VELOCITY][: len(motion)] * rng.uniform(0.8, 2)
        yield Clip(motion)


def leaping(talk: Sequence[Clip], takes: int, rng: np.random.Generator) -> Iterator[Clip]:
    """A tracker loses a talking hand for a moment and finds it elsewhere, or finds the other one.
    The ticks between are interpolated, so they look like a swipe."""
    for _ in range(takes if talk else 0):
        chosen = rng.integers(len(talk), size=2).tolist()
        first, second = (_stretch(talk[index], rng) for index in chosen)
        ticks = 1 + round(MAX_GAP_S * CLIP_RATE * rng.random() ** 2)
        leap = np.linspace(first[-1], second[0], ticks + 1)[1:]
        way = unit(rng.normal(0, (1, 0.5, 0.2))) * rng.uniform(0.08, 0.45)
        leap[:, VELOCITY] = way * CLIP_RATE / ticks
        yield Clip(np.concatenate([first, leap, second]))


def _stretch(clip: Clip, rng: np.random.Generator) -> Motion:
    length = int(rng.integers(CLIP_RATE // 2, 2 * CLIP_RATE))
    return clip.motion[rng.integers(max(len(clip.motion) - length, 1)) :][:length]


def lowered(clips: Sequence[Clip], rng: np.random.Generator) -> Iterator[Clip]:
    """With the fingers hanging down, no movement is a command."""
    for clip in clips:
        for motion in np.array_split(clip.motion, len(clip.motion) // (4 * CLIP_RATE) + 1):
            down = unit(np.array([rng.uniform(-2, 1), -1, rng.uniform(-0.5, 0.2)]))
            tilt = Rotation.align_vectors(down, palm_axes(motion)[..., 1].mean(0))[0].as_matrix()
            turned = motion @ (from_rotation_vectors(down * rng.uniform(0, 2 * np.pi)) @ tilt).T
            turned[:, VELOCITY] = motion[:, VELOCITY] * rng.uniform(0.3, 1.6)
            yield Clip(turned.astype(np.float32))
