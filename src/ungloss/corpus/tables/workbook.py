"""Excel workbooks (.xlsx)."""

import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.utils.escape import unescape

from ungloss.corpus import names
from ungloss.corpus.options import ReadOptions
from ungloss.corpus.splits import SPLIT_NAMES
from ungloss.corpus.tables.table import MAX_CELLS, Table, filled, find_header, put_under_header
from ungloss.errors import UnglossError

MAX_UNPACKED_BYTES = 200_000_000
_MOST_CELL_CHARACTERS = 32_767
_MOST_ROWS = 1_048_576


def read_workbook(path: Path, options: ReadOptions, notes: list[str]) -> list[Table]:
    """The one sheet that holds the corpus, or the sheets that are named after splits."""
    wanted = options.get("sheet")
    with _opened(path, read_only=True, data_only=True) as book:
        sheets = [sheet for sheet in book.worksheets if wanted or sheet.sheet_state == "visible"]
        tables = [table for sheet in sheets if (table := _read_sheet(path, sheet)).rows]
    if not tables:
        raise UnglossError(f"{path} is empty. It needs a row of headings, such as gloss and text, and sentences.")
    titles = [table.sheet or "" for table in tables]
    if wanted:
        chosen = [tables[index] for index in names.matching(wanted, titles)]
    else:
        chosen = [table for table in tables if find_header(table.rows, options)[1]] or tables
    if len(chosen) != 1 and not (chosen and all(names.plain(table.sheet or "") in SPLIT_NAMES for table in chosen)):
        samples = {table.sheet or "": " | ".join(table.rows[0][1]) for table in chosen or tables}
        raise names.doubt(f"{path}: which sheet holds the sentences?", "--sheet", samples)
    if not wanted and len(chosen) < len(tables):
        used = ", ".join(table.sheet or "" for table in chosen)
        notes.append(f"{path}: of the sheets {', '.join(titles)}, read only {used}.")
    return [put_under_header(table, options, notes) for table in chosen]


def write_workbook(path: Path, rows: Sequence[Sequence[object]]) -> None:
    book = openpyxl.Workbook()
    for number, values in enumerate(rows, 1):
        _put(book.active, number, 1, values)
    book.active.freeze_panes = "A2"
    book.save(path)


def extend_workbook(table: Table, path: Path, headings: Sequence[str], added: Sequence[Sequence[object]]) -> None:
    """Save the table's own workbook with more columns, so that its other sheets, formulas and formats stay."""
    with _opened(table.path, rich_text=True) as book:
        sheet = book[table.sheet]
    # A formula that was never computed reads as empty, and a merged title may reach past the table.
    column = max(len(table.header), sheet.max_column if sheet.max_column <= 2 * len(table.header) + 10 else 0) + 1
    if table.header_number:
        _put(sheet, table.header_number, column, headings)
    for (number, _), values in zip(table.rows, added, strict=True):
        _put(sheet, number, column, values)
    book.save(path)


@contextmanager
def _opened(path: Path, **how: bool) -> Iterator[Any]:
    # A file object, because openpyxl refuses a path with another extension. It warns of each feature that it skips.
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            _refuse_expansion(path, zipfile.ZipFile(file))
            yield openpyxl.load_workbook(file, **how)
        except UnglossError:
            raise
        except Exception as error:  # A damaged workbook fails in openpyxl with errors of many unrelated types.
            raise UnglossError(f"{path} is not an .xlsx workbook, or is damaged. Save it again as .xlsx.") from error


def _refuse_expansion(path: Path, archive: zipfile.ZipFile) -> None:
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise UnglossError(f"{path} unpacks to over the limit of {MAX_UNPACKED_BYTES // 10**6} MB. Save it as .csv.")
    for member in archive.infolist():
        if member.filename.endswith((".xml", ".rels")):
            with archive.open(member) as part:
                if b"<!DOCTYPE" in part.read(4096):
                    raise UnglossError(f"{path} declares XML entities, which are not read. Save it again as .xlsx.")


def _read_sheet(path: Path, sheet: Any) -> Table:
    table = Table(path, [], [], sheet=sheet.title)
    sheet.reset_dimensions()  # Some programs state a wrong size, and openpyxl would stop there.
    seen = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        seen += len(row)
        if seen > MAX_CELLS or number > _MOST_ROWS:
            raise UnglossError(f"{table.name} is over the limit of {MAX_CELLS:,} cells. Save it as .csv.")
        cells = [""] * len(row)
        for column, cell in enumerate(row):
            if cell.value is not None:
                cells[column] = _shown(cell)
                if cell.data_type in ("d", "e"):
                    table.spoilt[number, column] = "a date or time" if cell.data_type == "d" else "an error"
        while cells and not cells[-1]:
            cells.pop()
        if filled(cells):
            table.rows.append((number, cells))
    return table


def _shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and float(value).is_integer():
        zeros = cell.number_format or ""
        return str(int(value)).zfill(len(zeros) if set(zeros) == {"0"} else 0)  # The format 000 shows 7 as 007.
    return str(unescape(str(value)))


def _put(sheet: Any, row: int, first_column: int, values: Sequence[object]) -> None:
    for column, value in enumerate(values, first_column):
        if isinstance(value, str):
            if len(value) > _MOST_CELL_CHARACTERS:
                raise UnglossError(f"Row {row} has a cell too long for a workbook. Write .tsv instead.")
            cell = sheet.cell(row, column, ILLEGAL_CHARACTERS_RE.sub(lambda found: f"_x{ord(found[0]):04X}_", value))
            cell.data_type, cell.number_format = "s", "@"  # Never a formula, now or when someone edits the cell.
        elif value is not None:
            sheet.cell(row, column, value)
