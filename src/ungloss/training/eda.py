"""The CS230 report's augmentation: Easy Data Augmentation (Wei and Zou 2019) of the glosses, and joined sentences."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ungloss.config import AugmentationSettings
from ungloss.errors import UnglossError
from ungloss.progress import note
from ungloss.training.thesaurus import read_synonyms

_TAKE_SYNONYM = 0.5  # The chance of stopping at each synonym in turn: the report's geometric distribution.
_SHORTEST = 3  # Letters. Shorter glosses are mostly function words, which a thesaurus takes for abbreviations.
_JOINED = (2, 3)  # Sentences in a joined one.


@dataclass(frozen=True)
class _Editor:
    synonyms: Mapping[str, Sequence[str]]
    share: float
    chance: random.Random

    def replace(self, glosses: list[str]) -> list[str]:
        chosen = {place: self._synonym(glosses[place]) for place in self._with_synonyms(glosses)}
        return [chosen.get(place, gloss) for place, gloss in enumerate(glosses)]

    def insert(self, glosses: list[str]) -> list[str]:
        edited = list(glosses)
        for place in self._with_synonyms(glosses):
            edited.insert(self.chance.randint(0, len(edited)), self._synonym(glosses[place]))
        return edited

    def swap(self, glosses: list[str]) -> list[str]:
        edited = list(glosses)
        for _ in range(self._count(glosses) if len(glosses) > 1 else 0):
            one, other = self.chance.sample(range(len(edited)), 2)
            edited[one], edited[other] = edited[other], edited[one]
        return edited

    def delete(self, glosses: list[str]) -> list[str]:
        dropped = self.chance.sample(range(len(glosses)), min(self._count(glosses), len(glosses) - 1))
        return [gloss for place, gloss in enumerate(glosses) if place not in dropped]

    def _count(self, glosses: list[str]) -> int:
        """At least one, or most sentences would be too short to change."""
        return max(int(self.share * len(glosses)), 1) if self.share else 0

    def _with_synonyms(self, glosses: list[str]) -> list[int]:
        places = [place for place, gloss in enumerate(glosses) if gloss in self.synonyms]
        return self.chance.sample(places, min(self._count(glosses), len(places)))

    def _synonym(self, gloss: str) -> str:
        options, rank = self.synonyms[gloss], 0
        while self.chance.random() >= _TAKE_SYNONYM:
            rank += 1
        return options[rank % len(options)]


_EDITS: dict[str, Callable[[_Editor, list[str]], list[str]]] = {
    "synonyms": _Editor.replace,
    "insertion": _Editor.insert,
    "swap": _Editor.swap,
    "deletion": _Editor.delete,
}


def augment(pairs: Sequence[tuple[str, str]], settings: AugmentationSettings, seed: int) -> list[tuple[str, str]]:
    """The pairs to add to `pairs`, whose gloss lines are cleaned and case-folded.

    Joining uses each pair once. Then each pair, joined ones too, gets `copies` edited copies, for which the other
    methods take turns. A copy that came out unchanged is left out.
    """
    chance = random.Random(f"augmentation {seed}")
    pairs = [pair for pair in pairs if pair[0].strip()]
    editor = _Editor(_synonyms(pairs, settings), settings.share, chance)
    edits = [edit for method, edit in _EDITS.items() if method in settings.methods]
    added = _joined(pairs, chance) if "join" in settings.methods else []
    for number, (line, text) in enumerate([*pairs, *added] if edits else []):
        glosses = line.split()
        for turn in range(number * settings.copies, (number + 1) * settings.copies):
            if (edited := edits[turn % len(edits)](editor, glosses)) != glosses:
                added.append((" ".join(edited), text))
    return added


def _synonyms(pairs: Sequence[tuple[str, str]], settings: AugmentationSettings) -> dict[str, list[str]]:
    needing = [method for method in settings.methods if method in ("synonyms", "insertion")]
    if not needing:
        return {}
    if not settings.thesaurus:
        raise UnglossError(
            f"The augmentation method '{needing[0]}' needs a thesaurus. Set augmentation.thesaurus to a MyThes .dat "
            "file in the language of the glosses."
        )
    glosses = {gloss for line, _ in pairs for gloss in line.split()}
    synonyms = read_synonyms(settings.thesaurus, {gloss for gloss in glosses if _is_content(gloss)})
    note(f"{settings.thesaurus} has synonyms for {len(synonyms):,} of {len(glosses):,} glosses.")
    return synonyms


def _is_content(gloss: str) -> bool:
    return len(gloss) >= _SHORTEST or not gloss.isascii()


def _joined(pairs: Sequence[tuple[str, str]], chance: random.Random) -> list[tuple[str, str]]:
    left, joined = chance.sample(pairs, len(pairs)), []
    while len(left) > 1:
        lines, texts = zip(*(left.pop() for _ in range(min(chance.choice(_JOINED), len(left)))), strict=True)
        joined.append((" ".join(lines), " ".join(texts)))
    return joined
