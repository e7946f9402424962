"""`ungloss.export`. What cannot be done is refused before PyTorch is imported, or anything is written."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec

from ungloss.errors import UnglossError, require_extra
from ungloss.files import StrPath
from ungloss.inference.folder import CARD, MANIFEST, Export, Folder, ModelFolder, checksums, readable_json
from ungloss.inference.loading import load, model_path
from ungloss.training.exporting.agreement import Agreement, measure_agreement
from ungloss.training.exporting.formats import FORMATS, Format, chosen_format, refuse_inexpressible
from ungloss.training.familiar_lines import familiar_lines

_TRIAL_LINES = 100
_MOST_DRIFT = 0.1  # The bundled models' exports stay below a tenth of this.


@dataclass(frozen=True)
class ExportResult:
    """`ungloss.load` takes it in place of a folder."""

    folder: Path
    runtime: str
    precision: str
    megabytes: float  # Of all its files.
    agreement: float  # The share of made-up lines, or of steps in made-up clips, with the model's own answer.
    drift: float | None  # For a translator, the mean difference in log-probability for each token.

    def __fspath__(self) -> str:
        return str(self.folder)


def export(
    model: StrPath, output: StrPath, *, to: str, precision: str | None = None, overwrite: bool = False
) -> ExportResult:
    """Write a model for "onnx", "ctranslate2" or "litert", by default in the precision that it runs in here."""
    wanted = chosen_format(to, precision)
    source = Folder(model_path(model))
    source.refuse_export()
    precision = precision or source.summary.results.get("precision", "float32")
    refuse_inexpressible(source, wanted, precision)
    require_extra(wanted.extra)

    from ungloss.training.publishing import Destination, is_occupied, write_files

    destination = Destination(Path(output))
    if source.path.resolve() in (destination.path, *destination.path.parents):
        raise UnglossError(f"{output} is the model's own folder, or lies in it. Choose another output name.")
    with destination.claimed():
        if is_occupied(destination.path):
            _refuse_to_replace(output, destination.has_model, overwrite)
        record = Export(wanted.runtime, precision, source.path.resolve().name)
        with destination.staged() as folder:
            if source.summary.kind == "recognizer":
                from ungloss.training.recognition.exporting import export_recognizer

                (files, same), drift = export_recognizer(source.path, precision), None
                write_files(folder, files)
            else:
                files = _translator_files(ModelFolder(source.path), record)
                write_files(folder, files | {MANIFEST: _manifest(source, files, record)})
                same, drift = _checked(source, folder, wanted, precision)
            record = msgspec.structs.replace(record, agreement=same)
            write_files(folder, {MANIFEST: _manifest(source, files, record), CARD: _card(source, record).encode()})
            size = sum(file.stat().st_size for file in folder.iterdir())
    return ExportResult(Path(output), wanted.runtime, precision, size / 1e6, same, drift)


def _refuse_to_replace(output: StrPath, has_model: bool, overwrite: bool) -> None:
    # A trained model took hours, and an export holds less than it does.
    if not (has_model and Folder(Path(output)).export):
        raise UnglossError(f"{output} exists and was not written by `ungloss export`. Choose another output name.")
    if not overwrite:
        raise UnglossError(f"{output} already holds an export. Choose another name, or replace it with --overwrite.")


def _translator_files(source: ModelFolder, record: Export) -> dict[str, bytes]:
    networks = {name for member in source.manifest.members for name in (*member.graphs, member.weights)}
    files = {name: source.read(name) for name in source.manifest.checksums if name not in networks}
    files |= import_module(f"ungloss.training.exporting.to_{record.runtime}").runtime_files(source, record.precision)
    return files


def _manifest(source: Folder, files: dict[str, bytes], record: Export) -> bytes:
    results = source.summary.results | {"precision": record.precision, "export": record}
    return readable_json(source.manifest_as(dict[str, Any]) | {"results": results, "checksums": checksums(files)})


def _checked(source: Folder, folder: Path, wanted: Format, precision: str) -> Agreement:
    """The written files are opened as a user would open them."""
    model = load(source.path)
    lines = [*source.summary.settings.card.examples, *familiar_lines(model, _TRIAL_LINES)]
    agreement = measure_agreement(model, load(folder), lines)
    if not agreement.drift <= _MOST_DRIFT:  # Nor may it be NaN.
        own = source.summary.results["precision"]
        remedy = "Try --precision float32" if precision != "float32" else f"Try --to onnx --precision {own}"
        raise UnglossError(
            f"In {wanted.title} and {precision}, {model.name} fails its check, so nothing was written: a token's "
            f"log-probability differs by {agreement.drift:.2f} on average, and the limit is {_MOST_DRIFT}. {remedy}."
        )
    return agreement


def _card(source: Folder, record: Export) -> str:
    return f"""\
{source.card().rstrip()}

## Export

This folder is {record.source} for {FORMATS[record.runtime].title}, in {record.precision}. On made-up input, \
{record.agreement:.0%} of its answers were the same as that model's. The scores above were measured before the export.
"""
