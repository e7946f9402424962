"""Tables whose cells are separated by commas, semicolons, tabs or bars."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ungloss.corpus.formats import DELIMITERS, HEADER_WITHIN_ROWS
from ungloss.corpus.lines import read_text
from ungloss.corpus.options import ReadOptions
from ungloss.corpus.tables.table import Row, Table, filled, find_header, put_under_header
from ungloss.errors import UnglossError

# A spreadsheet runs a cell that starts like this as a formula, unless an apostrophe comes first. Apostrophes
# that were already there get one more, so that reading can always take exactly one away.
FORMULA = re.compile(r"'*\s*[=+\-@]")

_SAMPLE_CHARACTERS = 100_000


def read_delimited(path: Path, options: ReadOptions, notes: list[str]) -> Table:
    text = read_text(path)
    delimiter = max(DELIMITERS, key=lambda delimiter: _fit(text[:_SAMPLE_CHARACTERS], delimiter, options))
    lines = io.StringIO(text, newline="").readlines()
    try:
        rows = list(_quoted_rows(lines, delimiter, path))
    except UnglossError:
        if delimiter in ",;":
            raise
        # Scripts write tabs and bars with no quoting at all, and their quotation marks are part of the text.
        split = enumerate((line.rstrip("\r\n").split(delimiter) for line in lines), 1)
        rows = [(number, cells) for number, cells in split if filled(cells)]
    if "'" in text and (delimiter in ",;" or path.suffix.lower() == ".csv"):
        for _, cells in rows:
            cells[:] = [cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell for cell in cells]
    return put_under_header(Table(path, [], rows, delimiter=delimiter), options, notes)


def _fit(sample: str, delimiter: str, options: ReadOptions) -> tuple[int, int, bool]:
    """The delimiter that shows the best header wins, or else the one that gives the most rows of its width."""
    reader = csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows = list(islice(((0, cells) for cells in reader if filled(cells)), HEADER_WITHIN_ROWS))
    if not rows:
        return 0, 0, False
    index, score = find_header(rows, options)
    width = len(rows[index][1])
    even = sum(len(cells) == width for _, cells in rows[index:])
    return score, even if score or width > 1 else 0, width > 1


def _quoted_rows(lines: list[str], delimiter: str, path: Path) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    done = 0
    try:
        for cells in reader:
            if reader.line_num > done + 1 and _are_whole_rows(lines[done : reader.line_num], delimiter, len(cells)):
                raise csv.Error("a quotation runs on over whole rows")
            if any(map(str.strip, cells)):
                yield done + 1, cells
            done = reader.line_num
    except csv.Error as error:
        raise UnglossError(
            f"{path}, line {done + 1}: a quotation mark is not closed, or a cell is too long ({error}). In a cell that "
            'starts with ", write each inner " as "", and end the cell with ".'
        ) from error


def _are_whole_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Two stray quotation marks make valid CSV, and would swallow the rows between them in silence."""
    return width > 1 and all(line.count(delimiter) == width - 1 for line in lines if line.strip())
