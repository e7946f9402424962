"""Letter case as a mark after the word, so that "John" and the gloss JOHN share their subwords."""

import re
from itertools import groupby

CAPITALISED, UPPER_CASE = "\ue000", "\ue001"  # Private-use characters.
_MARKED_WORD = re.compile(f"([^\\s{CAPITALISED}{UPPER_CASE}]*)([{CAPITALISED}{UPPER_CASE}]+)")


def _has_case(character: str) -> bool:
    return character.lower() != character.upper()


def _runs(word: str) -> list[str]:
    return ["".join(run) for _, run in groupby(word, _has_case)]


def _mark_run(run: str) -> str:
    lower = run.lower()
    if lower == run or not all(map(_has_case, lower)):
        return run
    if lower.capitalize() == run:
        return lower + CAPITALISED
    return lower + UPPER_CASE if lower.upper() == run else run  # Mixed case, as in "iPhone", stays as it is.


def mark_case(text: str) -> str:
    if text == text.lower():
        return text
    return " ".join(word if word.islower() else "".join(map(_mark_run, _runs(word))) for word in text.split(" "))


def _restore_word(match: re.Match[str]) -> str:
    *before, last = _runs(match[1]) or [""]
    return "".join(before) + (last.capitalize() if match[2][0] == CAPITALISED else last.upper())


def restore_case(text: str) -> str:
    return _MARKED_WORD.sub(_restore_word, text) if CAPITALISED in text or UPPER_CASE in text else text
