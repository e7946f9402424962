"""Beam search and forced scoring. Each sentence's result depends on that sentence alone."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ungloss.decoding.interface import Decoder, Floats, Ints, Step
from ungloss.text.tokenizer import BOS, EOS, PAD, UNK


class Hypothesis(NamedTuple):
    tokens: list[int]  # Without EOS.
    log_probability: float  # With EOS.


def beam_search(
    decoder: Decoder, sources: Any, max_lengths: Ints, beam: int, allow_unknown: bool = False
) -> list[list[Hypothesis]]:
    """Each sentence's finished hypotheses, unranked.

    A sentence ends once `beam` hypotheses have finished and none that goes on is more probable than all of them.
    """
    finished: list[list[Hypothesis]] = [[] for _ in max_lengths]
    sentences = np.arange(len(max_lengths))  # Those still searched.
    counts = np.zeros(len(sentences), np.int64)
    best_finished = np.full(len(sentences), -np.inf, np.float32)
    scores = np.zeros((len(sentences), 1), np.float32)  # [sentences, width]
    history = np.full((len(sentences), 1), BOS)  # [sentences × width, tokens so far]
    state = decoder.start(sources)
    shortest_limit = max_lengths.min()

    for length in range(max_lengths.max() + 1):
        totals, _, state = decoder.step(state, history[:, -1].copy())
        size, width = scores.shape
        totals += scores.reshape(-1, 1)
        endings = totals[:, EOS].reshape(size, width).copy()
        unknown = totals[:, UNK].copy() if allow_unknown else -np.inf
        totals[:, : EOS + 1] = -np.inf
        totals[:, UNK] = unknown
        choices, scores = take_best(totals.reshape(size, -1), beam)
        if length >= shortest_limit:
            scores[max_lengths[sentences] <= length] = -np.inf
        rows, tokens = np.divmod(choices, totals.shape[1])
        rows += np.arange(0, size * width, width)[:, None]

        ends = endings > scores[:, -1:]  # Ending must be among the best choices; an empty sentence is no answer.
        if length and ends.any():
            owners = sentences[ends.nonzero()[0]]
            ended = endings[ends]
            for owner, tokens_so_far, score in zip(
                owners.tolist(), history[ends.ravel(), 1:].tolist(), ended.tolist(), strict=True
            ):
                finished[owner].append(Hypothesis(tokens_so_far, score))
            counts += ends.sum(1)
            best_finished = np.maximum(best_finished, np.where(ends, endings, -np.inf).max(1))
        going = np.where(counts >= beam, best_finished, -np.inf) < scores[:, 0]
        if not going.all():
            if not going.any():
                break
            sentences, counts, best_finished = sentences[going], counts[going], best_finished[going]
            scores, rows, tokens = scores[going], rows[going], tokens[going]
        history = np.concatenate([history[rows.ravel()], tokens.reshape(-1, 1)], axis=1)
        state = decoder.select(state, rows)
    return finished


def take_best(candidates: Floats, count: int) -> tuple[Ints, Floats]:
    """The places and values of each row's best, in order. For a few, repeated argmax far outruns a partial sort."""
    every_row = np.arange(len(candidates))
    places = np.empty((len(candidates), count), np.int64)
    values = np.empty((len(candidates), count), np.float32)
    for rank in range(count):
        places[:, rank] = best = candidates.argmax(1)
        values[:, rank] = candidates[every_row, best]
        candidates[every_row, best] = -np.inf
    return places, values


def follow(
    decoder: Decoder, sources: Any, targets: Sequence[Sequence[int]], attention: bool = False
) -> Iterator[tuple[Ints, Ints, Step]]:
    """For each place in turn: the targets that reach it, their tokens there, and the step that scores those."""
    lengths = np.array([len(target) for target in targets])
    padded = np.full((len(targets), lengths.max()), PAD)
    for row, target in zip(padded, targets, strict=True):
        row[: len(target)] = target
    active, previous = np.arange(len(targets)), np.full(len(targets), BOS)
    state = decoder.start(sources)
    for place in range(padded.shape[1]):
        going = (lengths[active] > place).nonzero()[0]
        if len(going) < len(active):
            active, previous, state = active[going], previous[going], decoder.select(state, going[:, None])
        step = decoder.step(state, previous, attention)
        state, previous = step.state, padded[active, place]
        yield active, previous, step


def force(
    decoder: Decoder, sources: Any, targets: Sequence[Sequence[int]], attention: bool = False
) -> tuple[list[float], list[list[int]]]:
    """The log-probability of each target, which ends in EOS, and on request each token's most attended source token."""
    totals = np.zeros(len(targets), np.float32)
    attended = np.zeros((len(targets), max(map(len, targets))), np.int64)
    for place, (active, tokens, step) in enumerate(follow(decoder, sources, targets, attention)):
        totals[active] += step.scores[np.arange(len(active)), tokens]
        if step.attention is not None:
            attended[active, place] = step.attention.argmax(1)
    return totals.tolist(), [row[: len(target)].tolist() for row, target in zip(attended, targets, strict=True)]
