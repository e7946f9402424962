"""What a model would learn from a corpus, and what is wrong with it."""

from collections import Counter
from typing import Unpack

import msgspec

from ungloss.corpus.differences import Difference, find_differences
from ungloss.corpus.options import ReadOptions
from ungloss.corpus.reader import assemble, read_needed
from ungloss.corpus.records import SMALL_CORPUS, SPLITS, Example, Part, counted, is_found, some
from ungloss.corpus.slips import find_slips
from ungloss.corpus.statistics import SideStatistics, count_words, side_statistics
from ungloss.files import StrPath

_SAMPLES = 3


class SplitReport(msgspec.Struct, frozen=True):
    sentences: int
    gloss: SideStatistics
    text: SideStatistics
    empty_sides: int  # Before any were left out.
    duplicates: int  # Pairs that repeat an earlier pair of this split.
    duplicate_examples: list[Example]
    pairs_in_train: int  # This and the next three are 0 or empty for train itself.
    glosses_in_train: int
    texts_in_train: int
    in_train_examples: list[Example]


class SlipReport(msgspec.Struct, frozen=True):
    first: str
    last: str
    shift: int  # How many lines further down the text is. Negative is up.


class CorpusReport(msgspec.Struct, frozen=True):
    splits: dict[str, SplitReport]
    dev_set_aside: bool
    samples: list[Example]
    slips: list[SlipReport]
    conventions: list[Difference]
    notes: list[str]


def check(path: StrPath, **options: Unpack[ReadOptions]) -> CorpusReport:
    """Read a corpus as training would, and describe it."""
    notes: list[str] = []
    parts, has_text = read_needed(path, options, notes, need_text=None)
    corpus = assemble(path, parts, has_text, options, notes)
    splits: dict[str, list[Example]] = {name: getattr(corpus, name) for name in SPLITS if getattr(corpus, name)}
    examples = [example for part in parts for example in part.examples]
    empty = Counter(e.split or "train" for e in examples if not e.gloss or (has_text and not e.text))
    if missing := [*dict.fromkeys(e.media for e in examples if e.media and not is_found(e.media))]:
        notes.append(
            f"Could not find {counted(len(missing), 'media file')}, which a recogniser needs: {some(missing)}."
        )
    train = _Split(corpus.train)
    if has_text and 0 < len(corpus.train) < SMALL_CORPUS:
        notes.append(
            f"With under {SMALL_CORPUS:,} training pairs, a translator does better from a pretrained model: give "
            "`ungloss train` --init-from, for example --init-from google/flan-t5-small for English."
        )
    return CorpusReport(
        splits={
            name: (train if name == "train" else _Split(examples)).report(train, empty[name])
            for name, examples in splits.items()
        },
        dev_set_aside=corpus.dev_set_aside,
        samples=next(iter(splits.values()))[:_SAMPLES],
        slips=[slip for part in parts if has_text for slip in _slips(part)],
        conventions=find_differences(splits),
        notes=notes,
    )


class _Split:
    def __init__(self, examples: list[Example]) -> None:
        self.examples = examples
        self.glosses, self.texts = [e.gloss for e in examples], [e.text for e in examples]
        self.gloss_words, self.text_words = count_words(self.glosses), count_words(self.texts)
        self.pairs = Counter(zip(self.glosses, self.texts, strict=True))
        self.gloss_lines, self.text_lines = set(self.glosses), set(self.texts) - {""}

    def report(self, train: "_Split", empty_sides: int) -> SplitReport:
        held_out = [] if self is train else self.examples
        leaked = [example for example in held_out if (example.gloss, example.text) in train.pairs]
        repeated = [pair for pair, count in self.pairs.most_common(_SAMPLES) if count > 1]
        return SplitReport(
            sentences=len(self.examples),
            gloss=side_statistics(self.glosses, self.gloss_words, train.gloss_words),
            text=side_statistics(self.texts, self.text_words, train.text_words),
            empty_sides=empty_sides,
            duplicates=len(self.examples) - len(self.pairs) if self.text_lines else 0,  # Each clip is its own.
            duplicate_examples=[next(e for e in self.examples if e.gloss == g and e.text == t) for g, t in repeated],
            pairs_in_train=len(leaked),
            glosses_in_train=sum(example.gloss in train.gloss_lines for example in held_out),
            texts_in_train=sum(example.text in train.text_lines for example in held_out),
            in_train_examples=leaked[:_SAMPLES],
        )


def _slips(part: Part) -> list[SlipReport]:
    slips = find_slips([example.gloss for example in part.examples], [example.text for example in part.examples])
    return [SlipReport(part.place(slip.first), part.place(slip.last), slip.shift) for slip in slips]
