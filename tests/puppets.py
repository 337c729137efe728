"""Small skeletons in a T pose, in centimetres, with x to the left, y up and z ahead.

Bones are given as {name: (parent, offset)}, and then perhaps a tip and a rest rotation.
"""

import numpy as np
from scipy.spatial.transform import Rotation

from handcue.body.animation import Joint
from handcue.formats.bodies.quaternions import QuaternionRig

SIDES = {"Left": 1, "Right": -1}


def arms():
    bones = {"Hips": (None, (0, 0, 0))}
    for side, sign in SIDES.items():
        bones[f"{side}Arm"] = "Hips", (17 * sign, 45, 0)
        bones[f"{side}ForeArm"] = f"{side}Arm", (29 * sign, 0, 0)
        bones[f"{side}Hand"] = f"{side}ForeArm", (26 * sign, 0, 0)
    return bones


def chain(name, *offsets, parent="LeftHand"):
    """An offset that is one number lies along x."""
    return {
        f"{name}{n + 1}": (f"{name}{n}" if n else parent, own if np.ndim(own) else (own, 0, 0))
        for n, own in enumerate(offsets)
    }


def hands(thumb=(2, 0, 2), bone=(3, 0, 0), fingers=("Index", "Middle", "Ring", "Pinky")):
    """Arms with flat hands, palms down."""
    bones = arms()
    for side, sign in SIDES.items():
        offsets = {name: [(9, 0, 3 - 2 * n), bone, bone] for n, name in enumerate(fingers)}
        for name, own in ({"Thumb": [(2, 0, 2), thumb, thumb]} | offsets).items():
            bones |= chain(side + name, *np.multiply(own, (sign, 1, 1)), parent=f"{side}Hand")
    return bones


def turn(*degrees):
    return Rotation.from_rotvec(degrees, degrees=True).as_matrix()


def about_z(degrees):
    return np.outer(degrees, (0, 0, 1))


def puppet(bones, frames=6, mapping=None, rests_posed=False, **turns):
    """`turns` has some joints' rotation vectors in degrees: one each, or one a frame."""
    joints = []

    def add(above, index):
        for name, (parent, *rest) in bones.items():
            if parent == above:
                parts = (None if own is None else np.array(own, float) for own in rest)
                joints.append(Joint(name, index, *parts))
                add(name, len(joints) - 1)

    add(None, -1)
    vectors = np.radians([np.broadcast_to(turns.get(j.name, 0), (frames, 3)) for j in joints])
    half = np.linalg.norm(vectors, axis=-1, keepdims=True) / 2
    xyzw = np.concatenate([vectors / 2 * np.sinc(half / np.pi), np.cos(half)], -1).swapaxes(0, 1)
    return QuaternionRig(joints, xyzw, np.arange(frames) / 30, mapping or {}, None, rests_posed)


def named(body, *joints):
    return " ".join(body.joints[joint].name for joint in joints)
