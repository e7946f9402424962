"""From a model's name or folder to a Translator."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec

from ungloss.config import Settings
from ungloss.decoding.interface import Decoder
from ungloss.errors import UnglossError
from ungloss.files import StrPath
from ungloss.inference.engine import Engine, Reader
from ungloss.inference.folder import MANIFEST, Folder, ModelFolder
from ungloss.inference.sessions import OnnxDecoder
from ungloss.inference.translator import Translator, check_counts

BUNDLED = Path(__file__).parents[1] / "bundled"
_MOST_DEFAULT_THREADS = 4  # Beyond this, they mostly wait for each other.


@dataclass(frozen=True)
class ModelInfo:
    name: str
    megabytes: float
    card: str
    settings: Settings
    results: dict[str, Any]


def load(model: StrPath | Sequence[StrPath], threads: int | None = None, beam: int | None = None) -> Translator:
    """Open a bundled model by name, or a model folder. Several make an ensemble, with the first one's settings."""
    check_counts(threads=threads, beam=beam)
    names = [model] if isinstance(model, str | os.PathLike) else list(model)
    if not names:
        raise UnglossError("Name at least one model.")
    threads = threads or min(available_cores(), _MOST_DEFAULT_THREADS)
    folders = [find_model(name) for name in names]
    for folder in folders if len(folders) > 1 else ():
        if folder.export and folder.export.runtime == "ctranslate2":
            raise UnglossError(
                f"{folder.path} cannot join an ensemble, because CTranslate2 has a search of its own. "
                f"Give the model that it was made from, {folder.export.source}."
            )
    first, *others = (_open(folder, threads) for folder in folders)
    for other in others:
        if other.tokenizer.vocabulary.target != first.tokenizer.vocabulary.target:
            raise UnglossError(
                f"{first.name} and {other.name} cannot form an ensemble: their text vocabularies differ. "
                "Train the members on the same corpus, with the same [text] settings."
            )
    readers = [reader for member in (first, *others) for reader in member.engine.readers]
    return replace(
        first,
        name=" + ".join(member.name for member in (first, *others)),
        engine=Engine(readers, first.engine.lengths, threads) if others else first.engine,
        search=msgspec.structs.replace(first.search, beam=beam or first.search.beam),
    )


def as_translator(model: StrPath | Translator) -> Translator:
    return load(model) if isinstance(model, str | os.PathLike) else model


def models(model: StrPath | None = None) -> list[ModelInfo]:
    """The bundled models, or only the one that is named."""
    folders = [Folder(model_path(name)) for name in (bundled_names() if model is None else [model])]
    return [
        ModelInfo(
            folder.path.resolve().name,
            sum(file.stat().st_size for file in folder.path.iterdir()) / 1e6,
            folder.card(),
            folder.summary.settings,
            folder.summary.results,
        )
        for folder in folders
    ]


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def find_model(model: StrPath) -> ModelFolder:
    return ModelFolder(model_path(model))


def model_path(model: StrPath) -> Path:
    """A bare name means the bundled model, wherever the command is run; ./NAME means the folder."""
    if isinstance(model, str) and model in bundled_names():
        return BUNDLED / model
    if (Path(model) / MANIFEST).is_file():
        return Path(model)
    cause = f"{model} is not a model: it has no {MANIFEST}" if Path(model).exists() else f"There is no model {model}"
    raise UnglossError(f"{cause}. Give a folder that `ungloss train` wrote, or one of: {', '.join(bundled_names())}.")


def bundled_names() -> list[str]:
    return sorted(manifest.parent.name for manifest in BUNDLED.glob(f"*/{MANIFEST}"))


def _open(folder: ModelFolder, threads: int) -> Translator:
    manifest = folder.manifest
    engine, reverse_engine = _engines(folder, threads)
    return Translator(
        folder.path.resolve().name,
        engine,
        manifest.settings.search,
        folder.neighbours(),
        folder.lexicon(),
        manifest.calibration,
        reverse_engine,
        manifest.read_options,
    )


def _engines(folder: ModelFolder, threads: int) -> tuple[Engine, Engine | None]:
    """The forward networks, and the reverse ones."""
    runtime = folder.export.runtime if folder.export else "onnx"
    if runtime == "ctranslate2":
        _require(folder, "ctranslate2")
        from ungloss.inference.runtimes.ctranslate2 import CTranslate2Engine

        return CTranslate2Engine(folder, threads), None
    lengths, tokenizer = folder.manifest.lengths, folder.tokenizer()
    readers: dict[str, list[Reader]] = {"forward": [], "reverse": []}
    for member in folder.manifest.members:
        decoder: Decoder
        if runtime == "litert":
            _require(folder, "ai_edge_litert")
            from ungloss.inference.runtimes.litert import LiteRtDecoder

            decoder = LiteRtDecoder(folder.read(member.flatbuffer))
        else:
            decoder = OnnxDecoder(*map(folder.read, member.graphs))
        readers[member.direction].append(Reader(decoder, tokenizer))
    reverse = Engine(readers["reverse"], lengths, threads) if readers["reverse"] else None
    return Engine(readers["forward"], lengths, threads), reverse


def _require(folder: ModelFolder, module: str) -> None:
    # The extras would bring PyTorch too, which only writing an export needs.
    if find_spec(module) is None:
        package = module.replace("_", "-")
        raise UnglossError(f"{folder.path} runs on {package}, which is not installed. Run: pip install {package}")
