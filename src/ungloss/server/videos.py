"""Subtitles for an uploaded video."""

from pathlib import Path
from typing import TYPE_CHECKING

from ungloss.inference.translator import Translator
from ungloss.server.schemas import Cue

if TYPE_CHECKING:
    from ungloss.inference.recognition.recognizer import Recognizer


def subtitle(model: Translator, recognizer: "Recognizer", path: Path) -> list[Cue]:
    from ungloss.inference.recognition.subtitles import with_caveats
    from ungloss.inference.recognition.video import translate_video

    found = with_caveats(translate_video(model, recognizer, path), model)
    return [Cue(each.start, each.end, each.glosses, each.text, each.confidence, each.unknown_glosses) for each in found]
