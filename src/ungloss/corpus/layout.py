"""Which files make up a corpus, and which split each belongs to."""

import os
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from ungloss.corpus import names
from ungloss.corpus.formats import TABLE_SUFFIXES, format_of
from ungloss.corpus.lines import require_file
from ungloss.corpus.options import ReadOptions, named
from ungloss.corpus.phoenix import release_tables
from ungloss.corpus.records import some
from ungloss.corpus.splits import SPLIT_NAMES
from ungloss.errors import UnglossError

_NOT_CORPUS_SUFFIXES = names.vocabulary(
    ".md .ods .xls .pdf .docx .html .py .sh .log .toml .yaml .yml .bak .zip .gz .tgz .xml .xsd .pfsx .etf .ecv .001 "
    ".002 .003 .mp4 .mov .mpg .avi .webm .mkv .wav .png .jpg .jpeg .pose .npy .npz .safetensors .onnx"
)
_NOT_CORPUS_NAMES = frozenset(["readme", "license", "licence", "terms"])
_SPLIT_FOLDER_WORDS = frozenset(["set", "data", "dataset", "split", "corpus"])
_GLOSS_SIDE = names.GLOSS | names.SOURCE
_TEXT_SIDE = names.TRANSLATION | names.SENTENCE | names.LANGUAGES | names.TARGET


@dataclass(frozen=True)
class Source:
    path: Path
    split: str | None
    text_path: Path | None = None  # Only for parallel text, where `path` holds the glosses.


def find_sources(path: Path, options: ReadOptions, notes: list[str]) -> list[Source]:
    if tables := release_tables(path):
        return [Source(table, split) for split, table in tables.items()]
    if path.is_dir():
        return _in_folder(path, options, notes)
    require_file(path)
    split = _split_in(path.name)
    if format_of(path) == "lines" and _is_gloss_file(path, options):
        siblings = [file for file in _files_in(path.parent) if file != path and file.stem == path.stem]
        siblings = siblings or [file for file in _files_in(path.parent) if _rest(file) == _rest(path)]
        if any(file != path for file in siblings):
            return [_with_text(path, siblings, split, options)]
    return [Source(path, split)]


def corpus_files(path: Path, options: ReadOptions) -> list[Path]:
    return [file for source in find_sources(path, options, []) for file in (source.path, source.text_path) if file]


def elan_files(folder: Path) -> list[Path]:
    """The ELAN files at any depth. ELAN's own backups (.eaf.001) and hidden files are not among them."""
    found = []
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        found += [Path(parent, name) for name in files if name.lower().endswith(".eaf") and not name.startswith(".")]
    return sorted(found, key=lambda file: file.parts)


def _in_folder(folder: Path, options: ReadOptions, notes: list[str]) -> list[Source]:
    files = _files_in(folder)
    for inner in sorted(folder.iterdir()):
        words = {*names.words(inner.name)} - _SPLIT_FOLDER_WORDS
        # Not every mention of a split will do: a folder may also hold train-clips and my-model.training.
        if inner.is_dir() and words and words <= SPLIT_NAMES.keys():
            files += _files_in(inner)
    formats = {file: format_of(file) for file in files}
    splits = {file: _split_in(file.relative_to(folder).as_posix()) for file in files}
    plain = [file for file in files if formats[file] == "lines"]
    sources = [Source(file, splits[file]) for file in files if formats[file] not in ("lines", "elan")]
    # A README or word list beside a table is no half of a pair.
    halves = [file for file in plain if splits[file] or not sources]
    elan = elan_files(folder) or [file for file in files if formats[file] == "elan"]
    for split in dict.fromkeys(splits[file] for file in halves):
        group = [file for file in halves if splits[file] == split]
        if split or not (elan or "train" in splits.values()):
            sources += _parallel(group, split, options)

    if any(source.split == "train" for source in sources):
        unused = [source.path for source in sources if not source.split] + elan
        sources = [source for source in sources if source.split]
    elif elan:
        unused = [source.path for source in sources]
        sources = [Source(file, _split_in(file.relative_to(folder).as_posix())) for file in elan]
    else:
        unused = []
    if unused:
        notes.append(f"Not read as part of the corpus: {some([str(file) for file in unused])}.")
    if not sources:
        raise UnglossError(
            f"{folder} holds no corpus. It needs tables (train.tsv), parallel text (train.gloss beside train.en), "
            "or ELAN files."
        )
    _refuse_copies(sources)
    return sorted(sources, key=lambda source: [None, "train", "dev", "test"].index(source.split))


def _files_in(folder: Path) -> list[Path]:
    return [
        file
        for file in sorted(folder.iterdir())
        if file.is_file()
        and not file.name.startswith((".", "~$"))  # "~$" is the lock file of an open workbook.
        and not file.name.endswith("~")
        and file.suffix.lower() not in _NOT_CORPUS_SUFFIXES
        and file.stem.lower() not in _NOT_CORPUS_NAMES
    ]


def _split_in(name: str) -> str | None:
    """The last split that a name mentions, so that test-corpus.train.tsv is train."""
    return next((SPLIT_NAMES[word] for word in reversed(names.words(name)) if word in SPLIT_NAMES), None)


def _is_gloss_file(file: Path, options: ReadOptions) -> bool:
    if given := named(options, "gloss"):
        return _has_name(file, given[0])
    return not _GLOSS_SIDE.isdisjoint(names.words(file.name))


def _has_name(file: Path, wanted: str) -> bool:
    return f" {' '.join(names.words(wanted))} " in f" {' '.join(names.words(file.name))} "


def _rest(file: Path) -> str:
    """What the two files of a pair have in common."""
    return " ".join(word for word in names.words(file.stem) if word not in _GLOSS_SIDE and word not in _TEXT_SIDE)


def _parallel(files: list[Path], split: str | None, options: ReadOptions) -> list[Source]:
    if len(files) == 1 and not _is_gloss_file(files[0], options):
        return [Source(files[0], split)] if split else []  # Perhaps a table with unusual headings.
    glosses = [file for file in files if _is_gloss_file(file, options)]
    # In gloss2text.train.gloss and gloss2text.train.de, only the ending tells.
    glosses = [file for file in glosses if file.suffix[1:].lower() in _GLOSS_SIDE] or glosses
    if not glosses and named(options, "gloss") and not any(file.suffix[1:] in _GLOSS_SIDE for file in files):
        return [Source(file, split) for file in files if split]
    if not glosses or (len(glosses) > 1 and len({file.stem for file in glosses}) < len(glosses)):
        raise names.doubt(f"{files[0].parent}: which file holds the glosses?", "--gloss", _samples(files))
    if len(glosses) == 1:
        return [_with_text(glosses[0], files, split, options)]
    others = defaultdict(list)
    for file in sorted({*files} - {*glosses}):
        others[_rest(file)].append(file)
    return [_with_text(gloss, others[_rest(gloss)], split, options) for gloss in glosses]


def _with_text(gloss: Path, files: list[Path], split: str | None, options: ReadOptions) -> Source:
    others = [file for file in files if file != gloss and file.suffix.lower() not in TABLE_SUFFIXES]
    if not others:
        raise UnglossError(f"{gloss} has no file of text beside it. Add one, such as {gloss.stem}.en.")
    if given := named(options, "text"):
        texts = [file for file in others if _has_name(file, given[0])]
    else:
        usual = [file for file in others if _TEXT_SIDE.intersection(names.words(file.name)) or len(file.suffix) == 3]
        texts = [file for file in usual if file.stem == gloss.stem] or usual or others
    if len(texts) != 1:
        raise names.doubt(f"{gloss}: which file holds its text?", "--text", _samples(texts or others))
    return Source(gloss, split, texts[0])


def _samples(files: list[Path]) -> dict[str, str]:
    """Name files by their endings where those differ, because one flag must serve every split."""
    by_ending = len({file.suffix for file in files if file.suffix}) == len(files)
    samples = {}
    for file in files:
        with file.open(encoding="utf-8-sig", errors="replace") as opened:
            rest = " ".join(word for word in names.words(file.stem) if word not in SPLIT_NAMES)
            samples[file.suffix[1:] if by_ending else rest] = opened.readline(200)
    return samples


def _refuse_copies(sources: list[Source]) -> None:
    by_stem: dict[Path, set[Path]] = defaultdict(set)
    for source in sources:
        by_stem[source.path.with_suffix("")].add(source.path)
    for copies in by_stem.values():
        if len(copies) > 1:
            listed = " and ".join(map(str, sorted(copies)))
            raise UnglossError(f"{listed} look like copies. Move one out of the folder, or name one file.")
