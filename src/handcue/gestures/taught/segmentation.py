"""Finding the gesture inside a loosely cut example."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from handcue.gestures.taught.features import RATE, SHAPE, features_of
from handcue.hand.motion import VELOCITY, Motion
from handcue.hand.palm import unit
from handcue.hand.skeleton import INDEX, LITTLE, TIPS, Floats

_BURST_LEVEL, _BURST_GAP = 0.25, 8  # of the top speed; ticks
_EDGE, _DIP, _RETRACE = 0.12, 0.4, 0.3  # of a burst's size
_SLOWING, _PART, _HOME, _MUCH = 0.6, 0.3, 0.6, 0.4
_HOLD_TICKS, _GLITCH_TICKS = 17, 4
_NEW_SHAPE = 0.45
_FORMED, _RELAXED = 0.9, 0.35
_KNUCKLE_STRETCH = 1.6
STILL_M = 0.02  # a hand that stays within this has not moved
_WIND_UP = 1.5  # a way back that is so much longer is the gesture, after a wind-up
_LONGEST = 4 * RATE


@dataclass(frozen=True)
class Cut:
    ticks: slice
    size: float
    """How far the hand strays in it, in metres."""
    returns: bool = False
    """Whether the hand then goes back the way it came."""


def path_of(motion: Motion) -> Floats:
    """Fingertips and knuckles in the room, scaled so that distance is one point's, in metres."""
    points = motion[:, [*TIPS, INDEX[0], LITTLE[0]]] + motion[:, VELOCITY:].cumsum(0) / RATE
    # Rolling the hand moves no joint far, so the line of its knuckles is drawn longer.
    points[:, -2:] += _KNUCKLE_STRETCH * (points[:, -2:] - points[:, -2:].mean(1, keepdims=True))
    points = points * (1, 1, 0.5) / np.sqrt(points.shape[1])  # a camera's depth is rough
    padded = np.pad(points.reshape(len(motion), -1), ((1, 1), (0, 0)), "edge")
    return np.median([padded[:-2], padded[1:-1], padded[2:]], axis=0)


def movements(motion: Motion) -> list[Cut]:
    """Each burst of movement, largest first, without its way back."""
    path = path_of(motion)
    padded = np.pad(path, ((2, 2), (0, 0)), "edge")
    speed = np.linalg.norm(padded[4:] - padded[:-4], axis=1)
    bursts = _stretches(speed >= _BURST_LEVEL * speed.max(), bridge=_BURST_GAP)
    strokes = [s for s in _strokes(speed) if np.linalg.norm(np.ptp(path[s], axis=0)) > STILL_M]
    cuts: list[Cut] = []
    for first, stop in bursts:
        cut = _outward(path, max(first - 1, 0), min(stop + 1, first + _LONGEST))
        undoes = cuts and cuts[-1].returns and _way(path, cut) @ _way(path, cuts[-1]) < -0.5
        if undoes and cut.size < _WIND_UP * cuts[-1].size:
            cut = replace(cut, size=cut.size / 3, returns=False)  # likely that way back
        cuts.append(cut)
    cuts.sort(key=lambda cut: -cut.size)
    strokes = _until_home(path, features_of(motion)[:, SHAPE], strokes)
    if inner := _between_raising_and_lowering(path, speed, strokes):
        return [inner, *(replace(cut, size=min(cut.size, inner.size) / 2) for cut in cuts)]
    return cuts


def held_pose(motion: Motion) -> slice | None:
    """Where the hand holds a shape, unless that is only its rest before or after a movement."""
    path, shapes = path_of(motion), features_of(motion)[:, SHAPE]
    if np.quantile(np.linalg.norm(path - np.median(path, 0), axis=1), 0.9) < STILL_M * 0.75:
        return slice(0, len(motion))
    padded = np.pad(path, ((3, 3), (0, 0)), "edge")
    calm = np.linalg.norm(padded[6:] - padded[:-6], axis=1) < STILL_M
    for first, stop in sorted(_stretches(calm, bridge=1), key=lambda ends: ends[0] - ends[1]):
        formed = np.linalg.norm(shapes[first:stop].mean(0) - shapes[:3].mean(0)) > _NEW_SHAPE
        needed = _HOLD_TICKS if stop < len(motion) else max(_HOLD_TICKS, 0.62 * len(motion))
        if formed and stop - first >= needed:
            return slice(first, stop)
    return None


def _outward(path: Floats, first: int, stop: int, whole: bool = False) -> Cut:
    burst = path[first:stop]
    strayed = np.linalg.norm(burst - burst[0], axis=1)
    peak, size = int(strayed.argmax()), float(strayed.max())
    out = np.linspace(burst[: peak + 1], np.append(burst[:1], burst[:peak], axis=0), 4)
    apart = np.linalg.norm(burst[peak:, None, None] - out, axis=-1).min((1, 2)).mean()
    dips = (
        np.minimum(np.maximum.accumulate(strayed), np.maximum.accumulate(strayed[::-1])[::-1])
        - strayed
    )
    steps = np.linalg.norm(burst[2:] - burst[:-2], axis=1)
    rounds = (
        peak + 3 < len(burst) and steps[max(peak - 3, 0) : peak + 2].min() > _SLOWING * steps.mean()
    )
    # Out, to a halt, and back along one line, unlike a circle or a wave.
    simple = not (whole or rounds) and dips.max() < _DIP * size and apart < _RETRACE * size
    came_back = np.linalg.norm(path[first + peak :] - burst[0], axis=1).min() < 0.6 * size
    if simple:
        stop = first + int((strayed >= (1 - _EDGE) * size).argmax()) + 1
        first += int(np.flatnonzero(strayed[: stop - first] <= _EDGE * size)[-1])
    return Cut(slice(max(first - 1, 0), min(stop + 1, len(path))), size, bool(simple and came_back))


def _until_home(path: Floats, shapes: Floats, strokes: list[slice]) -> list[slice]:
    """Up to the one in which the hand relaxes, or else is back where it began; none if neither."""
    if not strokes:
        return []
    first, last = strokes[0], strokes[-1]
    formed = np.linalg.norm(shapes - shapes[first.start], axis=1)
    relaxed = np.flatnonzero(formed >= _RELAXED * formed.max())[-1] + 1
    if formed.max() > _FORMED and relaxed < len(shapes):
        return [stroke for stroke in strokes if stroke.start < relaxed]
    before, after = np.linalg.norm(path[[last.start, last.stop - 1]] - path[first.start], axis=1)
    return strokes if after <= _HOME * before else []


def _between_raising_and_lowering(path: Floats, speed: Floats, strokes: list[slice]) -> Cut | None:
    """What a hand does after it leaves its rest and before it goes back, if that is much."""
    if len(strokes) < 3:
        return None
    first, *inner, _ = strokes
    sizes = [float(np.linalg.norm(np.ptp(path[stroke], axis=0))) for stroke in strokes]
    inner = [
        s for s, size in zip(inner, sizes[1:-1], strict=True) if size > _PART * max(sizes[1:-1])
    ]
    if sum(sizes[1:-1]) < _MUCH * sizes[0]:
        return None
    rises = (path[first][-1] - path[first][0]).reshape(-1, 3).mean(0)
    lesser = speed[first].max() < 0.7 * max(speed[stroke].max() for stroke in inner)
    # A first stroke that is neither slower nor upward is the gesture's own, as in a V.
    start = inner[0].start if lesser or rises[1] > 0.6 * np.linalg.norm(rises) else first.start
    cut = _outward(path, start, min(inner[-1].stop, start + _LONGEST), whole=len(inner) > 2)
    if cut.ticks.stop - cut.ticks.start <= _GLITCH_TICKS:
        return None
    return replace(cut, size=sum(sizes[1:-1]), returns=True)


def _strokes(speed: Floats) -> list[slice]:
    """The stretches between the moments at which the hand slows right down."""
    peaks, lowest = [0], speed[0]
    for tick, value in enumerate(speed):
        if lowest < _SLOWING * min(value, speed[peaks[-1]]):
            peaks.append(tick)
        elif value > speed[peaks[-1]]:
            peaks[-1] = tick
        lowest = value if peaks[-1] == tick else min(lowest, value)
    ends = [
        0,
        *(a + int(speed[a:b].argmin()) for a, b in itertools.pairwise(peaks)),
        len(speed) - 1,
    ]
    strokes = []
    for peak, (first, last) in zip(peaks, itertools.pairwise(ends), strict=True):
        moving = np.flatnonzero(speed[first : last + 1] >= 0.2 * speed[peak]) + first
        strokes.append(slice(int(moving[0]), int(moving[-1]) + 1))
    return strokes


def _way(path: Floats, cut: Cut) -> Floats:
    return unit(path[cut.ticks][-1] - path[cut.ticks][0])


def _stretches(marked: NDArray[np.bool_], bridge: int) -> list[tuple[int, int]]:
    ticks = np.flatnonzero(marked)
    groups = np.split(ticks, np.flatnonzero(np.diff(ticks) > bridge) + 1)
    return [(int(group[0]), int(group[-1]) + 1) for group in groups if len(group)]
