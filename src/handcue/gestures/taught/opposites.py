"""Which taught gesture goes the other way. That tells the other hand's gestures apart."""

from collections.abc import Mapping

import numpy as np

from handcue.gestures.model import mirrored_label
from handcue.gestures.taught.examples import likeness
from handcue.gestures.taught.manners import Gesture

_OPPOSITE, _OPPOSITE_TURN = 0.6, 0.25
"""Likenesses. A roll that is made the other way starts from another angle, so it is less alike."""


def opposite_swipe(name: str, gestures: Mapping[str, Gesture]) -> Gesture | None:
    """The same swipe the other way, whose real examples are the mirror image of this one's."""
    gesture = gestures[name]
    others = {
        n: g for n, g in gestures.items() if n != name and g.hand == gesture.hand and not g.both
    }
    if gesture.both:
        return None
    if mirrored_label(name) in others:
        return others[mirrored_label(name)]
    swipes = [g for g in others.values() if g.sideways and gesture.sideways]
    fits = [likeness(gesture.manners[0].other_view, g.manners[0].keyframes) for g in swipes]
    return swipes[np.argmax(fits)] if max(fits, default=0) > _OPPOSITE else None


def opposite_turn(gesture: Gesture, gestures: Mapping[str, Gesture]) -> Gesture | None:
    """The same roll or circle the other way, whichever hand taught it."""

    def fit(rival: Gesture) -> float:
        own, its = gesture.manners[0], rival.manners[0]
        if rival.hand != gesture.hand:
            return float(likeness(own.keyframes, its.keyframes))
        there = likeness(own.other_view, its.keyframes)
        return float(there + likeness(its.other_view, own.keyframes)) / 2

    best = max((g for g in gestures.values() if g.turn * gesture.turn < 0), key=fit, default=None)
    return best if best and fit(best) > _OPPOSITE_TURN else None
