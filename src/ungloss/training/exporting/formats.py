"""What each format can hold."""

from typing import TYPE_CHECKING, NamedTuple

from ungloss.errors import UnglossError

if TYPE_CHECKING:
    from ungloss.inference.folder import Folder, Runtime

MOST_ONNX_PARAMETERS = 500e6  # In float32: a file holds 2 GB.


class Format(NamedTuple):
    runtime: "Runtime"
    title: str
    extra: str
    precisions: tuple[str, ...]


FORMATS: dict[str, Format] = {
    "onnx": Format("onnx", "ONNX", "train", ("float32", "int8")),
    "ctranslate2": Format("ctranslate2", "CTranslate2", "export", ("float32", "float16", "int16", "int8")),
    "litert": Format("litert", "LiteRT", "litert", ("float32", "int8")),
}


def chosen_format(name: str, precision: str | None) -> Format:
    if name not in FORMATS:
        raise UnglossError(f"There is no format {name!r}. Choose one of: {', '.join(FORMATS)}.")
    wanted = FORMATS[name]
    if precision is not None and precision not in wanted.precisions:
        others = [other for other in FORMATS if precision in FORMATS[other].precisions]
        raise UnglossError(
            f"{wanted.title} exports have no precision {precision!r}. Choose one of: {', '.join(wanted.precisions)}"
            + (f"; or export --to {others[0]}." if others else ".")
        )
    return wanted


def refuse_inexpressible(folder: "Folder", wanted: Format, precision: str) -> None:
    settings, name = folder.summary.settings, folder.path.resolve().name
    if wanted.runtime == "onnx":
        each = folder.summary.results.get("parameters", 0) / (
            settings.ensemble.members + settings.ensemble.reverse_members
        )
        if precision == "float32" and each >= MOST_ONNX_PARAMETERS:
            raise UnglossError(f"In float32, {name} would not fit an ONNX file's 2 GB. Use --precision int8.")
        return
    lacks = []  # What the model is, and the setting that avoids it.
    network, ensemble = settings.network, settings.ensemble
    if folder.summary.kind == "recognizer":
        lacks.append(("a recogniser", ""))
    elif network.architecture == "pretrained":
        lacks.append(("a fine-tuned pretrained network", ""))
    else:
        if network.architecture == "gru":
            lacks.append(("a GRU", "--set architecture=transformer"))
        if wanted.runtime == "ctranslate2" and network.copy:
            lacks.append(("copying", "--set copy=false"))
        if wanted.runtime == "ctranslate2" and (ensemble.members > 1 or ensemble.reverse_members):
            lacks.append(("an ensemble", "--set members=1 --set reverse_members=0"))
    if lacks:
        features, remedies = zip(*lacks, strict=True)
        retrain = f", or train it with {' '.join(remedies)}" if all(remedies) else ""
        raise UnglossError(
            f"{name} cannot be exported to {wanted.title}, which cannot express {' or '.join(features)}. "
            f"Use --to onnx{retrain}."
        )
