"""Copying a token from the glosses (See et al. 2017), with a record of what the text has used so far."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ungloss.nn.layers import MASKED, Seating
from ungloss.text.tokenizer import EOS, PAD, UNK, WORD_START

_HINTS = 5


class Pointer(nn.Module):
    """A small corpus cannot teach a network to count, so it is told which tokens are used up and which come next."""

    MEMORY_PARTS = 7

    def __init__(self, width: int, pieces: Sequence[str]) -> None:
        super().__init__()
        self.width = width
        self.query, self.left_over, self.under_way = (nn.Linear(width, width) for _ in range(3))
        self.hints, self.gate = nn.Linear(width, _HINTS), nn.Linear(width, 1)
        opens = [number == EOS or piece.startswith(WORD_START) for number, piece in enumerate(pieces)]
        self.opens = nn.Buffer(torch.tensor(opens).float(), persistent=False)
        self.is_space = nn.Buffer(torch.tensor([piece == WORD_START for piece in pieces]).float(), persistent=False)

    def remember(self, source: Tensor, states: Tensor, size: int) -> tuple[list[Tensor], Tensor]:
        """Its memory, and its first cache: how often the text has had each source token."""
        opens, spaces = self.opens[source], self.is_space[source]
        # An unspaced text skips the space before a gloss, so where that is a token of its own, the next one is first.
        firsts = (opens + _shifted(spaces)).clamp(max=1) * (1 - spaces)
        source = source.masked_fill(source >= size, PAD)  # A token that no text has cannot be copied.
        places = torch.arange(source.shape[1], device=source.device)
        earlier_twins = ((source[:, :, None] == source[:, None]) & (places[:, None] > places)).float().sum(2)
        glosses = firsts.cumsum(1)
        next_firsts = (glosses[:, :, None] + 1 == glosses[:, None]).float() * firsts[:, None]
        rows = source, (source != PAD).float(), earlier_twins, firsts, 1 - firsts - spaces
        return [states, next_firsts, *(row[:, None] for row in rows)], earlier_twins * 0

    def forward(
        self, hidden: Tensor, tokens: Tensor, whole: bool, memory: list[Tensor], counts: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """New hidden states, the share of each source token [sentences, tokens, source length], and the next cache."""
        states, next_firsts, source, present, earlier_twins, firsts, inner = memory
        sentences, _, length = source.shape
        matches = (tokens.view(sentences, -1, 1) == source).float()
        counts = matches.cumsum(1) if whole else counts.view(sentences, -1, length) + matches
        unused = (counts <= earlier_twins).float() * present
        goes_on, waiting = _shifted(matches) * inner * unused, firsts * unused
        hidden = hidden + self.left_over(self._mixed(unused, states)) + self.under_way(self._mixed(goes_on, states))

        hints = [
            unused,
            goes_on,  # It continues the gloss that the text is in.
            (matches @ next_firsts).clamp(max=1) * unused,  # It starts the gloss after that one.
            waiting * (waiting.cumsum(2) < 2),  # It starts the first gloss that is left.
            -inner * _shifted(unused),  # It would break into a gloss.
        ]
        weights = 2 + self.hints(hidden).view(sentences, -1, _HINTS)  # They count from the first step.
        scores = (self.query(hidden).view(sentences, -1, self.width) @ states.transpose(1, 2)).float()
        scores = scores * self.width**-0.5 + (1 - present) * MASKED
        for number, hint in enumerate(hints):
            scores = scores + weights[:, :, number : number + 1] * hint
        return hidden, scores.softmax(2), counts.view(-1, length)

    def _mixed(self, chosen: Tensor, states: Tensor) -> Tensor:
        return (chosen @ states * (chosen.sum(2, keepdim=True) + 1).rsqrt()).view(-1, self.width)

    def mix(self, hidden: Tensor, scores: Tensor, shares: Tensor, memory: list[Tensor], seating: Seating) -> Tensor:
        """Log-probabilities, of writing a token or of copying it."""
        scores = scores + (torch.arange(scores.shape[1], device=scores.device) == UNK) * MASKED  # Only ever copied.
        gate = self.gate(hidden).float().sigmoid()
        copied, shares = (seating.unseat(part.flatten(0, 1)) for part in (memory[2].expand_as(shares), shares))
        mixed: Tensor = (scores.float().softmax(1) * (1 - gate)).scatter_add(1, copied, shares * gate)
        return (mixed + 1e-12).log()


def _shifted(values: Tensor) -> Tensor:
    """Each place gets the value of the one before it."""
    return torch.cat([values[..., :1] * 0, values[..., :-1]], dim=-1)
