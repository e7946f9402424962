"""A table of any format, as text under a header."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ungloss.corpus import names
from ungloss.corpus.formats import HEADER_WITHIN_ROWS
from ungloss.corpus.options import ReadOptions, named
from ungloss.corpus.records import counted
from ungloss.corpus.tables.headings import heading_score
from ungloss.errors import UnglossError

MAX_COLUMNS = 1000
MAX_CELLS = 20_000_000

Row = tuple[int, list[str]]  # The line or row number that its editor shows, and the cells.


@dataclass
class Table:
    path: Path
    header: list[str]
    rows: list[Row]  # Without the empty ones, and all as wide as the header.
    header_number: int | None = None
    delimiter: str | None = None
    sheet: str | None = None
    records: list[dict[str, Any]] | None = None  # The objects of JSON Lines, to write back with their types.
    spoilt: dict[tuple[int, int], str] = field(default_factory=dict)  # (row number, column): what it turned into

    @property
    def name(self) -> str:
        return f"{self.path}, sheet {self.sheet}" if self.sheet else str(self.path)

    def place(self, index: int) -> str:
        return f"{self.name}, {'row' if self.sheet else 'line'} {self.rows[index][0]}"

    def sample(self, column: int) -> str:
        return next((cells[column] for _, cells in self.rows if cells[column].strip()), "")


def filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def find_header(rows: Sequence[Row], options: ReadOptions) -> tuple[int, int]:
    """Give the index of the header among the rows, and its score: 0 where no heading is recognised."""
    first = [cells for _, cells in rows[:HEADER_WITHIN_ROWS]]
    widths = [filled(cells) for cells in first]
    usual = max(widths, key=lambda width: (widths.count(width), width), default=0)
    given = [name for key in ("gloss", "text") for name in named(options, key)]
    # A title may mention glosses too, but it fills only one cell.
    scores = [heading_score(cells, given) * (filled(cells) >= min(2, usual)) for cells in first]
    if any(scores):
        return names.best(scores)[0], max(scores)
    return next((index for index, width in enumerate(widths) if width >= usual), 0), 0


def put_under_header(table: Table, options: ReadOptions, notes: list[str]) -> Table:
    """Finish a table that has all its rows in `rows`, and no header yet."""
    if not table.rows:
        raise UnglossError(f"{table.name} is empty. It needs a row of headings, such as gloss and text, and sentences.")
    index, score = find_header(table.rows, options)
    widest = max(len(cells) for _, cells in table.rows)
    check_size(table.name, len(table.rows), widest)
    given = named(options, "gloss")
    if not score and given and all(name.isdecimal() for name in given):
        notes.append(f"{table.name} has no headings that are recognised, so its first row was read as a sentence.")
        table.header = [str(number + 1) for number in range(len(table.rows[index][1]))]
    else:
        table.header_number, table.header = table.rows[index]
    if table.sheet:  # Cells of a sheet cannot slip sideways, so those without a heading are just more columns.
        table.header = table.header + [""] * (widest - len(table.header))
    if index:
        notes.append(f"{table.name}: left out {counted(index, 'row')} above the table.")
    body = table.rows[index + bool(table.header_number) :]
    table.rows = [row for row in body if row[1] != table.header]
    if repeats := len(body) - len(table.rows):
        notes.append(f"{table.name}: left out {counted(repeats, 'repeat')} of the headings.")
    width = len(table.header)
    for position, (_, cells) in enumerate(table.rows):
        if len(cells) != width:
            if filled(cells[width:]):
                raise UnglossError(
                    f"{table.place(position)} has {len(cells)} cells, but there are {width} headings. "
                    f"Put double quotes around a cell that contains {table.delimiter!r}."
                )
            cells[:] = (cells + [""] * width)[:width]
    return table


def check_size(name: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise UnglossError(
            f"{name} is over the limit of {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells. "
            "Remove the columns that are not needed."
        )
