"""Gloss lines that the corpus does not have, made from those that it has."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, count
from typing import NamedTuple

from ungloss.text.cleanup import NEGATION
from ungloss.training.substitution import Substitution

_LONGEST_SHORT, _LONGEST = 8, 60  # Glosses.
_LONG_SHARE = 0.42
_WITH_SHORT = 60_000  # Lines. By then a student keeps the facts, and only long ones have more to teach.
_NEGATED_SHARE = 0.15  # Corpora have few negations, and no mistake is worse than losing one.
_STRAY_SHARE = 0.25


class Line(NamedTuple):
    glosses: str
    is_short: bool


class NewLines:
    def __init__(self, texts: Sequence[tuple[str, str]], substitution: Substitution) -> None:
        self._texts, self._substitution, self._chance = texts, substitution, random.Random(0)
        self._places = defaultdict(list)
        for number, (line, _) in enumerate(texts):
            for gloss in line.split():
                self._places[gloss].append(number)
        self._glosses = [gloss for gloss, numbers in self._places.items() if len(numbers) > 2] or list(self._places)
        self._negations = [gloss for gloss in self._glosses if NEGATION.fullmatch(gloss)]
        # Rare glosses get more than their share, since the corpus teaches least about them.
        self._weights = list(accumulate(len(self._places[gloss]) ** 0.6 for gloss in self._glosses))

    def __iter__(self) -> Iterator[Line]:
        for number in count():
            is_short = number < _WITH_SHORT and self._chance.random() > _LONG_SHARE
            yield Line(" ".join(self._short() if is_short else self._long()[:_LONGEST]), is_short)

    def _long(self) -> list[str]:
        """A training line, a little thinned, that may go on as another does from a gloss that they share."""
        chance = self._chance
        glosses = self._varied(chance.randrange(len(self._texts)))
        if chance.random() < 0.5:
            cut = chance.randrange(len(glosses))
            other = self._varied(chance.choice(self._places[glosses[cut]]))
            if glosses[cut] in other:
                glosses = glosses[:cut] + other[other.index(glosses[cut]) :]
        return [gloss for gloss in glosses if chance.random() > 0.07] or glosses

    def _short(self) -> list[str]:
        chance, kind = self._chance, self._chance.random()
        if kind < 0.3:
            glosses = self._stretch(6)
        elif kind < 0.75:
            glosses = self._opening() + (self._opening() if chance.random() < 0.3 else []) + self._stretch(4)
        else:
            glosses = self._opening() + self._stretch(2) + self._opening() + self._stretch(3)
        glosses = glosses[:_LONGEST_SHORT]
        if chance.random() < _STRAY_SHARE:
            glosses.insert(chance.randint(0, len(glosses)), chance.choice(self._glosses))
        if self._negations and chance.random() < _NEGATED_SHARE:
            negation = chance.choices(self._negations, [len(self._places[gloss]) for gloss in self._negations])[0]
            glosses.insert(chance.choice([len(glosses), chance.randint(1, len(glosses))]), negation)
        return glosses

    def _varied(self, number: int) -> list[str]:
        return (self._substitution.varied(number, self._chance) or self._texts[number])[0].split()

    def _opening(self) -> list[str]:
        return self._varied(self._chance.randrange(len(self._texts)))[: self._chance.randint(1, 2)]

    def _stretch(self, longest: int) -> list[str]:
        gloss = self._chance.choices(self._glosses, cum_weights=self._weights)[0]
        number = self._chance.choice(self._places[gloss])
        glosses = self._varied(number)
        centre = min(self._texts[number][0].split().index(gloss), len(glosses) - 1)
        size = self._chance.randint(1, longest)
        start = max(centre - self._chance.randrange(size), 0)
        return glosses[start : start + size]
