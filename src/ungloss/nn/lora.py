"""Low-rank adapters (Hu et al. 2021), through `peft`."""

from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from torch import nn


def add_adapters(network: nn.Module, rank: int) -> None:
    """Freeze the network, and put an adapter beside each linear layer."""
    layers = [name for name, part in network.named_modules() if isinstance(part, nn.Linear)]
    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=layers), network)


def merge_adapters(network: nn.Module) -> None:
    """Leave plain layers, which run as fast as the base model's."""
    for name, part in list(network.named_modules()):
        if isinstance(part, LoraLayer):
            part.merge()
            network.set_submodule(name, part.get_base_layer())
