"""Checking names and recordings, and turning the recordings into motion."""

import functools
import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handcue.errors import InputError
from handcue.formats.text import error_context
from handcue.gestures.motion import motion_runs
from handcue.gestures.taught.features import RATE
from handcue.gestures.taught.learning import learn
from handcue.gestures.taught.segmentation import STILL_M, path_of
from handcue.hand.motion import Motion
from handcue.hand.recording import Recording
from handcue.hand.skeleton import MIDDLE, WRIST, Hand
from handcue.hand.trackers import Camera, to_canonical

MAX_NAME_LENGTH = 64
MAX_EXAMPLE_S = 30
_FEWEST_TICKS = 4
_IDLE_BOUTS = 60
_LOWER, _APART = 0.8, 3.3  # in palm lengths: where a hand at rest is, from the one that gestures


class _NoHandError(InputError):
    pass


@dataclass(frozen=True)
class Examples:
    """One gesture's, all as if made by the hand that made most of them."""

    hand: Hand
    motions: dict[int, Motion]
    handless: list[int]
    filmed: bool


def examples_of(name: str, recordings: Sequence[Recording]) -> Examples:
    seen, handless = {}, []
    for index, recording in enumerate(recordings):
        with error_context(f"{name!r}, example {index + 1}"):
            try:
                seen[index] = example_motion(recording)
            except _NoHandError:
                handless.append(index)
                if len(handless) == len(recordings):
                    raise
    if not seen:
        raise InputError(f"{name!r} has no examples")
    hand = Counter(hand for hand, _ in seen.values()).most_common(1)[0][0]
    motions = {i: m if own == hand else _by_other_hand(m) for i, (own, m) in seen.items()}
    return Examples(hand, motions, handless, isinstance(recordings[0].tracker, Camera))


def _by_other_hand(motion: Motion) -> Motion:
    alone = learn({0: motion})
    return alone.reversed_sideways().samples[0].motion if alone.is_sideways else motion


def checked_name(name: object) -> str:
    if not isinstance(name, str) or not 0 < len(name.strip()) <= MAX_NAME_LENGTH:
        raise InputError(f"a gesture's name must be text of 1 to {MAX_NAME_LENGTH} characters")
    if not name.isprintable():
        raise InputError(f"a gesture's name must be one line of plain text, not {name!r}")
    return name


def runs_of(recording: Recording, hand: Hand) -> list[Motion]:
    runs = motion_runs(recording, hand, RATE)
    return [motion for _, motion in runs if len(motion) >= _FEWEST_TICKS]


def example_motion(recording: Recording) -> tuple[Hand, Motion]:
    """The hand that gestures, and its motion. The other may rest in view."""
    if recording.duration > MAX_EXAMPLE_S:
        raise InputError(f"it lasts over {MAX_EXAMPLE_S} s; cut it to one gesture")
    runs = {hand: runs_of(recording, hand) for hand in recording.hands}
    motions = {hand: np.concatenate(own) for hand, own in runs.items() if own}
    if not motions:
        raise _NoHandError(f"no hand is tracked in it for {_FEWEST_TICKS / RATE} s or more")
    hand = _gesturing(recording, motions)
    return hand, motions[hand]


def _gesturing(recording: Recording, motions: dict[Hand, Motion]) -> Hand:
    """The other hand must be still, and lower or well away. One held up alongside takes part."""
    hand, *others = sorted(motions, key=lambda hand: -len(motions[hand]))
    if not others or 3 * len(motions[others[0]]) < len(motions[hand]):
        return hand
    joints = {h: to_canonical(recording.of_hand(h).joints, recording.tracker) for h in motions}
    seen = {h: own[np.isfinite(own).all((1, 2)) & own.any((1, 2))] for h, own in joints.items()}
    reach = {hand: np.linalg.norm(np.ptp(path_of(m), axis=0)) for hand, m in motions.items()}
    for hand, other in itertools.permutations(motions):
        knuckle, resting = (seen[h][:, MIDDLE[0]] for h in (hand, other))
        palm = np.median(np.linalg.norm(knuckle - seen[hand][:, WRIST], axis=1))
        away = (np.median(knuckle, 0) - np.median(resting, 0)) / palm
        moves = reach[hand] > STILL_M and reach[other] < 0.4 * reach[hand]
        poses = max(reach.values()) < 2 * STILL_M
        if ((moves or poses) and away[1] > _LOWER) or (moves and np.linalg.norm(away) > _APART):
            return hand
    raise InputError(
        "it uses both hands, and two-handed gestures cannot be taught yet; lower the other hand, "
        "or pick one with --hand (in Python, recording.of_hand)"
    )


@functools.cache
def bundled_background() -> list[Motion]:
    """A few minutes of the synthetic hand idling."""
    from handcue.hand.synthetic import perform

    takes = (
        perform([None] * 10, seed=seed, fps=RATE, variety=1) for seed in range(_IDLE_BOUTS // 10)
    )
    return [run for take in takes for run in runs_of(take.recording, "right")]
