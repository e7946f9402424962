"""Starting an embedding from pretrained word vectors, in the text format of GloVe and fastText."""

import codecs
import gzip
import zlib
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ungloss.errors import UnglossError
from ungloss.progress import note
from ungloss.text.cleanup import fold
from ungloss.text.tokenizer import SPECIALS, WORD_START

_REMEDY = "Give a GloVe or fastText text file (.txt or .vec, plain or .gz): on each line a word, then its numbers."
_LONGEST_LINE = 1 << 20  # Bytes. A binary file may have no line ends at all.


def initialise_from_vectors(weight: Tensor, pieces: Sequence[str], path: str, side: str) -> float:
    """Fill the rows of `weight` whose pieces the file has, and give their share of the pieces, special ones aside."""
    words = _words(pieces)
    vectors = _read_vectors(path, set(words.values()))
    rows = [row for row, word in words.items() if word in vectors]
    total = len(pieces) - len(SPECIALS)
    coverage = len(rows) / max(total, 1)
    message = f"{path} has vectors for {len(rows):,} of {total:,} {side} tokens ({coverage:.2%})."
    if rows:
        found = np.stack([vectors[words[row]] for row in rows])
        if found.shape[1] != weight.shape[1]:
            message += f" They are projected from {found.shape[1]} to {weight.shape[1]} dimensions."
            found = found @ _projection(found.shape[1], weight.shape[1])
        with torch.no_grad():
            # At the file's own scale, they would drown the positions and the rows that have no vector.
            scale = float(weight.square().mean().sqrt()) / (float(np.sqrt(np.square(found).mean())) or 1)
            weight[rows] = torch.from_numpy(found * scale).to(weight)
    note(message)
    return coverage


def _words(pieces: Sequence[str]) -> dict[int, str]:
    """The word of each row. A subword that continues a word is none, even where it is spelled like one."""
    words = dict(list(enumerate(pieces))[len(SPECIALS) :])
    starts = {row: piece[1:] for row, piece in words.items() if piece.startswith(WORD_START) and piece[1:]}
    return starts or words


def _projection(width: int, wanted: int) -> "np.typing.NDArray[np.float64]":
    """Orthonormal, so angles are kept: exactly into a wider table, and on average into a narrower one."""
    basis = np.linalg.qr(np.random.default_rng(0).standard_normal((max(width, wanted), min(width, wanted)))).Q
    return basis if width > wanted else basis.T


def _read_vectors(path: str, words: set[str]) -> dict[str, "np.typing.NDArray[np.float64]"]:
    """A word takes the row that is spelled just like it, or else the first one that differs only in case."""
    spellings: dict[str, list[str]] = {}
    for word in words:
        spellings.setdefault(fold(word), []).append(word)
    vectors, exact = {}, set()
    for number, written, numbers in _rows(path):
        for word in spellings.get(fold(written), ()):
            if word not in vectors or (word == written and word not in exact):
                values = list(map(_number, numbers.split()))
                vectors[word] = np.array(values, dtype=np.float64)
                if not np.isfinite(vectors[word]).all():
                    raise UnglossError(
                        f"{path}, line {number}: a value is not a finite number. Mend or delete the line."
                    )
                if word == written:
                    exact.add(word)
    return vectors


def _rows(path: str) -> Iterator[tuple[int, str, bytes]]:
    """Each line's number, word and unparsed numbers. A header's count of rows is not trusted."""
    width, any_row = 0, False
    for number, line in _lines(path):
        word, _, numbers = line.partition(b" ")
        if not width and word.isdigit() and numbers.isdigit():
            width = int(numbers)
            continue
        if not numbers or numbers.count(b" ") + 1 != width or b"  " in numbers:  # Rare, so it can afford to parse.
            fields = line.split()
            count = len(list(takewhile(lambda field: _number(field) is not None, reversed(fields[1:]))))
            if not (width or count):
                raise UnglossError(f"{path}, line {number}: there is no vector here. {_REMEDY}")
            width = width or count
            if count != width:
                raise UnglossError(
                    f"{path}, line {number}: the row has {count} numbers, and the file's width is {width}. "
                    "Mend or delete the line, or download the file again."
                )
            word, numbers = b" ".join(fields[:-width]), b" ".join(fields[-width:])
        any_row = True
        yield number, word.decode(errors="replace"), numbers
    if not any_row:
        raise UnglossError(f"{path} has no vectors. {_REMEDY}")


def _lines(path: str) -> Iterator[tuple[int, bytes]]:
    if not Path(path).is_file():
        raise UnglossError(f"There is no file of word vectors {path}. {_REMEDY}")
    try:
        with gzip.open(path) if path.lower().endswith(".gz") else Path(path).open("rb") as stream:
            for number, line in enumerate(iter(partial(stream.readline, _LONGEST_LINE), b""), 1):
                if line := line.removeprefix(codecs.BOM_UTF8).rstrip():
                    yield number, line
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UnglossError(f"{path} cannot be unpacked: {error}. Download it again.") from error


def _number(field: bytes) -> float | None:
    try:
        return float(field)
    except ValueError:
        return None
