"""Beam search and forced scoring. Each sentence's result depends on that sentence alone."""

import math
from collections.abc import Iterable, Sequence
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
    least_costs = [math.inf] * len(max_lengths)  # Of each sentence's finished ones. A cost is minus a log-probability.
    # So few rows are left at each step that lists outrun arrays. A trail is a token, and the trail before it.
    going: list[tuple[int, float, Any]] = [(owner, 0.0, None) for owner in range(len(max_lengths))]
    tokens = [BOS] * len(going)
    state, shortest_limit = decoder.start(sources), int(max_lengths.min())
    banned = np.array([PAD, BOS]) if allow_unknown else slice(EOS)

    for length in count():
        scores, _, state = decoder.step(state, np.array(tokens))
        scores[:, banned] = -np.inf
        if not length:  # An empty sentence is no answer.
            scores[:, EOS] = -np.inf
        if length >= shortest_limit:
            at_limit = max_lengths[[owner for owner, _, _ in going]] <= length
            scores[at_limit, :EOS] = scores[at_limit, EOS + 1 :] = -np.inf
        size = scores.shape[1]
        options = [((its := going[at // size])[0], its[1] - score, at) for at, score in _likely(scores, beam, margin)]
        options.sort()
        before, going, rows, tokens, sentence, room, most = going, [], [], [], -1, 0, 0.0
        for owner, cost, at in options:
            if owner != sentence:
                sentence, room, most = owner, beam, min(cost, least_costs[owner]) + margin
            if not room or cost >= most:
                continue
            row, token = divmod(at, size)
            if token == EOS:
                finished[owner].append(Hypothesis(_traced(before[row][2]), -cost))
                least_costs[owner] = min(least_costs[owner], cost)
            elif cost >= least_costs[owner] and room == beam and len(finished[owner]) >= beam:
                room = 0
            else:
                going.append((owner, cost, (token, before[row][2])))
                rows.append(row)
                tokens.append(token)
                room -= 1
        if not going:
            break
        state = decoder.select(state, np.array(rows))
    return finished


def _traced(trail: Any) -> list[int]:
    text = []
    while trail:
        token, trail = trail
        text.append(token)
    return text[::-1]


def _likely(scores: Floats, beam: int, margin: float) -> Iterable[tuple[int, float]]:
    """The flat places and the scores of those within the margin of their row's best, or of enough of them."""
    places = (scores > np.maximum.reduce(scores, 1, keepdims=True) - margin).ravel().nonzero()[0]
    if len(places) <= _WORTH_SORTING * len(scores):
        return zip(places.tolist(), scores.take(places).tolist(), strict=True)
    tokens, values = _take_best(scores, beam + 1)  # One may be EOS, which takes no place in the beam.
    places, wanted = tokens + scores.shape[1] * np.arange(len(scores))[:, None], values > values[:, :1] - margin
    return zip(places[wanted].tolist(), values[wanted].tolist(), strict=True)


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
