"""From a preset, a file and single settings to one checked `Settings`."""

import difflib
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from ungloss.config import PATH_SETTINGS, Settings
from ungloss.corpus.lines import read_lines
from ungloss.errors import UnglossError
from ungloss.files import StrPath

_PRESETS = Path(__file__).parents[1] / "presets"

Flat = dict[str, Any]  # Keys such as "training.steps".


def preset_names() -> list[str]:
    return sorted(file.stem for file in _PRESETS.glob("*.toml"))


def flatten(nested: Mapping[str, Any], prefix: str = "") -> Flat:
    flat: Flat = {}
    for key, value in nested.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return flat


def flat_settings(settings: Settings) -> Flat:
    return flatten(msgspec.to_builtins(settings))


def read_toml(path: StrPath) -> dict[str, Any]:
    try:
        return tomllib.loads("\n".join(read_lines(path)))
    except tomllib.TOMLDecodeError as error:
        raise UnglossError(f"{path} is not valid TOML: {error}.") from error


def parse_assignments(assignments: Iterable[str]) -> Flat:
    values = {}
    for assignment in assignments:
        key, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise UnglossError(f"--set {assignment} has no value. Write KEY=VALUE, as in --set training.steps=2000.")
        try:
            values[key] = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            values[key] = value  # A shell takes the quotes off a string.
    return values


def requested_values(preset: str | None, config: StrPath | None, values: Mapping[str, Any] | None) -> Flat:
    """The settings that were asked for. Single values outrank the file, which outranks the preset."""
    from_file = flatten(read_toml(config)) if config else {}
    file_preset = from_file.pop("preset", None)
    preset = preset or file_preset
    if preset is not None and preset not in preset_names():
        raise UnglossError(f"There is no preset {preset}. Choose one of: {', '.join(preset_names())}.")
    from_preset = flatten(read_toml(_PRESETS / f"{preset}.toml")) if preset else {}
    base = requested_values(from_preset.pop("preset"), None, None) if "preset" in from_preset else {}
    from_file = {_full_key(key, f"{config}: "): value for key, value in from_file.items()}
    return layered(
        base, from_preset, from_file, {_full_key(key): value for key, value in flatten(values or {}).items()}
    )


def layered(*layers: Flat) -> Flat:
    """Each layer outranks those before it."""
    values: Flat = {}
    for layer in layers:
        if "training.epochs" in layer:  # Steps outrank epochs, but not those of a higher layer.
            values.pop("training.steps", None)
        values |= layer
    return values


def with_values(settings: Settings, values: Flat) -> Settings:
    nested = msgspec.to_builtins(settings)
    for key, value in values.items():
        section, name = key.split(".")
        nested[section][name] = str(value) if isinstance(value, Path) else value
        try:
            settings = msgspec.convert(nested, Settings, strict=False)
        except msgspec.ValidationError as error:
            reason = str(error).partition(" - at ")[0].replace("`", "")
            raise UnglossError(f"The setting {key} cannot be {value!r}. {reason}{_choices(section, name)}.") from error
    return settings


def without_folders(settings: Settings) -> Settings:
    """As a model stores them: it may be shared, and a path can say who made it."""
    return with_values(settings, {key: Path(flat_settings(settings)[key]).name for key in PATH_SETTINGS})


def _choices(section: str, name: str) -> str:
    kind = type(getattr(Settings(), section)).__annotations__[name]
    options = [option for part in (kind, *getattr(kind, "__args__", ())) for option in getattr(part, "__args__", ())]
    words = [option for option in options if isinstance(option, str)]
    return f". Choose one of: {', '.join(words)}" if words else ""


def _full_key(key: str, place: str = "") -> str:
    """No two sections share a name, so a setting may be given without its section."""
    keys = {name: full for full in flat_settings(Settings()) for name in (full, full.partition(".")[2])}
    if key in keys:
        return keys[key]
    close = difflib.get_close_matches(key, keys, 1) or difflib.get_close_matches(key.rpartition(".")[2], keys, 1)
    remedy = (
        f"Did you mean {keys[close[0]]}?" if close else f"The settings are: {', '.join(dict.fromkeys(keys.values()))}."
    )
    raise UnglossError(f"{place}There is no setting {key}. {remedy}")
