"""What is compared at each tick: the hand's shape, its bearing, and how it is changing.

The weights were chosen on one webcam performer and on Leap clips that no figure is tested on.
"""

import numpy as np

from handcue.hand.motion import MOTION_SHAPE, VELOCITY, Motion
from handcue.hand.palm import palm_vectors
from handcue.hand.skeleton import INDEX, LITTLE, MIDDLE, THUMB, TIPS, WRIST

RATE = 20
_QUICK_LAG, _SLOW_LAG = 2, 6  # change over the longer one shows through a camera's jitter

_GAPS = (
    *((WRIST, tip) for tip in TIPS[1:]),
    (LITTLE[0], THUMB[-1]),
    (INDEX[0], THUMB[-1]),
    (INDEX[-1], THUMB[-1]),
    (MIDDLE[-1], THUMB[-1]),
    (INDEX[-1], MIDDLE[-1]),
)
_GROUPS = len(_GAPS), 6, 9
"""A state: the gaps, the palm's two axes, and where two fingertip points and the palm are."""
SHAPE = slice(0, _GROUPS[0])
POSE = slice(0, sum(_GROUPS[:2]))
CHANGE = slice(POSE.stop, POSE.stop + 2 * sum(_GROUPS))
PLACE = slice(CHANGE.stop, CHANGE.stop + _GROUPS[2])
"""Not compared, since it depends on where the hand began; it gives a movement's extent."""

_POSE_WEIGHTS = np.repeat(np.array([9.0, 0.3], np.float32), _GROUPS[:2])
_DEPTH = (1, 1, 0.6)
_PER_BRISK_RATE = np.append([2.0] * len(_GAPS), np.outer([0.33, 0.5, 2.0, 1.43, 2.86], _DEPTH))
_CHANGE_WEIGHTS = np.outer([RATE / 2, RATE / 4.4], _PER_BRISK_RATE).ravel().astype(np.float32)
# Each group is levelled mostly by its own size, so that noise in one does not drown another.
_GROUP = np.repeat(range(6), _GROUPS * 2)
_SHARING = np.where(_GROUP[:, None] == _GROUP, 1, 0.3 * (_GROUP[:, None] // 3 == _GROUP // 3))
_LEVEL = 0.8
_SHARING = (_SHARING / _LEVEL**2).astype(np.float32)


def _linear() -> Motion:
    basis = np.eye(MOTION_SHAPE[0])
    vectors = [basis[b] - basis[a] for a, b in _GAPS]
    vectors += palm_vectors(basis)
    vectors += [basis[INDEX[-1]], basis[list(TIPS[2:])].mean(0), 0 * basis[0]]
    return np.array([*vectors, basis[VELOCITY] / RATE], np.float32)


_LINEAR = _linear()


class Features:
    """Of one run of ticks, however it is divided into calls."""

    def __init__(self) -> None:
        self._recent: Motion | None = None

    def feed(self, motion: Motion) -> Motion:
        vectors, count = _LINEAR @ motion, len(motion)
        lengths = np.sqrt(np.vecdot(vectors, vectors))
        vectors[:, SHAPE.stop : -4] /= lengths[:, SHAPE.stop : -4, None] + 1e-9
        travel = vectors[:, -1:].cumsum(0, np.float64)
        if self._recent is not None:
            travel += self._recent[-1, -3:]
        parts = lengths[:, SHAPE], vectors[:, SHAPE.stop : -4], vectors[:, -4:-1] + travel
        states = np.concatenate([part.reshape(count, -1) for part in parts], 1)
        before = states[[0] * _SLOW_LAG] if self._recent is None else self._recent
        known = np.concatenate((before, states))
        self._recent = known[-_SLOW_LAG:]
        quick = known[_SLOW_LAG - _QUICK_LAG : -_QUICK_LAG]
        change = np.concatenate((states - quick, states - known[:-_SLOW_LAG]), 1, dtype=np.float32)
        change *= _CHANGE_WEIGHTS
        # A brisk movement counts by its direction alone, so that its speed is free.
        change /= np.sqrt(change * change @ _SHARING + _LEVEL**-2)
        return np.concatenate(
            (states[:, POSE] * _POSE_WEIGHTS, change, states[:, POSE.stop :]), 1, dtype=np.float32
        )


def features_of(motion: Motion) -> Motion:
    return Features().feed(motion)


def extent(features: Motion) -> float:
    spans = features[:, PLACE].max(0) - features[:, PLACE].min(0)
    return float(spans @ (spans * np.tile(_DEPTH, 3))) ** 0.5
