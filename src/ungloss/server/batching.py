"""One model's queue. What arrives while a batch runs forms the next batch, so a lone request never waits."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple

from starlette.requests import ClientDisconnect

from ungloss.inference.alignment import Explanation, explain
from ungloss.inference.translator import Translation, Translator
from ungloss.server import limits

_WORK_IN_BATCH = 8192  # Source tokens × beam: over a hundred ordinary lines, or a few very long ones.


class Options(NamedTuple):
    beam: int | None = None
    n_best: int = 1
    tidy: bool = False


class _Part(NamedTuple):
    """As much of a request as fits in a batch."""

    lines: list[str]
    work: int
    options: Options
    answer: asyncio.Future[list[Translation]]


class Batcher:
    def __init__(self, model: Translator) -> None:
        self.model = model
        self.capacity = limits.Capacity(limits.LINES_AT_ONCE, "lines for a model")
        self._thread = ThreadPoolExecutor(1)
        self._waiting: list[_Part] = []
        self._runner: asyncio.Task[None] | None = None

    async def translate(
        self, lines: list[str], options: Options, is_abandoned: Callable[[], Awaitable[bool]]
    ) -> list[Translation]:
        """A long request queues one part at a time, so that short ones get their turn between its parts."""
        results: list[Translation] = []
        with self.capacity.taking(len(lines)):
            for part in list(self._parts(lines, options)):  # Reads every line, so a bad one never joins a batch.
                if results and await is_abandoned():
                    raise ClientDisconnect
                self._waiting.append(part)
                self._runner = self._runner or asyncio.create_task(self._run())
                results += await part.answer
        return results

    async def explain(self, line: str) -> Explanation:
        with self.capacity.taking():
            return await asyncio.wrap_future(self._thread.submit(explain, self.model, line))

    def _parts(self, lines: list[str], options: Options) -> Iterator[_Part]:
        loop, beam = asyncio.get_running_loop(), max(options.beam or self.model.search.beam, options.n_best)
        start = total = 0
        for index, line in enumerate(lines):
            work = beam * len(self.model.read_line(index, line)[0].ids)
            if total and total + work > _WORK_IN_BATCH:
                yield _Part(lines[start:index], total, options, loop.create_future())
                start, total = index, 0
            total += work
        if total:
            yield _Part(lines[start:], total, options, loop.create_future())

    async def _run(self) -> None:
        try:
            while self._waiting:
                await self._answer(self._next_batch())
        finally:
            self._runner = None

    def _next_batch(self) -> list[_Part]:
        first, *others = self._waiting
        batch, work, self._waiting = [first], first.work, []
        for part in others:
            if part.options == first.options and work + part.work <= _WORK_IN_BATCH:
                batch.append(part)
                work += part.work
            else:
                self._waiting.append(part)
        return batch

    async def _answer(self, batch: list[_Part]) -> None:
        lines = [line for part in batch for line in part.lines]
        beam, n_best, tidy = batch[0].options
        job = self._thread.submit(lambda: self.model.translate(lines, beam=beam, n_best=n_best, tidy=tidy))
        try:
            results = iter(await asyncio.wrap_future(job))
        except Exception as error:
            if len(batch) > 1:
                for part in batch:  # Only the request that caused it should fail.
                    await self._answer([part])
            elif not batch[0].answer.cancelled():
                batch[0].answer.set_exception(error)
            return
        for part in batch:
            own = list(islice(results, len(part.lines)))
            if not part.answer.cancelled():
                part.answer.set_result(own)
