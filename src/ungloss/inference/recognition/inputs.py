"""What a network is given of a clip. Training makes it in the same way, after its distortions."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ungloss.config import RecognizerSettings
from ungloss.media.features import point_features
from ungloss.media.skeleton import Skeleton

Frames = NDArray[Any]  # Normalised points for the pose preset, and square pictures for STMC.


def picture_side(settings: RecognizerSettings) -> int:
    """Frames are scaled to this, and then cropped: 256 for 224. It is 0 where only points are read."""
    return round(settings.image_size * 8 / 7) if settings.front_end == "frames" else 0


def stride(settings: RecognizerSettings) -> int:
    """How many frames make one CTC step."""
    return math.prod(settings.pooling)


def whole_steps(frames: Frames, settings: RecognizerSettings) -> Frames:
    return np.concatenate([frames, frames[-1:].repeat(-len(frames) % stride(settings), axis=0)])


def network_input(frames: Frames, settings: RecognizerSettings, skeleton: Skeleton) -> Frames:
    frames = whole_steps(frames, settings)
    if settings.front_end == "points":
        return point_features(frames, skeleton.groups)
    edge = (frames.shape[1] - settings.image_size) // 2
    return frames[:, edge : edge + settings.image_size, edge : edge + settings.image_size]
