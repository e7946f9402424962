"""Which gloss each word of a translation came from.

Attention alone is a poor witness: it rests on the end of the line for many words, and gives every invented word some
gloss. So a link is attested only by the corpus's lexicon or by spelling, and attention chooses among such links.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import regex

from ungloss.inference.translator import Candidates, Translation, Translator
from ungloss.text.cleanup import fold
from ungloss.text.tokenizer import EOS

_N_BEST = 4
_MOST_HINTS = 8  # Each one searches the whole vocabulary.
_WORD = regex.compile(r"\p{Han}|[^\s\p{Han}]+")
_PART = regex.compile(r"[^\W_]+")


@dataclass(frozen=True, slots=True)
class Gloss:
    text: str  # As typed.
    known: bool
    nearest: list[str]  # For an unknown gloss, the known ones that are spelled most like it.
    left_out: bool  # The corpus's text seldom omits it, and this translation has none of its usual words.


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    glosses: list[int]  # Places among the glosses: none, one, or the two of a compound.
    attested: bool  # If not, the link is only where the network looked as it wrote the word.


@dataclass(frozen=True, slots=True)
class Explanation:
    translation: Translation  # Tidy, with alternatives.
    glosses: list[Gloss]  # Those that clean-up kept.
    words: list[Word]  # Empty if the model gives no attention.


class _Unit(NamedTuple):
    """One of the lexicon's units of meaning, in a line."""

    text: str
    places: list[int]


class _Token(NamedTuple):
    number: int
    characters: int  # How many of its word's it wrote.
    attended: int | None  # The place of a gloss.


def explain(model: Translator, line: str) -> Explanation:
    # The beam is never widened for alternatives, as that could change the translation.
    (found,) = model.candidates([line], model.search.beam, n_best=_N_BEST)
    translation = model.choose(found, _N_BEST, tidy=True)
    source, lexicon = found.source, model.lexicon
    units = _units(model, source.glosses)
    words: list[Word] = []
    left_out: set[int] = set()
    if found.hypotheses:
        best = found.ranked(model.search)[0][1]
        words = [_linked(model, text, tokens, units) for text, tokens in _words(model, line, found, best)]
        tokens = found.hypotheses[best].tokens
        for unit in units:
            is_lost = unit.text in lexicon.required and lexicon.words_of.get(unit.text, frozenset()).isdisjoint(tokens)
            if is_lost and not any(_is_spelled_as(word.text, unit) for word in words):
                left_out.update(unit.places)
    hints = {typed: model.nearest_glosses(typed) for typed in list(dict.fromkeys(source.unknown))[:_MOST_HINTS]}
    glosses = [
        Gloss(typed, typed not in source.unknown, hints.get(typed, []), place in left_out)
        for place, typed in enumerate(source.typed)
    ]
    return Explanation(translation, glosses, words)


def _units(model: Translator, glosses: list[str]) -> list[_Unit]:
    texts: list[str] = []
    places: list[list[int]] = []
    for place in range(len(glosses)):
        texts = model.lexicon.units.of(glosses[: place + 1])
        if len(texts) == len(places):  # This gloss completed a compound.
            places[-1].append(place)
        places += [[place] for _ in texts[len(places) :]]
    return list(map(_Unit, texts, places))


def _words(model: Translator, line: str, found: Candidates, best: int) -> Iterator[tuple[str, list[_Token]]]:
    numbers, stand_ins = found.hypotheses[best].tokens, found.stand_ins.get(best, [])
    ((_, attended),) = model.engine.force([model.read_line(0, line)[1]], [[*numbers, EOS]], attention=True)
    if not attended:
        return
    gloss_of = dict(enumerate(model.tokenizer.gloss_places(found.source)))
    # Tokenizers mark the start of a word in different ways, so a token's place is found by decoding up to it.
    ends = [len(model.tokenizer.decode(numbers[:count], stand_ins[:count])) for count in range(len(numbers) + 1)]
    for word in _WORD.finditer(found.text(best)):
        tokens = [
            _Token(number, shared, gloss_of.get(attended[n]))
            for n, number in enumerate(numbers)
            if (shared := min(ends[n + 1], word.end()) - max(ends[n], word.start())) > 0
        ]
        yield word[0], tokens


def _linked(model: Translator, text: str, tokens: list[_Token], units: list[_Unit]) -> Word:
    if not _PART.search(text):
        return Word(text, [], False)
    looks = Counter(token.attended for token in tokens if token.attended is not None)

    def is_vouched_by(unit: _Unit) -> bool:
        # A function word stands beside many glosses, so for it the network must have looked there too.
        vouched = sum(
            token.characters
            for token in tokens
            if token.number in model.lexicon.words_of.get(unit.text, ())
            and (token.number in model.lexicon.content or token.attended in unit.places)
        )
        return 2 * vouched >= len(text)

    def distance(unit: _Unit) -> int:
        return sum(count * min(abs(place - looked) for place in unit.places) for looked, count in looks.items())

    if witnesses := [unit for unit in units if _is_spelled_as(text, unit)] or list(filter(is_vouched_by, units)):
        return Word(text, min(witnesses, key=distance).places, True)
    return Word(text, [place for place, _ in looks.most_common(1)], False)


def _is_spelled_as(word: str, unit: _Unit) -> bool:
    parts = _PART.findall(fold(word))
    return bool(parts) and _PART.findall(unit.text)[-len(parts) :] == parts  # A label, as in fs-JOHN, may come first.
