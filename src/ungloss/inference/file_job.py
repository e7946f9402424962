"""What translating any kind of file takes: the search, the reader's caveats, and the form of the results."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ungloss.corpus.options import ReadOptions
from ungloss.errors import LineError, UnglossError
from ungloss.files import write_text
from ungloss.inference.output import Caveats, format_line
from ungloss.inference.translator import Translation

ADDED_COLUMNS = ("machine_translation", "confidence")
_ROWS_AT_ONCE = 4096


@dataclass(frozen=True)
class Job:
    search: Callable[[list[str]], list[Translation]]
    caveats: Caveats
    options: ReadOptions
    as_json: bool

    def translate(self, lines: list[str], place: Callable[[int], str], first: int = 0) -> list[Translation]:
        results: list[Translation] = []
        for start in range(0, len(lines), _ROWS_AT_ONCE):
            try:
                results += self.search(lines[start : start + _ROWS_AT_ONCE])
            except LineError as error:
                raise UnglossError(f"{place(first + start + error.index) or 'The line'}: {error.reason}") from error
        for index, (line, result) in enumerate(zip(lines, results, strict=True), first):
            if line.strip():
                self.caveats.add(place(index), result)
        return results

    def write_lines(self, target: Path | None, chunks: Iterable[list[Translation]]) -> None:
        write_text(target, ("".join(format_line(result, self.as_json) + "\n" for result in chunk) for chunk in chunks))


def added_cells(gloss: str, result: Translation) -> Sequence[object]:
    return result.text, round(result.confidence, 3) if gloss.strip() else None
