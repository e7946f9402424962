"""The units of a sweep's work. Each is stored under a digest of all that decides its result, so none goes stale."""

import functools
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from ungloss.config import MODEL_SETTINGS, PATH_SETTINGS, Settings
from ungloss.corpus.options import ReadOptions
from ungloss.corpus.reader import read_corpus
from ungloss.corpus.records import SPLITS
from ungloss.errors import UnglossError
from ungloss.inference.folder import MANIFEST, checksum
from ungloss.inference.loading import find_model
from ungloss.training.settings import Flat, flat_settings, with_values
from ungloss.training.sweep_spec import Configuration, Sweep, describe

MODEL, LOG, FAILURE, TRAINING = "model", "log.txt", "failure.txt", "training.json"


class Training(msgspec.Struct, frozen=True):
    corpus: str
    read: dict[str, Any]
    settings: Flat
    max_minutes: float | None


class Evaluation(msgspec.Struct, frozen=True):
    name: str  # Of its files: the scores are in NAME.json, and the translations in NAME.txt.
    corpus: str
    read: dict[str, Any]
    split: str
    search: Flat
    protocol: str
    metrics: tuple[str, ...]


class Cell(msgspec.Struct):
    """One model to train, or else an ensemble of other cells' models, with each evaluation that the table needs."""

    folder: str
    label: str
    training: Training | None = None
    members: tuple["Cell", ...] = ()
    evaluations: dict[str, Evaluation] = msgspec.field(default_factory=dict)

    def file(self, name: str) -> Path:
        return Path(self.folder, name)

    @property
    def unscored(self) -> list[Evaluation]:
        return [each for name, each in self.evaluations.items() if not self.file(f"{name}.json").is_file()]

    @property
    def failure(self) -> str | None:
        if not self.unscored:
            return None
        if any(member.failure for member in self.members):
            return "A member of the ensemble failed."
        return self.file(FAILURE).read_text(encoding="utf-8") if self.file(FAILURE).is_file() else None

    @property
    def status(self) -> str:
        return "failed" if self.failure else "unfinished" if self.unscored else "finished"


@dataclass(frozen=True)
class Row:
    configuration: Configuration
    evaluation: Evaluation
    cells: list[Cell]  # One for each seed, or the ensemble of them.


@dataclass
class Work:
    cells: list[Cell] = field(default_factory=list)
    ensembles: list[Cell] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)


def plan_work(sweep: Sweep, output: Path) -> Work:
    """Reads each corpus and finds each named file, so that a mistake in one shows before anything runs."""
    work, known = Work(), dict[str, Cell]()
    digests = functools.cache(_split_digests)

    def cell(identity: object, label: str, training: Training | None, members: tuple[Cell, ...] = ()) -> Cell:
        key = _digest(identity)
        if key not in known:  # Rows that differ only in decoding share their cells.
            known[key] = Cell(str(output.resolve() / "cells" / key), label, training, members)
            (work.cells if training else work.ensembles).append(known[key])
        return known[key]

    for each in sweep.configurations:
        read = msgspec.json.encode(each.read)
        learned, scored = digests(each.corpus, read), digests(each.evaluate_on, read)
        if "train" not in learned:
            raise UnglossError(f"{each.corpus} has no training pairs. Name a corpus with a train split.")
        searched = {key.partition(".")[2] for key in each.search}
        name = describe(each.variant, {axis: value for axis, value in each.point.items() if axis not in searched})
        cells = []
        for seed in each.seeds:
            settings = each.settings | {"training.seed": seed}
            identity = learned["train"], learned.get("dev"), _settings_identity(settings), each.max_minutes
            training = Training(str(each.corpus), dict(each.read), settings, each.max_minutes)
            cells.append(cell(identity, f"{name}, seed {seed}", training))
        groups = [cells]
        if each.ensemble and len(cells) > 1:
            keys = [Path(member.folder).name for member in cells]
            groups.append([cell(keys, f"{name}, ensemble of {len(cells)}", None, tuple(cells))])
        for split in sweep.splits:
            if split not in scored:
                raise UnglossError(f"{each.evaluate_on} has no {split} set. Take it out of `splits`, or add one.")
            how = split, each.search, sweep.protocol, sweep.metrics
            evaluation = Evaluation(
                f"{split}-{_digest((scored[split], how))}", str(each.evaluate_on), dict(each.read), *how
            )
            for group in groups:
                work.rows.append(Row(each, evaluation, group))
                for member in group:
                    member.evaluations[evaluation.name] = evaluation
    return work


def _digest(value: object) -> str:
    return checksum(msgspec.json.encode(value, order="sorted"))[-12:]


def _split_digests(corpus: Path, read: bytes) -> dict[str, str]:
    """A corpus counts by its content: moving it keeps the results, and editing it does not."""
    options: ReadOptions = msgspec.json.decode(read)
    data = read_corpus(corpus, **options)
    pairs = {split: [(example.gloss, example.text) for example in getattr(data, split)] for split in SPLITS}
    return {split: _digest(found) for split, found in pairs.items() if found}


def _is_pretrained(name: str) -> bool:
    """All that lies on this machine has an absolute path by now."""
    is_on_hub = "/" in name and not Path(name).is_absolute()
    return is_on_hub or (Path(name, "config.json").is_file() and not Path(name, MANIFEST).is_file())


def _settings_identity(requested: Flat) -> Flat:
    settings = flat_settings(with_values(Settings(), requested))
    for key in PATH_SETTINGS:
        if key == "network.init_from" and _is_pretrained(settings[key]):
            continue  # It counts by its name.
        if settings[key] and key in MODEL_SETTINGS:
            settings[key] = find_model(settings[key]).manifest.checksums
        elif settings[key]:
            file = Path(settings[key])
            if not file.is_file():
                raise UnglossError(f"There is no file {file}, which {key} names. Put it there, or change the path.")
            with file.open("rb") as stream:  # Word vectors run to gigabytes: too much to read for each cell.
                settings[key] = file.stat().st_size, checksum(stream.read(1 << 20))
    return settings
