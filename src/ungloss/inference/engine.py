"""Networks with their tokenizers: batches go in, and hypotheses or forced scores come out."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from ungloss.decoding.beam import Hypothesis, beam_search, force
from ungloss.decoding.interface import Decoder, Ensemble, Ints
from ungloss.inference.folder import Lengths
from ungloss.text.tokenizer import PAD, Tokenizer

T = TypeVar("T")
Tokens = Sequence[int]
Sentence = Sequence[Tokens]  # Its tokens for each reader.

_PAD_TO = 8
ROWS_IN_BATCH = 320  # Sentences × beam. Beyond this, a step's arrays outgrow the processor's cache.
SOURCE_TOKENS_IN_BATCH = 2048
_SPARE_LENGTH = 10


@dataclass(frozen=True)
class Reader:
    """A network, and the tokenizer that makes its input."""

    decoder: Decoder
    tokenizer: Tokenizer


class Engine:
    def __init__(self, readers: Sequence[Reader], lengths: Lengths, threads: int) -> None:
        self.readers, self.lengths, self.threads = readers, lengths, threads
        self.decoder = readers[0].decoder if len(readers) == 1 else Ensemble([reader.decoder for reader in readers])
        self._most_tokens = min(reader.tokenizer.max_tokens for reader in readers)

    def length_limit(self, source_length: int) -> int:
        return min(int(source_length * self.lengths.ratio) + _SPARE_LENGTH, self._most_tokens)

    def search(
        self, sentences: Sequence[Sentence], beam: int, allow_unknown: bool, batch_size: int | None, margin: float
    ) -> list[list[Hypothesis]]:
        def run(sources: Any, places: list[int]) -> list[list[Hypothesis]]:
            limits = np.array([self.length_limit(len(sentences[place][0])) for place in places])
            return beam_search(self.decoder, sources, limits, beam, allow_unknown, margin)

        return self._in_batches(sentences, batch_size or max(ROWS_IN_BATCH // beam, 1), run)

    def force(
        self, sentences: Sequence[Sentence], targets: Sequence[Tokens], attention: bool = False
    ) -> list[tuple[float, list[int]]]:
        def run(sources: Any, places: list[int]) -> list[tuple[float, list[int]]]:
            return list(
                zip(*force(self.decoder, sources, [targets[place] for place in places], attention), strict=True)
            )

        return self._in_batches(sentences, ROWS_IN_BATCH, run)

    def _in_batches(
        self, sentences: Sequence[Sentence], size: int, run: Callable[[Any, list[int]], list[T]]
    ) -> list[T]:
        # A sentence's padding follows from its own length, so its sums round alike in every batch.
        groups = defaultdict(list)
        for place in sorted(range(len(sentences)), key=lambda place: len(sentences[place][0])):
            groups[tuple([-(-len(tokens) // _PAD_TO) * _PAD_TO for tokens in sentences[place]])].append(place)
        batches = []
        for widths, places in groups.items():
            count = -(-len(places) // max(min(size, SOURCE_TOKENS_IN_BATCH // max(widths)), 1))
            batches += [
                (widths, places[len(places) * n // count : len(places) * (n + 1) // count]) for n in range(count)
            ]

        def run_batch(batch: tuple[tuple[int, ...], list[int]]) -> list[T]:
            widths, places = batch
            sources = [padded([sentences[place][n] for place in places], width) for n, width in enumerate(widths)]
            return run(sources if len(sources) > 1 else sources[0], places)

        if self.threads > 1 and len(batches) > 1:
            from concurrent.futures import ThreadPoolExecutor  # Not needed for a first answer.

            with ThreadPoolExecutor(self.threads) as pool:
                outcomes = list(pool.map(run_batch, batches))
        else:
            outcomes = [run_batch(batch) for batch in batches]
        results = {
            place: result
            for (_, places), outcome in zip(batches, outcomes, strict=True)
            for place, result in zip(places, outcome, strict=True)
        }
        return [results[place] for place in range(len(sentences))]


def padded(rows: Sequence[Tokens], width: int) -> Ints:
    return np.array([[*row, *[PAD] * (width - len(row))] for row in rows], np.int64)
