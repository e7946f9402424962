"""Batches of clips, and the joint loss."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ungloss.config import Settings
from ungloss.decoding.ctc import BLANK, fewest_steps
from ungloss.inference.recognition.folder import Knowledge
from ungloss.inference.recognition.inputs import Frames, network_input, stride, whole_steps
from ungloss.media.groups import Points
from ungloss.media.recording import interpolate
from ungloss.training.recognition.augmentation import cropped, distorted, warped_times
from ungloss.training.recognition.clips import Clip, Pictures

_POINT_SCALE = 30  # The paper's β.
_BATCHES_SORTED_TOGETHER = 4  # Clips of like length waste less on padding.


class Showing(NamedTuple):
    """A clip in one epoch. Its distortions follow from this alone, however processes divide its batch."""

    epoch: int
    number: int


class ClipLessons:
    def __init__(
        self, clips: list[Clip], pictures: Pictures, knowledge: Knowledge, settings: Settings, head_weights: list[float]
    ) -> None:
        self.seed, self._settings = settings.training.seed, settings.recognizer
        self._clips, self._pictures, self._skeleton = clips, pictures, knowledge.skeleton
        self._head_weights = head_weights
        labels = {gloss: label for label, gloss in enumerate(knowledge.glosses, 1)}
        self._labels = [[labels[gloss] for gloss in clip.glosses] for clip in clips]

    def batches(self, epoch: int) -> list[list[Showing]]:
        chance, size = np.random.default_rng([self.seed, epoch]), self._settings.batch_clips
        order, pool = chance.permutation(len(self._clips)).tolist(), size * _BATCHES_SORTED_TOGETHER
        for start in range(0, len(order), pool):
            order[start : start + pool] = sorted(order[start : start + pool], key=lambda n: len(self._clips[n].points))
        batches = [[Showing(epoch, number) for number in order[at : at + size]] for at in range(0, len(order), size)]
        return [batches[place] for place in chance.permutation(len(batches))]

    def size(self, items: list[Showing]) -> int:
        return sum(len(self._labels[item.number]) for item in items)

    def loss(
        self, network: nn.Module, items: list[Showing], chance: np.random.Generator, device: torch.device
    ) -> Tensor:
        inputs, targets = zip(*map(self.shown, items), strict=True)
        lengths = torch.tensor([len(frames) for frames in inputs])
        scores, points = network(torch.from_numpy(np.concatenate(inputs)).to(device), lengths.to(device))
        heads, labels = len(scores), [self._labels[item.number] for item in items]
        losses = functional.ctc_loss(
            scores.flatten(0, 1).transpose(0, 1),
            torch.tensor([label for own in labels for label in own] * heads, device=device),
            (lengths // stride(self._settings)).repeat(heads),
            torch.tensor([len(own) for own in labels] * heads),
            blank=BLANK,
            reduction="none",
        )
        total = (losses.view(heads, -1).sum(1) * losses.new_tensor(self._head_weights)).sum()
        if points is not None:
            for found, wanted in zip(points.split(lengths.tolist()), targets, strict=True):
                total = total + _point_loss(found, torch.from_numpy(wanted).to(device))
        return total / self.size(items)

    def shown(self, item: Showing) -> tuple[Frames, Points]:
        """The network's input, and where the points are in it."""
        clip, settings = self._clips[item.number], self._settings
        chance = np.random.default_rng([self.seed, *item, 1])
        fewest = fewest_steps(self._labels[item.number]) * stride(settings)
        times = warped_times(len(clip.points) / clip.rate, fewest, settings, chance)
        if settings.front_end == "points":
            points = distorted(interpolate(clip.points, times * clip.rate), self._skeleton.groups, settings, chance)
            return network_input(points, settings, self._skeleton), points
        pictures = self._pictures.of(clip)
        places = whole_steps(np.rint(times * settings.frame_rate).clip(0, len(pictures) - 1), settings)
        points = interpolate(clip.points, places * clip.rate / settings.frame_rate) / np.array(clip.size, np.float32)
        return cropped(pictures[places.astype(int)], points, settings, chance)


def _point_loss(found: Tensor, wanted: Tensor) -> Tensor:
    """A point that the estimator did not see costs nothing."""
    wanted = torch.where(wanted.isnan(), found.detach(), wanted)
    return functional.smooth_l1_loss(_POINT_SCALE * found, _POINT_SCALE * wanted)
