import itertools
import zlib

import numpy as np
import pytest

from ungloss.decoding.beam import beam_search, force
from ungloss.decoding.interface import Ensemble, Step
from ungloss.decoding.ranking import agreement, expected_agreement
from ungloss.text.tokenizer import BOS, EOS, UNK

WORDS = (4, 5, 6)


class Table:
    """A model whose scores are a fixed random function of the source and the tokens so far."""

    def scores(self, history):
        logits = np.random.default_rng(zlib.crc32(bytes(history))).normal(0, 1.5, 7)
        return (logits - np.logaddexp.reduce(logits)).astype(np.float32)

    def start(self, sources):
        return [(source,) for source in sources]

    def step(self, state, tokens, attention=False):
        state = [(*history, token) for history, token in zip(state, tokens.tolist(), strict=True)]
        return Step(np.stack([self.scores(history) for history in state]), None, state)

    def select(self, state, rows):
        return [state[row] for row in rows.ravel()]


@pytest.mark.parametrize("source", range(5))
def test_a_wide_beam_equals_exhaustive_search(source):
    every = [list(tokens) for length in (1, 2, 3) for tokens in itertools.product(WORDS, repeat=length)]
    totals, _ = force(Table(), [source] * len(every), [[*tokens, EOS] for tokens in every])
    [found] = beam_search(Table(), [source], np.array([3]), beam=50)
    assert {tuple(tokens): score for tokens, score in found} == pytest.approx(
        dict(zip(map(tuple, every), totals, strict=True))
    )


def test_beam_one_is_greedy():
    history = [9, BOS]
    while history[-1] != EOS:
        allowed = [*WORDS, EOS] if len(history) > 2 else WORDS
        history.append(max(allowed, key=Table().scores(history).__getitem__))
    assert beam_search(Table(), [9], np.array([50]), beam=1)[0][0].tokens == history[2:-1]


def test_a_sentence_is_searched_alike_in_any_batch_and_within_its_limit():
    limits = np.array([2, 9, 4, 7, 1])
    together = beam_search(Table(), range(5), limits, beam=3)
    assert together == [beam_search(Table(), [n], limits[n : n + 1], beam=3)[0] for n in range(5)]
    assert all(1 <= len(tokens) <= limit for own, limit in zip(together, limits, strict=True) for tokens, _ in own)


def test_unknown_is_written_only_when_allowed():
    for allowed in (False, True):
        found = beam_search(Table(), range(10), np.full(10, 6), 3, allowed)
        assert any(UNK in tokens for own in found for tokens, _ in own) == allowed


def test_an_ensemble_of_a_model_with_itself_is_the_model():
    limits = np.full(4, 6)
    assert beam_search(Ensemble([Table(), Table()]), [range(4)] * 2, limits, 3) == beam_search(
        Table(), range(4), limits, 3
    )


def test_consensus_prefers_what_the_hypotheses_share():
    texts = [[7, 8, 9, 6], [1, 2, 3, 4], [1, 2, 3, 4, 5], [1, 2, 3, 5]]
    assert np.argmax(expected_agreement([-1.0, -1.1, -1.1, -1.1], agreement(texts), 1)) in (1, 2)
    assert np.argmax(expected_agreement([-1.0, -1.1, -1.1, -1.1], agreement(texts), 100)) == 0


def test_agreement_clips_repeats_and_keeps_texts_apart():
    # Unigrams: 2 of 3 and 2 match. Bigrams: 1 of 2 and 1.
    assert agreement([[1, 1, 1], [1, 1]])[0, 1] == pytest.approx((4 / 5 + 2 / 3) / 4)
