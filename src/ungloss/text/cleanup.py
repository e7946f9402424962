"""Gloss clean-up: learned once from a corpus, stored in the model, and applied to all input."""

import re
import unicodedata
from collections.abc import Sequence

import msgspec

NEGATION = re.compile(r"\W*neg.*|\W*(no|not|non|un)\W*|\W*[¬~!]\W*")  # As annotators mark it, in any language.
_NON_MANUAL_MARK = re.compile(r"</.+>|<.+:.*>")


def fold(text: str) -> str:
    """Text without its letter case. Going through upper case also joins ß with ss and Turkish ı with i."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", text.upper().casefold().replace("i\u0307", "i"))


def without_accents(text: str) -> str:
    return "".join(letter for letter in unicodedata.normalize("NFD", text) if not unicodedata.combining(letter))


class Cleanup(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What to take out of folded glosses."""

    markers: tuple[str, ...] = ()
    prefixes: tuple[str, ...] = ()
    suffixes: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()  # Glosses that only look as if they had one of the affixes.
    merge_repeats: bool = False

    def gloss(self, typed: str) -> str:
        """One gloss as the model sees it, or nothing for a marker."""
        gloss = fold(typed)
        if gloss in self.markers:
            return ""
        while gloss not in self.kept and (gloss.startswith(self.prefixes) or gloss.endswith(self.suffixes)):
            stems = [*map(gloss.removeprefix, self.prefixes), *map(gloss.removesuffix, self.suffixes)]
            shorter = [stem for stem in stems if stem and stem != gloss]
            if not shorter:
                break
            gloss = min(shorter, key=len)
        return gloss

    def pairs(self, line: str) -> list[tuple[str, str]]:
        """Each gloss that stays: as the model sees it, and as typed."""
        kept: list[tuple[str, str]] = []
        for typed in line.split():
            gloss = self.gloss(typed)
            if gloss and not (self.merge_repeats and kept and kept[-1][0] == gloss):
                kept.append((gloss, typed))
        return kept

    def line(self, line: str) -> str:
        return " ".join(gloss for gloss, _ in self.pairs(line))


def learn_cleanup(train: Sequence[str], dev: Sequence[str], texts: Sequence[str] = ()) -> Cleanup:
    """Remove what only the training glosses have: dev shows how the model's input will be written.

    `texts` are the translations of `train`, which show whether a habit means something.
    """
    from ungloss.text.conventions import find_conventions, shows_in_text  # Not needed to translate.

    train, dev = [fold(line) for line in train], [fold(line) for line in dev]
    # What carries meaning stays, however the splits differ.
    found = [
        habit
        for habit in find_conventions(train, dev)
        if not NEGATION.fullmatch(habit.value.strip("_"))
        and not _NON_MANUAL_MARK.fullmatch(habit.value)
        and not shows_in_text(habit, train, texts)
    ]
    markers, prefixes, suffixes = (
        tuple(sorted(habit.value for habit in found if habit.kind == kind)) for kind in ("marker", "prefix", "suffix")
    )
    glosses = set(" ".join(train).split())
    # An affix that is written without a hyphen may also be the start or the end of an ordinary word.
    joined = Cleanup((), tuple(filter(str.isalpha, prefixes)), tuple(filter(str.isalpha, suffixes)))
    every = Cleanup((), prefixes, suffixes)
    kept = tuple(
        sorted(gloss for gloss in glosses if joined.gloss(gloss) != gloss and every.gloss(gloss) not in glosses)
    )
    return Cleanup(markers, prefixes, suffixes, kept, any(habit.kind == "repeat" for habit in found))
