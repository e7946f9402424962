"""A model's networks as ONNX graphs."""

from ungloss.inference.folder import ModelFolder
from ungloss.inference.loading import load
from ungloss.training.batches import Pair, collate, encode_pairs, group
from ungloss.training.exporting.agreement import trial_lines

_BATCH_TOKENS = 2000


def runtime_files(folder: ModelFolder, precision: str) -> dict[str, bytes]:
    members = folder.manifest.members
    if precision == folder.manifest.results["precision"]:  # In int8, their inputs were measured on the corpus.
        return {name: folder.read(name) for member in members for name in member.graphs}

    import torch

    from ungloss.nn.int8 import quantise
    from ungloss.training.exporting.networks import translating_network
    from ungloss.training.graphs import export_graphs

    files: dict[str, bytes] = {}
    pairs = _sample_pairs(folder) if precision == "int8" else []
    for member in members:
        network = translating_network(folder, member)
        if precision == "int8":
            own = pairs if member.direction == "forward" else [pair.reversed() for pair in pairs]
            batches = map(collate, group(own, _BATCH_TOKENS))
            network = quantise(network, ((torch.tensor(each.source), torch.tensor(each.previous)) for each in batches))
        files.update(zip(member.graphs, export_graphs(network), strict=True))
    return files


def _sample_pairs(folder: ModelFolder) -> list[Pair]:
    """The corpus is not at hand. These are other lines than those that the export is then checked on."""
    model = load(folder.path)
    lines = trial_lines(model, (), seed=1)
    return encode_pairs(model.tokenizer, list(zip(lines, (each.text for each in model.translate(lines)), strict=True)))
