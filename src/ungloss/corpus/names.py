"""The usual names of columns, tiers and files, and what to say when they leave doubt."""

import re
import shlex
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import chain, count

from ungloss.errors import UnglossError
from ungloss.text.cleanup import without_accents


def vocabulary(spaced: str) -> frozenset[str]:
    return frozenset(spaced.split())


GLOSS = vocabulary(
    "gloss glosses glosse glossen glosa glosas glose gloses glos glosy glosor glossing idgloss idglosses orth "
    "глосса глоссы 글로스"
)
TRANSLATION = vocabulary(
    "translation translations trans transl ubersetzung uebersetzung traduccion traduction traducao traduzione "
    "vertaling oversattning tlumaczenie kaannos ceviri перевод 번역 翻译 译文 翻訳 ترجمة الترجمة"
)
SENTENCE = vocabulary(
    "text texts texto texte testo tekst sentence sentences utterance utterances satz frase oracion phrase zin "
    "текст 문장 文本 句子 نص النص"
)
LANGUAGES = vocabulary(
    "english german deutsch spanish espanol castellano french francais italian italiano portuguese portugues dutch "
    "nederlands swedish finnish polish russian turkish greek arabic hebrew hindi chinese japanese korean 中文 한국어 "
    "en de es fr it pt nl sv fi pl ru tr el ar he hi zh ja ko"
)
SOURCE = vocabulary("source src signs")
TARGET = vocabulary("target tgt trg")
# A name with one of these words says something about glosses or sentences, and does not hold them.
ABOUT = vocabulary("note notes comment comments count length number num nr no type pos confidence score machine status")

_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])(?!Dgloss)")
_WORD = re.compile(r"[^\W\d_]+|\d+")
_MOST_CANDIDATES = 40


def words(name: str) -> list[str]:
    """The words of a name, without case or accents: "GlossR S1" has gloss, r, s and 1."""
    return _WORD.findall(unicodedata.normalize("NFC", _CAMEL_CASE.sub(" ", without_accents(name))).casefold())


def is_about(name_words: Sequence[str]) -> bool:
    """True of "gloss notes" and "sentence ID", but not of "ID gloss", which is a kind of gloss."""
    if "id" in name_words:
        return GLOSS.isdisjoint(name_words[name_words.index("id") :])
    return not ABOUT.isdisjoint(name_words)


def best(ranks: Sequence[int]) -> list[int]:
    """The indices of the highest rank above 0."""
    top = max(ranks, default=0)
    return [index for index, rank in enumerate(ranks) if rank == top > 0]


def unused(name: str, taken: Sequence[str], joiner: str) -> str:
    """`name`, numbered if it is taken: what is already there may hold a person's corrections."""
    used = set(map(plain, taken))
    numbered = (f"{name}{joiner}{number}" for number in count(2))
    return next(candidate for candidate in chain([name], numbered) if plain(candidate) not in used)


def plain(name: str) -> str:
    """A name as a person would match it: case, spacing and the form of accents do not count."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def matching(wanted: str, names: Sequence[str]) -> list[int]:
    exact = [index for index, name in enumerate(names) if name == wanted]
    return exact or [index for index, name in enumerate(names) if plain(name) == plain(wanted)]


def doubt(problem: str, flag: str, samples: Mapping[str, str]) -> UnglossError:
    """An error that lists each candidate as the flag to give, beside a value from it."""
    flags = {f"{flag} {shlex.quote(name)}": sample for name, sample in list(samples.items())[:_MOST_CANDIDATES]}
    width = min(60, max(map(len, flags), default=0))
    lines = [f"  {given:<{width}}  {shorten(sample) or '(empty)'}" for given, sample in flags.items()]
    if len(samples) > len(flags):
        lines.append(f"  and {len(samples) - len(flags):,} more")
    return UnglossError("\n".join([f"{problem} Choose from:" if lines else problem, *lines]))


def shorten(value: str, most: int = 60) -> str:
    value = " ".join(value.split())
    return value if len(value) <= most else value[: most - 1] + "…"
