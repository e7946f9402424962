"""The one reader behind every command."""

from collections import Counter
from pathlib import Path
from typing import Unpack

from ungloss.corpus.formats import format_of
from ungloss.corpus.layout import find_sources
from ungloss.corpus.options import ReadOptions as ReadOptions
from ungloss.corpus.options import check_options
from ungloss.corpus.parallel import read_parallel
from ungloss.corpus.records import SPLITS, Corpus, Example, NoTextError, Part, counted, some
from ungloss.corpus.splits import set_dev_aside
from ungloss.corpus.tables.examples import table_examples
from ungloss.corpus.tables.reading import read_tables
from ungloss.errors import UnglossError
from ungloss.files import StrPath


def read_corpus(
    path: StrPath, *, need_text: bool | None = None, need_gloss: bool = True, **options: Unpack[ReadOptions]
) -> Corpus:
    """Read a file or a folder, in any format. Where there is no dev set, one is set aside from train.

    A translator needs text, and a recogniser does not. By default, a corpus may lack all text if it has media.
    Without `need_gloss`, a clip may lack its glosses too: a recogniser will supply them.
    """
    notes: list[str] = []
    parts, need_text = read_needed(path, options, notes, need_text, need_gloss)
    return assemble(path, parts, need_text, options, notes, need_gloss)


def read_needed(
    path: StrPath, options: ReadOptions, notes: list[str], need_text: bool | None, need_gloss: bool = True
) -> tuple[list[Part], bool]:
    """The parts, and whether their examples must have text."""
    if need_text is not None:
        return read_parts(path, options, notes, need_text=need_text, need_gloss=need_gloss), need_text
    try:
        parts = read_parts(path, options, notes, need_gloss=need_gloss)
    except NoTextError:
        notes.clear()
        parts = read_parts(path, options, notes, need_text=False, need_gloss=need_gloss)
        if not _has(parts, "media"):
            raise
    return parts, _has(parts, "text") or not _has(parts, "media")


def _has(parts: list[Part], side: str) -> bool:
    return any(getattr(example, side) for part in parts for example in part.examples)


def read_parts(
    path: StrPath, options: ReadOptions, notes: list[str], *, need_text: bool = True, need_gloss: bool = True
) -> list[Part]:
    """Every example as the files have it, empty sides included."""
    check_options(options)
    sources = find_sources(Path(path), options, notes)
    if not sources[0].text_path and format_of(sources[0].path) == "elan":
        from ungloss.corpus.elan.examples import read_elan_files

        return read_elan_files(Path(path), sources, options, notes, need_text)
    files_in_split = Counter(source.split for source in sources)
    for split in [split for split, files in files_in_split.items() if files > 1]:
        files = [source.path.name for source in sources if source.split == split]
        notes.append(f"Read {len(files):,} files together as {split or 'train'}: {some(files)}.")
    parts = []
    for source in sources:
        prefix = "" if files_in_split[source.split] == 1 else f"{source.path.stem}-"
        if source.text_path:
            prefix = prefix or (f"{source.split}-" if source.split else "")
            separator = options.get("gloss_separator")
            parts.append(read_parallel(source.path, source.text_path, source.split, prefix, separator))
        else:
            for table in read_tables(source.path, options, notes):
                parts.append(table_examples(table, source.split, prefix, options, notes, need_text, need_gloss))
    return parts


def assemble(
    path: StrPath, parts: list[Part], need_text: bool, options: ReadOptions, notes: list[str], need_gloss: bool = True
) -> Corpus:
    splits: dict[str, list[Example]] = {split: [] for split in SPLITS}
    clips: list[Example] = []
    left_out, kept = [], []
    for part in parts:
        for index, example in enumerate(part.examples):
            split = example.split or "train"
            if not (need_gloss or example.gloss) and example.media and (example.text or not need_text):
                # Those of train join it after dev is set aside, since they had no part in that when it was trained on.
                (clips if split == "train" else splits[split]).append(example)
                continue
            if not (example.gloss and (example.text or not need_text)):
                # A test sentence without glosses still counts against a system, or scores would not compare.
                if split == "train" or not (example.text and need_text):
                    left_out.append(part.place(index))
                    continue
                kept.append(part.place(index))
            splits[split].append(example)
    if left_out:
        notes.append(f"Left out {counted(len(left_out), 'pair')} with an empty side: {some(left_out)}.")
    if kept:
        notes.append(f"Kept {counted(len(kept), 'dev or test sentence')} with no glosses: {some(kept)}.")
    train, dev, test = splits.values()
    if not (train or dev or test or clips):
        raise UnglossError(" ".join([f"{path} is empty: it has no pair of glosses and text.", *notes]))
    if not (need_gloss or _has(parts, "gloss")):  # Nothing was trained on it, so there is no dev set to find again.
        return Corpus(clips, dev, test, False, notes)
    if not options.get("gloss_separator"):
        notes += _separator_hint([example.gloss for example in (train or dev or test)[:200]])
    by_signer = options.get("split_by") == "signer"
    if not (train or clips):
        notes.append(f"{path} has no training pairs: its file names or its split column make all of it dev or test.")
    elif train and not dev:
        train, dev = set_dev_aside(train, by_signer)
        notes.append(_dev_note(train, dev, by_signer))
        return Corpus(train + clips, dev, test, bool(dev), notes)
    elif by_signer:
        notes.append("--split-by signer changes nothing: the corpus has its own dev set.")
    return Corpus(train + clips, dev, test, False, notes)


def _separator_hint(lines: list[str]) -> list[str]:
    for mark in "/|,;、，":
        with_mark = [line for line in lines if line.count(mark) >= max(1, line.count(" "))]
        if len(with_mark) > len(lines) / 2:
            return [f"Glosses look like {with_mark[0]!r}. If {mark} separates them, give --gloss-separator '{mark}'."]
    return []


def _dev_note(train: list[Example], dev: list[Example], by_signer: bool) -> str:
    if not dev:
        return "There is no dev set, and there are too few different sentences to set one aside."
    signers = f", those of {', '.join(sorted({example.signer or '' for example in dev}))}" if by_signer else ""
    return f"There is no dev set: set aside {len(dev):,} of {counted(len(train) + len(dev), 'pair')}{signers}."
