"""Training batches: pieces of clips, each at its own speed, spliced into new streams."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from handcue.graph.settings import ABSENT_TICKS
from handcue.hand.event import Span
from handcue.hand.motion import MOTION_SHAPE, VELOCITY, Motion
from handcue.hand.skeleton import Floats
from handcue.hand.synthetic.performer import ease
from handcue.training.clips import CLIP_RATE, Clip
from handcue.training.sources import MINING_RATE, Cutter, Source
from handcue.training.targets import Targets, Vocabulary

RATE = 20
"""Ticks a second of the networks that we train."""
TICKS = 160
BATCH = 24
_SOON_BACK_SHARE = 0.3  # of the hands that leave; the network is not reset for those
_LEAST_HARDNESS = 1e-3
_TIGHT_PAUSE_S, _GLIDE_SHARE = 1.0, 0.85
_SEAM_TICKS = 2 * RATE  # a grab that begins at a seam lasts this long


@dataclass(frozen=True)
class Streams:
    """Each array begins with the axes (streams, ticks)."""

    motion: Motion
    nearness: Motion
    age: NDArray[np.int64]
    """Ticks since the hand came into view after a long absence."""
    absent: NDArray[np.bool_]
    needs_depth: NDArray[np.bool_]
    """For each stream. See `Source`."""


@dataclass(frozen=True)
class Batch(Streams):
    bins: NDArray[np.int64]
    """Where each tick came from, as an index into the hardness; -1 for one that was made up."""
    targets: Targets


def initial_hardness(sources: Sequence[Source]) -> Motion:
    return np.full(sum(sum(source.bins) for source in sources), _LEAST_HARDNESS, np.float32)


class Batches:
    def __init__(self, sources: Sequence[Source], vocabulary: Vocabulary, hardness: Motion) -> None:
        self._first_bins = np.cumsum([0, *(sum(source.bins) for source in sources)])
        parts = np.split(hardness, self._first_bins[1:-1])
        self._cutters = [Cutter(*pair) for pair in zip(sources, parts, strict=True)]
        weights = np.cumsum([source.weight for source in sources])
        self._shares = weights / weights[-1]
        self._vocabulary, self._hardness = vocabulary, hardness

    def draw(self, rng: np.random.Generator) -> Batch:
        batch = Batch(
            np.empty((BATCH, TICKS, *MOTION_SHAPE), np.float32),
            np.zeros((BATCH, TICKS, 1), np.float32),
            np.tile(np.arange(TICKS), (BATCH, 1)),
            np.zeros((BATCH, TICKS), bool),
            np.zeros(BATCH, bool),
            np.full((BATCH, TICKS), -1),
            Targets(BATCH, TICKS, self._vocabulary, RATE),
        )
        # One source to a row, since a hand does not change its tracker in mid-stream. Evenly
        # spaced draws give each batch nearly the same mix.
        draws = (np.arange(BATCH) + rng.random()) / BATCH
        for row, origin in enumerate(np.searchsorted(self._shares, draws).tolist()):
            self._splice(batch, row, origin, rng)
        return batch

    def remember(self, batch: Batch, false_readings: Motion) -> None:
        """Take each tick's highest false reading, so that later batches return to the worst."""
        recorded = batch.bins >= 0
        bins = batch.bins[recorded]
        # Halved, not replaced: the same stretch may fire again under another augmentation.
        self._hardness[bins] = np.maximum(self._hardness[bins] / 2, _LEAST_HARDNESS)
        np.maximum.at(self._hardness, bins, false_readings[recorded])

    def _splice(self, batch: Batch, row: int, origin: int, rng: np.random.Generator) -> None:
        cutter, motion, targets = self._cutters[origin], batch.motion[row], batch.targets
        source = cutter.source
        batch.needs_depth[row] = source.needs_depth
        if rng.random() < source.near_share:
            batch.nearness[row] = min(rng.uniform(0.4, 1.6), 1)
        travel: Floats = np.zeros(3)
        filled, leaves = 0, True
        marks: list[Span] = []
        for index, start, end in _endless_cuts(cutter, rng):
            clip, appears, leaves = source.clips[index], leaves, rng.random() < source.restart_share
            piece, times, absent = resampled(clip, _warped_times(start, end, rng), leaves)
            last_travel, travel = travel, piece[:, VELOCITY].sum(axis=0) / RATE
            for label in () if appears else source.seam_labels:
                targets.excuse(row, label, filled, np.ones(_SEAM_TICKS, bool)[: TICKS - filled])
            if appears:
                if rng.random() >= _SOON_BACK_SHARE:
                    batch.age[row, filled:] = np.arange(TICKS - filled)
                piece[0, VELOCITY] = 0
                while marks:  # and end with the hand's absence
                    targets.mark(row, marks.pop())
                targets.clear(row, filled)
            elif source.pause_s < _TIGHT_PAUSE_S and rng.random() < _GLIDE_SHARE:
                # With little room around the gestures, a seam needs ticks of its own.
                way = -(last_travel + travel) / 2 * (rng.random() < 0.7)
                glide = _glide(motion[filled - 1], piece[0], way, rng)[: TICKS - filled]
                motion[filled : filled + len(glide)] = glide
                filled += len(glide)
            else:
                spans = _move(clip.spans, times, 0)
                lead = spans[0].start * RATE if spans else TICKS
                ease_from(motion[filled - 1], piece, min(rng.uniform(4, 12), lead + 2))
            marks += _move(clip.spans, times, filled)
            for window in _move(clip.windows, times, filled):
                targets.expect(row, window, filled + len(piece))
            placed = slice(filled, min(filled + len(piece), TICKS))
            motion[placed], batch.absent[row, placed] = (
                piece[: TICKS - filled],
                absent[: TICKS - filled],
            )
            times = times[: TICKS - filled].clip(max=clip.duration)
            first_bin = self._first_bins[origin] + cutter.first_bins[index]
            batch.bins[row, placed] = first_bin + (times * MINING_RATE).astype(int)
            ticks = (times * CLIP_RATE).astype(int)
            for label, unsure in clip.unsure.items():
                targets.excuse(row, label, filled, unsure[ticks])
            if (filled := placed.stop) == TICKS:
                break
        for span in marks:
            targets.mark(row, span)
        targets.weights[row] *= source.trust


def resampled(clip: Clip, times: Floats, leaves: bool) -> tuple[Motion, Floats, NDArray[np.bool_]]:
    """A clip's ticks at these times, the times, and where the hand is absent.

    As in live use, an absence takes `ABSENT_TICKS` however long it is. With `leaves`, one follows.
    """
    absent = np.zeros(len(times), bool)
    if clip.absent is not None:
        absent = clip.absent[(times.clip(max=clip.duration) * CLIP_RATE).astype(int)]
        repeats = np.where(absent, ABSENT_TICKS * np.diff(absent, prepend=False), 1)
        times, absent = times.repeat(repeats), absent.repeat(repeats)
    if leaves and not absent[-1]:
        times = np.append(times, [times[-1]] * ABSENT_TICKS)
        absent = np.append(absent, [True] * ABSENT_TICKS)
    # Times must rise, so that a gesture that ends as the hand goes is due at its first absent tick.
    return interpolated(clip.motion, times), times + 1e-6 * np.arange(len(times)), absent


def _endless_cuts(cutter: Cutter, rng: np.random.Generator) -> Iterator[tuple[int, float, float]]:
    while True:
        yield from cutter.cuts(5, rng)


def _warped_times(start: float, end: float, rng: np.random.Generator) -> Motion:
    """A clip's time at each new tick, at a speed that drifts."""
    speed, sway, period, phase = rng.uniform((-0.4, 0, 15, 0), (0.4, 0.25, 60, 2 * np.pi))
    ticks = np.arange(int((end - start) * RATE * 2) + 2)
    steps = np.exp(speed + sway * np.sin(ticks * (2 * np.pi / period) + phase)) / RATE
    times = start + np.cumsum(steps) - steps[0]
    return times[: max(int(np.searchsorted(times, end)), 2)]


def interpolated(motion: Motion, times: Floats) -> Motion:
    at = np.minimum(times * CLIP_RATE, len(motion) - 1.001)
    index = at.astype(int)
    weight = (at - index).astype(np.float32)[:, None, None]
    piece: Motion = motion[index] * (1 - weight) + motion[index + 1] * weight
    path = np.cumsum(motion[index[0] : index[-1] + 2, VELOCITY], axis=0)
    index -= index[0]
    positions = path[index] * (1 - weight[:, 0]) + path[index + 1] * weight[:, 0]
    piece[1:, VELOCITY] = (positions[1:] - positions[:-1]) * (RATE / CLIP_RATE)
    return piece


def _move(spans: Sequence[Span], times: Floats, offset: int) -> list[Span]:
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


def ease_from(last: Motion, piece: Motion, ticks: float) -> None:
    """Hide the seam by fading out the jump from the last tick."""
    count = min(int(ticks), len(piece))
    fade = 0.5 + 0.5 * np.cos(np.pi * np.arange(1, count + 1) / ticks)
    piece[:count] += (last - piece[0]) * fade[:, None, None]
