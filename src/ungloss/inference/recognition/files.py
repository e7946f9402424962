"""Recognising files: recordings give timed glosses, and a corpus gives the same corpus with recognised glosses."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Unpack

import msgspec
from msgspec.structs import replace

from ungloss.corpus.convert import check_table_name, write_examples
from ungloss.corpus.formats import TABLE_SUFFIXES
from ungloss.corpus.layout import corpus_files
from ungloss.corpus.options import ReadOptions, as_trained, check_options
from ungloss.corpus.reader import read_corpus
from ungloss.corpus.records import SPLITS, Example, counted, some
from ungloss.errors import UnglossError
from ungloss.files import StrPath, refuse_same_file, write_text
from ungloss.inference.guards import check_output
from ungloss.inference.output import is_low
from ungloss.inference.recognition.loading import as_recognizer
from ungloss.inference.recognition.recognizer import Recognition, Recognizer
from ungloss.inference.recognition.subtitles import would_wipe
from ungloss.media.recording import clock
from ungloss.media.video import frame_files, recording_files
from ungloss.progress import note

Found = Iterator[tuple[Example, list[Recognition]]]

_CORPUS_SUFFIXES = (*TABLE_SUFFIXES, ".eaf")


def recognize_files(
    model: Recognizer | StrPath,
    media: StrPath | Sequence[StrPath],
    output: StrPath | None = None,
    *,
    fps: float | None = None,
    as_json: bool = False,
    **options: Unpack[ReadOptions],
) -> None:
    """Recognise recordings, or every clip of one corpus. An `output` is a corpus, unless `as_json` is given."""
    check_options(options)
    recognizer = as_recognizer(model)
    paths = [os.fspath(each) for each in ([media] if isinstance(media, str | os.PathLike) else media)]
    if missing := [path for path in paths if not Path(path).exists()]:
        raise UnglossError(f"There is no file {', '.join(missing)}. Check the name and the folder.")
    is_corpus = any(map(_is_corpus, map(Path, paths)))
    if is_corpus and len(paths) > 1:
        raise UnglossError("Give recordings, or one corpus alone. A folder without frames is taken for a corpus.")
    target = None if output is None else Path(output)
    if target:
        check_output(target)
        if not as_json:
            check_table_name(target)
        for file in corpus_files(Path(paths[0]), options) if is_corpus else paths:
            refuse_same_file(file, target)
    if is_corpus:
        found = _in_corpus(recognizer, paths[0], fps, options)
    else:
        found = _in_recordings(recognizer, paths, fps, options)
    if target and not as_json:
        rows = [row for example, sentences in found for row in _rows(example, sentences, is_corpus)]
        if not would_wipe(target, [row for row in rows if row.gloss]):
            write_examples(target, rows)
            note(f"Wrote {counted(len(rows), 'sentence')} to {target}.")
    else:
        write_text(target, (_json(*each) if as_json else _plain(*each) for each in found))


def _is_corpus(path: Path) -> bool:
    if not path.is_dir():
        return path.suffix.lower() in _CORPUS_SUFFIXES
    if recording_files(path):  # Without a table, opening it says how to name them.
        return any(file.suffix.lower() in _CORPUS_SUFFIXES for file in path.rglob("*"))
    return not frame_files(path)


def _in_corpus(recognizer: Recognizer, path: str, fps: float | None, options: ReadOptions) -> Found:
    options = as_trained(options, recognizer.read_options)
    corpus = read_corpus(path, need_text=False, need_gloss=False, **options)
    note(*corpus.notes)
    # A dev set that was set aside is recorded: the choice rests on the glosses, and they are about to change.
    examples = [replace(example, split=split) for split in SPLITS for example in getattr(corpus, split)]
    results = recognizer.examples(examples, fps=fps)
    if missed := [example.id for example, result in zip(examples, results, strict=True) if not result.glosses]:
        note(f"No gloss was recognised in {counted(len(missed), 'clip')}: {some(missed)}.")
    return ((example, [result]) for example, result in zip(examples, results, strict=True))


def _in_recordings(recognizer: Recognizer, paths: list[str], fps: float | None, options: ReadOptions) -> Found:
    recognizer.require_readable(paths, fps)
    for path in paths:
        sentences = list(recognizer.sentences(path, fps=fps, pause=options.get("pause")))
        if doubtful := [sentence for sentence in sentences if sentence.glosses and is_low(sentence.confidence)]:
            which = f"{len(doubtful):,} of {counted(len(sentences), 'sentence')}, from {clock(doubtful[0].start)}"
            note(f"{path}: low confidence in {which}. Those glosses may well be wrong.")
        yield Example(Path(path).stem, "", "", media=path), sentences


def _rows(example: Example, sentences: list[Recognition], is_corpus: bool) -> list[Example]:
    if is_corpus:
        return [replace(example, gloss=sentences[0].line)]
    media = str(Path(example.media or "").absolute())
    return [
        Example(f"{example.id}-{number}", each.line, "", media=media, start=each.start, end=each.end)
        for number, each in enumerate(sentences, 1)
    ]


def _json(example: Example, sentences: list[Recognition]) -> str:
    record = {
        "media": os.fsencode(example.media or "").decode(errors="replace"),
        "glosses": [gloss for sentence in sentences for gloss in sentence.glosses],
        "sentences": [
            {"start": each.start, "end": each.end, "glosses": each.line, "confidence": each.confidence}
            for each in sentences
        ],
    }
    return msgspec.json.encode(record).decode() + "\n"


def _plain(example: Example, sentences: list[Recognition]) -> str:
    name = os.fsencode(example.media or "").decode(errors="replace")
    glosses = (gloss for sentence in sentences for gloss in sentence.glosses)
    return "".join(f"{name}\t{each.start:.2f}\t{each.end:.2f}\t{each.gloss}\n" for each in glosses)
