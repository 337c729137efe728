"""A recording's two hands on one run of ticks, and which of them gesture."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from handcue.gestures.motion import preprocessed
from handcue.graph.settings import ABSENT_TICKS, TAUGHT_RATE
from handcue.hand.motion import MOTION_SHAPE, VELOCITY, Motion
from handcue.hand.recording import Recording
from handcue.hand.skeleton import HANDS, Hand

_STILL_M, _TOUCHING_M = 0.06, 0.13
_LOWER_M, _APART_M = 0.075, 0.3  # where a hand at rest is, from the one that gestures


@dataclass(frozen=True)
class Track:
    """One hand's ticks. While it is not seen, it stands still."""

    motion: Motion
    seen: NDArray[np.bool_]
    offset: Motion
    """Where the other palm is from this one, in motion's space. Zeros unless both are seen."""

    def at(self, ticks: Any) -> Track:
        return Track(self.motion[ticks], self.seen[ticks], self.offset[ticks])


def tracks_of(recording: Recording, rate: float) -> dict[Hand, Track]:
    """For each hand that is seen at all, from the first tick of either to the last."""
    runs = {hand: list(preprocessed(recording, hand, rate)) for hand in recording.hands}
    runs = {hand: own for hand, own in runs.items() if own}
    if not runs:
        return {}
    first = min(own[0][0].times[0] for own in runs.values())
    count = max(
        round((r.times[0] - first) * rate) + len(r.times) for o in runs.values() for r, _ in o
    )
    motion = {hand: np.zeros((count, *MOTION_SHAPE), np.float32) for hand in runs}
    centre, to_standard = (
        {hand: np.zeros((count, *shape), np.float32) for hand in HANDS} for shape in ((3,), (3, 3))
    )
    for hand, own in runs.items():
        for run, ticks in own:
            rows = round((run.times[0] - first) * rate) + np.arange(len(run.times))
            motion[hand][rows], centre[hand][rows] = ticks.motion, ticks.centre
            to_standard[hand][rows] = ticks.to_standard
    seen, tracks = {hand: to_standard[hand].any((1, 2)) for hand in HANDS}, {}
    for hand in runs:
        apart = (centre[other(hand)] * np.float32([-1, 1, 1]) - centre[hand])[:, None]
        offset = (apart @ to_standard[hand])[:, 0] * seen[other(hand)][:, None]
        latest = np.maximum.accumulate(np.where(seen[hand], np.arange(count), seen[hand].argmax()))
        held = motion[hand][latest]
        held[~seen[hand], VELOCITY] = 0
        tracks[hand] = Track(held, seen[hand], offset)
    return tracks


def as_live(lead: Track, *partner: Track) -> list[Track]:
    """The ticks that the lead would run live. An absence takes `ABSENT_TICKS`, as does the end."""
    seen = np.flatnonzero(lead.seen)
    counts = 1 + ABSENT_TICKS * (np.diff(seen, append=-1) != 1)
    present = np.diff(seen.repeat(counts), prepend=-1) > 0
    tracks = [track.at(seen.repeat(counts)) for track in (lead, *partner)]
    return [Track(t.motion, t.seen & present, t.offset * present[:, None]) for t in tracks]


def other(hand: Hand) -> Hand:
    return "left" if hand == "right" else "right"


def lead_hand(clip: Recording) -> list[Hand]:
    """The one that makes a clip's gesture, if any is seen."""
    if len(clip.hands) == 1:
        return list(clip.hands)
    return gesturing(tracks, TAUGHT_RATE)[:1] if (tracks := tracks_of(clip, TAUGHT_RATE)) else []


def gesturing(tracks: dict[Hand, Track], rate: float) -> list[Hand]:
    """The hands that take part, with the one that moves further first.

    A hand rests if it is still, and lower or well away. One held up alongside takes part.
    """
    hands = sorted(tracks, key=lambda hand: -tracks[hand].seen.sum())
    together = np.logical_and.reduce([track.seen for track in tracks.values()])
    if len(hands) == 1 or 3 * together.sum() < tracks[hands[0]].seen.sum():
        return hands[:1]
    paths = {hand: tracks[hand].motion[:, VELOCITY].cumsum(0) / rate for hand in hands}
    reach = {hand: np.linalg.norm(np.ptp(path, axis=0)) for hand, path in paths.items()}
    hands.sort(key=lambda hand: -reach[hand])
    gaps = np.linalg.norm(tracks[hands[0]].offset[together], axis=1)
    if np.quantile(gaps, 0.2) < _TOUCHING_M:
        return hands
    for hand in hands:
        away = np.median(tracks[hand].offset[together], axis=0)
        moves = reach[hand] > _STILL_M and reach[other(hand)] < 0.4 * reach[hand]
        poses = max(reach.values()) < 2 * _STILL_M
        lower, apart = -away[1] > _LOWER_M, np.linalg.norm(away) > _APART_M
        if ((moves or poses) and lower) or (moves and apart):
            return [hand]
    return hands
