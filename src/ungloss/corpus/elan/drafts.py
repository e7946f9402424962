"""Adding tiers of machine translation to an ELAN file, and nothing else."""

import hashlib
import mimetypes
import os
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import quote

from lxml import etree

from ungloss.corpus import names
from ungloss.corpus.elan.document import Document, read_document
from ungloss.errors import UnglossError
from ungloss.files import write_bytes

Draft = tuple[float, float, str]  # Start and end in milliseconds, and the text.

_TIER_NAME = "Machine translation"
_GLOSS_TIER_NAME = "Machine glosses"
_SCHEMA = "http://www.mpi.nl/tools/elan/EAFv3.0.xsd"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_INDENT = "    "


def write_drafts(document: Document, drafts: Mapping[str, list[Draft]], output: Path) -> None:
    """Write the document with one more tier for each signer in `drafts`."""
    named = [(f"{_TIER_NAME} ({signer})" if signer else _TIER_NAME, signer, own) for signer, own in drafts.items()]
    _write_tiers(document.root, named, output)


def write_new(media: Path, glosses: list[Draft], sentences: list[Draft], output: Path) -> None:
    """Write a new document that is linked to its media."""
    now = datetime.now().astimezone().isoformat(timespec="seconds")
    root = etree.Element("ANNOTATION_DOCUMENT", AUTHOR="", DATE=now, FORMAT="3.0", VERSION="3.0")
    root.set("{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation", _SCHEMA)
    header = etree.SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    media, folder = media.resolve(), output.resolve().parent
    link = etree.SubElement(header, "MEDIA_DESCRIPTOR", MEDIA_URL=media.as_uri())
    link.set("MIME_TYPE", mimetypes.guess_type(media)[0] or "unknown")
    if media.anchor == folder.anchor:
        relative = quote(os.fsencode(Path(os.path.relpath(media, folder)).as_posix()))
        link.set("RELATIVE_MEDIA_URL", relative if relative.startswith("../") else f"./{relative}")
    etree.SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = "0"
    etree.SubElement(root, "TIME_ORDER")
    etree.indent(root, _INDENT)
    _write_tiers(root, [(_GLOSS_TIER_NAME, "", glosses), (_TIER_NAME, "", sentences)], output)


def _write_tiers(root: Any, drafts: list[tuple[str, str, list[Draft]]], output: Path) -> None:
    """Each tier is its name, its signer and its annotations."""
    # XML ids are unique across a whole file, and ELAN numbers new annotations from its header's counter.
    taken = {value for element in root.iter(etree.Element) for key, value in element.items() if key.endswith("_ID")}
    counter = root.find("HEADER/PROPERTY[@NAME='lastUsedAnnotationId']")
    last_used = (counter.text or "").strip() if counter is not None else ""
    slot_ids, annotation_ids = _new_ids("ts", taken), _new_ids("a", taken | {f"a{last_used}"})
    tiers = []
    for wanted, signer, sentences in drafts:
        existing = [tier.get("TIER_ID", "") for tier in root.iterfind("TIER")]
        name = names.unused(wanted, existing, " ")
        tier = etree.Element("TIER", LINGUISTIC_TYPE_REF=_plain_type(root), TIER_ID=name)
        if signer:
            tier.set("PARTICIPANT", signer)
        for start, end, text in sentences:
            first, last = (_add_slot(root, next(slot_ids), time) for time in (start, end))
            new_id = next(annotation_ids)
            item = etree.SubElement(
                etree.SubElement(tier, "ANNOTATION"),
                "ALIGNABLE_ANNOTATION",
                ANNOTATION_ID=new_id,
                TIME_SLOT_REF1=first,
                TIME_SLOT_REF2=last,
            )
            etree.SubElement(item, "ANNOTATION_VALUE").text = _NOT_XML.sub(" ", text)
            if counter is not None:
                counter.text = new_id[1:]
        etree.indent(tier, _INDENT, level=1)
        _add_after(root, ("TIME_ORDER", "TIER"), tier)
        tiers.append(tier)
    etree.indent(root.find("TIME_ORDER"), _INDENT, level=1)
    annotator = _annotator(root)
    for tier in tiers:
        tier.set("ANNOTATOR", annotator)
    write_bytes(output, etree.tostring(root.getroottree(), encoding="UTF-8", xml_declaration=True) + b"\n")


def refuse_edited(output: Path, source: Path | None = None) -> None:
    """An earlier output may be replaced, but not once somebody has worked on it."""
    if not output.is_file() or not output.stat().st_size:
        return
    try:
        root = read_document(output).root
    except UnglossError as error:
        raise UnglossError(f"{output} exists, and is not a readable ELAN file. Choose another output.") from error
    annotator = _annotator(root)
    untouched = any(tier.get("ANNOTATOR") == annotator for tier in root.iterfind("TIER"))
    if not untouched and not (source and {*_annotations(root)} <= {*_annotations(read_document(source).root)}):
        raise UnglossError(
            f"{output} exists, and has annotations that Ungloss did not write there. They may be someone's work: "
            "choose another output, or delete that file."
        )


def _annotator(root: Any) -> str:
    """Names the tool, with a fingerprint of every annotation in the file, which shows later whether any changed."""
    return f"Ungloss {hashlib.sha256(''.join(_annotations(root)).encode()).hexdigest()[:10]}"


def _annotations(root: Any) -> list[str]:
    times = {slot.get("TIME_SLOT_ID"): slot.get("TIME_VALUE") for slot in root.iterfind("TIME_ORDER/TIME_SLOT")}
    return sorted(
        repr((tier.get("TIER_ID"), *(times.get(item.get(f"TIME_SLOT_REF{n}")) for n in "12"), item.findtext("*")))
        for tier in root.iterfind("TIER")
        for item in tier.iterfind("ANNOTATION/*")
    )


def _new_ids(prefix: str, taken: set[str]) -> Iterator[str]:
    numbers = [int(found[1]) for found in map(re.compile(rf"{prefix}([0-9]{{1,18}})").fullmatch, taken) if found]
    return (f"{prefix}{number}" for number in count(max(numbers, default=0) + 1))


def _add_slot(root: Any, slot_id: str, time: float) -> str:
    etree.SubElement(
        next(root.iterchildren("TIME_ORDER")), "TIME_SLOT", TIME_SLOT_ID=slot_id, TIME_VALUE=str(round(time))
    )
    return slot_id


def _plain_type(root: Any) -> str:
    """A type for a tier with its own times and free text. One is added only if the file has none."""
    types = root.findall("LINGUISTIC_TYPE")
    for kind in types:
        limited = {"CONSTRAINTS", "CONTROLLED_VOCABULARY_REF", "LEXICON_REF", "EXT_REF"}.intersection(kind.keys())
        if not limited and kind.get("TIME_ALIGNABLE") != "false":
            return str(kind.get("LINGUISTIC_TYPE_ID"))
    name = names.unused(_TIER_NAME, [kind.get("LINGUISTIC_TYPE_ID", "") for kind in types], " ")
    kind = etree.Element("LINGUISTIC_TYPE", GRAPHIC_REFERENCES="false", LINGUISTIC_TYPE_ID=name, TIME_ALIGNABLE="true")
    _add_after(root, ("TIME_ORDER", "TIER", "LINGUISTIC_TYPE"), kind)
    return name


def _add_after(root: Any, tags: tuple[str, ...], element: Any) -> None:
    """The schema fixes the order of a file's sections."""
    previous = next(root.iterchildren(*tags, reversed=True))
    previous.addnext(element)
    element.tail, previous.tail = previous.tail, f"\n{_INDENT}"
