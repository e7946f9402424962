"""A network as two ONNX graphs: the encoder, and one cached step of the decoder."""

import io
import warnings
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ungloss.inference.folder import Member
from ungloss.nn.int8 import quantise
from ungloss.nn.layers import Seating
from ungloss.nn.network import Network, Tensors
from ungloss.text.tokenizer import BOS, EOS
from ungloss.training.batches import Pair, collate, group


class _Part(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network


class _Encoder(_Part):
    def forward(self, source: Tensor) -> Tensors:
        memory, cache = self.network.encode(source)
        return [part.clone() for part in memory + cache]


class _Step(_Part):
    def forward(
        self, tokens: Tensor, position: Tensor, seated: Tensor, seats: Tensor, memory: Tensors, cache: Tensors
    ) -> Tensors:
        scores, attention, cache = self.network.decode(tokens, position, memory, cache, Seating(seated, seats))
        return [scores.log_softmax(1), attention, *cache]


def quantised(network: Network, member: Member, pairs: Sequence[Pair]) -> Network:
    """An int8 copy, with the ranges that its layers meet on these pairs."""
    batches = map(collate, group(pairs if member.direction == "forward" else [pair.reversed() for pair in pairs], 2000))
    return quantise(network, ((torch.from_numpy(batch.source), torch.from_numpy(batch.previous)) for batch in batches))


@torch.no_grad()
def export_graphs(network: Network) -> tuple[bytes, bytes]:
    source, tokens, position = torch.full((3, 5), EOS), torch.full((3, 1), BOS), torch.tensor([1])
    memory, cache = network.encode(source)
    cache = network.decode(tokens, position, memory, cache, Seating())[2]
    state = {
        f"{name}{n}": part for name, parts in (("memory", memory), ("cache", cache)) for n, part in enumerate(parts)
    }
    results = ["scores", "attention", *(f"next_cache{n}" for n in range(len(cache)))]
    free_axes = {name: list(range(part.dim())) for name, part in state.items()}
    encoder = trace(_Encoder(network), (source,), ["source"], list(state), {"source": [0, 1], **free_axes})
    next_axes = {f"next_{name}": axes for name, axes in free_axes.items() if name.startswith("cache")}
    step_axes = {name: [0] for name in ("tokens", "seated", "seats", "scores")} | free_axes | next_axes
    example = tokens, position, torch.arange(3).repeat_interleave(2), torch.arange(3) * 2, memory, cache
    inputs = ["tokens", "position", "seated", "seats", *state]
    step = trace(_Step(network), example, inputs, results, step_axes | {"attention": [0, 1, 2, 3]})
    return encoder, step


def trace(
    module: nn.Module, example: tuple[object, ...], inputs: list[str], outputs: list[str], axes: dict[str, list[int]]
) -> bytes:
    graph = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # Tracing warns of each constant; tests compare the results.
        # The tracing exporter takes a fraction of a second, and keeps a GRU's length free; torch.export does neither.
        torch.onnx.export(
            module.eval(),
            example,
            graph,  # type: ignore[arg-type]
            input_names=inputs,
            output_names=outputs,
            dynamic_axes=axes,
            opset_version=17,
            do_constant_folding=False,
            dynamo=False,
        )
    return graph.getvalue()
