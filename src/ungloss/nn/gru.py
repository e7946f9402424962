"""A recurrent encoder and decoder, with the attention of Luong et al. (2015) or Bahdanau et al. (2015)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ungloss.config import NetworkSettings, chosen
from ungloss.nn.layers import Dropout, Seating
from ungloss.nn.network import OwnNetwork, Tensors
from ungloss.text.tokenizer import PAD


class Recurrent(OwnNetwork):
    """Attention reads the top layer's output and is not fed back, so training runs each layer over a whole sentence."""

    def __init__(self, settings: NetworkSettings, source_size: int, target_size: int, shared: Sequence[str]) -> None:
        super().__init__(settings, source_size, target_size, shared)
        width = self.width
        self.forwards, self.backwards = (
            nn.ModuleList(nn.GRU(width, width // 2) for _ in range(settings.encoder_layers)) for _ in range(2)
        )
        self.decoder = nn.ModuleList(nn.GRU(width, width) for _ in range(settings.decoder_layers))
        self.bridge = nn.Linear(width, width * settings.decoder_layers)
        self.key = nn.Linear(width, width)
        if settings.attention == "bahdanau":
            self.query, self.energy = nn.Linear(width, width), nn.Linear(width, 1)
        self.combine = nn.Linear(2 * width, width)
        self.dropout = Dropout(chosen(settings.dropout))

    def encode_source(self, source: Tensor, mask: Tensor) -> tuple[Tensor, Tensors, Tensors]:
        present = (source != PAD).T.unsqueeze(2)  # [length, sentences, 1]
        lengths = present.sum(0)
        # Reversing each sentence within its own length keeps padding out of the backward pass, without packing.
        places = torch.arange(source.shape[1], device=source.device).view(-1, 1, 1)
        reversal = torch.where(present, lengths - 1 - places, places)
        hidden = self.source_embedding(source.T) * self.width**0.5
        for forwards, backwards in zip(self.forwards, self.backwards, strict=True):
            inner = self.dropout(hidden)
            behind = backwards(inner.gather(0, reversal.expand_as(inner)))[0]
            hidden = hidden + torch.cat([forwards(inner)[0], behind.gather(0, reversal.expand_as(behind))], dim=2)
        states = hidden.transpose(0, 1)
        first = self.bridge((hidden * present).sum(0) / lengths).tanh()
        return states, [self.key(states), states], list(first.split(self.width, dim=1))

    def decode_hidden(
        self, tokens: Tensor, position: Tensor | None, mask: Tensor, memory: Tensors, cache: Tensors, seating: Seating
    ) -> tuple[Tensor, Tensor, Tensors]:
        hidden = self.target_embedding(tokens.T) * self.width**0.5  # [length, rows, width]
        next_cache = []
        for layer, past in zip(self.decoder, cache, strict=True):
            change, last = layer(self.dropout(hidden), past[None].contiguous())
            hidden = hidden + change
            next_cache.append(last[0])
        keys, states = memory[:2]
        queries = seating.seat(hidden.transpose(0, 1)).reshape(keys.shape[0], -1, self.width)
        if self.settings.attention == "luong":
            scores = queries @ keys.transpose(1, 2) * self.width**-0.5
        else:
            scores = self.energy((self.query(queries)[:, :, None] + keys[:, None]).tanh()).squeeze(3)
        weights = (scores + mask[:, 0]).softmax(2)
        joined = seating.unseat(torch.cat([weights @ states, queries], dim=2).view(-1, 2 * self.width))
        return self.dropout(self.combine(self.dropout(joined)).tanh()), weights[:, None], next_cache
