"""Keeping each hand's name from frame to frame, where the tracker's own label flickers."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from handcue.hand.recording import MAX_GAP_S
from handcue.hand.skeleton import HANDS, Floats, Hand


class _Settings(NamedTuple):
    memory: float = 0.9  # of the label's running mean, each frame
    overrule: float = 0.5  # how far that mean must lean the other way before a hand is renamed
    furthest_step: float = 3.0  # in hand sizes
    label_weight: float = 0.1  # the step, in hand sizes, that a sure label outweighs


SETTINGS = _Settings()
_MEMORY, _OVERRULE, _FURTHEST_STEP, _LABEL_WEIGHT = SETTINGS


@dataclass
class _Track:
    joints: Floats
    seen: float
    rightness: float
    """From -1, surely left, to 1."""


class Identities:
    def __init__(self) -> None:
        self._tracks: dict[Hand, _Track] = {}

    def assign(self, hands: Sequence[tuple[Floats, float]], time: float) -> dict[Hand, Floats]:
        """Names up to two hands, each given with the tracker's `rightness` for this frame."""
        known = {side: t for side, t in self._tracks.items() if time - t.seen <= MAX_GAP_S}

        def step(side: Hand, joints: Floats) -> float:
            if side not in known:
                return _FURTHEST_STEP
            moved = np.linalg.norm((joints - known[side].joints)[:, :2], axis=1).mean()
            return min(float(moved / (np.ptp(joints[:, :2], axis=0).max() + 1e-9)), _FURTHEST_STEP)

        def cost(sides: tuple[Hand, ...]) -> float:
            pairs = zip(sides, hands, strict=True)
            return sum(
                step(s, j) - _LABEL_WEIGHT * vote * (1 if s == "right" else -1)
                for s, (j, vote) in pairs
            )

        sides = min(itertools.permutations(HANDS, len(hands)), key=cost)
        for side, (joints, vote) in zip(sides, hands, strict=True):
            same = step(side, joints) < _FURTHEST_STEP
            mean = _MEMORY * known[side].rightness + (1 - _MEMORY) * vote if same else 0.5 * vote
            known[side] = _Track(joints, time, mean)
        if sum(t.rightness * (1 if s == "left" else -1) for s, t in known.items()) > _OVERRULE:
            known = {"left" if side == "right" else "right": t for side, t in known.items()}
        self._tracks = known
        return {side: track.joints for side, track in known.items() if track.seen == time}
