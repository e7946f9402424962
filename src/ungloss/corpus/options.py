"""The options of everything that reads a corpus."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from ungloss.errors import UnglossError
from ungloss.progress import note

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
    return list(dict.fromkeys(filter(None, [value] if isinstance(value, str) else value or ())))


def as_trained(options: ReadOptions, trained_with: Mapping[str, Any], is_elan: bool) -> ReadOptions:
    """Add the options that belong to a model and not to a file. Without its marks, a negation would be lost."""
    options = options.copy()
    if options.get("split_by") is None and "split_by" in trained_with:
        options["split_by"] = trained_with["split_by"]
    if is_elan and options.get("marks") is None and trained_with.get("marks"):
        options["marks"] = trained_with["marks"]
        note(f"Reading with {as_flags({'marks': options['marks']})}, as training did. For no marks, give --mark ''.")
    return options


def as_flags(options: Mapping[str, Any]) -> str:
    return " ".join(
        f"--{'mark' if key == 'marks' else key.replace('_', '-')} {shlex.quote(str(value))}"
        for key, values in options.items()
        for value in (values if isinstance(values, list | tuple) else [values])
    )
