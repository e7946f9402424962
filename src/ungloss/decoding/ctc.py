"""Reading labels from a CTC network's log-probabilities, [steps, labels]. Label 0 is the blank."""

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ungloss.decoding.ctc_language_model import END, LanguageModel
from ungloss.decoding.interface import Floats, Ints

BLANK = 0

Labels = tuple[int, ...]

_LEAST_LOG_PROBABILITY = -12.0  # No language model makes up for less.


def fewest_steps(labels: Sequence[object]) -> int:
    """A label can follow itself only after a blank."""
    return len(labels) + sum(first == second for first, second in pairwise(labels))


def search(scores: Floats, beam: int, model: LanguageModel, weight: float = 0, reward: float = 0) -> Labels:
    """Prefix beam search. Each label adds `reward`, and `weight` times its log-probability under the model."""
    bonuses: dict[Labels, float] = {(): 0.0}
    # For each prefix, the probability of its paths that end in a blank, and of those that end in its last label.
    prefixes: dict[Labels, list[float]] = {(): [1.0, 0.0]}

    def rank(prefix: Labels) -> float:
        if prefix not in bonuses:
            bonuses[prefix] = bonuses[prefix[:-1]] + reward + weight * model.log_probability(prefix[:-1], prefix[-1])
        return math.log(sum(prefixes[prefix]) or math.ulp(0)) + bonuses[prefix]

    for row, chances in zip(scores, np.exp(scores.astype(np.float64)), strict=True):
        likely = np.flatnonzero(row[1:] > _LEAST_LOG_PROBABILITY) + 1
        options = [(int(label), float(chances[label])) for label in likely[np.argsort(-row[likely])[:beam]]]
        before, prefixes = prefixes, defaultdict(lambda: [0.0, 0.0])
        for prefix, (blank, last) in before.items():
            prefixes[prefix][0] += (blank + last) * float(chances[BLANK])
            if prefix:
                prefixes[prefix][1] += last * float(chances[prefix[-1]])
            for label, chance in options:
                prefixes[(*prefix, label)][1] += (blank if prefix[-1:] == (label,) else blank + last) * chance
        kept = heapq.nlargest(beam, prefixes, key=rank)
        scale = max(sum(prefixes[prefix]) for prefix in kept) or 1  # Keeps long products from underflowing.
        prefixes = {prefix: [part / scale for part in prefixes[prefix]] for prefix in kept}
        bonuses = {prefix: bonuses[prefix] for prefix in kept}
    return max(prefixes, key=lambda prefix: rank(prefix) + weight * model.log_probability(prefix, END))


def align(scores: Floats, labels: Labels) -> tuple[float, list[float]]:
    """The labels' log-probability over all paths, and the mean step at which each is written."""
    states = np.zeros(2 * len(labels) + 1, int)
    states[1::2] = labels
    emitted = scores[:, states].astype(np.float64)
    forward = _paths(emitted, states)
    backward = _paths(emitted[::-1, ::-1], states[::-1])[::-1, ::-1]
    total = float(np.logaddexp.reduce(forward[-1, -2:]))
    shares = np.exp(forward + backward - emitted - total)[:, 1::2]
    return total, (np.arange(len(scores)) @ shares / shares.sum(0)).tolist()


def _paths(emitted: NDArray[np.float64], states: Ints) -> NDArray[np.float64]:
    """[steps, states]: the log-probability of all paths that reach each state at each step."""
    may_skip = np.where(states[2:] != states[:-2], 0, -np.inf)
    paths = np.full(emitted.shape, -np.inf)
    paths[0, :2] = emitted[0, :2]
    for step in range(1, len(paths)):
        before, now = paths[step - 1], paths[step - 1].copy()
        now[1:] = np.logaddexp(now[1:], before[:-1])
        now[2:] = np.logaddexp(now[2:], before[:-2] + may_skip)
        paths[step] = now + emitted[step]
    return paths
