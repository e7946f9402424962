"""The weights that a translation network starts from, and which of them training changes."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ungloss.config import chosen
from ungloss.inference.folder import Member, ModelFolder
from ungloss.nn.building import build_network
from ungloss.nn.network import Network
from ungloss.nn.stored import stored_network
from ungloss.nn.weights import weights_of
from ungloss.text.tokenizer import Vocabulary
from ungloss.training.job import Job
from ungloss.training.origin import earlier_model
from ungloss.training.vectors import initialise_from_vectors


def first_network(job: Job, member: Member, resumed: bool) -> Network:
    settings, vocabulary, reverse = job.settings.network, job.tokenizer.vocabulary, member.direction == "reverse"
    if vocabulary.base:  # A checkpoint lacks the frozen weights, so a resumed run needs its origin too.
        return _pretrained(job, member)
    network = build_network(settings, job.tokenizer, reverse)
    if resumed:
        return network
    for side, path, pieces in (
        ("glosses", settings.source_vectors, vocabulary.source),
        ("text", settings.target_vectors, vocabulary.target),
    ):
        if path and not reverse:
            table = network.source_embedding if side == "glosses" else network.target_embedding
            initialise_from_vectors(table.weight.data[: len(pieces)], pieces, path, side)
    if earlier := earlier_model(settings.init_from):
        _carry_over(earlier, member, network, vocabulary)
    return network


def finished_network(job: Job, member: Member, network: Network) -> Network:
    """Without adapters, with no weight left out of its file, and moved back towards its start if that is wanted."""
    if network.settings.lora_rank:
        from ungloss.nn.lora import merge_adapters

        merge_adapters(network)
    if share := job.settings.network.start_share:
        start = weights_of(_earlier_network(chosen(earlier_model(job.settings.network.init_from)), member))
        for name, weight in network.named_parameters():
            weight.data.lerp_(start[name], share)
    return network.requires_grad_(True)


def _pretrained(job: Job, member: Member) -> Network:
    from ungloss.nn.lora import add_adapters
    from ungloss.training.borrowing import borrowed_network

    settings, vocabulary, reverse = job.settings.network, job.tokenizer.vocabulary, member.direction == "reverse"
    network: Network
    if earlier := earlier_model(settings.init_from):
        network = build_network(settings, job.tokenizer, reverse)
        _carry_over(earlier, member, network, vocabulary)
        before = earlier.tokenizer().vocabulary
        has_new_tokens = (vocabulary.source, vocabulary.target) != (before.source, before.target)
    else:
        size = len(vocabulary.source if reverse else vocabulary.target)
        network, has_new_tokens = borrowed_network(settings, vocabulary, size)
    if settings.lora_rank:
        add_adapters(network, settings.lora_rank)
    # Frozen tables are faster, and the words that the corpus lacks stay as likely as the others.
    for weight in (network.source_embedding.weight, network.output.weight):
        weight.requires_grad_(has_new_tokens)
    return network


def _earlier_network(earlier: ModelFolder, member: Member) -> Network:
    kin = [other for other in earlier.manifest.members if other.direction == member.direction]
    return stored_network(earlier, member if member in kin else kin[0])


@torch.no_grad()
def _carry_over(earlier: ModelFolder, member: Member, network: Network, vocabulary: Vocabulary) -> None:
    """Give the network the earlier one's weights, and each known token its own rows of them."""
    old = _earlier_network(earlier, member)
    sides = [(each.source, each.target) for each in (earlier.tokenizer().vocabulary, vocabulary)]
    (old_source, old_target), (source, target) = (
        side[::-1] if member.direction == "reverse" else side for side in sides
    )
    tables: dict[Tensor, tuple[Tensor, Sequence[str], Sequence[str]]] = {
        network.output.bias: (old.output.bias, old_target, target),
        network.output.weight: (old.output.weight, old_target, target),
        network.target_embedding.weight: (old.target_embedding.weight, old_target, target),
    }
    if network.source_embedding is network.target_embedding:  # Then the larger vocabulary numbers the rows.
        old_source, source = (max(side, key=len) for side in sides)
    tables[network.source_embedding.weight] = old.source_embedding.weight, old_source, source
    for weight, old_weight in zip(network.parameters(), old.parameters(), strict=True):
        if weight not in tables:
            weight.copy_(old_weight)
    for table, (old_table, old_pieces, pieces) in tables.items():
        places = {piece: place for place, piece in enumerate(old_pieces)}
        known = [place for place, piece in enumerate(pieces) if piece in places]
        table.copy_(old_table.mean(0) + torch.randn_like(table) * old_table.std() / 2)
        table[known] = old_table[[places[pieces[place]] for place in known]]
