"""N-gram matches for many sentences at once. Counting them one sentence at a time is most of sacreBLEU's time.

A *side* is the hypotheses, which come first, or one set of references.
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.int64]


class Ngrams:
    def __init__(self, tokens: Counts, sides: Iterable[Iterable[Sequence[str]]], orders: int) -> None:
        self._tokens, self._orders = tokens, orders
        self.lengths = np.array([[len(line) for line in side] for side in sides])  # (sides, sentences)
        self.totals = np.maximum(self.lengths[..., None] - np.arange(orders), 0)  # (sides, sentences, orders)

    @classmethod
    def of_words(cls, sides: list[list[list[str]]], orders: int) -> Self:
        ids: dict[str, int] = {}
        tokens = [ids.setdefault(word, len(ids)) for line in chain(*sides) for word in line]
        return cls(np.array(tokens, dtype=np.int64), sides, orders)

    @classmethod
    def of_characters(cls, sides: list[list[str]], orders: int) -> Self:
        encoded = "".join(chain(*sides)).encode("utf-32-le", "surrogatepass")
        return cls(np.frombuffer(encoded, dtype="<u4").astype(np.int64), sides, orders)

    def matches(self, pool_references: bool) -> Counts:
        """How many n-grams of each hypothesis are in its reference, none more often than it is there.

        The shape is (reference sets, sentences, orders). Pooled references are one set, with each n-gram's top count.
        """
        sides, size = self.lengths.shape
        line = np.repeat(np.arange(sides * size), self.lengths.ravel())
        side, sentence = np.divmod(line, size)
        line_end = self.lengths.cumsum()[line]
        vocabulary = self._tokens.max(initial=0) + 1
        matches = np.zeros((1 if pool_references else sides - 1, size, self._orders), dtype=np.int64)
        # Each n-gram gets a number, from that of the n-gram it extends. Starting from the sentence's keeps them apart.
        starts, numbers = np.arange(len(line)), sentence
        for order in range(self._orders):
            fits = starts + order < line_end[starts]
            starts = starts[fits]
            distinct, numbers = np.unique(
                numbers[fits] * vocabulary + self._tokens[starts + order], return_inverse=True
            )
            kinds = len(distinct)
            counts = np.bincount(side[starts] * kinds + numbers, minlength=sides * kinds).reshape(sides, kinds)
            shared = np.minimum(counts[0], counts[1:].max(axis=0, keepdims=True) if pool_references else counts[1:])
            owner = np.empty(kinds, dtype=np.int64)
            owner[numbers] = sentence[starts]
            matches[..., order] = [np.bincount(owner, weights=row, minlength=size) for row in shared]
            matched = shared.any(axis=0)[numbers]  # Only these can grow into a longer match.
            starts, numbers = starts[matched], numbers[matched]
        return matches
