"""Ungloss turns signing into written language: video to glosses, and glosses to text."""

from importlib import import_module
from typing import TYPE_CHECKING

from ungloss.errors import UnglossError as UnglossError

__version__ = "0.1.0"

# Public names load on first use, so that a command pays only for what it runs.
_HOMES = {
    "Corpus": "corpus.records",
    "Example": "corpus.records",
    "Recognition": "inference.recognition.recognizer",
    "Recognizer": "inference.recognition.recognizer",
    "Subtitle": "inference.recognition.video",
    "Translation": "inference.translator",
    "Translator": "inference.translator",
    "check": "corpus.check",
    "compare": "metrics.significance",
    "convert": "corpus.convert",
    "evaluate": "analysis.evaluate",
    "export": "training.exporting.api",
    "fetch": "corpus.fetch",
    "load": "inference.loading",
    "load_recognizer": "inference.recognition.loading",
    "models": "inference.loading",
    "pose": "media.extraction",
    "read_corpus": "corpus.reader",
    "recognize_files": "inference.recognition.files",
    "score": "metrics.scoring",
    "serve": "server.api",
    "sweep": "training.sweep",
    "train": "training.api",
    "translate_file": "inference.documents",
    "translate_video": "inference.recognition.video",
}

if TYPE_CHECKING:
    from ungloss.analysis.evaluate import evaluate as evaluate
    from ungloss.corpus.check import check as check
    from ungloss.corpus.convert import convert as convert
    from ungloss.corpus.fetch import fetch as fetch
    from ungloss.corpus.reader import read_corpus as read_corpus
    from ungloss.corpus.records import Corpus as Corpus
    from ungloss.corpus.records import Example as Example
    from ungloss.inference.documents import translate_file as translate_file
    from ungloss.inference.loading import load as load
    from ungloss.inference.loading import models as models
    from ungloss.inference.recognition.files import recognize_files as recognize_files
    from ungloss.inference.recognition.loading import load_recognizer as load_recognizer
    from ungloss.inference.recognition.recognizer import Recognition as Recognition
    from ungloss.inference.recognition.recognizer import Recognizer as Recognizer
    from ungloss.inference.recognition.video import Subtitle as Subtitle
    from ungloss.inference.recognition.video import translate_video as translate_video
    from ungloss.inference.translator import Translation as Translation
    from ungloss.inference.translator import Translator as Translator
    from ungloss.media.extraction import pose as pose
    from ungloss.metrics.scoring import score as score
    from ungloss.metrics.significance import compare as compare
    from ungloss.server.api import serve as serve
    from ungloss.training.api import train as train
    from ungloss.training.exporting.api import export as export
    from ungloss.training.sweep import sweep as sweep
else:
    __all__ = ["UnglossError", *_HOMES]

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'ungloss' has no attribute {name!r}")
        return getattr(import_module(f"ungloss.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
