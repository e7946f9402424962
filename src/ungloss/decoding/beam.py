"""Beam search and forced scoring. Each sentence's result depends on that sentence alone."""

import math
from collections.abc import Sequence
from itertools import count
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
    to_beat = None  # The same, but only for sentences of which `beam` have finished.
    owners = np.arange(len(max_lengths))  # Each row's sentence.
    scores, tokens = np.zeros(len(owners), np.float32), np.full(len(owners), BOS)
    history: list[tuple[list[int], list[int]]] = []  # For each step, its rows' earlier rows and their tokens.
    state, shortest_limit = decoder.start(sources), int(max_lengths.min())
    banned = np.array([PAD, BOS, EOS]) if allow_unknown else slice(EOS + 1)

    for length in count():
        totals, _, state = decoder.step(state, tokens)
        endings = totals[:, EOS] + (scores if length else -np.inf)  # An empty sentence is no answer.
        totals[:, banned] = -np.inf
        if length >= shortest_limit:
            totals[max_lengths[owners] <= length] = -np.inf
        best = best_finished.copy()
        np.maximum.at(best, owners, np.maximum(np.maximum.reduce(totals, 1) + scores, endings))
        floors = best[owners] - margin
        rows, tokens, scores, ranks = _best_above(totals, scores, floors - scores, owners, beam)

        ends = (endings > floors).nonzero()[0]
        if len(ends):
            last = ranks == beam - 1  # Ending must be among the best choices.
            worst_kept = dict(zip(owners[rows[last]].tolist(), scores[last].tolist(), strict=True))
            for row, owner, score in zip(ends.tolist(), owners[ends].tolist(), endings[ends].tolist(), strict=True):
                if score > worst_kept.get(owner, -math.inf):
                    finished[owner].append(Hypothesis(_traced(history, row), score))
                    best_finished[owner] = max(best_finished[owner], score)
                    if len(finished[owner]) >= beam:
                        to_beat = np.full_like(best, -np.inf) if to_beat is None else to_beat
                        to_beat[owner] = best_finished[owner]
        owners = owners[rows]
        if to_beat is not None:  # A sentence's best continuation comes first among its own.
            going = scores[np.arange(len(rows)) - ranks] > to_beat[owners]
            rows, tokens, scores, owners = rows[going], tokens[going], scores[going], owners[going]
        if not len(rows):
            break
        history.append((rows.tolist(), tokens.tolist()))
        state = decoder.select(state, rows)
    return finished


def _traced(history: list[tuple[list[int], list[int]]], row: int) -> list[int]:
    text = []
    for rows, tokens in reversed(history):
        text.append(tokens[row])
        row = rows[row]
    return text[::-1]


def _best_above(
    next_scores: Floats, scores: Floats, needed: Floats, owners: Ints, beam: int
) -> tuple[Ints, Ints, Floats, Ints]:
    """Each sentence's `beam` best continuations of those that score what is needed: rows, tokens, totals and ranks."""
    wanted = (next_scores > needed[:, None]).ravel()
    if np.count_nonzero(wanted) <= _WORTH_SORTING * len(scores):
        places = wanted.nonzero()[0]
        (rows, tokens), values = np.divmod(places, next_scores.shape[1]), next_scores.take(places)
    else:
        best, values = _take_best(next_scores, beam)
        rows, places = (values > needed[:, None]).nonzero()
        tokens, values = best[rows, places], values[rows, places]
    totals, sentences = values + scores[rows], owners[rows]
    if len(rows) < 2:
        return rows, tokens, totals, np.zeros(len(rows), np.int64)
    ranks = np.arange(len(rows)) - sentences.searchsorted(sentences)
    order = np.lexsort((-totals, sentences))
    if len(rows) > beam:
        kept = ranks < beam
        order, ranks = order[kept], ranks[kept]
    return rows[order], tokens[order], totals[order], ranks


def _take_best(candidates: Floats, most: int) -> tuple[Ints, Floats]:
    """The places and values of each row's best, in order. For a few, repeated argmax far outruns a partial sort."""
    every_row = np.arange(len(candidates))
    places = np.empty((len(candidates), most), np.int64)
    values = np.empty((len(candidates), most), np.float32)
    for rank in range(most):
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
