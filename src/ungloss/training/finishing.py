"""From trained networks to the files of a model: int8 graphs, tuned search, calibrated confidence and a card."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import msgspec
import torch
from safetensors.torch import save

from ungloss.inference.folder import (
    CARD,
    FORMAT_VERSION,
    MANIFEST,
    NEIGHBOURS,
    SUBWORDS,
    VOCABULARY,
    Manifest,
    checksum,
)
from ungloss.inference.sessions import OnnxDecoder
from ungloss.inference.translator import Translator
from ungloss.metrics.scoring import score
from ungloss.nn.int8 import quantise
from ungloss.nn.network import Network
from ungloss.progress import note
from ungloss.training.batches import Pair, collate, group
from ungloss.training.calibration import calibrate
from ungloss.training.card import write_card
from ungloss.training.export import export_graphs
from ungloss.training.job import Job
from ungloss.training.loop import weights_of
from ungloss.training.tuning import MIN_DEV, safe_search, tune_search

_RANGE_SENTENCES = 400
_TUNING_SENTENCES = 2000


def model_files(job: Job, networks: Sequence[Network], name: str, extra_files: dict[str, bytes]) -> dict[str, bytes]:
    files = extra_files | {VOCABULARY: msgspec.json.encode(job.plan.vocabulary), NEIGHBOURS: job.neighbours.bits}
    if job.plan.subwords:
        files[SUBWORDS] = job.plan.subwords
    decoders: dict[str, list[OnnxDecoder]] = {"forward": [], "reverse": []}
    for member, network in zip(job.members, networks, strict=True):
        graphs = _int8_graphs(job, network, member.direction == "reverse")
        files |= dict(zip(member.graphs, graphs, strict=True)) | {member.weights: save(weights_of(network))}
        decoders[member.direction].append(OnnxDecoder(*graphs))
    model = _tuned(job, job.translator(decoders["forward"], decoders["reverse"]))
    results: dict[str, Any] = {
        "training_pairs": len(job.pairs),
        "parameters": sum(weight.numel() for network in networks for weight in network.parameters()),
        "example": example_line(job),
        "dev": _dev_scores(job, model),
    }
    manifest = Manifest(
        FORMAT_VERSION,
        msgspec.structs.replace(job.settings, search=model.search),
        job.plan.cleanup,
        job.lengths,
        tuple(job.members),
        model.calibration,
        job.plan.read_options,
        results,
        {file: checksum(content) for file, content in sorted(files.items()) if file not in extra_files},
    )
    return files | described(name, manifest)


def described(name: str, manifest: Manifest) -> dict[str, bytes]:
    card = write_card(name, manifest, manifest.results["example"])
    return {CARD: card.encode(), MANIFEST: msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"}


def example_line(job: Job) -> str:
    """A line to try: the card's own, or a corpus line of middling length."""
    if job.settings.card.examples:
        return job.settings.card.examples[0]
    sources = map(job.tokenizer.encode_glosses, (example.gloss for example in [*job.dev[:50], *job.train[:50]]))
    best = min(sources, key=lambda source: (bool(source.unknown) or not source.glosses, abs(len(source.glosses) - 4)))
    return " ".join(best.typed)


def _int8_graphs(job: Job, network: Network, reverse: bool) -> tuple[bytes, bytes]:
    pairs = random.Random(0).sample(job.pairs, min(len(job.pairs), _RANGE_SENTENCES))
    if reverse:
        pairs = [Pair(target, source) for source, target in pairs]
    batches = map(collate, group(pairs, 2000))
    return export_graphs(
        quantise(network, ((torch.from_numpy(each.source), torch.from_numpy(each.previous)) for each in batches))
    )


def _tuned(job: Job, model: Translator) -> Translator:
    if not model.reverse_engine:
        model = replace(model, search=msgspec.structs.replace(model.search, reverse_weight=0.0))
    dev = job.dev_sample(_TUNING_SENTENCES)
    found = model.candidates([example.gloss for example in dev], model.search.beam)
    usable = sum(bool(candidates.texts) for candidates in found)
    if usable < MIN_DEV:
        note(
            f"The dev set is too small to tune search or calibrate confidence ({usable} usable sentences, of the "
            f"{MIN_DEV} needed). The model has safe defaults, and its confidence is only a cautious guess."
        )
        return replace(model, search=safe_search(model.search))
    model = replace(model, search=tune_search(model.search, found, [example.text for example in dev]))
    return replace(model, calibration=calibrate(model, dev, found))


def _dev_scores(job: Job, model: Translator) -> dict[str, float]:
    if not job.dev:
        return {}
    glosses, references = [example.gloss for example in job.dev], [example.text for example in job.dev]
    texts = [translation.text for translation in model.translate(glosses)]
    scores = score(texts, references, metrics=["bleu4", "chrf"], intervals=False)
    own, baseline = (
        score(lines, references, metrics=["chrf"], lowercase=True, intervals=False)["chrf"]
        for lines in (texts, glosses)
    )
    if own <= baseline:
        note(
            f"This model does no better than showing the glosses themselves: its lower-cased dev chrF is {own:.1f}, "
            f"and theirs is {baseline:.1f}. It needs more sentences or more steps. Do not rely on its output."
        )
    return {
        "sentences": len(job.dev),
        "bleu4": scores["bleu4"],
        "chrf": scores["chrf"],
        "lowercase_chrf": own,
        "glosses_lowercase_chrf": baseline,
    }
