"""Any corpus as one table."""

import os
from pathlib import Path
from typing import Unpack

from ungloss.corpus.formats import TABLE_SUFFIXES
from ungloss.corpus.layout import find_sources
from ungloss.corpus.options import ReadOptions
from ungloss.corpus.reader import read_parts
from ungloss.corpus.records import Example, counted, some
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
    if target.suffix.lower() not in TABLE_SUFFIXES:
        raise UnglossError(f"Cannot tell the format of {output}. End its name in one of {', '.join(TABLE_SUFFIXES)}.")
    for source in find_sources(Path(path), options, []):
        for file in filter(None, (source.path, source.text_path)):
            refuse_same_file(file, target)
    notes: list[str] = []
    examples, empty, halves = [], [], []
    for part in read_parts(path, options, notes, need_text=False):
        for index, example in enumerate(part.examples):
            if not (example.gloss or example.text):
                empty.append(part.place(index))
                continue
            if not (example.gloss and example.text):
                halves.append(part.place(index))
            examples.append(example)
    if not examples:
        raise UnglossError(f"{path} is empty: it has no glosses and no text.")
    if empty:
        notes.append(f"Left out {counted(len(empty), 'row')} with neither glosses nor text: {some(empty)}.")
    if halves:
        notes.append(f"Kept {counted(len(halves), 'row')} with an empty side: {some(halves)}.")
    values = {column: [getattr(example, column) for example in examples] for column in Example.__struct_fields__}
    values["media"] = [_relative(media, target.parent) for media in values["media"]]
    if options.get("split_by") and "dev" not in values["split"]:
        values["split"] = _with_dev(examples, options.get("split_by") == "signer")
    known = {name: cells for name, cells in values.items() if name in _ALWAYS or cells.count(None) < len(cells)}
    write_table(target, list(known), list(zip(*known.values(), strict=True)))
    for message in notes:
        note(message)
    return len(examples)


def _with_dev(examples: list[Example], by_signer: bool) -> list[str]:
    pairs = [example for example in examples if example.split != "test" and example.gloss and example.text]
    dev = set(set_dev_aside(pairs, by_signer)[1]) if pairs else set()
    return ["dev" if example in dev else example.split or "train" for example in examples]


def _relative(media: str | None, folder: Path) -> str | None:
    if media and Path(media).anchor == folder.absolute().anchor and os.path.isfile(media):  # noqa: PTH113
        return Path(os.path.relpath(media, folder)).as_posix()
    return media
