"""Choosing among a sentence's finished hypotheses."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ungloss.decoding.beam import Hypothesis
from ungloss.decoding.interface import Floats

_ORDERS = 4


def normalised(hypothesis: Hypothesis, length_penalty: float) -> float:
    """The log-probability over length ** penalty, as CTranslate2 has it. Unpenalised, search prefers short text."""
    return float(hypothesis.log_probability / max(len(hypothesis.tokens), 1) ** length_penalty)


def agreement(texts: Sequence[Sequence[object]]) -> Floats:
    """[texts, texts]: the F-score of each against each, averaged over n-grams of 1 to 4 tokens."""
    total = np.zeros((len(texts), len(texts)), np.float32)
    for order in range(1, _ORDERS + 1):
        columns: dict[object, int] = {}
        rows, places = [], []
        for row, text in enumerate(texts):
            # Numbering an n-gram's repeats makes the product below count clipped matches.
            for gram, count in Counter(zip(*(text[n:] for n in range(order)), strict=False)).items():
                for repeat in range(count):
                    rows.append(row)
                    places.append(columns.setdefault((gram, repeat), len(columns)))
        present = np.zeros((len(texts), len(columns)), np.float32)
        present[rows, places] = 1
        sizes = present.sum(1)
        total += 2 * (present @ present.T) / np.maximum(sizes[:, None] + sizes, 1)
    total /= _ORDERS
    return total


def expected_agreement(scores: Sequence[float], agreements: Floats, sharpness: float) -> list[float]:
    """Minimum Bayes risk: how well each hypothesis agrees with all of them, weighted by their scores."""
    weights = np.exp((np.array(scores) - max(scores)) * sharpness)
    expected: list[float] = ((agreements * weights).sum(1) / weights.sum()).tolist()
    return expected
