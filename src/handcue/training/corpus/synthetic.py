"""Synthetic performances as training clips."""

from collections.abc import Iterator, Sequence

import numpy as np

from handcue.datasets import Stream
from handcue.hand.synthetic import perform
from handcue.hand.trackers import MediaPipe, Tracker
from handcue.training.clips import Clip, clips_of

_GESTURES_A_TAKE = 8


def synthetic_clips(
    labels: Sequence[str], trackers: Sequence[str | Tracker], takes: int, seed: int
) -> Iterator[Clip]:
    rng = np.random.default_rng(seed)
    for take in range(takes):
        script = _script(labels, rng)
        tracker = trackers[take % len(trackers)]
        fps = rng.choice((12, 15, 20, 30, 30, 60, 60))
        act = perform(
            script, tracker, seed=int(rng.integers(2**31)), fps=fps, variety=1, talking=True
        )
        recording = act.recording
        if isinstance(tracker, MediaPipe):
            recording = recording.select(~_dropouts(len(recording), rng))
        yield from clips_of(Stream("synthetic", recording, act.spans), act.doubts)


def _script(labels: Sequence[str], rng: np.random.Generator) -> list[str | None]:
    """With no labels, the hand only idles."""
    if not labels:
        return [None] * _GESTURES_A_TAKE
    script: list[str | None] = []
    for label in rng.choice(labels, _GESTURES_A_TAKE):
        script += [*[None] * rng.choice(3, p=(0.25, 0.55, 0.2)), str(label)]
    return script


def _dropouts(frames: int, rng: np.random.Generator) -> np.ndarray:
    return np.convolve(rng.random(frames) < 0.01, np.ones(3), "same") > 0
