"""The training loop, with checkpoints to resume from."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from handcue.errors import InputError
from handcue.gestures.decoder import DecoderSettings
from handcue.training.augment import Augmentation, augment
from handcue.training.batches import BATCH, Batches, Source
from handcue.training.network import Network
from handcue.training.targets import Vocabulary

_PEAK_RATE = 3e-3
_WEIGHT_DECAY = 0.1
_COVERAGE = 0.7


@dataclass(frozen=True)
class Lesson:
    """Everything that a network is trained on."""

    sources: Sequence[Source]
    vocabulary: Vocabulary
    augmentation: Augmentation
    decoder: DecoderSettings


class Trainer:
    """Each step depends only on the seed and its number, so a resumed run is the same run."""

    def __init__(self, label_count: int, seed: int, device: str) -> None:
        torch.manual_seed(seed)
        self.step = 0
        self._seed, self._device = seed, _open_device(device)
        self._dtype = _fastest_dtype(self._device)
        self.network = Network(label_count).to(self._device)
        weights = list(self.network.parameters())
        groups = [
            {"params": [w for w in weights if w.ndim > 1], "weight_decay": _WEIGHT_DECAY},
            {"params": [w for w in weights if w.ndim == 1], "weight_decay": 0.0},
        ]
        self._optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)

    def run(self, lesson: Lesson, steps: range, on_step: Callable[[float], None]) -> None:
        """Take what is left of `steps`, as one cycle of the learning rate."""
        batches = Batches(lesson.sources, lesson.vocabulary)
        self.network.train()
        while self.step < steps.stop:
            rng = np.random.default_rng([self._seed, self.step])
            torch.manual_seed(int(rng.integers(2**31)))
            motion, targets = batches.draw(rng)
            arrays = augment(motion, lesson.augmentation, rng), targets.values, targets.weights
            inputs, values, weights = (torch.from_numpy(a).to(self._device) for a in arrays)
            if self.step == 0:
                self.network.fit_input_scale(inputs)
            heads, _, _ = self.network(inputs, *self.network.initial_state(BATCH), self._dtype)
            loss = _loss(heads, values, weights)
            done = (self.step - steps.start + 0.5) / len(steps)
            for group in self._optimizer.param_groups:
                group["lr"] = _PEAK_RATE * min(done / 0.04, 0.5 + 0.5 * math.cos(math.pi * done))
            self._optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
            self._optimizer.step()
            self.step += 1
            on_step(loss.item())

    def tensors(self) -> dict[str, Tensor]:
        tensors = {f"network/{name}": value for name, value in self.network.state_dict().items()}
        for index, moments in self._optimizer.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": value for name, value in moments.items()}
        return tensors | {"progress/step": torch.tensor(self.step)}

    def restore(self, tensors: dict[str, Tensor]) -> None:
        groups: dict[str, dict[str, Tensor]] = {}
        for key, value in tensors.items():
            group, name = key.split("/")
            groups.setdefault(group, {})[name] = value
        self.step = int(groups.pop("progress")["step"])
        self.network.load_state_dict(groups.pop("network"))
        moments = {int(index): values for index, values in groups.items()}
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": moments})


def _loss(heads: Tensor, values: Tensor, weights: Tensor) -> Tensor:
    confidence, under_way = (
        functional.binary_cross_entropy_with_logits(
            heads[:, :, head], values[:, :, head], weights[:, :, head], reduction="sum"
        )
        for head in (0, 3)
    )
    timing, true_timing = heads[:, :, 1:3], values[:, :, 1:3]
    errors = functional.smooth_l1_loss(timing, true_timing, reduction="none", beta=0.03)
    # Cutting a gesture short costs more than overshooting, so spans widen where they are unsure.
    short = (timing < true_timing) ^ torch.tensor([[False], [True]], device=heads.device)
    errors = errors * torch.where(short, 2 * _COVERAGE, 2 * (1 - _COVERAGE))
    total = confidence + 0.5 * under_way + 1.5 * (errors * weights[:, :, 1:3]).sum()
    return total / (heads.shape[0] * heads.shape[1])


def _open_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"cannot use device {name!r}: {str(error).splitlines()[0]}") from error


def _fastest_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 is about twice as fast on processors that have it, and far slower on the rest."""
    native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32
