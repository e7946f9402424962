"""New pairs made by exchanging a gloss and its word for another gloss and word that fit the same place.

A corpus teaches a network which days, numbers and places are likely. Exchanging them teaches it to read them.
"""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

Signs = tuple[str, ...]  # One gloss, or two that make one word.

_MIN_TOGETHER = 3
_MIN_OVERLAP = 0.45  # Dice's coefficient of the sentences with the glosses and the sentences with the word.
_MIN_LIKENESS = 0.55
_MAX_EXCHANGED = 1000  # Comparing entries takes memory by their square.
_MAX_SENTENCES = 20_000  # Enough to find the frequent links, which are the ones that can be exchanged.


class Link(NamedTuple):
    start: int  # In the glosses.
    signs: Signs
    place: int  # In the words.
    word: str


class Substitution:
    def __init__(self, pairs: Sequence[tuple[str, str]]) -> None:
        self._sentences = [(glosses.split(), text.split()) for glosses, text in pairs]
        lexicon = _lexicon(self._sentences[:: len(pairs) // _MAX_SENTENCES + 1])
        links = [list(_links(glosses, words, lexicon)) for glosses, words in self._sentences]
        # Two glosses that seldom link as one, like a number and its unit, merely tend to come together.
        used = Counter(link.signs for own in links for link in own)
        lexicon = {signs: word for signs, word in lexicon.items() if used[signs] >= _MIN_TOGETHER}
        links = [[link for link in own if link.signs in lexicon] for own in links]
        self.compounds = [" ".join(signs) for signs in lexicon if len(signs) == 2]
        self._lexicon, self._links = lexicon, links

    @cached_property
    def _choices(self) -> list[list[tuple[Link, list[tuple[Signs, str]]]]]:
        uses = Counter(link.signs for own in self._links for link in own)
        commonest = {signs: self._lexicon[signs] for signs, _ in uses.most_common(_MAX_EXCHANGED)}
        alike = _alike(commonest, (words for _, words in self._sentences))
        return [[(link, alike[link.word]) for link in own if len(alike.get(link.word, ())) > 2] for own in self._links]

    def varied(self, number: int, chance: random.Random) -> tuple[str, str] | None:
        """That pair with each of its links exchanged, if it has any."""
        if not self._choices[number]:
            return None
        glosses, words = map(list, self._sentences[number])
        for link, options in sorted(self._choices[number], reverse=True):  # From the end, as lengths may change.
            glosses[link.start : link.start + len(link.signs)], words[link.place] = chance.choice(options)
        return " ".join(glosses), " ".join(words)


def _alike(lexicon: dict[Signs, str], texts: Iterable[list[str]]) -> dict[str, list[tuple[Signs, str]]]:
    """For each word of the lexicon, the entries whose words have the same kinds of neighbour on both sides."""
    entries = list(lexicon.items())
    rows = {word: row for row, (_, word) in enumerate(entries)}
    neighbours = [pair for words in texts for pair in pairwise(["", *words, ""])]
    likeness = np.ones((len(entries), len(entries)))
    for side in range(2):
        counts = Counter((rows[pair[side]], pair[1 - side]) for pair in neighbours if pair[side] in rows)
        columns = {word: column for column, word in enumerate(dict.fromkeys(word for _, word in counts))}
        table = np.zeros((len(entries), len(columns)), np.float32)
        for (row, word), count in counts.items():
            table[row, columns[word]] = count
        roots = np.sqrt(table / table.sum(1, keepdims=True))
        likeness = np.minimum(likeness, roots @ roots.T)  # Bhattacharyya's coefficient.
    return {
        word: [entries[other] for other in np.flatnonzero(likeness[row] >= _MIN_LIKENESS)] for word, row in rows.items()
    }


def _spans(glosses: Sequence[str]) -> list[tuple[int, Signs]]:
    return [*enumerate(pairwise(glosses)), *enumerate(zip(glosses))]


def _lexicon(sentences: Sequence[tuple[list[str], list[str]]]) -> dict[Signs, str]:
    """For each word, the glosses that come with it most exclusively."""
    distinct = {(frozenset(signs for _, signs in _spans(glosses)), frozenset(words)) for glosses, words in sentences}
    sign_counts = Counter(signs for spans, _ in distinct for signs in spans)
    word_counts = Counter(word for _, words in distinct for word in words)
    together: Counter[tuple[Signs, str]] = Counter()
    for spans, words in distinct:
        together.update(product([signs for signs in spans if sign_counts[signs] >= _MIN_TOGETHER], words))
    overlaps = [
        (overlap, signs, word)
        for (signs, word), count in together.items()
        if count >= _MIN_TOGETHER and (overlap := 2 * count / (sign_counts[signs] + word_counts[word])) >= _MIN_OVERLAP
    ]
    lexicon: dict[Signs, str] = {}
    taken = set()
    for _, signs, word in sorted(overlaps, reverse=True):
        if signs not in lexicon and word not in taken:
            lexicon[signs] = word
            taken.add(word)
    return lexicon


def _links(glosses: Sequence[str], words: Sequence[str], lexicon: dict[Signs, str]) -> Iterator[Link]:
    """Glosses and words that can only belong to each other."""
    matches = [(start, signs) for start, signs in _spans(glosses) if lexicon.get(signs) in words]
    singles = {start for start, signs in matches if len(signs) == 1}
    matches = [(start, signs) for start, signs in matches if len(signs) == 1 or not singles & {start, start + 1}]
    counts = Counter(signs for _, signs in matches)
    uses = Counter(start + n for start, signs in matches for n in range(len(signs)))
    for start, signs in matches:
        if counts[signs] == words.count(lexicon[signs]) == 1 and all(uses[start + n] == 1 for n in range(len(signs))):
            yield Link(start, signs, words.index(lexicon[signs]), lexicon[signs])
