"""Bytes into text and lines, from a file or a stream."""

import codecs
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO

from ungloss.errors import UnglossError
from ungloss.files import StrPath
from ungloss.progress import note

MAX_LINE_CHARACTERS = 100_000
MAX_FILE_BYTES = 500_000_000

_STREAM_BLOCK_BYTES = 1 << 18
_FILE_BLOCK_BYTES = 1 << 23
_LINES_PER_CHUNK = 4096
_MOST_BYTES_PER_CHARACTER = 4
_BREAKS_WITHIN_A_LINE = "\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"
# What editors and spreadsheets write. Left to choose among all it knows, chardet reads "SÜD" as Mac Turkish.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac-roman"),
    *("cp874", "cp932", "cp949", "gb18030", "big5", *(f"cp{page}" for page in range(1250, 1259))),
)


def read_text(path: StrPath) -> str:
    """A whole file, with its line ends and accents as they were saved."""
    return "".join(_decode(_file_blocks(Path(path)), str(path)))


def read_lines(path: StrPath) -> list[str]:
    return list(chain.from_iterable(_split(_decode(_file_blocks(Path(path)), str(path)), str(path))))


def stream_lines(binary_stream: IO[bytes], name: str) -> Iterator[list[str]]:
    """Yield the lines that are available now, without waiting for more, a few thousand at most at a time."""
    read = getattr(binary_stream, "read1", binary_stream.read)
    for lines in _split(_decode(iter(lambda: read(_STREAM_BLOCK_BYTES), b""), name), name):
        for start in range(0, len(lines), _LINES_PER_CHUNK):
            yield lines[start : start + _LINES_PER_CHUNK]


def require_file(path: Path) -> None:
    if not path.exists():
        raise UnglossError(f"{path} does not exist. Check the name and the folder.")
    if path.is_dir():
        raise UnglossError(f"{path} is a folder. Name a file.")


def _file_blocks(path: Path) -> Iterator[bytes]:
    require_file(path)
    size, done = path.stat().st_size, 0  # A pipe has no size until it has been read.
    with path.open("rb") as file:
        while block := file.read(_FILE_BLOCK_BYTES):
            done += len(block)
            if max(size, done) > MAX_FILE_BYTES:
                raise UnglossError(f"{path} is over the limit of {MAX_FILE_BYTES // 10**6} MB. Split it into parts.")
            yield block


def _decode(blocks: Iterable[bytes], name: str) -> Iterator[str]:
    """ASCII says nothing of a stream's encoding, so chardet is asked once, at the first whole line that is not."""
    decoder: codecs.IncrementalDecoder | None = None
    held, line = b"", 1
    for block in chain(blocks, [b""]):
        held += block
        if decoder is None:
            cut = held.rfind(b"\n") + 1
            can_wait = block and len(held) - cut <= _MOST_BYTES_PER_CHARACTER * MAX_LINE_CHARACTERS
            whole = held[:cut] if can_wait else held
            if whole.isascii() and b"\0" not in whole:
                held = held[len(whole) :]
                line += whole.count(b"\n")
                yield whole.decode("ascii")
                continue
            decoder = codecs.getincrementaldecoder(_encoding(whole, name))()
        try:
            text = decoder.decode(held, final=not block)
        except UnicodeError as error:
            line += held.count(b"\n", 0, getattr(error, "start", 0))
            raise _not_text(name, line) from error
        if "\0" in text:
            raise _not_text(name, line + text.count("\n", 0, text.index("\0")))
        held = b""
        line += text.count("\n")
        yield text.replace("\ufeff", "")  # Files joined with `cat` have byte-order marks in the middle too.


def _encoding(sample: bytes, name: str) -> str:
    import chardet

    found = chardet.detect(sample, max_bytes=len(sample), include_encodings=_ENCODINGS, prefer_superset=True)
    encoding = found["encoding"] or "utf-8"
    if not encoding.lower().startswith("utf"):
        note(f"{name} is not UTF-8, and was read as {encoding}. If letters look wrong, save it as UTF-8.")
    return encoding


def _not_text(name: str, line: int) -> UnglossError:
    return UnglossError(f"{name}, line {line}: this is not text, or not in one encoding. Save it as UTF-8 text.")


def _split(texts: Iterable[str], name: str) -> Iterator[list[str]]:
    pending, done, line_end = "", 0, "\n"
    for text in chain(texts, [None]):
        pending += text or ""
        # A lone CR is a space, except in a file that has no other line end, as Excel for Mac wrote them.
        if not done and "\n" not in pending and (text is None or len(pending) > MAX_LINE_CHARACTERS):
            line_end = "\r"
        if text is None and pending and not pending.endswith(line_end):
            pending += line_end
        whole, found, pending = pending.rpartition(line_end)
        lines = _clean((whole + found).replace(line_end, "\n")).split("\n")[:-1]
        if max(map(len, chain(lines, [pending]))) > MAX_LINE_CHARACTERS:
            index = next(i for i, line in enumerate([*lines, pending]) if len(line) > MAX_LINE_CHARACTERS)
            raise UnglossError(
                f"{name}, line {done + index + 1}: longer than the limit of {MAX_LINE_CHARACTERS:,} characters. "
                "Put one sentence on each line."
            )
        done += len(lines)
        yield lines


def _clean(text: str) -> str:
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    for character in _BREAKS_WITHIN_A_LINE:
        text = text.replace(character, " ")
    return unicodedata.normalize("NFC", text)
