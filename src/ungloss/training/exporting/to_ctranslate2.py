"""The Transformer's weights, under CTranslate2's names."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from ctranslate2 import specs
from torch import Tensor

from ungloss.config import MAX_TOKENS
from ungloss.inference.folder import ModelFolder, readable_json
from ungloss.inference.runtimes.ctranslate2 import OPTIONS, search_options
from ungloss.nn.layers import sinusoids
from ungloss.nn.linear import Int8Embedding
from ungloss.nn.transformer import CrossAttention, FeedForward, SelfAttention, Transformer
from ungloss.training.exporting.networks import one_table_transformer

_ALL_HEADS = 0  # For the attention that it reports.
# The table of positions stays in float32. For the longest lines, it would be a quarter of a small int8 model.
_INT8_TOKENS = 512


def runtime_files(folder: ModelFolder, precision: str) -> dict[str, bytes]:
    network = one_table_transformer(folder, folder.manifest.members[0])
    vocabulary, search = folder.tokenizer().vocabulary, folder.manifest.settings.search
    lengths = folder.manifest.lengths
    in_training = int(lengths.longest_source * max(lengths.ratio, 1))
    most = _INT8_TOKENS if precision == "int8" and in_training < _INT8_TOKENS else MAX_TOKENS
    spec = _spec(network, sinusoids(torch.arange(most + 1), network.width))  # CTranslate2's own have other rates.
    spec.config.add_attribute("max_tokens", most)
    is_shared = network.source_embedding is network.target_embedding
    spec.register_source_vocabulary(list(vocabulary.source))
    spec.register_target_vocabulary(list(vocabulary.source if is_shared else vocabulary.target))
    if precision == "int8":
        specs.model_spec.visit_spec(spec, _quantise)
    spec.validate()
    spec.optimize(None if precision == "int8" else precision)
    with TemporaryDirectory() as temporary:
        spec.save(temporary)
        files = {file.name: file.read_bytes() for file in Path(temporary).iterdir()}
    return files | {OPTIONS: readable_json(search_options(search.beam, search.replace_unknown))}


def _quantise(layer: Any, name: str, value: Any) -> None:
    """The model's own int8 weights. CTranslate2 would round them anew, and more of the translations would change."""
    if name.endswith("/weight"):
        rows = Int8Embedding(torch.from_numpy(value))
        layer.weight, layer.weight_scale = rows.weight.numpy(), rows.scales.reciprocal().numpy()


def _spec(network: Transformer, positions: Tensor) -> Any:
    settings = network.settings
    norm_first = settings.norm == "pre"
    encoder = specs.TransformerEncoderSpec(settings.encoder_layers, settings.heads, pre_norm=norm_first)
    decoder = specs.TransformerDecoderSpec(
        settings.decoder_layers,
        settings.heads,
        pre_norm=norm_first,
        alignment_heads=_ALL_HEADS,
        multi_query_attention=settings.shared_keys,
    )
    encoder.embeddings[0].weight = _array(network.source_embedding.weight)
    decoder.embeddings.weight = _array(network.target_embedding.weight)
    _linear(decoder.projection, network.output)
    for half, layers, norm in (
        (encoder, network.encoder, network.encoder_norm),
        (decoder, network.decoder, network.decoder_norm),
    ):
        half.position_encodings.encodings = _array(positions)
        if norm_first:
            _norm(half.layer_norm, norm)
        for layer_spec, layer in zip(half.layer, layers, strict=True):
            _self_attention(layer_spec.self_attention, layer.attention)
            _feed_forward(layer_spec.ffn, layer.feed_forward)
            if half is decoder:
                _cross_attention(layer_spec.attention, layer.cross_attention)
    spec = specs.TransformerSpec(encoder, decoder)
    spec.config.layer_norm_epsilon = network.encoder[0].attention.norm.eps
    return spec


def _self_attention(spec: Any, part: SelfAttention) -> None:
    _norm(spec.layer_norm, part.norm)
    _linear(spec.linear[0], part.query, part.key, part.value)
    _linear(spec.linear[1], part.out)


def _cross_attention(spec: Any, part: CrossAttention) -> None:
    _norm(spec.layer_norm, part.norm)
    _linear(spec.linear[0], part.query)
    _linear(spec.linear[1], part.key, part.value)
    _linear(spec.linear[2], part.out)


def _feed_forward(spec: Any, part: FeedForward) -> None:
    _norm(spec.layer_norm, part.norm)
    _linear(spec.linear_0, part.widen)
    _linear(spec.linear_1, part.narrow)


def _linear(spec: Any, *layers: Any) -> None:
    """Several layers with one input become one."""
    spec.weight, spec.bias = _array(*(layer.weight for layer in layers)), _array(*(layer.bias for layer in layers))


def _norm(spec: Any, norm: Any) -> None:
    spec.gamma, spec.beta = _array(norm.weight), _array(norm.bias)


def _array(*parts: Tensor) -> Any:
    return torch.cat(parts).numpy()  # A copy, since `optimize` changes what it is given.
