"""Input just past each stated limit is refused, within a cap on memory and on processor time."""

import zipfile

import pytest

from ungloss.config import MAX_BEAM, MAX_GLOSSES, MAX_TOKENS
from ungloss.corpus.elan.document import MAX_ELAN_BYTES
from ungloss.corpus.lines import MAX_FILE_BYTES, MAX_LINE_CHARACTERS
from ungloss.corpus.tables.table import MAX_CELLS, MAX_COLUMNS
from ungloss.corpus.tables.workbook import MAX_UNPACKED_BYTES

CAPS = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (800 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
"""


def sparse(size):
    def write(path):
        with path.open("wb") as file:
            file.truncate(size)

    return write


def text(content):
    return lambda path: path.write_text(content(), encoding="utf-8")


def packed(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        book.open("xl/sheet.xml", "w") as sheet,
    ):
        for _ in range(MAX_UNPACKED_BYTES // 10**6 + 1):
            sheet.write(bytes(10**6))


def wide(columns, rows):
    return text(lambda: "gloss,text" + ",x" * (columns - 2) + "\n" + ("A,a" + "," * (columns - 2) + "\n") * rows)


TRANSLATE = ["translate", "-m", "dgs-weather", "--threads", 1, "-i"]
CASES = {
    "glosses": (TRANSLATE, "a.txt", text(lambda: "A " * (MAX_GLOSSES + 1)), f"{MAX_GLOSSES} glosses"),
    "subwords": (TRANSLATE, "a.txt", text(lambda: "Q-" * MAX_TOKENS), f"{MAX_TOKENS:,} subwords"),
    "beam": (["translate", "--beam", MAX_BEAM + 1, *TRANSLATE[1:]], "a.txt", text(lambda: "A"), f"to {MAX_BEAM}"),
    "line": (TRANSLATE, "a.txt", text(lambda: "A" * (MAX_LINE_CHARACTERS + 1)), f"{MAX_LINE_CHARACTERS:,} characters"),
    "file": (["check"], "a.tsv", sparse(MAX_FILE_BYTES + 1), f"{MAX_FILE_BYTES // 10**6} MB"),
    "ELAN file": (["check"], "a.eaf", sparse(MAX_ELAN_BYTES + 1), f"{MAX_ELAN_BYTES // 10**6} MB"),
    "workbook": (["check"], "a.xlsx", packed, f"{MAX_UNPACKED_BYTES // 10**6} MB"),
    "columns": (["check"], "a.csv", wide(MAX_COLUMNS + 1, 2), f"{MAX_COLUMNS:,} columns"),
    "cells": (["check"], "a.csv", wide(MAX_COLUMNS, MAX_CELLS // MAX_COLUMNS + 1), "cells"),
}


@pytest.mark.parametrize("case", CASES)
def test_input_past_a_limit_is_refused_with_the_limit(start, tmp_path, case):
    arguments, name, write, limit = CASES[case]
    write(tmp_path / name)
    process = start(*arguments, tmp_path / name, before=CAPS)
    message = process.stderr.read()
    assert process.wait() == 2 and limit in message, message
