"""Fitting confidence to the chrF that dev sentences really get, as they are and with their glosses spoiled."""

import dataclasses
import random
from collections.abc import Sequence
from itertools import cycle

import numpy as np
from numpy.typing import NDArray

from ungloss.corpus.records import Example
from ungloss.inference.confidence import RECORD_STEPS, RECORD_ZERO, UNCALIBRATED, Calibration, Sign
from ungloss.inference.translator import Candidates, Translator
from ungloss.metrics.scoring import sentence_chrf

Numbers = NDArray[np.float64]

_MOST_SPOILED = 600
_SPOILINGS = ("drawn", "shuffled", "drawn", "unknown")
_PULL_TO_PRIOR = 0.3
_PULL_TO_NO_RECORD = 0.06
_RECORD_ROUNDS = 40
# These must never raise confidence, whatever a small dev set happens to show.
_HIGHEST_WEIGHTS = {"unknown": -0.5, "unseen_order": 0.0, "lost": 0.0, "gained": 0.0}


def calibrate(
    model: Translator, train: Sequence[Example], dev: Sequence[Example], found: Sequence[Candidates]
) -> Calibration:
    records = track_records(model, train)
    model = dataclasses.replace(model, calibration=Calibration(0, {}, track_records=records))
    chance = random.Random(0)
    sample = chance.choices(dev, k=min(2 * len(dev), _MOST_SPOILED))
    lines = [_spoiled(model, example.gloss, kind, chance) for kind, example in zip(cycle(_SPOILINGS), sample)]
    names, real, real_chrf = _observe(model, dev, found)
    _, spoiled, spoiled_chrf = _observe(model, sample, model.candidates(lines, model.search.beam))
    values, chrf = np.concatenate([real, spoiled.reshape(-1, real.shape[1])]), np.concatenate([real_chrf, spoiled_chrf])
    prior = np.array([0, *(UNCALIBRATED.weights.get(name, 0) for name in names)])
    highest = np.array([np.inf, *(_HIGHEST_WEIGHTS.get(name, np.inf) for name in names)])
    weights, free = np.zeros(len(prior)), np.ones(len(prior), bool)
    while True:
        weights[free] = _fit(values[:, free], chrf, prior[free], offsets=values[:, ~free] @ highest[~free])
        if (weights <= highest).all():
            break
        weights, free = np.minimum(weights, highest), free & (weights <= highest)
    # Spoiled lines show how doubt ranks, but real ones must set its level.
    shift = _fit(real[:, :1], real_chrf, prior=np.zeros(1), offsets=real @ weights)
    named = dict(zip(names, weights[1:].round(4).tolist(), strict=True))
    return Calibration(round(float(weights[0] + shift[0]), 4), named, track_records=records)


def track_records(model: Translator, train: Sequence[Example]) -> bytes:
    """Ridge regression of a text's chrF on its tokens. Dev is too small for so many weights; it judges their sum."""
    kept, chrf = _answered(model, train, model.candidates([example.gloss for example in train], beam=1))
    if not kept:
        return b""
    texts, size = [each.hypotheses[place].tokens for each, place in kept], len(model.tokenizer.vocabulary.target)
    sizes = np.array([len(text) for text in texts])
    rows, tokens = np.arange(len(texts)).repeat(sizes), np.concatenate(texts)
    shares = 1 / (sizes[rows] + 1)

    def by_token(values: Numbers) -> Numbers:
        return np.asarray(np.bincount(tokens, values[rows] * shares, size), np.float64)

    # Conjugate gradients, which need no matrix of tokens by tokens.
    weights = np.zeros(size)
    residual = direction = by_token(chrf - chrf.mean())
    for _ in range(_RECORD_ROUNDS):
        if (error := residual @ residual) < 1e-12:
            break
        change = (
            by_token(np.asarray(np.bincount(rows, direction[tokens] * shares), np.float64))
            + _PULL_TO_NO_RECORD * direction
        )
        step = error / (direction @ change)
        weights, residual = weights + step * direction, residual - step * change
        direction = residual + residual @ residual / error * direction
    return np.rint(weights * RECORD_STEPS + RECORD_ZERO).clip(0, 255).astype(np.uint8).tobytes()


def _spoiled(model: Translator, line: str, kind: str, chance: random.Random) -> str:
    """Known glosses drawn at random, the line's own in a random order, or some of them made unknown."""
    glosses = [gloss for gloss, _ in model.tokenizer.cleanup.pairs(line)][:50]
    if kind == "drawn":
        glosses = chance.choices(model.glosses[: chance.choice([200, None])], k=len(glosses))
    elif kind == "shuffled":
        chance.shuffle(glosses)
    else:
        letters = "".join(glosses)
        glosses = ["".join(chance.choices(letters, k=6)) if chance.random() < 0.35 else gloss for gloss in glosses]
    return " ".join(gloss[:18] for gloss in glosses)


def _observe(
    model: Translator, examples: Sequence[Example], found: Sequence[Candidates]
) -> tuple[list[Sign], Numbers, Numbers]:
    """The names of the signs; for each translated line, 1 and their values; and its chrF."""
    kept, chrf = _answered(model, examples, found)
    rows = [model.signs(each, place) for each, place in kept]
    return list(rows[0]) if rows else [], np.array([[1, *row.values()] for row in rows]), chrf


def _answered(
    model: Translator, examples: Sequence[Example], found: Sequence[Candidates]
) -> tuple[list[tuple[Candidates, int]], Numbers]:
    """The lines that have a translation, each with its best one's place, and their chrF."""
    kept = [(each, each.ranked(model.search)[0][1]) for each in found if each.hypotheses]
    references = [example.text for example, each in zip(examples, found, strict=True) if each.hypotheses]
    return kept, np.array(sentence_chrf([each.text(place) for each, place in kept], references) if kept else [])


def _fit(values: Numbers, wanted: Numbers, prior: Numbers, offsets: Numbers | float = 0) -> Numbers:
    """Logistic regression on fractions, by Newton's method with the curvature's upper bound, which cannot overshoot."""
    curvature = np.linalg.inv(values.T @ values / 4 + _PULL_TO_PRIOR * np.eye(len(prior)))
    weights = np.zeros(len(prior))
    for _ in range(100):
        errors = wanted - (1 + np.tanh((values @ weights + offsets) / 2)) / 2
        weights += curvature @ (values.T @ errors - _PULL_TO_PRIOR * (weights - prior))
    return weights
