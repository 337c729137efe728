"""Training batches: pieces of clips, each at its own speed, spliced into new streams."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handcue.gestures.motion import MOTION_SHAPE, VELOCITY, Motion
from handcue.hand.event import Span
from handcue.hand.skeleton import Floats
from handcue.hand.synthetic.performer import ease
from handcue.training.clips import CLIP_RATE, Clip
from handcue.training.targets import Targets, Vocabulary

RATE = 20
"""Ticks a second of the networks that we train."""
TICKS = 160
BATCH = 24


@dataclass(frozen=True)
class Source:
    """Clips of one origin, and how often to draw on them."""

    clips: Sequence[Clip]
    weight: float = 1.0
    gesture_share: float = 0.7
    """The share of pieces cut around a gesture; the rest are cut anywhere."""
    pause_s: float = 3.6
    """The most that is kept around a gesture, before and after together."""
    labels: tuple[str, ...] | None = None
    """The gestures to cut around, if not all."""


class _Cutter:
    def __init__(self, source: Source) -> None:
        self._source = source
        # With little room around the gestures, a seam needs ticks of its own.
        self.glide_share = 0.85 if source.pause_s < 1 else 0.0
        by_label: dict[str, list[tuple[Clip, Span]]] = defaultdict(list)
        for clip in source.clips:
            for span in clip.spans:
                if source.labels is None or span.label in source.labels:
                    by_label[span.label].append((clip, span))
        self._examples = list(by_label.values())
        self._ends = np.cumsum([clip.duration for clip in source.clips])

    def cut(self, rng: np.random.Generator) -> tuple[Clip, float, float]:
        """A clip and a stretch of it that cuts no gesture in two."""
        if self._examples and rng.random() < self._source.gesture_share:
            examples = self._examples[rng.integers(len(self._examples))]
            clip, span = examples[rng.integers(len(examples))]
            pause = self._source.pause_s
            start = span.start - 0.55 * pause * rng.random() ** 1.5
            end = span.end + pause * rng.uniform(0.05, 0.45)
        else:
            index = np.searchsorted(self._ends, rng.random() * self._ends[-1])
            clip, length = self._source.clips[index], rng.uniform(2.5, 6)
            start = rng.uniform(-0.5, max(clip.duration - length + 0.5, 0))
            end = start + length
        for span in clip.spans:
            start = span.start - 0.2 if span.start < start < span.end else start
            end = span.end + 0.2 if span.start < end < span.end else end
        return clip, max(start, 0), min(end, clip.duration)


class Batches:
    def __init__(self, sources: Sequence[Source], vocabulary: Vocabulary) -> None:
        self._cutters = [_Cutter(source) for source in sources]
        weights = np.cumsum([source.weight for source in sources])
        self._shares = weights / weights[-1]
        self._vocabulary = vocabulary

    def draw(self, rng: np.random.Generator) -> tuple[Motion, Targets]:
        motion = np.empty((BATCH, TICKS, *MOTION_SHAPE), np.float32)
        targets = Targets(BATCH, TICKS, self._vocabulary, RATE)
        for row in range(BATCH):
            # One source to a row: a hand does not change its tracker in mid-stream.
            cutter = self._cutters[np.searchsorted(self._shares, rng.random())]
            marks: list[Span] = []
            filled, travel = 0, np.zeros(3)
            while filled < TICKS:
                clip, start, end = cutter.cut(rng)
                times = _warped_times(start, end, rng)
                piece = _resample(clip.motion, times)
                last_travel, travel = travel, piece[:, VELOCITY].sum(axis=0) / RATE
                gliding = filled and rng.random() < cutter.glide_share
                if gliding:
                    way = -(last_travel + travel) / 2 * (rng.random() < 0.7)
                    glide = _glide(motion[row, filled - 1], piece[0], way, rng)[: TICKS - filled]
                    motion[row, filled : filled + len(glide)] = glide
                    filled += len(glide)
                piece, spans = piece[: TICKS - filled], _move(clip.spans, times, filled)
                if filled and not gliding:
                    lead = spans[0].start * RATE - filled if spans else TICKS
                    _ease_from(motion[row, filled - 1], piece, min(rng.uniform(4, 12), lead + 2))
                motion[row, filled : filled + len(piece)] = piece
                ticks = np.minimum(times[: len(piece)] * CLIP_RATE, len(clip.motion) - 1).astype(
                    int
                )
                for label, unsure in clip.unsure.items():
                    targets.excuse(row, label, filled, unsure[ticks])
                marks += spans
                filled += len(piece)
            for span in marks:
                targets.mark(row, span)
        return motion, targets


def _warped_times(start: float, end: float, rng: np.random.Generator) -> Motion:
    """A clip's time at each new tick, at a speed that drifts."""
    speed, sway, period, phase = rng.uniform((-0.4, 0, 15, 0), (0.4, 0.25, 60, 2 * np.pi))
    ticks = np.arange(int((end - start) * RATE * 2) + 2)
    steps = np.exp(speed + sway * np.sin(ticks * (2 * np.pi / period) + phase)) / RATE
    times = start + np.cumsum(steps) - steps[0]
    return times[: max(int(np.searchsorted(times, end)), 2)]


def _resample(motion: Motion, times: Motion) -> Motion:
    at = np.minimum(times * CLIP_RATE, len(motion) - 1.001)
    index = at.astype(int)
    weight = (at - index).astype(np.float32)[:, None, None]
    piece: Motion = motion[index] * (1 - weight) + motion[index + 1] * weight
    path = np.cumsum(motion[index[0] : index[-1] + 2, VELOCITY], axis=0)
    index -= index[0]
    positions = path[index] * (1 - weight[:, 0]) + path[index + 1] * weight[:, 0]
    piece[1:, VELOCITY] = (positions[1:] - positions[:-1]) * (RATE / CLIP_RATE)
    return piece


def _move(spans: Sequence[Span], times: Motion, offset: int) -> list[Span]:
    moved = []
    for span in spans:
        if span.end > times[0] and span.start < times[-1]:
            marks = (span.start, span.end, span.announced or 0.0)
            start, end, due = (offset + np.interp(marks, times, np.arange(len(times)))) / RATE
            moved.append(Span(span.label, start, end, None if span.announced is None else due))
    return moved


def _glide(last: Motion, first: Motion, way: Floats, rng: np.random.Generator) -> Motion:
    """Ticks that take the hand along `way`, from one piece's end to where the next begins."""
    progress = np.linspace(0, 1, rng.integers(7, 14))
    progress += rng.random() * (ease(progress) - progress)
    glide = last + (first - last) * progress[1:, None, None]
    glide[:, VELOCITY] = np.diff(progress)[:, None] * way * RATE
    return glide.astype(np.float32)


def _ease_from(last: Motion, piece: Motion, ticks: float) -> None:
    """Hide the seam by fading out the jump from the last tick."""
    count = min(int(ticks), len(piece))
    fade = 0.5 + 0.5 * np.cos(np.pi * np.arange(1, count + 1) / ticks)
    piece[:count] += (last - piece[0]) * fade[:, None, None]
