"""A stream of hand frames, as its tracker gave them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from handcue.errors import LARGEST, FrameError, InputError
from handcue.hand.skeleton import HANDS, Floats, Hand, checked_hand
from handcue.hand.trackers import Tracker, resolve_tracker

MAX_GAP_S = 0.4
"""A dropout up to this long is bridged. After a longer one the hand starts afresh."""


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Recording:
    """One row for each frame of each hand, in the tracker's own joints and space.

    `joints` is (N, J, 3), NaN or all zeros while the hand is lost. `times` is (N,), in seconds,
    and never runs backwards for a hand. `hand` is "left", "right", or one of them for each row.
    `facing`, if known, is the head's forward vector for each row.

    Example:
        handcue.Recording(numpy.zeros((60, 25, 3)), numpy.arange(60) / 30, "webxr").between(0, 1)
    """

    joints: Floats
    times: Floats
    tracker: Tracker
    hand: NDArray[np.str_]
    facing: Floats | None

    def __init__(
        self,
        joints: ArrayLike,
        times: ArrayLike,
        tracker: str | Tracker,
        hand: ArrayLike = "right",
        facing: ArrayLike | None = None,
    ) -> None:
        times = np.asarray(times, dtype=np.float64)
        hand = np.asarray(hand, dtype=np.str_)
        single = isinstance(joints, np.ndarray) and joints.dtype == np.float32
        vars(self).update(
            joints=np.asarray(joints, dtype=np.float32 if single else np.float64),
            times=times,
            tracker=resolve_tracker(tracker),
            hand=np.broadcast_to(hand, times.shape) if hand.ndim == 0 else hand,
            facing=None if facing is None else np.asarray(facing, dtype=np.float64),
        )
        self._check_shapes()
        self._check_rows()

    def __len__(self) -> int:
        return len(self.times)

    def __repr__(self) -> str:
        return (
            f"<Recording: {len(self)} frames, {self.duration:.1f} s, "
            f"{self.tracker.name}, {' and '.join(self.hands) or 'no'} hand>"
        )

    @property
    def duration(self) -> float:
        """The seconds from the first frame to the last."""
        return float(np.ptp(self.times)) if len(self) else 0.0

    @property
    def hands(self) -> tuple[Hand, ...]:
        """The hands that have rows."""
        return tuple(hand for hand in HANDS if (self.hand == hand).any())

    @property
    def frame_times(self) -> Floats:
        """The times of the hand that has the most rows."""
        return max((self.times[self.hand == hand] for hand in HANDS), key=len)

    def between(self, start: float, end: float) -> Recording:
        """The frames from `start` to `end` seconds, both included, on the same clock."""
        return self.select((self.times >= start) & (self.times <= end))

    def of_hand(self, hand: Hand) -> Recording:
        """The rows of the "left" or the "right" hand."""
        rows = self.hand == checked_hand(hand)
        return self if rows.all() else self.select(rows)

    def select(self, rows: slice | NDArray[Any]) -> Recording:
        """The rows chosen by a slice, a mask or indices."""
        facing = None if self.facing is None else self.facing[rows]
        return Recording(self.joints[rows], self.times[rows], self.tracker, self.hand[rows], facing)

    def _check_shapes(self) -> None:
        if self.times.ndim != 1:
            raise InputError(f"times must have one value a frame, not shape {self.times.shape}")
        count = len(self)
        for name, values, shape in (
            (f"{self.tracker.name} joints", self.joints, (count, self.tracker.joint_count, 3)),
            ("hand", self.hand, (count,)),
            ("facing", self.facing, (count, 3)),
        ):
            if values is not None and values.shape != shape:
                raise InputError(f"{name} must have shape {shape}, not {values.shape}")

    def _check_rows(self) -> None:
        left, right = (self.hand == hand for hand in HANDS)
        if not (known := left | right).all():
            row = known.argmin()
            raise FrameError(row, f"the hand is {str(self.hand[row])!r}, not left or right")
        if not (sane := np.abs(self.times) < LARGEST).all():
            if not (timed := np.isfinite(self.times)).all():
                raise FrameError(timed.argmin(), "the time is missing")
            raise FrameError(
                row := sane.argmin(),
                f"the time {self.times[row]:g} cannot be seconds; "
                "in a file, put the unit in its name, as in time_ms",
            )
        if (self.times[1:] >= self.times[:-1]).all():
            return
        for rows in map(np.flatnonzero, (left, right)):
            if (backwards := np.flatnonzero(np.diff(self.times[rows]) < 0)).size:
                before, row = rows[backwards[0] : backwards[0] + 2]
                raise FrameError(
                    row, f"time runs backwards, from {self.times[before]} to {self.times[row]}"
                )
