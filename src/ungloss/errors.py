"""The error for mistakes that a user can mend."""

from importlib.util import find_spec

_TRAINING = ("torch", "onnx", "safetensors", "filelock", "matplotlib")
_EXTRA_MODULES = {
    "train": _TRAINING,
    "pretrained": (*_TRAINING, "transformers", "peft"),
    "video": ("av", "PIL", "pose_format", "mediapipe"),
    "serve": ("fastapi", "fastapi_offline", "uvicorn"),
    "export": (*_TRAINING, "ctranslate2"),
    "litert": (*_TRAINING, "litert_torch", "ai_edge_litert"),
}


class UnglossError(ValueError):
    """Bad input or a bad request. The message names the cause and the remedy, and is all that a command shows."""


class LineError(UnglossError):
    """One of several input lines is at fault. Callers that know its file can name the place better."""

    def __init__(self, index: int, reason: str) -> None:
        super().__init__(f"Line {index + 1}: {reason}")
        self.index, self.reason = index, reason


def require_extra(extra: str, *modules: str) -> None:
    """`modules` are the ones that are needed, if not all of the extra's."""
    missing = [module for module in modules or _EXTRA_MODULES[extra] if find_spec(module) is None]
    if missing:
        raise UnglossError(
            f"This needs the '{extra}' extra ({', '.join(missing)} not installed). "
            f'In the Ungloss source folder, run: pip install ".[{extra}]"'
        )
