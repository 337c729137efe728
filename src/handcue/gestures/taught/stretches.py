"""Where in an example its gesture must lie, when the hand's path shows that."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from handcue.gestures.taught.embedding import RATE
from handcue.gestures.taught.timeline import Track
from handcue.hand.motion import VELOCITY, Motion
from handcue.hand.skeleton import TIPS

END_TICKS = 4
"""So many show how the hand is at either end of an example."""
_START, _END = slice(END_TICKS), slice(-END_TICKS, None)
_AWAY_M = 0.04
_AWAY_SHARE, _REST_SHARE = 0.7, 0.45  # of the furthest that a fingertip gets from where it ends
_REST_TICKS, _SLACK_TICKS = 10, 2
_STROKE_M, _STILL_SHARE = 0.08, 0.1
_STROKE_TO_CHANGE = 2.0  # the palm's travel, over the most that a joint moves within the hand


def time_away(track: Track) -> slice | None:
    """If the hand ends as it began, that is its rest, and the gesture is made while it is away.

    The network alone would take a rest that is new to it for the gesture.
    """
    seen = np.flatnonzero(track.seen)
    distance = _tips_from(track.motion[seen], _END)
    steady = np.median(sliding_window_view(np.pad(distance, 1, "edge"), 3), 1)
    far = steady.max()
    comes_back = distance[0] < _AWAY_SHARE * far and steady[-_REST_TICKS:].max() < _REST_SHARE * far
    if far < _AWAY_M or not comes_back:
        return None
    away = seen[steady > _AWAY_SHARE * far]
    return slice(max(away[0] - _SLACK_TICKS, 0), away[-1] + 1 + _SLACK_TICKS)


def stroke_of(track: Track) -> slice | None:
    """If the hand waits, moves, and is in the same shape at the end, the gesture is that movement.

    The network alone would take one that goes up or down for getting into a pose.
    """
    seen = np.flatnonzero(track.seen)
    motion = track.motion[seen]
    first, last = (np.median(motion[end, :VELOCITY], 0) for end in (_START, _END))
    change = np.linalg.norm(last - first, axis=1).max()
    travel = np.linalg.norm(motion[:, VELOCITY, :2].sum(0)) / RATE  # a camera's depth is too noisy
    if travel < max(_STROKE_M, _STROKE_TO_CHANGE * change):
        return None
    # By the fingertips and from each end, so that no part of a longer gesture is cut off.
    gone, to_go = _tips_from(motion, _START), _tips_from(motion, _END)
    left, arrives = (np.flatnonzero(far > _STILL_SHARE * travel) for far in (gone, to_go))
    if not (left.size and arrives.size) or left[0] < END_TICKS:
        return None
    return slice(seen[left[0]] - _SLACK_TICKS, seen[arrives[-1]] + 2 + _SLACK_TICKS)


def _tips_from(motion: Motion, ticks: slice) -> Motion:
    """At each tick, the furthest that a fingertip is from its place during these."""
    tips = joints_in(motion)[:, TIPS]
    return np.linalg.norm(tips - np.median(tips[ticks], 0), axis=2).max(1)


def joints_in(motion: Motion) -> Motion:
    """Where they are, from where the palm began."""
    return motion[:, :VELOCITY] + motion[:, VELOCITY:].cumsum(0) / RATE
