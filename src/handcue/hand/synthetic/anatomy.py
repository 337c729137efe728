"""Joint positions from finger angles.

In the palm's frame the wrist is the origin, the fingers point along y, the little finger is
towards x and the palm faces -z. A shape is 15 numbers: for the four fingers, the bend at the
knuckle, the curl beyond it and the spread, in degrees; then where the thumb's tip is, in mm.
"""

from dataclasses import dataclass

import numpy as np

from handcue.hand.skeleton import INDEX, Floats

BEND, CURL, SPREAD, THUMB_TIP = slice(0, 4), slice(4, 8), slice(8, 12), slice(12, 15)
SHAPE_SIZE = 15

_KNUCKLES_MM = np.array([[-21, 88, -4], [0, 87, 0], [20, 80, -1], [38, 71, -4]])
_FINGER_BONES_MM = np.array([[40, 23, 17], [45, 26, 18], [41, 25, 18], [31, 18, 16]])
_THUMB_BASE_MM = np.array([-17, 20, -10])
_THUMB_BONES_MM = np.array([43, 32, 24])
_THUMB_BULGE = np.array([-1.0, -0.25, -0.35])


@dataclass(frozen=True)
class Anatomy:
    knuckles: Floats
    finger_bones: Floats
    last_joint_share: float
    """How much of a finger's curl its last joint repeats."""

    @classmethod
    def random(cls, rng: np.random.Generator) -> Anatomy:
        knuckles = _KNUCKLES_MM * rng.normal(1, 0.06, 3) + rng.normal(0, 1.5, (4, 3))
        bones = _FINGER_BONES_MM * rng.normal(1, 0.05, 3) * rng.normal(1, 0.04)
        return cls(knuckles, bones, rng.uniform(0.45, 0.85))

    def joints(self, shapes: Floats) -> Floats:
        """(T, 21, 3) in mm in the palm's frame, from (T, 15) shapes."""
        bend, curl, spread = (np.radians(shapes[:, part, None]) for part in (BEND, CURL, SPREAD))
        angles = bend + curl * np.array([0, 1, 1 + self.last_joint_share])
        along = np.cos(angles)
        directions = np.stack([along * np.sin(spread), along * np.cos(spread), -np.sin(angles)], -1)
        bones = directions * self.finger_bones[..., None]
        fingers = np.cumsum(np.insert(bones, 0, self.knuckles, axis=2), axis=2)
        wrist = np.zeros((len(shapes), 1, 3))
        return np.concatenate([wrist, _thumb(shapes[:, THUMB_TIP]), fingers.reshape(-1, 16, 3)], 1)

    def fingertip(self, shape: Floats, finger: int) -> Floats:
        """Where a fingertip is, counting the index finger as 0."""
        tip: Floats = self.joints(shape[None])[0, INDEX[-1] + 4 * finger]
        return tip


def _thumb_arcs() -> tuple[Floats, Floats]:
    """The thumb's joints in its own plane, with its tip on the real axis, by rising reach."""
    angles = np.linspace(1.5, 0.02, 200)[:, None] * np.array([0, 1, 2.0])
    joints = np.cumsum(_THUMB_BONES_MM * np.exp(-1j * angles), axis=1)
    reach = np.abs(joints[:, -1])
    return reach, joints * (reach / joints[:, -1])[:, None]


_THUMB_REACH, _THUMB_ARCS = _thumb_arcs()


def _thumb(tips: Floats) -> Floats:
    towards = tips - _THUMB_BASE_MM
    reach = np.linalg.norm(towards, axis=-1)
    towards /= reach[:, None]
    outwards = _THUMB_BULGE - towards * (towards @ _THUMB_BULGE)[:, None]
    outwards /= np.linalg.norm(outwards, axis=-1, keepdims=True)
    arcs = _THUMB_ARCS[np.searchsorted(_THUMB_REACH[:-1], reach)][..., None]
    joints = arcs.real * towards[:, None] + arcs.imag * outwards[:, None]
    return np.insert(joints, 0, 0, axis=1) + _THUMB_BASE_MM
