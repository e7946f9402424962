"""Beam search and forced scoring. Each sentence's result depends on that sentence alone."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ungloss.decoding.interface import Decoder, Floats, Ints
from ungloss.text.tokenizer import BOS, EOS, PAD

_WORTH_SORTING = 12  # Continuations for each row. With more, it is faster to pick each row's best first.


class Hypothesis(NamedTuple):
    tokens: list[int]  # Without EOS.
    log_probability: float  # With EOS.


def beam_search(
    decoder: Decoder, sources: Any, max_lengths: Ints, beam: int, allow_unknown: bool = False, margin: float = math.inf
) -> list[list[Hypothesis]]:
    """Each sentence's finished hypotheses, unranked.

    A hypothesis is dropped when its log-probability falls `margin` below its sentence's best, finished or not. Search
    ends for a sentence when none is left, or once `beam` have finished and the best of them beats all that go on.
    """
    finished: list[list[Hypothesis]] = [[] for _ in max_lengths]
    best_finished = np.full(len(max_lengths), -np.inf, np.float32)
    to_beat = best_finished.copy()  # The same, but only once `beam` have finished.
    owners = np.arange(len(max_lengths))  # Each row's sentence.
    scores = np.zeros(len(owners), np.float32)
    history = np.full((len(owners), max_lengths.max() + 2), BOS)
    state, shortest_limit = decoder.start(sources), max_lengths.min()

    for length in range(max_lengths.max() + 1):
        next_scores, _, state = decoder.step(state, history[:, length].copy())
        endings = next_scores[:, EOS] + (scores if length else -np.inf)  # An empty sentence is no answer.
        next_scores[:, [PAD, BOS, EOS] if allow_unknown else slice(EOS + 1)] = -np.inf
        if length >= shortest_limit:
            next_scores[max_lengths[owners] <= length] = -np.inf
        floors = best_finished.copy()
        np.maximum.at(floors, owners, np.maximum(next_scores.max(1) + scores, endings))
        floors -= margin
        own_floors = floors[owners]
        rows, tokens, scores, ranks = _best_above(next_scores, scores, own_floors - scores, owners, beam)

        if (endings > own_floors).any():
            last = ranks == beam - 1  # Ending must be among the best choices.
            floors[owners[rows[last]]] = scores[last]
            ends = (endings > floors[owners]).nonzero()[0]
            for owner, text, score in zip(
                owners[ends].tolist(), history[ends, 1 : length + 1].tolist(), endings[ends].tolist(), strict=True
            ):
                finished[owner].append(Hypothesis(text, score))
                best_finished[owner] = max(best_finished[owner], score)
                if len(finished[owner]) >= beam:
                    to_beat[owner] = best_finished[owner]
        owners = owners[rows]
        # A sentence's best continuation comes first among its own.
        going = scores[np.arange(len(rows)) - ranks] > to_beat[owners]
        if not going.all():
            rows, tokens, scores, owners = rows[going], tokens[going], scores[going], owners[going]
        if not len(rows):
            break
        history = history[rows]
        history[:, length + 1] = tokens
        state = decoder.select(state, rows)
    return finished


def _best_above(
    next_scores: Floats, scores: Floats, needed: Floats, owners: Ints, beam: int
) -> tuple[Ints, Ints, Floats, Ints]:
    """Each sentence's `beam` best continuations of those that score what is needed: rows, tokens, totals and ranks."""
    wanted = next_scores > needed[:, None]
    if np.count_nonzero(wanted) <= _WORTH_SORTING * len(wanted):
        rows, tokens = np.divmod(wanted.ravel().nonzero()[0], wanted.shape[1])
        values = next_scores[rows, tokens]
    else:
        best, values = _take_best(next_scores, beam)
        rows, places = (values > needed[:, None]).nonzero()
        tokens, values = best[rows, places], values[rows, places]
    totals, sentences = values + scores[rows], owners[rows]
    ranks = np.arange(len(rows)) - sentences.searchsorted(sentences)
    kept = ranks < beam
    order = np.lexsort((-totals, sentences))[kept]
    return rows[order], tokens[order], totals[order], ranks[kept]


def _take_best(candidates: Floats, count: int) -> tuple[Ints, Floats]:
    """The places and values of each row's best, in order. For a few, repeated argmax far outruns a partial sort."""
    every_row = np.arange(len(candidates))
    places = np.empty((len(candidates), count), np.int64)
    values = np.empty((len(candidates), count), np.float32)
    for rank in range(count):
        places[:, rank] = best = candidates.argmax(1)
        values[:, rank] = candidates[every_row, best]
        candidates[every_row, best] = -np.inf
    return places, values


def force(
    decoder: Decoder, sources: Any, targets: Sequence[Sequence[int]], attention: bool = False
) -> tuple[list[float], list[list[int]]]:
    """The log-probability of each target, which ends in EOS, and on request each token's most attended source token."""
    lengths = np.array([len(target) for target in targets])
    padded = np.full((len(targets), lengths.max()), PAD)
    for row, target in zip(padded, targets, strict=True):
        row[: len(target)] = target
    totals = np.zeros(len(targets), np.float32)
    attended = np.zeros_like(padded)
    active, previous = np.arange(len(targets)), np.full(len(targets), BOS)
    state = decoder.start(sources)
    for place in range(padded.shape[1]):
        going = (lengths[active] > place).nonzero()[0]
        if len(going) < len(active):
            active, previous, state = active[going], previous[going], decoder.select(state, going)
        scores, weights, state = decoder.step(state, previous, attention)
        previous = padded[active, place]
        totals[active] += scores[np.arange(len(active)), previous]
        if weights is not None:
            attended[active, place] = weights.argmax(1)
    return totals.tolist(), [row[:length].tolist() for row, length in zip(attended, lengths, strict=True)]
