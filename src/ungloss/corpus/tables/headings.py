"""What a heading says that its column holds. A higher rank is a surer name; 0 is no match."""

from collections.abc import Sequence

from ungloss.corpus import names

_TEXT = names.TRANSLATION | names.SENTENCE
_LONGEST_HEADING = 100
_DETAILS = {
    "id": ("id", "sentence id", "sent id", "utterance id", "example id", "name"),
    "split": ("split", "partition"),
    "signer": ("signer", "signer id", "speaker", "speaker id", "participant", "participant id"),
    "media": ("media", "video", "media file", "video file", "video path", "clip", "pose", "keypoints"),
    "start": ("start", "start time", "begin", "begin time", "start s", "start ms", "begin time msec"),
    "end": ("end", "end time", "end s", "end ms", "end time msec"),
}


def gloss_rank(heading: str) -> int:
    words = names.words(heading)
    if names.is_about(words):
        return 0
    if names.GLOSS.intersection(words):
        return 3 if len(words) == 1 else 2
    return int(len(words) == 1 and words[0] in names.SOURCE)


def text_rank(heading: str) -> int:
    words = names.words(heading)
    if names.is_about(words) or names.GLOSS.intersection(words):
        return 0
    if _TEXT.intersection(words):
        return 3 if len(words) == 1 else 2
    return int(len(words) == 1 and words[0] in names.LANGUAGES | names.TARGET)


def detail_columns(header: Sequence[str]) -> dict[str, int]:
    spelt = [" ".join(names.words(heading)) for heading in header]
    found = {role: [spelt.index(name) for name in usual if name in spelt] for role, usual in _DETAILS.items()}
    return {role: columns[0] for role, columns in found.items() if columns}


def heading_score(cells: Sequence[str], given: Sequence[str]) -> int:
    """How much a row looks like a header. Only a name for the glosses makes it one: sentences mention "text" too."""
    cells = [cell for cell in cells[:200] if 0 < len(cell) <= _LONGEST_HEADING]
    matched = sum(bool(names.matching(name, cells)) for name in given if not name.isdecimal())
    gloss = max(map(gloss_rank, cells), default=0)
    if not (matched or gloss):
        return 0
    return 10 * matched + gloss + max(map(text_rank, cells)) + len(detail_columns(cells))
