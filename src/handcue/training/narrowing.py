"""Where the gesture is, in a clip that has a label and no boundaries.

Left to itself, the network may fire only as the hand relaxes, which is as good a sign of the label.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import median_filter

from handcue.hand.event import Span
from handcue.training.clips import CLIP_RATE, Clip, during, joint_speed, positions_of
from handcue.training.targets import STILL_M_S

_SHORTEST_S = 0.8
_MOVEMENT_SHARES = 0.15, 0.9  # of the squared speed
_EDGE_S = 0.1
_MEDIAN_TICKS = 7  # removes a glitch of one frame, and keeps the briefest tap


def narrowed(clips: Sequence[Clip]) -> list[Clip]:
    """A label is a pose if most of its clips are still for long. Otherwise each of its windows
    shrinks to most of the movement."""
    holds = [_hold(clip) for clip in clips]
    still = Counter(hold.label for hold in holds if hold)
    counts = Counter(window.label for clip in clips for window in clip.windows)
    poses = {label for label in still if 2 * still[label] > counts[label]}
    return [
        _held(clip, hold)
        if clip.windows and clip.windows[0].label in poses
        else _around_movement(clip)
        for clip, hold in zip(clips, holds, strict=True)
    ]


def _around_movement(clip: Clip) -> Clip:
    """To fire before the new window is wrong. After it, a gesture may be made again."""
    windows, unsure, effort = [], dict(clip.unsure), joint_speed(positions_of(clip.motion)) ** 2
    for window in clip.windows:
        done = np.cumsum(effort * during(clip, [window]))
        early, late = (int(done.searchsorted(s * done[-1])) / CLIP_RATE for s in _MOVEMENT_SHARES)
        start = max(min(early, late - _SHORTEST_S), window.start)
        windows.append(replace(window, start=start, end=max(late, start + _SHORTEST_S / 2)))
        unsure[window.label] = unsure[window.label] & (np.arange(len(done)) >= start * CLIP_RATE)
    return replace(clip, windows=tuple(windows), unsure=unsure)


def _hold(clip: Clip) -> Span | None:
    """The longest stillness, if it is much of the clip. A glitch or a dropout does not end it."""
    if len(clip.windows) != 1:
        return None
    (window,) = clip.windows
    steady = median_filter(positions_of(clip.motion), _MEDIAN_TICKS, axes=0)
    still = joint_speed(steady)[during(clip, clip.windows)] < STILL_M_S
    runs = np.flatnonzero(np.diff(still, prepend=False, append=False)).reshape(-1, 2).tolist()
    first, stop = max(runs, key=lambda run: run[1] - run[0], default=(0, 0))
    if stop - first < max(_SHORTEST_S * CLIP_RATE, 0.4 * len(still)):
        return None
    return Span(window.label, window.start + first / CLIP_RATE, window.start + stop / CLIP_RATE)


def _held(clip: Clip, hold: Span | None) -> Clip:
    """A hand that is still at only one end may be resting there, so that clip keeps its window."""
    window = clip.windows[0]
    if not hold or (hold.start < window.start + _EDGE_S) != (hold.end > window.end - _EDGE_S):
        return clip
    unsure = {hold.label: clip.unsure[hold.label] & ~during(clip, [hold])}
    return replace(clip, spans=(hold,), windows=(), unsure=clip.unsure | unsure)
