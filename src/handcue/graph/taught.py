"""Taught gestures in the tick graph: embed the tick, match it, and decide on one gesture at a time.

Scores are log odds over a template's threshold. Times are in ticks from the present one.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from handcue.graph.builder import Graph, Value, concat
from handcue.graph.decoder import SENSITIVITY_LOG_ODDS
from handcue.graph.matching import extend, from_earlier, matches_of
from handcue.graph.settings import ABSENT_TICKS, DECISION_FIELDS, Taught
from handcue.graph.shifts import for_one_tick

_PATIENCE_TICKS = 5  # after the best match so far, in case a better one follows
_LONGEST_WAIT_TICKS = 24  # while it might be only the first part of another gesture
_RISE = 0.5  # a smaller gain is jitter, and does not begin the wait again
_RELEASE, _RIVAL_MARGIN = 3.0, 3.0  # how far an open gesture may fall below zero, or another
_RELEASE_TICKS = 4
_ECHO_TICKS = 20  # for which a movement that is over may still look like itself
_LEAD_TICKS = 6  # a gesture is under way for about this long before its first keyframe
_BOTH_HANDS_BONUS = 20.0  # a gesture of both hands always beats its halves
_SILENCE_TICKS = 12  # for built-in gestures, after the last sign of one of both hands


@dataclass(frozen=True)
class Spotted:
    gestures: Value
    readings: Value
    """The taught gestures' columns of the graph's outputs."""
    silence: Value | None
    """One while both hands seem to be making a gesture together."""
    state: dict[str, Value]


def spot(graph: Graph, taught: Taught, given: Mapping[str, Value], sensitivity: Value) -> Spotted:
    """`given` has the preprocessed tick and the state."""
    count, keyframes, _ = taught.templates.shape
    state = graph.include(for_one_tick(taught.one_hand, taught.memory), given)
    other = _fields(graph.input("other", taught.state["shared"]), taught.shared_fields)
    side, vectors = graph.input("side", (1, 2)), state.pop("vectors")
    hidden, alone = state.pop("hidden"), int(count - taught.both.sum())
    parts = [matches_of(vectors, taught.templates[:alone])] if alone else []
    if alone < count:
        apart = (other["centre"] * (-1, 1, 1) - given["centre"]) * other["present"]
        offset = (apart @ given["to_standard"]).reshape(1, 3)
        pair = {"hidden": hidden, "partner": other["hidden"], "offset": offset}
        parts.append(
            matches_of(graph.include(taught.two_hands, pair)["vectors"], taught.templates[alone:])
        )
    matches = concat(*parts)

    now, waiting = extend(given["paths"], matches, keyframes)
    began = from_earlier(given["path_starts"], keyframes)
    state["next_path_starts"] = (now > waiting).where(began, given["path_starts"]) - 1
    bias = side @ taught.bias + (sensitivity.reduce("Max") - 0.5) * SENSITIVITY_LOG_ODDS
    # What each sum so far would come to, were the rest of the gesture to match as well.
    promise = now * (keyframes / np.arange(1, keyframes + 1))[:, None] + bias
    scores, holding = promise.rows(-1), matches.apply("ReduceSum", graph.integers(0)) + bias
    ranks = scores + (scores > 0).as_float() * (_BOTH_HANDS_BONUS * taught.both)
    partial = promise.rows(min(1, keyframes - 1)).apply("ReduceMax", graph.integers(0))

    old = _fields(given["decision"], DECISION_FIELDS)
    choice, was_open, present = given["choice"], old["open"], given["present"]
    held = (holding * choice).reduce("Sum")
    lingers = (held > (holding.reduce("Max") - _RIVAL_MARGIN).max(-_RELEASE)).as_float()
    lingers = lingers * was_open * present * (old["end"] > -_ECHO_TICKS).as_float()
    quiet = (old["quiet"] + 1) * (was_open - lingers)
    closes = (quiet > _RELEASE_TICKS - 1).as_float()

    best = ranks.reduce("Max") * (1 - was_open)
    takes, rises = best > old["peak"], best > old["peak"] + _RISE
    choice = takes.where(ranks.apply("Hardmax"), choice)
    pose, both = (choice @ np.stack([taught.poses, taught.both], 1)).split(1, 1)
    peak = best.max(old["peak"])
    # Either hand may lead a gesture of both. The one that is surer has it.
    peak = peak * (other["claim"] * (1 - was_open) < peak).as_float()
    first = (began.rows(-1) * choice).reduce("Sum") - _LEAD_TICKS
    start = takes.where(first.max(old["last_end"]), old["start"])
    end = takes.where(0, old["end"] * (1 - lingers * pose))

    gesture = choice @ taught.gestures
    rival = (partial * (1 - gesture @ taught.gestures.T)).reduce("Max") > peak * 0.5
    pace = rival.where(_PATIENCE_TICKS / _LONGEST_WAIT_TICKS, 1.0)
    pending, gone = peak.apply("Sign") - was_open, (old["gone"] + 1) * (1 - present)
    waited = rises.where(0, old["waited"] + pace) * pending
    due = (waited > _PATIENCE_TICKS - 0.01) | (gone > ABSENT_TICKS - 1)
    opens = due.as_float() * pending
    change = opens - closes
    is_open = was_open + change

    # What has been decided must not match again, whichever hand decided it.
    state["next_paths"] = now.max(waiting) * (1 - opens.max(lingers).max(other["holds"]))
    confidence = ((peak - both * _BOTH_HANDS_BONUS) * 0.5).apply("Sigmoid")
    silence = None
    silent_for = old["silent_for"]
    if alone < count:
        under_way = ((promise * taught.both).reduce("Max").apply("ReduceMax") > 0).as_float()
        silent_for = (silent_for - 1).max(under_way.max(both * lingers) * _SILENCE_TICKS)
        silence = silent_for.max(other["silent_for"]).apply("Sign")
    peak = peak * (1 - closes)
    new = {"open": is_open, "quiet": quiet, "peak": peak, "start": start, "end": end}
    new |= {"waited": waited, "gone": gone, "silent_for": silent_for}
    new["last_end"] = old["last_end"] + closes * (end - old["last_end"])
    ageing = [name in ("start", "end", "last_end") for name in DECISION_FIELDS]
    state["next_decision"] = concat(*(new[name] for name in DECISION_FIELDS)) - ageing
    state["next_choice"] = choice
    shared = {"hidden": hidden, "centre": given["centre"], "present": graph.constant([[1]])}
    shared |= {"claim": both * (peak + is_open * 1e3), "holds": both * opens.max(lingers)}
    shared["silent_for"] = silent_for
    state["next_shared"] = concat(*(shared[name] for name in taught.shared_fields)) * present

    columns = gesture * (sensitivity > -0.5).as_float()
    evidence = (scores * 0.5).apply("Sigmoid").max(choice * lingers * confidence) @ taught.gestures
    rows = concat(change, start, end, confidence, axis=0)
    return Spotted(rows * columns, evidence.min(1) * [[1], [0], [0]], silence, state)


def _fields(row: Value, sizes: Mapping[str, int]) -> dict[str, Value]:
    return dict(zip(sizes, row.split(*sizes.values()), strict=True))
