"""Fitting search and confidence to dev."""

import dataclasses
import itertools

import numpy as np
from msgspec.structs import replace

from ungloss.analysis.recognition import accuracy, error_rates
from ungloss.decoding.interface import Floats
from ungloss.inference.recognition.folder import Calibration, log_odds
from ungloss.inference.recognition.recognizer import Recognizer
from ungloss.training.recognition.job import lines

_LEAST_GAIN = 0.5  # In WER. Less is no reason to leave the settings that were given.


def tune_search(model: Recognizer, scores: list[Floats], references: list[str]) -> Recognizer:
    """Tries the language model's weight, and the reward for a gloss, around their settings."""
    given = model.settings
    candidates = [
        dataclasses.replace(model, settings=replace(given, lm_weight=weight, gloss_reward=reward))
        for weight in dict.fromkeys(min(given.lm_weight * factor, 10) for factor in (1, 0.5, 1.5))
        for reward in np.clip(given.gloss_reward + np.array([0, -1, 1]), -20, 20).tolist()
    ]
    errors = [error_rates(lines(candidate, scores), references)["wer"] for candidate in candidates]
    return candidates[int(np.argmin(errors))] if min(errors) <= errors[0] - _LEAST_GAIN else model


def calibrate(model: Recognizer, scores: list[Floats], references: list[str]) -> Calibration:
    """Logistic regression of each sentence's accuracy. The fewer sentences, the nearer to the cautious default."""
    odds, right = [], []
    for own, output, reference in zip(scores, lines(model, scores), references, strict=True):
        if output:
            odds.append(log_odds(model.probability(own, model.knowledge.labels(output.split()))))
            right.append(accuracy(output, reference))
    usual = Calibration()
    if not odds:
        return usual

    def cost(line: tuple[float, float]) -> float:
        logits = line[0] + line[1] * np.array(odds)
        surprise = (np.logaddexp(0, logits) - np.array(right) * logits).sum()
        return float(surprise + (line[0] - usual.intercept) ** 2 / 8 + 2 * (line[1] - usual.slope) ** 2)

    grid = itertools.product((np.arange(-50, 51) / 10).tolist(), (np.arange(1, 31) / 20).tolist())
    return Calibration(*min(grid, key=cost), fitted=True)
