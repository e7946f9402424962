"""Where a model's errors lie: by kind, in the search or the model, by length, and against its confidence."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ungloss.analysis.differences import KINDS, Difference, align
from ungloss.corpus.records import Example
from ungloss.metrics.scoring import Scorer, Table

CAUSES = ("correct", "model_error", "search_error", "out_of_reach")
_GROUPS = 5
_COMMONEST = 6
_ROUNDING = 1e-3  # Scores that are closer than this tie.


@dataclass(frozen=True)
class Outcome:
    """One sentence, and what the model made of it."""

    example: Example
    output: str
    confidence: float
    unknown_glosses: Sequence[str]
    chrf: float  # From 0 to 1, as confidence is.
    seen: bool | None  # Whether the pair is in the corpus's training split. None when there is no such split.

    def is_correct(self, ignore_case: bool) -> bool:
        texts = self.output, self.example.text
        return len({" ".join((text.casefold() if ignore_case else text).split()) for text in texts}) == 1


def subset_scores(scorer: Scorer, statistics: Table, chosen: Sequence[bool]) -> dict[str, Any] | None:
    rows = statistics[np.asarray(chosen, dtype=bool)]
    return {"sentences": len(rows), **scorer.scores(rows)} if len(rows) else None


def by_length(outcomes: Sequence[Outcome], scorer: Scorer, statistics: Table) -> list[dict[str, Any]]:
    """Scores for up to five ranges of the number of glosses, which hold about as many sentences each."""
    lengths = np.array([len(outcome.example.gloss.split()) for outcome in outcomes])
    tops = np.unique(np.quantile(lengths, np.arange(1, _GROUPS + 1) / _GROUPS, method="lower"))
    groups = np.searchsorted(tops, lengths)
    return [
        {
            "shortest": int(lengths[groups == group].min()),
            "longest": int(top),
            **(subset_scores(scorer, statistics, (groups == group).tolist()) or {}),
        }
        for group, top in enumerate(tops)
    ]


def confidence_summary(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """How well confidence, which is the expected chrF, foretells each sentence's chrF."""
    pairs = np.array([(outcome.confidence, outcome.chrf) for outcome in outcomes], dtype=float)
    bands = np.minimum(pairs[:, 0] * _GROUPS, _GROUPS - 1).astype(int)
    return {
        "spearman": spearman(pairs[:, 0], pairs[:, 1]),
        **_means(pairs),
        "bands": [
            {"low": band / _GROUPS, "high": (band + 1) / _GROUPS, "sentences": count, **_means(pairs[bands == band])}
            for band, count in sorted(Counter(bands.tolist()).items())
        ],
    }


def spearman(first: Table, second: Table) -> float | None:
    """Rank correlation, or None when either side never varies."""
    if np.ptp(first) == 0 or np.ptp(second) == 0:
        return None
    return float(np.corrcoef(_ranks(first), _ranks(second))[0, 1])


def errors_by_kind(outcomes: Sequence[Outcome], ignore_case: bool) -> dict[str, dict[str, Any]]:
    found: dict[str, Counter[Difference]] = {kind: Counter() for kind in KINDS}
    sentences: Counter[str] = Counter()
    for outcome in outcomes:
        differences = align(outcome.example.text, outcome.output, ignore_case).differences
        sentences.update({difference.kind for difference in differences})
        for difference in differences:
            found[difference.kind][difference] += 1
    return {
        kind: {
            "words": counts.total(),
            "sentences": sentences[kind],
            "commonest": [
                {"reference": difference.expected, "output": difference.written, "count": count}
                for difference, count in counts.most_common(_COMMONEST)
            ],
        }
        for kind, counts in found.items()
    }


def cause(reference_score: float, output_score: float) -> str:
    """Why an output is not its reference, from the model's own scores for the two."""
    if reference_score == -math.inf:
        return "out_of_reach"
    # An output that the model cannot score, such as copied glosses, was no choice of the search's.
    return "search_error" if reference_score > output_score + _ROUNDING > -math.inf else "model_error"


def _means(pairs: Table) -> dict[str, float]:
    confidence, chrf = pairs.mean(axis=0).tolist()
    return {"mean_confidence": confidence, "mean_chrf": chrf}


def _ranks(values: Table) -> Table:
    """Equal values share the mean of their ranks."""
    _, groups, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - (counts - 1) / 2)[groups], np.float64)
