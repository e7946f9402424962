"""From a model's folder to a Recognizer on ONNX Runtime."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from ungloss.decoding.interface import Floats
from ungloss.errors import UnglossError
from ungloss.files import StrPath
from ungloss.inference.loading import available_cores, bundled_names, model_path
from ungloss.inference.recognition.folder import GRAPHS, RecognizerFolder
from ungloss.inference.recognition.inputs import Frames
from ungloss.inference.recognition.recognizer import Recognizer
from ungloss.inference.sessions import open_graph
from ungloss.inference.translator import check_counts

_BYTES_AT_ONCE = 2**20  # Seven full-size frames, each of which grows to tens of megabytes inside the network.


def load_recognizer(
    model: StrPath, threads: int | None = None, *, beam: int | None = None, lm_weight: float | None = None
) -> Recognizer:
    """Open a recogniser's folder. An `lm_weight` of 0 searches without the gloss language model."""
    check_counts(threads=threads, beam=beam)
    if lm_weight is not None and not 0 <= lm_weight <= 10:
        raise UnglossError(f"The language model's weight must be from 0 to 10, not {lm_weight}.")
    folder = find_recognizer(model)
    manifest, own = folder.manifest, folder.manifest.settings.recognizer
    if lm_weight is not None:  # The reward makes up for what the language model charges for each gloss.
        own = replace(
            own, lm_weight=lm_weight, gloss_reward=own.gloss_reward * min(lm_weight / (own.lm_weight or 1), 1)
        )
    # The keypoint network is too small to gain from threads, and they would compete with MediaPipe's.
    threads = (threads or available_cores()) if own.front_end == "frames" else 1
    return Recognizer(
        folder.path.resolve().name,
        onnx_network(*map(folder.read, GRAPHS), threads=threads),
        folder.knowledge(),
        own,
        beam or manifest.settings.search.beam,
        manifest.calibration,
        manifest.read_options,
    )


def as_recognizer(model: StrPath | Recognizer, threads: int | None = None, beam: int | None = None) -> Recognizer:
    return model if isinstance(model, Recognizer) else load_recognizer(model, threads, beam=beam)


def find_recognizer(model: StrPath) -> RecognizerFolder:
    if not (Path(model).exists() or model in bundled_names()):
        raise UnglossError(f"There is no recogniser {model}. Give a folder that `ungloss train --preset pose` wrote.")
    return RecognizerFolder(model_path(model))


def onnx_network(front: bytes, sequence: bytes, *, threads: int = 1) -> Callable[[Frames], Floats]:
    per_frame, over_time = (open_graph(graph, threads, shapes_repeat=False) for graph in (front, sequence))

    def network(frames: Frames) -> Floats:
        features = [per_frame.run(["features"], {"frames": part})[0] for part in in_parts(frames)]
        scores: Floats = over_time.run(["scores"], {"features": np.concatenate(features)})[0]
        return scores

    return network


def in_parts(frames: Frames) -> list[Frames]:
    return np.array_split(frames, min(frames.nbytes // _BYTES_AT_ONCE + 1, len(frames)))
