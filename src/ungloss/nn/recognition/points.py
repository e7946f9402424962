"""The front end for keypoints: each group is a cue."""

import torch
from torch import Tensor, nn

_FARTHEST = 6.0  # In standard deviations. Beyond it, a point is an estimator's slip.


class PointModule(nn.Module):
    mean: Tensor
    spread: Tensor

    def __init__(self, feature_widths: list[int], width: int) -> None:
        super().__init__()
        self._feature_widths = feature_widths
        self.cue_widths = [max(width // len(feature_widths), 2)] * len(feature_widths)
        self.groups = nn.ModuleList(
            nn.Sequential(nn.Linear(before, after), nn.ReLU(), nn.Linear(after, after), nn.LayerNorm(after))
            for before, after in zip(feature_widths, self.cue_widths, strict=True)
        )
        self.register_buffer("mean", torch.zeros(sum(feature_widths)))
        self.register_buffer("spread", torch.ones(sum(feature_widths)))

    def forward(self, features: Tensor) -> tuple[Tensor, None]:
        """[frames, features], in and out. What is missing counts as average; other features say that it is missing."""
        standard = (features - self.mean) / self.spread
        parts = standard.masked_fill(standard.isnan(), 0).clamp(-_FARTHEST, _FARTHEST).split(self._feature_widths, 1)
        return torch.cat([group(part) for group, part in zip(self.groups, parts, strict=True)], 1), None
