"""Learning a lexicon from the pairs, with IBM Model 1 (Brown et al. 1993) in both directions."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ungloss.text.cleanup import NEGATION
from ungloss.text.lexicon import Lexicon, Units, Word

_ROUNDS = 6
_MAX_SENTENCES = 20_000
_MAX_PAIRINGS = 4000  # Glosses × words in a sentence. Longer ones cost much and say little.
_MIN_BOTH_WAYS = 0.008  # The product of the two directions' probabilities.
_MIN_SHARE_OF_BEST = 0.05
_MIN_VOUCHED = 0.45
_MIN_KEPT = 0.55
_MIN_STEMS = 5
_LONGEST_ENDING = 2


def find_units(glosses: Iterable[str], compounds: Iterable[str]) -> Units:
    known = set(glosses)
    parts = (gloss.partition("-") for gloss in known)
    labels = Counter(label for label, _, stem in parts if stem in known and label not in known)
    return Units(frozenset(compounds), frozenset(label for label, stems in labels.items() if stems >= _MIN_STEMS))


def learn_lexicon(
    units: Units, pairs: Sequence[tuple[Sequence[str], Sequence[Word]]], spell: Callable[[Word], str] = str
) -> Lexicon[Word]:
    sentences = [(units.of(glosses), words) for glosses, words in pairs[:: len(pairs) // _MAX_SENTENCES + 1]]
    strengths = link_strengths(sentences)
    strongest: dict[Hashable, float] = defaultdict(float)
    for (unit, word), strength in strengths.items():
        for key in (("unit", unit), ("word", word)):
            strongest[key] = max(strongest[key], strength)
    words_of: dict[str, set[Word]] = defaultdict(set)
    for (unit, word), strength in strengths.items():
        if strength >= _MIN_SHARE_OF_BEST * max(strongest["unit", unit], strongest["word", word]):
            words_of[unit].add(word)

    unit_counts = Counter(unit for own, _ in sentences for unit in set(own))
    word_counts = Counter(word for _, words in sentences for word in set(words))
    for word in word_counts:  # A rare gloss has too few sentences to go by, but it is often spelled like its word.
        spelled = spell(word)
        for ending in range(_LONGEST_ENDING + 1):
            if (
                len(stem := spelled[: len(spelled) - ending]) > 3
                and stem in unit_counts
                and not strongest["unit", stem] > 0.05
            ):
                words_of[stem].add(word)
    negations = {unit for unit in unit_counts if NEGATION.fullmatch(unit)}

    vouched: Counter[Word] = Counter()
    kept: Counter[str] = Counter()
    for own, words in sentences:
        found = {unit: words_of[unit].intersection(words) for unit in own}
        kept.update(unit for unit in found if found[unit])
        vouched.update({word for some in found.values() for word in some})
    return Lexicon(
        units,
        {unit: frozenset(words) for unit, words in words_of.items() if words},
        frozenset(unit for unit, count in kept.items() if count >= _MIN_KEPT * unit_counts[unit] or unit in negations),
        frozenset(word for word, count in vouched.items() if count >= _MIN_VOUCHED * word_counts[word]),
    )


def link_strengths(sentences: Sequence[tuple[Sequence[str], Sequence[Word]]]) -> dict[tuple[str, Word], float]:
    """How surely a unit and a word stand for each other, from 0 to 1. Weak links are left out."""
    sample = sentences[:: len(sentences) // _MAX_SENTENCES + 1]
    sentences = [(units, words) for units, words in sample if len(units) * len(words) <= _MAX_PAIRINGS]
    if not sentences:
        return {}
    forward = _model_one(sentences)
    backward = _model_one([(words, glosses) for glosses, words in sentences])
    products = {(gloss, word): chance * backward.get((word, gloss), 0) for (gloss, word), chance in forward.items()}
    return {pair: product for pair, product in products.items() if product >= _MIN_BOTH_WAYS}


A = TypeVar("A", bound=Hashable)
B = TypeVar("B", bound=Hashable)


def _model_one(sentences: Sequence[tuple[Sequence[A], Sequence[B]]]) -> dict[tuple[A, B], float]:
    """The probability that an item of the first side brings forth an item of the second, where it is not tiny."""
    causes = list(dict.fromkeys(item for first, _ in sentences for item in first))
    effects = list(dict.fromkeys(item for _, second in sentences for item in second))
    cause_numbers, effect_numbers = ({item: n for n, item in enumerate(items)} for items in (causes, effects))
    nothing = len(causes)  # The cause of what has none.
    keys: list[NDArray[np.int64]] = []
    sizes: list[int] = []
    for first, second in sentences:
        own = np.array([nothing, *(cause_numbers[item] for item in first)]) * len(effects)
        keys.append(np.add.outer([effect_numbers[item] for item in second], own).ravel())
        sizes += [len(own)] * len(second)
    pairs, pair_of = np.unique(np.concatenate(keys), return_inverse=True)
    cause_of, effect_of = np.divmod(pairs, len(effects))
    slot_of = np.repeat(np.arange(len(sizes)), sizes)
    chances = np.ones(len(pairs))
    for _ in range(_ROUNDS):
        shares = chances[pair_of]
        counts = np.bincount(pair_of, shares / np.bincount(slot_of, shares)[slot_of])
        # The added count keeps a rare item from claiming all that stands beside it.
        chances = counts / (np.bincount(cause_of, counts)[cause_of] + 2)
    kept = np.flatnonzero((chances >= _MIN_BOTH_WAYS) & (cause_of != nothing))
    return {(causes[cause_of[n]], effects[effect_of[n]]): float(chances[n]) for n in kept}
