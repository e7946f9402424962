"""What each gloss plainly stands for: a strict test of a translation, and a literal one for when none passes."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from rapidfuzz import fuzz

from ungloss.text.cleanup import NEGATION, fold, without_accents
from ungloss.text.lexicon import Units
from ungloss.training.alignment import link_strengths

Words = Sequence[str]

_MIN_SHARE_OF_BEST = 0.15  # Of the strength of a unit's best link.
_MIN_LIKENESS = 75  # Of two spellings, out of 100.
_USUAL = 0.4  # The share of sentences in which something must hold, to count as the rule.
_MIN_TOGETHER = 3
_RARE = 20  # Sentences.
_MIN_SEEN_AS_SPELLED = 0.15
_MIN_SILENT = 0.04  # A unit in this share of the sentences that has no word of its own is grammar, not content.
_FREE_COVERAGE = 0.64  # Function words are among the commonest words that make up this share of the text.
_LONGEST_LEAD_IN = 2


class Phrasebook:
    def __init__(self, units: Units, pairs: Sequence[tuple[Words, Words]]) -> None:
        self.units = units
        self._sentences = [(units.of(glosses), words) for glosses, words in pairs]
        self._texts_with: dict[str, list[Words]] = defaultdict(list)
        for own, words in self._sentences:
            for unit in dict.fromkeys(own):
                self._texts_with[unit].append(words)
        self._word_counts = Counter(word for _, words in self._sentences for word in words)
        self._silent_count = _MIN_SILENT * len(pairs)
        self.words_of = self._own_words(self._strong_links())
        self.silent = {
            unit
            for unit, texts in self._texts_with.items()
            if len(texts) >= self._silent_count and unit not in self.words_of and not NEGATION.fullmatch(unit)
        }
        self.free = self._function_words()
        self.phrases = {unit: self._phrase(unit) for unit in self.words_of}
        self._bare_labels = self._find_bare_labels(pairs)
        last, count = Counter(words[-1] for _, words in self._sentences).most_common(1)[0]
        self.ending = [last] if count > len(pairs) / 2 else []

    def keeps_facts(self, glosses: Words, words: Words) -> bool:
        """Whether each unit has a word of its own, and all the other words are function words."""
        units, left = self._spoken_units(glosses), list(words)
        for unit in units:
            found = [word for word in self.words_of[unit] if word in left]
            if not found:
                return False
            left.remove(found[0])
        return bool(units) and self.free.issuperset(left)

    def literal(self, glosses: Words) -> str:
        units = self._spoken_units(glosses)
        return " ".join([*(self.phrases[unit] for unit in units), *self.ending]) if units else ""

    def _spoken_units(self, glosses: Words) -> list[str]:
        """The units that need a word. None at all, if the corpus says too little of one of them."""
        parts = [
            part
            for unit in self.units.of([self._bare_labels.get(gloss, gloss) for gloss in glosses])
            for part in ([unit] if unit in self.words_of else unit.replace("-", " ").split())
            if part not in self.silent
        ]
        return parts if all(part in self.words_of for part in parts) else []

    def _find_bare_labels(self, pairs: Sequence[tuple[Words, Words]]) -> dict[str, str]:
        """Labelled glosses such as neg-HAVE, whose stem the text leaves unsaid, each with its label alone."""
        said: dict[str, list[bool]] = defaultdict(list)
        for glosses, words in pairs:
            for gloss in glosses:
                label, _, stem = gloss.partition("-")
                if label in self.units.labels and stem in self.words_of:
                    said[gloss].append(self.words_of[stem][0] in words)
        return {
            gloss: self.units.of([gloss])[0]
            for gloss, times in said.items()
            if len(times) >= _RARE and sum(times) < _MIN_SEEN_AS_SPELLED * len(times)
        }

    def _strong_links(self) -> dict[str, list[str]]:
        strengths = link_strengths(self._sentences)
        links: dict[str, list[str]] = {}
        for unit, word in sorted(strengths, key=lambda link: -strengths[link]):
            words = links.setdefault(unit, [])
            if not words or strengths[unit, word] >= _MIN_SHARE_OF_BEST * strengths[unit, words[0]]:
                words.append(word)
        return links

    def _own_words(self, links: dict[str, list[str]]) -> dict[str, list[str]]:
        """Each unit's words, the plainest first. A word that several units link to is no proof of any of them."""
        owners = Counter(word for unit, words in links.items() if not self._is_rare(unit) for word in words)
        spellings = {fold(word): word for word, _ in reversed(self._word_counts.most_common())}
        words_of = {}
        for unit, texts in self._texts_with.items():
            words = links.get(unit, [])
            same = [spellings[unit]] if unit in spellings and len(unit) > 1 else []
            seen = [word for word in same if self._together(unit, word) >= _MIN_SEEN_AS_SPELLED * len(texts)]
            alike = sorted((word for word in words if _likeness(unit, word)), key=lambda word: -_likeness(unit, word))
            usual = [word for word in words[:1] if NEGATION.fullmatch(unit) or self._go_together(unit, word)]
            if first := (seen or alike or usual or (same if len(texts) < self._silent_count else []))[:1]:
                others = [word for word in words if owners[word] <= 1 or word.startswith(first[0])]
                words_of[unit] = list(dict.fromkeys(first + alike + others))
        return words_of

    def _is_rare(self, unit: str) -> bool:
        return len(self._texts_with[unit]) < _RARE

    def _together(self, unit: str, word: str) -> int:
        return sum(word in text for text in self._texts_with[unit])

    def _go_together(self, unit: str, word: str) -> bool:
        """Whether either usually comes with the other."""
        needed = max(_USUAL * len(self._texts_with[unit]), _USUAL * self._word_counts[word], _MIN_TOGETHER)
        return word not in unit.split() and self._together(unit, word) >= needed

    def _function_words(self) -> set[str]:
        vouched: Counter[str] = Counter()
        for own, words in self._sentences:
            linked = {word for unit in own for word in self.words_of.get(unit, ())}
            vouched.update(word for word in words if word in linked)
        free, remaining = set(), _FREE_COVERAGE * self._word_counts.total()
        for word, count in self._word_counts.most_common():
            if remaining > 0 and vouched[word] < _USUAL * count:
                free.add(word)
            remaining -= count
        return free

    def _phrase(self, unit: str) -> str:
        """The unit's plainest word, after the function words that usually lead up to it."""
        word = self.words_of[unit][0]
        lead_ins: Counter[tuple[str, ...]] = Counter()
        for text in self._texts_with[unit]:
            if word in text:
                end = text.index(word)
                before = (tuple(text[start:end]) for start in range(max(end - _LONGEST_LEAD_IN, 0), end + 1))
                lead_ins.update(filter(self.free.issuperset, before))
        usual = [words for words, count in lead_ins.items() if count >= max(_USUAL * lead_ins[()], _MIN_TOGETHER)]
        return " ".join([*max(usual, key=len, default=()), word])


def _likeness(unit: str, word: str) -> float:
    """0 for spellings that are not alike. Glosses are often written without the accents of their words."""
    return fuzz.ratio(without_accents(unit), without_accents(fold(word)), score_cutoff=_MIN_LIKENESS)
