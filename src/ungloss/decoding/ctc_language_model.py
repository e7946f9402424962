"""A trigram model of gloss order, with interpolated Kneser-Ney smoothing."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

END = 0  # Before and after a sentence. In CTC it is the blank, so no gloss has this label.

Trigram = tuple[int, int, int, int]  # Three labels, and how often they occur.

_DISCOUNT = 0.75


def count_trigrams(sentences: Iterable[Sequence[int]]) -> list[Trigram]:
    padded = ((END, END, *labels, END) for labels in sentences)
    counts = Counter(trigram for line in padded for trigram in zip(line, line[1:], line[2:], strict=False))
    return sorted((*trigram, count) for trigram, count in counts.items())


class LanguageModel:
    def __init__(self, trigrams: Sequence[Trigram], labels: int) -> None:
        self.trigrams, self._labels = trigrams, labels
        following: dict[tuple[int, ...], Counter[int]] = defaultdict(Counter)
        for first, second, label, count in trigrams:
            following[first, second][label] = count
            # Shorter histories count the different places in which a gloss occurs, not how often.
            following[()][label] += label not in following[second,]
            following[second,][label] += 1
        self._following = {history: (counts, counts.total()) for history, counts in following.items()}

    def log_probability(self, before: tuple[int, ...], label: int) -> float:
        history, probability = (END, END, *before[-2:])[-2:], 1 / self._labels
        for context in ((), history[1:], history):
            if context in self._following:
                counts, total = self._following[context]
                probability = (max(counts[label] - _DISCOUNT, 0) + _DISCOUNT * len(counts) * probability) / total
        return math.log(probability)
