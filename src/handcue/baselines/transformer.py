"""Group 1's method: a transformer labels each frame of a short window, and a state machine
finds where gestures begin and end."""

import enum
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from handcue.baselines.frames import INDEX_BASE, LITTLE_BASE, FrameDataset, varied
from handcue.baselines.framewise import focal_loss
from handcue.baselines.joint_rotations import joint_rotations
from handcue.baselines.method import Found, Method, Settings, Spotter
from handcue.baselines.windows import Recent
from handcue.training.loop import Trainer

_WINDOW = 10
_LEAD = 2  # earlier frames, for speed and acceleration
_CHECKED_WINDOWS, _NEEDED_WINDOWS, _QUIET_WINDOWS = 10, 5, 25
_MOTION_FEATURES, _DISTANCES = 240, 400


@dataclass(frozen=True)
class TransformerSettings(Settings):
    width: int
    hidden: int
    heads: int
    layers: int
    dropout: float
    variation: float


class Transformer(Method[TransformerSettings]):
    presets: ClassVar[dict[str, Any]] = {
        "cpu": TransformerSettings(5000, 128, 2e-3, 96, 192, 4, 2, dropout=0.0, variation=1.0),
        "paper": TransformerSettings(30_000, 32, 1e-4, 512, 1024, 8, 6, dropout=0.5, variation=0.0),
    }
    variants = ("distances", "motion", "hand-size")
    look_ahead = _WINDOW + _QUIET_WINDOWS
    mean: Tensor
    spread: Tensor
    positions: Tensor

    def __init__(
        self, labels: tuple[str, ...], settings: TransformerSettings, variant: str
    ) -> None:
        super().__init__(labels, settings, variant)
        count = _MOTION_FEATURES + _DISTANCES * (variant == "distances")
        self.register_buffer("mean", torch.zeros(count))
        self.register_buffer("spread", torch.ones(count))
        waves = torch.arange(_WINDOW)[:, None] / 1e4 ** torch.arange(0, 1, 2 / settings.width)
        self.register_buffer("positions", torch.stack([waves.sin(), waves.cos()], -1).flatten(1))
        self.embed = nn.Linear(count, settings.width)
        sizes = settings.width, settings.heads, settings.hidden, settings.dropout
        self.encoders = nn.Sequential(
            *(nn.TransformerEncoderLayer(*sizes, batch_first=True) for _ in range(settings.layers))
        )
        self.classifier = nn.Linear(settings.width, self.category_count)

    def features(self, frames: Tensor) -> Tensor:
        """(B, 12, 20, 3) gives the features of the last ten frames."""
        if self.variant == "hand-size":
            size = (frames[:, :, INDEX_BASE] - frames[:, :, LITTLE_BASE]).norm(dim=-1).mean(1)
            frames = frames / size.clamp(min=1e-6)[:, None, None, None]
        speed, now = frames.diff(dim=1), frames[:, _LEAD:]
        spread, mean = torch.std_mean(now, (1, 2), keepdim=True)
        parts = [(now - mean) / (spread + 1e-6), joint_rotations(now)[..., :3]]
        parts += [speed[:, 1:], speed.diff(dim=1)]
        if self.variant == "distances":
            parts.append(torch.cdist(now, now, compute_mode="donot_use_mm_for_euclid_dist"))
        return torch.cat([part.flatten(2) for part in parts], -1)

    def forward(self, features: Tensor) -> Tensor:
        inputs = ((features - self.mean) / self.spread).clamp(-6, 6)
        return self.classifier(self.encoders(self.embed(inputs) + self.positions))

    def fit(self, data: FrameDataset, trainer: Trainer) -> None:
        settings, offsets = self.settings, np.arange(-_LEAD, _WINDOW) - _WINDOW // 2
        evenly = np.linspace(0, len(data.frames) - 1, 2000).astype(np.intp)
        sample = self.features(data.frames[data.rows(evenly, offsets)])
        self.mean[:], self.spread[:] = sample.mean((0, 1)), sample.std((0, 1)) + 1e-6

        def loss(rng: np.random.Generator) -> Tensor:
            _, start, stop = rng.choice(data.gestures, settings.batch).T
            anywhere = rng.integers(len(data.frames), size=settings.batch)
            anchors = np.where(
                rng.random(settings.batch) < 0.85, anywhere, rng.integers(start, stop)
            )
            rows = data.rows(anchors, offsets)
            features = self.features(varied(data.frames[rows], rng, settings.variation))
            with trainer.autocast():
                logits = self(features)
            categories = torch.tensor(data.categories[rows[:, _LEAD:]], device=logits.device)
            return focal_loss(logits, categories, gamma=2)

        trainer.run(loss, settings.steps, settings.rate, weight_decay=0.05)

    def spotter(self) -> Spotter:
        return _Machine(self)


class _State(enum.Enum):
    WAITING = enum.auto()
    CHECKING_START = enum.auto()
    UNDER_WAY = enum.auto()
    CHECKING_END = enum.auto()


class _Machine(Spotter):
    def __init__(self, method: Transformer) -> None:
        self._method, self._recent = method, Recent(_LEAD + _WINDOW)
        self._back = torch.arange(_LEAD + _WINDOW).flip(0)
        self._state = _State.WAITING
        self._votes: list[int] = []
        self._start = self._end = self._windows = self._hits = 0

    def feed(self, frames: Tensor) -> list[Found]:
        ends = self._recent.add(frames)
        logits = self._method(self._method.features(self._recent.windows(ends, self._back)))
        labelled = zip(ends, logits.argmax(-1).tolist(), strict=True)
        return [found for now, categories in labelled for found in self._step(now, categories)]

    def flush(self) -> list[Found]:
        confirmed = self._state in (_State.UNDER_WAY, _State.CHECKING_END)
        return self._decide(self._recent.count - 1) if confirmed else []

    def _step(self, now: int, categories: list[int]) -> list[Found]:
        marked = [now - _WINDOW + 1 + place for place, one in enumerate(categories) if one]
        if self._state is _State.WAITING:
            if not marked:
                return []
            self._state, self._start, self._votes = _State.CHECKING_START, max(marked[0], 0), []
            self._windows = self._hits = 0
        self._windows += 1
        if marked:
            self._votes += filter(None, categories)
            self._end, self._hits = max(marked[-1], self._start), self._hits + 1
        if self._state is _State.CHECKING_START:
            if self._hits >= _NEEDED_WINDOWS and (not marked or self._windows == _CHECKED_WINDOWS):
                self._state, self._windows = _State.UNDER_WAY if marked else _State.CHECKING_END, 0
            elif self._windows == _CHECKED_WINDOWS:
                self._state = _State.WAITING
        elif marked:
            self._state, self._windows = _State.UNDER_WAY, 0
        elif self._windows < _QUIET_WINDOWS:
            self._state = _State.CHECKING_END
        else:
            return self._decide(now)
        return []

    def _decide(self, now: int) -> list[Found]:
        self._state, counts = _State.WAITING, np.bincount(self._votes)
        share = counts.max() / counts.sum()
        return [Found(int(counts.argmax()), self._start, self._end, now, float(share))]
