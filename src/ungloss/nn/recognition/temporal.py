"""The temporal multi-cue module of STMC (Zhou et al. 2020)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ungloss.nn.layers import Dropout

_KERNEL = 5


class TemporalBlock(nn.Module):
    """The intra-cue path keeps the cues apart. The inter-cue path joins its own past with a projection of theirs."""

    def __init__(self, cue_widths: list[int], joint_width: int, width: int, pool: int, dropout: float) -> None:
        super().__init__()
        self.pool, self.dropout = pool, Dropout(dropout)
        self.cue_widths = [max(width // len(cue_widths), 2)] * len(cue_widths)
        self.intra = nn.ModuleList(
            nn.Conv1d(before, after, _KERNEL, padding=_KERNEL // 2)
            for before, after in zip(cue_widths, self.cue_widths, strict=True)
        )
        self.inter = nn.Conv1d(joint_width, width // 2, _KERNEL, padding=_KERNEL // 2)
        self.projection = nn.Conv1d(sum(self.cue_widths), width // 2, 1)

    def forward(self, cues: list[Tensor], joint: Tensor, lengths: Tensor | None) -> tuple[list[Tensor], Tensor]:
        """All are [clips, channels, time], with zeros after each clip's length, which `pool` must divide."""
        apart = torch.cat([convolve(cue) for convolve, cue in zip(self.intra, cues, strict=True)], 1).relu()
        joint = torch.cat([self.inter(joint), self.projection(apart)], 1).relu()
        return list(self._pooled(apart, lengths).split(self.cue_widths, 1)), self._pooled(joint, lengths)

    def _pooled(self, values: Tensor, lengths: Tensor | None) -> Tensor:
        if lengths is not None:
            values = values * (torch.arange(values.shape[2], device=values.device) < lengths[:, None, None])
        dropped: Tensor = self.dropout(functional.max_pool1d(values, self.pool) if self.pool > 1 else values)
        return dropped
