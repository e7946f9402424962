"""Opening a table, whatever its format."""

from pathlib import Path

from ungloss.corpus.formats import format_of
from ungloss.corpus.options import ReadOptions
from ungloss.corpus.tables.delimited import read_delimited
from ungloss.corpus.tables.jsonl import read_jsonl
from ungloss.corpus.tables.table import Table


def read_tables(path: Path, options: ReadOptions, notes: list[str]) -> list[Table]:
    """One table, except from a workbook with a sheet for each split."""
    match format_of(path):
        case "workbook":
            from ungloss.corpus.tables.workbook import read_workbook  # openpyxl is slow to import.

            return read_workbook(path, options, notes)
        case "jsonl":
            return [read_jsonl(path)]
        case _:
            return [read_delimited(path, options, notes)]
