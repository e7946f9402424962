"""The options of everything that reads a corpus."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from ungloss.errors import UnglossError

DEFAULT_PAUSE_SECONDS = 1.0


class ReadOptions(TypedDict, total=False):
    gloss: str | Sequence[str] | None
    text: str | None
    gloss_separator: str | None
    split_by: str | None
    signer: str | None
    sheet: str | None
    marks: str | Sequence[str] | None
    pause: float | None


def check_options(options: ReadOptions) -> None:
    if unknown := sorted(options.keys() - ReadOptions.__optional_keys__):
        raise UnglossError(f"Unknown option {unknown[0]!r}. The options are: {', '.join(ReadOptions.__annotations__)}.")
    if options.get("split_by") not in (None, "sentence", "signer"):
        raise UnglossError(f"Cannot split by {options['split_by']!r}. Give --split-by sentence or --split-by signer.")
    if options.get("gloss_separator") == "":
        raise UnglossError("--gloss-separator is empty. Give the character between glosses, such as '/'.")
    pause = options.get("pause")
    if pause is not None and not pause > 0:
        raise UnglossError(f"--pause is {pause}. Give a number of seconds above 0.")


def named(options: ReadOptions, key: Literal["gloss", "text", "marks", "signer"]) -> list[str]:
    """The columns or tiers that an option names: none, one or several."""
    value = options.get(key)
    return [value] if isinstance(value, str) else list(dict.fromkeys(value or ()))
