"""Which of a camera's hands are the user's, and which of those is the left.

js/identity.js is the same for JavaScript. docs/controls.md says it in words.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from handcue.hand.recording import MAX_GAP_S
from handcue.hand.skeleton import HANDS, INDEX, LITTLE, WRIST, Floats, Hand


class _Settings(NamedTuple):
    """Lengths are in palms, each the mean side of the triangle of wrist and outer knuckles."""

    memory: float = 0.9  # of the running means of label and size, each frame
    overrule: float = 0.5  # how far the label's mean must lean the other way to rename a hand
    furthest_step: float = 6.0  # from one sighting of a hand to the next
    label_weight: float = 0.2  # the step that a sure label outweighs
    movement: float = 0.3  # of the joints, on average, which is more than a tracker's jitter
    active_s: float = 2.0  # after a movement, and longer against a smaller hand
    nearer: float = 1.15  # in size, to take over from a still hand
    much_nearer: float = 2.0  # in size, to take over from an active one
    same_owner: float = 1.3  # the most that one person's hands differ in size
    handover_s: float = MAX_GAP_S + 0.01  # so that a change of hands is a loss, and not a swipe


SETTINGS = _Settings()


@dataclass(eq=False)
class _Track:
    joints: Floats
    size: float
    rightness: float
    """From -1, surely left, to 1."""
    came: float
    seen: float
    resting: Floats
    """Where its last movement ended."""
    moved: float = -math.inf


class Identities:
    def __init__(self) -> None:
        self._scale = np.ones(3)
        self._tracks: list[_Track] = []
        self._user: dict[Hand, _Track] = {}
        self._given: dict[Hand, tuple[_Track, float]] = {}

    def assign(
        self, hands: Sequence[tuple[Floats, float]], time: float, aspect: float = 1
    ) -> dict[Hand, Floats]:
        """The user's hands among all in a frame, each given with the tracker's `rightness`.

        `aspect` is the picture's height over its width.
        """
        self._scale[1] = aspect
        self._follow(hands, time)
        self._choose(time)
        named = {}
        for side, track in self._user.items():
            last, given_at = self._given.get(side, (track, time))
            if track.seen == time and (last is track or time - given_at > SETTINGS.handover_s):
                self._given[side], named[side] = (track, time), track.joints
        return named

    def _follow(self, hands: Sequence[tuple[Floats, float]], time: float) -> None:
        """The nearest pairs of a hand and a track go first."""
        tracks = self._tracks = [t for t in self._tracks if time - t.seen <= MAX_GAP_S]
        pairs = [
            (self._apart(joints, t) - SETTINGS.label_weight * vote * t.rightness, hand, number)
            for hand, (joints, vote) in enumerate(hands)
            for number, t in enumerate(tracks)
        ]
        matched: dict[int, _Track] = {}
        for cost, hand, number in sorted(pairs):
            free = hand not in matched and tracks[number] not in matched.values()
            if free and cost < SETTINGS.furthest_step:
                matched[hand] = tracks[number]
        for hand, (joints, vote) in enumerate(hands):
            corners = joints[[WRIST, INDEX[0], LITTLE[0]]] * self._scale
            size = float(np.linalg.norm(corners - corners[[1, 2, 0]], axis=1).mean()) + 1e-9
            if track := matched.get(hand):
                track.size += (1 - SETTINGS.memory) * (size - track.size)
                track.rightness += (1 - SETTINGS.memory) * (vote - track.rightness)
            else:
                tracks.append(track := _Track(joints, size, 0.5 * vote, time, time, joints))
            track.joints, track.seen = joints, time
            if self._apart(track.resting, track) > SETTINGS.movement:
                track.resting, track.moved = joints, time

    def _apart(self, joints: Floats, track: _Track) -> float:
        steps = ((joints - track.joints) * self._scale)[:, :2]
        return float(np.linalg.norm(steps, axis=1).mean()) / track.size

    def _choose(self, time: float) -> None:
        user = {side: track for side, track in self._user.items() if track in self._tracks}
        others = [t for t in self._tracks if t.seen == time and t not in user.values()]
        others.sort(key=lambda t: (time - t.moved >= SETTINGS.active_s, -t.size))
        for track in others:
            if len(user) == 1 and _joins(track, next(iter(user.values())), time):
                user[HANDS["left" in user]] = track
            elif all(_takes_over(track, own, time) for own in user.values()):
                user = {HANDS[track.rightness >= 0]: track}
        leaning = sum(t.rightness * (1 if side == "left" else -1) for side, t in user.items())
        if leaning > SETTINGS.overrule:
            user = {HANDS[side == "left"]: track for side, track in user.items()}
        self._user = user


def _joins(track: _Track, user: _Track, time: float) -> bool:
    """Whether it is the user's other hand. One that lay still before the user came is not."""
    alike = max(track.size, user.size) < SETTINGS.same_owner * min(track.size, user.size)
    fresh = track.came >= user.came or time - track.moved < SETTINGS.active_s
    return alike and fresh and track.rightness * user.rightness <= 0


def _takes_over(track: _Track, user: _Track, time: float) -> bool:
    ratio = track.size / user.size
    moving = time - track.moved < SETTINGS.active_s
    if time - user.moved < SETTINGS.active_s / min(ratio, 1) ** 2:
        return moving and ratio > SETTINGS.much_nearer
    return moving or (track.came > user.came and ratio > SETTINGS.nearer)
