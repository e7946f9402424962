"""A BiLSTM that gives CTC scores."""

import torch
from torch import Tensor, nn

from ungloss.nn.layers import Dropout


class Head(nn.Module):
    """Two one-way LSTMs: packed sequences are several times slower on the CPU, and do not export to ONNX."""

    def __init__(self, width: int, labels: int, dropout: float) -> None:
        super().__init__()
        self.onward, self.backward = (nn.LSTM(width, width // 2, batch_first=True) for _ in range(2))
        self.dropout = Dropout(dropout)
        self.output = nn.Linear(width // 2 * 2, labels)

    def forward(self, steps: Tensor, lengths: Tensor | None) -> Tensor:
        """[clips, time, width] -> [clips, time, labels]"""
        backward = _reversed(self.backward(_reversed(steps, lengths))[0], lengths)
        scores: Tensor = self.output(self.dropout(torch.cat([self.onward(steps)[0], backward], 2)))
        return scores


def _reversed(steps: Tensor, lengths: Tensor | None) -> Tensor:
    """Padding stays at the end, where it reaches no real step."""
    if lengths is None:
        return steps.flip(1)
    order = (lengths[:, None] - 1 - torch.arange(steps.shape[1], device=steps.device)) % steps.shape[1]
    return steps.gather(1, order[..., None].expand_as(steps))
