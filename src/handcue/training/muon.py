"""The Muon optimizer of Jordan et al. 2024, scaled to AdamW's step size as by Liu et al. 2025.

PyTorch's own always works in bfloat16. On a processor without it, a step takes over twice as long.
"""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM = 0.95
_POLYNOMIAL = 3.4445, -4.775, 2.0315  # of x, x**3 and x**5; it drives each singular value to 1
_ITERATIONS = 5
_ADAMW_RMS = 0.2


def hidden_matrices(network: nn.Module) -> list[Tensor]:
    """Those that Muon suits: not the heads, whose rows are separate outputs."""
    return [w for name, w in network.named_parameters() if w.ndim == 2 and "head" not in name]


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Sequence[Tensor], dtype: torch.dtype) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": 0.0})
        self._dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for matrix in (matrix for matrix in group["params"] if matrix.grad is not None):
            momentum = self.state[matrix].setdefault("momentum_buffer", torch.zeros_like(matrix))
            ahead = matrix.grad.lerp(momentum.lerp_(matrix.grad, 1 - _MOMENTUM), _MOMENTUM)
            size = group["lr"] * _ADAMW_RMS * math.sqrt(max(matrix.shape))
            matrix *= 1 - group["lr"] * group["weight_decay"]
            matrix.add_(_orthogonalized(ahead.to(self._dtype)), alpha=-size)


def _orthogonalized(matrix: Tensor) -> Tensor:
    """By Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalized(matrix.T).T
    linear, cubic, quintic = _POLYNOMIAL
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(_ITERATIONS):
        square = matrix @ matrix.T
        higher = square.addmm(square, square, beta=cubic, alpha=quintic)
        matrix = matrix.addmm(higher, matrix, beta=linear)
    return matrix
