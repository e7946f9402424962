"""From trained networks to the files of a model: int8 graphs, tuned search, calibrated confidence and a card."""

import copy
import math
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import torch
from safetensors.torch import save

from ungloss.config import PATH_SETTINGS, SearchSettings, chosen
from ungloss.inference.folder import (
    CARD,
    FORMAT_VERSION,
    LEXICON,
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
from ungloss.nn.weights import weights_of
from ungloss.progress import note
from ungloss.training.batches import collate, group
from ungloss.training.calibration import calibrate
from ungloss.training.card import write_card
from ungloss.training.curves import Point, curve_files
from ungloss.training.graphs import export_graphs
from ungloss.training.job import Job
from ungloss.training.settings import flat_settings, with_values
from ungloss.training.tuning import END_BIASES, MIN_DEV, safe_search, tune_search

_RANGE_SENTENCES = 400
_TUNING_SENTENCES = 1500
_RERANKING = ["token_reward", "reverse_weight", "consensus"]


def model_files(job: Job, networks: Sequence[Network], name: str, history: Sequence[Point]) -> dict[str, bytes]:
    extra_files = curve_files(history)
    files = extra_files | {VOCABULARY: msgspec.json.encode(job.plan.vocabulary), NEIGHBOURS: job.neighbours.bits}
    if job.plan.subwords:
        files[SUBWORDS] = job.plan.subwords
    files[LEXICON] = msgspec.json.encode(job.lexicon, order="deterministic")
    files |= {member.weights: save(weights_of(network)) for member, network in zip(job.members, networks, strict=True)}
    model, graphs = _tuned(job, Int8Model(job, networks))
    files |= graphs
    results: dict[str, Any] = {
        "training_pairs": len(job.train),
        "steps": max(point.step for point in history),
        "parameters": sum(weight.numel() for network in networks for weight in network.parameters()),
        "example": example_line(job, model),
        "dev": _dev_scores(job, model),
    }
    file_names = {key: Path(flat_settings(job.settings)[key]).name for key in PATH_SETTINGS}
    manifest = Manifest(
        FORMAT_VERSION,
        msgspec.structs.replace(with_values(job.settings, file_names), search=model.search),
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


def example_line(job: Job, model: Translator) -> str:
    """A line to try: the card's own, or a short one of the corpus that the model is sure of."""
    if job.settings.card.examples:
        return job.settings.card.examples[0]
    lines = [
        " ".join(job.tokenizer.encode_glosses(example.gloss).typed) for example in job.dev[:200] or job.train[:200]
    ]
    short = sorted(filter(None, lines), key=lambda line: abs(len(line.split()) - 4))[:20]
    confidences = [translation.confidence for translation in model.translate(short)]
    return short[confidences.index(max(confidences))] if short else model.glosses[0]


class Int8Model:
    def __init__(self, job: Job, networks: Sequence[Network]) -> None:
        self.job = job
        pairs = random.Random(0).sample(job.pairs, min(len(job.pairs), _RANGE_SENTENCES))
        self.networks = {}
        for member, network in zip(job.members, networks, strict=True):
            own = pairs if member.direction == "forward" else [pair.reversed() for pair in pairs]
            batches = map(collate, group(own, 2000))
            samples = ((torch.from_numpy(batch.source), torch.from_numpy(batch.previous)) for batch in batches)
            self.networks[member] = quantise(network, samples)

    def build(self, search: SearchSettings) -> tuple[Translator, dict[str, bytes]]:
        """The model and its graphs. The bias against ending goes into the weights, where any runtime applies it."""
        decoders: dict[str, list[OnnxDecoder]] = {"forward": [], "reverse": []}
        files: dict[str, bytes] = {}
        for member, network in self.networks.items():
            if member.direction == "forward":
                network = copy.deepcopy(network)
                network.output.bias[list(self.job.lengths.closing)] -= chosen(search.end_bias)
            graphs = export_graphs(network)
            files |= dict(zip(member.graphs, graphs, strict=True))
            decoders[member.direction].append(OnnxDecoder(*graphs))
        return replace(self.job.translator(decoders["forward"], decoders["reverse"]), search=search), files


def _tuned(job: Job, int8: Int8Model) -> tuple[Translator, dict[str, bytes]]:
    search = job.settings.search
    # Reranking adds whole log-probabilities. A model without it ranks as any runtime can, unless asked otherwise.
    unused = ["length_penalty"] if job.settings.ensemble.reverse_members else _RERANKING
    search = msgspec.structs.replace(search, **{name: getattr(search, name) or 0.0 for name in unused})
    dev = job.dev_sample(_TUNING_SENTENCES)
    if job.usable_dev < MIN_DEV:
        note(
            f"The dev set is too small to tune search or calibrate confidence ({job.usable_dev} usable sentences, "
            f"of the {MIN_DEV} needed). The model has safe defaults, and its confidence is only a cautious guess."
        )
        return int8.build(safe_search(search))
    best_merit = -math.inf
    for end_bias in END_BIASES if search.end_bias is None else [search.end_bias]:
        model, files = int8.build(msgspec.structs.replace(search, end_bias=end_bias))
        found = model.candidates([example.gloss for example in dev], search.beam)
        merit, tuned = tune_search(model.search, found, [example.text for example in dev])
        if merit <= best_merit:  # Past the peak: the text is long enough.
            break
        best_merit, best = merit, (replace(model, search=tuned), files, found)
    model, files, found = best
    return replace(model, calibration=calibrate(model, dev, found)), files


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
