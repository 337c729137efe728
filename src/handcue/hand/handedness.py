"""Telling a left hand from a right one by its shape."""

import numpy as np

from handcue.hand.angles import bones_of
from handcue.hand.palm import palm_vectors, unit
from handcue.hand.skeleton import THUMB, TIPS, WRIST, Floats, Hand

PLAIN = 0.8
"""A `rightness` this far from zero leaves no doubt."""
_FLAT = 0.03  # of the evidence below, which is 0.2 to 0.9 for most hands


def rightness(joints: Floats) -> float:
    """From -1 if every frame of these canonical joints is a left hand's, to 1 for a right hand.

    Fingers bend towards the palm, and the thumb lies before it. A picture without depth gives 0.
    """
    joints = joints[np.isfinite(joints).all(axis=(1, 2))]
    joints = joints - joints[:, WRIST, None]
    joints = joints / (np.linalg.norm(palm_vectors(joints)[0], axis=1)[:, None, None] + 1e-12)
    along, across = palm_vectors(joints)
    fingers = unit(np.insert(bones_of(joints)[:, 1:], 0, along[:, None], axis=2))
    outer, inner = fingers[:, :, 1:], fingers[:, :, :-1]
    bends = np.cross(outer, inner).mean((1, 2))
    curl = np.vecdot(bends, across)
    ahead = (joints[:, TIPS].mean(axis=1) + joints[:, THUMB[1:]].mean(axis=1)) / 2
    evidence = curl + np.vecdot(ahead, np.cross(along, across))
    return float(evidence.sum() / (np.maximum(np.abs(evidence), _FLAT).sum() + 1e-12))


def side_of(rightness: float) -> Hand:
    return "left" if rightness < 0 else "right"


def sign_of(hand: Hand | None) -> int:
    return {"left": -1, None: 0, "right": 1}[hand]
