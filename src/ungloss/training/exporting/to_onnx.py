"""A model's networks as ONNX graphs."""

from ungloss.inference.folder import ModelFolder
from ungloss.inference.loading import load
from ungloss.training.batches import Pair, encode_pairs
from ungloss.training.familiar_lines import familiar_lines

_SAMPLE_LINES = 100


def runtime_files(folder: ModelFolder, precision: str) -> dict[str, bytes]:
    members = folder.manifest.members
    if precision == folder.manifest.results["precision"]:  # In int8, their inputs were measured on the corpus.
        return {name: folder.read(name) for member in members for name in member.graphs}

    from ungloss.training.exporting.networks import translating_network
    from ungloss.training.graphs import export_graphs, quantised

    files: dict[str, bytes] = {}
    pairs = _sample_pairs(folder) if precision == "int8" else []
    for member in members:
        network = translating_network(folder, member)
        if precision == "int8":
            network = quantised(network, member, pairs)
        files.update(zip(member.graphs, export_graphs(network), strict=True))
    return files


def _sample_pairs(folder: ModelFolder) -> list[Pair]:
    """The corpus is not at hand. These are other lines than those that the export is then checked on."""
    model = load(folder.path)
    lines = familiar_lines(model, _SAMPLE_LINES, seed=1)
    return encode_pairs(model.tokenizer, list(zip(lines, (each.text for each in model.translate(lines)), strict=True)))
