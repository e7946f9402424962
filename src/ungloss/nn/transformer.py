"""The Transformer (Vaswani et al. 2017), with layer normalisation before or after each part."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ungloss.config import NetworkSettings, chosen
from ungloss.nn.layers import MASKED, Dropout, Seating, attend, sinusoids
from ungloss.nn.linear import together
from ungloss.nn.network import OwnNetwork, Tensors


class Sublayer(nn.Module):
    """The residual connection, dropout and normalisation around attention or the feed-forward part."""

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__()
        self.width = chosen(settings.width)
        self.norm_first = settings.norm == "pre"
        self.norm = nn.LayerNorm(self.width)
        self.dropout = Dropout(chosen(settings.dropout))

    def enter(self, hidden: Tensor) -> Tensor:
        return self.norm.forward(hidden) if self.norm_first else hidden

    def leave(self, hidden: Tensor, change: Tensor) -> Tensor:
        hidden = hidden + self.dropout(change)
        return hidden if self.norm_first else self.norm.forward(hidden)


class Attention(Sublayer):
    """With `shared_keys`, all heads read one set of keys and values (Shazeer 2019), which shrinks the cache."""

    def __init__(self, settings: NetworkSettings, shared_keys: bool) -> None:
        super().__init__(settings)
        self.heads, self.head_width, self.shared_keys = settings.heads, self.width // settings.heads, shared_keys
        self.query, self.out = nn.Linear(self.width, self.width), nn.Linear(self.width, self.width)
        self.key, self.value = (nn.Linear(self.width, self.head_width if shared_keys else self.width) for _ in range(2))

    def split_heads(self, hidden: Tensor, batch: int, length: int, heads: int) -> Tensor:
        """[batch, heads, length, head width]. Heads that share keys lie in line: [batch, 1, length × heads, …]."""
        if self.shared_keys:
            return hidden.view(batch, 1, length * heads if batch == -1 else -1, self.head_width)
        return hidden.view(batch, length, self.heads, self.head_width).transpose(1, 2)

    def join_heads(self, hidden: Tensor) -> Tensor:
        return (hidden if self.shared_keys else hidden.transpose(1, 2)).reshape(-1, self.width)


class SelfAttention(Attention):
    def forward(self, hidden: Tensor, length: int, mask: Tensor | None, past: Tensors) -> tuple[Tensor, Tensors]:
        inner = self.enter(hidden)
        queries, keys, values = together(inner, self.query, self.key, self.value)
        keys, values = self.split_heads(keys, -1, length, 1), self.split_heads(values, -1, length, 1)
        if past:
            keys, values = torch.cat([past[0], keys], dim=2), torch.cat([past[1], values], dim=2)
        mixed, _ = attend(self.split_heads(queries, -1, length, self.heads), keys, values, mask)
        return self.leave(hidden, self.out(self.join_heads(mixed))), [keys, values]


class CrossAttention(Attention):
    def remember(self, states: Tensor, length: int) -> Tensors:
        return [self.split_heads(part, -1, length, 1) for part in together(states, self.key, self.value)]

    def forward(
        self, hidden: Tensor, mask: Tensor, keys: Tensor, values: Tensor, seating: Seating
    ) -> tuple[Tensor, Tensor]:
        # All of a sentence's tokens, or all of its hypotheses, query one copy of its keys.
        queries = self.split_heads(seating.seat(self.query(self.enter(hidden))), mask.shape[0], -1, self.heads)
        mixed, weights = attend(queries, keys, values, mask)
        return self.leave(hidden, self.out(seating.unseat(self.join_heads(mixed)))), weights


class FeedForward(Sublayer):
    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__(settings)
        self.widen = nn.Linear(self.width, chosen(settings.feed_forward))
        self.narrow = nn.Linear(chosen(settings.feed_forward), self.width)

    def forward(self, hidden: Tensor) -> Tensor:
        return self.leave(hidden, self.narrow(self.dropout(self.widen(self.enter(hidden)).relu())))


class EncoderLayer(nn.Module):
    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__()
        self.attention, self.feed_forward = SelfAttention(settings, shared_keys=False), FeedForward(settings)


class DecoderLayer(nn.Module):
    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__()
        self.attention = SelfAttention(settings, settings.shared_keys)
        self.cross_attention = CrossAttention(settings, settings.shared_keys)
        self.feed_forward = FeedForward(settings)


class Transformer(OwnNetwork):
    fixed_cache = False  # For runtimes with fixed shapes: only the cache's last `position` places are then in use.

    def __init__(self, settings: NetworkSettings, source_size: int, target_size: int, shared: Sequence[str]) -> None:
        super().__init__(settings, source_size, target_size, shared)
        self.encoder: Any = nn.ModuleList(EncoderLayer(settings) for _ in range(settings.encoder_layers))
        self.decoder: Any = nn.ModuleList(DecoderLayer(settings) for _ in range(settings.decoder_layers))
        last_norm = nn.LayerNorm if settings.norm == "pre" else nn.Identity
        self.encoder_norm, self.decoder_norm = last_norm(self.width), last_norm(self.width)
        self.dropout = Dropout(chosen(settings.dropout))

    def _embed(self, embedding: nn.Module, tokens: Tensor, positions: Tensor) -> Tensor:
        embedded = embedding(tokens) * self.width**0.5 + sinusoids(positions, self.width)
        return self.dropout.forward(embedded.view(-1, self.width))

    def encode_source(self, source: Tensor, mask: Tensor) -> tuple[Tensor, Tensors, Tensors]:
        length = source.shape[1]
        hidden = self._embed(self.source_embedding, source, torch.arange(length, device=source.device))
        for layer in self.encoder:
            hidden = layer.feed_forward(layer.attention(hidden, length, mask, [])[0])
        hidden = self.encoder_norm(hidden)
        memory = [part for layer in self.decoder for part in layer.cross_attention.remember(hidden, length)]
        return hidden.view(-1, length, self.width), memory, [part[:, :, :0] for part in memory]

    def decode_hidden(
        self, tokens: Tensor, position: Tensor | None, mask: Tensor, memory: Tensors, cache: Tensors, seating: Seating
    ) -> tuple[Tensor, Tensor, Tensors]:
        length, causal = 1, None
        if position is not None and self.fixed_cache:
            unused = torch.arange(-cache[0].shape[2], 1, device=tokens.device) < -position
            causal = unused.float() * MASKED
        elif position is None:
            length, cache = tokens.shape[1], []
            position = torch.arange(length, device=tokens.device)
            causal = torch.full((length, length), MASKED, device=tokens.device).triu(1)
            if self.settings.shared_keys:
                causal = causal.repeat_interleave(self.settings.heads, dim=0)
        hidden = self._embed(self.target_embedding, tokens, position)
        next_cache = []
        for number, layer in enumerate(self.decoder):
            own = slice(2 * number, 2 * number + 2)
            hidden, past = layer.attention(hidden, length, causal, cache[own])
            hidden, attention = layer.cross_attention(hidden, mask, *memory[own], seating)
            hidden = layer.feed_forward(hidden)
            next_cache += past
        return self.decoder_norm(hidden), attention, next_cache
