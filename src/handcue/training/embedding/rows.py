"""One take as a stretch of a stream: at its own speed, cut loosely, and with some context."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from handcue.graph.settings import ABSENT_TICKS
from handcue.hand.motion import VELOCITY, Motion
from handcue.hand.skeleton import Floats
from handcue.training.batches import RATE, ease_from, interpolated, resampled
from handcue.training.clips import CLIP_RATE, Clip
from handcue.training.embedding.corpus import Take

TICKS = 104
_LATEST_S = 0.4  # past a gesture's end, where that is known
_SPEED_SPREAD, _SPEED_LIMIT = 0.28, 0.6  # as logarithms
_CONTEXT_TICKS, _TAIL_TICKS = 40, 8
_WAY_BACK_SHARE = 0.6
_CUT_SHARE = 0.45  # of rows, which begin and end as an example does


@dataclass(frozen=True)
class Row:
    motion: Motion
    absent: NDArray[np.bool_]
    times: Floats
    """The take's own time at each tick."""
    first: int = 0
    """The ticks before this are context."""
    due: int = TICKS
    """A match after this tick is too late."""
    early: int | None = None
    """For a movement, a match before this tick is too early."""


def row_of(take: Take, neighbour: Take, rng: np.random.Generator) -> Row:
    """A take that has no stream around it is spliced to the end of `neighbour`."""
    if take.one_way and rng.random() < _WAY_BACK_SHARE:
        take = _with_way_back(take, rng)
    clip, cut = take.clip, rng.random() < _CUT_SHARE
    start, end = take.room or (0, clip.duration)
    if take.core:
        start += max(take.core[0] - start, 0) * min(rng.random() * 1.3, 1) ** 2
        end -= max(end - take.core[1], 0) * min(rng.random() * 1.3, 1) ** 2
    else:
        start, end = (start, end) + rng.random(2) ** 2 * (0.1, -0.1) * (end - start)
    speed = np.exp(np.clip(rng.normal(0, _SPEED_SPREAD), -_SPEED_LIMIT, _SPEED_LIMIT))
    speed = max(speed, (end - start) * RATE / (TICKS - 3 * ABSENT_TICKS))
    spare = min(TICKS - _TAIL_TICKS - (end - start) * RATE / speed, _CONTEXT_TICKS)
    context = 0 if cut else int(max(spare, 0) * rng.uniform(0.4, 1))
    earlier = max(start - context * speed / RATE, 0) if take.room else start
    leaves = cut or rng.random() < 0.3
    motion, times, absent = resampled(clip, _times(earlier, end, speed, rng), leaves)
    before = after = 0
    if context > ABSENT_TICKS and not take.room:
        last = neighbour.clip.duration
        lead_in = np.arange(-context, 0) / RATE + last
        returns = rng.random() < 0.4
        piece, _, gone = resampled(neighbour.clip, lead_in.clip(0), returns)
        if not returns:
            ease_from(piece[-1], motion, rng.uniform(3, 8))
        before = min(len(piece), context)
        motion, absent = (
            np.concatenate([piece[-before:], motion]),
            np.append(gone[-before:], absent),
        )
    if not leaves:
        after = _TAIL_TICKS
        tail = interpolated(neighbour.clip.motion, np.arange(after) / RATE)
        tail[:, VELOCITY] *= rng.random()
        ease_from(motion[-1], tail, rng.uniform(8, 30))
        motion, absent = np.concatenate([motion, tail]), np.append(absent, [absent[-1]] * after)
    first = before + int(np.searchsorted(times, start))
    latest = take.core[1] + _LATEST_S * speed if take.core else np.inf
    due = before + int(np.searchsorted(times, latest)) + after * (latest > times[-1])
    early = before + int(np.searchsorted(times, take.core[0])) if take.core and take.moves else None
    times = np.concatenate([[times[0]] * before, times, [times[-1]] * after])
    return Row(motion[:TICKS], absent[:TICKS], times[:TICKS], min(first, TICKS - 2), due, early)


def _with_way_back(take: Take, rng: np.random.Generator) -> Take:
    """The hand waits, gestures, pauses, retraces its way and waits again."""
    seconds = take.clip.duration
    wait, pause, back, rest = rng.uniform((0.2, 0, 0.4, 0.3), (0.9, 0.7, 1.1, 1.0))
    marks = np.cumsum([0, wait, min(seconds, rng.uniform(0.7, 1.5)), pause, back, rest])
    own = np.interp(np.arange(0, marks[-1], 1 / CLIP_RATE), marks, [0, 0, seconds, seconds, 0, 0])
    ticks, path = (own * CLIP_RATE).astype(int), take.clip.motion[:, VELOCITY].cumsum(0)
    motion = take.clip.motion[ticks]
    motion[:, VELOCITY] = np.diff(path[ticks], axis=0, prepend=path[:1])
    return Take(Clip(motion), core=(marks[1], marks[2]), moves=True)


def stretch_of(take: Take, start: float, rng: np.random.Generator) -> Row:
    """Background movement, from `start` for as long as fits."""
    speed = np.exp(rng.normal(0, 0.15))
    end = min(start + TICKS * speed / RATE, take.clip.duration)
    motion, times, absent = resampled(take.clip, _times(start, end, speed, rng), leaves=True)
    return Row(motion[:TICKS], absent[:TICKS], times[:TICKS])


def partner_of(take: Take, row: Row) -> tuple[Row, Motion]:
    """The other hand at the same ticks, and its offset."""
    clip, offset = take.partner, take.offset
    assert clip is not None and offset is not None
    ticks = (row.times.clip(max=clip.duration) * CLIP_RATE).astype(int)
    absent = np.zeros(len(ticks), bool) if clip.absent is None else clip.absent[ticks]
    return Row(interpolated(clip.motion, row.times), absent | row.absent, row.times), offset[ticks]


def _times(start: float, end: float, speed: float, rng: np.random.Generator) -> Floats:
    """At a speed that drifts."""
    ticks = np.arange(max(round((end - start) * RATE / speed), 2))
    sway, period, phase = rng.uniform((0, 15, 0), (0.3, 60, 2 * np.pi))
    steps = np.exp(sway * np.sin(ticks * (2 * np.pi / period) + phase)).cumsum()
    times: Floats = start + (steps - steps[0]) * ((end - start) / (steps[-1] - steps[0]))
    return times
