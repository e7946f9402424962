"""A model's networks as ONNX graphs."""

from ungloss.inference.folder import ModelFolder


def runtime_files(folder: ModelFolder, precision: str) -> dict[str, bytes]:
    members = folder.manifest.members
    if precision == folder.manifest.results["precision"]:  # Their input ranges were measured on the corpus.
        return {name: folder.read(name) for member in members for name in member.graphs}

    from ungloss.nn.int8 import quantise
    from ungloss.training.exporting.networks import translating_network
    from ungloss.training.graphs import export_graphs

    files: dict[str, bytes] = {}
    for member in members:
        network = translating_network(folder, member)
        # Only a pretrained model is stored in float, and that kind needs no samples.
        graphs = export_graphs(quantise(network, ()) if precision == "int8" else network)
        files.update(zip(member.graphs, graphs, strict=True))
    return files
