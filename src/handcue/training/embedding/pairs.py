"""Synthetic two-handed gestures, made by giving a one-handed one a partner."""

from dataclasses import dataclass

import numpy as np

from handcue.hand.motion import VELOCITY, Motion
from handcue.hand.skeleton import Floats
from handcue.training.batches import RATE
from handcue.training.embedding.corpus import Take
from handcue.training.embedding.rows import Row

# What the partner's velocity is multiplied by, in its own mirror: as in a mirror, side by side,
# by turns, or not at all.
_FOLLOWING = np.array([(1, 1, 1), (1, 1, 1), (-1, 1, 1), (1, -1, -1), (0, 0, 0)], np.float32)
_NEAREST_M = np.array([(-0.06, 0, 0), (-0.14, 0, 0), (-0.35, 0, 0), (-0.02, -0.1, 0)])
_MIRROR = np.float32([-1, 1, 1])


@dataclass(frozen=True)
class Relation:
    following: Motion
    nearest: Floats
    """The partner's offset when the hands are nearest."""
    held: Motion | None = None
    """A pose for a partner that does not move."""


def relations(count: int, poses: Take, rng: np.random.Generator) -> list[Relation]:
    """Each has the hands at another distance, so that no two are the same gesture."""
    pose = poses.clip.motion[len(poses.clip.motion) // 2]
    ways = _FOLLOWING[rng.integers(len(_FOLLOWING), size=count)]
    places = _NEAREST_M[rng.permutation([rng.integers(2), 2, 3])[:count]]
    return [
        Relation(way, place, None if way.any() else pose)
        for way, place in zip(ways, places, strict=True)
    ]


def partnered(row: Row, relation: Relation, rng: np.random.Generator) -> tuple[Row, Motion]:
    ticks = (np.arange(len(row.motion)) + rng.integers(-1, 2)).clip(0, len(row.motion) - 1)
    motion = row.motion[ticks]
    motion[:, VELOCITY] *= relation.following * rng.uniform(0.75, 1.2)
    if relation.held is not None:
        motion[:, :VELOCITY] = relation.held[:VELOCITY]
    path = _path(row, motion)
    own = path[row.first : max(row.due - 8, row.first + 1)][-30:]
    path -= own[(own @ relation.nearest).argmin()]
    nearest = relation.nearest * rng.uniform(0.7, 1.3) + rng.normal(0, 0.015, 3)
    return Row(motion, row.absent, row.times), (path + nearest).astype(np.float32)


def alone(row: Row, idle: Row, rng: np.random.Generator) -> tuple[Row, Motion]:
    """The other hand is out of view, or busy with nothing in particular."""
    ticks = np.arange(len(row.motion)).clip(max=len(idle.motion) - 1)
    motion, absent = idle.motion[ticks], idle.absent[ticks] | row.absent | (rng.random() < 0.4)
    path = _path(row, motion)
    place = rng.normal((-0.3, -0.15, 0), (0.1, 0.12, 0.05))
    return Row(motion, absent, row.times), (path - path.mean(0) + place).astype(np.float32)


def _path(row: Row, partner: Motion) -> Motion:
    path: Motion = (partner[:, VELOCITY] * _MIRROR - row.motion[:, VELOCITY]).cumsum(0) / RATE
    return path
