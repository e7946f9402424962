"""What every format is read into."""

import os
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from ungloss.errors import UnglossError

SPLITS = ("train", "dev", "test")
SMALL_CORPUS = 2000  # With fewer training pairs, fine-tuning a pretrained model does better than starting from nothing.


class NoTextError(UnglossError):
    """A corpus has glosses alone. That is enough for a recogniser."""


class Example(msgspec.Struct, frozen=True, gc=False):
    """One sentence. Spaces separate its glosses, and times are in seconds."""

    id: str
    gloss: str
    text: str
    split: str | None = None  # As the files give it: setting a dev set aside does not change it.
    signer: str | None = None
    media: str | None = None
    start: float | None = None
    end: float | None = None


@dataclass(frozen=True)
class Corpus:
    train: list[Example]
    dev: list[Example]
    test: list[Example]
    dev_set_aside: bool = False
    notes: list[str] = field(default_factory=list)  # What was left out or assumed, for the caller to show.


@dataclass(frozen=True)
class Part:
    """All the examples of one file, or of one pair of parallel files, in their order."""

    examples: list[Example]
    place: Callable[[int], str]  # From an index in `examples` to its file and line, row or annotation.


def clean_text(value: str) -> str:
    return " ".join(unicodedata.normalize("NFC", value).split())


def clean_glosses(value: str, separator: str | None) -> str:
    if separator is None:
        return clean_text(value)
    return " ".join(filter(None, map(one_gloss, value.split(separator))))


def one_gloss(value: str) -> str:
    return clean_text(value).replace(" ", "_")


def media_path(file: Path, link: str) -> str | None:
    """A link is relative to the file that holds it. It becomes a full path if the media is there."""
    path = os.path.normpath(file.absolute().parent / link) if link else ""
    return path if link and os.path.exists(path) else link or None  # noqa: PTH110 (Path.exists fails on long names)


def is_found(media: str | None) -> bool:
    """A link that `media_path` left relative names nothing, whatever the current folder holds."""
    return bool(media and Path(media).is_absolute() and os.path.exists(media))  # noqa: PTH110


def some(items: Sequence[str], most: int = 3) -> str:
    """The first few of a list, for a message."""
    return "; ".join(items[:most]) + (f"; and {len(items) - most:,} more" if len(items) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"
