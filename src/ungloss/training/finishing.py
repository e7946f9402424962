"""From trained networks to the files of a model: int8 graphs, tuned search, calibrated confidence and a card."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec
from safetensors.torch import save

from ungloss.config import SearchSettings, chosen
from ungloss.corpus.records import Example
from ungloss.inference.folder import (
    CARD,
    FORMAT_VERSION,
    LEXICON,
    MANIFEST,
    NEIGHBOURS,
    VOCABULARY,
    Credit,
    Manifest,
    checksums,
    readable_json,
)
from ungloss.inference.sessions import OnnxDecoder
from ungloss.inference.translator import Candidates, Translator
from ungloss.metrics.scoring import score
from ungloss.nn.network import Network
from ungloss.nn.stored import with_end_bias
from ungloss.nn.weights import weights_of
from ungloss.progress import note
from ungloss.training.calibration import calibrate
from ungloss.training.card import write_card
from ungloss.training.curves import Point, curve_files
from ungloss.training.exporting.formats import MOST_ONNX_PARAMETERS
from ungloss.training.graphs import export_graphs, quantised
from ungloss.training.job import Job
from ungloss.training.settings import without_folders
from ungloss.training.tuning import END_BIASES, MIN_DEV, safe_search, tune_search

_RANGE_SENTENCES = 400
_TUNING_SENTENCES = 1500
_CHANCE_LOSS = 0.3  # Of merit: two nearly equal systems differ by this much on a few hundred sentences.
_RERANKING = ["token_reward", "reverse_weight", "consensus"]


def model_files(job: Job, networks: Sequence[Network], name: str, history: Sequence[Point]) -> dict[str, bytes]:
    files = {VOCABULARY: msgspec.json.encode(job.plan.vocabulary), NEIGHBOURS: job.neighbours.bits}
    files |= job.tokenizer.files
    files[LEXICON] = msgspec.json.encode(job.lexicon, order="deterministic")
    files |= {member.weights: save(weights_of(network)) for member, network in zip(job.members, networks, strict=True)}
    model, graphs, precision = _finished(job, networks)
    files |= graphs
    results: dict[str, Any] = {
        "training_pairs": len(job.train),
        "steps": max(point.step for point in history),
        "parameters": _parameters(networks),
        "precision": precision,
        "example": example_line(job, model),
        "dev": _dev_scores(job, model),
    }
    manifest = Manifest(
        FORMAT_VERSION,
        msgspec.structs.replace(without_folders(job.settings), search=model.search),
        job.plan.cleanup,
        job.lengths,
        tuple(job.members),
        model.calibration,
        job.plan.read_options,
        results,
        checksums(files),
        bases=tuple(dict.fromkeys([*_bases(job), *job.plan.teachers])),
    )
    return files | curve_files(history) | described(name, manifest)


def described(name: str, manifest: Manifest) -> dict[str, bytes]:
    return {CARD: write_card(name, manifest).encode(), MANIFEST: readable_json(manifest)}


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


class _Tuned(NamedTuple):
    merit: float
    model: Translator
    graphs: dict[str, bytes]
    found: list[Candidates]


def _exported(job: Job, networks: Sequence[Network], search: SearchSettings) -> tuple[Translator, dict[str, bytes]]:
    decoders: dict[str, list[OnnxDecoder]] = {"forward": [], "reverse": []}
    files: dict[str, bytes] = {}
    for member, network in zip(job.members, networks, strict=True):
        graphs = export_graphs(with_end_bias(network, job.lengths, member, chosen(search.end_bias)))
        files |= dict(zip(member.graphs, graphs, strict=True))
        decoders[member.direction].append(OnnxDecoder(*graphs))
    return replace(job.translator(decoders["forward"], decoders["reverse"]), search=search), files


def _tuned(job: Job, networks: Sequence[Network], search: SearchSettings, dev: Sequence[Example]) -> _Tuned:
    best = None
    for end_bias in END_BIASES if search.end_bias is None else [search.end_bias]:
        model, files = _exported(job, networks, msgspec.structs.replace(search, end_bias=end_bias))
        found = model.candidates([example.gloss for example in dev], search.beam)
        merit, tuned = tune_search(model.search, found, [example.text for example in dev])
        if not best or merit > best.merit:
            best = _Tuned(merit, replace(model, search=tuned), files, found)
        elif merit < best.merit - _CHANCE_LOSS:  # Past the peak: the text is long enough.
            break
    return chosen(best)


def _finished(job: Job, networks: Sequence[Network]) -> tuple[Translator, dict[str, bytes], str]:
    """The model, its graphs, and their precision."""
    search = job.settings.search
    # Reranking adds whole log-probabilities, where a model without reverse networks takes their mean.
    unused = ["length_penalty", "faithfulness"] if job.settings.ensemble.reverse_members else _RERANKING
    search = msgspec.structs.replace(search, **{name: getattr(search, name) or 0.0 for name in unused})
    count = min(len(job.pairs), _RANGE_SENTENCES // (4 if job.plan.vocabulary.base else 1))
    pairs = random.Random(0).sample(job.pairs, count)
    int8 = [quantised(network, member, pairs) for member, network in zip(job.members, networks, strict=True)]
    # A pretrained network may not bear int8. It stays in float unless dev shows that it does, or it would not fit.
    may_be_float = job.plan.vocabulary.base and _parameters(networks[:1]) < MOST_ONNX_PARAMETERS
    if job.usable_dev < MIN_DEV:
        note(
            f"The dev set is too small to tune search or calibrate confidence ({job.usable_dev} usable sentences, "
            f"of the {MIN_DEV} needed). The model has safe defaults, and its confidence is only a cautious guess."
        )
        model, files = _exported(job, networks if may_be_float else int8, safe_search(search))
        return model, files, "float32" if may_be_float else "int8"
    dev = job.dev_sample(_TUNING_SENTENCES if not job.plan.vocabulary.base else _TUNING_SENTENCES // 3)
    best, precision = _tuned(job, int8, search, dev), "int8"
    if may_be_float:
        exact = _tuned(job, networks, search, dev)
        if exact.merit > best.merit + _CHANCE_LOSS:
            note(f"In int8 the dev score falls by {exact.merit - best.merit:.1f}, so the model stays in float32.")
            best, precision = exact, "float32"
        else:
            note(f"In int8 the dev score changes by {best.merit - exact.merit:+.1f}, so the model runs in int8.")
    calibration = calibrate(best.model, job.record_sample(), dev, best.found)
    return replace(best.model, calibration=calibration), best.graphs, precision


def _parameters(networks: Sequence[Network]) -> int:
    return sum(weight.numel() for network in networks for weight in network.parameters())


def _bases(job: Job) -> tuple[Credit, ...]:
    if job.plan.legacy:
        return job.plan.legacy.bases
    base = job.plan.vocabulary.base
    return (Credit(base.name, base.licence and f"its licence is {base.licence}."),) if base else ()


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
