"""The weights that a recogniser starts from."""

import numpy as np
import torch
from safetensors.torch import load, load_file

from ungloss.config import Settings
from ungloss.errors import UnglossError
from ungloss.inference.recognition.folder import WEIGHTS, Knowledge, RecognizerFolder
from ungloss.media.features import mean_and_spread, point_features
from ungloss.nn.recognition.network import RecognitionNetwork
from ungloss.nn.recognition.points import PointModule
from ungloss.nn.recognition.spatial import SpatialModule
from ungloss.training.recognition.clips import Clip, sample
from ungloss.training.recognition.origin import earlier_recognizer, image_weights

_LEAST_SPREAD = 0.05  # Or a feature that hardly varies in training would have its noise magnified.


def blank_network(settings: Settings, knowledge: Knowledge) -> RecognitionNetwork:
    return RecognitionNetwork(settings, knowledge.skeleton.groups, len(knowledge.glosses) + 1)


def first_network(settings: Settings, knowledge: Knowledge, clips: list[Clip]) -> RecognitionNetwork:
    network, name = blank_network(settings, knowledge), settings.network.init_from
    if earlier := earlier_recognizer(name):
        _take_over(network, earlier, knowledge.glosses)
    elif isinstance(network.front, PointModule):
        features = [point_features(clip.points, knowledge.skeleton.groups) for clip in sample(clips)]
        mean, spread = map(torch.from_numpy, mean_and_spread(np.concatenate(features)))
        network.front.mean.copy_(mean)
        network.front.spread.copy_(spread.clamp(min=_LEAST_SPREAD))
    elif name:
        _load_backbone(network.front, name, settings)
    return network


def _load_backbone(front: SpatialModule, name: str, settings: Settings) -> None:
    stored, own = load_file(image_weights(name)), front.backbone.state_dict()
    extra = [key for key in stored if key.startswith(("layer", "features")) and key not in own]
    wanted = [key for key in own if not key.endswith("num_batches_tracked")]
    if extra or any(key not in stored or stored[key].shape != own[key].shape for key in wanted):
        raise UnglossError(
            f"The weights of {name} do not fit the backbone, a {settings.recognizer.backbone} of width "
            f"{settings.recognizer.backbone_width}. Give ResNet-18 or VGG-11 weights, with --preset stmc, and leave "
            "recognizer.backbone and recognizer.backbone_width unset."
        )
    front.backbone.load_state_dict({key: stored[key] for key in wanted}, strict=False)


def _take_over(network: RecognitionNetwork, earlier: RecognizerFolder, glosses: tuple[str, ...]) -> None:
    """A gloss that both know keeps its output weights. A new one, like a head that was not there, starts afresh."""
    before = {gloss: label for label, gloss in enumerate(("", *earlier.knowledge().glosses))}
    shared = {label: before[gloss] for label, gloss in enumerate(("", *glosses)) if gloss in before}
    stored = load(earlier.read(WEIGHTS))
    for key, weight in network.state_dict().items():
        if key in stored and (".output." in key or key.startswith("local_head.")):
            weight[list(shared)] = stored[key][list(shared.values())]
        elif key in stored:
            weight.copy_(stored[key])
