"""A model's float networks, made ready for another runtime."""

import torch
from torch import nn

from ungloss.config import chosen
from ungloss.inference.folder import Member, ModelFolder
from ungloss.nn.layers import MASKED
from ungloss.nn.network import Network
from ungloss.nn.stored import stored_network, with_end_bias
from ungloss.nn.transformer import Transformer


def translating_network(folder: ModelFolder, member: Member) -> Network:
    manifest = folder.manifest
    network = stored_network(folder, member).requires_grad_(False)
    return with_end_bias(network, manifest.lengths, member, chosen(manifest.settings.search.end_bias))


def one_table_transformer(folder: ModelFolder, member: Member) -> Transformer:
    """It scores every row of its embedding table, since only equal matrices are stored once. No new row can win."""
    network = translating_network(folder, member)
    assert isinstance(network, Transformer)
    output, spare = network.output, len(network.target_embedding.weight) - network.target_size
    output.bias = nn.Parameter(torch.cat([output.bias, torch.full((spare,), MASKED)]), requires_grad=False)
    if not network.settings.tie_output:
        output.weight = nn.Parameter(nn.functional.pad(output.weight, (0, 0, 0, spare)), requires_grad=False)
    return network
