"""Deciding on taught gestures, one at a time for each hand.

The best match so far waits a moment for a better one. Then it opens, and it closes once the hand
does something else. Scores are log odds over a threshold, and times are ticks from the present one.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from handcue.graph.builder import Value, concat
from handcue.graph.settings import ABSENT_TICKS, DECISION_FIELDS, TAUGHT_RATE, Taught
from handcue.hand.motion import MOTION_SHAPE, VELOCITY

_PATIENCE_TICKS = 6
_LONGEST_WAIT_TICKS = 24  # while it might be only the first part of another gesture
_RISE = 0.5  # a smaller gain is jitter, and does not begin the wait again
RELEASE = 3.0  # how far an open gesture may fall below its threshold, or below another
RELEASE_TICKS = 4
_ECHO_TICKS = 20  # for which a movement that is over may still look like itself
_LEAD_TICKS = 6  # a gesture is under way for about this long before its first keyframe
_BOTH_HANDS_BONUS = 20.0  # a gesture of both hands always beats its halves
_OPEN_CLAIM = 1e3
_ACROSS_THE_VIEW = np.eye(math.prod(MOTION_SHAPE), 2, -3 * VELOCITY) / TAUGHT_RATE
"""From motion to the palm's step in x and y. A camera's depth is too noisy."""
# Soon after a good match, a poorer one is its aftermath, unless the hand has moved on.
_BAR_SHARE, _HIGHEST_BAR = 1.1, 3.5
_BAR_A_TICK, _BAR_A_METRE = 0.04, 8.0


@dataclass(frozen=True)
class Evidence:
    """Each is a row, with a value for each template."""

    scores: Value
    starts: Value
    """Of the matches that end at this tick."""
    partial: Value
    """What the best unfinished match promises."""
    holding: Value
    """The score, were the hand to stay as it is."""


@dataclass(frozen=True)
class Decision:
    gesture: Value
    """A row with a one for the gesture that is waiting or open."""
    report: Value
    """Its column of `gestures`, as in docs/graph.md."""
    both: Value
    """One if it takes both hands."""
    opens: Value
    holds: Value
    """One from when it opens, for as long as the hand looks like it."""
    claim: Value
    """How sure the hand is of it."""
    confidences: Value
    """Each template's."""
    state: dict[str, Value]


def decide(
    taught: Taught, evidence: Evidence, given: Mapping[str, Value], other_claim: Value | None
) -> Decision:
    """There is no `other_claim` if no gesture takes both hands, which saves operators."""
    old, choice, present = (
        given["decision"].fields(DECISION_FIELDS),
        given["choice"],
        given["present"],
    )
    was_open, scores = old["open"], evidence.scores
    least = evidence.holding.reduce("Max").max(0) - RELEASE
    alike = ((evidence.holding * choice).reduce("Sum") > least) & (old["end"] > -_ECHO_TICKS)
    lingers = alike.as_float() * was_open * present
    quiet = (old["quiet"] + 1) * (was_open - lingers)
    closes = (quiet > RELEASE_TICKS - 1).as_float()

    ranks = scores
    if other_claim:
        ranks = (scores > 0).where(scores + _BOTH_HANDS_BONUS * taught.both, scores)
    best = ranks.reduce("Max")
    best = (best > old["bar"]).where(best, 0) * (1 - was_open)
    takes = best > old["peak"]
    choice = takes.where(ranks.apply("Hardmax"), choice)
    pose, both = (choice @ np.stack([taught.poses, taught.both], 1)).split(1, 1)
    peak = best.max(old["peak"])
    if other_claim:  # either hand may lead a gesture of both, and the one that is surer has it
        peak = (other_claim * (1 - was_open) < peak).where(peak, 0)
    first = (evidence.starts * choice).reduce("Sum") - _LEAD_TICKS
    start = takes.where(first.max(old["last_end"]), old["start"])
    end = takes.where(0, old["end"] * (1 - lingers * pose))

    gesture = choice @ taught.gestures
    rival = (evidence.partial * (1 - gesture @ taught.gestures.T)).reduce("Max") > peak * 0.5
    waited = old["waited"] + rival.where(1 / _LONGEST_WAIT_TICKS, 1 / _PATIENCE_TICKS)
    pending, gone = peak.apply("Sign") - was_open, (old["gone"] + 1) * (1 - present)
    waited = (best > old["peak"] + _RISE).where(0, waited) * pending
    opens = ((waited > 0.999) | (gone > ABSENT_TICKS - 1)).as_float() * pending

    change, score = opens - closes, peak - both * _BOTH_HANDS_BONUS if other_claim else peak
    confidence = _confidence(score)
    # After an absence the host closes whatever is open, so the hand must not come back to it.
    stays = (1 - closes) * (gone < ABSENT_TICKS).as_float()
    new = {"open": (was_open + opens) * stays, "peak": peak * stays, "start": start, "end": end}
    new |= {"waited": waited, "quiet": quiet, "gone": gone}
    new["last_end"] = old["last_end"] + closes * (end - old["last_end"])
    travel = (given["motion"].reshape(1, -1) @ _ACROSS_THE_VIEW).reduce("L2")
    raised = (opens * score * _BAR_SHARE).min(_HIGHEST_BAR)
    new["bar"] = (old["bar"] - _BAR_A_TICK - travel * _BAR_A_METRE).max(raised)
    ageing = [name in ("start", "end", "last_end") for name in DECISION_FIELDS]
    remembered = concat(*(new[name] for name in DECISION_FIELDS)) - ageing
    return Decision(
        gesture,
        concat(change, start, end, confidence, axis=0),
        both,
        opens,
        opens.max(lingers),
        new["peak"] + new["open"] * _OPEN_CLAIM,
        _confidence(scores).max(choice * lingers * confidence),
        {"next_decision": remembered, "next_choice": choice},
    )


def _confidence(score: Value) -> Value:
    """A half at the threshold."""
    return score.apply("Sigmoid")
