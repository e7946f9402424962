"""Any corpus as one table."""

import os
from pathlib import Path
from typing import Unpack

from msgspec.structs import replace

from ungloss.corpus.formats import TABLE_SUFFIXES
from ungloss.corpus.layout import corpus_files
from ungloss.corpus.options import ReadOptions
from ungloss.corpus.reader import read_parts
from ungloss.corpus.records import Example, counted, is_found, some
from ungloss.corpus.splits import set_dev_aside
from ungloss.corpus.tables.writing import write_table
from ungloss.errors import UnglossError
from ungloss.files import StrPath, refuse_same_file
from ungloss.progress import note

_ALWAYS = ("id", "gloss", "text")


def convert(path: StrPath, output: StrPath, **options: Unpack[ReadOptions]) -> int:
    """Write a corpus as .tsv, .csv, .xlsx or .jsonl, and give the number of rows.

    Rows with one empty side stay, for someone to fill in. With `split_by`, a missing dev set is set aside and recorded.
    """
    target = Path(output)
    check_table_name(target)
    for file in corpus_files(Path(path), options):
        refuse_same_file(file, target)
    notes: list[str] = []
    examples, empty, halves = [], [], []
    for part in read_parts(path, options, notes, need_text=False):
        for index, example in enumerate(part.examples):
            if not (example.gloss or example.text):
                empty.append(part.place(index))
                continue
            if not (example.gloss and (example.text or example.media)):
                halves.append(part.place(index))
            examples.append(example)
    if not examples:
        raise UnglossError(f"{path} is empty: it has no glosses and no text.")
    if empty:
        notes.append(f"Left out {counted(len(empty), 'row')} with neither glosses nor text: {some(empty)}.")
    if halves:
        notes.append(f"Kept {counted(len(halves), 'row')} with an empty side: {some(halves)}.")
    if options.get("split_by") and not any(example.split == "dev" for example in examples):
        examples = _with_dev(examples, options.get("split_by") == "signer")
    write_examples(target, examples)
    note(*notes)
    return len(examples)


def check_table_name(target: Path) -> None:
    if target.suffix.lower() not in TABLE_SUFFIXES:
        raise UnglossError(f"Cannot tell the format of {target}. End its name in one of {', '.join(TABLE_SUFFIXES)}.")


def write_examples(target: Path, examples: list[Example]) -> None:
    values = {column: [getattr(example, column) for example in examples] for column in Example.__struct_fields__}
    values["media"] = [_relative(media, target.parent) for media in values["media"]]
    known = {name: cells for name, cells in values.items() if name in _ALWAYS or cells.count(None) < len(cells)}
    write_table(target, list(known), list(zip(*known.values(), strict=True)))


def _with_dev(examples: list[Example], by_signer: bool) -> list[Example]:
    has_text = any(example.text for example in examples)
    pairs = [each for each in examples if each.split != "test" and each.gloss and (each.text or not has_text)]
    dev = set(set_dev_aside(pairs, by_signer)[1]) if pairs else set()
    return [replace(example, split="dev" if example in dev else example.split or "train") for example in examples]


def _relative(media: str | None, folder: Path) -> str | None:
    if media and Path(media).anchor == folder.absolute().anchor and is_found(media):
        return Path(os.path.relpath(media, folder)).as_posix()
    return media
