"""Fitting confidence to the chrF that dev sentences really get."""

import random
from collections.abc import Sequence

import numpy as np

from ungloss.corpus.records import Example
from ungloss.inference.confidence import Calibration, signs
from ungloss.inference.translator import Candidates, Translator
from ungloss.metrics.scoring import sentence_chrf


def calibrate(model: Translator, dev: Sequence[Example], found: Sequence[Candidates]) -> Calibration:
    rows, texts, references = [], [], []
    for example, candidates in zip(dev, found, strict=True):
        if candidates.texts:
            place = candidates.ranked(model.search)[0][1]
            rows.append(signs(candidates.source, candidates.hypotheses[place], model.neighbours))
            texts.append(candidates.texts[place])
            references.append(example.text)
    values = np.array([[1, *row.values()] for row in rows])
    chrf = np.array(sentence_chrf(texts, references))
    weights = np.zeros(values.shape[1])
    for _ in range(25):
        p = 1 / (1 + np.exp(-values @ weights))
        weights += np.linalg.solve(
            (values.T * (p * (1 - p))) @ values + 0.1 * np.eye(len(weights)), values.T @ (chrf - p) - 0.1 * weights
        )
    return Calibration(float(weights[0]), dict(zip(rows[0], weights[1:].tolist(), strict=True)))
