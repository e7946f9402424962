"""From a trained network to the files of a recogniser."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from safetensors.torch import save

from ungloss.analysis.recognition import error_rates
from ungloss.config import chosen
from ungloss.inference.folder import CARD, FORMAT_VERSION, MANIFEST, VOCABULARY, checksums, readable_json
from ungloss.inference.recognition.folder import GRAPHS, WEIGHTS, Manifest
from ungloss.inference.recognition.loading import onnx_network
from ungloss.nn.recognition.network import RecognitionNetwork
from ungloss.nn.weights import weights_of
from ungloss.progress import note
from ungloss.training.curves import Point, curve_files
from ungloss.training.recognition.card import write_card
from ungloss.training.recognition.graphs import export_graphs
from ungloss.training.recognition.job import Job, lines
from ungloss.training.recognition.tuning import calibrate, tune_search
from ungloss.training.settings import without_folders

_POOR_WER = 50


def model_files(job: Job, network: RecognitionNetwork, name: str, history: Sequence[Point]) -> dict[str, bytes]:
    graphs = export_graphs(network, job.settings.recognizer)
    files = dict(zip(GRAPHS, graphs, strict=True))
    files |= {WEIGHTS: save(weights_of(network)), VOCABULARY: msgspec.json.encode(job.knowledge)}
    model = job.recognizer(onnx_network(*graphs, threads=chosen(job.settings.training.threads)))
    scores = job.dev_scores(model)
    if job.can_choose and model.settings.tune_search:
        model = tune_search(model, scores, job.references)
    dev = {"sentences": len(scores), **error_rates(lines(model, scores), job.references)} if scores else {}
    if dev and dev["wer"] >= _POOR_WER:
        note(f"This recogniser gets most of dev wrong (WER {dev['wer']:.1f}). It needs more clips or more steps.")
    results: dict[str, Any] = {
        "training_clips": len(job.train),
        "steps": history[-1].step,
        "parameters": sum(weight.numel() for weight in network.parameters()),
        "example": Path(job.train[0].recording.name).name,
        "dev": dev,
    }
    manifest = Manifest(
        FORMAT_VERSION,
        msgspec.structs.replace(without_folders(job.settings), recognizer=model.settings),
        calibrate(model, scores, job.references),
        job.plan.read_options,
        results,
        checksums(files),
    )
    card = write_card(name, manifest, job.knowledge)
    return files | curve_files(history) | {CARD: card.encode(), MANIFEST: readable_json(manifest)}
