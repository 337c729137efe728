"""Reading the hands of a rig, and giving it new ones."""

import numpy as np
from numpy.typing import NDArray

from handcue.body.animation import ALL, Animation, Joint, Pose, Rows
from handcue.body.names import new_finger_names
from handcue.body.rig import Arm, Rig
from handcue.body.track import BodyTrack
from handcue.hand.angles import FLAT_HAND, angles_of, bone_axes, bones_of
from handcue.hand.palm import axes_of, in_palm, unit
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
        posed = any(
            np.abs(np.nan_to_num(animation.channels(j)[0])).max(initial=0) > _STILL
            for j in arm.finger_joints
        )
        if posed and all(arm.fingers):
            joints = _hand_joints(rig, arm, Pose(animation, slice(1)))[0]
            bends[side] = angles_of(bones_of(in_palm(joints, arm.side == "left")))[1:, 1:].sum(1)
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
    repeated = np.append(False, (channels[1:] == channels[:-1]).all(1))
    # Keyframed fingers hold still on purpose, and move off smoothly. Lost ones jump when found.
    pose = np.cumsum(~repeated) - 1
    held_s = np.bincount(pose, np.append(0, np.diff(animation.times)) * repeated)
    jumps = np.abs(np.diff(np.nan_to_num(channels[~repeated]), axis=0)).max(1)
    leaps = np.append(jumps[:-1] > _LEAP * jumps[1:], [False, False])[: len(held_s)]
    frozen = (held_s >= _FROZEN_S) & leaps
    return seen & ~(repeated & frozen[pose])


def track_of(animation: Animation, hands: bool = False, rows: Rows = ALL) -> BodyTrack:
    """With `hands`, it has the joints of each hand that has five fingers, where tracked."""
    rig, frames = Rig(animation), np.arange(len(animation.times))[rows]
    body = np.empty((len(frames), 8, 3), np.float32)
    palms = np.full((len(frames), 2, 3, 3), np.nan, np.float32)
    joints = np.full((len(frames), 2, 21, 3), np.nan, np.float32) if hands else None
    alive = [moves(animation, [arm.wrist, arm.palm]) for arm in rig.arms]
    axes = [rig.palm_axes(arm, _reference(animation, arm)) for arm in rig.arms]
    for first in range(0, len(frames), _CHUNK_FRAMES):
        chunk = slice(first, first + _CHUNK_FRAMES)
        pose = Pose(animation, frames[chunk])
        body[chunk] = rig.body(pose)
        for side, arm in enumerate(rig.arms):
            if alive[side]:
                palms[chunk, side] = pose.rotation(arm.palm) @ axes[side]
            if joints is not None and all(arm.fingers):
                joints[chunk, side] = _hand_joints(rig, arm, pose)
    if joints is not None:
        for side, arm in enumerate(rig.arms):
            joints[~tracked(animation, arm)[frames], side] = np.nan
    return BodyTrack(animation.times[frames], body, False, palms, joints)


def with_all_fingers[A: Animation](animation: A, roll_degrees: float = 0) -> A:
    """Missing fingers are added, flat, to the scale of the arm. Stubs are left as they are."""
    for index, side in enumerate(HANDS):
        rig = Rig(animation)
        arm, pose = rig.arms[index], _reference(animation, rig.arms[index])
        if all(arm.fingers):
            continue
        rig.check_fingers_are_known(arm)
        bones = np.diff([pose.position(j)[0] for j in (arm.shoulder, arm.elbow, arm.wrist)], axis=0)
        size = _HAND_PER_ARM * np.linalg.norm(bones, axis=1).sum()
        roll = from_rotation_vectors(np.radians([0, roll_degrees, 0]))
        offsets = np.diff(size * FLAT_HAND @ (rig.palm_axes(arm, pose) @ roll).T, axis=1, prepend=0)
        taken = {joint.name for joint in animation.joints}
        names = new_finger_names(animation.joints[arm.wrist].name, side, taken)
        fingers = [
            [Joint(name, -1, own[i], own[3] if i == 2 else None) for i, name in enumerate(three)]
            for three, own, present in zip(names, offsets, arm.fingers, strict=True)
            if not present
        ]
        animation = animation.with_fingers(arm.palm, fingers)
    return animation


def finger_rotations(rig: Rig, arm: Arm, angles: Floats) -> dict[int, Floats]:
    """The local rotations that give a rig's fingers these (T, 5, 4) angles."""
    animation, reference = rig.animation, _reference(rig.animation, arm)
    to_palm = (reference.rotation(arm.palm)[0] @ rig.palm_axes(arm, reference)).T
    rotations: dict[int, Floats] = {}
    for joint in arm.metacarpals:
        still = reference.rotation(animation.joints[joint].parent).mT @ reference.rotation(joint)
        rotations[joint] = np.broadcast_to(still, (len(angles), 3, 3))
    for finger, chain in enumerate(arm.fingers):
        bones = np.diff(rig.finger_points(reference, chain)[0], axis=0) @ to_palm.T
        bones = bones[np.minimum(range(3), len(bones) - 1)]
        hinge = bone_axes(angles_of(np.stack([bones] * 5))[finger], finger)[0, :, 0]
        wanted = bone_axes(angles[:, finger], finger)
        # Each joint's rotation is kept in the palm's frame, where the hand's own motion is absent.
        above = to_palm @ reference.rotation(animation.joints[chain[0]].parent)[0]
        for index, joint in enumerate(chain):
            at_rest = axes_of(bones[index], hinge).T @ to_palm @ reference.rotation(joint)[0]
            own = wanted[:, index] @ at_rest.astype(np.float32)
            rotations[joint], above = above.astype(np.float32).mT @ own, own
    return rotations


def wrist_rotations(rig: Rig, arm: Arm, palms: Floats) -> Floats:
    """The wrist's local rotations that give these palm axes, as far as a wrist can bend."""
    animation, pose = rig.animation, Pose(rig.animation, ALL)
    forearm, along = unit(pose.position(arm.wrist) - pose.position(arm.elbow)), palms[..., 1]
    excess = (np.arccos(np.vecdot(along, forearm).clip(-1, 1)) - _MAX_WRIST_BEND).clip(0)
    palms = from_rotation_vectors(unit(np.cross(along, forearm)) * excess[:, None]) @ palms
    below = pose.rotation(arm.wrist).mT @ pose.rotation(arm.palm)
    below = below @ rig.palm_axes(arm, _reference(animation, arm))
    return pose.rotation(animation.joints[arm.wrist].parent).mT @ palms @ below.mT


def _reference(animation: Animation, arm: Arm) -> Pose:
    """A frame of the file itself, since with no rotation at all some rigs are in no real pose."""
    if animation.rests_flat:
        return Pose(animation, None)
    first = 0
    if joints := arm.finger_joints:
        channels = np.hstack([animation.channels(joint) for joint in joints])
        first = int((np.isfinite(channels).all(1) & channels.any(1)).argmax())
    return Pose(animation, slice(first, first + 1))


def _hand_joints(rig: Rig, arm: Arm, pose: Pose) -> Floats:
    fingers = [rig.finger_points(pose, chain) for chain in arm.fingers]
    # A finger of two joints gets a straight third, halfway to its tip.
    fingers = [f if f.shape[1] == 4 else np.insert(f, 2, f[:, 1:].mean(1), axis=1) for f in fingers]
    return np.concatenate([pose.position(arm.wrist)[:, None], *fingers], 1)
