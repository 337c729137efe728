"""Checking names and recordings, and turning the recordings into motion."""

import functools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handcue.errors import InputError
from handcue.formats.text import naming
from handcue.gestures.motion import Motion, MotionStream
from handcue.gestures.taught.cutting import path_of
from handcue.gestures.taught.features import RATE
from handcue.gestures.taught.learning import learn
from handcue.hand.recording import Recording
from handcue.hand.skeleton import Hand
from handcue.hand.trackers import MediaPipe

MAX_NAME_LENGTH = 64
MAX_EXAMPLE_S = 30
_FEWEST_TICKS = 4
_IDLE_BOUTS = 60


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
        with naming(f"{name!r}, example {index + 1}"):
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
    return Examples(hand, motions, handless, isinstance(recordings[0].tracker, MediaPipe))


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
    own = recording.of_hand(hand)
    runs = MotionStream(own.tracker, hand, RATE).feed(own.joints, own.times.tolist(), own.facing)
    return [motion for _, motion in runs if len(motion) >= _FEWEST_TICKS]


def example_motion(recording: Recording) -> tuple[Hand, Motion]:
    """The hand that gestures, and its motion. The other may rest in view."""
    if not isinstance(recording, Recording):
        raise InputError("it is not a Recording; open a file with handcue.read")
    if recording.duration > MAX_EXAMPLE_S:
        raise InputError(f"it lasts over {MAX_EXAMPLE_S} s; cut it to one gesture")
    runs = {hand: runs_of(recording, hand) for hand in recording.hands}
    motions = {hand: np.concatenate(own) for hand, own in runs.items() if own}
    if not motions:
        raise _NoHandError(f"no hand is tracked in it for {_FEWEST_TICKS / RATE} s or more")
    reach = {hand: np.linalg.norm(np.ptp(path_of(m), axis=0)) for hand, m in motions.items()}
    hand, *other = sorted(motions, key=lambda hand: -reach[hand])
    if other and (reach[hand] < 0.02 or reach[other[0]] > 0.4 * reach[hand]):
        raise InputError(
            "it uses both hands, and two-handed gestures cannot be taught yet; "
            "to pick one, give --hand (in Python, recording.of_hand)"
        )
    return hand, motions[hand]


@functools.cache
def bundled_background() -> list[Motion]:
    """A few minutes of the synthetic hand idling."""
    from handcue.hand.synthetic import perform

    takes = (
        perform([None] * 10, seed=seed, fps=RATE, variety=1) for seed in range(_IDLE_BOUTS // 10)
    )
    return [run for take in takes for run in runs_of(take.recording, "right")]
