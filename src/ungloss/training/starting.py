"""The weights that a translation network starts from."""

from safetensors.torch import load

from ungloss.inference.folder import Member
from ungloss.inference.loading import find_model
from ungloss.nn.building import build_network
from ungloss.nn.network import Network
from ungloss.nn.weights import set_weights
from ungloss.training.job import Job
from ungloss.training.vectors import initialise_from_vectors


def first_network(job: Job, member: Member, resumed: bool) -> Network:
    reverse = member.direction == "reverse"
    network = build_network(job.settings.network, job.tokenizer, reverse)
    settings, vocabulary = job.settings.network, job.tokenizer.vocabulary
    for side, path, pieces in (
        ("glosses", settings.source_vectors, vocabulary.source),
        ("text", settings.target_vectors, vocabulary.target),
    ):
        if path and not reverse and not resumed:
            table = network.source_embedding if side == "glosses" else network.target_embedding
            initialise_from_vectors(table.weight.data[: len(pieces)], pieces, path, side)
    if settings.init_from and not resumed:
        set_weights(network, load(find_model(settings.init_from).read(member.weights)))
    return network
