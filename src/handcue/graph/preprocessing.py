"""Preprocessing: any tracker's frames become the motion that a network takes.

Each value has a row for each tick. See `hand/motion.py` for what motion is.
"""

import math
from collections.abc import Mapping
from typing import Protocol

import numpy as np

from handcue.graph.builder import Graph, Value, concat
from handcue.graph.settings import FRAME_SHAPE
from handcue.hand.motion import MOTION_SHAPE
from handcue.hand.palm import palm_centre, palm_vectors
from handcue.hand.skeleton import FINGERS, INDEX, JOINT_COUNT, LITTLE, WRIST, Floats

# Rigid spans, so that the size does not change with the pose.
_RULER = (
    (WRIST, INDEX[0]),
    (WRIST, LITTLE[0]),
    (INDEX[0], LITTLE[0]),
    *((finger[joint], finger[joint + 1]) for finger in FINGERS[1:] for joint in (0, 1)),
)
_STANDARD_SIZE_M = 0.162  # the root of the ruler's summed squares, on an average adult
_SIZE_MEMORY_S = 0.3
_CAMERA_DISTANCE_M = 0.4  # turns growth in the image into depth, without knowing the lens
_HAND_LENGTH_M = 0.189
_NEAR_FROM, _NEAR_AT = 0.3, 0.5  # the hand's length over the picture's shorter side
_INFERRED_HEADING_MEMORY_S = 8.0
_GIVEN_HEADING_MEMORY_S = 0.5
_GIVEN_HEADING_WEIGHT = 100  # against the hand's hints, should `facing` come only now and then
_TINY = 1e-9  # keeps a divisor above zero


class Recurrence(Protocol):
    """How one tick depends on the last, which alone differs between one tick and many."""

    def previous(self, values: Value, last: Value) -> Value:
        """Each tick's row of the tick before."""

    def newest(self, values: Value) -> Value: ...

    def decaying_sum(self, decay: Value, added: Value, last: Value) -> Value:
        """At each tick, `decay` times the sum so far, and `added`."""


def preprocess(
    graph: Graph, ticks: int | str, state: Mapping[str, Value], rate: float, over: Recurrence
) -> dict[str, Value]:
    """Adds the inputs that describe a hand, and gives `motion`, `nearness` and the next state.

    `track` is the palm's centre and smoothed size. `heading` is where the user faces, as x and z.
    """
    frames = graph.input("frames", (ticks, 2, *FRAME_SHAPE))
    weights, axes = graph.input("weights", (ticks, 1, 2)), graph.input("axes", (3, 3))
    worn, picture_width = graph.input("tracker", (2,)).split(1, 1)
    track, heading = state["track"], state["heading"]
    pose, centre, hint, facing, size = _measure(frames @ axes, weights)
    present = size.apply("Sign")
    heading = _heading(hint / (size + _TINY), facing, worn, heading, rate, over)

    last_size = track.split(3, 1)[1]
    seen = over.previous(present, last_size.apply("Sign"))
    memory = seen * math.exp(-1 / (rate * _SIZE_MEMORY_S))
    size = over.decaying_sum(memory, size * (1 - memory), last_size) + _TINY
    now = concat(centre, size)
    moved, grown = (now - over.previous(now, track)).split(3, 1)
    shrink = size * (1 / _STANDARD_SIZE_M)
    approach = (size / (size - grown + _TINY)).apply("Log") * shrink * picture_width.apply("Sign")
    velocity = (moved - approach * (0, 0, _CAMERA_DISTANCE_M)) * (seen * rate)

    to_standard = _rotation(heading) * (present / shrink)
    motion = concat(pose, velocity).reshape(-1, *MOTION_SHAPE) @ to_standard.reshape(-1, 3, 3)
    slope = 1 / (_NEAR_AT - _NEAR_FROM)
    nearness = (picture_width * shrink * present).apply(
        "HardSigmoid", alpha=_HAND_LENGTH_M * slope, beta=-_NEAR_FROM * slope
    )
    carried = {"next_track": over.newest(now), "next_heading": over.newest(heading)}
    return {"motion": motion, "nearness": nearness, **carried}


def _measure(frames: Value, weights: Value) -> list[Value]:
    """The pose, centre, hint of heading, facing and size between two frames.

    A live step pays for each operator, so everything linear is one matrix product.
    """
    count = math.prod(FRAME_SHAPE)
    basis = np.eye(count).reshape(count, -1, 3)
    joints, facing = basis[:, :JOINT_COUNT], basis[:, JOINT_COUNT]
    centre = palm_centre(joints)
    parts = [(joints - centre[:, None]).reshape(count, -1), centre, _hint(joints), facing]
    spans = [joints[:, tip] - joints[:, base] for base, tip in _RULER]
    sizes = [part.shape[1] for part in parts]
    measured = frames.reshape(-1, 2, count) @ np.hstack(parts + spans)
    linear, ruler = measured.split(sum(sizes), 3 * len(spans))
    # The size is blended itself, since a blend of two unlike poses is smaller than either.
    blended = weights @ concat(linear, ruler.reduce("SumSquare"))
    *rest, squared_size = blended.reshape(-1, sum(sizes) + 1).split(*sizes, 1)
    return [*rest, squared_size.apply("Sqrt")]


def _hint(joints: Floats) -> Floats:
    """A hand's hint of where its owner faces, as x and z.

    The weights are a least-squares fit on the SHREC training streams: a right hand points about
    27 degrees left of ahead, and its knuckles tend to lie across the line of sight.
    """
    along, across = palm_vectors(joints)
    to_rotate = 0.42 * along - 0.3 * across
    x = 0.81 * along[..., 0] - to_rotate[..., 2]
    z = 0.81 * along[..., 2] + to_rotate[..., 0]
    return np.stack([x, z], axis=-1)


def _heading(
    hint: Value, facing: Value, worn: Value, last: Value, rate: float, over: Recurrence
) -> Value:
    """From `facing` where it is given, and otherwise, for a headset, from the hand's hints."""
    given_fade, inferred_fade = (
        1 - math.exp(-1 / (rate * seconds))
        for seconds in (_GIVEN_HEADING_MEMORY_S, _INFERRED_HEADING_MEMORY_S)
    )
    length = facing.reduce("L2")
    given = length.apply("Sign")
    inferred = worn - worn * given
    level = (facing / (length + _TINY)) @ (_GIVEN_HEADING_WEIGHT * np.eye(3)[:, ::2])
    decay = 1 - concat(given, inferred) @ [[given_fade], [inferred_fade]]
    return over.decaying_sum(decay, level + hint * inferred, last)


def _rotation(heading: Value) -> Value:
    """A flat 3x3 matrix about y that turns the heading to -z. No heading is taken as -z."""
    heading = heading - (0, _TINY)
    by_sine, by_cosine = [0, 0, -1, 0, 0, 0, 1, 0, 0], [-1, 0, 0, 0, 0, 0, 0, 0, -1]
    return (heading / heading.reduce("L2")) @ [by_sine, by_cosine] + [0, 0, 0, 0, 1, 0, 0, 0, 0]
