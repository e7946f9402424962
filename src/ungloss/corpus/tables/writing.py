"""Writing tables that a spreadsheet shows as typed, and that read back unchanged."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ungloss.corpus import names
from ungloss.corpus.tables.delimited import FORMULA
from ungloss.corpus.tables.table import Table
from ungloss.files import atomic_path, write_text

Rows = Sequence[Sequence[object]]

_CR = re.compile(r"\r\n?")
_NUMBER = re.compile(r"(-?(0|[1-9]\d*)([.,]\d+)?)?")


def write_table(output: Path | None, header: Sequence[str], rows: Rows, delimiter: str | None = None) -> None:
    """The output's extension gives the format. Standard output, and any other extension, get a delimited table."""
    suffix = output.suffix.lower() if output else ""
    if output and suffix == ".xlsx":
        from ungloss.corpus.tables.workbook import write_workbook

        with atomic_path(output) as temporary:
            write_workbook(temporary, [header, *rows])
    elif suffix == ".jsonl":
        keys: list[str] = []
        for heading in header:
            keys.append(names.unused(heading or "column", keys, "_"))
        write_text(output, _json_lines(dict(zip(keys, row, strict=True)) for row in rows))
    else:
        if suffix == ".tsv" or (suffix == ".csv" and delimiter == "\t"):
            delimiter = None
        delimiter = delimiter or ("," if suffix == ".csv" else "\t")
        text = _delimited([header, *rows], delimiter, guard=suffix == ".csv" or delimiter in ",;")
        # Without a byte-order mark, Excel reads a .csv file in the local code page.
        write_text(output, "\ufeff" + text if suffix == ".csv" and not text.isascii() else text)


def write_extended(table: Table, output: Path | None, headings: Sequence[str], added: Rows) -> None:
    """Write a table with more columns, keeping as much of its own form as the output's format can hold."""
    suffix = output.suffix.lower() if output else ""
    taken = [*table.header, *{key for record in table.records or () for key in record}]  # An object has no column.
    headings = [names.unused(heading, taken, "_") for heading in headings]
    if table.records is not None and suffix not in (".csv", ".tsv", ".xlsx"):
        pairs = zip(table.records, added, strict=True)
        write_text(output, _json_lines(record | dict(zip(headings, values, strict=True)) for record, values in pairs))
    elif output and table.sheet and suffix == ".xlsx":
        from ungloss.corpus.tables.workbook import extend_workbook

        with atomic_path(output) as temporary:
            extend_workbook(table, temporary, headings, added)
    else:
        rows = [[*cells, *values] for (_, cells), values in zip(table.rows, added, strict=True)]
        write_table(output, [*table.header, *headings], rows, table.delimiter)


def _delimited(rows: Rows, delimiter: str, guard: bool) -> str:
    # The csv module would leave a lone CR unquoted, and it would end the row.
    cells = [["" if value is None else _CR.sub("\n", str(value)) for value in row] for row in rows]
    if guard:
        numeric = [all(_NUMBER.fullmatch(row[column]) for row in cells[1:]) for column in range(len(cells[0]))]
        for number, row in enumerate(cells):
            for column, cell in enumerate(row):
                if FORMULA.match(cell) and not (number and numeric[column]):
                    row[column] = "'" + cell
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(cells)
    return text.getvalue()


def _json_lines(records: Iterable[dict[str, object]]) -> str:
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
