"""From video or keypoints to timed glosses, and on to subtitles."""

from pathlib import Path

from ungloss.files import StrPath
from ungloss.inference.folder import MANIFEST, Folder


def is_recognizer(model: StrPath) -> bool:
    return bool(model) and Path(model, MANIFEST).is_file() and Folder(Path(model)).summary.kind == "recognizer"
