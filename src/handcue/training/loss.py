"""The recognizer's loss: on each tick, on each window, and on the worst false readings."""

import torch
from torch import Tensor
from torch.nn import functional

from handcue.hand.motion import Motion
from handcue.training.targets import Targets

_WINDOW_WEIGHT = 20  # in ticks: about what a gesture with boundaries counts for
_SMOOTHING_TICKS = 3  # the decoder needs about this many in a row to fire
_STRETCH_TICKS = 40
_NEVER = -30.0  # a logit


def spotting_loss(
    heads: Tensor, targets: Targets, peak_weight: float, coverage: float
) -> tuple[Tensor, Motion]:
    """The loss, and each tick's highest confidence in a label that does not apply."""
    values, weights = (
        torch.from_numpy(a).to(heads.device) for a in (targets.values, targets.weights)
    )
    logits, under_way = heads[:, :, 0], heads[:, :, 3]
    total = _cross_entropy(logits, values[:, :, 0], weights[:, :, 0])
    total += 0.5 * _cross_entropy(under_way, values[:, :, 3], weights[:, :, 3])
    total += 1.5 * _timing_error(heads[:, :, 1:3], values[:, :, 1:3], weights[:, :, 1:3], coverage)

    padded = functional.pad(logits, (0, 0, _SMOOTHING_TICKS - 1, 0))
    smooth = padded.unfold(1, _SMOOTHING_TICKS, 1).mean(-1)
    if targets.windows:
        total += _WINDOW_WEIGHT * _missed_windows(smooth, targets)

    quiet = weights[:, :, 0] * (1 - values[:, :, 0])
    false = torch.where(quiet > 0, smooth, _NEVER)
    peaks, ticks = false.unflatten(1, (-1, _STRETCH_TICKS)).max(2, keepdim=True)
    trust = quiet.unflatten(1, (-1, _STRETCH_TICKS)).gather(2, ticks)
    total += peak_weight * (functional.softplus(peaks) * trust).sum()
    return total / logits[..., 0].numel(), false.detach().amax(2).sigmoid().cpu().numpy()


def _cross_entropy(logits: Tensor, values: Tensor, weights: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, values, weights, reduction="sum")


def _timing_error(timing: Tensor, truth: Tensor, weights: Tensor, coverage: float) -> Tensor:
    errors = functional.smooth_l1_loss(timing, truth, reduction="none", beta=0.03)
    short = (timing < truth) ^ torch.tensor([[False], [True]], device=timing.device)
    return (errors * torch.where(short, 2 * coverage, 2 * (1 - coverage)) * weights).sum()


def _missed_windows(logits: Tensor, targets: Targets) -> Tensor:
    """Multiple-instance learning: only a window's best tick has to be sure."""
    rows, columns, ticks = zip(*targets.windows, strict=True)
    inside = torch.zeros(len(rows), logits.shape[1], dtype=torch.bool, device=logits.device)
    for window, own in enumerate(ticks):
        inside[window, own] = True
    peaks = torch.where(inside, logits[list(rows), :, list(columns)], _NEVER).amax(1)
    return functional.softplus(-peaks).sum()
