"""A recogniser for ONNX Runtime alone, without the weights that only training needs."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from safetensors.torch import load

from ungloss.config import RecognizerSettings
from ungloss.errors import UnglossError
from ungloss.inference.folder import VOCABULARY
from ungloss.inference.recognition.folder import GRAPHS, WEIGHTS, RecognizerFolder
from ungloss.inference.recognition.inputs import Frames, stride
from ungloss.inference.recognition.loading import onnx_network
from ungloss.nn.recognition.network import RecognitionNetwork
from ungloss.nn.recognition.points import PointModule
from ungloss.nn.weights import set_weights
from ungloss.training.recognition.graphs import torch_network
from ungloss.training.recognition.starting import blank_network

_LEAST_AGREEMENT = {"float32": 0.99, "int8": 0.8}
_SMALLEST_QUANTISED = 1024


def export_recognizer(folder: Path, precision: str) -> tuple[dict[str, bytes], float]:
    """The export's files, and the share of steps at which it ranks the same gloss first as PyTorch does."""
    source = RecognizerFolder(folder)
    settings = source.manifest.settings
    network = blank_network(settings, source.knowledge()).eval()
    set_weights(network, load(source.read(WEIGHTS)))
    graphs = [_with_int8_weights(graph) if precision == "int8" else graph for graph in map(source.read, GRAPHS)]
    runs = torch_network(network), onnx_network(*graphs)
    # The blank is left out: it comes first at most steps, whatever the weights.
    same = [
        np.equal(*(run(clip)[0, :, 1:].argmax(1) for run in runs)) for clip in _probes(network, settings.recognizer)
    ]
    if (agreement := float(np.concatenate(same).mean())) < _LEAST_AGREEMENT[precision]:
        raise UnglossError(
            f"As {precision}, {folder} agrees with its source at only {agreement:.0%} of steps. Use float32."
        )
    return dict(zip(GRAPHS, graphs, strict=True)) | {VOCABULARY: source.read(VOCABULARY)}, agreement


def _probes(network: RecognitionNetwork, settings: RecognizerSettings) -> list[Frames]:
    """Made-up clips of several lengths: a model keeps nothing of the people that it was trained on."""
    chance, front, step = np.random.default_rng(0), network.front, stride(settings)
    if isinstance(front, PointModule):
        noise = [chance.standard_normal((steps, len(front.mean)), np.float32) for steps in range(1, 40, 3)]
        return [front.mean.numpy() + front.spread.numpy() * clip.repeat(step, 0) for clip in noise]
    blocks = [chance.integers(256, size=(steps, 8, 8, 3), dtype=np.uint8) for steps in (1, 4, 7)]
    return [
        clip.repeat(step, 0).repeat(settings.image_size // 8, 1).repeat(settings.image_size // 8, 2) for clip in blocks
    ]


def _with_int8_weights(content: bytes) -> bytes:
    """A quarter of the size. ONNX Runtime restores the weights as it loads, and computes in float32."""
    model = onnx.load_from_string(content)
    for tensor in list(model.graph.initializer):
        name, weights = tensor.name, numpy_helper.to_array(tensor)
        if weights.dtype != np.float32 or weights.ndim < 2 or weights.size < _SMALLEST_QUANTISED:
            continue
        scales = abs(weights).max(tuple(range(1, weights.ndim)), keepdims=True).clip(1e-12) / np.float32(127)
        tensor.CopyFrom(numpy_helper.from_array(np.rint(weights / scales).astype(np.int8), f"{name}.int8"))
        model.graph.initializer.append(numpy_helper.from_array(scales.astype(np.float32), f"{name}.scales"))
        model.graph.node.insert(0, helper.make_node("Mul", [f"{name}.float", f"{name}.scales"], [name]))
        model.graph.node.insert(
            0, helper.make_node("Cast", [f"{name}.int8"], [f"{name}.float"], to=onnx.TensorProto.FLOAT)
        )
    return bytes(model.SerializeToString())
