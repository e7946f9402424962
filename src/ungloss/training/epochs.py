"""Each epoch's pairs, with their noise. They follow from the seed and the epoch alone, so a run can resume."""

import random

import numpy as np
import torch
from torch import Tensor, nn

from ungloss.config import chosen
from ungloss.text.tokenizer import EOS, SPECIALS, UNK
from ungloss.training.batches import Pair, collate, group
from ungloss.training.job import Job
from ungloss.training.loss import training_loss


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
            pairs = [pair.reversed() for pair in pairs]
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
        source, target = ([swaps.get(token, token) for token in side] for side in (pair.source, pair.target))
        return Pair(source, target) if swaps else pair

    def size(self, pairs: list[Pair]) -> int:
        return sum(len(pair.target) for pair in pairs)

    def loss(self, network: nn.Module, pairs: list[Pair], chance: np.random.Generator, device: torch.device) -> Tensor:
        source, previous, target = collate(pairs)
        for tokens, rate in ((source, self.rates.gloss_dropout), (previous, self.rates.text_dropout)):
            tokens[(chance.random(tokens.shape) < chosen(rate)) & (tokens > EOS)] = UNK
        inputs, outputs, wanted = (torch.from_numpy(part).to(device) for part in (source, previous, target))
        return training_loss(network, inputs, outputs, wanted, self.job.settings.training)
