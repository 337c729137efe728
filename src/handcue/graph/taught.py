"""Taught gestures in the tick graph: embed the tick, match it, and tell the other hand."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from handcue.graph.builder import Graph, Value, concat
from handcue.graph.decision import RELEASE, RELEASE_TICKS, Decision, Evidence, decide
from handcue.graph.decoder import SENSITIVITY_LOG_ODDS
from handcue.graph.matching import extend, from_earlier, matches_of
from handcue.graph.settings import Taught
from handcue.graph.shifts import for_one_tick

type Fields = Mapping[str, Value]
_WAY_BACK_TICKS = 30  # from a movement, in which its opposite is taken for its way back
_SILENCE_TICKS = 12  # for built-in gestures, after the last sign of one of both hands


@dataclass(frozen=True)
class Spotted:
    gestures: Value
    readings: Value
    """The taught gestures' columns of the graph's outputs."""
    silence: Value | None
    """One while both hands seem to be making a gesture together."""
    state: dict[str, Value]


def spot(graph: Graph, taught: Taught, given: Fields, sensitivity: Value) -> Spotted:
    """`given` has the preprocessed tick and the state."""
    embedded = graph.include(for_one_tick(taught.one_hand, taught.memory), given)
    told = graph.input("other", taught.state["shared"])
    other = told.fields(taught.shared_fields) if taught.both.any() else None
    own = {**given, **embedded}
    matches = _matches(graph, taught, own, other)
    decision, promise = follow(taught, matches, bias_of(taught, sensitivity), given, other)
    state = {f"next_{name}": embedded[f"next_{name}"] for name in taught.memory} | decision.state
    if other:
        state["next_shared"], silence = _shared(taught, decision, promise, own, other)
    else:
        state["next_shared"], silence = given["shared"].apply("Identity"), None

    columns = decision.gesture * switched_on(sensitivity)
    readings = (decision.confidences @ taught.gestures).min(1) * [[1], [0], [0]]
    return Spotted(decision.report * columns, readings, silence, state)


def _shared(
    taught: Taught, decision: Decision, promise: Value, own: Fields, other: Fields
) -> tuple[Value, Value]:
    """What this hand tells the other, and `Spotted.silence`."""
    holds_both = decision.holds * decision.both
    under_way = ((promise * taught.both).apply("ReduceMax") > 0).as_float()
    silent_for = own["shared"].fields(taught.shared_fields)["silent_for"]
    silent_for = (silent_for - 1).max(under_way.max(holds_both) * _SILENCE_TICKS)
    news = {"claim": decision.claim * decision.both, "holds": holds_both, "silent_for": silent_for}
    shared = concat(*map({**own, **news}.__getitem__, taught.shared_fields)) * own["present"]
    return shared, silent_for.max(other["silent_for"]).apply("Sign")


def bias_of(taught: Taught, sensitivity: Value) -> Value:
    least = sensitivity.graph.input("side", (1, 2)) @ (taught.bias - SENSITIVITY_LOG_ODDS / 2)
    return least + sensitivity.reduce("Max") * SENSITIVITY_LOG_ODDS


def switched_on(sensitivity: Value) -> Value:
    """Every gesture competes, but only these fire, so leaving one out changes no other."""
    return (sensitivity > -0.5).as_float()


def follow(
    taught: Taught,
    matches: Value,
    bias: Value,
    given: Fields,
    other: Fields | None,
) -> tuple[Decision, Value]:
    """One tick's decision, with the next `FOLLOWING_STATE`, and what each match promises.

    There is no `other` hand to hear from unless a gesture takes both.
    """
    keyframes, first_axis = taught.templates.shape[1], matches.graph.integers(0)
    now, waiting = extend(given["paths"], matches, keyframes)
    began = from_earlier(given["path_starts"], keyframes)
    # What each sum so far would come to, were the rest of the gesture to match as well.
    promise = now * (keyframes / np.arange(1, keyframes + 1))[:, None] + bias
    evidence = Evidence(
        scores=promise.rows(-1),
        starts=began.rows(-1),
        partial=promise.rows(1).apply("ReduceMax", first_axis),
        holding=matches.apply("ReduceSum", first_axis) + bias,
    )
    decision = decide(taught, evidence, given, other["claim"] if other else None)
    # What has been decided must not match again, whichever hand decided it.
    way_back = (decision.gesture * decision.opens) @ (taught.undoing * _WAY_BACK_TICKS)
    # A pose that the way back ends in stays barred for as long as the hand rests in it.
    resting = (evidence.holding > -RELEASE).where(taught.poses * RELEASE_TICKS, 0)
    barred = (given["barred"] - 1).max(way_back).max(given["barred"].min(resting))
    if other and (halves := taught.poses * (1 - taught.both)).any():
        # So does each hand's own pose after a gesture of both, which it may outlast.
        together = (decision.holds * decision.both).max(other["holds"])
        barred = barred.max(together * (halves * RELEASE_TICKS))
    cleared = barred.apply("Sign").max(decision.holds)
    cleared = cleared.max(other["holds"]) if other else cleared
    state = {
        "next_barred": barred,
        "next_paths": now.max(waiting) * (1 - cleared),
        "next_path_starts": (now > waiting).where(began, given["path_starts"]) - 1,
    }
    return replace(decision, state=decision.state | state), promise


def _matches(graph: Graph, taught: Taught, own: Fields, other: Fields | None) -> Value:
    alone = int((1 - taught.both).sum())
    for_one, for_both = taught.whitening
    parts = [matches_of(own["vectors"] @ for_one, taught.templates[:alone])] if alone else []
    if other:
        # Each hand's space is the other's mirror image.
        apart = (other["centre"] * (-1, 1, 1) - own["centre"]) * other["present"]
        offset = (apart @ own["to_standard"]).reshape(1, 3)
        pair = {"hidden": own["hidden"], "partner": other["hidden"], "offset": offset}
        vectors = graph.include(taught.two_hands, pair)["vectors"]
        parts.append(matches_of(vectors @ for_both, taught.templates[alone:]))
    return concat(*parts)
