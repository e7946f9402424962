"""Translating files: plain lines, tables and ELAN.

The readers for tables and ELAN are imported only when they are needed, to keep the start short for plain lines.
"""

import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from ungloss.corpus.formats import format_of
from ungloss.corpus.lines import require_file, stream_lines
from ungloss.corpus.options import ReadOptions, as_trained, check_options
from ungloss.corpus.records import clean_glosses
from ungloss.errors import UnglossError
from ungloss.files import STANDARD_INPUT, StrPath, refuse_same_file
from ungloss.inference.file_job import ADDED_COLUMNS, Job, added_cells
from ungloss.inference.guards import check_output
from ungloss.inference.loading import as_translator
from ungloss.inference.output import Caveats
from ungloss.inference.translator import Translation, Translator
from ungloss.media import RECORDING_SUFFIXES
from ungloss.progress import note

if TYPE_CHECKING:
    from ungloss.inference.recognition.recognizer import Recognizer

_SPREADSHEETS = (".csv", ".xlsx")
_UNWRITABLE = (".xls", ".ods", ".doc", ".docx", ".pdf")


def translate_file(
    model: Translator | StrPath,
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
    translator = as_translator(model)
    path = None if source is None or isinstance(source, list) else Path(source)
    target = None if output is None else Path(output)
    if target:
        check_output(target, may_be_elan=True)
        if not isinstance(source, list):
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

    job = Job(
        lambda lines: translator.translate(lines, beam=beam, n_best=n_best, batch_size=batch_size, tidy=tidy),
        Caveats(translator, target),
        as_trained(options, translator.read_options),
        as_json,
    )
    if path is None or kind == "lines":
        _translate_lines(job, source if isinstance(source, list) else path, target)
    elif kind in ("folder", "elan"):
        from ungloss.inference.elan_files import translate_elan, translate_folder

        (translate_folder if kind == "folder" else translate_elan)(job, path, target)
    else:
        _translate_table(job, path, target)
    job.caveats.finish()


def _translate_lines(job: Job, source: Path | list[str] | None, target: Path | None) -> None:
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

    def chunks() -> Iterator[tuple[list[str], list[Translation]]]:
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
        write_table(target, ["gloss", *ADDED_COLUMNS], [[line, *added_cells(line, result)] for line, result in pairs])
    else:
        job.write_lines(target, (results for _, results in chunks()))


def _translate_table(job: Job, path: Path, target: Path | None) -> None:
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
    note(*notes)
    results = job.translate(lines, table.place)
    if job.as_json:
        job.write_lines(target, [results])
    else:
        write_extended(table, target, ADDED_COLUMNS, list(map(added_cells, lines, results)))
