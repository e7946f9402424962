"""NLTK imports SciPy and scikit-learn if it finds them. That takes seconds, and no metric here needs them."""

import sys
from importlib import import_module

_hidden: list[str] = []


def keep_nltk_light() -> None:
    """Only for a process of Ungloss's own: in another, someone may want those parts of NLTK."""
    _hidden[:] = "scipy", "sklearn"


def import_nltk() -> None:
    absent = [name for name in _hidden if name not in sys.modules]
    sys.modules.update(dict.fromkeys(absent))  # type: ignore[arg-type]
    try:
        import_module("nltk")
    finally:
        for name in absent:
            del sys.modules[name]
