"""The tick graph's pieces for many ticks at once, which is several times faster for a whole file.

The network between them takes any number of ticks as it is.
"""

import numpy as np

from handcue.graph.builder import INTEGER, Graph, Value, concat
from handcue.graph.decoder import decode, thresholds
from handcue.graph.matching import matches_of
from handcue.graph.preprocessing import preprocess
from handcue.graph.settings import (
    DECODER_STATE_ROWS,
    FOLLOWING_STATE,
    PREPROCESSING_STATE,
    Network,
    Taught,
)
from handcue.graph.taught import bias_of, follow, switched_on
from handcue.hand.motion import MOTION_SHAPE


class _ManyTicks:
    def previous(self, values: Value, last: Value) -> Value:
        return concat(last, values, axis=0).rows(0, -1)

    def newest(self, values: Value) -> Value:
        return values.rows(-1)

    def decaying_sum(self, decay: Value, added: Value, last: Value) -> Value:
        """Each step doubles the ticks that a row has summed, so a thousand take ten steps."""
        graph = last.graph
        # `last` becomes a first row that keeps nothing from before it.
        first = concat(graph.constant([[0]]), last)
        rows = concat(first, concat(decay, added), axis=0)
        ones = concat(graph.constant([[0]]), decay * 0 + 1, axis=0).reshape(-1)
        numbers = ones.apply("CumSum", graph.constant(0, INTEGER))

        def parts(rows: Value) -> list[Value]:
            bounds = (0, 1), (1, 2**31 - 1)
            return [rows.apply("Slice", *map(rows.graph.integers, (*b, 1))) for b in bounds]

        def step(rows: Value, reach: Value) -> list[Value]:
            earlier = rows.take((Value(rows.graph, numbers.name) - reach).max(0))
            (decay, total), (earlier_decay, earlier_total) = parts(rows), parts(earlier)
            return [concat(decay * earlier_decay, total + decay * earlier_total)]

        reaches = graph.constant(2.0 ** np.arange(31))
        reaches = reaches.apply("Compress", reaches < numbers.rows(-1) + 1)
        return parts(graph.scan(step, [rows], reaches)[0])[1].rows(1)


def preprocessing_graph(rate: float) -> Graph:
    graph = Graph()
    state = {name: graph.input(name, shape) for name, shape in PREPROCESSING_STATE.items()}
    hand = preprocess(graph, "ticks", state, rate, _ManyTicks())
    graph.output("motion", hand["motion"], ("ticks", *MOTION_SHAPE))
    graph.output("nearness", hand["nearness"], ("ticks", 1))
    graph.output("centre", hand["centre"], ("ticks", 3))
    graph.output("to_standard", hand["to_standard"], ("ticks", 3, 3))
    for name, shape in PREPROCESSING_STATE.items():
        graph.output(f"next_{name}", hand[f"next_{name}"], shape)
    return graph


def decoder_graph(network: Network) -> Graph:
    """For any number of bursts side by side. Each follows the label in one of the `columns`."""
    graph, labels, settings = Graph(), network.labels, network.decoder
    threshold = thresholds(graph.input("sensitivity", (len(labels),)), labels, settings)
    threshold = threshold.take(graph.input("columns", ("bursts",)))

    def step(state: Value, reading: Value) -> tuple[Value, ...]:
        outer = Value(state.graph, threshold.name)
        state, gestures = decode(state, reading, outer, settings, network.rate)
        return state, state, gestures

    first = graph.input("decoder", (DECODER_STATE_ROWS, "bursts"))
    _, states, gestures = graph.scan(step, [first], graph.input("readings", ("ticks", 3, "bursts")))
    graph.output("states", states, ("ticks", DECODER_STATE_ROWS, "bursts"))
    graph.output("gestures", gestures, ("ticks", 4, "bursts"))
    return graph


def taught_graph(taught: Taught) -> Graph:
    """For gestures of one hand, which need nothing from the other."""
    graph, count = Graph(), taught.gestures.shape[1]
    state = {name: graph.input(name, taught.state[name]) for name in taught.batch_state}
    motion = graph.input("motion", ("ticks", *MOTION_SHAPE))
    embedded = graph.include(taught.one_hand, {"motion": motion, **state})
    sensitivity = graph.input("sensitivity", (count,))
    bias = bias_of(taught, sensitivity)

    def step(*values: Value) -> list[Value]:
        given = dict(zip((*FOLLOWING_STATE, "matches", "motion", "present"), values, strict=True))
        body = given["matches"].graph
        decision, _ = follow(taught, given["matches"], Value(body, bias.name), given, None)
        carried = (decision.state[f"next_{name}"] for name in FOLLOWING_STATE)
        return [*carried, decision.report, decision.gesture]

    rows = matches_of(embedded["vectors"] @ taught.whitening[0], taught.templates, -1), motion
    first, present = [state[n] for n in FOLLOWING_STATE], graph.input("present", ("ticks", 1, 1))
    *last, reports, gestures = graph.scan(step, first, *rows, present)
    graph.output("gestures", reports * gestures * switched_on(sensitivity), ("ticks", 4, count))
    carried = embedded | {f"next_{n}": own for n, own in zip(FOLLOWING_STATE, last, strict=True)}
    for name in state:
        graph.output(f"next_{name}", carried[f"next_{name}"], taught.state[name])
    return graph
