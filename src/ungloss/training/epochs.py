"""Each epoch's pairs, with their noise. They follow from the seed and the epoch alone, so a run can resume."""

import random
from collections.abc import Sequence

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
