"""Group 3's Temporal Shift Gesture Recognizer: dense layers that borrow features from the past."""

import itertools
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from handcue.baselines.framewise import INPUTS, Framewise, FramewiseSettings

_SHIFT = 5


class _ShiftNode(nn.Module):
    def __init__(self, inputs: int, outputs: int, first: bool) -> None:
        super().__init__()
        self.halves = [inputs // 2, inputs - inputs // 2]
        self.activation = torch.tanh if first else torch.relu
        self.shifted = nn.Linear(inputs, outputs)
        self.residual = nn.Linear(inputs, outputs, bias=False)
        self.norm = nn.BatchNorm1d(outputs)

    def forward(self, features: Tensor, past: Tensor | None) -> tuple[Tensor, Tensor]:
        """`past` is the first half of the last five frames' features."""
        moving, staying = features.split(self.halves, -1)
        known = torch.cat(
            [moving[:, :1].expand(-1, _SHIFT, -1) if past is None else past, moving], 1
        )
        shifted = self.shifted(torch.cat([known[:, :-_SHIFT], staying], -1))
        mixed = self.activation(shifted) + self.activation(self.residual(features))
        return self.norm(mixed.flatten(0, 1)).view_as(mixed), known[:, -_SHIFT:]


class _Network(nn.Module):
    def __init__(self, widths: tuple[int, ...], category_count: int) -> None:
        super().__init__()
        self.nodes = nn.ModuleList(
            _ShiftNode(inputs, outputs, first=index == 0)
            for index, (inputs, outputs) in enumerate(itertools.pairwise((INPUTS, *widths)))
        )
        self.classifier = nn.Linear(widths[-1], category_count)

    def forward(self, hidden: Tensor, state: list[Tensor] | None) -> tuple[Tensor, list[Tensor]]:
        next_state = []
        for index, node in enumerate(self.nodes):
            hidden, past = node(hidden, state and state[index])
            next_state.append(past)
        return self.classifier(hidden), next_state


class Tsgr(Framewise):
    presets: ClassVar[dict[str, Any]] = {
        "cpu": FramewiseSettings(
            4000,
            24,
            4e-3,
            (96,) * 8,
            3,
            chunk=128,
            variation=1.0,
            relative=True,
            bridge=40,
            shortest=8,
        ),
        "paper": FramewiseSettings(
            20_000,
            10,
            2e-4,
            (256,) * 10,
            15,
            chunk=256,
            variation=0.0,
            relative=False,
            bridge=0,
            shortest=1,
        ),
    }

    def new_network(self) -> nn.Module:
        return _Network(self.settings.widths, self.category_count)
