"""The tick graph's pieces for many ticks at once, which is several times faster for a whole file.

The network between them takes any number of ticks as it is.
"""

from handcue.graph.builder import Graph, Value, concat
from handcue.graph.decoder import decode, thresholds
from handcue.graph.preprocessing import preprocess
from handcue.graph.settings import PREPROCESSING_STATE, Network
from handcue.hand.motion import MOTION_SHAPE


class _ManyTicks:
    def previous(self, values: Value, last: Value) -> Value:
        return concat(last, values, axis=0).rows(0, -1)

    def newest(self, values: Value) -> Value:
        return values.rows(-1)

    def decaying_sum(self, decay: Value, added: Value, last: Value) -> Value:
        def step(total: Value, decay: Value, added: Value) -> list[Value]:
            return [total * decay + added] * 2

        return last.graph.scan(step, last.reshape(-1), decay, added)[1]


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
    graph, count, shape = Graph(), len(network.labels), network.whole_state["decoder"]
    threshold = thresholds(graph.input("sensitivity", (count,)), network.labels, network.decoder)

    def step(state: Value, reading: Value, wait: Value) -> tuple[Value, Value]:
        outer = Value(state.graph, threshold.name)
        return decode(state, reading, wait, outer, network.decoder, network.rate)

    sequences = graph.input("readings", ("ticks", 3, count)), graph.input("waits", ("ticks",))
    state, gestures = graph.scan(step, graph.input("decoder", shape), *sequences)
    graph.output("gestures", gestures, ("ticks", 4, count))
    graph.output("next_decoder", state, shape)
    return graph
