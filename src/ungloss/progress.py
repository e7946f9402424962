"""Progress and notes, on standard error."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from threading import RLock
from types import TracebackType
from typing import Self

_SECONDS_BETWEEN_PLAIN_LINES = 15
_STANDARD_ERROR = 2
_one_at_a_time = RLock()
_collected: ContextVar[list[str] | None] = ContextVar("notes", default=None)


@contextmanager
def collected_notes() -> Iterator[list[str]]:
    """Keep this thread's notes off standard error, and show no progress: on a server, they quote a user's text."""
    notes: list[str] = []
    before = _collected.set(notes)
    try:
        yield notes
    finally:
        _collected.reset(before)


def is_collecting() -> bool:
    return _collected.get() is not None


def note(*messages: str) -> None:
    """Tell the person at the terminal something, without disturbing piped results or a progress bar."""
    for message in messages:
        if (notes := _collected.get()) is not None:
            notes.append(message)
        elif "tqdm" in sys.modules:  # Only then can a bar be showing.
            sys.modules["tqdm"].tqdm.write(message, file=sys.stderr)
        else:
            print(message, file=sys.stderr, flush=True)


@contextmanager
def without_native_logs() -> Iterator[None]:
    """The C++ of MediaPipe and of LiteRT writes past `sys.stderr`. Its errors still arrive, as exceptions."""
    with _one_at_a_time, Path(os.devnull).open("wb") as nowhere:
        sys.stderr.flush()
        kept = os.dup(_STANDARD_ERROR)
        os.dup2(nowhere.fileno(), _STANDARD_ERROR)
        try:
            yield
        finally:
            os.dup2(kept, _STANDARD_ERROR)
            os.close(kept)


class Progress:
    """A bar with the time left on a terminal, and an occasional plain line anywhere else."""

    def __init__(self, label: str, total: int | None, unit: str, done: int = 0) -> None:
        from tqdm import tqdm

        self.label, self.total, self.unit, self.done = label, total, unit, done
        self._first = done
        self._started = self._last_line = time.monotonic()
        self._silent = is_collecting()
        hidden = True if self._silent else None  # None hides the bar unless there is a terminal.
        self._bar = tqdm(
            desc=label, total=total, initial=done, unit=unit, unit_scale=unit == "B", disable=hidden, leave=False
        )

    def advance(self, count: int = 1, status: str = "") -> None:
        self.done += count
        now = time.monotonic()
        if not self._bar.disable:
            self._bar.total = self.total
            self._bar.set_postfix_str(status, refresh=False)
            self._bar.update(count)
        elif not self._silent and now - self._last_line >= _SECONDS_BETWEEN_PLAIN_LINES and self.done > self._first:
            self._last_line = now
            parts = [f"{self.label}: {self.unit} {self.done}"]
            if self.total:
                left = (now - self._started) / (self.done - self._first) * (self.total - self.done)
                parts = [f"{parts[0]} of {self.total}", f"{self._bar.format_interval(left)} left"]
            note(", ".join(filter(None, [*parts, status])))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._bar.close()
