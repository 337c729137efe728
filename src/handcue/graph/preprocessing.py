"""Preprocessing: any tracker's frames become the motion that a network takes.

Each value has a row for each tick. See `hand/motion.py` for what motion is.
"""

import math
from collections.abc import Mapping
from typing import Protocol

import numpy as np

from handcue.graph.builder import TINY, Graph, Value, concat
from handcue.graph.heading import evidence, hint_of, to_ahead
from handcue.graph.settings import FRAME_SHAPE
from handcue.hand.motion import MOTION_SHAPE, RULER, STANDARD_SIZE_M
from handcue.hand.palm import palm_centre
from handcue.hand.skeleton import JOINT_COUNT

_SIZE_MEMORY_S = 0.3
_CAMERA_DISTANCE_M = 0.4  # turns growth in the image into depth, without knowing the lens
_HAND_LENGTH_M = 0.189
_NEAR_FROM, _NEAR_AT = 0.3, 0.5  # the hand's length over the picture's shorter side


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
    `to_standard` takes a step from the `centre` into motion's space, and is zero with no hand.
    """
    frames = graph.input("frames", (ticks, 2, *FRAME_SHAPE))
    weights, axes = graph.input("weights", (ticks, 1, 2)), graph.input("axes", (3, 3))
    worn, picture_width = graph.input("tracker", (2,)).split(1, 1)
    track, heading = state["track"], state["heading"]
    pose, centre, hint, facing, size = _measure(frames @ axes, weights)
    present, size = size.apply("Sign"), size + TINY
    heading = over.decaying_sum(*evidence(hint / size, facing, worn, 1 / rate), heading)

    last_centre, last_size = track.split(3, 1)
    seen = over.previous(present, last_size.apply("Sign"))
    memory = seen * math.exp(-1 / (rate * _SIZE_MEMORY_S))
    size = over.decaying_sum(memory, size * (1 - memory), last_size)
    approach = (size / (over.previous(size, last_size) + TINY)).apply("Log") * size
    depth = (approach * picture_width.apply("Sign")) @ [
        [0, 0, -_CAMERA_DISTANCE_M / STANDARD_SIZE_M]
    ]
    velocity = (depth + (centre - over.previous(centre, last_centre))) * (seen * rate)

    to_standard = (to_ahead(heading, STANDARD_SIZE_M) * (present / size)).reshape(-1, 3, 3)
    motion = concat(pose, velocity).reshape(-1, *MOTION_SHAPE) @ to_standard
    filling, to_size = picture_width * size * present, STANDARD_SIZE_M / _HAND_LENGTH_M
    nearness = filling.ramp(_NEAR_FROM * to_size, _NEAR_AT * to_size)
    track = concat(centre, size)
    carried = {"next_track": over.newest(track), "next_heading": over.newest(heading)}
    placed = {"present": present, "centre": centre, "to_standard": to_standard}
    return {"motion": motion, "nearness": nearness, **placed, **carried}


def _measure(frames: Value, weights: Value) -> list[Value]:
    """The pose, centre, hint of heading, facing and size between two frames.

    A live step pays for each operator, so everything linear is one matrix product.
    """
    count = math.prod(FRAME_SHAPE)
    basis = np.eye(count).reshape(count, -1, 3)
    joints, facing = basis[:, :JOINT_COUNT], basis[:, JOINT_COUNT]
    centre = palm_centre(joints)
    parts = [(joints - centre[:, None]).reshape(count, -1), centre, hint_of(joints), facing]
    spans = [joints[:, tip] - joints[:, base] for base, tip in RULER]
    sizes = [part.shape[1] for part in parts]
    measured = frames.reshape(-1, 2, count) @ np.hstack(parts + spans)
    linear, ruler = measured.split(sum(sizes), 3 * len(spans))
    # The size is blended itself, since a blend of two unlike poses is smaller than either.
    blended = weights @ concat(linear, ruler.reduce("SumSquare"))
    *rest, squared_size = blended.reshape(-1, sum(sizes) + 1).split(*sizes, 1)
    return [*rest, squared_size.apply("Sqrt")]
