"""Pairs of token lists, as padded batches."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ungloss.decoding.interface import Ints
from ungloss.inference.engine import padded
from ungloss.inference.translator import is_sentence_sized
from ungloss.text.tokenizer import BOS, Tokenizer


class Pair(NamedTuple):
    source: list[int]  # Both end in EOS.
    target: list[int]

    def reversed(self) -> "Pair":
        return Pair(self.target, self.source)


class Batch(NamedTuple):
    source: Ints  # [sentences, source length]
    previous: Ints  # [sentences, target length]: what the decoder reads.
    target: Ints


def encode_pair(tokenizer: Tokenizer, gloss: str, text: str) -> Pair | None:
    """Nothing, if clean-up leaves a side empty or one is past the limit."""
    if not is_sentence_sized(gloss):
        return None
    source, target = tokenizer.encode_glosses(gloss), tokenizer.encode_text(text)
    fits = source.pieces and len(target) > 1 and max(len(source.ids), len(target)) <= tokenizer.max_tokens
    return Pair(source.ids, target) if fits else None


def encode_pairs(tokenizer: Tokenizer, texts: Sequence[tuple[str, str]]) -> list[Pair]:
    return [pair for gloss, text in texts if (pair := encode_pair(tokenizer, gloss, text))]


def group(pairs: Sequence[Pair], tokens: int) -> Iterator[list[Pair]]:
    """Pairs of like length, up to `tokens` on either side with padding. Pairs of one length keep their order."""
    batch: list[Pair] = []
    longest = 0
    for pair in sorted(pairs, key=lambda pair: (len(pair.target), len(pair.source) // 4)):
        size = max(len(pair.source), len(pair.target))
        if batch and max(longest, size) * (len(batch) + 1) > tokens:
            yield batch
            batch, longest = [], 0
        batch.append(pair)
        longest = max(longest, size)
    if batch:
        yield batch


def collate(pairs: Sequence[Pair]) -> Batch:
    source, target = (padded(side, max(map(len, side))) for side in zip(*pairs, strict=True))
    previous = np.roll(target, 1, axis=1)
    previous[:, 0] = BOS
    return Batch(source, previous, target)
