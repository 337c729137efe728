"""Real hand shapes, eased through a few keys each: hasty styles, and near misses."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import make_interp_spline
from scipy.spatial.transform import Rotation

from handcue.hand.event import Span
from handcue.hand.motion import VELOCITY, Motion
from handcue.hand.palm import in_palm, unit
from handcue.hand.rotation import from_rotation_vectors
from handcue.hand.skeleton import WRIST, Floats
from handcue.hand.synthetic import POSES
from handcue.hand.synthetic.performer import ease
from handcue.training.clips import CLIP_RATE, Clip, velocity_along
from handcue.training.corpus.fists import fist_of
from handcue.training.corpus.hybrids import DRAWING, Photos
from handcue.training.corpus.slides import WAYS, carried

_SHAPES = (*POSES, "grab", "pinch", "expand")


def _through(keys: ArrayLike, seconds: ArrayLike) -> Motion:
    """Ticks that ease from each key to the next, in so many seconds each."""
    times = np.append(0, seconds).cumsum()
    place = np.interp(np.arange(0, times[-1], 1 / CLIP_RATE), times, np.arange(len(times)))
    between = make_interp_spline(np.arange(len(times)), keys, 1)
    return between(place // 1 + ease(place % 1)).astype(np.float32)


def hasty(photos: Photos, takes: int, rng: np.random.Generator) -> Iterator[Clip]:
    """A raised hand takes its shape as it goes, makes one stroke, and at once comes back."""
    for label in rng.choice([*WAYS, "knob", "tap"], takes).tolist():
        first, shape = (rng.choice(photos[str(name)]) for name in rng.choice(DRAWING, 2))
        rotation, way = rng.normal(0, 0.15, 3), rng.normal(0, 0.012, 3)
        if label == "knob":
            first = shape = rng.choice(photos["open_palm"])
            rotation[2] = rng.choice((-1, 1)) * rng.uniform(0.55, 1.4)
        elif label == "tap":
            shape, rotation[0] = rng.choice(photos["point"]), -rng.uniform(0, 0.7)
            way += unit(rng.normal((-0.3, 0, -1), 0.25)) * rng.uniform(0.07, 0.2)
        else:
            x, y, _ = WAYS[label]
            way += np.array([x, 0.65 * y, -rng.uniform(0, 0.5)]) * rng.uniform(0.1, 0.3)
            rotation += rng.random(3) * (min(y, 0.4) * 1.2, -1.1 * x, -0.4 * x)
        # Slower strokes, or ones made edge-on, are too like those of conversation.
        wind_up, stroke = rng.choice((0, 0.5)) * rng.random(), rng.uniform(0.22, 0.6)
        seconds = rng.uniform((0.3, 0.2, 1, 0, 0.9, 0.5), (1, 0.6, 1, 0.3, 1.6, 1.2))
        seconds[[2, 4]] *= stroke
        share = _through([0, 0, -wind_up, 1, 1, *[rng.uniform(-0.1, 0.3)] * 2], seconds)
        poses = _through([first, first, shape, shape, shape, first, first], seconds)
        leaning = np.outer(share, rotation) + rng.normal((-0.2, 0, 0.2), 0.2)
        motion = carried(poses @ from_rotation_vectors(leaning).mT, np.outer(share, way), rng)
        _, start, end, paused, back, _ = seconds.cumsum().tolist()
        tap = Span(label, start, back, (paused + back) / 2)
        spans = (tap if label == "tap" else Span(label, start, end),)
        yield Clip(motion, spans, dict.fromkeys(_SHAPES, np.ones(len(motion), bool)))


def flicks(photos: Photos, takes: int, rng: np.random.Generator) -> Iterator[Clip]:
    """The arm rests, with the hand towards the camera. The fingers alone swing out and back."""
    for label in rng.choice(list(WAYS), takes).tolist():
        way, sideways = np.array(WAYS[label]), not WAYS[label][1]
        shape = in_palm(rng.choice(photos[str(rng.choice(("open_palm", "open_palm", "two")))]))
        loose = shape + rng.uniform(0, 0.9) * (fist_of(rng.choice(photos["point"])) - shape)
        thumbward = rng.normal((-0.3, 1, 0) if sideways else (-1, 0, 0), 0.25)
        ahead = rng.normal((0, 0.1, -1), 0.2) - way * rng.uniform(-0.3, 0.5)
        rest = _aimed(ahead, thumbward)
        swing = unit(np.cross(ahead, rng.normal(way, 0.15))) * rng.uniform(0.8, 1.6)
        seconds = rng.uniform((0.5, 0.15, 0, 0.25, 0.4), (1.5, 0.45, 0.4, 0.7, 1.5))
        share = _through([0, 0, 1, 1, *[rng.normal(0, 0.08)] * 2], seconds)
        motion = _swung(loose, shape, rest, swing, share)
        path = np.outer(share, way * rng.uniform(0, 0.04)) - motion[:, WRIST] * rng.uniform(0.3, 1)
        motion[:, VELOCITY] = velocity_along(path)
        start, end = seconds.cumsum()[:2].tolist()
        unsure = dict.fromkeys(("point", "fist", "open_palm", "two"), np.ones(len(motion), bool))
        yield Clip(motion.astype(np.float32), (Span(label, start, end),), unsure)


def presenting(photos: Photos, takes: int, rng: np.random.Generator) -> Iterator[Clip]:
    """Speakers sweep an opening hand outwards, as in a swipe, but they turn its palm up."""
    for _ in range(takes):
        shape, fist = in_palm(rng.choice(photos["open_palm"])), fist_of(rng.choice(photos["point"]))
        first, last = shape + rng.uniform(0, (0.7, 0.3))[:, None, None] * (fist - shape)
        rest = _aimed(rng.normal((-0.8, 0.1, -0.6), 0.3), rng.normal((0, 1, 0), 0.35))
        ahead = np.array([rng.uniform(0.2, 1.3), rng.normal(0, 0.25), -0.7])
        upturn = Rotation.from_rotvec(unit(ahead) * rng.uniform(0.65, 1.6))
        swing = (upturn * _aimed(ahead, (0, 1, 0)) * rest.inv()).as_rotvec()
        seconds = rng.uniform((0.2, 0.25, 0.1, 0.35, 0.3), (1, 0.7, 1, 0.9, 1))
        share = _through([0, 0, 1, 1, *[rng.uniform(0, 0.3)] * 2], seconds)
        path = np.outer(share, rng.uniform((0.08, -0.2, -0.15), (0.55, 0.12, 0.05)))
        path[:, 1] += rng.uniform(0, 0.12) * np.sin(np.pi * share)
        motion = _swung(first, last, rest, swing, share)
        motion[:, VELOCITY] = velocity_along(path)
        yield Clip(motion.astype(np.float32))


def _swung(first: Floats, last: Floats, rest: Rotation, swing: Floats, share: Motion) -> Floats:
    """At each share of the way from one shape to the other, and of a turn from its rest."""
    poses = (first + share[:, None, None] * (last - first)) @ rest.as_matrix().T
    return poses @ from_rotation_vectors(np.outer(share, swing)).mT


def _aimed(fingers: ArrayLike, thumb: ArrayLike) -> Rotation:
    """From the palm's frame to one in which they point these ways, the thumb only roughly."""
    return Rotation.align_vectors([fingers, thumb], [(0, 1, 0), (-1, 0, 0)], (np.inf, 1))[0]


def darting(
    clips: Sequence[Clip], idle: Sequence[Clip], rng: np.random.Generator
) -> Iterator[Clip]:
    """The hand leaves what it was doing, gestures without a pause, and goes straight back."""

    def travelling(keys: list[Motion], places: ArrayLike, seconds: ArrayLike) -> Motion:
        motion = _through(keys, seconds)
        motion[:, VELOCITY] = velocity_along(_through(places, seconds))
        return motion

    for clip, span in ((own, span) for own in clips for span in own.spans):
        end = span.start + rng.uniform(0.6, 1.2) if span.label in POSES else span.end
        lead, tail = rng.uniform(0, 0.25, 2) * (span.label not in POSES)
        ticks = slice(max(int((span.start - lead) * CLIP_RATE), 0), int((end + tail) * CLIP_RATE))
        middle, rest = clip.motion[ticks], rng.choice(idle[int(rng.integers(len(idle)))].motion)
        way = unit(rng.normal((0.7, 0.4, -0.2), 0.5)) * rng.uniform(0.1, 0.35)
        still, out, home = rng.uniform((0.1, 0.4, 0.4), 0.8)
        before = travelling([rest, rest, middle[0]], np.outer((0, 0, 1), way), (still, out))
        way += middle[:, VELOCITY].sum(0) / CLIP_RATE
        after = travelling([middle[-1], rest, rest], np.outer((1, 0, 0), way), (home, still))
        shift, margins = (len(before) - ticks.start) / CLIP_RATE, (len(before), len(after))
        unsure = {k: np.pad(mask[ticks], margins, "edge") for k, mask in clip.unsure.items()}
        due = span.announced and span.announced + shift
        moved = Span(span.label, span.start + shift, end + shift, due)
        yield Clip(np.concatenate([before, middle, after]), (moved,), unsure)


def wandering(hands: Motion, takes: int, rng: np.random.Generator) -> Iterator[Clip]:
    """A hand that keeps changing as it meanders draws nothing. Nor does one that stays where it is
    while the tracker changes its mind about it."""
    for still in (rng.random(takes) < 0.4).tolist():
        usual, others = rng.choice(hands), rng.choice(hands, 12)
        seconds = rng.uniform(0.05, 0.45, 11) if still else rng.uniform(0.25, 0.6, 11)
        poses = _through(usual + rng.uniform(0.2, 0.9, (12, 1, 1)) * (others - usual), seconds)
        reach = rng.uniform(0.03, 0.1) * (0.15 if still else 1)
        places = rng.normal(0, (reach, reach, 0.4 * reach), (12, 3))
        path = make_interp_spline(np.append(0, seconds).cumsum(), places)
        yield Clip(carried(poses, path(np.arange(len(poses)) / CLIP_RATE), rng))
