"""Confidence: the chrF that a sentence can expect, from signs of doubt in the glosses and in the search."""

import math
import zlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Literal

import msgspec

from ungloss.decoding.beam import Hypothesis
from ungloss.text.lexicon import Check
from ungloss.text.tokenizer import Source

Sign = Literal[
    "probability",
    "near_certainty",
    "unseen_order",
    "unknown",
    "lost",
    "gained",
    "vouched",
    "gloss_length",
    "text_length",
    "rarity",
    "sustained",
    "covered",
    "track_record",
]

RECORD_ZERO, RECORD_STEPS = 128, 64  # A token's track record is one byte: its zero, and its steps in a chrF of 1.
_BITS_FOR_EACH_PAIR = 16  # An unseen pair then passes for a seen one 6% of the time.
_BITS_FOR_EACH_ADDED_PAIR = 128  # Each model that goes on from another adds 0.8% to that.


class Neighbours:
    """Which glosses follow which in the training data, as one hashed bit for each pair."""

    def __init__(self, bits: bytes) -> None:
        self.bits = bits

    @classmethod
    def of(cls, sentences: Sequence[Sequence[str]], earlier: bytes = b"") -> "Neighbours":
        hashes = {number for glosses in sentences for number in _hashes(glosses)}
        size = len(hashes) * (_BITS_FOR_EACH_ADDED_PAIR if earlier else _BITS_FOR_EACH_PAIR) // 8 + 1
        # Repeating an earlier model's bits keeps its pairs, at whichever repeat their hashes now land.
        bits = bytearray(earlier * -(-size // len(earlier)) if earlier else size)
        for number in hashes:
            bits[(number >> 3) % len(bits)] |= 1 << (number & 7)
        return cls(bytes(bits))

    def has(self, first: str, second: str) -> bool:
        """An empty gloss is the start or the end of a line."""
        number = list(_hashes([first, second]))[1]
        return bool(self.bits[(number >> 3) % len(self.bits)] >> (number & 7) & 1)

    def unseen_share(self, glosses: Sequence[str]) -> float:
        bits, size = self.bits, len(self.bits)
        seen = sum([bits[(number >> 3) % size] >> (number & 7) & 1 for number in _hashes(glosses)])
        return 1 - seen / (len(glosses) + 1)


def _hashes(glosses: Sequence[str]) -> Iterator[int]:
    return (zlib.crc32(f"{first} {second}".encode()) for first, second in pairwise(["", *glosses, ""]))


def rarities_of(glosses: Sequence[str]) -> dict[str, float]:
    """From near 0 for the first and commonest gloss to 1 for the last."""
    scale = 1 / math.log(len(glosses) + 1)
    return {gloss: math.log(rank) * scale for rank, gloss in enumerate(glosses, 2)}


def signs(
    source: Source,
    hypothesis: Hypothesis,
    check: Check,
    neighbours: Neighbours,
    rarities: Mapping[str, float],
    records: bytes,
) -> dict[Sign, float]:
    length, count = len(hypothesis.tokens) + 1, len(source.glosses)
    probability = math.exp(hypothesis.log_probability / length)
    lost, gained, vouched = check
    known = [rarities[gloss] for gloss in source.glosses if gloss in rarities]
    record = sum([records[token] - RECORD_ZERO for token in hypothesis.tokens]) if records else 0
    return {
        "probability": probability,
        "near_certainty": probability**4,
        "unseen_order": neighbours.unseen_share(source.glosses),
        "unknown": len(source.unknown) / count,
        "lost": lost / count,
        "gained": gained / length,
        "vouched": vouched / length,
        "gloss_length": math.log(count),
        "text_length": math.log(length),
        "rarity": sum(known) / max(len(known), 1),
        "sustained": probability * math.log(length),  # A short text is easily probable.
        "covered": vouched / count,
        "track_record": record / RECORD_STEPS / length,
    }


class Calibration(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A logistic function of the signs."""

    intercept: float
    weights: dict[Sign, float]
    fitted: bool = True
    track_records: bytes = b""  # For each token: how much better or worse the texts turn out in which it is written.

    def confidence(self, values: dict[Sign, float]) -> float:
        total = self.intercept + sum([weight * values[name] for name, weight in self.weights.items()])
        return (1 + math.tanh(total / 2)) / 2


# For a model without a dev set to learn from: cautious, because such a model has also had little to train on.
UNCALIBRATED = Calibration(
    -2.5, {"probability": 2.0, "unseen_order": -1.0, "unknown": -2.0, "lost": -1.0}, fitted=False
)
