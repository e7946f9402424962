"""Writing the subtitles of a recording: as text, JSON, SubRip, WebVTT, a table or ELAN."""

import html
from collections.abc import Iterable, Iterator, Sized
from itertools import chain, islice
from pathlib import Path

import msgspec

from ungloss.corpus.elan.drafts import refuse_edited, write_new
from ungloss.corpus.records import clean_text
from ungloss.errors import UnglossError
from ungloss.files import StrPath, write_text
from ungloss.inference.output import Caveats, marked
from ungloss.inference.recognition.loading import as_recognizer
from ungloss.inference.recognition.recognizer import Recognizer
from ungloss.inference.recognition.video import Subtitle, stream_subtitles
from ungloss.inference.translator import Translation, Translator
from ungloss.media.recording import clock
from ungloss.progress import note

_JSON = (".jsonl", ".json")
_TABLES = (".tsv", ".csv", ".xlsx")
_SUFFIXES = (".srt", ".vtt", ".eaf", ".txt", *_TABLES, *_JSON)
# SubRip has no escapes, and players obey tags and codes in it. These look the same, and are only text.
_HARMLESS = str.maketrans("<>{}\\", "＜＞｛｝＼")


def write_subtitles(
    translator: Translator,
    recognizer: Recognizer | StrPath,
    media: Path,
    target: Path | None,
    *,
    beam: int | None,
    fps: float | None,
    pause: float | None,
    as_json: bool,
) -> None:
    suffix = (target.suffix.lower() if target else "") or ".txt"
    if suffix not in _SUFFIXES:
        raise UnglossError(f"Cannot tell the format of {target}. End its name in one of {', '.join(_SUFFIXES)}.")
    if as_json and suffix not in (".txt", *_JSON):
        raise UnglossError("--json writes lines of JSON. Leave it out, or write to a .jsonl file.")
    if target and suffix == ".eaf":
        refuse_edited(target)
    found = stream_subtitles(translator, as_recognizer(recognizer), media, beam, fps, pause)
    stream = with_caveats(found, translator, target)
    first = list(islice(stream, 1))
    if target and would_wipe(target, first):
        return
    subtitles = chain(first, stream)
    if target and suffix == ".eaf":
        _write_elan(subtitles, media, target)
    elif target and suffix in _TABLES:
        _write_table(subtitles, target)
    else:
        write_text(target, format_subtitles(subtitles, ".jsonl" if as_json else suffix))


def would_wipe(target: Path, results: Sized) -> bool:
    """Whether nothing would take the place of something. If so, the user is told that the file stays."""
    if wipes := not results and target.is_file() and target.stat().st_size > 0:
        note(f"There is nothing to write, so {target} was left as it was. What it holds is not from this run.")
    return wipes


def format_subtitles(subtitles: Iterable[Subtitle], suffix: str) -> Iterator[str]:
    if suffix == ".vtt":
        yield "WEBVTT\n\n"
    for number, each in enumerate(subtitles, 1):
        if suffix in _JSON:
            yield msgspec.json.encode(each).decode() + "\n"
        elif suffix == ".srt":
            times = f"{clock(each.start)} --> {clock(each.end)}".replace(".", ",")
            yield f"{number}\n{times}\n{_shown(each).translate(_HARMLESS)}\n\n"
        elif suffix == ".vtt":
            yield f"{clock(each.start)} --> {clock(each.end)}\n{html.escape(_shown(each), quote=False)}\n\n"
        else:
            yield f"{_shown(each)}\n"


def _shown(subtitle: Subtitle) -> str:
    return marked(clean_text(subtitle.text), subtitle.confidence if subtitle.text else 0)


def with_caveats(
    subtitles: Iterable[Subtitle], translator: Translator, target: Path | None = None
) -> Iterator[Subtitle]:
    caveats = Caveats(translator, target)
    for each in subtitles:
        caveats.add(clock(each.start), Translation(each.text, 0, each.confidence, each.unknown_glosses, []))
        yield each
    caveats.finish()


def _write_elan(subtitles: Iterator[Subtitle], media: Path, target: Path) -> None:
    listed = list(subtitles)
    glosses = [(1000 * own.start, 1000 * own.end, own.gloss) for each in listed for own in each.timed_glosses]
    refuse_edited(target)  # Again: a long video leaves time to work on the file.
    write_new(media, glosses, [(1000 * each.start, 1000 * each.end, _shown(each)) for each in listed], target)


def _write_table(subtitles: Iterator[Subtitle], target: Path) -> None:
    from ungloss.corpus.tables.writing import write_table

    rows = [[each.start, each.end, each.glosses, each.text, round(each.confidence, 3)] for each in subtitles]
    write_table(target, ["start", "end", "gloss", "machine_translation", "confidence"], rows)
