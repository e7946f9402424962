"""Int8 stand-ins for a trained network's matrices.

Each layer's input has one fixed scale, measured beforehand, or else one for each token. A scale taken from the batch at
hand would make a sentence's translation depend on its neighbours.
"""

import copy
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from ungloss.nn.network import Network, Output, OwnNetwork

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


@torch.no_grad()
def quantise(network: Network, samples: Iterable[tuple[Tensor, Tensor]]) -> Network:
    """An int8 copy of the network, with input ranges measured on pairs of source and decoder tokens."""
    network = copy.deepcopy(network).cpu().eval()
    layers = {name: layer for name, layer in network.named_modules() if isinstance(layer, nn.Linear | Output)}
    is_own = isinstance(network, OwnNetwork)
    inputs = _measure_inputs(network, list(layers.values()), samples)
    for name, layer in layers.items():
        weight = layer.weight[: network.target_size] if layer is network.output else layer.weight
        low, high, energy = inputs[layer]
        network.set_submodule(
            name, Int8Linear(weight, layer.bias, low, high) if is_own else RowwiseInt8Linear(weight, layer.bias, energy)
        )
    source, target = network.source_embedding, network.target_embedding
    int8_source, int8_target = Int8Embedding(source.weight), Int8Embedding(target.weight[: network.target_size])
    for name, part in list(network.named_modules(remove_duplicate=False)):
        if part in (source, target):
            network.set_submodule(name, int8_target if name.startswith(("target", "decoder")) else int8_source)
    return network


def _measure_inputs(
    network: Network, layers: list[nn.Module], samples: Iterable[tuple[Tensor, Tensor]]
) -> dict[nn.Module, tuple[float, float, Tensor]]:
    """Each layer's lowest and highest input, and the sum of squares in each of its channels."""
    found = dict.fromkeys(layers, (0.0, 0.0, torch.full((1,), 1e-12)))

    def measure(layer: Any, inputs: tuple[Tensor]) -> None:
        (low, high, energy), values = found[layer], inputs[0].flatten(0, -2)
        found[layer] = min(low, float(values.min())), max(high, float(values.max())), energy + values.square().sum(0)

    for layer in layers:
        layer.register_forward_pre_hook(measure)
    for source, tokens in samples:
        network(source, tokens)
    return found
