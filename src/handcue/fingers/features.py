"""What a finger model sees and says, free of any rig, unit or rest pose.

Both sides are given as a right hand with its body: the left is mirrored. Points are about the
middle of the shoulders, x to the person's left, y up and z ahead, in units of the body's size.
A filmed body keeps the camera's axes, because its depth is too rough to turn by.
"""

from itertools import accumulate, pairwise

import numpy as np

from handcue.body.animation import ALL, Rows
from handcue.body.track import ELBOWS, HIPS, SHOULDERS, WRISTS, BodyTrack
from handcue.fingers.curves import bridged
from handcue.hand.angles import angles_of, bones_of
from handcue.hand.palm import axes_of, palm_axes, unit
from handcue.hand.skeleton import FINGERS, Floats


def _slices(*sizes: int) -> list[slice]:
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]


ROTATION, ROOT, SHAPE, ANGLES, OFF_HINGE, UNREST = _slices(6, 3, 60, 20, 25, 2)
"""A hand: the palm's x and y axes; its wrist about the body's; its other joints in the palm's
frame; the first four of each finger's pose, and then the other five; and how far and how fast
those four stray, as the logarithms of radians and of radians a second."""
HAND_SIZE = UNREST.stop
POSE = np.hstack([np.r_[part].reshape(len(FINGERS), -1) for part in (ANGLES, OFF_HINGE)])
"""Indexes a hand to give its finger pose."""
POINTS, FILMED, IS_LEFT, PALM, IMAGE = _slices(21, 1, 1, 6, 512)
"""The input: seven body points; two flags; the palm's axes; and, for some models, image
features. Zeros stand for unknown."""

_HAND_UNIT = 0.1
_SAME_PLACE = 0.002  # in arm lengths
_USUAL_TRUNK = np.array([0, 1.5, 0], np.float32)  # in shoulder widths
_MIRROR = np.array([[-1, 1, 1], [1, 1, 1]], np.float32)
_OWN_ARM_FIRST = np.array([[0, 2, 4, 1, 3, 5, 6], [1, 3, 5, 0, 2, 4, 6]])


class BodyFeatures:
    def __init__(self, track: BodyTrack) -> None:
        self.track = track
        body = track.body.astype(np.float32)
        middle, across = body[:, SHOULDERS].mean(1), body[:, 0] - body[:, 1]
        # With the hips out of sight, the trunk is taken to be upright and of the usual length.
        upright = np.linalg.norm(across[:, :2], axis=-1, keepdims=True) * _USUAL_TRUNK
        trunk = middle - body[:, HIPS].mean(1)
        trunk = np.where(np.isnan(trunk), upright, trunk)
        parts = body[:, : HIPS.start] - middle[:, None], -trunk[:, None]
        points = np.concatenate(parts, 1)
        self.present, times = track.arms_seen(), track.times
        self._wrists = np.stack(
            [bridged(body[:, WRISTS][:, s], self.present[:, s], times) for s in (0, 1)], 1
        )
        for own, other in _OWN_ARM_FIRST[:, :3], _OWN_ARM_FIRST[::-1, :3]:
            seen = self.present[:, own[0]]
            # An arm that is never seen is taken to mirror the other.
            arm = points[:, own] if seen.any() else points[:, other] * _MIRROR[0]
            points[:, own] = bridged(arm, seen if seen.any() else self.present[:, other[0]], times)
        points[:, -1] = bridged(points[:, -1], self.present[:, 0] | self.present[:, 1], times)
        across, trunk = points[:, 0] - points[:, 1], -points[:, -1]
        if track.filmed:
            self._axes: Floats = np.broadcast_to(np.eye(3, dtype=np.float32), (len(body), 3, 3))
            size = np.linalg.norm([across[:, :2], trunk[:, :2]], axis=(0, 2))
        else:
            left = unit(across)
            self._axes = axes_of(trunk - left * np.vecdot(trunk, left)[:, None], across)
            arm_bones = points[:, ELBOWS.start : WRISTS.stop] - points[:, : ELBOWS.stop]
            size = np.linalg.norm(arm_bones, axis=-1).sum(1) / 2
        self._size = size[:, None, None, None] + np.float32(1e-12)
        self._points = (points @ self._axes)[:, _OWN_ARM_FIRST] * _MIRROR[:, None] / self._size

    def body_inputs(self) -> Floats:
        """(T, 2, C): the input up to and with the palm."""
        inputs = np.zeros((len(self._points), 2, PALM.stop), np.float32)
        inputs[..., POINTS] = self._points.reshape(len(inputs), 2, -1)
        inputs[..., FILMED], inputs[:, 0, IS_LEFT] = self.track.filmed, 1
        if self.track.palms is not None:
            palms = self._inward(self.track.palms.mT[:, :, :2])
            inputs[..., PALM] = np.nan_to_num(palms).reshape(len(inputs), 2, -1)
        return inputs

    def hands(self) -> Floats:
        """(T, 2, HAND_SIZE): the track's own hands, NaN where it has none."""
        assert self.track.hands is not None
        joints = self.track.hands.astype(np.float32)
        root = self._inward(joints[:, :, :1] - self.anchors()) / (_HAND_UNIT * self._size)
        joints = self._inward(joints - joints[:, :, :1]) / (_HAND_UNIT * self._size)
        axes = palm_axes(joints)
        shape = joints @ axes
        parts = axes.mT[:, :, :2], root, shape[:, :, 1:], angles_of(bones_of(shape))
        hands = np.concatenate([part.reshape(len(joints), 2, -1) for part in parts], -1)
        hands = np.pad(hands, ((0, 0), (0, 0), (0, HAND_SIZE - ANGLES.stop)))
        if self.track.poses is not None:
            hands[..., POSE] = self.track.poses
        hands[np.isnan(hands[..., 0])] = np.nan
        return hands

    def palms(self, hands: Floats) -> Floats:
        """(T, 2, 3, 3) in the track's space."""
        return self._outward(_palm_axes(hands).mT, ALL).mT

    def joints(self, hands: Floats, rows: Rows = ALL) -> Floats:
        """(T, 2, 21, 3) in the track's space, from the hands of these frames."""
        shape = np.insert(hands[..., SHAPE].reshape(len(hands), 2, -1, 3), 0, 0, axis=2)
        joints = shape @ _palm_axes(hands).mT + hands[..., None, ROOT]
        return self._outward(joints, rows) * (_HAND_UNIT * self._size[rows]) + self.anchors(rows)

    def anchors(self, rows: Rows = ALL) -> Floats:
        """A filmed hand's depth is measured from its own wrist."""
        return self._wrists[rows, :, None] * np.array([1, 1, not self.track.filmed], np.float32)

    def loops(self) -> bool:
        """Whether a rig ends as it began, as a game's walk does, or one frame short of that."""
        ends = self._points[np.clip([-2, -1, 0, 1], -len(self._points), len(self._points) - 1)]
        before, apart, after = np.abs(np.diff(ends, axis=0)).max((1, 2, 3))
        near = apart < _SAME_PLACE + 1.5 * max(before, after)
        return not self.track.filmed and near and np.ptp(self._points, axis=0).max() > 2 * apart

    def _inward(self, vectors: Floats) -> Floats:
        return vectors @ self._axes[:, None] * _MIRROR[:, None]

    def _outward(self, vectors: Floats, rows: Rows) -> Floats:
        return vectors * _MIRROR[:, None] @ self._axes[rows, None].mT


def _palm_axes(hands: Floats) -> Floats:
    across, along = np.split(hands[..., ROTATION], 2, -1)
    return axes_of(along, across)
