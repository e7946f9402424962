"""Subtitles for an uploaded video."""

from pathlib import Path
from typing import TYPE_CHECKING

from ungloss.inference.translator import Translator
from ungloss.server.schemas import Cue

if TYPE_CHECKING:
    from ungloss.inference.recognition.recognizer import Recognizer


def subtitle(model: Translator, recognizer: "Recognizer", path: Path) -> list[Cue]:
    from ungloss.inference.recognition.video import translate_video

    found = translate_video(model, recognizer, path)
    return [Cue(each.start, each.end, each.glosses, each.text, each.confidence) for each in found]
