"""An ELAN file as tiers of timed annotations, whichever way the file links them to time."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import msgspec
from lxml import etree

from ungloss.corpus.records import clean_text, is_found, media_path
from ungloss.errors import UnglossError

MAX_ELAN_BYTES = 200_000_000

_FILE_SCHEME = re.compile("^file:(//)?(/(?=[A-Za-z]:))?")


class Annotation(msgspec.Struct, frozen=True, gc=False):
    start: float  # Milliseconds. The parts of a subdivided annotation share its time evenly.
    end: float
    value: str
    id: str

    @property
    def seconds(self) -> tuple[float, float]:
        return round(self.start) / 1000, round(self.end) / 1000


@dataclass(eq=False)
class Tier:
    name: str
    type: str
    participant: str
    parent: str | None
    annotations: list[Annotation] = field(default_factory=list)  # In order of time.
    fault: str | None = None  # Stops the reading only if this tier is used.

    @property
    def sample(self) -> str:
        return next((annotation.value for annotation in self.annotations if annotation.value), "")


@dataclass
class Document:
    path: Path
    root: Any
    tiers: list[Tier]
    media: str | None
    media_origin: float = 0  # The media's time, in milliseconds, at which the annotations' begins.


def read_document(path: Path) -> Document:
    root = _parse(path)
    tiers = {
        element: Tier(
            element.get("TIER_ID", ""),
            element.get("LINGUISTIC_TYPE_REF", ""),
            clean_text(element.get("PARTICIPANT", "")),
            element.get("PARENT_REF"),
        )
        for element in root.iterfind("TIER")
    }
    _place_dependent(tiers, _place_aligned(tiers, _slot_times(path, root)))
    for tier in tiers.values():
        tier.annotations.sort(key=lambda annotation: annotation.start)
    return Document(path, root, list(tiers.values()), *_linked_media(path, root))


def _linked_media(path: Path, root: Any) -> tuple[str | None, float]:
    """The first video, looked for where ELAN looks: by its relative address, its full one, and beside the file."""
    links = sorted(root.iterfind("HEADER/MEDIA_DESCRIPTOR"), key=lambda link: "audio" in link.get("MIME_TYPE", ""))
    if not links:
        return None, 0
    urls = [unquote(url) for key in ("RELATIVE_MEDIA_URL", "MEDIA_URL") if (url := links[0].get(key))]
    places = [_FILE_SCHEME.sub("", url).replace("\\", "/") for url in urls]
    found = (media_path(path, place) for place in [*places, *(place.rpartition("/")[2] for place in places)])
    origin = links[0].get("TIME_ORIGIN", "")
    return next(filter(is_found, found), next(iter(urls), None)), float(origin) if origin.isdecimal() else 0


def _parse(path: Path) -> Any:
    if path.stat().st_size > MAX_ELAN_BYTES:
        raise UnglossError(f"{path} is over the limit of {MAX_ELAN_BYTES // 10**6} MB for an ELAN file. Split it.")
    parser = etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True)
    try:
        root = etree.fromstring(path.read_bytes(), parser)
    except etree.XMLSyntaxError as error:
        raise UnglossError(
            f"{path}, line {error.lineno}: not well-formed XML ({error.msg}). Save it again from ELAN, or use a backup."
        ) from error
    if root.getroottree().docinfo.doctype:
        raise UnglossError(f"{path} has a DOCTYPE, whose entities are not read. Remove it, or save again from ELAN.")
    if root.tag != "ANNOTATION_DOCUMENT" or root.find("TIME_ORDER") is None:
        raise UnglossError(f"{path} is XML, but not an ELAN annotation file. Export it as .eaf or as a table.")
    return root


def _slot_times(path: Path, root: Any) -> dict[str, float | None]:
    times: dict[str, float | None] = {}
    for slot in root.iterfind("TIME_ORDER/TIME_SLOT"):
        value = slot.get("TIME_VALUE")
        try:
            times[slot.get("TIME_SLOT_ID")] = None if value is None else float(round(float(value)))
        except (ValueError, OverflowError) as error:
            raise UnglossError(
                f"{path}, line {slot.sourceline}: the time {value!r} is not a number of milliseconds. Correct it."
            ) from error
    return times


def _place_aligned(tiers: dict[Any, Tier], times: dict[str, float | None]) -> list[Annotation]:
    placed, has_unaligned = [], None in times.values()
    # Parents first, since a subdivision may start at a slot that only its parent's tier can time.
    for element in _parents_first(tiers):
        tier = tiers[element]
        if has_unaligned:
            _time_unaligned_slots(dict(map(_slots, element.iter("ALIGNABLE_ANNOTATION"))), times)
        for item in element.iter("ALIGNABLE_ANNOTATION"):
            start, end = map(times.get, _slots(item))
            if start is None or end is None or end < start:
                tier.fault = f"annotation {item.get('ANNOTATION_ID')} has no time, or ends before it starts"
            else:
                tier.annotations.append(_annotation(item, start, end))
        placed += tier.annotations
    return placed


def _slots(item: Any) -> tuple[str, str]:
    return item.get("TIME_SLOT_REF1"), item.get("TIME_SLOT_REF2")


def _parents_first(tiers: dict[Any, Tier]) -> list[Any]:
    known = {tier.name for tier in tiers.values()}
    children = defaultdict(list)
    for element, tier in tiers.items():
        children[tier.parent if tier.parent in known else None].append(element)
    order = children.pop(None, [])
    for element in order:
        order += children.pop(tiers[element].name, [])
    return order + [element for circle in children.values() for element in circle]


def _time_unaligned_slots(following: dict[str, str], times: dict[str, float | None]) -> None:
    """A time subdivision chains annotations through slots that have no time. Spread those evenly."""
    for first in list(following):
        start, chain = times.get(first), [first]
        if start is None:
            continue
        while chain[-1] in following and (len(chain) == 1 or times.get(chain[-1]) is None):
            chain.append(following.pop(chain[-1]))
        end = times.get(chain[-1])
        if end is not None and len(chain) > 2:
            times.update(zip(chain[1:-1], _cuts(start, end, len(chain) - 1)[1:], strict=False))


def _place_dependent(tiers: dict[Any, Tier], placed: list[Annotation]) -> None:
    children: dict[str, dict[Tier, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for element, tier in tiers.items():
        for item in element.iter("REF_ANNOTATION"):
            children[item.get("ANNOTATION_REF")][tier].append(item)
    for parent in placed:  # Grows as it goes, and so reaches every depth.
        for tier, items in children.pop(parent.id, {}).items():
            spans = pairwise(_cuts(parent.start, parent.end, len(items)))
            parts = [_annotation(item, *span) for item, span in zip(_in_order(items), spans, strict=True)]
            tier.annotations += parts
            placed += parts
    for parent_id, orphans in children.items():
        for tier, items in orphans.items():
            tier.fault = f"annotation {items[0].get('ANNOTATION_ID')} depends on {parent_id}, which has no time"


def _in_order(siblings: list[Any]) -> list[Any]:
    """The order that PREVIOUS_ANNOTATION gives, or the file's where that is not one chain."""
    after = {item.get("PREVIOUS_ANNOTATION"): item for item in siblings}
    chain, previous = [], None
    while previous in after:
        chain.append(after.pop(previous))
        previous = chain[-1].get("ANNOTATION_ID")
    return chain if len(chain) == len(siblings) else siblings


def _cuts(start: float, end: float, parts: int) -> list[float]:
    return [start + (end - start) * part / parts for part in range(parts)] + [end]


def _annotation(item: Any, start: float, end: float) -> Annotation:
    return Annotation(
        start,
        end,
        clean_text("".join(item.itertext("ANNOTATION_VALUE", with_tail=False))),
        item.get("ANNOTATION_ID", ""),
    )
