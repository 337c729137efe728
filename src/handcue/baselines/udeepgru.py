"""Group 3's uDeepGRU: a feature layer, stacked one-way GRUs and a small classifier."""

import itertools
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from handcue.baselines.framewise import INPUTS, Framewise, FramewiseSettings


class _Network(nn.Module):
    def __init__(self, widths: tuple[int, ...], category_count: int) -> None:
        super().__init__()
        self.features = nn.Linear(INPUTS, widths[0])
        self.encoder = nn.ModuleList(
            nn.GRU(inputs, outputs, batch_first=True)
            for inputs, outputs in itertools.pairwise(widths)
        )
        self.classifier = nn.Sequential(
            nn.Linear(widths[-1], widths[-1]), nn.ReLU(), nn.Linear(widths[-1], category_count)
        )

    def forward(self, inputs: Tensor, state: list[Tensor] | None) -> tuple[Tensor, list[Tensor]]:
        hidden, next_state = torch.tanh(self.features(inputs)).float(), []
        # A recurrent step is too small to gain from bfloat16.
        with torch.autocast(inputs.device.type, enabled=False):
            for index, layer in enumerate(self.encoder):
                hidden, last = layer(hidden, state and state[index])
                next_state.append(last)
        return self.classifier(hidden), next_state


class UDeepGru(Framewise):
    presets: ClassVar[dict[str, Any]] = {
        "cpu": FramewiseSettings(
            2000,
            32,
            4e-3,
            (128, 96, 64),
            3,
            chunk=96,
            variation=1.0,
            relative=True,
            bridge=40,
            shortest=8,
        ),
        "paper": FramewiseSettings(
            20_000,
            10,
            2e-4,
            (512, 512, 512, 256, 256, 128),
            10,
            chunk=256,
            variation=0.0,
            relative=False,
            bridge=0,
            shortest=1,
        ),
    }

    def new_network(self) -> nn.Module:
        return _Network(self.settings.widths, self.category_count)
