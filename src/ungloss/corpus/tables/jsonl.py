"""JSON Lines: an object for each sentence."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ungloss.corpus.lines import read_text
from ungloss.corpus.records import one_gloss
from ungloss.corpus.tables.table import Table, check_size
from ungloss.errors import UnglossError


def read_jsonl(path: Path) -> Table:
    text = read_text(path)
    if text.lstrip().startswith("["):  # One list of objects, whose items stand in for lines.
        numbered = list(enumerate(_parse(text, path, 1), 1))
    else:
        lines = enumerate(text.split("\n" if "\n" in text else "\r"), 1)
        numbered = [(number, _parse(line, path, number)) for number, line in lines if line.strip()]
    if not numbered:
        raise UnglossError(f'{path} is empty. It needs lines such as {{"gloss": "...", "text": "..."}}.')
    for number, record in numbered:
        if not isinstance(record, dict):
            raise UnglossError(f'{path}, line {number}: not a JSON object. Write {{"gloss": "...", "text": "..."}}.')
    flat = [(number, dict(_cells(record))) for number, record in numbered]
    header = list(dict.fromkeys(key for _, cells in flat for key in cells))
    check_size(str(path), len(flat), len(header))
    rows = [(number, [cells.get(key, "") for key in header]) for number, cells in flat]
    return Table(path, header, rows, records=[record for _, record in numbered])


def _parse(text: str, path: Path, number: int) -> Any:
    try:
        value = json.loads(text)
        if "\\u" in text:
            json.dumps(value, ensure_ascii=False).encode()  # Half of a surrogate pair could never be written out.
    except (ValueError, RecursionError) as error:
        line = number + getattr(error, "lineno", 1) - 1
        cause = getattr(error, "msg", error)
        raise UnglossError(f"{path}, line {line}: not valid JSON ({cause}). Put one object on each line.") from error
    return value


def _cells(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict) and not prefix:
            yield from _cells(value, f"{key}.")
        elif isinstance(value, list) and all(isinstance(item, str | int) for item in value):
            yield prefix + key, " ".join(one_gloss(str(item)) for item in value)
        elif value is None or value != value:  # Python writes a missing value as NaN.
            yield prefix + key, ""
        else:
            yield prefix + key, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
