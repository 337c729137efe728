"""The causal network: dilated residual blocks that carry their own history."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from handcue.training.features import FEATURE_COUNT, Features

WIDTH = 96
DILATIONS = (1, 2, 4, 8, 16)
HEADS = 4
"""Confidence, time since the start, time since the end, and "under way", for training only."""


class Block(nn.Module):
    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(width)
        self.taps = nn.Linear(3 * width, width)
        self.mix = nn.Linear(width, width, bias=False)

    def forward(self, hidden: Tensor, history: Tensor, age: Tensor | None) -> tuple[Tensor, Tensor]:
        step = self.dilation
        now = self.norm(hidden)
        known = torch.cat([history, now], -2)
        older = _if_seen(known[..., : -2 * step, :], age, 2 * step)
        taps = torch.cat([older, _if_seen(known[..., step:-step, :], age, step), now], -1)
        active = drop_channels(torch.relu(self.taps(taps)), 0.1, self.training)
        # One operator in the exported graph, where a product and a sum would be two.
        mixed = torch.addmm(hidden.flatten(0, -2), active.flatten(0, -2), self.mix.weight.T)
        return mixed.view_as(hidden), known[..., -2 * step :, :]


class Trunk(nn.Module):
    """Takes any number of ticks with the state after the ticks before them; zeros to begin.

    In training, `age` counts the ticks since the hand appeared, so that it can do so in mid-stream.
    """

    scale: Tensor
    shift: Tensor

    def __init__(self, width: int, dilations: Sequence[int] = DILATIONS) -> None:
        super().__init__()
        self.history_sizes = [2 * dilation for dilation in dilations]
        self.features = Features()
        self.register_buffer("scale", torch.ones(2 * FEATURE_COUNT))
        self.register_buffer("shift", torch.zeros(2 * FEATURE_COUNT))
        self.embed = nn.Linear(2 * FEATURE_COUNT, width)
        self.project = nn.Linear(width, width)
        self.blocks = nn.ModuleList(Block(width, dilation) for dilation in dilations)
        self.norm = nn.LayerNorm(width)

    def initial_state(self, *batch: int) -> tuple[Tensor, Tensor]:
        previous = self.scale.new_zeros(*batch, 1, FEATURE_COUNT)
        return previous, self.scale.new_zeros(
            *batch, sum(self.history_sizes), self.project.in_features
        )

    @torch.no_grad()
    def fit_input_scale(self, motion: Tensor) -> None:
        nearness = torch.rand_like(motion[..., 0, :1])  # its whole range, which a batch may lack
        inputs, _ = self._inputs(motion, nearness, self.initial_state(len(motion))[0], None)
        inputs = inputs[:, 1:].flatten(0, 1)
        self.scale[:] = 0.5 / (inputs.std(0) + 1e-3)
        self.shift[:] = -inputs.mean(0) * self.scale

    def forward(
        self,
        motion: Tensor,
        nearness: Tensor,
        previous: Tensor,
        history: Tensor,
        age: Tensor | None = None,
        dtype: torch.dtype = torch.float32,
    ) -> tuple[Tensor, Tensor, Tensor]:
        inputs, previous = self._inputs(motion, nearness, previous, age)
        # Bounded, so that a tracking glitch cannot swamp the rest.
        inputs = torch.tanh(inputs * self.scale + self.shift)
        inputs = drop_channels(inputs.to(dtype), 0.1, self.training)
        with torch.autocast(motion.device.type, dtype, enabled=dtype != torch.float32):
            hidden = self.project(torch.relu(self.embed(inputs)))
            histories = list(torch.split(history.to(dtype), self.history_sizes, -2))
            for index, block in enumerate(self.blocks):
                hidden, histories[index] = block(hidden, histories[index], age)
            outputs = self.read_out(self.norm(hidden))
        return outputs.float(), previous, torch.cat(histories, -2)

    def read_out(self, hidden: Tensor) -> Tensor:
        return hidden

    def _inputs(
        self, motion: Tensor, nearness: Tensor, previous: Tensor, age: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        features = self.features(motion, nearness)
        before = _if_seen(torch.cat([previous, features], -2)[..., :-1, :], age, 1)
        return torch.cat([features, features - before], -1), features[..., -1:, :]


class Network(Trunk):
    def __init__(self, label_count: int, width: int = WIDTH) -> None:
        super().__init__(width)
        self.head = nn.Linear(width, HEADS * label_count)
        with torch.no_grad():
            self.head.weight *= 0.1
            # Any one gesture is rare, and starting from that saves many steps.
            self.head.bias.view(HEADS, -1)[:] = torch.tensor([[-4.0], [0.5], [0.0], [-4.0]])

    def read_out(self, hidden: Tensor) -> Tensor:
        heads: Tensor = self.head(hidden).unflatten(-1, (HEADS, -1))
        return heads


def _if_seen(earlier: Tensor, age: Tensor | None, lag: int) -> Tensor:
    return earlier if age is None else earlier * (age >= lag).to(earlier.dtype)[..., None]


def drop_channels(values: Tensor, rate: float, training: bool) -> Tensor:
    """Dropout with one mask for a whole clip: neighbouring ticks cannot then fill in the gaps."""
    if not training:
        return values
    return values * functional.dropout(torch.ones_like(values[..., :1, :]), rate)
