"""The causal network: dilated residual blocks that carry their own history."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from handcue.training.features import FEATURE_COUNT, Features

WIDTH = 96
DILATIONS = (1, 2, 4, 8, 16)
HEADS = 4
"""Confidence, time since the start, time since the end, and "under way", for training only."""


class Block(nn.Module):
    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(WIDTH)
        self.taps = nn.Linear(3 * WIDTH, WIDTH)
        self.mix = nn.Linear(WIDTH, WIDTH, bias=False)

    def forward(self, hidden: Tensor, history: Tensor) -> tuple[Tensor, Tensor]:
        step = self.dilation
        now = self.norm(hidden)
        known = torch.cat([history, now], -2)
        taps = torch.cat([known[..., : -2 * step, :], known[..., step:-step, :], now], -1)
        active = drop_channels(torch.relu(self.taps(taps)), 0.1, self.training)
        # One operator in the exported graph, where a product and a sum would be two.
        mixed = torch.addmm(hidden.flatten(0, -2), active.flatten(0, -2), self.mix.weight.T)
        return mixed.view_as(hidden), known[..., -2 * step :, :]


class Network(nn.Module):
    """Takes any number of ticks with the state after the ticks before them; zeros to begin."""

    scale: Tensor
    shift: Tensor

    def __init__(self, label_count: int) -> None:
        super().__init__()
        self.features = Features()
        self.register_buffer("scale", torch.ones(2 * FEATURE_COUNT))
        self.register_buffer("shift", torch.zeros(2 * FEATURE_COUNT))
        self.embed = nn.Linear(2 * FEATURE_COUNT, WIDTH)
        self.project = nn.Linear(WIDTH, WIDTH)
        self.blocks = nn.ModuleList(Block(dilation) for dilation in DILATIONS)
        self.norm = nn.LayerNorm(WIDTH)
        self.head = nn.Linear(WIDTH, HEADS * label_count)
        with torch.no_grad():
            self.head.weight *= 0.1
            # Any one gesture is rare, and starting from that saves many steps.
            self.head.bias.view(HEADS, -1)[:] = torch.tensor([[-4.0], [0.5], [0.0], [-4.0]])

    def initial_state(self, *batch: int) -> tuple[Tensor, Tensor]:
        previous = self.scale.new_zeros(*batch, 1, FEATURE_COUNT)
        return previous, self.scale.new_zeros(*batch, 2 * sum(DILATIONS), WIDTH)

    @torch.no_grad()
    def fit_input_scale(self, motion: Tensor) -> None:
        inputs, _ = self._inputs(motion, self.initial_state(len(motion))[0])
        inputs = inputs[:, 1:].flatten(0, 1)
        self.scale[:] = 0.5 / (inputs.std(0) + 1e-3)
        self.shift[:] = -inputs.mean(0) * self.scale

    def forward(
        self, motion: Tensor, previous: Tensor, history: Tensor, dtype: torch.dtype = torch.float32
    ) -> tuple[Tensor, Tensor, Tensor]:
        inputs, previous = self._inputs(motion, previous)
        # Bounded, so that a tracking glitch cannot swamp the rest.
        inputs = torch.tanh(inputs * self.scale + self.shift)
        inputs = drop_channels(inputs.to(dtype), 0.1, self.training)
        with torch.autocast(motion.device.type, dtype, enabled=dtype != torch.float32):
            hidden = self.project(torch.relu(self.embed(inputs)))
            histories = list(torch.split(history.to(dtype), [2 * d for d in DILATIONS], -2))
            for index, block in enumerate(self.blocks):
                hidden, histories[index] = block(hidden, histories[index])
            heads = self.head(self.norm(hidden))
        return heads.float().unflatten(-1, (HEADS, -1)), previous, torch.cat(histories, -2)

    def _inputs(self, motion: Tensor, previous: Tensor) -> tuple[Tensor, Tensor]:
        features = self.features(motion)
        before = torch.cat([previous, features], -2)[..., :-1, :]
        return torch.cat([features, features - before], -1), features[..., -1:, :]


def drop_channels(values: Tensor, rate: float, training: bool) -> Tensor:
    """Dropout with one mask for a whole clip: neighbouring ticks cannot then fill in the gaps."""
    if not training:
        return values
    return values * functional.dropout(torch.ones_like(values[..., :1, :]), rate)
