"""Tuning search on dev. Search runs once: these settings change only the choice among what it found."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from ungloss.config import SearchSettings
from ungloss.inference.translator import Candidates
from ungloss.metrics.scoring import Scorer

MIN_DEV = 30  # Sentences. With fewer, any tuning would follow chance.

END_BIASES = (0.0, 0.75, 1.5, 2.25, 3.0)

_SAFE = {
    "end_bias": 0.0,
    "length_penalty": 1.0,
    "faithfulness": 0.0,
    "token_reward": 0.5,
    "reverse_weight": 0.5,
    "consensus": 0.0,
}
_GRID = {
    "length_penalty": (0.0, 0.3, 0.6, 0.8, 1.0, 1.2, 1.5),
    "faithfulness": (0.0, 0.5, 1.5),
    "token_reward": (0.0, 0.4, 0.8, 1.2, 1.6),
    "reverse_weight": (0.0, 0.3, 0.6, 1.0, 1.4),
    "consensus": (0.1, 0.3, 1.0, 3.0),
}


def merit(bleu: float, chrf: float) -> float:
    """BLEU is what papers compare. chrF is steadier on small dev sets, and minds omissions more."""
    return bleu + chrf / 4


def safe_search(search: SearchSettings) -> SearchSettings:
    return replace(search, **{name: value for name, value in _SAFE.items() if getattr(search, name) is None})


def tune_search(
    search: SearchSettings, found: Sequence[Candidates], references: Sequence[str]
) -> tuple[float, SearchSettings]:
    """The best merit, and the settings that reach it."""
    names = [name for name in _GRID if getattr(search, name) is None]
    # Each candidate is scored once; a setting's corpus score is then a sum of rows.
    texts = [list(map(candidates.text, range(len(candidates.hypotheses)))) or [""] for candidates in found]
    scorer = Scorer(
        [reference for reference, own in zip(references, texts, strict=True) for _ in own], metrics=["bleu4", "chrf"]
    )
    rows = scorer.statistics([text for own in texts for text in own])
    firsts = np.cumsum([0, *map(len, texts[:-1])])
    options = [
        replace(search, **dict(zip(names, values, strict=True))) for values in product(*(_GRID[name] for name in names))
    ]
    choices = [
        [candidates.ranked(option)[0][1] if candidates.hypotheses else 0 for candidates in found] for option in options
    ]
    scores = scorer.scores_of_rows(np.array([rows[firsts + places].sum(0) for places in choices]))
    merits = np.array(list(map(merit, scores["bleu4"], scores["chrf"]))).reshape([len(_GRID[name]) for name in names])
    smoothed = _smoothed(merits)
    return float(smoothed.max()), options[int(smoothed.argmax())]


def _smoothed(merits: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each setting's merit mixed with its neighbours', so that a lucky one on a poor slope does not win."""
    for axis in range(merits.ndim):
        places = np.arange(merits.shape[axis])
        before, after = (merits.take(places + shift, axis, mode="clip") for shift in (-1, 1))
        merits = (before + 2 * merits + after) / 4
    return merits
