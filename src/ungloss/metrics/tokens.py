"""What counts as a word, in any script."""

from collections.abc import Sequence
from functools import cache
from typing import Any

_HAN = r"\p{Han}"
_KANA = r"\p{Hiragana}\p{Katakana}"
# Line_Break=SA is Unicode's class for Thai, Lao, Khmer, Burmese and their kin.
_UNSPACED = rf"{_HAN}{_KANA}\p{{Line_Break=SA}}\p{{Tibetan}}\p{{Yi}}\p{{Javanese}}\p{{Balinese}}"
_FIRST_UNSPACED = "\u0e00"  # Thai. Text wholly below it, which is most, needs no pattern.
_CHARACTER = rf"[{_UNSPACED}]\p{{M}}*"
_LETTER = r"\p{L}\p{M}\p{N}"


def spaced_words(line: str) -> list[str]:
    """The runs between spaces, except that each character of a script without spaces stands alone."""
    if max(line, default="") < _FIRST_UNSPACED:
        return line.split()
    return _find(rf"{_CHARACTER}|[^\s{_UNSPACED}]+", line)


def words_and_marks(line: str) -> list[str]:
    """As `spaced_words`, with each punctuation mark apart from its word."""
    return _find(rf"{_CHARACTER}|[[{_LETTER}]--[{_UNSPACED}]]+|\S", line)


def bare_words(line: str) -> list[str]:
    """As `words_and_marks`, without the punctuation, unless the line has nothing else."""
    tokens = words_and_marks(line)
    return [token for token in tokens if token[0].isalnum()] or tokens


def bleu_tokeniser(references: Sequence[str]) -> str:
    """The name of the sacreBLEU tokeniser that fits the references' script and needs no download."""
    text = "".join(references)
    if text.isascii() or max(text) < _FIRST_UNSPACED:
        return "13a"
    unspaced = _count(_UNSPACED, text)
    # One such character says as much as several letters, so a fifth of them already carries the text.
    if unspaced * 5 <= _count(r"\p{L}\p{M}", text):
        return "13a"
    return "zh" if _count(_HAN, text) >= 0.9 * unspaced else "char"


def _count(characters: str, text: str) -> int:
    return sum(len(run.group()) for run in _compiled(f"[{characters}]+").finditer(text))


def _find(pattern: str, line: str) -> list[str]:
    tokens: list[str] = _compiled(pattern).findall(line)
    return tokens


@cache
def _compiled(pattern: str) -> Any:
    import regex  # The standard library's `re` knows neither scripts nor combining marks.

    return regex.compile(pattern, regex.VERSION1)
