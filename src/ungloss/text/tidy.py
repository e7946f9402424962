"""Tokenised text made fit to show: punctuation attached, and sentences starting with a capital."""

import re

_SPACE_BEFORE_CLOSING = re.compile(r" +(?=(?:[.,!?;:%)\]}…。，、！？،؛؟]+|'(?:s|re|ve|ll|d|m)|n't)(?: |$))")
_SPACE_AFTER_OPENING = re.compile(r"(?<=[(\[{¿¡]) +")
_DOUBLED_STOP = re.compile(r"(?<=[.!?]) \.$|(?<=[.!?][\"”]) \.$")
_SENTENCE_START = re.compile(r"(^\W*| [.!?] +)(\w)")


def tidy_text(text: str) -> str:
    text = _DOUBLED_STOP.sub("", text)
    # Only a stop that stands alone ends a sentence for certain: an attached one may end an abbreviation.
    text = _SENTENCE_START.sub(lambda start: start[1] + start[2].title(), text)
    return _SPACE_AFTER_OPENING.sub("", _SPACE_BEFORE_CLOSING.sub("", text))
