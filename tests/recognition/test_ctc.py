import itertools
import math
from collections import defaultdict

import numpy as np
import pytest

from ungloss.decoding import ctc
from ungloss.decoding.ctc_language_model import END, LanguageModel, count_trigrams

MODEL = LanguageModel(count_trigrams([[1, 2], [1, 2, 2], [2]]), 3)


def every_reading(scores):
    totals = defaultdict(float)
    for path in itertools.product(range(3), repeat=len(scores)):
        labels = tuple(label for label, _ in itertools.groupby(path) if label)
        totals[labels] += math.exp(scores[range(len(path)), path].sum())
    return totals


@pytest.mark.parametrize(("weight", "reward"), [(0, 0), (1.5, 0.7)])
@pytest.mark.parametrize("seed", range(8))
def test_a_wide_beam_equals_exhaustive_search(seed, weight, reward):
    scores = np.log(np.random.default_rng(seed).dirichlet([1, 1, 1], 5)).astype(np.float32)
    totals = every_reading(scores)

    def merit(labels):
        order = sum(MODEL.log_probability(labels[:place], label) for place, label in enumerate((*labels, END)))
        return math.log(totals[labels]) + weight * order + reward * len(labels)

    best = ctc.search(scores, 100, MODEL, weight, reward)
    assert best == max(totals, key=merit)
    assert ctc.align(scores, best)[0] == pytest.approx(math.log(totals[best]), abs=1e-4)


def test_alignment_finds_the_steps_of_repeated_labels():
    scores = np.log(np.eye(3, dtype=np.float32)[[0, 1, 1, 0, 1, 2, 0]] + 1e-9)
    assert ctc.search(scores, 4, MODEL) == (1, 1, 2)
    assert ctc.align(scores, (1, 1, 2))[1] == pytest.approx([1.5, 4, 5], abs=1e-3)
    assert ctc.fewest_steps([1, 1, 2]) == 4


@pytest.mark.parametrize("before", [(), (1,), (1, 2), (2, 1)])
def test_the_language_model_is_a_distribution(before):
    assert sum(math.exp(MODEL.log_probability(before, label)) for label in range(3)) == pytest.approx(1)
