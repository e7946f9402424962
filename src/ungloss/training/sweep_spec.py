"""A sweep file, checked and unfolded into the configurations that it describes. No other file is opened."""

import difflib
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from ungloss.config import PATH_SETTINGS, Section, Settings
from ungloss.corpus.options import ReadOptions, check_options
from ungloss.errors import UnglossError
from ungloss.files import StrPath
from ungloss.inference.loading import bundled_names
from ungloss.metrics.names import check_protocol, metric_keys
from ungloss.training.settings import Flat, flatten, layered, read_toml, requested_values, with_values


class Variant(Section, frozen=True):
    """What a variant leaves out, it takes from the top of the file. Its tables add to those at the top."""

    corpus: str | None = None
    evaluate_on: str | None = None
    preset: str | None = None
    seeds: Annotated[tuple[Annotated[int, Meta(ge=0, lt=2**32)], ...], Meta(min_length=1)] | None = None
    max_minutes: Annotated[float, Meta(gt=0, lt=1e7)] | None = None
    ensemble: bool | None = None
    read: dict[str, Any] = msgspec.field(default_factory=dict)
    settings: dict[str, Any] = msgspec.field(default_factory=dict)
    grid: dict[str, Any] = msgspec.field(default_factory=dict)


class SweepFile(Variant, frozen=True):
    title: str = ""
    protocol: str = "standard"
    metrics: tuple[str, ...] | None = None
    splits: Annotated[tuple[Literal["dev", "test"], ...], Meta(min_length=1)] = ("dev",)
    variants: dict[str, dict[str, Any]] = msgspec.field(default_factory=dict)


@dataclass(frozen=True)
class Configuration:
    """One point of one variant's grid: a row of the table."""

    variant: str
    point: dict[str, Any]  # The value on each axis.
    corpus: Path
    evaluate_on: Path
    read: ReadOptions
    settings: Flat
    search: Flat  # Given to the trained model, so that these axes train nothing.
    seeds: tuple[int, ...]
    max_minutes: float | None
    ensemble: bool


@dataclass(frozen=True)
class Sweep:
    name: str
    title: str
    protocol: str
    metrics: tuple[str, ...]
    splits: tuple[str, ...]
    configurations: list[Configuration]


def read_sweep(path: StrPath, corpus: StrPath | None = None) -> Sweep:
    values, file = read_toml(path), Path(path)
    with errors_in(str(path)):
        top: SweepFile = _checked(values, SweepFile)
        if corpus is not None:
            top = msgspec.structs.replace(top, corpus=str(Path(corpus).resolve()))
        check_protocol(top.protocol)
        metrics = tuple(metric_keys(top.metrics))
        _full_keys(top.settings), _axes(top.grid)  # First on their own, so that no variant is blamed for them.
    configurations: list[Configuration] = []
    for name, own in (top.variants or {"": {}}).items():
        with errors_in(f"{path}, variant '{name}'" if name else str(path)):
            configurations += _unfold(name, top, _checked(own, Variant), file.parent)
    splits = tuple(dict.fromkeys(top.splits))
    return Sweep(file.stem, top.title or file.stem, top.protocol, metrics, splits, configurations)


def describe(variant: str, point: Mapping[str, Any]) -> str:
    return ", ".join(filter(None, [variant, *(f"{axis}={shown(value)}" for axis, value in point.items())])) or "base"


def shown(value: object) -> str:
    if isinstance(value, list):
        return "+".join(map(shown, value)) or "none"
    return str(value).lower() if isinstance(value, bool) else str(value) or "none"


@contextmanager
def errors_in(place: str) -> Iterator[None]:
    try:
        yield
    except UnglossError as error:
        raise UnglossError(f"{place}: {error}") from error
    except msgspec.ValidationError as error:
        raise UnglossError(f"{place}: {str(error).replace('$.', '').replace('`', '')}. Mend that value.") from error


def _checked(values: dict[str, Any], kind: type[Variant]) -> Any:
    known = kind.__struct_fields__
    for key in values:
        if key not in known:
            close = difflib.get_close_matches(key, known, 1)
            remedy = f"The keys here are: {', '.join(known)}. A setting of the model goes under `settings` or `grid`."
            raise UnglossError(f"There is no key {key}. {f'Did you mean {close[0]}?' if close else remedy}")
    return msgspec.convert(values, kind)


def _full_keys(settings: Mapping[str, Any]) -> Flat:
    values = requested_values(None, None, settings)
    if "training.seed" in values:
        raise UnglossError("The seed is not a setting of a sweep. Write seeds = [1, 2, 3] above the tables.")
    return values


def _axes(grid: dict[str, Any]) -> dict[tuple[str, ...], list[Any]]:
    """Settings that a key joins with + take each value together."""
    axes = {}
    for key, values in flatten(grid).items():
        keys = tuple(_full_keys(dict.fromkeys(name.strip() for name in key.split("+"))))
        if not isinstance(values, list) or not values or any(values.count(value) > 1 for value in values):
            raise UnglossError(f"The grid's {key} must be a list of different values, such as [1, 2].")
        axes[keys] = values
    return axes


def _unfold(name: str, top: SweepFile, own: Variant, folder: Path) -> Iterator[Configuration]:
    def inherited(field: str) -> Any:
        return getattr(top if getattr(own, field) is None else own, field)

    def located(path: str) -> Path:
        return (folder / Path(path).expanduser()).resolve()

    def is_on_hub(key: str, name: str) -> bool:
        return (
            key == "network.init_from" and bool(re.fullmatch(r"\w[\w.-]*/[\w.-]+", name)) and not located(name).exists()
        )

    if not inherited("corpus"):
        raise UnglossError('No corpus is named. Write corpus = "PATH" at the top, or give --corpus.')
    read: Any = top.read | own.read
    msgspec.convert(read, ReadOptions)
    check_options(read)
    own_settings, own_axes = _full_keys(own.settings), _axes(own.grid)
    # What a variant fixes or varies itself, the grid at the top does not vary for it.
    decided = {*own_settings, *(key for keys in own_axes for key in keys)}
    axes = {keys: values for keys, values in _axes(top.grid).items() if decided.isdisjoint(keys)} | own_axes
    fixed = layered(requested_values(inherited("preset") or None, None, top.settings), own_settings)
    for values in product(*axes.values()):
        varied = {key: value for keys, value in zip(axes, values, strict=True) for key in keys}
        if with_values(Settings(), fixed | varied).recognizer.front_end != "none":
            raise UnglossError(
                "A sweep trains translators, and these are a recogniser's settings. Use `ungloss train`."
            )
        # The bias against ending is part of a network's weights.
        search = {
            key: varied.pop(key) for key in list(varied) if key.startswith("search.") and key != "search.end_bias"
        }
        # Sums are ordered by the thread count, so it is fixed here and never follows from the number of jobs.
        settings = layered({"training.threads": 1}, fixed, varied)
        paths = [key for key in PATH_SETTINGS if settings.get(key) and settings[key] not in bundled_names()]
        settings |= {key: str(located(settings[key])) for key in paths if not is_on_hub(key, settings[key])}
        labels = ("+".join(key.partition(".")[2] for key in keys) for keys in axes)
        yield Configuration(
            name,
            dict(zip(labels, values, strict=True)),
            located(inherited("corpus")),
            located(inherited("evaluate_on") or inherited("corpus")),
            read,
            settings,
            search,
            tuple(dict.fromkeys(inherited("seeds") or (1,))),
            inherited("max_minutes"),
            bool(inherited("ensemble")),
        )
