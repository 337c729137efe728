"""Following each hand through a camera's frames, whatever the tracker calls it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handcue.hand.recording import MAX_GAP_S
from handcue.hand.skeleton import KNUCKLES, Floats

# In hand sizes. A hand may move far between frames, but if its label changed it must be close.
_FURTHEST_STEP, _CHANGED_LABEL = 3.0, 2.0


@dataclass(slots=True)
class _Track:
    number: int
    place: Sequence[float]
    label: object
    seen: float


def places_of(joints: Floats) -> Floats:
    """The x, y and size of each hand, (..., 3), from its image landmarks."""
    size = np.ptp(joints[..., :2], axis=-2).max(axis=-1, keepdims=True) + 1e-9
    return np.concatenate([joints[..., KNUCKLES, :2].mean(axis=-2), size], axis=-1)


class Tracks:
    def __init__(self) -> None:
        self._tracks: list[_Track] = []
        self._count = 0

    def follow(
        self, places: Sequence[Sequence[float]], labels: Sequence[object], time: float
    ) -> list[int]:
        """The number of each hand's track, for one frame's hands. Nearest pairs go first."""
        tracks = self._tracks = [t for t in self._tracks if abs(time - t.seen) <= MAX_GAP_S]
        pairs = sorted(
            (_cost(track, place, label), hand, index)
            for hand, (place, label) in enumerate(zip(places, labels, strict=True))
            for index, track in enumerate(tracks)
        )
        chosen: dict[int, int] = {}
        for cost, hand, index in pairs:
            if cost < _FURTHEST_STEP and hand not in chosen and index not in chosen.values():
                chosen[hand] = index
        numbers = []
        for hand, (place, label) in enumerate(zip(places, labels, strict=True)):
            if hand in chosen:
                track = tracks[chosen[hand]]
                track.place, track.label, track.seen = place, label, time
            else:
                tracks.append(track := _Track(self._count, place, label, time))
                self._count += 1
            numbers.append(track.number)
        return numbers


def _cost(track: _Track, place: Sequence[float], label: object) -> float:
    step = math.dist(place, track.place) / max(place[2], track.place[2])
    return step if label == track.label else step * (1 + _CHANGED_LABEL) + 0.1
