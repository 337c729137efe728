"""Writing an ONNX graph as arithmetic."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from handcue.graph.protos import protos

type Operand = Value | ArrayLike
type Shape = Sequence[int | str]
TINY = 1e-9  # keeps a divisor above zero
_OPSET, _IR_VERSION = 18, 8
_FLOAT, INTEGER = protos.TensorProto.FLOAT, protos.TensorProto.INT64
_DTYPES: dict[int, str] = {_FLOAT: "<f4", INTEGER: "<i8"}
_ATTRIBUTES = {int: ("INT", "i"), float: ("FLOAT", "f"), protos.GraphProto: ("GRAPH", "g")}


def _operator(kind: str, swapped: bool = False) -> Callable[[Value, Operand], Value]:
    def apply(value: Value, other: Operand) -> Value:
        return value.graph.add(kind, *((other, value) if swapped else (value, other)))

    return apply


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor in a graph. Numbers and arrays beside it become float32 constants."""

    graph: Graph
    name: str

    __add__, __sub__, __mul__ = _operator("Add"), _operator("Sub"), _operator("Mul")
    __truediv__, __matmul__ = _operator("Div"), _operator("MatMul")
    __rsub__, __rtruediv__ = _operator("Sub", swapped=True), _operator("Div", swapped=True)
    __gt__, __lt__ = _operator("Greater"), _operator("Less")
    __and__, __or__, __xor__ = _operator("And"), _operator("Or"), _operator("Xor")
    max, min = _operator("Max"), _operator("Min")

    def __invert__(self) -> Value:
        return self.apply("Not")

    def apply(self, kind: str, *others: Operand, **attributes: Any) -> Value:
        return self.graph.add(kind, self, *others, **attributes)

    def where(self, true: Operand, false: Operand) -> Value:
        return self.apply("Where", true, false)

    def as_float(self) -> Value:
        return self.apply("Cast", to=_FLOAT)

    def ramp(self, zero_at: float, one_at: float) -> Value:
        """From 0 to 1 along a straight line, and level beyond."""
        slope = 1 / (one_at - zero_at)
        return self.apply("HardSigmoid", alpha=slope, beta=-zero_at * slope)

    def reshape(self, *shape: int) -> Value:
        return self.apply("Reshape", self.graph.integers(*shape))

    def reduce(self, kind: str) -> Value:
        """Along the last axis, which stays. `kind` is ONNX's, such as "Sum" or "L2"."""
        return self.apply(f"Reduce{kind}", self.graph.integers(-1))

    def split(self, *sizes: int, axis: int = -1) -> list[Value]:
        parts = [self, self.graph.integers(*sizes)]
        return self.graph.node("Split", parts, len(sizes), axis=axis)

    def fields(self, sizes: Mapping[str, int]) -> dict[str, Value]:
        """A row's parts by name."""
        return dict(zip(sizes, self.split(*sizes.values()), strict=True))

    def take(self, indices: Value) -> Value:
        """The rows at these whole numbers."""
        return self.apply("Gather", indices.apply("Cast", to=INTEGER))

    def rows(self, start: int, stop: int = 2**31 - 1) -> Value:
        return self.apply("Slice", self.graph.integers(start), self.graph.integers(stop))


def concat(*values: Value, axis: int = -1) -> Value:
    return values[0].apply("Concat", *values[1:], axis=axis)


class Graph:
    def __init__(self, numbers: Iterator[int] | None = None) -> None:
        self._graph = protos.GraphProto(name="handcue")
        self._numbers = numbers or itertools.count()
        self._constants: dict[bytes, str] = {}

    def input(self, name: str, shape: Shape) -> Value:
        self._graph.input.append(_described(name, shape))
        return Value(self, name)

    def output(self, name: str, value: Value, shape: Shape) -> None:
        """`value` must come from an operator, and takes this name. Use it no more afterwards."""
        for names in (own for node in self._graph.node for own in (node.input, node.output)):
            if value.name in names:
                names[:] = [name if old == value.name else old for old in names]
        self._graph.output.append(_described(name, shape))

    def constant(self, values: ArrayLike, kind: int = _FLOAT) -> Value:
        array = np.asarray(values, _DTYPES[kind])
        return self._stored(
            protos.TensorProto(data_type=kind, dims=array.shape, raw_data=array.tobytes())
        )

    def integers(self, *values: int) -> Value:
        return self.constant(values, INTEGER)

    def node(
        self, kind: str, inputs: Sequence[Operand], outputs: int, **attributes: Any
    ) -> list[Value]:
        given = [(i if isinstance(i, Value) else self.constant(i)).name for i in inputs]
        names = [self._name() for _ in range(outputs)]
        node = self._graph.node.add(op_type=kind, input=given, output=names)
        for name, value in attributes.items():
            label, field = _ATTRIBUTES[type(value)]
            node.attribute.add(name=name, type=label, **{field: value})
        return [Value(self, name) for name in names]

    def add(self, kind: str, *inputs: Operand, **attributes: Any) -> Value:
        return self.node(kind, inputs, 1, **attributes)[0]

    def include(self, model_file: bytes, inputs: Mapping[str, Value]) -> dict[str, Value]:
        """Another graph's outputs by name. Inputs that it does not take are ignored."""
        other, prefix = protos.ModelProto.FromString(model_file).graph, self._name()
        given = {"": "", **{taken.name: inputs[taken.name].name for taken in other.input}}

        def renamed(name: str) -> str:
            return given.get(name, f"{prefix}_{name}")

        used = {name for node in other.node for name in node.input}
        given |= {c.name: self._stored(c).name for c in other.initializer if c.name in used}
        for node in other.node:
            node.input[:], node.output[:] = map(renamed, node.input), map(renamed, node.output)
            node.ClearField("name")
        self._graph.node.extend(other.node)
        return {output.name: Value(self, renamed(output.name)) for output in other.output}

    def scan(
        self, step: Callable[..., Sequence[Value]], states: Sequence[Value], *sequences: Value
    ) -> list[Value]:
        """Calls `step(*states, *rows)` for each row of the sequences. It returns the next states
        and its outputs; this returns the last states and each output's rows. Not for an export."""
        body = Graph(self._numbers)
        arguments = [Value(body, body._name()) for _ in (*states, *sequences)]
        results = [value.apply("Identity") for value in step(*arguments)]
        for listed, values in ((body._graph.input, arguments), (body._graph.output, results)):
            listed.extend(protos.ValueInfoProto(name=value.name) for value in values)
        settings = {"body": body._graph, "num_scan_inputs": len(sequences)}
        return self.node("Scan", [*states, *sequences], len(results), **settings)

    def to_bytes(self, notes: Mapping[str, str] | None = None) -> bytes:
        model = protos.ModelProto(ir_version=_IR_VERSION, graph=self._graph)
        model.opset_import.add(domain="", version=_OPSET)
        for key, value in (notes or {}).items():
            model.metadata_props.add(key=key, value=value)
        content: bytes = model.SerializeToString()
        return content

    def _stored(self, tensor: protos.TensorProto) -> Value:
        """Equal constants are one, so a runtime can see that two networks share their features."""
        tensor.ClearField("name")
        if (content := tensor.SerializeToString()) not in self._constants:
            tensor.name = self._constants[content] = self._name()
            self._graph.initializer.append(tensor)
        return Value(self, self._constants[content])

    def _name(self) -> str:
        return f"t{next(self._numbers)}"


def _described(name: str, shape: Shape) -> protos.ValueInfoProto:
    info = protos.ValueInfoProto(name=name)
    info.type.tensor_type.elem_type = _FLOAT
    for size in shape:
        info.type.tensor_type.shape.dim.add(
            **{"dim_param" if isinstance(size, str) else "dim_value": size}
        )
    return info
