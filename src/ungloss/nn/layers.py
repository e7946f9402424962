"""Small parts that the networks share."""

import functools
from typing import NamedTuple

import torch
from torch import Tensor, nn

MASKED = -1e4  # Added to an attention score to remove it; finite in every precision.
_POOL_SIZE = 1 << 22


@functools.cache
def _mask_pool(rate: float, dtype: torch.dtype) -> Tensor:
    kept = torch.rand(_POOL_SIZE, generator=torch.Generator().manual_seed(0)) >= rate
    return (kept / (1 - rate)).to(dtype)


class Dropout(nn.Dropout):
    """Drawing a mask is slow on the CPU, so there each one is a random slice of a pool that was drawn once."""

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.p:
            return values
        size = values.numel()
        if not values.is_cpu or size > _POOL_SIZE * 3 // 4:
            return super().forward(values)
        start = int(torch.randint(_POOL_SIZE - size, ()))
        return values * _mask_pool(self.p, values.dtype)[start : start + size].view(values.shape)


class Seating(NamedTuple):
    """Sentences have different numbers of hypotheses, but read their memory as a grid. None: they form one already."""

    seated: Tensor | None = None  # The row in each seat.
    seats: Tensor | None = None  # Each row's seat.

    def seat(self, rows: Tensor) -> Tensor:
        return rows if self.seated is None else rows.index_select(0, self.seated)

    def unseat(self, grid: Tensor) -> Tensor:
        return grid if self.seats is None else grid.index_select(0, self.seats)


def sinusoids(positions: Tensor, width: int) -> Tensor:
    """[positions] -> [positions, width]: sines, then cosines."""
    rates = 10000 ** -(torch.arange(0, width, 2, device=positions.device) / width)
    angles = positions.float().unsqueeze(1) * rates
    return torch.cat([angles.sin(), angles.cos()], dim=1)


def attend(
    queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, scale: float | None = None
) -> tuple[Tensor, Tensor]:
    """Scaled dot-product attention on [batch, heads, length, head width]: the mixed values, and the weights."""
    scores = queries @ keys.transpose(2, 3) * (scale or float(queries.shape[3]) ** -0.5)
    scores = scores if mask is None else scores + mask.to(scores.dtype)
    if scores.requires_grad and scores.is_cpu:  # There, softmax over a short last axis is several times slower.
        weights = scores.movedim(3, 0).contiguous().softmax(0).movedim(0, 3).contiguous()
    else:
        weights = scores.softmax(3)
    return weights @ values, weights
