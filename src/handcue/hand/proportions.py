"""Whether some joints have the proportions of a hand."""

import numpy as np

from handcue.hand.angles import bones_of
from handcue.hand.skeleton import KNUCKLES, WRIST, Floats

# Over the palm's size. A camera's worst real hands stay within these, with or without depth.
_LONGEST_BONE, _WIDEST_GAP, _SHORTEST_FINGERS = 1.3, 0.85, 0.2
_UNEVEN_FINGERS, _UNEVEN_PALM = 4.5, 3.5  # the longest over the shortest
_RIGID_PALM = 1.6


def palm_size(joints: Floats) -> float:
    """The median length of canonical joints' palm, or its width where it is seen end on."""
    knuckles = joints[:, KNUCKLES]
    length = np.linalg.norm(knuckles - joints[:, WRIST, None], axis=-1).mean(axis=1)
    width = np.linalg.norm(knuckles[:, 0] - knuckles[:, -1], axis=-1)
    return float(np.median(np.maximum(length, width)))


def is_hand(joints: Floats, rigid: bool = False) -> bool:
    """For frames of canonical joints, in any unit. Most wrong orders of joints or axes fail.

    More can be asked of a tracker that fits a `rigid` skeleton, as headsets do.
    """
    size = palm_size(joints)
    bones = np.median(np.linalg.norm(bones_of(joints), axis=-1), axis=0)
    knuckles = joints[:, KNUCKLES]
    gaps = np.median(np.linalg.norm(np.diff(knuckles, axis=1), axis=-1), axis=0)
    width = np.median(np.linalg.norm(knuckles[:, 0] - knuckles[:, -1], axis=-1))
    palm = np.median(np.linalg.norm(knuckles - joints[:, WRIST, None], axis=-1), axis=0)
    fingers = bones.sum(axis=1)
    even = fingers.max() < _UNEVEN_FINGERS * fingers.min()
    even &= palm.max() < _UNEVEN_PALM * palm.min() + 0.3 * size
    return bool(
        bones.max() < _LONGEST_BONE * size
        and gaps.max() < min(_WIDEST_GAP * size, width + 0.1 * size)
        and fingers.mean() > _SHORTEST_FINGERS * size
        and (even or not joints[..., 2].any())  # in a picture, a finger may be seen end on
        and (
            not rigid
            or (palm.max() < _RIGID_PALM * palm.min() and bones[1:, 0].sum() > bones[1:, 2].sum())
        )
    )
