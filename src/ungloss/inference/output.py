"""Showing translations: results for standard output, and doubts for standard error."""

import math
import sys
from pathlib import Path

import msgspec

from ungloss.inference.translator import Translation, Translator
from ungloss.progress import is_collecting, note

LOW_CONFIDENCE = 0.35
LOW_CONFIDENCE_MARK = "[?]"
_MOST_NOTES = 20  # Of each kind; the rest are counted.


def is_low(confidence: float) -> bool:
    return confidence < LOW_CONFIDENCE


def marked(text: str, confidence: float) -> str:
    # The mark comes first, because ELAN's timeline cuts long annotations short.
    return f"{LOW_CONFIDENCE_MARK} {text}".strip() if is_low(confidence) else text


def format_line(translation: Translation, as_json: bool) -> str:
    """One line for each line of input: alternatives follow the best translation, after tabs."""
    if as_json:
        return msgspec.json.encode(translation).decode()
    return "\t".join([translation.text, *(alternative.text for alternative in translation.alternatives)])


class Caveats:
    """Tells the reader of unknown glosses and of low confidence."""

    def __init__(self, model: Translator, output: Path | None) -> None:
        self._model = model
        # On a terminal, a person reads each answer as it comes.
        self._every_line = output is None and sys.stdout.isatty() and not is_collecting()
        self._unknown = self._doubtful = 0

    def add(self, place: str, translation: Translation) -> None:
        prefix = f"{place}: " if place else ""
        if translation.unknown_glosses:
            self._unknown += 1
            if self._every_line or self._unknown <= _MOST_NOTES:
                glosses = dict.fromkeys(translation.unknown_glosses)
                outcome = "" if translation.text else " No gloss is known, so there is no translation."
                hints = ", ".join(map(self._with_hint, glosses))
                note(f"{prefix}unknown {'glosses' if len(glosses) > 1 else 'gloss'} {hints}.{outcome}")
        if translation.text and is_low(translation.confidence):
            self._doubtful += 1
            if self._every_line or self._doubtful <= _MOST_NOTES:
                shown = math.floor(translation.confidence * 100) / 100
                note(f"{prefix}low confidence ({shown:.2f}): this translation may well be wrong.")

    def finish(self) -> None:
        if not self._every_line and max(self._unknown, self._doubtful) > _MOST_NOTES:
            note(
                f"In all, {self._unknown:,} sentences have unknown glosses and {self._doubtful:,} have low confidence. "
                "Only the first are named above; --json gives both for every line."
            )

    def _with_hint(self, gloss: str) -> str:
        nearest = self._model.nearest_glosses(gloss)
        shown = gloss if gloss.isprintable() else repr(gloss)
        return f"{shown} (nearest known: {', '.join(nearest)})" if nearest else shown
