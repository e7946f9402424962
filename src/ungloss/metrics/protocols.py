"""Protocols: the case, tokeniser and variant with which each metric is computed."""

import re
from collections.abc import Callable, Sequence

from ungloss.files import StrPath
from ungloss.metrics.measures import Bleu, Chrf, Measure, Meteor, RougeL, Tokeniser, Wer, porter_stemmer
from ungloss.metrics.names import PROTOCOLS, check_protocol
from ungloss.metrics.tokens import bare_words, bleu_tokeniser, spaced_words, words_and_marks
from ungloss.metrics.wordnet import WordNet

# Measures are made on demand, so that a metric's library is imported only when that metric is asked for.
Makers = dict[tuple[str, ...], Callable[[], Measure]]


def _standard(references: Sequence[str], lowercase: bool, wordnet: WordNet | None) -> Makers:
    return {
        Bleu.keys: lambda: Bleu(bleu_tokeniser(references), lowercase),
        Chrf.keys: lambda: Chrf(lowercase),
        RougeL.keys: lambda: RougeL(Tokeniser("words", bare_words), lowercase=True),
        Meteor.keys: lambda: Meteor(Tokeniser("words+marks", words_and_marks), wordnet),
        Wer.keys: lambda: Wer(Tokeniser("spaces+chars", spaced_words), lowercase),
    }


def _yin2020(references: Sequence[str], lowercase: bool, wordnet: WordNet | None) -> Makers:
    spaces = Tokeniser("none", str.split)
    return {
        Bleu.keys: lambda: Bleu("none", lowercase=True, like_nltk=True),
        Chrf.keys: lambda: Chrf(lowercase=True),
        RougeL.keys: lambda: RougeL(_ascii_stems(wordnet), lowercase=True),
        Meteor.keys: lambda: Meteor(spaces, wordnet, recount_stems=True),
        Wer.keys: lambda: Wer(spaces, lowercase=True),
    }


def _ascii_stems(wordnet: WordNet | None) -> Tokeniser:
    """The words of ROUGE-1.5.5, which cuts a word at each letter outside ASCII."""
    stem = porter_stemmer("ORIGINAL_ALGORITHM")
    irregular = wordnet.irregular if wordnet else {}

    def split(line: str) -> list[str]:
        return [irregular.get(word) or stem(word) if len(word) > 3 else word for word in re.findall("[a-z0-9]+", line)]

    return Tokeniser("ascii|stem:porter+wordnet" if wordnet else "ascii|stem:porter", split)


_MAKERS = dict(zip(PROTOCOLS, (_standard, _yin2020), strict=True))


def choose_measures(
    keys: Sequence[str], protocol: str, references: Sequence[str], lowercase: bool, wordnet: StrPath | None
) -> list[Measure]:
    check_protocol(protocol)
    makers = _MAKERS[protocol](references, lowercase, None if wordnet is None else WordNet(wordnet))
    return [make() for gives, make in makers.items() if set(gives) & set(keys)]
