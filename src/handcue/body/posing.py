"""Reading the hands of a rig, and giving it new ones."""

import numpy as np
from numpy.typing import NDArray

from handcue.body.animation import ALL, Animation, Joint, Pose, Rows
from handcue.body.finger_rig import FingerRig, reference_of
from handcue.body.names import new_finger_names
from handcue.body.rig import Arm, Rig
from handcue.body.track import BodyTrack
from handcue.hand.angles import FLAT_HAND, angles_of, bones_of
from handcue.hand.finger_pose import BENDS, POSE_SHAPE
from handcue.hand.palm import in_palm, unit
from handcue.hand.rotation import from_rotation_vectors
from handcue.hand.skeleton import HANDS, Floats

_HAND_PER_ARM = 0.335  # an adult's hand length over the length from shoulder to wrist
_STILL = 1e-3  # in any of the formats' units of rotation
_FROZEN_S, _LEAP = 0.25, 2.0
_MAX_WRIST_BEND = np.radians(65)
_ALIKE, _LIGHT_GRIP, _TIGHT_GRIP = np.radians([15, 60, 135])  # a finger's three bends together
_CHUNK_FRAMES = 8192


def moves(animation: Animation, joints: list[int]) -> bool:
    ranges = (np.fmax.reduce(c) - np.fmin.reduce(c) for c in map(animation.channels, joints))
    return any((extent > _STILL).any() for extent in ranges)


def held_grips(animation: Animation) -> list[bool]:
    """Whether each hand's still fingers were posed to hold something, and are not just at rest."""
    rig, bends = Rig(animation), np.zeros((2, 4))
    for side, arm in enumerate(rig.arms):
        posed = any((abs(animation.channels(j)[0]) > _STILL).any() for j in arm.finger_joints)
        if posed and arm.has_hand:
            bends[side] = FingerRig(rig, arm).pose(slice(1))[0][1:, BENDS].sum(1)
    # Many files give both hands one relaxed pose, which is bent further than a light grip.
    alike = np.abs(bends[0] - bends[1]).max() < _ALIKE
    return (bends.max(1) > (_TIGHT_GRIP if alike else _LIGHT_GRIP)).tolist()


def tracked(animation: Animation, arm: Arm) -> NDArray[np.bool_]:
    """The frames that have this hand's fingers. Exporters write a lost hand as NaN, as zeros or
    as its last pose over again."""
    if not arm.finger_joints:
        return np.zeros(len(animation.times), bool)
    channels = np.hstack([animation.channels(joint) for joint in arm.finger_joints])
    seen = np.isfinite(channels).all(1) & channels.any(1)
    if animation.clips:  # it is keyed, so a hold is meant, and its rest may be a fist
        return seen | (arm.has_hand and _rests_closed(animation, arm))
    repeated = np.append(False, (channels[1:] == channels[:-1]).all(1))
    # Keyframed fingers hold still on purpose, and move off smoothly. Lost ones jump when found.
    pose = np.cumsum(~repeated) - 1
    held_s = np.bincount(pose, np.append(0, np.diff(animation.times)) * repeated)
    poses = np.nan_to_num(channels[~repeated])
    jumps = abs(poses[1:] - poses[:-1]).max(1)
    leaps = np.append(jumps[:-1] > _LEAP * jumps[1:], [False, False])[: len(held_s)]
    frozen = (held_s >= _FROZEN_S) & leaps
    return seen & ~(repeated & frozen[pose])


def track_of(animation: Animation, hands: bool = False, rows: Rows = ALL) -> BodyTrack:
    """With `hands`, it has each hand's joints and pose, where tracked."""
    rig, frames = Rig(animation), np.arange(len(animation.times))[rows]
    body = np.empty((len(frames), 8, 3), np.float32)
    palms = np.full((len(frames), 2, 3, 3), np.nan, np.float32)
    joints = np.full((len(frames), 2, 21, 3), np.nan, np.float32) if hands else None
    poses = np.full((len(frames), 2, *POSE_SHAPE), np.nan, np.float32) if hands else None
    alive = [moves(animation, [arm.wrist, arm.palm]) for arm in rig.arms]
    axes = [rig.palm_axes(arm, reference_of(rig, arm)) for arm in rig.arms]
    for first in range(0, len(frames), _CHUNK_FRAMES):
        chunk = slice(first, first + _CHUNK_FRAMES)
        pose = Pose(animation, frames[chunk])
        body[chunk] = rig.body(pose)
        for side, arm in enumerate(rig.arms):
            if alive[side]:
                palms[chunk, side] = pose.rotation(arm.palm) @ axes[side]
            if joints is not None and arm.has_hand:
                joints[chunk, side] = _hand_joints(rig, arm, pose)
    for side, arm in enumerate(rig.arms):
        if joints is not None and poses is not None and arm.has_hand:
            seen = tracked(animation, arm)[frames]
            joints[~seen, side], poses[seen, side] = np.nan, FingerRig(rig, arm).pose(frames[seen])
    return BodyTrack(animation.times[frames], body, False, palms, joints, poses, animation.hinged)


def with_all_fingers[A: Animation](animation: A, roll_degrees: float = 0) -> A:
    """Missing fingers are added, flat, to the scale of the arm. Stubs are left as they are."""
    for index, side in enumerate(HANDS):
        rig = Rig(animation)
        arm, pose = rig.arms[index], reference_of(rig, rig.arms[index])
        if all(arm.fingers) or (animation.skinned and arm.finger_joints):
            continue
        rig.check_fingers_are_known(arm)
        bones = np.diff([pose.position(j)[0] for j in (arm.shoulder, arm.elbow, arm.wrist)], axis=0)
        size = _HAND_PER_ARM * np.linalg.norm(bones, axis=1).sum()
        roll = from_rotation_vectors(np.radians([0, roll_degrees, 0]))
        offsets = np.diff(size * FLAT_HAND @ (rig.palm_axes(arm, pose) @ roll).T, axis=1, prepend=0)
        taken = {joint.name for joint in animation.joints}
        names = new_finger_names(animation.joints[arm.wrist].name, side, taken)
        fingers = [
            [
                Joint(name, -1, own[i], 0.85 * own[2] if i == 2 else None)
                for i, name in enumerate(three)
            ]
            for three, own, present in zip(names, offsets, arm.fingers, strict=True)
            if not present
        ]
        animation = animation.with_fingers(arm.palm, fingers)
    return animation


def wrist_rotations(rig: Rig, arm: Arm, palms: Floats) -> Floats:
    """The wrist's local rotations that give these palm axes, as far as a wrist can bend."""
    animation, pose = rig.animation, Pose(rig.animation, ALL)
    forearm, along = unit(pose.position(arm.wrist) - pose.position(arm.elbow)), palms[..., 1]
    excess = (np.arccos(np.vecdot(along, forearm).clip(-1, 1)) - _MAX_WRIST_BEND).clip(0)
    palms = from_rotation_vectors(unit(np.cross(along, forearm)) * excess[:, None]) @ palms
    below = pose.rotation(arm.wrist).mT @ pose.rotation(arm.palm)
    below = below @ rig.palm_axes(arm, reference_of(rig, arm))
    return pose.rotation(animation.joints[arm.wrist].parent).mT @ palms @ below.mT


def _rests_closed(animation: Animation, arm: Arm) -> bool:
    joints = _hand_joints(Rig(animation), arm, Pose(animation, None))[0]
    bends = angles_of(bones_of(in_palm(joints, arm.side == "left")))[1:, 1:]
    return bool(bends.sum(1).mean() > _TIGHT_GRIP)


def _hand_joints(rig: Rig, arm: Arm, pose: Pose) -> Floats:
    """(T, 21, 3). A finger that the rig lacks lies on its neighbour."""
    parts = [pose.position(arm.wrist)[:, None]]
    for chain in arm.fingers:
        points = rig.finger_points(pose, chain) if chain else parts[-1]
        if len(chain) == 2:
            points = np.insert(points, 2, points[:, 1:].mean(1), axis=1)
        parts.append(points)
    return np.concatenate(parts, 1)
