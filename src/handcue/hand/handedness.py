"""Telling a left hand from a right one by its shape."""

import numpy as np

from handcue.hand.skeleton import INDEX, KNUCKLES, LITTLE, TIPS, WRIST, Floats, Hand
from handcue.hand.trackers import Tracker, to_canonical


def hand_by_shape(joints: Floats, tracker: Tracker) -> Hand | None:
    """Fingers bend towards the palm, whose side tells the hand. None if the frames disagree."""
    joints = to_canonical(joints[:: len(joints) // 2000 + 1], tracker)
    joints = joints[np.isfinite(joints).all(axis=(1, 2))]
    joints -= joints[:, WRIST, None]
    along = joints[:, KNUCKLES].mean(axis=1)
    right_palm = np.cross(joints[:, INDEX[0]] - joints[:, LITTLE[0]], along)
    bend = np.vecdot(joints[:, TIPS].mean(axis=1), right_palm)
    if abs(bend.sum()) <= 0.8 * np.abs(bend).sum():
        return None
    return "right" if bend.sum() > 0 else "left"
