"""Optimisers and learning-rate schedules."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

from ungloss.config import TrainingSettings, chosen
from ungloss.nn.network import Output
from ungloss.nn.weights import trainable

# Odd quintics that, in turn, drive singular values towards 1. The first steps of Amsel et al. (2025) are the steepest.
_POLYNOMIALS = ((8.205, -22.902, 16.461), (4.067, -2.861, 0.518), (3.909, -2.823, 0.525))


class Muon(torch.optim.Optimizer):
    """Momentum, made nearly orthogonal, at the scale of Adam's updates so that both share one learning rate.

    PyTorch's own takes one matrix at a time, and always in bfloat16, which is very slow where that is emulated.
    """

    def __init__(self, matrices: list[Tensor], weight_decay: float, dtype: torch.dtype) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        super().__init__([{"params": group} for group in by_shape.values()], {"lr": 0.0})
        self.weight_decay, self.dtype = weight_decay, dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            matrices = group["params"]
            gradients = torch.stack([matrix.grad for matrix in matrices])
            state = self.state[matrices[0]]
            if not state:
                state["momentum"] = torch.zeros_like(gradients)
            state["momentum"].lerp_(gradients, 0.05)
            # A convolution's kernel counts as a matrix, with a row for each output channel.
            updates = _orthogonalise(gradients.lerp_(state["momentum"], 0.95).to(self.dtype).flatten(2))
            torch._foreach_mul_(matrices, 1 - group["lr"] * self.weight_decay)
            size = 0.2 * max(updates.shape[1:]) ** 0.5
            torch._foreach_add_(matrices, updates.float().view_as(gradients).unbind(), alpha=-group["lr"] * size)


def _orthogonalise(matrices: Tensor) -> Tensor:
    tall = matrices.shape[1] > matrices.shape[2]
    matrices = matrices / (torch.linalg.vector_norm(matrices, dim=(1, 2), keepdim=True) * 1.02 + 1e-7)
    for first, second, third in _POLYNOMIALS:
        gram = matrices.mT @ matrices if tall else matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=second, alpha=third)
        polynomial.diagonal(dim1=1, dim2=2).add_(first)
        matrices = matrices @ polynomial if tall else polynomial @ matrices
    return matrices


def build_optimisers(network: nn.Module, settings: TrainingSettings) -> list[torch.optim.Optimizer]:
    tables = {part.weight for part in network.modules() if isinstance(part, nn.Embedding | Output)}
    weights = trainable(network)
    hidden = [
        each
        for each in weights
        if settings.optimizer == "muon" and each not in tables and each.dim() > 1 and 1 < len(each) < each.numel()
    ]
    rest = [each for each in weights if not any(each is matrix for matrix in hidden)]
    groups: list[dict[str, Any]] = [
        {"params": [each for each in rest if each.dim() > 1], "weight_decay": settings.weight_decay},
        {"params": [each for each in rest if each.dim() == 1], "weight_decay": 0.0},
    ]
    adam = torch.optim.AdamW(groups, betas=settings.betas, eps=1e-9, fused=True)
    dtype = torch.bfloat16 if settings.precision == "bfloat16" else torch.float32
    return [adam, Muon(hidden, settings.weight_decay, dtype)] if hidden else [adam]


def learning_rate(settings: TrainingSettings, width: int | None, step: int) -> float:
    """The rate for an update, counted from 1."""
    rate = chosen(settings.learning_rate)
    if settings.schedule == "noam":
        return float(rate * chosen(width) ** -0.5 * min(step**-0.5, step * settings.warmup_steps**-1.5))
    steps = chosen(settings.steps)
    warmup = min(settings.warmup_steps, steps // 5 + 1)
    return rate * min(step / warmup, (steps + 1 - step) / (steps + 1 - warmup))
