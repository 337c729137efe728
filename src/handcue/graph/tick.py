"""The recognizer: preprocessing, a network and the decoder as one graph for one tick.

It has no control flow, and only operators that Unity runs. docs/graph.md is its contract.
"""

from handcue.graph.builder import Graph, Value
from handcue.graph.decoder import decode, thresholds
from handcue.graph.preprocessing import preprocess
from handcue.graph.settings import Network
from handcue.graph.shifts import for_one_tick
from handcue.hand.motion import MOTION_SHAPE


class _OneTick:
    def previous(self, values: Value, last: Value) -> Value:
        return last

    def newest(self, values: Value) -> Value:
        return values

    def decaying_sum(self, decay: Value, added: Value, last: Value) -> Value:
        return last * decay + added


def tick_graph(network: Network) -> Graph:
    graph, shapes, count = Graph(), network.whole_state, len(network.labels)
    state = {name: graph.input(name, shape) for name, shape in shapes.items()}
    hand = preprocess(graph, 1, state, network.rate, _OneTick())
    outputs = graph.include(for_one_tick(network.file, network.state), hand | state)
    reading = outputs["readings"].reshape(3, count)
    sensitivity = graph.input("sensitivity", (count,))
    threshold = thresholds(sensitivity, network.labels, network.decoder)
    outputs["next_decoder"], gestures = decode(
        state["decoder"], reading, graph.constant(1), threshold, network.decoder, network.rate
    )
    graph.output("gestures", gestures, (4, count))
    graph.output("readings", reading, (3, count))
    graph.output("motion", hand["motion"], (1, *MOTION_SHAPE))
    for name, shape in shapes.items():
        graph.output(f"next_{name}", (hand | outputs)[f"next_{name}"], shape)
    return graph
