"""Where an example's signing is."""

from collections.abc import Sequence

from ungloss.corpus.records import Example, counted, is_found
from ungloss.errors import UnglossError
from ungloss.media.recording import WHOLE, Span


def span_of(example: Example) -> Span:
    return Span(example.start or 0.0, WHOLE.end if example.end is None else example.end)


def missing_media(examples: Sequence[Example]) -> str:
    """A message that lists every one, or nothing."""
    if examples and not any(example.media for example in examples):
        return "The corpus names no media. Add a column with the heading media, or link the video in ELAN."
    missing = [each.media or f"(none is named for {each.id})" for each in examples if not is_found(each.media)]
    listed = [f"  {media}" for media in dict.fromkeys(missing)]
    heading = f"Cannot find {counted(len(listed), 'media file')}. Paths are relative to the file that names them:"
    return "\n".join([heading, *listed]) if listed else ""


def require_media(examples: Sequence[Example]) -> None:
    if message := missing_media(examples):
        raise UnglossError(message)
