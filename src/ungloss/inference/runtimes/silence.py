"""Keeping LiteRT's reports of its progress from the user."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import cache
from pathlib import Path
from threading import RLock
from typing import TextIO

_STANDARD_ERROR = 2
_one_at_a_time = RLock()


@contextmanager
def silenced() -> Iterator[None]:
    """Its C++ has no setting for this, and writes past `sys.stderr`. Its errors still arrive, as exceptions."""
    with _one_at_a_time:
        sys.stderr.flush()
        nowhere, saved = _nowhere(), os.dup(_STANDARD_ERROR)
        os.dup2(nowhere.fileno(), _STANDARD_ERROR)
        try:
            with redirect_stdout(nowhere), redirect_stderr(nowhere):
                yield
        finally:
            os.dup2(saved, _STANDARD_ERROR)
            os.close(saved)


@cache
def _nowhere() -> TextIO:
    """It stays open, because a library that is imported in silence keeps the stream that it found."""
    return Path(os.devnull).open("w", encoding="utf-8")
