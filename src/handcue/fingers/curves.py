"""Curves over time: resampling them, and closing their gaps."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from handcue.hand.skeleton import Floats


@dataclass(frozen=True)
class Closing:
    """How a gap is closed. The figures were fitted on gaps cut from validation takes."""

    follow: float
    """The share of the guess's own movement that is added to the line between the ends."""
    give_way_s: float
    """This far from both ends, the guess counts as much as they do."""
    ease: float
    momentum: float
    """The share of each end's speed that carries on into the gap. A camera's is mostly noise."""


FILMED_GAPS = Closing(follow=0.6, give_way_s=1.1, ease=0.25, momentum=0.0)
CAPTURED_GAPS = Closing(follow=0.5, give_way_s=0.6, ease=1.0, momentum=1.0)
_MOMENTUM_S, _SPEED_S = 0.18, 1 / 30


def sampled(values: Floats, times: Floats, ticks: Floats) -> Floats:
    """(T, ...) at other times."""
    place = np.interp(ticks, times, np.arange(len(times)))
    before = place.astype(np.intp)
    share = (place - before).astype(values.dtype).reshape(-1, *[1] * (values.ndim - 1))
    return values[before] * (1 - share) + values[np.minimum(before + 1, len(times) - 1)] * share


def averaged(values: Floats, times: Floats, ticks: Floats, width_s: float) -> Floats:
    """Like `sampled`, but each is the mean over a short window, which calms noise."""
    early, now, late = (sampled(values, times, ticks + step * width_s / 3) for step in (-1, 0, 1))
    return (early + now + late) / 3


def bridged(values: Floats, known: NDArray[np.bool_], times: Floats) -> Floats:
    """(T, ...) with straight lines across its gaps, and held beyond its ends."""
    return values if known.all() or not known.any() else sampled(values[known], times[known], times)


def waits(known: NDArray[np.bool_], times: Floats) -> Floats:
    """(2, T): the seconds back and on to a known frame."""
    before = np.maximum.accumulate(np.where(known, times, -np.inf))
    after = np.minimum.accumulate(np.where(known, times, np.inf)[::-1])[::-1]
    return np.stack([times - before, after - times])


def closed(seen: Floats, guess: Floats, times: Floats, closing: Closing) -> Floats:
    """(T, C) with its NaN rows filled: a curve between a gap's ends, bent by the guess's own
    movement, that gives way to the guess as the ends grow distant."""
    known = np.isfinite(seen[:, 0])
    if not known.any():
        return guess
    gaps, result = times[~known], seen.copy()
    own_times, own = times[known], (seen - closing.follow * guess)[known]
    distances = waits(known, times)[:, ~known, None].clip(max=1e6)
    shares = distances[::-1] / distances.sum(0)
    shares += closing.ease * shares * (1 - shares) * (2 * shares - 1)
    curve = closing.follow * guess[~known]
    for way, distance, share in zip((-1, 1), distances, shares, strict=True):
        ends = gaps + way * distance[:, 0]
        value, beyond = (sampled(own, own_times, ends + way * step) for step in (0, _SPEED_S))
        carried = closing.momentum * distance * np.exp(-distance / _MOMENTUM_S) / _SPEED_S
        pull = (share**2 * carried).astype(seen.dtype)
        curve += share.astype(seen.dtype) * value + pull * (value - beyond)
    away = 1 / (1 / distances).sum(0)
    result[~known] = curve + away**2 / (away**2 + closing.give_way_s**2) * (guess[~known] - curve)
    return result
