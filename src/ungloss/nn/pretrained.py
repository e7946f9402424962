"""A Hugging Face encoder and decoder, with Ungloss's token numbers and behind its `encode` and `decode`."""

from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AutoConfig, AutoModelForSeq2SeqLM
from transformers.activations import NewGELUActivation
from transformers.cache_utils import Cache, DynamicLayer, EncoderDecoderCache

from ungloss.config import NetworkSettings, chosen
from ungloss.nn.layers import MASKED, Dropout, Seating, attend
from ungloss.nn.network import Network, Output, Tensors, padding_mask
from ungloss.text.tokenizer import BOS, EOS, SPECIALS, Base

ATTENTION = "ungloss"


@dataclass
class _Pass:
    """What `transformers` hands down to each attention layer, untouched."""

    source_mask: Tensor
    causal: Tensor | None = None
    seating: Seating = field(default_factory=Seating)
    cross_weights: Tensors = field(default_factory=list)


def _attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, _: None, *, own: _Pass, scaling: float, **others: Any
) -> tuple[Tensor, None]:
    """It masks in a way that can be traced, and lets a sentence's hypotheses share one copy of its keys."""
    if module.is_decoder and not module.is_causal:
        heads, width = int(query.shape[1]), int(query.shape[3])
        grouped = own.seating.seat(query.transpose(1, 2)).reshape(key.shape[0], -1, heads, width).transpose(1, 2)
        mixed, weights = attend(grouped, key, value, own.source_mask, scaling)
        own.cross_weights.append(weights)
        return own.seating.unseat(mixed.transpose(1, 2).reshape(-1, query.shape[2], heads, width)), None
    mask, bias = own.causal if module.is_decoder else own.source_mask, others.get("position_bias")
    mask = bias if mask is None else mask if bias is None else mask + bias
    return attend(query, key, value, mask, scaling)[0].transpose(1, 2), None


AttentionInterface.register(ATTENTION, _attention)


class _Layer(DynamicLayer):  # type: ignore[no-untyped-call]
    """One layer's keys and values, without the empty tensor that the library's own layer starts from."""

    def __init__(self, keys: Tensor | None = None, values: Tensor | None = None) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.keys, self.values, self.is_initialized = keys, values, keys is not None

    def update(self, key_states: Tensor, value_states: Tensor, *args: Any, **kwargs: Any) -> tuple[Tensor, Tensor]:
        if self.is_initialized:
            return super().update(key_states, value_states)
        self.keys, self.values, self.is_initialized = key_states, value_states, True
        return key_states, value_states


def _filled(parts: Tensors) -> Cache:
    return Cache(layers=[_Layer(*pair) for pair in zip(parts[::2], parts[1::2], strict=True)])


def _parts(cache: Any) -> Tensors:
    return [part for layer in cache.layers for part in (layer.keys, layer.values)]


class _Table(nn.Module):
    def __init__(self, table: nn.Module, scale: float) -> None:
        super().__init__()
        self.table, self.scale = table, scale

    def forward(self, tokens: Tensor) -> Tensor:
        return self.table.forward(tokens) * self.scale  # type: ignore[no-any-return]


class Pretrained(Network):
    def __init__(self, settings: NetworkSettings, base: Base, model: Any, rows: list[int], target_size: int) -> None:
        """`rows` has, for each of our tokens, its number in `model`, which is taken apart."""
        super().__init__(settings, target_size)
        self.encoder, self.decoder = model.get_encoder(), model.get_decoder()
        self.base, self._layers = base, settings.decoder_layers
        table = nn.Embedding.from_pretrained(model.get_input_embeddings().weight.detach()[rows], freeze=False)
        self.source_embedding = self.target_embedding = table
        untied = nn.Parameter(model.get_output_embeddings().weight.detach()[rows[:target_size]])
        self.output = Output(table.weight if settings.tie_output else untied, target_size)
        if hasattr(model, "final_logits_bias"):
            self.output.bias.data = model.final_logits_bias[0, rows[:target_size]]
        for stack in (self.encoder, self.decoder):
            stack.embed_tokens, stack.layerdrop = _Table(table, getattr(stack.embed_tokens, "embed_scale", 1.0)), 0.0
        for name, part in list(self.named_modules()):
            if isinstance(part, nn.Dropout):
                self.set_submodule(name, Dropout(chosen(settings.dropout)))
            elif isinstance(part, NewGELUActivation):  # The same function, in one pass.
                self.set_submodule(name, nn.GELU("tanh"))
            elif isinstance(getattr(part, "dropout", None), float) and not hasattr(part, "is_causal"):
                part.dropout = chosen(settings.dropout)

    @classmethod
    def blank(cls, settings: NetworkSettings, base: Base, source_size: int, target_size: int) -> "Pretrained":
        """One of the right shape, for stored weights. It needs nothing from the network."""
        # Positions count on from the padding token's number in some families, so a small number must stay.
        padding = base.config["pad_token_id"] if base.config["pad_token_id"] < len(SPECIALS) else 0
        small = dict.fromkeys({"vocab_size", "decoder_vocab_size"} & base.config.keys(), len(SPECIALS))
        values: dict[str, Any] = base.config | small | {"pad_token_id": padding}
        config = AutoConfig.for_model(**values)
        model = AutoModelForSeq2SeqLM.from_config(config, attn_implementation=ATTENTION, dtype=torch.float32)  # type: ignore[no-untyped-call]
        return cls(settings, base, model, [0] * source_size, target_size)

    def _read(self, source: Tensor) -> tuple[Tensor, Tensor]:
        mask = padding_mask(source)
        return self.encoder(input_ids=source, own=_Pass(mask)).last_hidden_state, mask

    def _write(self, tokens: Tensor, states: Tensor, own: _Pass, cache: EncoderDecoderCache | None = None) -> Tensor:
        given = {"encoder_hidden_states": states, "cache": cache, "use_cache": cache is not None}
        hidden: Tensor = self.decoder(input_ids=tokens, own=own, **given).last_hidden_state
        return hidden

    def _scores(self, hidden: Tensor) -> Tensor:
        scores: Tensor = self.output(hidden.reshape(-1, self.width) * self.base.output_scale)
        return scores

    def forward(self, source: Tensor, tokens: Tensor) -> Tensor:
        states, mask = self._read(source)
        if self.base.starts_with_end:
            tokens = nn.functional.pad(tokens, (1, 0), value=EOS)
        causal = torch.full((tokens.shape[1],) * 2, MASKED, device=tokens.device).triu(1)
        return self._scores(self._write(tokens, states, _Pass(mask, causal))[:, int(self.base.starts_with_end) :])

    def encode(self, source: Tensor) -> tuple[Tensors, Tensors]:
        states, mask = self._read(source)
        # The library makes the keys of the source only in a step, so take one.
        cache = EncoderDecoderCache(*(Cache(layers=[_Layer() for _ in range(self._layers)]) for _ in range(2)))
        self._write(source[:, :1] * 0 + (EOS if self.base.starts_with_end else BOS), states, _Pass(mask), cache)
        first = [part[:, :, : int(self.base.starts_with_end)] for part in _parts(cache.self_attention_cache)]
        return [mask, *_parts(cache.cross_attention_cache)], first

    def decode(
        self, tokens: Tensor, position: Tensor, memory: Tensors, cache: Tensors, seating: Seating
    ) -> tuple[Tensor, Tensor, Tensors]:
        own, both = _Pass(memory[0], seating=seating), EncoderDecoderCache(_filled(cache), _filled(memory[1:]))
        # With the keys in the cache, the source's states only have to be there.
        hidden = self._write(tokens, memory[0][:, 0], own, both)
        return self._scores(hidden), own.cross_weights[self._layers * 2 // 3], _parts(both.self_attention_cache)
