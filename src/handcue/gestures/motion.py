"""The door: any tracker's frames become the motion that a network takes.

A tick of motion is (22, 3): the 21 canonical joints about the palm's centre, then the palm's
velocity. The hand is a right hand of standard size, turned so that the user faces -z.

Beside it goes the hand's nearness to a camera, from 0 to 1, since people who fill the picture fit
their movements to it.
"""

import functools
import math

import numpy as np
from numpy.typing import NDArray

from handcue.gestures.clock import Clock, Run
from handcue.hand.skeleton import FINGERS, INDEX, JOINT_COUNT, KNUCKLES, LITTLE, WRIST, Floats, Hand
from handcue.hand.trackers import Camera, Tracker

Motion = NDArray[np.float32]
VELOCITY = JOINT_COUNT
MOTION_SHAPE = (JOINT_COUNT + 1, 3)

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

# The columns of a measured frame. One product gives them, but for the facing and the size.
_POSE = slice(0, 3 * JOINT_COUNT)
_CENTRE = slice(_POSE.stop, _POSE.stop + 3)
_SIZE = _CENTRE.stop
_AHEAD = slice(_SIZE + 1, _SIZE + 3)
_FACING = slice(_AHEAD.stop, _AHEAD.stop + 2)
_SPANS = slice(_FACING.stop, None)


def palm_centre(joints: Floats) -> Floats:
    centre: Floats = joints[..., (WRIST, *KNUCKLES), :].mean(axis=-2)
    return centre


def _mirror(hand: Hand) -> Floats:
    return np.array([-1.0 if hand == "left" else 1.0, 1.0, 1.0])


def _ahead(joints: Floats) -> Floats:
    """A hand's hint of where its owner faces, as x and z.

    The weights are a least-squares fit on the SHREC training streams: a right hand points about
    27 degrees left of ahead, and its knuckles tend to lie across the line of sight.
    """
    along = joints[..., KNUCKLES, :].mean(axis=-2) - joints[..., WRIST, :]
    across = joints[..., INDEX[0], :] - joints[..., LITTLE[0], :]
    to_turn = 0.42 * along + 0.3 * across
    x = 0.81 * along[..., 0] - to_turn[..., 2]
    z = 0.81 * along[..., 2] + to_turn[..., 0]
    return np.stack([x, z], axis=-1)


@functools.lru_cache(maxsize=64)
def _measuring_matrix(tracker: Tracker, hand: Hand) -> Floats:
    basis = np.eye(3 * JOINT_COUNT).reshape(-1, JOINT_COUNT, 3)
    joints = basis @ tracker.axes * _mirror(hand)
    centre = palm_centre(joints)
    spans = [joints[:, tip] - joints[:, base] for base, tip in _RULER]
    pose = (joints - centre[:, None]).reshape(len(basis), -1)
    blank = np.zeros((len(basis), 1))
    return np.hstack([pose, centre, blank, _ahead(joints), blank, blank, *spans])


class MotionStream:
    """Turns one hand's frames into runs of motion, however the frames are divided into calls."""

    def __init__(self, tracker: Tracker, hand: Hand, rate: float) -> None:
        self._matrix = _measuring_matrix(tracker, hand)
        self._used_joints = np.array(tracker.canonical_joints)
        self._facing_axes = (np.sign(tracker.axes) * _mirror(hand))[:, ::2]
        self._worn = tracker.worn
        self._camera_distance = self._picture_scale = 0.0
        if isinstance(tracker, Camera):
            self._camera_distance = _CAMERA_DISTANCE_M
            self._picture_scale = _HAND_LENGTH_M * max(tracker.width / tracker.height, 1)
        self._rate = rate
        self._clock = Clock(rate, may_jump=tracker.worn)
        self._size_gain = 1 - math.exp(-1 / (rate * _SIZE_MEMORY_S))
        self._inferred_decay = math.exp(-1 / (rate * _INFERRED_HEADING_MEMORY_S))
        self._given_decay = math.exp(-1 / (rate * _GIVEN_HEADING_MEMORY_S))
        self._last_frame: Floats = np.zeros((1, self._matrix.shape[1]))
        self._last_tick: tuple[float, float, float, float] | None = None
        self._heading = (0.0, 0.0)

    def feed(
        self, joints: Floats, times: list[float], facing: Floats | None = None
    ) -> list[tuple[Run, Motion, Motion]]:
        """Each run with its motion and nearness. `joints` is (N, J, 3) and `facing` is (N, 3),
        both in the tracker's space."""
        used = joints.take(self._used_joints, axis=1).reshape(len(times), -1)
        frames = used.dot(self._matrix)
        spans = frames[:, _SPANS]
        frames[:, _SIZE] = np.vecdot(spans, spans)
        places, contents = frames[:, _CENTRE.start : _SIZE + 1].tolist(), list(map(bytes, used))
        runs, last_tracked = self._clock.advance(times, places, contents)
        if facing is not None:
            frames[:, _FACING] = facing @ self._facing_axes
        motions = []
        if runs:
            known = np.concatenate((frames, self._last_frame))
            for run in runs:
                motions.append((run, *self._motion(run, known)))
                if run.lost_at is not None:
                    self._last_tick = None
                if run.jumped:
                    self._heading = (0.0, 0.0)
        if last_tracked >= 0:
            self._last_frame = frames[last_tracked : last_tracked + 1]
        return motions

    def _motion(self, run: Run, frames: Floats) -> tuple[Motion, Motion]:
        if not run.times:
            return np.empty((0, *MOTION_SHAPE), np.float32), np.empty((0, 1), np.float32)
        count = len(run.times)
        pairs = frames.take(run.frames, axis=0).reshape(count, 2, -1)
        ticks = (np.array(run.weights).reshape(count, 1, 2) @ pairs)[:, 0]
        steps, nearness = self._follow(ticks[:, _CENTRE.start : _FACING.stop].tolist())
        followed = np.array(steps).reshape(-1, 4, 3)
        ticks[:, _CENTRE] = followed[:, 3]
        motion = ticks[:, : _CENTRE.stop].reshape(-1, *MOTION_SHAPE) @ followed[:, :3]
        return motion.astype(np.float32), np.array(nearness, np.float32)[:, None]

    def _follow(self, ticks: list[list[float]]) -> tuple[list[float], list[float]]:
        """For each tick, a 3x3 turn to the standard size and heading, the velocity and nearness.

        Each tick depends on the one before, and plain floats beat NumPy on one tick at a time.
        """
        heading_x, heading_z = self._heading
        rate, last = self._rate, self._last_tick
        followed: list[float] = []
        nearness = []
        for x, y, z, squared_size, ahead_x, ahead_z, facing_x, facing_z in ticks:
            size = math.sqrt(squared_size) if squared_size > 1e-18 else 1e-9
            last_x, last_y, last_z, last_size = last or (x, y, z, size)
            smooth_size = last_size + self._size_gain * (size - last_size)
            last = (x, y, z, smooth_size)
            scale = _STANDARD_SIZE_M / smooth_size
            near = (self._picture_scale / scale - _NEAR_FROM) / (_NEAR_AT - _NEAR_FROM)
            nearness.append(0.0 if near < 0 else 1.0 if near > 1 else near)
            approach = self._camera_distance * math.log(smooth_size / last_size) / scale
            if 0 < abs(facing_x) + abs(facing_z) < math.inf:
                heading_x = self._given_decay * heading_x + _GIVEN_HEADING_WEIGHT * facing_x
                heading_z = self._given_decay * heading_z + _GIVEN_HEADING_WEIGHT * facing_z
            elif self._worn:
                heading_x = self._inferred_decay * heading_x + ahead_x / size
                heading_z = self._inferred_decay * heading_z + ahead_z / size
            cos, sin = scale, 0.0
            if length := math.hypot(heading_x, heading_z):
                cos, sin = -scale * heading_z / length, scale * heading_x / length
            followed += (cos, 0.0, -sin, 0.0, scale, 0.0, sin, 0.0, cos)
            followed += ((x - last_x) * rate, (y - last_y) * rate, (z - last_z - approach) * rate)
        self._heading, self._last_tick = (heading_x, heading_z), last
        return followed, nearness
