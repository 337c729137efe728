"""A tracker's frames, and the tracker itself, as the graph takes them."""

import numpy as np

from handcue.errors import LARGEST
from handcue.hand.motion import Motion
from handcue.hand.skeleton import Floats, Hand
from handcue.hand.trackers import Camera, Tracker

_FACING = np.s_[..., -3:]


def tracker_inputs(tracker: Tracker, hand: Hand) -> dict[str, Motion]:
    """The network sees a left hand in a mirror."""
    axes = np.multiply(tracker.axes, (-1 if hand == "left" else 1, 1, 1))
    width = max(tracker.width / tracker.height, 1) if isinstance(tracker, Camera) else 0
    return {"axes": axes.astype(np.float32), "tracker": np.array([tracker.worn, width], np.float32)}


class Framer:
    """Makes flat frames: the canonical joints, and then the facing or zeros."""

    def __init__(self, tracker: Tracker) -> None:
        self._joints = np.array([*tracker.canonical_joints, 0])

    def __call__(self, joints: Floats, facing: Floats | None) -> Floats:
        """For one frame or many."""
        frames = joints.take(self._joints, axis=-2)
        frames = frames.reshape(-1, 3 * len(self._joints)) if frames.ndim > 2 else frames.ravel()
        if facing is None:
            frames[_FACING].fill(0)
        else:
            usable = (abs(facing) < LARGEST).all(axis=-1, keepdims=True)
            frames[_FACING] = np.where(usable, facing, 0)
        return frames
