"""Copying a token from the glosses (See et al. 2017), with a record of what the text has used so far."""

import torch
from torch import Tensor, nn

from ungloss.nn.layers import MASKED, Seating
from ungloss.text.tokenizer import PAD, UNK

_REACH = 2  # An unspaced text skips the space between two glosses, so its next token may lie two places on.


class Pointer(nn.Module):
    """A small corpus cannot teach a network to count, so it is told which tokens are used up and which come next."""

    MEMORY_PARTS = 4

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width
        self.query, self.left_over = nn.Linear(width, width), nn.Linear(width, width)
        self.hints, self.gate = nn.Linear(width, 1 + _REACH), nn.Linear(width, 1)

    @staticmethod
    def remember(source: Tensor, states: Tensor, size: int) -> tuple[list[Tensor], Tensor]:
        """Its memory, and its first cache: how often the text has had each source token."""
        source = source.masked_fill(source >= size, PAD)  # A token that no text has cannot be copied.
        places = torch.arange(source.shape[1], device=source.device)
        earlier_twins = ((source[:, :, None] == source[:, None]) & (places[:, None] > places)).float().sum(2)
        return [states, source, (source != PAD).float(), earlier_twins], earlier_twins * 0

    def forward(
        self, hidden: Tensor, tokens: Tensor, whole: bool, memory: list[Tensor], counts: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """New hidden states, the share of each source token [sentences, tokens, source length], and the next cache."""
        states, source, present, earlier_twins = memory
        sentences, length = source.shape
        matches = (tokens.view(sentences, -1, 1) == source[:, None]).float()
        counts = matches.cumsum(1) if whole else counts.view(sentences, -1, length) + matches
        unused = (counts <= earlier_twins[:, None]).float() * present[:, None]
        left_over = unused @ states * (unused.sum(2, keepdim=True) + 1).rsqrt()
        hidden = hidden + self.left_over(left_over.view(-1, self.width))

        hints = 2 + self.hints(hidden).view(sentences, -1, 1 + _REACH)  # They count from the first step.
        scores = (self.query(hidden).view(sentences, -1, self.width) @ states.transpose(1, 2)).float()
        scores = scores * self.width**-0.5 + (1 - present[:, None]) * MASKED + hints[:, :, :1] * unused
        for distance in range(1, _REACH + 1):
            matches = torch.cat([matches[:, :, :1] * 0, matches[:, :, :-1]], dim=2)
            scores = scores + hints[:, :, distance : distance + 1] * matches
        return hidden, scores.softmax(2), counts.view(-1, length)

    def mix(self, hidden: Tensor, scores: Tensor, shares: Tensor, memory: list[Tensor], seating: Seating) -> Tensor:
        """Log-probabilities, of writing a token or of copying it."""
        scores = scores + (torch.arange(scores.shape[1], device=scores.device) == UNK) * MASKED  # Only ever copied.
        gate = self.gate(hidden).float().sigmoid()
        copied, shares = (seating.unseat(part.flatten(0, 1)) for part in (memory[1][:, None].expand_as(shares), shares))
        mixed: Tensor = (scores.float().softmax(1) * (1 - gate)).scatter_add(1, copied, shares * gate)
        return (mixed + 1e-12).log()
