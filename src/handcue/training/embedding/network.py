"""The embedding's networks. Two run at each tick, and two when a gesture is taught."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from handcue.training.network import DILATIONS, Trunk

WIDTH, SIZE, KEYFRAMES = 128, 64, 4
_DILATIONS = DILATIONS[:-1]
"""With a recognizer's longer memory, a gesture looks different after another, or after itself."""
_OFFSET_SCALES = (3.0, 12.0)  # per metre: for how far apart hands are, and for where they touch
_SALIENCE_WIDTH, _SALIENCE_DILATIONS = 64, (1, 3, 9)
_USUAL_TICKS = 20
_USUAL_COSINE, _COSINE_RANGE = 0.72, 0.18  # of a threshold


class OneHand(nn.Module):
    """Causal. Each tick's vector says what the hand is doing, in the light of what it just did."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk, self.head = Trunk(WIDTH, _DILATIONS), nn.Linear(WIDTH, SIZE)

    def forward(
        self, motion: Tensor, previous: Tensor, history: Tensor, dtype: torch.dtype = torch.float32
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        # How near a camera the hand is has no bearing on which gesture it makes.
        nearness = motion[..., 0, :1] * 0
        hidden, *state = self.trunk(motion, nearness, previous, history, None, dtype)
        return self.head(hidden), hidden, state[0], state[1]


class TwoHands(nn.Module):
    """From both hands' hidden state at one tick. `partner` is zeros while that hand is lost."""

    def __init__(self) -> None:
        super().__init__()
        self.place = nn.Linear(3 * len(_OFFSET_SCALES), WIDTH)
        self.mix, self.head = nn.Linear(3 * WIDTH, 2 * WIDTH), nn.Linear(2 * WIDTH, SIZE)
        scales = torch.cat([torch.eye(3) * scale for scale in _OFFSET_SCALES], 1)
        self.scales: Tensor
        self.register_buffer("scales", scales, persistent=False)

    def forward(self, hidden: Tensor, partner: Tensor, offset: Tensor) -> Tensor:
        place = 3 * self.place(torch.tanh(offset @ self.scales)).relu()
        vectors: Tensor = self.head(self.mix(torch.cat([hidden, partner, place], -1)).relu())
        return vectors


class Attention(nn.Module):
    """Looks over a whole example, and says which ticks make each of its keyframes.

    Each tick gets a salience, and the keyframes divide the total into equal parts, in order.
    """

    def __init__(self) -> None:
        super().__init__()
        self.first, self.head = nn.Linear(SIZE, _SALIENCE_WIDTH), nn.Linear(_SALIENCE_WIDTH, 1)
        self.layers = nn.ModuleList(
            nn.Linear(5 * _SALIENCE_WIDTH, _SALIENCE_WIDTH) for _ in _SALIENCE_DILATIONS
        )

    def forward(self, vectors: Tensor, inside: Tensor) -> Tensor:
        """(..., keyframes, ticks), from (..., ticks, size) and ones at the example's ticks."""
        hidden, ticks = self.first(vectors) * inside, vectors.shape[-2]
        for layer, step in zip(self.layers, _SALIENCE_DILATIONS, strict=True):
            padded = functional.pad(hidden, (0, 0, 2 * step, 2 * step))
            taps = [padded[..., tap * step : tap * step + ticks, :] for tap in range(5)]
            hidden = (hidden + layer(torch.cat(taps, -1)).relu()) * inside
        salience = (self.head(hidden) + 1e4 * (inside - 1)).mT.log_softmax(-1)
        done = salience.exp().cumsum(-1) - salience.exp() / 2
        middles = torch.arange(KEYFRAMES, device=vectors.device)[:, None] + 0.5
        return (salience - 3 * (done * KEYFRAMES - middles) ** 2).softmax(-1)


class Calibration(nn.Module):
    """Turns a gesture's mean keyframes into a template, whose matches sum to log odds.

    The offset is its threshold. It is learnt against other gestures and real conversation, so it
    is stricter for a gesture that is like everyday movement.
    """

    def __init__(self) -> None:
        super().__init__()
        self.hidden = nn.Linear(KEYFRAMES * SIZE, 64)
        self.head = nn.Linear(64 + KEYFRAMES + 3, 1)
        self.log_scale = nn.Parameter(torch.tensor(0.0))

    def forward(self, keyframes: Tensor, ticks: Tensor, count: Tensor) -> tuple[Tensor, Tensor]:
        """`ticks` is the time from the first keyframe to the last, and `count` the number of
        examples in the mean. Each is (..., 1)."""
        lengths = torch.linalg.vector_norm(keyframes, dim=-1, keepdim=True) + 1e-6
        directions, scale = keyframes / lengths, 20 * self.log_scale.exp()
        hidden = self.hidden(4 * directions.flatten(-2)).relu()
        # A mean of several is longer the more they agree. One alone says nothing about that.
        several = (count - 1).clamp(max=1)
        agreement = 8 * (lengths[..., 0] - 0.8) * several
        known = torch.cat([hidden, agreement, several, 2 / count, ticks / _USUAL_TICKS], -1)
        # Bounded, or vectors would crowd together under a threshold that follows them.
        cosine = _USUAL_COSINE + _COSINE_RANGE * torch.tanh(self.head(known) / 5)
        return directions * (scale / KEYFRAMES), -cosine * scale


class Embedding(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.one_hand, self.two_hands = OneHand(), TwoHands()
        self.attention, self.calibration = Attention(), Calibration()
