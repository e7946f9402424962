"""From one signer's tiers to sentences: merge the hands, give each gloss its sentence, and insert the marks."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from heapq import merge
from itertools import accumulate, repeat
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from ungloss.corpus.elan.document import Annotation, Tier
from ungloss.corpus.elan.signers import Signer
from ungloss.corpus.options import DEFAULT_PAUSE_SECONDS, ReadOptions
from ungloss.corpus.records import clean_glosses, counted, one_gloss, some
from ungloss.errors import UnglossError

# Two hands make one sign if they share this much of the shorter annotation. Less is a loose boundary between two.
_LEAST_SHARED = 0.2
_MOST_OVERLAPPING = 100


class Sentence(NamedTuple):
    span: Annotation  # Its value is the text. If the sentence was cut at pauses, its id is that of its first gloss.
    gloss: str

    def place(self, path: Path) -> str:
        return f"{path}, {_describe(self.span)}"


def find_sentences(path: Path, signer: Signer, options: ReadOptions, notes: list[str]) -> list[Sentence]:
    glosses = _merge_hands(signer.glosses, options.get("gloss_separator"))
    if signer.sentences:
        spans = signer.sentences.annotations
    else:
        pause = options.get("pause") or DEFAULT_PAUSE_SECONDS
        spans = list(_cut_at_pauses(glosses, pause * 1000))
        whose = f" for {signer.name}" if signer.name else ""
        notes.append(f"{path}: no sentence tier found{whose}, so cut at pauses of {pause:g} s. See --text and --pause.")
    # A mark carries its opening and its closing token, with a space between them.
    marks = [
        replace(mark, value=_tokens(name, mark)) for tier, name in signer.marks.items() for mark in tier.annotations
    ]
    marks.sort(key=lambda mark: (mark.start, -mark.end))
    groups = _assign(path, glosses, spans, "gloss", notes), _assign(path, marks, spans, "mark", notes)
    return [Sentence(span, _with_marks(own, marked)) for span, own, marked in zip(spans, *groups, strict=True)]


def _merge_hands(tiers: list[Tier], separator: str | None) -> list[Annotation]:
    """All glosses in order of time. A sign that is written on both hands' tiers counts once."""
    timed = merge(
        *(zip(tier.annotations, repeat(hand)) for hand, tier in enumerate(tiers)), key=lambda item: item[0].start
    )
    merged: list[Annotation] = []
    latest: dict[str, tuple[int, set[int]]] = {}  # For each gloss: its last place in `merged`, and the hands there.
    for annotation, hand in timed:
        value = clean_glosses(annotation.value, separator) if separator else one_gloss(annotation.value)
        if not value:
            continue
        index, hands = latest.get(value.casefold(), (-1, {hand}))
        if hand not in hands and _simultaneous(merged[index], annotation):
            merged[index] = replace(merged[index], end=max(merged[index].end, annotation.end))
            hands.add(hand)
        else:
            latest[value.casefold()] = len(merged), {hand}
            merged.append(replace(annotation, value=value))
    return merged


def _simultaneous(first: Annotation, second: Annotation) -> bool:
    return _overlap(first, second) >= _LEAST_SHARED * min(first.end - first.start, second.end - second.start)


def _overlap(first: Annotation, second: Annotation) -> float:
    return min(first.end, second.end) - max(first.start, second.start)


def _cut_at_pauses(glosses: list[Annotation], pause: float) -> Iterator[Annotation]:
    if not glosses:
        return
    first, end = glosses[0], glosses[0].end
    for gloss in glosses[1:]:
        if gloss.start - end >= pause:
            yield Annotation(first.start, end, "", first.id)
            first = gloss
        end = max(end, gloss.end)
    yield Annotation(first.start, end, "", first.id)


def _assign(
    path: Path, items: list[Annotation], spans: list[Annotation], noun: str, notes: list[str]
) -> list[list[Annotation]]:
    """Give each item to the span that it overlaps most, the earlier on a tie. Both lists are in order of time."""
    groups: list[list[Annotation]] = [[] for _ in spans]
    starts = [span.start for span in spans]
    under_way: list[int] = []
    strays, begun = [], 0
    for item in items:
        now = bisect_right(starts, item.start, lo=begun)
        under_way = [index for index in [*under_way, *range(begun, now)] if spans[index].end >= item.start]
        begun = now
        if len(under_way) > _MOST_OVERLAPPING:
            raise UnglossError(
                f"{path}, {_describe(item)}: over {_MOST_OVERLAPPING} sentences overlap here. Correct their times."
            )
        near = [*under_way, *range(now, bisect_left(starts, item.end, lo=now))]
        best = max(near, key=lambda index: _overlap(item, spans[index]), default=None)
        # Merely touching a sentence is not enough, unless one of the two has no length to overlap with.
        if best is None or (
            _overlap(item, spans[best]) <= 0 and item.start < item.end and spans[best].start < spans[best].end
        ):
            strays.append(f"{item.value.split()[0]} ({_describe(item)})")
        else:
            groups[best].append(item)
    if strays:
        notes.append(f"{path}: left out {counted(len(strays), noun)} outside every sentence: {some(strays)}.")
    return groups


def _tokens(tier_name: str, mark: Annotation) -> str:
    name, value = one_gloss(tier_name), one_gloss(mark.value)
    return f"<{name}> </{name}>" if value.casefold() in ("", name.casefold()) else f"<{name}:{value}> </{name}>"


def _with_marks(glosses: list[Annotation], marks: list[Annotation]) -> str:
    """A mark encloses the glosses whose middles it covers. One that covers none stands alone, where it falls."""
    if not (glosses and marks):
        return " ".join(gloss.value for gloss in glosses)
    middles = list(accumulate(((gloss.start + gloss.end) / 2 for gloss in glosses), max))
    closing: dict[int, list[str]] = defaultdict(list)
    opening: dict[int, list[str]] = defaultdict(list)
    for mark in marks:
        first, after = bisect_left(middles, mark.start), bisect_right(middles, mark.end)
        opener, closer = mark.value.split()
        opening[first].append(opener)
        if after > first:
            closing[after].append(closer)
    tokens = []
    for index, value in enumerate([*(gloss.value for gloss in glosses), ""]):
        tokens += [*reversed(closing[index]), *opening[index], value]
    return " ".join(tokens).rstrip()


def _describe(annotation: Annotation) -> str:
    minutes, seconds = divmod(annotation.start / 1000, 60)
    return f"annotation {annotation.id} at {minutes:02.0f}:{seconds:06.3f}"
