"""Where `--init-from` points, and the settings that come from there."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ungloss.errors import UnglossError, require_extra
from ungloss.inference.folder import MANIFEST, Folder, ModelFolder
from ungloss.inference.loading import bundled_names, find_model
from ungloss.training.settings import Flat, flat_settings

AnyFolder = TypeVar("AnyFolder", bound=Folder)

# How a pretrained model is fine-tuned, where that differs from training from nothing.
_FINE_TUNING = {
    "network.architecture": "pretrained",
    "network.copy": False,
    "training.optimizer": "adam",  # Muon's step would take longer than the batch, on matrices of this size.
    "training.weight_decay": 0.0,
    "training.betas": (0.9, 0.99),
    "training.warmup_steps": 30,
    "search.end_bias": 0.0,
    "search.replace_unknown": False,
}
_FREE = {"network.init_from", "network.dropout", "network.lora_rank", "network.initialisation"}
_FIXED_BY_A_BASE = {f"text.{name}" for name in ("units", "vocabulary_size", "min_count")} | {
    f"network.{name}"
    for name in (
        "width",
        "feed_forward",
        "heads",
        "encoder_layers",
        "decoder_layers",
        "shared_keys",
        "norm",
        "tie_output",
    )
}
_NOT_INHERITED = {"network.init_from", "network.start_share", "network.source_vectors", "network.target_vectors"}


def earlier_folder(name: str, find: Callable[[str], AnyFolder]) -> AnyFolder | None:
    """The Ungloss model of this name. Any other name is taken for a Hugging Face model's."""
    if name not in bundled_names() and not (name and Path(name, MANIFEST).is_file()):
        return None
    folder = find(name)
    folder.refuse_export()
    return folder


def earlier_model(name: str) -> ModelFolder | None:
    return earlier_folder(name, find_model)


def inherited_values(requested: Flat) -> Flat:
    name = str(requested.get("network.init_from") or "")
    if not name:
        if requested.get("network.architecture") == "pretrained":
            raise UnglossError("A pretrained network comes from a model. Name one with --init-from.")
        return {}
    inherited: Flat = {}
    if earlier := earlier_model(name):
        stored = flat_settings(earlier.manifest.settings)
        sections = ("text.", "network.", "ensemble.", "search.beam")
        inherited = {key: stored[key] for key in stored.keys() - _NOT_INHERITED if key.startswith(sections)}
        if requested.get("ensemble.reverse_members") and not stored["ensemble.reverse_members"]:
            raise UnglossError(f"{name} has no reverse network to start from. Set ensemble.reverse_members=0.")
    elif fixed := sorted(_FIXED_BY_A_BASE & requested.keys()):
        raise UnglossError(f"A pretrained model has its own {fixed[0]}. Leave that setting out.")
    if inherited.get("network.architecture", "pretrained") == "pretrained":
        _require_pretrained(name, is_ours=earlier is not None)
        inherited = _FINE_TUNING | inherited
    for key in inherited.keys() & requested.keys() - _FREE:
        if key.startswith(("text.", "network.")) and requested[key] != inherited[key] and key != "text.remove_prefixes":
            raise UnglossError(f"{name} has {key} = {inherited[key]!r}, which cannot change. Leave that setting out.")
    return inherited


def _require_pretrained(name: str, is_ours: bool) -> None:
    try:
        require_extra("pretrained")
    except UnglossError as error:
        why = "was fine-tuned from" if is_ours else "is no Ungloss model, so it is taken for"
        raise UnglossError(f"{name} {why} a Hugging Face model. {error}") from error
