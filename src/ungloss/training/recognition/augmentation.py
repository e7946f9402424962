"""Distorting a clip in time and in space."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from ungloss.config import RecognizerSettings
from ungloss.inference.recognition.inputs import Frames
from ungloss.media.groups import UPPER_BODY, Groups, Points

_SECONDS_BETWEEN_KNOTS = 0.3
_OTHER_SIDE = {"LEFT": "RIGHT", "RIGHT": "LEFT"}
_MIRRORED = [
    UPPER_BODY.points.index("_".join(_OTHER_SIDE.get(word, word) for word in name.split("_")))
    for name in UPPER_BODY.points
]


def warped_times(seconds: float, fewest: int, settings: RecognizerSettings, chance: Generator) -> NDArray[np.float64]:
    """When to look at a clip, `fewest` times or more. Times outside it stand for holding still."""
    before, after = chance.uniform(-settings.stillness, settings.stillness, 2).clip(0)
    length, change = before + seconds + after, settings.speed_change
    knots = int(length / _SECONDS_BETWEEN_KNOTS) + 1
    # The whole clip has a speed, and each part of it one of its own.
    paces = np.exp(chance.uniform(-change, change) / 2 + chance.normal(0, change, knots) - change**2 / 2)
    shown = np.append(0, np.cumsum(paces * length / knots))
    ticks = (
        np.arange(max(round(shown[-1] * settings.frame_rate), 1)) + chance.uniform(-0.5, 0.5)
    ) / settings.frame_rate
    times = np.interp(ticks, shown, np.linspace(-before, seconds + after, knots + 1))
    times = times[chance.random(len(times)) >= settings.frame_dropout]
    return times if len(times) >= fewest else np.linspace(0, seconds, fewest)


def distorted(points: Points, groups: Groups, settings: RecognizerSettings, chance: Generator) -> Points:
    """Normalised points as another signer, camera or estimator might give them."""
    amount = settings.distortion
    shape = np.eye(2) * np.exp(chance.normal(0, amount)) + chance.normal(0, amount * 0.7, (2, 2))
    moved: Points = points @ shape.astype(np.float32) + chance.normal(0, amount * 0.5, 2).astype(np.float32)
    moved += chance.standard_normal(points.shape, np.float32) * (amount * 0.05)
    for part in np.split(moved, np.cumsum([len(group.points) for group in groups])[:-1], axis=1):
        part += chance.normal(0, amount * 0.3, 2).astype(np.float32)
        if chance.random() < settings.group_dropout:
            start = chance.integers(len(part))
            part[start : start + chance.integers(len(part) // 3 + 1)] = np.nan
    return moved


def cropped(pictures: Frames, points: Points, settings: RecognizerSettings, chance: Generator) -> tuple[Frames, Points]:
    """One random crop for the whole clip, perhaps mirrored. The points are shares of the side, before and after."""
    side, size = pictures.shape[1], settings.image_size
    left, top = corner = chance.integers(side - size + 1, size=2)
    pictures, points = pictures[:, top : top + size, left : left + size], (points * side - corner) / size
    if chance.random() < settings.flip:
        pictures, points = pictures[:, :, ::-1], points[:, _MIRRORED]
        points[..., 0] = 1 - points[..., 0]
    inside = ((points >= 0) & (points <= 1)).all(2, keepdims=True)
    return pictures, np.where(inside, points, np.nan).astype(np.float32)
