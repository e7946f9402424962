"""Translating an uploaded text file, table or ELAN file into one of its own kind."""

from pathlib import Path
from typing import NamedTuple, cast

from ungloss.corpus.formats import format_of
from ungloss.corpus.options import ReadOptions
from ungloss.errors import UnglossError
from ungloss.inference.documents import translate_file
from ungloss.inference.translator import Translation, Translator
from ungloss.progress import collected_notes
from ungloss.server import limits
from ungloss.server.schemas import FileUpload

_SUFFIXES = {"elan": ".eaf", "workbook": ".xlsx", "jsonl": ".jsonl", "delimited": ".csv", "lines": ".txt"}


class Document(NamedTuple):
    suffix: str
    content: bytes
    sentences: int


def translate_document(model: Translator, asked: FileUpload, path: Path) -> Document:
    given = asked.model_dump(include=set(ReadOptions.__annotations__))
    options = cast(ReadOptions, {key: value for key, value in given.items() if value})
    counter = _Counter(model, path)
    with collected_notes():  # The real run makes them again.
        translate_file(cast(Translator, counter), path, path.with_name("counted.jsonl"), as_json=True, **options)
    output = path.with_name(f"translated{_output_suffix(path, asked)}")
    translate_file(model, path, output, tidy=asked.tidy, **options)
    return Document(output.suffix, output.read_bytes(), counter.sentences)


def _output_suffix(path: Path, asked: FileUpload) -> str:
    kind = format_of(path)
    if asked.table or (kind == "lines" and (asked.gloss or asked.text)):  # A file with named columns is a table.
        return ".csv"
    return ".tsv" if kind == "delimited" and path.suffix == ".tsv" else _SUFFIXES[kind]


class _Counter:
    """Stands in for the model on a first reading, so that too long a file is refused before any translating."""

    def __init__(self, model: Translator, path: Path) -> None:
        self._model, self._path = model, path
        self._lines = self.sentences = 0

    def __getattr__(self, name: str) -> object:
        return getattr(self._model, name)

    def translate(self, lines: list[str], **_: object) -> list[Translation]:
        self._lines += len(lines)
        self.sentences += sum(bool(line.strip()) for line in lines)
        if self._lines > limits.FILE_SENTENCES:
            raise UnglossError(
                f"{self._path} is over the limit of {limits.FILE_SENTENCES:,} lines, rows or sentences. "
                "Split it, or use `ungloss translate`."
            )
        return [Translation("", 0.0, 0.0, [], [])] * len(lines)
