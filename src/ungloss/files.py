"""Writing files so that a reader finds the old content or the new, never a part."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ungloss.errors import UnglossError

StrPath = str | os.PathLike[str]
STANDARD_INPUT = 0
STANDARD_OUTPUT_NAMES = ("-", "/dev/stdout")


@contextmanager
def atomic_path(path: StrPath) -> Iterator[Path]:
    """Give a temporary path to write to, which takes the place of `path` when the block ends without an error."""
    target = Path(path)
    if target.is_dir():
        raise UnglossError(f"{target} is a folder. Name a file to write to.")
    if target.exists() and not target.is_file():  # A pipe or a device such as /dev/null must not be replaced.
        yield target
        return
    target = target.resolve()  # Write through a symbolic link.
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".partial-{os.urandom(4).hex()}{target.suffix}")
    try:
        try:
            temporary.touch()
        except OSError as error:
            raise UnglossError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def write_bytes(path: StrPath, content: bytes) -> None:
    with atomic_path(path) as temporary:
        temporary.write_bytes(content)


def write_text(path: StrPath | None, text: str | Iterable[str]) -> None:
    """Text may come in pieces. Without a path, each goes to standard output as soon as it comes."""
    with ExitStack() as stack:
        file = sys.stdout
        if path is not None:
            file = stack.enter_context(stack.enter_context(atomic_path(path)).open("w", encoding="utf-8", newline=""))
        for piece in [text] if isinstance(text, str) else text:
            file.write(piece)
            file.flush()


def refuse_same_file(source: StrPath | int, output: StrPath) -> None:
    """`source` may be a file descriptor."""
    if os.path.exists(source) and Path(output).is_file() and os.path.samefile(source, output):  # noqa: PTH110, PTH121
        raise UnglossError(f"{output} is also the input, and would be destroyed. Choose another name for the output.")
