"""A trained network as one ONNX file."""

import copy
import logging
import warnings

import onnx
import torch
from torch import Tensor, nn

from handcue.gestures.model import INPUTS, METADATA_KEY, OUTPUTS, ModelInfo
from handcue.gestures.motion import MOTION_SHAPE
from handcue.training.network import Network


class _Streaming(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, motion: Tensor, previous: Tensor, history: Tensor) -> tuple[Tensor, ...]:
        heads, previous, history = self.network(motion, previous, history)
        logits, timing, _ = torch.split(heads, [1, 2, 1], 1)
        return torch.cat([torch.sigmoid(logits), timing], 1), previous, history


def export(network: Network, info: ModelInfo) -> bytes:
    network = copy.deepcopy(network).cpu()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _Streaming(network).eval(),
            (torch.zeros(40, *MOTION_SHAPE), *network.initial_state()),
            input_names=INPUTS,
            output_names=OUTPUTS,
            dynamic_shapes=({0: torch.export.Dim("ticks")}, None, None),
            opset_version=18,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    # The exporter notes source paths, which have no place in a file that gets shared.
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info):
        part.ClearField("metadata_props")
    onnx.helper.set_model_props(model, {METADATA_KEY: info.to_json()})
    content: bytes = model.SerializeToString()
    return content
