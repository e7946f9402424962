"""Uploaded files: each lies in a private folder, under a name of ours, only while it is translated."""

import asyncio
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import TypeVar

from fastapi import Request

from ungloss.errors import UnglossError
from ungloss.progress import collected_notes
from ungloss.server import limits

T = TypeVar("T")
_MOST_NOTES = 50


def plain_name(given: str) -> PurePosixPath:
    """A file's name without its folders, or the unprintable characters that could disguise its extension."""
    return PurePosixPath("".join(filter(str.isprintable, re.split(r"[/\\]", given)[-1])).strip(". ") or "file")


class Uploads:
    """Works on one upload at a time, in a thread apart from the queues of sentences."""

    def __init__(self, most_bytes: int, unit: str) -> None:
        self._most_bytes = most_bytes
        self._capacity = limits.Capacity(limits.UPLOADS_AT_ONCE, unit)
        self._thread = ThreadPoolExecutor(1)

    async def process(self, request: Request, name: PurePosixPath, work: Callable[[Path], T]) -> tuple[T, list[str]]:
        """What `work` makes of the request's body, and its notes."""
        suffix = name.suffix.lower() if re.fullmatch(r"\.[A-Za-z0-9]{1,8}", name.suffix) else ""
        try:
            with self._capacity.taking(), TemporaryDirectory(prefix="ungloss-upload-") as folder:
                path = Path(folder, f"upload{suffix}")
                with path.open("wb") as file:
                    async for chunk in limits.limited_body(
                        request, self._most_bytes, "Use `ungloss translate` for it."
                    ):
                        file.write(chunk)
                if not path.stat().st_size:
                    raise UnglossError(f"{name} is empty. Send the file's content as the request's body.")
                return await asyncio.wrap_future(self._thread.submit(_with_notes, work, path, str(name)))
        except OSError as error:
            raise limits.busy(f"The server cannot store the upload: {error.strerror}") from error


def _with_notes(work: Callable[[Path], T], path: Path, name: str) -> tuple[T, list[str]]:
    with collected_notes() as notes:
        try:
            result = work(path)
        except UnglossError as error:
            raise UnglossError(str(error).replace(str(path), name)) from error
    shown = [message.replace(str(path), name) for message in notes[:_MOST_NOTES]]
    if len(notes) > _MOST_NOTES:
        shown.append(f"There are {len(notes) - _MOST_NOTES:,} more notes.")
    return result, shown
