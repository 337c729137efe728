"""A network's history, shifted by one tick with few operators.

For any number of ticks, a network joins its history to the new rows and slices the result. For one
tick it is known where each row goes, so each such value can be gathered in one step.
"""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np

from handcue.graph.protos import protos

_Row = tuple[str, int]
"""A row of a state, or the only row of a value that the network computes."""
_ROW_AXES = (0, -2)


def for_one_tick(model_file: bytes, state: Mapping[str, Sequence[int]]) -> bytes:
    model = protos.ModelProto.FromString(model_file)
    graph, nodes = model.graph, list(model.graph.node)
    rows = _trace(graph, state)
    needed = {name for node in nodes if node.output[0] not in rows for name in node.input}
    needed = rows.keys() & {*needed, *(output.name for output in graph.output)}
    del graph.node[:]
    for node in nodes:
        if node.output[0] not in rows:
            graph.node.append(node)
        for name in filter(needed.__contains__, node.output):
            _gather(graph, name, rows[name], state)
    content: bytes = model.SerializeToString()
    return content


def _gather(
    graph: protos.GraphProto, name: str, rows: list[_Row], state: Mapping[str, Sequence[int]]
) -> None:
    sources = list(dict.fromkeys(source for source, _ in rows))
    known = [(source, row) for source in sources for row in range(state.get(source, [1])[0])]
    if known == rows and len(sources) == 1:
        graph.node.add(op_type="Identity", input=sources, output=[name])
        return
    if len(sources) > 1:
        joined = graph.node.add(op_type="Concat", input=sources, output=[f"{name}_rows"])
        joined.attribute.add(name="axis", type=protos.AttributeProto.INT, i=0)
        sources = joined.output
    order = graph.initializer.add(
        name=f"{name}_order",
        data_type=protos.TensorProto.INT64,
        dims=[len(rows)],
        int64_data=map(known.index, rows),
    )
    graph.node.add(op_type="Gather", input=[*sources, order.name], output=[name])


def _trace(graph: protos.GraphProto, state: Mapping[str, Sequence[int]]) -> dict[str, list[_Row]]:
    """The rows of each state, and of each value that only rearranges them."""
    integers = {
        constant.name: np.frombuffer(constant.raw_data, "<i8").tolist()
        for constant in graph.initializer
        if constant.data_type == protos.TensorProto.INT64
    }
    rows = {name: [(name, row) for row in range(shape[0])] for name, shape in state.items()}
    for node in (node for node in graph.node if rows.keys() & node.input):
        axis = next((given.i for given in node.attribute if given.name == "axis"), 0)
        first, settings = rows.get(node.input[0], []), [integers.get(i, []) for i in node.input[1:]]
        if node.op_type == "Concat" and axis in _ROW_AXES:
            rows[node.output[0]] = [row for i in node.input for row in rows.get(i, [(i, 0)])]
        elif node.op_type == "Split" and axis in _ROW_AXES:
            bounds = itertools.pairwise([0, *itertools.accumulate(settings[0])])
            rows |= {name: first[a:b] for name, (a, b) in zip(node.output, bounds, strict=True)}
        elif node.op_type == "Slice" and settings[2:] in ([[0], [1]], [[-2], [1]]):
            rows[node.output[0]] = first[settings[0][0] : settings[1][0]]
    return rows
