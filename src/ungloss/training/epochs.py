"""Each epoch's pairs, with their noise. They follow from the seed and the epoch alone, so a run can resume."""

import random
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ungloss.config import chosen
from ungloss.text.tokenizer import EOS, SPECIALS, UNK
from ungloss.training.batches import Batch, Pair, collate, group
from ungloss.training.job import Job


class Epochs:
    def __init__(self, job: Job, reverse: bool, seed: int) -> None:
        self.job, self.rates, self.reverse, self.seed = job, job.settings.augmentation, reverse, seed

    def batches(self, epoch: int) -> list[list[Pair]]:
        chance, job, rates = random.Random(f"{self.seed} {epoch}"), self.job, self.rates
        pairs = list(job.pairs)
        if job.taught_pairs:
            count = round(len(pairs) * rates.teacher_share)
            pairs += [job.taught_pairs[n % len(job.taught_pairs)] for n in range(epoch * count, (epoch + 1) * count)]
        if rates.subword_dropout and job.tokenizer.subwords:
            pairs = [Pair(self._resplit(source, chance), self._resplit(target, chance)) for source, target in pairs]
        if job.settings.network.copy:
            pairs = [self._disguise(pair, chance) for pair in pairs]
        if self.reverse:
            pairs = [Pair(target, source) for source, target in pairs]
        chance.shuffle(pairs)
        batches = list(group(pairs, chosen(job.settings.training.batch_tokens)))
        chance.shuffle(batches)
        return batches

    def _disguise(self, pair: Pair, chance: random.Random) -> Pair:
        """Put a random token, or an unknown one, for a token that both sides have: then only copying gets it right."""
        size = len(self.job.tokenizer.vocabulary.target)
        swaps = {
            token: UNK if chance.random() < 0.2 else chance.randrange(len(SPECIALS), size)
            for token in sorted({*pair.source} & {*pair.target})
            if token > EOS and chance.random() < self.rates.copy_dropout
        }
        return Pair(*([swaps.get(token, token) for token in side] for side in pair)) if swaps else pair

    def noisy(self, pairs: Sequence[Pair], chance: np.random.Generator) -> Batch:
        source, previous, target = collate(pairs)
        for tokens, rate in ((source, self.rates.gloss_dropout), (previous, self.rates.text_dropout)):
            tokens[(chance.random(tokens.shape) < chosen(rate)) & (tokens > EOS)] = UNK
        return Batch(source, previous, target)

    @cached_property
    def _halves(self) -> dict[int, tuple[int, int]]:
        """For each subword, the two commonest subwords that spell it."""
        numbers = {piece: n for n, piece in enumerate(self.job.tokenizer.vocabulary.source) if n >= len(SPECIALS)}
        halves = {}
        for piece, number in numbers.items():
            cuts = [(piece[:n], piece[n:]) for n in range(1, len(piece))]
            splits = [(numbers[left], numbers[right]) for left, right in cuts if left in numbers and right in numbers]
            if splits:
                halves[number] = min(splits, key=max)
        return halves

    def _resplit(self, tokens: Sequence[int], chance: random.Random) -> list[int]:
        rate, halves = self.rates.subword_dropout, self._halves
        result = []
        for token in tokens:
            if chance.random() < rate and token in halves:
                result += self._resplit(halves[token], chance)
            else:
                result.append(token)
        return result
