"""The error for mistakes that a user can mend."""

from importlib.util import find_spec

_EXTRA_MODULES = {"train": ("torch", "onnx", "safetensors", "filelock", "matplotlib")}


class UnglossError(ValueError):
    """Bad input or a bad request. The message names the cause and the remedy, and is all that a command shows."""


class LineError(UnglossError):
    """One of several input lines is at fault. Callers that know its file can name the place better."""

    def __init__(self, index: int, reason: str) -> None:
        super().__init__(f"Line {index + 1}: {reason}")
        self.index, self.reason = index, reason


def require_extra(extra: str) -> None:
    missing = [module for module in _EXTRA_MODULES[extra] if find_spec(module) is None]
    if missing:
        raise UnglossError(
            f"This needs the '{extra}' extra ({', '.join(missing)} not installed). "
            f'In the Ungloss source folder, run: pip install ".[{extra}]"'
        )
