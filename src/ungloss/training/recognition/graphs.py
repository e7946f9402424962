"""A recogniser as two ONNX graphs: the front end, for any number of frames at a time, and the rest, for one clip."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from ungloss.config import RecognizerSettings
from ungloss.decoding.interface import Floats
from ungloss.inference.recognition.inputs import Frames
from ungloss.inference.recognition.loading import in_parts
from ungloss.nn.recognition.network import RecognitionNetwork
from ungloss.nn.recognition.points import PointModule
from ungloss.training.graphs import trace


class _Front(nn.Module):
    def __init__(self, network: RecognitionNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, frames: Tensor) -> Tensor:
        features: Tensor = self.network.front(frames)[0]
        return features


class _Sequence(_Front):
    def forward(self, features: Tensor) -> Tensor:
        return self.network.scores(features[None])[:, 0]


def torch_network(network: RecognitionNetwork) -> Callable[[Frames], Floats]:
    """What the two graphs compute."""
    device = next(network.parameters()).device

    @torch.no_grad()
    def run(frames: Frames) -> Floats:
        features = torch.cat([_Front(network)(torch.tensor(part, device=device)) for part in in_parts(frames)])
        scores: Floats = _Sequence(network)(features).cpu().numpy()
        return scores

    return run


@torch.no_grad()
def export_graphs(network: RecognitionNetwork, settings: RecognizerSettings) -> tuple[bytes, bytes]:
    if isinstance(network.front, PointModule):
        frames = network.front.mean.repeat(2, 1)
    else:
        frames = torch.zeros(2, settings.image_size, settings.image_size, 3, dtype=torch.uint8)
    features = torch.zeros(3 * network.stride, sum(network.front.cue_widths))
    return (
        trace(_Front(network), (frames,), ["frames"], ["features"], {"frames": [0], "features": [0]}),
        trace(_Sequence(network), (features,), ["features"], ["scores"], {"features": [0], "scores": [1]}),
    )
