"""Fitting confidence to the chrF that dev sentences really get, as they are and with their glosses spoiled."""

import random
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ungloss.corpus.records import Example
from ungloss.inference.confidence import UNCALIBRATED, Calibration, Sign
from ungloss.inference.translator import Candidates, Translator
from ungloss.metrics.scoring import sentence_chrf

Numbers = NDArray[np.float64]

_MOST_SPOILED = 450
_SPOILED_WEIGHT = 0.5
_PULL_TO_PRIOR = 0.3
# These must never raise confidence, whatever a small dev set happens to show.
_HIGHEST_WEIGHTS = {"unknown": -0.5, "unseen_order": 0.0, "lost": 0.0, "gained": 0.0}


def calibrate(model: Translator, dev: Sequence[Example], found: Sequence[Candidates]) -> Calibration:
    chance = random.Random(0)
    sample = chance.choices(dev, k=min(2 * len(dev), _MOST_SPOILED))
    lines = [_spoiled(model, example.gloss, kind % 3, chance) for kind, example in enumerate(sample)]
    names, real, real_chrf = _observe(model, dev, found)
    _, spoiled, spoiled_chrf = _observe(model, sample, model.candidates(lines, model.search.beam))
    values, chrf = np.concatenate([real, spoiled.reshape(-1, real.shape[1])]), np.concatenate([real_chrf, spoiled_chrf])
    importance = np.array([1.0] * len(real) + [_SPOILED_WEIGHT] * len(spoiled))
    prior = np.array([0, *(UNCALIBRATED.weights.get(name, 0) for name in names)])
    highest = np.array([np.inf, *(_HIGHEST_WEIGHTS.get(name, np.inf) for name in names)])
    weights, free = np.zeros(len(prior)), np.ones(len(prior), bool)
    while True:
        weights[free] = _fit(values[:, free], chrf, importance, prior[free], offsets=values[:, ~free] @ highest[~free])
        if (weights <= highest).all():
            break
        weights, free = np.minimum(weights, highest), free & (weights <= highest)
    # Spoiled lines show how doubt ranks, but real ones must set its level.
    shift = _fit(real[:, :1], real_chrf, np.ones(len(real)), prior=np.zeros(1), offsets=real @ weights)
    return Calibration(
        round(float(weights[0] + shift[0]), 4), dict(zip(names, weights[1:].round(4).tolist(), strict=True))
    )


def _spoiled(model: Translator, line: str, kind: int, chance: random.Random) -> str:
    """Known glosses drawn at random, the line's own in a random order, or some of them made unknown."""
    glosses = [gloss for gloss, _ in model.tokenizer.cleanup.pairs(line)][:50]
    if kind == 0:
        glosses = chance.choices(model.glosses[: chance.choice([200, None])], k=len(glosses))
    elif kind == 1:
        chance.shuffle(glosses)
    else:
        letters = "".join(glosses)
        glosses = ["".join(chance.choices(letters, k=6)) if chance.random() < 0.35 else gloss for gloss in glosses]
    return " ".join(gloss[:18] for gloss in glosses)


def _observe(
    model: Translator, examples: Sequence[Example], found: Sequence[Candidates]
) -> tuple[list[Sign], Numbers, Numbers]:
    """The names of the signs; for each translated line, 1 and their values; and its chrF."""
    kept = [
        (example, each, each.ranked(model.search)[0][1])
        for example, each in zip(examples, found, strict=True)
        if each.hypotheses
    ]
    if not kept:
        return [], np.zeros(0), np.zeros(0)
    rows = [model.signs(each, place) for _, each, place in kept]
    chrf = sentence_chrf([each.text(place) for _, each, place in kept], [example.text for example, _, _ in kept])
    return list(rows[0]), np.array([[1, *row.values()] for row in rows]), np.array(chrf)


def _fit(
    values: Numbers, wanted: Numbers, importance: Numbers, prior: Numbers, offsets: Numbers | float = 0
) -> Numbers:
    """Logistic regression on fractions, by Newton's method with the curvature's upper bound, which cannot overshoot."""
    curvature = np.linalg.inv((values.T * importance / 4) @ values + _PULL_TO_PRIOR * np.eye(len(prior)))
    weights = np.zeros(len(prior))
    for _ in range(100):
        errors = wanted - (1 + np.tanh((values @ weights + offsets) / 2)) / 2
        weights += curvature @ (values.T @ (errors * importance) - _PULL_TO_PRIOR * (weights - prior))
    return weights
