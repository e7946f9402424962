"""The differences between a translation and its reference, word by word, each with a kind.

The kinds go by spelling alone, so that they need no knowledge of the language.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from os.path import commonprefix

from rapidfuzz.distance import LCSseq

from ungloss.metrics.tokens import words_and_marks

KINDS = ("inflection", "word_choice", "omission", "addition", "word_order", "case_or_punctuation")
_LONGEST_ENDINGS = 4  # Of two forms together, as in countr-y and countr-ies.
_CANDIDATES = 50  # For each word's other form. The limit keeps time linear in a very long line.


@dataclass
class Word:
    text: str
    before: str  # The spaces before it, so that a line can be shown as it was written.
    gap: int | None = None  # Which stretch between matching words it lies in. None when it matches.
    kind: str | None = None

    @property
    def folded(self) -> str:
        return self.text.casefold()

    @property
    def is_mark(self) -> bool:
        return not self.text[0].isalnum()


@dataclass(frozen=True)
class Difference:
    kind: str
    expected: str
    written: str


@dataclass(frozen=True)
class Alignment:
    reference: list[Word]
    output: list[Word]
    differences: list[Difference]


def align(reference: str, output: str, ignore_case: bool = False) -> Alignment:
    expected, written = list(_words(reference)), list(_words(output))
    differences = []

    def record(kind: str, ours: Word | None, theirs: Word | None) -> None:
        for word in filter(None, (ours, theirs)):
            word.kind = kind
        differences.append(Difference(kind, ours.text if ours else "", theirs.text if theirs else ""))

    def pair(kind: str, group: Callable[[Word], object], fits: Callable[[str, str], bool] = lambda *_: True) -> None:
        """Pair off the unexplained words that share a group, from left to right."""
        waiting: dict[object, deque[Word]] = defaultdict(deque)
        for word in _unexplained(written):
            waiting[group(word)].append(word)
        for word in _unexplained(expected):
            others = waiting[group(word)]
            for index in range(min(len(others), _CANDIDATES)):
                if fits(word.folded, others[index].folded):
                    record(kind, word, others[index])
                    del others[index]
                    break

    gap = 0
    for step in LCSseq.opcodes([word.folded for word in expected], [word.folded for word in written]):
        ours, theirs = expected[step.src_start : step.src_end], written[step.dest_start : step.dest_end]
        if step.tag != "equal":
            for word in (*ours, *theirs):
                word.gap = gap
            continue
        gap += 1
        for one, other in zip(ours, theirs, strict=True):
            if one.text != other.text and not ignore_case:
                record("case_or_punctuation", one, other)

    pair("word_order", lambda word: word.folded)
    pair("inflection", lambda word: word.gap, _forms_of_one_word)
    pair("inflection", lambda word: word.folded[:4], _forms_of_one_word)  # Short words look alike too easily to move.
    pair("word_choice", lambda word: word.gap)
    for word in expected:
        if word.gap is not None and not word.kind:
            record("case_or_punctuation" if word.is_mark else "omission", word, None)
    for word in written:
        if word.gap is not None and not word.kind:
            record("case_or_punctuation" if word.is_mark else "addition", None, word)
    return Alignment(expected, written, differences)


def _words(line: str) -> Iterator[Word]:
    end = 0
    for text in words_and_marks(line):
        start = line.index(text, end)
        yield Word(text, line[end:start])
        end = start + len(text)


def _unexplained(words: list[Word]) -> list[Word]:
    return [word for word in words if word.gap is not None and not word.kind and not word.is_mark]


def _forms_of_one_word(one: str, other: str) -> bool:
    """Whether two words share a stem and differ only in short endings. Numbers never do."""
    stem = len(commonprefix([one, other]))  # noqa: RUF071 (these are words, so letter by letter is meant)
    endings = one[stem:] + other[stem:]
    long_enough = stem >= 3 or 2 * stem > max(len(one), len(other))
    return long_enough and len(endings) <= _LONGEST_ENDINGS and not any(map(str.isdigit, endings))
