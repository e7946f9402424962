"""The metrics, each as sentence statistics that add up, and the scores that follow from their sums.

Because the statistics add up, one pass over the text serves the corpus score, its interval, the paired test and
the score of any subset.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from types import SimpleNamespace
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from ungloss import __version__
from ungloss.metrics.ngrams import Ngrams
from ungloss.metrics.nltk_import import import_nltk
from ungloss.metrics.wordnet import WordNet

Sides = Sequence[Sequence[str]]  # The hypotheses, then each set of references.


@dataclass(frozen=True)
class Tokeniser:
    name: str  # For the signature.
    split: Callable[[str], list[str]]


class Measure(Protocol):
    @property
    def keys(self) -> tuple[str, ...]: ...

    @property
    def width(self) -> int:
        """How many statistics a sentence has."""

    def statistics(self, sides: Sides) -> ArrayLike: ...

    def score(self, key: str, sums: Sequence[float]) -> float: ...

    def signature(self, references: int) -> str: ...


class Bleu:
    keys = ("bleu1", "bleu2", "bleu3", "bleu4")
    width = 10

    def __init__(self, tokeniser: str, lowercase: bool, like_nltk: bool = False) -> None:
        from sacrebleu.metrics.bleu import BLEU

        self._like_nltk = like_nltk
        smoothing = "none" if like_nltk else "exp"
        self._bleu = BLEU(lowercase=lowercase, tokenize=tokeniser, smooth_method=smoothing)

    def statistics(self, sides: Sides) -> ArrayLike:
        """Both lengths, the matched n-grams of each order, and all n-grams of each order."""
        words = [[self._bleu._preprocess_segment(line).split() for line in side] for side in sides]
        ngrams = Ngrams.of_words(words, orders=4)
        # The reference that is nearest in length counts, and of two the shorter.
        lengths = np.sort(ngrams.lengths[1:], axis=0)
        nearest = lengths[abs(lengths - ngrams.lengths[0]).argmin(axis=0), np.arange(lengths.shape[1])]
        # NLTK counts one unmatched n-gram for a sentence that is too short to have any.
        totals = np.maximum(ngrams.totals[0], int(self._like_nltk))
        return np.column_stack([ngrams.lengths[0], nearest, ngrams.matches(pool_references=True)[0], totals])

    def score(self, key: str, sums: Sequence[Any]) -> float:
        order = self.keys.index(key) + 1
        matched, totals, smoothing = list(sums[2 : 2 + order]), list(sums[6 : 6 + order]), self._bleu.smooth_method
        result = self._bleu.compute_bleu(matched, totals, int(sums[0]), int(sums[1]), smoothing, max_ngram_order=order)
        return min(result.score, 100.0)  # Its logarithms can round to a little more.

    def signature(self, references: int) -> str:
        self._bleu.num_refs = references
        return f"{self._bleu.get_signature()}{'|short:nltk' if self._like_nltk else ''}"


class Chrf:
    keys = ("chrf",)
    width = 18

    def __init__(self, lowercase: bool) -> None:
        from sacrebleu.metrics.chrf import CHRF

        self._chrf = CHRF(lowercase=lowercase)

    def statistics(self, sides: Sides) -> ArrayLike:
        """For each order, the n-grams of the hypothesis, of the best reference, and of both."""
        letters = [["".join(self._chrf._preprocess_segment(line).split()) for line in side] for side in sides]
        ngrams = Ngrams.of_characters(letters, orders=6)
        written = ngrams.totals[0] * (ngrams.totals[1:] > 0)  # An order that the reference lacks does not count.
        counts = np.stack([written, ngrams.totals[1:], ngrams.matches(pool_references=False)], axis=-1)
        by_set = counts.reshape(len(sides) - 1, -1, self.width)
        if len(by_set) == 1:
            return np.asarray(by_set[0])
        return [max(rows, key=self._chrf._compute_f_score) for rows in by_set.swapaxes(0, 1).tolist()]

    def score(self, key: str, sums: Sequence[Any]) -> float:
        return self._chrf._compute_f_score(list(sums))

    def signature(self, references: int) -> str:
        self._chrf.num_refs = references
        return str(self._chrf.get_signature())


class _WordRatio:
    """A metric on words whose statistics are a numerator and a denominator."""

    width = 2

    def __init__(self, tokeniser: Tokeniser, lowercase: bool) -> None:
        self._split, self._lowercase = tokeniser.split, lowercase
        self._settings = f"case:{'lc' if lowercase else 'mixed'}|tok:{tokeniser.name}"

    def statistics(self, sides: Sides) -> ArrayLike:
        words = [[self._split(line.lower() if self._lowercase else line) for line in side] for side in sides]
        return [self._ratio(hypothesis, references) for hypothesis, *references in zip(*words, strict=True)]

    def _ratio(self, hypothesis: list[str], references: list[list[str]]) -> tuple[float, float]:
        raise NotImplementedError

    def score(self, key: str, sums: Sequence[float]) -> float:
        return 100 * sums[0] / max(sums[1], 1)

    def signature(self, references: int) -> str:
        return f"nrefs:{references}|{self._settings}|ungloss:{__version__}"


class RougeL(_WordRatio):
    """The mean over sentences of the longest common subsequence's F1, against the best reference."""

    keys = ("rouge_l",)

    def _ratio(self, hypothesis: list[str], references: list[list[str]]) -> tuple[float, float]:
        from rapidfuzz.distance import Indel

        # Indel similarity is 2 * LCS / (both lengths), which is that F1.
        best = max(Indel.normalized_similarity(hypothesis, words) for words in references) if hypothesis else 0
        return best, 1


class Meteor(_WordRatio):
    """The mean over sentences of NLTK's METEOR, against the best reference. Synonyms match only with a WordNet."""

    keys = ("meteor",)

    def __init__(self, tokeniser: Tokeniser, wordnet: WordNet | None, recount_stems: bool = False) -> None:
        super().__init__(tokeniser, lowercase=True)
        self._stemmer = SimpleNamespace(stem=porter_stemmer())
        self._wordnet = wordnet
        self._recount_stems = recount_stems and wordnet is not None
        synonyms = "wordnet+recount" if self._recount_stems else "wordnet" if wordnet else "no"
        self._settings += f"|stem:porter|syn:{synonyms}"

    def synsets(self, word: str) -> list[SimpleNamespace]:
        """All that NLTK asks of a WordNet. Its own would be a download."""
        if self._wordnet is None:
            return []
        lemmas = [SimpleNamespace(name=synonym.__str__) for synonym in self._wordnet.synonyms(word)]
        return [SimpleNamespace(lemmas=lambda: lemmas)]

    def _ratio(self, hypothesis: list[str], references: list[list[str]]) -> tuple[float, float]:
        from nltk.translate.meteor_score import meteor_score

        if self._recount_stems:
            return max(self._as_in_2020(hypothesis, words) for words in references), 1
        return meteor_score(references, hypothesis, stemmer=self._stemmer, wordnet=self), 1

    def _as_in_2020(self, hypothesis: list[str], reference: list[str]) -> float:
        """NLTK then passed the words that matched by stem on to the synonym stage, where they counted again."""
        from nltk.translate.meteor_score import _count_chunks, _enum_stem_match, _enum_wordnetsyn_match, exact_match

        exact, *rest = exact_match(hypothesis, reference)
        matches = exact + _enum_stem_match(*rest, self._stemmer)[0] + _enum_wordnetsyn_match(*rest, self)[0]
        if not matches:
            return 0
        chunks: int = _count_chunks(sorted(matches, key=lambda match: match[0]))
        f_mean = len(matches) / (0.9 * len(reference) + 0.1 * len(hypothesis))
        return f_mean * (1 - 0.5 * (chunks / len(matches)) ** 3)

    def score(self, key: str, sums: Sequence[float]) -> float:
        return min(super().score(key, sums), 100.0)  # Counted twice, a sentence can pass 100.


class Wer(_WordRatio):
    """All edits over all reference words, each sentence against the reference that needs the fewest."""

    keys = ("wer",)

    def _ratio(self, hypothesis: list[str], references: list[list[str]]) -> tuple[float, float]:
        from rapidfuzz.distance import Levenshtein

        edits = [(Levenshtein.distance(hypothesis, words), len(words)) for words in references]
        return min(edits, key=lambda pair: (pair[0], -pair[1]))


def porter_stemmer(mode: str = "NLTK_EXTENSIONS") -> Callable[[str], str]:
    import_nltk()
    from nltk.stem.porter import PorterStemmer

    return lru_cache(maxsize=2**16)(PorterStemmer(mode).stem)
