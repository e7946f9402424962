"""From a table's columns to examples."""

import math
from collections.abc import Sequence

from ungloss.corpus import names
from ungloss.corpus.lines import MAX_LINE_CHARACTERS
from ungloss.corpus.options import ReadOptions, named
from ungloss.corpus.phoenix import frames_link
from ungloss.corpus.records import Example, NoTextError, Part, clean_glosses, clean_text, counted, media_path, some
from ungloss.corpus.splits import SPLIT_NAMES
from ungloss.corpus.tables.headings import detail_columns, gloss_rank, text_rank
from ungloss.corpus.tables.table import Table
from ungloss.errors import UnglossError


def table_glosses(table: Table, options: ReadOptions, notes: list[str]) -> tuple[list[int], list[str]]:
    """The columns that hold the glosses, and each row's glosses."""
    given = named(options, "gloss")
    columns = [_named_column(table, name, "--gloss") for name in given]
    if not given:
        columns = names.best(list(map(gloss_rank, table.header)))
        if len(columns) != 1:
            raise _doubt(table, "which column holds the glosses?", "--gloss", columns)
        others = [heading for heading in table.header if gloss_rank(heading) > 1]
        if len(others) > 1:
            notes.append(f"{table.name}: of the columns {', '.join(others)}, read only {table.header[columns[0]]}.")
    elif len(columns) > 1:
        notes.append(f"{table.name}: a table has no times to merge hands by, so one column follows the other.")
    separator = options.get("gloss_separator")
    hands = [[clean_glosses(cell, separator) for cell in _words_in(table, column)] for column in columns]
    return columns, [" ".join(filter(None, row)) for row in zip(*hands, strict=True)]


def table_examples(
    table: Table,
    split: str | None,
    prefix: str,
    options: ReadOptions,
    notes: list[str],
    need_text: bool,
    need_gloss: bool,
) -> Part:
    details, blank = detail_columns(table.header), [""] * len(table.rows)
    if need_gloss or "media" not in details or named(options, "gloss") or any(map(gloss_rank, table.header)):
        gloss_columns, glosses = table_glosses(table, options, notes)
    else:
        notes.append(f"{table.name}: read no column as the glosses. To read one, name it with --gloss.")
        gloss_columns, glosses = [], blank
    for name in named(options, "signer"):
        details["signer"] = _named_column(table, name, "--signer")
    text_column = _text_column(table, gloss_columns, details, options, need_text, notes)
    texts = blank if text_column is None else list(map(clean_text, _words_in(table, text_column)))
    values = {role: [clean_text(cells[column]) for _, cells in table.rows] for role, column in details.items()}
    starts, ends = (_times(table, details.get(role), notes) for role in ("start", "end"))
    ids, splits, signers, media = (values.get(role, blank) for role in ("id", "split", "signer", "media"))
    split = SPLIT_NAMES.get(names.plain(table.sheet or ""), split)
    prefix = prefix or (f"{split}-" if split else "")
    examples = []
    for index, (gloss, text) in enumerate(zip(glosses, texts, strict=True)):
        if splits[index] and splits[index].lower() not in SPLIT_NAMES:
            raise UnglossError(f"{table.place(index)}: {splits[index]!r} is not a split. Write train, dev or test.")
        examples.append(
            Example(
                ids[index] or f"{prefix}{index + 1}",
                gloss,
                text,
                SPLIT_NAMES.get(splits[index].lower(), split),
                signers[index] or None,
                media_path(table.path, frames_link(table.path, media[index], split)),
                starts[index],
                ends[index],
            )
        )
    return Part(examples, table.place)


def _text_column(
    table: Table, glosses: list[int], details: dict[str, int], options: ReadOptions, need_text: bool, notes: list[str]
) -> int | None:
    for name in named(options, "text"):
        column = _named_column(table, name, "--text")
        if column in glosses:
            raise _doubt(table, f"{name!r} cannot hold both the glosses and the text.", "--text", [])
        return column
    columns = _usual_text_columns(table, glosses)
    if len(columns) == 1:
        return columns[0]
    taken = [*glosses, *details.values()]
    others = [column for column in range(len(table.header)) if column not in taken and table.sample(column)]
    if others and not columns and "media" in details:
        if need_text:
            raise NoTextError(str(_doubt(table, "which column holds the text?", "--text", others)))
        notes.append(f"{table.name}: read no column as the text. To read one, name it with --text.")
        return None
    if columns or others:
        raise _doubt(table, "which column holds the text?", "--text", columns or others)
    if need_text:
        recogniser = " To train a recogniser on its media, give --preset pose." if "media" in details else ""
        raise NoTextError(f"{table.name} has glosses but no text. Add a column with the heading text.{recogniser}")
    return None


def _usual_text_columns(table: Table, glosses: list[int]) -> list[int]:
    def holds_words(column: int) -> bool:  # A column called "sentence" often numbers the sentences.
        return any(cells[column].strip(" .0123456789") for _, cells in table.rows)

    ranks = [0 if column in glosses else text_rank(heading) for column, heading in enumerate(table.header)]
    with_words = [rank if rank and holds_words(column) else 0 for column, rank in enumerate(ranks)]
    return names.best(with_words) or names.best(ranks)


def _named_column(table: Table, name: str, flag: str) -> int:
    columns = names.matching(name, table.header)
    if not columns and name.isdecimal() and 0 < int(name) <= len(table.header):
        return int(name) - 1
    if len(columns) != 1:
        raise _doubt(table, f"{'more than one' if columns else 'no'} column is called {name!r}.", flag, columns)
    return columns[0]


def _doubt(table: Table, problem: str, flag: str, columns: Sequence[int]) -> UnglossError:
    if len(table.header) == 1 and table.delimiter:
        problem = (
            "found only one column. A corpus is a table with headings such as gloss and text, or a file of glosses "
            "beside a file of text (train.gloss and train.en). To translate this column, give --gloss 1."
        )
        return UnglossError(f"{table.name}: {problem}")
    samples = {}
    for column in columns or range(len(table.header)):
        heading = table.header[column].strip()
        unique = heading and table.header.count(table.header[column]) == 1
        samples[heading if unique else str(column + 1)] = table.sample(column)
    error = names.doubt(f"{table.name}: {problem}", flag, samples)
    if flag == "--gloss" and not columns and table.records is None:
        return UnglossError(f"{error}\nIf the table has no headings, give column numbers: --gloss 1 --text 2")
    return error


def _words_in(table: Table, column: int) -> list[str]:
    for index, (number, cells) in enumerate(table.rows):
        if (number, column) in table.spoilt:
            raise UnglossError(
                f"{table.place(index)}: the spreadsheet has turned the cell under {table.header[column]!r} into "
                f"{table.spoilt[number, column]} ({cells[column]}). Format the column as Text, and type it again."
            )
        if len(cells[column]) > MAX_LINE_CHARACTERS:
            raise UnglossError(
                f"{table.place(index)}: a cell is over the limit of {MAX_LINE_CHARACTERS:,} characters. "
                "Put one sentence in each row."
            )
    return [cells[column] for _, cells in table.rows]


def _times(table: Table, column: int | None, notes: list[str]) -> list[float | None]:
    times: list[float | None] = [None] * len(table.rows)
    if column is None:
        return times
    unit = 1000 if {"ms", "msec"}.intersection(names.words(table.header[column])) else 1
    unread = []
    for index, (_, cells) in enumerate(table.rows):
        if value := cells[column].strip():
            try:
                parts = value.replace(",", "." if unit == 1 else "").split(":")
                seconds = sum(float(part) * 60**power for power, part in enumerate(reversed(parts[-3:]))) / unit
            except ValueError:
                unread.append(table.place(index))
            else:
                times[index] = seconds if 0 <= seconds < math.inf else None  # -1 is a usual way to say "unknown".
    if unread:
        notes.append(f"Could not read {counted(len(unread), 'time')} as seconds or h:mm:ss: {some(unread)}.")
    return times
