"""Where the user faces, as a vector's x and z."""

import numpy as np

from handcue.graph.builder import TINY, Value, concat
from handcue.hand.palm import palm_vectors
from handcue.hand.skeleton import Floats

_INFERRED_HEADING_MEMORY_S = 8.0
_GIVEN_HEADING_MEMORY_S = 0.5
_GIVEN_HEADING_WEIGHT = 100  # against the hand's hints, should `facing` come only now and then


def hint_of(joints: Floats) -> Floats:
    """A hand's hint of where its owner faces, as x and z.

    The weights are a least-squares fit on the SHREC training streams: a right hand points about
    27 degrees left of ahead, and its knuckles tend to lie across the line of sight.
    """
    along, across = palm_vectors(joints)
    to_rotate = 0.42 * along - 0.3 * across
    x = 0.81 * along[..., 0] - to_rotate[..., 2]
    z = 0.81 * along[..., 2] + to_rotate[..., 0]
    return np.stack([x, z], axis=-1)


def evidence(
    hint: Value, facing: Value, worn: Value, seconds: Value | float
) -> tuple[Value, Value]:
    """The heading's decay over a step of `seconds`, and what the step adds to it.

    That is `facing` where it is given, and otherwise, for a headset, the hand's hint.
    """
    fading = seconds * np.array([[-1 / _GIVEN_HEADING_MEMORY_S], [-1 / _INFERRED_HEADING_MEMORY_S]])
    length = facing.reduce("L2")
    given = length.apply("Sign")
    inferred = worn - worn * given
    level = (facing / (length + TINY)) @ (_GIVEN_HEADING_WEIGHT * np.eye(3)[:, ::2])
    return (concat(given, inferred) @ fading).apply("Exp"), level + hint * inferred


def to_ahead(heading: Value, scale: float = 1) -> Value:
    """A flat 3x3 matrix about y that turns the heading to -z. No heading is taken as -z."""
    heading = heading - (0, TINY)
    by_sine, by_cosine = [0, 0, -1, 0, 0, 0, 1, 0, 0], [-1, 0, 0, 0, 0, 0, 0, 0, -1]
    turned = (heading / heading.reduce("L2")) @ np.multiply(scale, [by_sine, by_cosine])
    return turned + [0, 0, 0, 0, scale, 0, 0, 0, 0]
