"""Corpus scores, with intervals and signatures."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ungloss.errors import UnglossError
from ungloss.files import StrPath
from ungloss.metrics.measures import Chrf, Measure
from ungloss.metrics.names import metric_keys
from ungloss.metrics.protocols import choose_measures

References = Sequence[str] | Sequence[Sequence[str]]
Table = NDArray[np.float64]

RESAMPLES = 1000
SEED = 12345
# These two bound the memory of counting and of resampling.
_SENTENCES_AT_ONCE = 256
_DRAWS_AT_ONCE = 2**16


def score(
    hypotheses: Sequence[str],
    references: References,
    *,
    metrics: Sequence[str] | None = None,
    protocol: str = "standard",
    lowercase: bool = False,
    intervals: bool = True,
    wordnet: StrPath | None = None,
) -> dict[str, Any]:
    """Score translations, from 0 to 100, against one list of references or a list of such lists.

    The result has a key for each metric, `signatures`, and 95% bootstrap `intervals` unless they are turned off.
    `wordnet` is a folder of WordNet's files, for English synonyms and irregular forms.
    """
    scorer = Scorer(references, metrics=metrics, protocol=protocol, lowercase=lowercase, wordnet=wordnet)
    return scorer.summary(scorer.statistics(hypotheses), intervals=intervals)


def sentence_chrf(hypotheses: Sequence[str], references: References, *, lowercase: bool = False) -> list[float]:
    """Each sentence's chrF, from 0 to 1."""
    scorer = Scorer(references, metrics=Chrf.keys, lowercase=lowercase)
    return [value / 100 for value in scorer.scores_of_rows(scorer.statistics(hypotheses))["chrf"]]


class Scorer:
    """The chosen metrics, set up for one test set. Sentence statistics are one table: (sentences, statistics)."""

    def __init__(
        self,
        references: References,
        *,
        metrics: Sequence[str] | None = None,
        protocol: str = "standard",
        lowercase: bool = False,
        wordnet: StrPath | None = None,
    ) -> None:
        self.keys = metric_keys(metrics)
        self._sets = _reference_sets(references)
        self._measures = choose_measures(self.keys, protocol, list(chain(*self._sets)), lowercase, wordnet)
        self._protocol = protocol
        self._columns: dict[str, tuple[Measure, slice]] = {}
        self._width = 0
        for measure in self._measures:
            start, self._width = self._width, self._width + measure.width
            self._columns |= {key: (measure, slice(start, self._width)) for key in measure.keys if key in self.keys}

    def statistics(self, hypotheses: Sequence[str]) -> Table:
        lines = _lines(hypotheses, "hypotheses")
        if len(lines) != len(self._sets[0]):
            raise UnglossError(
                f"There are {len(lines)} hypotheses but {len(self._sets[0])} references. "
                "Give one reference for each hypothesis; several references are a list of such lists."
            )
        table = np.empty((len(lines), self._width))
        for start in range(0, len(lines), _SENTENCES_AT_ONCE):
            rows = slice(start, start + _SENTENCES_AT_ONCE)
            sides = [side[rows] for side in (lines, *self._sets)]
            table[rows] = np.hstack([measure.statistics(sides) for measure in self._measures])
        return table

    def scores(self, statistics: Table) -> dict[str, float]:
        """The corpus scores of these sentences."""
        return {key: values[0] for key, values in self.scores_of_rows(statistics.sum(axis=0, keepdims=True)).items()}

    def scores_of_rows(self, sums: Table) -> dict[str, list[float]]:
        return {
            key: [measure.score(key, row) for row in sums[:, columns].tolist()]
            for key, (measure, columns) in self._columns.items()
        }

    def differing(self, first: Table, second: Table) -> dict[str, int]:
        """For each metric, how many sentences have other statistics."""
        return {key: int((first != second)[:, columns].any(1).sum()) for key, (_, columns) in self._columns.items()}

    def resampled_scores(self, statistics: Table, resamples: int = RESAMPLES, seed: int = SEED) -> dict[str, Table]:
        """The scores of test sets drawn from this one with replacement. One seed draws the same sets each time."""
        size, random = len(statistics), np.random.default_rng(seed)
        at_once = max(1, _DRAWS_AT_ONCE // size)
        sums = []
        for done in range(0, resamples, at_once):
            draws = random.integers(size, size=(min(at_once, resamples - done), size))
            sums.append(np.array([np.bincount(draw, minlength=size) for draw in draws], dtype=float) @ statistics)
        return {key: np.array(values) for key, values in self.scores_of_rows(np.concatenate(sums)).items()}

    def signatures(self) -> dict[str, str]:
        return {key: measure.signature(len(self._sets)) for key, (measure, _) in self._columns.items()}

    def summary(self, statistics: Table, intervals: bool = True) -> dict[str, Any]:
        result: dict[str, Any] = {**self.scores(statistics), "sentences": len(statistics), "protocol": self._protocol}
        if intervals:
            result["intervals"] = {key: interval(values) for key, values in self.resampled_scores(statistics).items()}
        return {**result, "signatures": self.signatures()}


def interval(resampled: Table) -> list[float]:
    """The ends of the middle 95%."""
    ordered, tail = np.sort(resampled), len(resampled) // 40
    return [float(ordered[tail]), float(ordered[-1 - tail])]


def _reference_sets(references: References) -> list[list[str]]:
    given: Any = references if isinstance(references, str) or not isinstance(references, Iterable) else list(references)
    nested = isinstance(given, list) and given and not isinstance(given[0], str)
    sets = [_lines(lines, "references") for lines in (given if nested else [given])]
    if len({len(lines) for lines in sets}) > 1:
        counts = ", ".join(str(len(lines)) for lines in sets)
        raise UnglossError(f"The reference sets differ in length ({counts}). Each needs a line for every hypothesis.")
    if not any(line.strip() for line in chain(*sets)):
        raise UnglossError("The references are empty, so there is nothing to score against. Give one for each line.")
    # A blank line in one of several sets is a missing reference. Repeating another in its place changes no metric.
    stand_ins = [max(texts, key=lambda text: len(text.strip())) for texts in zip(*sets, strict=True)]
    return [[line if line.strip() else other for line, other in zip(lines, stand_ins, strict=True)] for lines in sets]


def _lines(lines: Sequence[str], name: str) -> list[str]:
    if isinstance(lines, Iterable) and not isinstance(lines, str):
        listed = list(lines)
        if all(isinstance(line, str) for line in listed):
            return listed
    raise UnglossError(f"The {name} must be a list of strings, one for each sentence.")
