"""What training changes in a network, as plain tensors."""

import torch
from torch import Tensor, nn


def trainable(network: nn.Module) -> list[Tensor]:
    return [weight for weight in network.parameters() if weight.requires_grad]


def _changing(network: nn.Module) -> dict[str, Tensor]:
    stored = network.state_dict().keys()
    statistics = {name: buffer for name, buffer in network.named_buffers() if name in stored}
    return {name: weight for name, weight in network.named_parameters() if weight.requires_grad} | statistics


def weights_of(network: nn.Module, prefix: str = "") -> dict[str, Tensor]:
    """A copy, with tied weights once and frozen ones left out."""
    return {
        prefix + name: weight.detach().to("cpu", copy=True, memory_format=torch.contiguous_format)
        for name, weight in _changing(network).items()
    }


@torch.no_grad()
def set_weights(network: nn.Module, weights: dict[str, Tensor], prefix: str = "") -> None:
    for name, weight in _changing(network).items():
        weight.copy_(weights[prefix + name])
