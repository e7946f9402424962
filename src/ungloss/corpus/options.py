"""The options of everything that reads a corpus."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from ungloss.errors import UnglossError

DEFAULT_PAUSE_SECONDS = 1.0
_CLOSING_MARK = re.compile(r"</([^\s<>]+)>")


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


class RememberedTier(str):
    """A name that comes from a model, not from its user. A file that lacks the tier gets a note, and no error."""


def as_trained(options: ReadOptions, trained_with: Mapping[str, Any]) -> ReadOptions:
    """Add the options that belong to a model and not to a file. Without its marks, a negation would be lost."""
    options = options.copy()
    if options.get("split_by") is None and "split_by" in trained_with:
        options["split_by"] = trained_with["split_by"]
    if options.get("marks") is None and (marks := named({"marks": trained_with.get("marks")}, "marks")):
        options["marks"] = list(map(RememberedTier, marks))
    return options


def remembered(options: ReadOptions, glosses: Iterable[str], dev_set_aside: bool) -> dict[str, Any]:
    """The options that a model stores. It has `split_by` only if its dev set was set aside."""
    # A table that was converted from ELAN has its marks among the glosses.
    marks = named(options, "marks") or sorted({tier for line in glosses for tier in _CLOSING_MARK.findall(line)})
    split_by = options.get("split_by") or "sentence" if dev_set_aside else None
    values = {**options, "marks": list(map(str, marks)), "split_by": split_by}
    return {key: value for key, value in values.items() if value}


def as_flags(options: Mapping[str, Any]) -> str:
    return " ".join(
        f"--{'mark' if key == 'marks' else key.replace('_', '-')} {shlex.quote(str(value))}"
        for key, values in options.items()
        for value in (values if isinstance(values, list | tuple) else [values])
    )
