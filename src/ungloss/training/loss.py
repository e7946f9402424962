"""The training loss. Its gradient is written out, which saves autograd several passes over the vocabulary."""

from typing import Any

import torch
from torch import Tensor, nn

from ungloss.config import TrainingSettings
from ungloss.text.tokenizer import PAD


def training_loss(
    network: nn.Module, source: Tensor, previous: Tensor, target: Tensor, settings: TrainingSettings
) -> Tensor:
    """The mean for each target token."""
    passes = 2 if settings.consistency else 1
    scores = network(source.repeat(passes, 1), previous.repeat(passes, 1))
    apply: Any = SmoothedLoss.apply
    loss: Tensor = apply(scores, target.flatten(), settings.label_smoothing, settings.consistency or 0)
    return loss


class SmoothedLoss(torch.autograd.Function):
    """Cross-entropy with label smoothing.

    With `consistency`, the scores are those of two passes with different dropout, and their symmetric divergence is
    added: R-Drop (Liang et al. 2021).
    """

    @staticmethod
    def forward(context: Any, scores: Tensor, target: Tensor, smoothing: float, consistency: float) -> Tensor:
        present = (target != PAD).float()
        logs = scores.float().view(-1, len(target), scores.shape[1]).log_softmax(2)  # [passes, tokens, vocabulary]
        right = target.view(1, -1, 1).expand(len(logs), -1, 1)
        losses = -((1 - smoothing) * logs.gather(2, right)[..., 0] + smoothing * logs.mean(2)).mean(0)
        gradient = logs.softmax(2)
        if consistency:
            pull, gap = consistency / 2, logs[0].sub_(logs[1])
            first, second = gradient
            divergences = torch.linalg.vecdot(first, gap)[:, None], -torch.linalg.vecdot(second, gap)[:, None]
            losses += pull / 2 * (divergences[0] + divergences[1])[:, 0]
            difference = first - second
            first.addcmul_(first, gap - divergences[0], value=pull).add_(difference, alpha=pull)
            second.addcmul_(second, gap.add_(divergences[1]), value=-pull).sub_(difference, alpha=pull)
        gradient.sub_(smoothing / logs.shape[2]).scatter_add_(2, right, gradient.new_full(right.shape, smoothing - 1))
        weights = present / present.sum()
        context.kept = gradient, weights[:, None] / len(logs)
        return (losses * weights).sum()

    @staticmethod
    def backward(context: Any, outer: Tensor) -> tuple[Tensor, None, None, None]:
        gradient, weights = context.kept
        return gradient.mul_(weights * outer).flatten(0, 1), None, None, None
