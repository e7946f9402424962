"""Int8 stand-ins for a trained network's matrices.

Each layer's input has one fixed scale, measured beforehand. Scales taken from the batch at hand would make a
sentence's translation depend on its neighbours.
"""

import copy
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from ungloss.nn.network import Network, Output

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


class Int8Embedding(nn.Module):
    def __init__(self, weight: Tensor) -> None:
        super().__init__()
        self.weight, self.scales = map(nn.Buffer, _quantise_rows(weight))

    def forward(self, tokens: Tensor) -> Tensor:
        return self.weight[tokens].float() * self.scales[tokens].unsqueeze(-1)


@torch.no_grad()
def quantise(network: Network, samples: Iterable[tuple[Tensor, Tensor]]) -> Network:
    """An int8 copy of the network, with input ranges measured on pairs of source and decoder tokens."""
    network = copy.deepcopy(network).cpu().eval()
    layers = {name: layer for name, layer in network.named_modules() if isinstance(layer, nn.Linear | Output)}
    ranges = dict.fromkeys(layers.values(), (0.0, 0.0))

    def measure(layer: Any, inputs: tuple[Tensor]) -> None:
        low, high = inputs[0].aminmax()
        ranges[layer] = min(ranges[layer][0], float(low)), max(ranges[layer][1], float(high))

    for layer in layers.values():
        layer.register_forward_pre_hook(measure)
    for source, tokens in samples:
        network(source, tokens)
    for name, layer in layers.items():
        network.set_submodule(name, Int8Linear(layer.weight[: len(layer.bias)], layer.bias, *ranges[layer]))
    source_table, target_table = network.source_embedding.weight, network.target_embedding.weight
    network.set_submodule("source_embedding", Int8Embedding(source_table))
    network.set_submodule("target_embedding", Int8Embedding(target_table[: network.target_size]))
    return network
