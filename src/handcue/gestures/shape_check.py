"""Noticing that the hand which a caller names is plainly the other one."""

import warnings

import numpy as np

from handcue.errors import InputWarning
from handcue.hand.handedness import PLAIN, rightness
from handcue.hand.motion import VELOCITY, Motion
from handcue.hand.skeleton import Hand
from handcue.hand.trackers import Camera, Tracker

_TICKS = 40  # a camera can get a hand's depth inside out for a second


class ShapeCheck:
    """Looks until the shape is plain, so that it warns once and then costs nothing."""

    def __init__(self, hand: Hand, tracker: Tracker) -> None:
        self._hand, self._filmed = hand, isinstance(tracker, Camera)
        self._ticks: list[Motion] | None = []

    def feed(self, motion: Motion) -> None:
        """The motion is a right hand's if the caller is right, since a left one is mirrored."""
        if self._ticks is None:
            return
        self._ticks += list(motion[:_TICKS].copy())
        if len(self._ticks) >= _TICKS:
            agreement = rightness(np.array(self._ticks)[:, :VELOCITY])
            self._ticks = None if abs(agreement) > PLAIN or not agreement else []
            if agreement < -PLAIN:
                cause = "`mirrored`" if self._filmed else "the tracker, whose axes may be another's"
                message = (
                    f"the {self._hand} hand has the shape of the other one, so gestures will be "
                    f"missed or reversed; check `hand`, and {cause}"
                )
                warnings.warn(message, InputWarning, stacklevel=5)
