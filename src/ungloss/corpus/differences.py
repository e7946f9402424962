"""Conventions that one split follows and another does not."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence

import msgspec

from ungloss.corpus.names import shorten
from ungloss.corpus.records import Example
from ungloss.text.conventions import find_conventions

_MOST_LINES = 8000  # A habit shows in an even sample of this size, and a larger one only costs time.
_LEAST_USES = 5  # Anything rarer is an oddity, and would bury the habits.
_MOST_STYLE_LINES = 500
_LEAST_STYLE_LINES = 5
_LEAST_STYLE_GAP = 0.6

_ENDS_IN_PUNCTUATION = re.compile(r"[.!?。！？؟][\"'”’»)]?$")
_STYLES: list[tuple[str, str, Callable[[str], object]]] = [
    ("gloss", "glosses with no capital letters", str.islower),
    ("gloss", "glosses that end in punctuation", _ENDS_IN_PUNCTUATION.search),
    ("text", "text with capital letters", lambda line: line != line.lower()),
    ("text", "text that ends in punctuation", _ENDS_IN_PUNCTUATION.search),
    ("text", "text with a space before punctuation", re.compile(r" [.,!?]( |$)").search),
]


class Difference(msgspec.Struct, frozen=True):
    found_in: str
    lacking_in: list[str]
    side: str
    description: str
    examples: list[str]


def find_differences(splits: Mapping[str, Sequence[Example]]) -> list[Difference]:
    """Compare train with each other split, both ways. What train has and both others lack is listed once."""
    found: dict[tuple[str, str], Difference] = {}
    for other in [split for split in splits if split != "train" and "train" in splits]:
        for has, lacks in (("train", other), (other, "train")):
            for side, description, examples in _habits(splits[has], splits[lacks]):
                difference = found.setdefault((has, description), Difference(has, [], side, description, examples))
                difference.lacking_in.append(lacks)
    return list(found.values())


def _habits(has: Sequence[Example], lacks: Sequence[Example]) -> Iterator[tuple[str, str, list[str]]]:
    sample = _sample(has, "gloss", _MOST_LINES)
    for convention in find_conventions(sample, _sample(lacks, "gloss", _MOST_LINES)):
        scope = f" in a sample of {len(sample):,} sentences" if len(sample) < len(has) else ""
        if convention.count >= _LEAST_USES:
            yield "gloss", convention.describe() + scope, list(convention.examples)
    if min(len(has), len(lacks)) >= _LEAST_STYLE_LINES:
        for side, description, shows in _STYLES:
            ours, theirs = (_sample(examples, side, _MOST_STYLE_LINES) for examples in (has, lacks))
            matches = list(filter(shows, ours))
            if len(matches) / len(ours) - len(list(filter(shows, theirs))) / len(theirs) >= _LEAST_STYLE_GAP:
                yield side, f"{description}, as in {shorten(min(matches, key=len))!r}", matches[:3]


def _sample(examples: Sequence[Example], side: str, most: int) -> list[str]:
    return [getattr(example, side) for example in examples[:: -(-len(examples) // most)]]
