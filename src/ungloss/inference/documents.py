"""Translating files: plain lines, tables and ELAN.

The readers for tables and ELAN are imported only when they are needed, to keep the start short for plain lines.
"""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from ungloss.corpus.formats import TABLE_SUFFIXES, format_of
from ungloss.corpus.lines import require_file, stream_lines
from ungloss.corpus.options import ReadOptions, check_options
from ungloss.corpus.records import clean_glosses
from ungloss.errors import LineError, UnglossError
from ungloss.files import STANDARD_INPUT, StrPath, atomic_path, refuse_same_file
from ungloss.inference.loading import load
from ungloss.inference.output import Caveats, format_line, marked
from ungloss.media import RECORDING_SUFFIXES
from ungloss.progress import note

if TYPE_CHECKING:
    from ungloss.corpus.elan.document import Document
    from ungloss.corpus.elan.sentences import Sentence
    from ungloss.corpus.elan.signers import Absences
    from ungloss.inference.recognition.recognizer import Recognizer
    from ungloss.inference.translator import Translation, Translator

_ADDED_COLUMNS = ("machine_translation", "confidence")
_ROWS_AT_ONCE = 4096
_SPREADSHEETS = (".csv", ".xlsx")
_UNWRITABLE = (".xls", ".ods", ".doc", ".docx", ".pdf")


def translate_file(
    model: "Translator | StrPath",
    source: StrPath | list[str] | None,
    output: StrPath | None = None,
    *,
    beam: int | None = None,
    n_best: int = 1,
    batch_size: int | None = None,
    tidy: bool = False,
    recognizer: "Recognizer | StrPath | None" = None,
    fps: float | None = None,
    as_json: bool = False,
    **options: Unpack[ReadOptions],
) -> None:
    """Translate a list or a file of lines, a table, an ELAN file or a folder of ELAN files.

    With a `recognizer`, the source is video or keypoints, at `fps` if it states no rate of its own.
    None is standard input or standard output.
    """
    check_options(options)
    translator = load(model) if isinstance(model, str | os.PathLike) else model
    path = None if source is None or isinstance(source, list) else Path(source)
    target = None if output is None else Path(output)
    if target and not isinstance(source, list):
        refuse_same_file(path or STANDARD_INPUT, target)
    if recognizer is not None:
        from ungloss.inference.recognition.subtitles import write_subtitles

        if path is None or n_best > 1:
            raise UnglossError("--recognizer takes one recording, named with -i, and gives no --n-best.")
        pause = options.get("pause")
        write_subtitles(translator, recognizer, path, target, beam=beam, fps=fps, pause=pause, as_json=as_json)
        return
    if fps is not None:
        raise UnglossError("--fps is the rate of a recording. Add --recognizer, or leave --fps out.")
    if path and path.suffix.lower() in RECORDING_SUFFIXES:
        raise UnglossError(f"{path} holds signing, not glosses. Add --recognizer, with a model from --preset pose.")
    kind = "lines" if path is None else "folder" if path.is_dir() else format_of(path)
    if kind == "lines" and (options.get("gloss") or options.get("text")):
        if not (path and path.is_file()):
            raise UnglossError("--gloss and --text name columns or tiers of a file. Give that file with -i.")
        kind = "delimited"
    suffix = target.suffix.lower() if target else ""
    as_json = as_json or suffix == ".json" or (suffix == ".jsonl" and kind == "lines")
    if suffix in (".srt", ".vtt"):
        raise UnglossError(f"{target}: Ungloss does not write subtitles from glosses. Give a video and --recognizer.")
    if suffix in _UNWRITABLE and kind != "folder":
        raise UnglossError(f"{target}: Ungloss does not write {suffix} files. Choose .txt, .csv, .xlsx or .jsonl.")
    if suffix == ".eaf" and kind != "elan":
        raise UnglossError(f"{target}: only an ELAN file can be translated into an ELAN file. Write a table instead.")
    if as_json and (kind == "folder" or suffix in (".eaf", *_SPREADSHEETS)):
        raise UnglossError("--json writes lines of JSON, for one file. Leave it out, or write to a .jsonl file.")
    if n_best > 1 and (kind != "lines" or suffix in _SPREADSHEETS) and not as_json:
        raise UnglossError("A table or an ELAN file takes one translation of each sentence. Add --json for --n-best.")

    job = _Job(
        lambda lines: translator.translate(lines, beam=beam, n_best=n_best, batch_size=batch_size, tidy=tidy),
        Caveats(translator),
        options,
        as_json,
    )
    if path is None or kind == "lines":
        _translate_lines(job, source if isinstance(source, list) else path, target)
    elif kind == "folder":
        _translate_folder(job, path, target)
    elif kind == "elan":
        _translate_elan(job, path, target)
    else:
        _translate_table(job, path, target)
    job.caveats.finish()


@dataclass(frozen=True)
class _Job:
    search: Callable[[list[str]], list["Translation"]]
    caveats: Caveats
    options: ReadOptions
    as_json: bool

    def translate(self, lines: list[str], place: Callable[[int], str], first: int = 0) -> list["Translation"]:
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

    def write_lines(self, target: Path | None, chunks: Iterator[list["Translation"]]) -> None:
        with ExitStack() as stack:
            file = sys.stdout
            if target:
                file = stack.enter_context(
                    stack.enter_context(atomic_path(target)).open("w", encoding="utf-8", newline="")
                )
            for chunk in chunks:
                file.write("".join(format_line(result, self.as_json) + "\n" for result in chunk))
                file.flush()


def _translate_lines(job: _Job, source: Path | list[str] | None, target: Path | None) -> None:
    name = str(source or "standard input")

    def place(index: int) -> str:
        if isinstance(source, list):
            return f"sentence {index + 1}" if len(source) > 1 else ""
        return f"{name}, line {index + 1}"

    def read() -> Iterator[list[str]]:
        if isinstance(source, list):
            yield source
            return
        with source.open("rb") if source else nullcontext(sys.stdin.buffer) as stream:
            yield from stream_lines(stream, name)

    def chunks() -> Iterator[tuple[list[str], list["Translation"]]]:
        done, separator = 0, job.options.get("gloss_separator")
        for lines in read():
            glosses = [clean_glosses(line, separator) for line in lines] if separator else lines
            yield lines, job.translate(glosses, place, done)
            done += len(lines)

    if isinstance(source, Path):
        require_file(source)
    if target and target.suffix.lower() in _SPREADSHEETS:  # Bare lines would not be safe in a spreadsheet.
        from ungloss.corpus.tables.writing import write_table

        pairs = (pair for lines, results in chunks() for pair in zip(lines, results, strict=True))
        write_table(target, ["gloss", *_ADDED_COLUMNS], [[line, *_cells(line, result)] for line, result in pairs])
    else:
        job.write_lines(target, (results for _, results in chunks()))


def _translate_table(job: _Job, path: Path, target: Path | None) -> None:
    from ungloss.corpus.names import doubt
    from ungloss.corpus.tables.examples import table_glosses
    from ungloss.corpus.tables.reading import read_tables
    from ungloss.corpus.tables.writing import write_extended

    notes: list[str] = []
    table, *others = read_tables(path, job.options, notes)
    if others:
        samples = {sheet.sheet or "": " | ".join(sheet.header) for sheet in [table, *others]}
        raise doubt(f"{path}: which sheet should be translated?", "--sheet", samples)
    _, lines = table_glosses(table, job.options, notes)
    _show(notes)
    results = job.translate(lines, table.place)
    if job.as_json:
        job.write_lines(target, iter([results]))
    else:
        write_extended(table, target, _ADDED_COLUMNS, list(map(_cells, lines, results)))


def _translate_folder(job: _Job, folder: Path, target: Path | None) -> None:
    from ungloss.corpus.elan.drafts import refuse_edited, write_drafts
    from ungloss.corpus.elan.signers import Absences, NoGlossesError
    from ungloss.corpus.layout import elan_files

    if target is None or (target.exists() and not target.is_dir()):
        raise UnglossError(f"{folder} is a folder. Name another folder for the translated ELAN files, with -o.")
    if target.resolve().is_relative_to(folder.resolve()):
        raise UnglossError(f"{target} is inside {folder}, and would be read as part of it. Choose a folder outside.")
    outputs = {file: target / file.relative_to(folder) for file in elan_files(folder)}
    if not outputs:
        raise UnglossError(f"{folder} holds no ELAN files. To translate a table or lines of glosses, name the file.")
    # Read everything first, so that a bad file stops the run before any is written.
    inputs, unglossed, absences = {file.resolve() for file in outputs}, {}, Absences()
    for file, output in outputs.items():
        if output.resolve() in inputs:
            raise UnglossError(f"{output} is also an input, and would be destroyed. Choose another folder.")
        refuse_edited(output, file)
        try:
            _read_elan(job, file, [], absences)
        except NoGlossesError as error:
            unglossed[file] = error
    _show(absences.notes())
    if len(unglossed) == len(outputs):
        raise next(iter(unglossed.values()))
    for file, output in outputs.items():
        if file in unglossed:
            note(f"{file} has no glosses on a recognised tier, and was copied as it is.")
            with atomic_path(output) as temporary:
                temporary.write_bytes(file.read_bytes())
        else:
            document, signers = _translated_signers(job, file, Absences())
            write_drafts(document, _drafts(signers), output)


def _translate_elan(job: _Job, path: Path, target: Path | None) -> None:
    from ungloss.corpus.elan.drafts import refuse_edited, write_drafts
    from ungloss.corpus.tables.writing import write_table

    if target and not job.as_json and target.suffix.lower() not in (*TABLE_SUFFIXES, ".txt"):
        refuse_edited(target, path)
        document, signers = _translated_signers(job, path, None)
        write_drafts(document, _drafts(signers), target)
        return
    rows = [(name, *pair) for name, pairs in _translated_signers(job, path, None)[1].items() for pair in pairs]
    rows.sort(key=lambda row: row[1].span.start)
    if job.as_json:
        job.write_lines(target, iter([[result for _, _, result in rows]]))
    else:
        cells = [
            [name, *span.seconds, gloss, span.value, *_cells(gloss, result)] for name, (span, gloss), result in rows
        ]
        write_table(target, ["signer", "start", "end", "gloss", "text", *_ADDED_COLUMNS], cells)


_Signers = dict[str, list[tuple["Sentence", "Translation"]]]


def _read_elan(
    job: _Job, path: Path, notes: list[str], absences: "Absences | None"
) -> tuple["Document", dict[str, list["Sentence"]]]:
    from ungloss.corpus.elan.document import read_document
    from ungloss.corpus.elan.sentences import find_sentences
    from ungloss.corpus.elan.signers import find_signers

    document = read_document(path)
    signers = find_signers(document, job.options, notes, absences)
    return document, {signer.name: find_sentences(path, signer, job.options, notes) for signer in signers}


def _translated_signers(job: _Job, path: Path, absences: "Absences | None") -> tuple["Document", _Signers]:
    def translated(sentences: list["Sentence"]) -> list[tuple["Sentence", "Translation"]]:
        results = job.translate([sentence.gloss for sentence in sentences], lambda index: sentences[index].place(path))
        return list(zip(sentences, results, strict=True))

    notes: list[str] = []
    document, signers = _read_elan(job, path, notes, absences)
    _show(notes)
    return document, {name: translated(sentences) for name, sentences in signers.items()}


def _drafts(signers: _Signers) -> dict[str, list[tuple[float, float, str]]]:
    def text(gloss: str, result: "Translation") -> str:
        return marked(result.text, result.confidence) if gloss else result.text

    return {
        name: [(span.start, span.end, text(gloss, result)) for (span, gloss), result in pairs]
        for name, pairs in signers.items()
    }


def _cells(gloss: str, result: "Translation") -> Sequence[object]:
    return result.text, round(result.confidence, 3) if gloss.strip() else None


def _show(notes: list[str]) -> None:
    for message in notes:
        note(message)
