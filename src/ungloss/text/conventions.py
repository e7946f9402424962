"""Annotation habits that one set of gloss lines has and another lacks.

A habit counts only when chance cannot explain its absence, so a small or a different sample finds nothing.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from operator import eq
from string import punctuation
from typing import Literal

Kind = Literal["marker", "prefix", "suffix", "repeat"]

_MIN_EXPECTED = 8  # By chance, something that is expected 8 times is absent once in 3,000.
_MAX_SHARE_OF_EXPECTED = 0.05
_MIN_STEMS = 4  # An affix attaches to many glosses; part of one compound does not.
_MIN_PART = 3  # Letters in a stem or an affix, where no hyphen or other sign marks the join.
_MAX_AFFIX = 12
_USUALLY, _SELDOM = 0.5, 0.1
_MARKER = re.compile(r"(?:__.+__|<.+>|\[.+\]|\{.+\})")


@dataclass(frozen=True)
class Convention:
    kind: Kind
    value: str
    count: int
    examples: tuple[str, ...]

    def describe(self) -> str:
        subject = "a gloss repeated at once" if self.kind == "repeat" else f"the {self.kind} {self.value}"
        examples = "" if self.kind == "marker" else f", as in {', '.join(self.examples)}"
        return f"{subject} ({self.count:,} times{examples})"


def find_conventions(lines: Sequence[str], other_lines: Sequence[str]) -> list[Convention]:
    """The habits of `lines` that `other_lines` lack, the most frequent first."""
    glosses, others = " ".join(lines).split(), " ".join(other_lines).split()
    if not glosses or not others:
        return []
    counts, other_counts = Counter(glosses), Counter(others)
    scale = len(others) / len(glosses)
    found = [*_markers(counts, other_counts, scale), *_affixes(counts, other_counts)]
    # Joined lines overstate repeats a little, and are a quick way to rule them out.
    if sum(map(eq, glosses, glosses[1:])) * scale >= _MIN_EXPECTED:
        other_repeats = _repeats(other_lines).total()
        repeats = _repeats(lines)
        if _is_lacking(repeats.total() * scale, other_repeats):
            examples = tuple(f"{gloss} {gloss}" for gloss, _ in repeats.most_common(3))
            found.append(Convention("repeat", "", repeats.total(), examples))
    return sorted(found, key=lambda convention: (-convention.count, convention.value))


def shows_in_text(habit: Convention, lines: Sequence[str], texts: Sequence[str]) -> bool:
    """Whether some word usually comes with the habit and seldom without it, as "not" does with a negating affix."""
    if habit.kind == "repeat" or not texts:
        return False
    has = str.endswith if habit.kind == "suffix" else str.startswith
    words: tuple[Counter[str], Counter[str]] = Counter(), Counter()
    sizes = [0, 0]
    for line, text in zip(lines, texts, strict=True):
        marked = habit.value in line and any(has(gloss, habit.value) for gloss in line.split())
        words[marked].update(set(text.split() if " " in text else text))
        sizes[marked] += 1
    return sizes[True] >= _MIN_EXPECTED and any(
        count >= _USUALLY * sizes[True] and words[False][word] <= _SELDOM * sizes[False]
        for word, count in words[True].items()
    )


def _is_lacking(expected: float, observed: int) -> bool:
    return expected >= _MIN_EXPECTED and observed <= expected * _MAX_SHARE_OF_EXPECTED


def _markers(counts: Counter[str], other_counts: Counter[str], scale: float) -> Iterator[Convention]:
    # Markers in the same brackets are judged together, so that the rare ones go with the common ones.
    families = defaultdict(list)
    for gloss in filter(_MARKER.fullmatch, counts):
        families[gloss[0]].append(gloss)
    for family in families.values():
        count = sum(counts[gloss] for gloss in family)
        if count >= _MIN_EXPECTED and _is_lacking(count * scale, sum(other_counts[gloss] for gloss in family)):
            yield from (Convention("marker", gloss, counts[gloss], (gloss,)) for gloss in family)


def _affixes(counts: Counter[str], other_counts: Counter[str]) -> Iterator[Convention]:
    forms: dict[tuple[Kind, str], list[tuple[str, str]]] = defaultdict(list)
    for gloss in counts:
        size = len(gloss)
        for cut in range(1, min(size, _MAX_AFFIX + 1)):
            long_enough = cut >= _MIN_PART and size - cut >= _MIN_PART
            if gloss[cut:] in counts and (long_enough or not gloss[cut - 1].isalnum()):
                forms["prefix", gloss[:cut]].append((gloss, gloss[cut:]))
            if gloss[:-cut] in counts and (long_enough or not gloss[-cut].isalnum()):
                forms["suffix", gloss[-cut:]].append((gloss, gloss[:-cut]))
    for (kind, affix), pairs in forms.items():
        if len(pairs) < (_MIN_STEMS if affix.isalpha() else 2):
            continue
        # Expect the affix only as far as the other lines use its stems: they may be about something else.
        expected = sorted(
            (other_counts[gloss] + other_counts[stem]) * counts[gloss] / (counts[gloss] + counts[stem])
            for gloss, stem in pairs
        )
        observed = sum(other_counts[gloss] for gloss, _ in pairs)
        # Where the affix could be part of a compound, a single missing compound proves nothing about it.
        is_label = not affix.isalpha() and affix.strip(punctuation) not in counts
        if _is_lacking(sum(expected), observed) and (
            is_label or (len(pairs) >= _MIN_STEMS and sum(expected[:-1]) >= 1)
        ):
            affixed = Counter({gloss: counts[gloss] for gloss, _ in pairs})
            yield Convention(kind, affix, affixed.total(), tuple(gloss for gloss, _ in affixed.most_common(3)))


def _repeats(lines: Sequence[str]) -> Counter[str]:
    neighbours = chain.from_iterable(pairwise(line.split()) for line in lines)
    return Counter(first for first, second in neighbours if first == second)
