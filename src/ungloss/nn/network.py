"""What every translation network offers, and the parts that Ungloss's own networks share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ungloss.config import NetworkSettings, chosen
from ungloss.nn.layers import MASKED, Seating
from ungloss.nn.pointer import Pointer
from ungloss.text.tokenizer import PAD

Tensors = list[Tensor]


def padding_mask(source: Tensor) -> Tensor:
    """[sentences, 1, 1, length], to add to attention scores."""
    return (source == PAD).float()[:, None, None] * MASKED


class Output(nn.Module):
    """Scores for the first `size` tokens, with weights that may be an embedding's."""

    def __init__(self, weight: nn.Parameter, size: int) -> None:
        super().__init__()
        self.weight, self.bias = weight, nn.Parameter(torch.zeros(size))

    def forward(self, hidden: Tensor) -> Tensor:
        return nn.functional.linear(hidden, self.weight[: len(self.bias)], self.bias)


class Network(nn.Module, ABC):
    """`memory` has a row for each sentence, `cache` one for each hypothesis. Hidden states are [tokens, width]."""

    source_embedding: nn.Embedding
    target_embedding: nn.Embedding
    output: Output

    def __init__(self, settings: NetworkSettings, target_size: int) -> None:
        super().__init__()
        self.settings, self.width, self.target_size = settings, chosen(settings.width), target_size

    @abstractmethod
    def encode(self, source: Tensor) -> tuple[Tensors, Tensors]:
        """[sentences, length] -> the memory, and the first cache."""

    @abstractmethod
    def decode(
        self, tokens: Tensor, position: Tensor, memory: Tensors, cache: Tensors, seating: Seating
    ) -> tuple[Tensor, Tensor, Tensors]:
        """One token [rows, 1] -> unnormalised log-probabilities [rows, vocabulary], attention and the next cache."""

    @abstractmethod
    def forward(self, source: Tensor, tokens: Tensor) -> Tensor:
        """Whole sentences -> unnormalised log-probabilities [sentences × length, vocabulary]."""


class OwnNetwork(Network):
    """Embeddings, an output layer, and the option to copy from the source."""

    def __init__(self, settings: NetworkSettings, source_size: int, target_size: int, shared: Sequence[str]) -> None:
        """`shared` has the subwords, if both sides number theirs alike. The smaller vocabulary starts the larger."""
        super().__init__(settings, target_size)
        self.source_embedding = nn.Embedding(max(source_size, target_size) if shared else source_size, self.width)
        self.target_embedding = self.source_embedding if shared else nn.Embedding(target_size, self.width)
        untied = nn.Parameter(torch.empty(target_size, self.width))
        self.output = Output(self.target_embedding.weight if settings.tie_output else untied, target_size)  # type: ignore[arg-type]
        self.pointer = Pointer(self.width, shared) if settings.copy else None

    @abstractmethod
    def encode_source(self, source: Tensor, mask: Tensor) -> tuple[Tensor, Tensors, Tensors]:
        """[sentences, length] -> the encoder's states, the rest of the memory, and the first cache."""

    @abstractmethod
    def decode_hidden(
        self, tokens: Tensor, position: Tensor | None, mask: Tensor, memory: Tensors, cache: Tensors, seating: Seating
    ) -> tuple[Tensor, Tensor, Tensors]:
        """Hidden states, attention [sentences, heads, tokens, source length], and the next cache.

        Heads that share their keys lie in line instead: [sentences, 1, tokens × heads, source length].
        """

    def encode(self, source: Tensor) -> tuple[Tensors, Tensors]:
        mask = padding_mask(source)
        states, memory, cache = self.encode_source(source, mask)
        if self.pointer:
            parts, counts = self.pointer.remember(source, states, self.target_size)
            memory, cache = memory + parts, [*cache, counts]
        return [mask, *memory], cache

    def decode(
        self, tokens: Tensor, position: Tensor | None, memory: Tensors, cache: Tensors, seating: Seating
    ) -> tuple[Tensor, Tensor, Tensors]:
        """Without a `position`, `tokens` are whole sentences."""
        own_cache = cache[:-1] if self.pointer else cache
        hidden, attention, own_cache = self.decode_hidden(tokens, position, memory[0], memory[1:], own_cache, seating)
        if not self.pointer:
            return self.output(hidden), attention, own_cache
        memory = memory[-Pointer.MEMORY_PARTS :]
        hidden, tokens, counts = map(seating.seat, (hidden, tokens, cache[-1]))
        hidden, shares, counts = self.pointer(hidden, tokens, position is None, memory, counts)
        hidden, counts = seating.unseat(hidden), seating.unseat(counts)
        scores = self.pointer.mix(hidden, self.output(hidden), shares, memory, seating)
        return scores, shares[:, None], [*own_cache, counts]

    def forward(self, source: Tensor, tokens: Tensor) -> Tensor:
        return self.decode(tokens, None, *self.encode(source), Seating())[0]

    def initialise(self) -> None:
        tables = {self.source_embedding.weight, self.target_embedding.weight, self.output.weight}
        for name, weight in self.named_parameters():
            if weight.dim() == 1:
                if "bias" in name:
                    nn.init.zeros_(weight)
            elif self.settings.initialisation == "glorot":
                nn.init.xavier_uniform_(weight)
            else:
                nn.init.normal_(weight, std=weight.shape[1] ** -0.5 * (1 if weight in tables else 0.5))
