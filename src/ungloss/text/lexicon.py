"""Which glosses and words vouch for each other: a check on a translation that does not rest on the network."""

from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

Word = TypeVar("Word", int, str)  # A token's number, or a whole word.


class Units(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How glosses group into units of meaning."""

    compounds: frozenset[str]  # Two glosses that make one word, with a space between.
    labels: frozenset[str]  # What stands before the hyphen of many glosses, as in neg-RAIN.

    def of(self, glosses: Sequence[str]) -> list[str]:
        units: list[str] = []
        for gloss in glosses:
            if units and f"{units[-1]} {gloss}" in self.compounds:
                units[-1] += f" {gloss}"
            elif "-" in gloss and (parts := gloss.split("-", 1))[0] in self.labels:
                units += filter(None, [f"{parts[0]}-", parts[1]])
            else:
                units.append(gloss)
        return units


class Check(NamedTuple):
    lost: int  # Required units for which the text has no word.
    gained: int  # Content words for which the glosses have no unit.
    vouched: int  # Words for which they have one.


class Lexicon(msgspec.Struct, Generic[Word], frozen=True, forbid_unknown_fields=True):
    units: Units
    words_of: dict[str, frozenset[Word]]
    required: frozenset[str]  # Units that the corpus's text seldom leaves out.
    content: frozenset[Word]  # Words that it seldom has without a unit to vouch for them.

    def joined(self, other: "Lexicon[Word]") -> "Lexicon[Word]":
        units = Units(self.units.compounds | other.units.compounds, self.units.labels | other.units.labels)
        more = {unit: words | self.words_of.get(unit, _NOTHING) for unit, words in other.words_of.items()}
        return Lexicon(units, self.words_of | more, self.required | other.required, self.content | other.content)

    def checks(self, glosses: Sequence[str], texts: Sequence[Sequence[Word]]) -> list[Check]:
        units = [(self.words_of.get(unit, _NOTHING), unit in self.required) for unit in self.units.of(glosses)]
        allowed = _NOTHING.union(*[words for words, _ in units])
        required = [words for words, is_required in units if is_required]
        return [
            Check(sum(map(own.isdisjoint, required)), len((own & self.content) - allowed), len(own & allowed))
            for own in map(set, texts)
        ]


_NOTHING: frozenset[Any] = frozenset()
