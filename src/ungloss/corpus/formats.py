"""Telling a file's format from its first bytes, whatever its extension."""

import re
from pathlib import Path
from typing import Literal

from ungloss.corpus import names
from ungloss.errors import UnglossError

Format = Literal["elan", "workbook", "jsonl", "delimited", "lines"]

DELIMITERS = "\t,;|"
HEADER_WITHIN_ROWS = 30
TABLE_SUFFIXES: dict[str, Format] = {
    ".csv": "delimited",
    ".tsv": "delimited",
    ".xlsx": "workbook",
    ".jsonl": "jsonl",
}

_ELAN = re.compile(r"\s*<(\?xml|!DOCTYPE|!--|ANNOTATION_DOCUMENT)")
_JSON = re.compile(r'\s*(\[\s*\{\s*|\{ *)"[^\n"]*" *:')


def format_of(path: Path) -> Format:
    if not path.is_file():  # Looking into a pipe would use it up.
        return "lines"
    with path.open("rb") as file:
        start = file.read(16384)
    if start.startswith(b"PK\x03\x04"):
        return "workbook"
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise UnglossError(f"{path} is an old .xls workbook, or has a password. Save it as .xlsx, without a password.")
    # The marks of a format are ASCII, so this rough reading serves for every encoding.
    head = start.replace(b"\0", b"").decode("utf-8", "ignore").lstrip("\ufeff")
    suffix = path.suffix.lower()
    if _ELAN.match(head) or suffix == ".eaf":
        return "elan"
    if _JSON.match(head):
        return "jsonl"
    if _has_header(head):
        return "delimited"
    return TABLE_SUFFIXES.get(suffix, "lines")


def _has_header(head: str) -> bool:
    """Headings are short, and one names the glosses. A sentence that mentions glosses is not such a row."""
    rows = [re.split(f"[{DELIMITERS}]", line[:1000]) for line in head.splitlines()[:HEADER_WITHIN_ROWS]]
    for number, row in enumerate(rows):
        on_top = number == 0 and len(rows) > 1 and len(row) <= len(rows[1])  # There, longer headings count too.
        below = [other for other in rows[number + 1 :] if other != [""]]
        heads_columns = len(row) > 1 and (not below or any(len(other) > 1 for other in below))
        for cell in map(names.words, row if heads_columns else []):
            if names.GLOSS.intersection(cell) and (on_top or len(cell) <= 2):
                return True
            if on_top and cell in (["source"], ["src"]):
                return True
    return False
