"""Choosing among a sentence's finished hypotheses."""

from collections.abc import Sequence

import numpy as np

from ungloss.decoding.beam import Hypothesis
from ungloss.decoding.interface import Floats

_ORDERS = 4


def normalised(hypothesis: Hypothesis, length_penalty: float) -> float:
    """The log-probability over length ** penalty, as CTranslate2 has it. Unpenalised, search prefers short text."""
    return float(hypothesis.log_probability / max(len(hypothesis.tokens), 1) ** length_penalty)


def agreement(texts: Sequence[Sequence[int]]) -> Floats:
    """[texts, texts]: the F-score of each against each, averaged over n-grams of 1 to 4 tokens."""
    tokens = np.concatenate([np.asarray(text, np.int64) for text in texts])
    owners = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
    total = np.zeros((len(texts), len(texts)), np.float32)
    grams = np.zeros(len(tokens) + 1, np.int64)  # The number of the n-gram that starts at each place.
    for order in range(min(_ORDERS, len(tokens))):
        kinds, grams = np.unique(grams[:-1] * (tokens.max() + 1) + tokens[order:], return_inverse=True)
        whole = owners[order:] == owners[: len(grams)]
        places = (owners[order:] * len(kinds) + grams)[whole]
        counts = np.bincount(places, minlength=len(texts) * len(kinds)).reshape(len(texts), -1)
        sizes = counts.sum(1)
        for repeat in range(counts.max()):  # An n-gram matches as often as both texts have it.
            present = (counts > repeat).astype(np.float32)
            total += 2 * (present @ present.T) / np.maximum(sizes[:, None] + sizes, 1)
    total /= _ORDERS
    return total


def expected_agreement(scores: Sequence[float], agreements: Floats, sharpness: float) -> list[float]:
    """Minimum Bayes risk: how well each hypothesis agrees with all of them, weighted by their scores."""
    weights = np.exp((np.array(scores) - max(scores)) * sharpness)
    expected: list[float] = ((agreements * weights).sum(1) / weights.sum()).tolist()
    return expected
