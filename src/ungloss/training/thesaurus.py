"""Synonyms of glosses, from a thesaurus in the MyThes format of LibreOffice."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from ungloss.errors import UnglossError
from ungloss.files import StrPath
from ungloss.text.cleanup import fold

_REMEDY = "Set augmentation.thesaurus to a MyThes .dat file, such as those of the packages mythes-en-us and mythes-de."
_MARKS = re.compile("[\u0300-\u036f]")
_DIGRAPHS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "æ": "ae", "ø": "oe", "œ": "oe"})
_MAIN_FORM = " (Hauptform)"  # The one note that recommends a word.


def _without_accents(word: str) -> str:
    return unicodedata.normalize("NFC", _MARKS.sub("", unicodedata.normalize("NFD", word)))


def _with_digraphs(word: str) -> str:
    return _without_accents(word.translate(_DIGRAPHS))


_SPELLINGS: tuple[Callable[[str], str], ...] = (str, _with_digraphs, _without_accents)


def read_synonyms(path: StrPath, glosses: Collection[str]) -> dict[str, list[str]]:
    """The synonyms of those case-folded glosses that have any, in the thesaurus's order and spelled as glosses are.

    Glosses are often kept to ASCII. Whichever way of spelling finds most of them is taken to be the corpus's own.
    """
    found: list[dict[str, list[bytes]]] = [{} for _ in _SPELLINGS]
    encoding, lines = _read(path)
    for headword, meanings in _entries(path, lines):
        word = fold(headword.decode(encoding, "replace"))
        for spell, own in zip(_SPELLINGS, found, strict=True):
            if (spelled := word if word.isascii() else spell(word)) in glosses:
                own.setdefault(spelled, []).extend(meanings)
    spell, entries = max(zip(_SPELLINGS, found, strict=True), key=lambda pair: len(pair[1]))
    synonyms = {}
    for gloss, meanings in entries.items():
        words = (spell(fold(word)) for meaning in meanings for word in _synonyms(meaning.decode(encoding, "replace")))
        if others := [word for word in dict.fromkeys(words) if word != gloss]:
            synonyms[gloss] = others
    return synonyms


def _read(path: StrPath) -> tuple[str, list[bytes]]:
    if not Path(path).is_file():
        raise UnglossError(f"There is no thesaurus {path}. {_REMEDY}")
    lines = Path(path).read_bytes().splitlines() or [b""]
    declared = lines[0].decode("utf-8-sig", "replace").strip()
    encoding = declared.removeprefix("microsoft-")
    try:
        b"a".decode(encoding, "replace")
    except (LookupError, ValueError) as error:
        raise UnglossError(f"{path}, line 1: {declared[:40]!r} is not the name of an encoding. {_REMEDY}") from error
    return encoding, lines


def _entries(path: StrPath, lines: list[bytes]) -> Iterator[tuple[bytes, list[bytes]]]:
    """An entry is a line `word|count`, and that many lines of meanings."""
    place = 1
    while place < len(lines):
        headword, bar, count = lines[place].strip().rpartition(b"|")
        if not (bar or count):
            place += 1
            continue
        if not (bar and count.isdigit()) or place + int(count) >= len(lines):
            raise UnglossError(f"{path}, line {place + 1}: expected word|count, and that many lines after. {_REMEDY}")
        yield headword, lines[place + 1 : place + 1 + int(count)]
        place += 1 + int(count)


def _synonyms(meaning: str) -> Iterator[str]:
    """A meaning is `part of speech|word|word (note)|...`.

    Notes mark antonyms, broader terms and slang, in the thesaurus's own language, so a word with one is left out. So
    is a phrase, which cannot stand for one gloss.
    """
    for term in meaning.split("|")[1:]:
        word = term.strip().removesuffix(_MAIN_FORM)
        if word and not re.search(r"[\s()\ufffd]|\.\.\.", word):
            yield word
