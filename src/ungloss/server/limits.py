"""How much the server takes, and its refusal of more."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager

from fastapi import HTTPException, Request

BODY_BYTES = 1_000_000
LINES = 1000  # In one request.
FILE_BYTES = 20_000_000
FILE_SENTENCES = 10_000
VIDEO_BYTES = 500_000_000
SILENT_SECONDS = 30  # Within a body. A stalled client would otherwise keep its place, and delay a stop, for ever.

REQUESTS_AT_ONCE = 512
LINES_AT_ONCE = 4000  # For each model.
UPLOADS_AT_ONCE = 4  # Files, and as many videos.


def busy(cause: str) -> HTTPException:
    return HTTPException(503, f"{cause}. Try again in a moment.", {"Retry-After": "1"})


class Capacity:
    """Counts work that waits or runs. Only the event loop's thread uses it."""

    def __init__(self, most: int, unit: str) -> None:
        self._most, self._unit, self.used = most, unit, 0

    @contextmanager
    def taking(self, amount: int = 1) -> Iterator[None]:
        if self.used + amount > self._most:
            raise busy(f"The server is busy: it holds at most {self._most:,} {self._unit} at once")
        self.used += amount
        try:
            yield
        finally:
            self.used -= amount


async def limited_body(request: Request, most_bytes: int, remedy: str) -> AsyncIterator[bytes]:
    """A body that declares too great a length is refused unread, and any other as it passes the limit."""
    size, declared, chunks = 0, int(request.headers.get("content-length", 0)), request.stream()
    while max(size, declared) <= most_bytes:
        try:
            async with asyncio.timeout(SILENT_SECONDS):
                chunk = await anext(chunks, None)
        except TimeoutError as error:
            raise HTTPException(
                408, f"No part of the body came for {SILENT_SECONDS} seconds. Send it again."
            ) from error
        if chunk is None:
            return
        size += len(chunk)
        yield chunk
    raise HTTPException(413, f"The request's body is over the limit of {most_bytes / 1e6:g} MB. {remedy}")
