"""Training pairs as padded batches. An epoch follows from the seed and its number alone, so a run can resume in it."""

import random
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ungloss.config import MAX_TOKENS, Settings, chosen
from ungloss.decoding.interface import Ints
from ungloss.inference.engine import padded
from ungloss.text.tokenizer import BOS, EOS, PAD, SPECIALS, UNK, Tokenizer


class Pair(NamedTuple):
    source: list[int]  # Both end in EOS.
    target: list[int]


class Batch(NamedTuple):
    source: Ints  # [sentences, source length]
    previous: Ints  # [sentences, target length]: what the decoder reads.
    target: Ints


def encode_pairs(tokenizer: Tokenizer, texts: Sequence[tuple[str, str]]) -> list[Pair]:
    """Pairs that clean-up leaves empty, or that are past the limit, are left out."""
    pairs = (Pair(tokenizer.encode_glosses(gloss).ids, tokenizer.encode_text(text)) for gloss, text in texts)
    return [pair for pair in pairs if 1 < len(pair.source) <= MAX_TOKENS and 1 < len(pair.target) <= MAX_TOKENS]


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


class Epochs:
    def __init__(
        self, pairs: Sequence[Pair], tokenizer: Tokenizer, settings: Settings, reverse: bool, seed: int
    ) -> None:
        self.pairs, self.tokenizer, self.settings, self.reverse, self.seed = pairs, tokenizer, settings, reverse, seed

    def batches(self, epoch: int) -> list[list[Pair]]:
        chance = random.Random(f"{self.seed} {epoch}")
        pairs = list(self.pairs)
        if self.settings.augmentation.subword_dropout and self.tokenizer.subwords:
            pairs = [Pair(self._resplit(source, chance), self._resplit(target, chance)) for source, target in pairs]
        if self.reverse:
            pairs = [Pair(target, source) for source, target in pairs]
        chance.shuffle(pairs)
        batches = list(group(pairs, chosen(self.settings.training.batch_tokens)))
        chance.shuffle(batches)
        return batches

    def noisy(self, pairs: Sequence[Pair], chance: np.random.Generator) -> Batch:
        source, previous, target = collate(pairs)
        rates = self.settings.augmentation
        for tokens, rate in ((source, rates.gloss_dropout), (previous, rates.text_dropout)):
            tokens[(chance.random(tokens.shape) < rate) & (tokens > EOS)] = UNK
        return Batch(source, previous, target)

    @cached_property
    def _halves(self) -> dict[int, tuple[int, int]]:
        """For each subword, the two commonest subwords that spell it."""
        numbers = {piece: n for n, piece in enumerate(self.tokenizer.vocabulary.source) if n >= len(SPECIALS)}
        halves = {}
        for piece, number in numbers.items():
            cuts = [(piece[:n], piece[n:]) for n in range(1, len(piece))]
            splits = [(numbers[left], numbers[right]) for left, right in cuts if left in numbers and right in numbers]
            if splits:
                halves[number] = min(splits, key=max)
        return halves

    def _resplit(self, tokens: Sequence[int], chance: random.Random) -> list[int]:
        rate, halves = self.settings.augmentation.subword_dropout, self._halves
        result = []
        for token in tokens:
            if chance.random() < rate and token in halves:
                result += self._resplit(halves[token], chance)
            else:
                result.append(token)
        return result
