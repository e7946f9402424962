"""A recogniser's model folder."""

import math
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import msgspec

from ungloss.config import Settings
from ungloss.decoding.ctc_language_model import Trigram
from ungloss.errors import UnglossError
from ungloss.inference.folder import VOCABULARY, Folder
from ungloss.media.skeleton import Skeleton

GRAPHS = ("front.onnx", "sequence.onnx")
WEIGHTS = "weights.safetensors"

_SUREST = 8.0  # In log-odds.


class Calibration(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """From the network's probability for each gloss to the share of glosses that can be expected to be right."""

    # Until they are fitted, these are cautious: a network is far surer than it is right.
    intercept: float = -1.0
    slope: float = 0.4
    fitted: bool = False

    def confidence(self, probability: float) -> float:
        return 1 / (1 + math.exp(-self.intercept - self.slope * log_odds(probability)))


def log_odds(probability: float) -> float:
    least = math.exp(-_SUREST)
    return math.log(max(probability, least) / max(1 - probability, least))


class Knowledge(msgspec.Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    """What a recogniser takes from its corpus, besides its weights."""

    glosses: tuple[str, ...]  # The most frequent first. A gloss's label is its place, counted from 1.
    trigrams: list[Trigram]
    skeleton: Skeleton
    pause: float  # Seconds of stillness that end a sentence.
    longest: float  # Seconds after which signing is cut without a pause.

    def labels(self, glosses: Iterable[str]) -> tuple[int, ...]:
        return tuple(self._labels[gloss] for gloss in glosses)

    @cached_property
    def _labels(self) -> dict[str, int]:
        return {gloss: label for label, gloss in enumerate(self.glosses, 1)}


class Manifest(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    format_version: int
    settings: Settings
    calibration: Calibration
    read_options: dict[str, Any]
    results: dict[str, Any]
    checksums: dict[str, str]
    kind: Literal["recognizer"] = "recognizer"


class RecognizerFolder(Folder):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        if self.summary.kind != "recognizer":
            raise UnglossError(
                f"{path.name} is a translator, which turns glosses into text, and a recogniser is needed here. "
                "None is bundled: train one with `ungloss train CORPUS --preset pose`."
            )
        self.manifest = self.manifest_as(Manifest)

    def knowledge(self) -> Knowledge:
        try:
            return msgspec.json.decode(self.read(VOCABULARY), type=Knowledge)
        except msgspec.DecodeError as error:
            raise self.damaged(VOCABULARY, str(error)) from error
