"""The Transformer (Vaswani et al. 2017), with layer normalisation before or after each part."""

import torch
from torch import Tensor, nn

from ungloss.config import NetworkSettings, chosen
from ungloss.nn.layers import MASKED, Dropout, attend, sinusoids
from ungloss.nn.network import Network, Tensors


class Sublayer(nn.Module):
    """The residual connection, dropout and normalisation around attention or the feed-forward part."""

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__()
        self.width, self.heads = chosen(settings.width), settings.heads
        self.norm_first = settings.norm == "pre"
        self.norm = nn.LayerNorm(self.width)
        self.dropout = Dropout(chosen(settings.dropout))

    def enter(self, hidden: Tensor) -> Tensor:
        return self.norm(hidden) if self.norm_first else hidden  # type: ignore[no-any-return]

    def leave(self, hidden: Tensor, change: Tensor) -> Tensor:
        hidden = hidden + self.dropout(change)
        return hidden if self.norm_first else self.norm(hidden)

    def split_heads(self, hidden: Tensor, batch: int, length: int) -> Tensor:
        return hidden.view(batch, length, self.heads, self.width // self.heads).transpose(1, 2)

    def join_heads(self, hidden: Tensor) -> Tensor:
        return hidden.transpose(1, 2).reshape(-1, self.width)


class SelfAttention(Sublayer):
    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__(settings)
        self.query, self.key, self.value, self.out = (nn.Linear(self.width, self.width) for _ in range(4))

    def forward(self, hidden: Tensor, length: int, mask: Tensor | None, past: Tensors) -> tuple[Tensor, Tensors]:
        inner = self.enter(hidden)
        queries, keys, values = (
            self.split_heads(part(inner), -1, length) for part in (self.query, self.key, self.value)
        )
        if past:
            keys, values = torch.cat([past[0], keys], dim=2), torch.cat([past[1], values], dim=2)
        mixed, _ = attend(queries, keys, values, mask)
        return self.leave(hidden, self.out(self.join_heads(mixed))), [keys, values]


class CrossAttention(Sublayer):
    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__(settings)
        self.query, self.key, self.value, self.out = (nn.Linear(self.width, self.width) for _ in range(4))

    def remember(self, states: Tensor, length: int) -> Tensors:
        return [self.split_heads(part(states), -1, length) for part in (self.key, self.value)]

    def forward(self, hidden: Tensor, mask: Tensor, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        # All of a sentence's tokens, or all of its hypotheses, query one copy of its keys.
        queries = self.split_heads(self.query(self.enter(hidden)), mask.shape[0], -1)
        mixed, weights = attend(queries, keys, values, mask)
        return self.leave(hidden, self.out(self.join_heads(mixed))), weights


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
        self.attention, self.feed_forward = SelfAttention(settings), FeedForward(settings)


class DecoderLayer(EncoderLayer):
    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__(settings)
        self.cross_attention = CrossAttention(settings)


class Transformer(Network):
    def __init__(self, settings: NetworkSettings, source_size: int, target_size: int, shared: bool) -> None:
        super().__init__(settings, source_size, target_size, shared)
        self.encoder = nn.ModuleList(EncoderLayer(settings) for _ in range(settings.encoder_layers))
        self.decoder = nn.ModuleList(DecoderLayer(settings) for _ in range(settings.decoder_layers))
        last_norm = nn.LayerNorm if settings.norm == "pre" else nn.Identity
        self.encoder_norm, self.decoder_norm = last_norm(self.width), last_norm(self.width)
        self.dropout = Dropout(chosen(settings.dropout))

    def _embed(self, embedding: nn.Module, tokens: Tensor, positions: Tensor) -> Tensor:
        embedded = embedding(tokens) * self.width**0.5 + sinusoids(positions, self.width)
        return self.dropout(embedded.view(-1, self.width))

    def encode_source(self, source: Tensor, mask: Tensor) -> tuple[Tensor, Tensors, Tensors]:
        length = source.shape[1]
        hidden = self._embed(self.source_embedding, source, torch.arange(length, device=source.device))
        for layer in self.encoder:
            hidden = layer.feed_forward(layer.attention(hidden, length, mask, [])[0])
        hidden = self.encoder_norm(hidden)
        memory = [part for layer in self.decoder for part in layer.cross_attention.remember(hidden, length)]
        return hidden.view(-1, length, self.width), memory, [part[:, :, :0] for part in memory]

    def decode_hidden(
        self, tokens: Tensor, position: Tensor | None, mask: Tensor, memory: Tensors, cache: Tensors
    ) -> tuple[Tensor, Tensor, Tensors]:
        length, causal = 1, None
        if position is None:
            length, cache = tokens.shape[1], []
            position = torch.arange(length, device=tokens.device)
            causal = torch.full((length, length), MASKED, device=tokens.device).triu(1)
        hidden = self._embed(self.target_embedding, tokens, position)
        next_cache = []
        for number, layer in enumerate(self.decoder):
            own = slice(2 * number, 2 * number + 2)
            hidden, past = layer.attention(hidden, length, causal, cache[own])
            hidden, attention = layer.cross_attention(hidden, mask, *memory[own])
            hidden = layer.feed_forward(hidden)
            next_cache += past
        return self.decoder_norm(hidden), attention, next_cache
