"""Each network as one LiteRT file, with an encoder and a cached step for each of two fixed lengths."""

from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from ungloss.config import MAX_TOKENS
from ungloss.inference.folder import Member, ModelFolder
from ungloss.nn.layers import MASKED, Seating
from ungloss.nn.transformer import Transformer
from ungloss.progress import note, without_native_logs
from ungloss.text.tokenizer import BOS, EOS
from ungloss.training.exporting.networks import one_table_transformer

# Of the source and of the cache. The first is quick and fits nearly any sentence, and the second fits every line.
# The weights are shared, but their int8 scales are not: a third length would add a tenth to a small model.
_LENGTHS = (48, MAX_TOKENS)
_MOST_ROWS = 8
_NOWHERE = StringIO()  # It stays open, because a library that is imported in silence keeps the stream that it found.


class _ScatterAsProduct(TorchFunctionMode):
    """LiteRT cannot run the pointer's `scatter_add`. A step has one sentence, so all of its rows scatter alike."""

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is not Tensor.scatter_add:
            return function(*args, **kwargs or {})
        scores, _, tokens, shares = args
        return scores + shares @ (tokens[0, :, None] == torch.arange(scores.shape[1])).float()


class _PlacesFromInput(TorchFunctionMode):
    """The converter stores all that follows from constants, such as megabytes of tables for the source's places."""

    def __init__(self, source: Tensor) -> None:
        super().__init__()
        self._zero = source[0, :1].clamp(max=0)  # No token is negative, but it cannot know that.

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = function(*args, **kwargs or {})
        return result + self._zero if function is torch.arange else result


class _Encoder(nn.Module):
    def __init__(self, network: Transformer) -> None:
        super().__init__()
        self.network = network

    def forward(self, source: Tensor) -> dict[str, Tensor]:
        with _PlacesFromInput(source):
            return _named("memory", self.network.encode(source.long())[0])


class _Step(nn.Module):
    def __init__(self, network: Transformer) -> None:
        super().__init__()
        self.network = network

    def forward(self, tokens: Tensor, position: Tensor, **state: Tensor) -> dict[str, Tensor]:
        memory, cache = ([state[name] for name in state if name.startswith(kind)] for kind in ("memory", "cache"))
        with _ScatterAsProduct():
            scores, attention, grown = self.network.decode(tokens.long(), position, memory, cache, Seating())
        windows = [new if new.shape == old.shape else new[:, :, 1:] for old, new in zip(cache, grown, strict=True)]
        scores = scores[:, : self.network.target_size].log_softmax(1)
        return {
            "scores": scores,
            "attention": attention[0].mean(0).view(len(tokens), -1, attention.shape[3]).mean(1),
        } | _named("next_cache", windows)


def runtime_files(folder: ModelFolder, precision: str) -> dict[str, bytes]:
    return {member.flatbuffer: _converted(folder, member, precision) for member in folder.manifest.members}


@torch.no_grad()
def _converted(folder: ModelFolder, member: Member, precision: str) -> bytes:
    network = one_table_transformer(folder, member)
    network.fixed_cache = True
    # The converter would fold the last norm's gains into the output layer, which would then differ from the table.
    network.output.register_forward_pre_hook(lambda _, given: given[0].clamp(min=MASKED))
    rows = min(folder.manifest.settings.search.beam, _MOST_ROWS)
    note(f"Converting the network {member.name} to LiteRT, which is slow.")
    with without_native_logs(), redirect_stdout(_NOWHERE), redirect_stderr(_NOWHERE):
        import litert_torch
        from ai_edge_quantizer import Quantizer, recipe

        converter = litert_torch.Converter()
        for length in _LENGTHS:
            source = torch.full((1, length), EOS, dtype=torch.int32)
            converter.add_signature(f"encode_{length}", _Encoder(network).eval(), sample_kwargs={"source": source})
            converter.add_signature(f"step_{length}", _Step(network).eval(), None, _step_inputs(network, source, rows))
        content = converter.convert().model_content()
        if precision == "int8":  # Each row of an input gets a scale of its own, so no samples are needed.
            content = Quantizer(bytearray(content), recipe.dynamic_wi8_afp32()).quantize().quantized_model
        return _compacted(content)


def _compacted(content: bytes) -> bytes:
    """Equal weights once, and no names for inner tensors: each signature would add its own."""
    from ai_edge_litert.tools import flatbuffer_utils

    model = flatbuffer_utils.read_model_from_bytearray(content)
    first_with: dict[bytes, int] = {}
    for graph in model.subgraphs:
        for number, tensor in enumerate(graph.tensors):
            if number not in (*graph.inputs, *graph.outputs):
                tensor.name = b""
            if (data := model.buffers[tensor.buffer].data) is not None:
                tensor.buffer = first_with.setdefault(bytes(data), tensor.buffer)
    used = {*first_with.values(), *(entry.buffer for entry in model.metadata or ())}
    for number, buffer in enumerate(model.buffers):
        buffer.data = np.frombuffer(buffer.data, np.uint8) if number in used and buffer.data is not None else None
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model))


def _step_inputs(network: Transformer, source: Tensor, rows: int) -> dict[str, Any]:
    memory, first_cache = network.encode(source.long())
    # Keys and values start with no places, and become windows. The pointer's counts keep their shape.
    cache = [torch.zeros(rows, *(size or source.shape[1] for size in part.shape[1:])) for part in first_cache]
    tokens, position = torch.full((rows, 1), BOS, dtype=torch.int32), torch.zeros(1, dtype=torch.int32)
    memory = [part.contiguous() for part in memory]
    return {"tokens": tokens, "position": position} | _named("memory", memory) | _named("cache", cache)


def _named(kind: str, parts: list[Tensor]) -> dict[str, Tensor]:
    return {f"{kind}{number}": part for number, part in enumerate(parts)}
