"""The canonical hand.

21 joints: the wrist, then four a finger from the thumb, each from its base to its tip.
Metres, right-handed, seen by the user: x to the right, y up, -z ahead. Always a right hand.
"""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from handcue.errors import InputError

type Floats = NDArray[np.floating]
type Hand = Literal["left", "right"]

HANDS: tuple[Hand, Hand] = ("left", "right")
JOINT_COUNT = 21
WRIST = 0
THUMB, INDEX, MIDDLE, RING, LITTLE = FINGERS = tuple(
    tuple(range(base, base + 4)) for base in range(1, JOINT_COUNT, 4)
)
KNUCKLES = tuple(finger[0] for finger in FINGERS[1:])
TIPS = tuple(finger[-1] for finger in FINGERS)
BONES = tuple(
    bone for finger in FINGERS for bone in zip((WRIST, *finger[:-1]), finger, strict=True)
)


def checked_hand(hand: object) -> Hand:
    for known in HANDS:
        if str(hand).lower() == known:
            return known
    raise InputError(f'hand must be "left" or "right", not {hand!r}')
