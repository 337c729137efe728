"""Real hand shapes on synthetic paths: what people do with a hand that they hold up to a screen."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from handcue.hand.event import Span
from handcue.hand.motion import VELOCITY, Motion
from handcue.hand.recording import MAX_GAP_S
from handcue.hand.rotation import from_rotation_vectors
from handcue.hand.skeleton import Floats
from handcue.hand.synthetic.performer import ease
from handcue.training.clips import CLIP_RATE, Clip, during, velocity_along

WAYS = {
    "swipe_left": (-1, 0, 0),
    "swipe_right": (1, 0, 0),
    "swipe_up": (0, 1, 0),
    "swipe_down": (0, -1, 0),
}
_PATHS = (*WAYS, "circle", "v", "cross", "wave", "deny", "knob", "tap")


class _Path:
    def __init__(self, rng: np.random.Generator) -> None:
        self._rng, self._points = rng, [np.zeros((1, 3))]

    @property
    def now(self) -> float:
        return (sum(map(len, self._points)) - 1) / CLIP_RATE

    def move(self, seconds: float, to: Floats | None = None) -> None:
        here, rng = self._points[-1][-1], self._rng
        step = np.zeros(3) if to is None else to - here
        progress = np.linspace(0, 1, max(round(seconds * CLIP_RATE), 1) + 1)[1:, None]
        progress = progress ** rng.uniform(0.75, 1.25)
        progress += rng.uniform(0.5, 1) * (ease(progress) - progress)
        bow = rng.normal(0, 0.06 * np.linalg.norm(step), 3) * np.sin(np.pi * progress)
        self._points.append(here + progress * step + bow)

    def followed_by(self, pose: Motion, tipping: float = 0.8) -> Motion:
        return carried(pose, np.concatenate(self._points), self._rng, tipping)


def carried(pose: Motion, path: Floats, rng: np.random.Generator, tipping: float = 0.8) -> Motion:
    """The hand leans and tips as it goes, since it swings about the elbow or the wrist."""
    radians_a_metre = rng.normal(0, tipping, (3, 3))
    radians_a_metre[0, 2] -= rng.uniform(0, 3)
    radians_a_metre[1, 0] += rng.uniform(0, 1.5)
    motion = pose @ from_rotation_vectors(path @ radians_a_metre).mT
    motion[:, VELOCITY] = velocity_along(path)
    return motion.astype(np.float32)


def close_swipes(palms: Motion, takes: int, rng: np.random.Generator) -> Iterator[Clip]:
    """Near a camera, an open palm slides a little way, pauses and comes back. It may also stray."""
    for _ in range(takes):
        path, spans, gaps = _Path(rng), [], []
        out_of_view = rng.random() < 0.2
        label, pause, rest = rng.choice(list(WAYS)), rng.uniform(0, 1), rng.uniform(0.1, 1.5)
        reach, speed = np.exp(rng.uniform(np.log((0.09, 0.2)), np.log((0.25, 0.8))))
        path.move(rng.uniform(0.5, 2))
        for _ in range(5):
            if rng.random() < 0.3:
                label = rng.choice(list(WAYS))
            if rng.random() < 0.2:
                path.move(rng.uniform(0.4, 1.5), rng.normal(0, 0.015, 3))
            length = reach * rng.uniform(0.85, 1.2)
            start, seconds = path.now, np.clip(length / speed * rng.uniform(0.85, 1.3), 0.25, 1.2)
            path.move(seconds, length * rng.normal(WAYS[label], 0.13))
            spans.append(Span(str(label), start, path.now))
            path.move(pause * rng.uniform(0.6, 1.3))
            gap = Span(
                "",
                start + seconds * rng.uniform(0.55, 0.9),
                path.now + seconds * rng.uniform(0.1, 0.5),
            )
            if out_of_view and gap.end - gap.start > MAX_GAP_S:
                gaps.append(gap)
                spans[-1] = Span(str(label), start, gap.start + 0.05, gap.start + 0.05)
            path.move(seconds * rng.uniform(0.8, 1.7), rng.normal(0, 0.01, 3))
            path.move(pause * rng.random() + rest * rng.uniform(0.7, 1.3))
        motion = path.followed_by(rng.choice(palms))
        clip = Clip(motion, tuple(spans), {"open_palm": np.ones(len(motion), bool)})
        yield replace(clip, absent=during(clip, gaps))


def cursor_moves(fingers: Motion, takes: int, rng: np.random.Generator) -> Iterator[Clip]:
    """A pointing hand goes from target to target, taking longer for those further off."""
    for _ in range(takes):
        path, place, reach = _Path(rng), np.zeros(3), rng.uniform(0.04, 0.11)
        for _ in range(8):
            path.move(rng.uniform(0.15, 1))
            last, place = place, rng.normal(0, (reach, 0.7 * reach, 0.01))
            path.move(0.4 + float(np.linalg.norm(place - last)) * rng.uniform(2, 6), place)
        motion = path.followed_by(rng.choice(fingers))
        yield Clip(motion, (), {"point": np.ones(len(motion), bool)})


def beats(poses: Motion, takes: int, rng: np.random.Generator) -> Iterator[Clip]:
    """People make a pose's shape as they talk, but they do not hold it still."""
    for _ in range(takes):
        path, reach = _Path(rng), rng.uniform(0.025, 0.07)
        for _ in range(10):
            path.move(rng.uniform(0.2, 0.5), rng.normal(0, reach, 3))
        motion = path.followed_by(rng.choice(poses), tipping=rng.uniform(1, 4))
        # Some of these paths would pass for a drawn or rocked gesture.
        yield Clip(motion, (), dict.fromkeys(_PATHS, np.ones(len(motion), bool)))
