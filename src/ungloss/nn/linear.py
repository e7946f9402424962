"""Int8 stand-ins for a trained network's matrices.

Each layer's input has one fixed scale, measured beforehand, or else one for each token. A scale taken from the batch at
hand would make a sentence's translation depend on its neighbours.
"""

from typing import Any

import torch
from torch import Tensor, nn

# Seven bits: without VNNI instructions, x86 sums pairs of products in 16 bits, and full weights would overflow.
_WEIGHT_LIMIT = 63


def _quantise_rows(weight: Tensor) -> tuple[Tensor, Tensor]:
    scales = weight.detach().abs().amax(1).clamp(min=1e-8) / _WEIGHT_LIMIT
    return (weight.detach() / scales[:, None]).round().to(torch.int8), scales


class _IntegerProduct(torch.autograd.Function):
    @staticmethod
    def forward(
        _: Any, values: Tensor, step: Tensor, zero: Tensor, weight: Tensor, scales: Tensor, bias: Tensor
    ) -> Tensor:
        levels = ((values / step).round() + zero).clamp(0, 255) - zero
        return levels @ weight.float().T * (step * scales) + bias

    @staticmethod
    def symbolic(graph: Any, values: Any, step: Any, zero: Any, weight: Any, scales: Any, bias: Any) -> Any:
        levels = graph.op("QuantizeLinear", values, step, zero)
        # The file keeps rows, so that tied matrices are stored once; ONNX Runtime transposes them as it loads.
        columns = graph.op("Transpose", weight, perm_i=[1, 0])
        weight_zero = graph.op("Constant", value_t=torch.tensor(0, dtype=torch.int8))
        product = graph.op(
            "com.microsoft::MatMulIntegerToFloat", levels, columns, step, scales, zero, weight_zero, bias
        )
        rank = values.type().dim() or 2
        return product.setType(bias.type().with_sizes([None] * (rank - 1) + bias.type().sizes()))


class Int8Linear(nn.Module):
    def __init__(self, weight: Tensor, bias: Tensor, low: float, high: float) -> None:
        super().__init__()
        self.weight, self.scales = map(nn.Buffer, _quantise_rows(weight))
        self.bias = nn.Buffer(bias.detach())
        step = max(high - low, 1e-6) / 255
        self.step = nn.Buffer(torch.tensor(step))
        self.zero = nn.Buffer(torch.tensor(round(-low / step), dtype=torch.uint8))

    def forward(self, values: Tensor) -> Any:
        apply: Any = _IntegerProduct.apply
        return apply(values, self.step, self.zero, self.weight, self.scales, self.bias)


class RowwiseInt8Linear(Int8Linear):
    """For pretrained networks, in which a few tokens and channels have values hundreds of times the usual size.

    Each token gets a scale of its own, and each channel's size is shared out between the input and the weights (Xiao et
    al. 2023). `energy` is each channel's sum of squares on some samples.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None, energy: Tensor) -> None:
        balance = ((energy / energy.mean() + 1e-4) / (weight.square().mean(0) + 1e-8)) ** 0.25
        super().__init__(weight * balance, torch.zeros(len(weight)), -128 / 127, 1)
        self.evening = nn.Buffer(1 / balance)
        self.offset = None if bias is None else nn.Buffer(bias.detach())

    def forward(self, values: Tensor) -> Any:
        rows = values.reshape(-1, int(self.weight.shape[1])) * self.evening
        largest = rows.abs().amax(1, keepdim=True) + 1e-8
        product = super().forward(rows / largest) * largest
        return (product if self.offset is None else product + self.offset).view(*values.shape[:-1], len(self.scales))


class Int8Embedding(nn.Module):
    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.weight, self.scales = map(nn.Buffer, _quantise_rows(weight))

    def forward(self, tokens: Tensor) -> Tensor:
        return self.weight[tokens].float() * self.scales[tokens].unsqueeze(-1)


def together(values: Tensor, *layers: Any) -> list[Tensor]:
    """Several layers on one input. In int8 they are one product, since each has a fixed cost that rivals its work."""
    if type(layers[0]) is not Int8Linear:
        return [layer(values) for layer in layers]
    joined = (torch.cat([getattr(layer, name) for layer in layers]) for name in ("weight", "scales", "bias"))
    apply: Any = _IntegerProduct.apply
    product = apply(values, layers[0].step, layers[0].zero, *joined)
    return list(product.split([int(layer.bias.shape[0]) for layer in layers], dim=1))
