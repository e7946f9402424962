"""ungloss check"""

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING

import msgspec

from ungloss.cli.corpus_options import add_corpus_options, corpus_options
from ungloss.corpus.names import shorten
from ungloss.corpus.records import Example, counted
from ungloss.progress import note

if TYPE_CHECKING:
    from ungloss.corpus.check import CorpusReport

_FIGURES = {
    "words": "Total words",
    "vocabulary": "Vocabulary",
    "singletons": "Singletons",
    "oov_words": "Total OOV words",
    "oov_vocabulary": "OOV vocabulary",
}
_LABEL, _COLUMN = 20, 11


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", metavar="CORPUS", help="a table, an ELAN file, or a folder")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    add_corpus_options(parser)


def run(args: argparse.Namespace) -> None:
    from ungloss.corpus.check import check

    report = check(args.corpus, **corpus_options(args))
    note(*report.notes)
    if args.json:
        print(msgspec.json.format(msgspec.json.encode(report)).decode())
        return
    print("First pairs")
    for example in report.samples:
        print(f"  {shorten(example.gloss, 110)}\n    {shorten(example.text or example.media or '', 110)}")
    print("", *_table(report), "", "Findings", sep="\n")
    for finding in list(_findings(report)) or [
        "None: no overlap, empty sides, duplicates, slips or mixed conventions."
    ]:
        print(f"  {finding}")


def _table(report: "CorpusReport") -> Iterator[str]:
    def row(label: str, cells: list[str]) -> str:
        return f"{label:<{_LABEL}}{''.join(cell.rjust(_COLUMN) for cell in cells)}"

    sides = {"gloss": "Glosses"} | ({"text": "Text"} if report.samples[0].text else {})
    columns = [(name, split, getattr(split, side)) for side in sides for name, split in report.splits.items()]
    yield row("", [title.rjust(_COLUMN).ljust(_COLUMN * len(report.splits)) for title in sides.values()]).rstrip()
    yield row("", [name for name, _, _ in columns])
    yield row("Sentences", [f"{split.sentences:,}" for _, split, _ in columns])
    for key, label in _FIGURES.items():
        blank = "train" if key.startswith("oov") else None
        yield row(label, ["-" if name == blank else f"{getattr(side, key):,}" for name, _, side in columns])
    for band in columns[0][2].length_shares:
        yield row(f"Length {band}", [f"{side.length_shares[band]:.1f}%" for _, _, side in columns])


def _findings(report: "CorpusReport") -> Iterator[str]:
    for slip in report.slips:
        yield (
            f"The text seems to have slipped {counted(abs(slip.shift), 'line')} {'down' if slip.shift > 0 else 'up'}, "
            f"from about {slip.first} to {slip.last}. Look for a missing or extra line at each end."
        )
    for name, split in report.splits.items():
        if split.glosses_in_train or split.texts_in_train:
            whole = f"{counted(split.pairs_in_train, 'whole pair')}{_such_as(split.in_train_examples)}"
            sides = f"the glosses of {split.glosses_in_train:,}, the text of {split.texts_in_train:,}"
            yield f"{name}: also in train: {whole}, {sides}."
        if split.empty_sides:
            yield f"{name}: {counted(split.empty_sides, 'pair')} with an empty side."
        if split.duplicates:
            yield f"{name}: {counted(split.duplicates, 'duplicate pair')}{_such_as(split.duplicate_examples)}."
    for habit in report.conventions:
        yield f"Convention in {habit.found_in} but not in {' or '.join(habit.lacking_in)}: {habit.description}."


def _such_as(examples: list[Example]) -> str:
    return f" (such as {shorten(examples[0].gloss, 40)!r})" if examples else ""
