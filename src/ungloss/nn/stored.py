"""The float network of a finished model."""

import copy

import onnx
import torch
from safetensors.torch import load
from torch import Tensor

from ungloss.config import chosen
from ungloss.inference.folder import Lengths, Member, ModelFolder
from ungloss.nn.building import build_network
from ungloss.nn.network import Network
from ungloss.nn.weights import set_weights


def stored_network(folder: ModelFolder, member: Member) -> Network:
    """As it was trained. Translating needs `with_end_bias` too. A bundled model's weights are dequantised."""
    manifest = folder.manifest
    network = build_network(manifest.settings.network, folder.tokenizer(), member.direction == "reverse").eval()
    if member.weights in manifest.checksums:
        set_weights(network, load(folder.read(member.weights)))
        return network
    stored = {name: tensor for graph in member.graphs for name, tensor in _constants(folder.read(graph)).items()}
    with torch.no_grad():
        for name, weight in network.named_parameters(remove_duplicate=False):
            if (values := stored.get(name)) is not None:
                if values.dtype == torch.int8:
                    values = values * stored[f"{name.removesuffix('weight')}scales"][:, None]
                weight[: len(values)] = values
    return with_end_bias(network, manifest.lengths, member, -chosen(manifest.settings.search.end_bias))


def with_end_bias(network: Network, lengths: Lengths, member: Member, bias: float) -> Network:
    """A copy that is slower to end a sentence. In the weights, the bias works in any runtime."""
    if not bias or member.direction == "reverse":
        return network
    network = copy.deepcopy(network)
    network.output.bias.data[list(lengths.closing)] -= bias
    return network


def _constants(content: bytes) -> dict[str, Tensor]:
    graph = onnx.load_from_string(content).graph
    found = {each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in graph.initializer}
    for node in graph.node:  # The exporter keeps one of several equal tensors, and points the others' names to it.
        if node.op_type == "Identity" and node.input[0] in found:
            found[node.output[0]] = found[node.input[0]]
    return {name.removeprefix("network."): tensor for name, tensor in found.items()}
