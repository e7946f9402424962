"""A trained network in int8."""

import copy
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from ungloss.nn.linear import Int8Embedding, Int8Linear, RowwiseInt8Linear
from ungloss.nn.network import Network, Output, OwnNetwork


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
