"""Batches of clips, and the joint loss."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from ungloss.config import Settings
from ungloss.decoding.ctc import BLANK, fewest_steps
from ungloss.inference.recognition.folder import Knowledge
from ungloss.inference.recognition.inputs import Frames, network_input, stride, whole_steps
from ungloss.media.recording import interpolate
from ungloss.training.recognition.augmentation import cropped, distorted, warped_times
from ungloss.training.recognition.borders import find_borders
from ungloss.training.recognition.clips import Clip, Pictures

_POINT_SCALE = 30  # The paper's β.
_BATCHES_SORTED_TOGETHER = 4  # Clips of like length waste less on padding.


class Showing(NamedTuple):
    """A clip in one epoch. Its distortions follow from this alone, however processes divide its batch."""

    epoch: int
    number: int


class ClipLessons:
    def __init__(self, clips: list[Clip], pictures: Pictures, knowledge: Knowledge, settings: Settings) -> None:
        self.seed, self._settings = settings.training.seed, settings.recognizer
        self._clips, self._pictures, self._skeleton = clips, pictures, knowledge.skeleton
        self._labels = [knowledge.labels(clip.glosses) for clip in clips]
        self._borders = find_borders(clips, self._skeleton.hands) if self._settings.front_end == "points" else []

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
        inputs, targets = zip(*map(self._shown, items), strict=True)
        labels = [self._labels[item.number] for item in items]
        lengths, own = torch.tensor([len(frames) for frames in inputs]), self._settings
        scores, points = network(torch.from_numpy(np.concatenate(inputs)).to(device), lengths.to(device))
        wanted, total = [torch.from_numpy(each).to(device) for each in targets], scores.new_zeros(())
        if points is not None:  # STMC's pose branch learns the points; the keypoint network learns each sign's time.
            total = total + sum(map(_point_loss, points.split(lengths.tolist()), wanted))
        else:
            steps = pad_sequence(wanted, batch_first=True, padding_value=-1).flatten()
            local = functional.nll_loss(scores[-1].flatten(0, 1), steps, ignore_index=-1, reduction="sum")
            total, scores = own.local_weight * local, scores[:-1]
        heads = len(scores)
        losses = functional.ctc_loss(
            scores.flatten(0, 1).transpose(0, 1),
            torch.tensor([label for line in labels for label in line] * heads, device=device),
            (lengths // stride(own)).repeat(heads),
            torch.tensor([len(line) for line in labels] * heads),
            blank=BLANK,
            reduction="none",
        ).view(heads, -1)
        total = total + losses[0].sum() + own.cue_weight * losses[1:].sum()
        return torch.div(total, self.size(items))

    def _shown(self, item: Showing) -> tuple[Frames, Frames]:
        """The network's input, and either the label under way at each step or, for STMC, each frame's points."""
        clip, labels, own = self._clips[item.number], self._labels[item.number], self._settings
        chance, step = np.random.default_rng([self.seed, *item, 1]), stride(own)
        times = warped_times(len(clip.points) / clip.rate, fewest_steps(labels) * step, own, chance)
        if own.front_end == "points":
            points = distorted(interpolate(clip.points, times * clip.rate), self._skeleton.groups, own, chance)
            signs = np.searchsorted(self._borders[item.number], whole_steps(times, own).reshape(-1, step).mean(1))
            return network_input(points, own, self._skeleton), np.array([BLANK, *labels, BLANK])[signs]
        pictures = self._pictures.of(clip)
        places = whole_steps(np.rint(times * own.frame_rate).clip(0, len(pictures) - 1), own)
        points = interpolate(clip.points, places * clip.rate / own.frame_rate) / np.array(clip.size, np.float32)
        return cropped(pictures[places.astype(int)], points, own, chance)


def _point_loss(found: Tensor, wanted: Tensor) -> Tensor:
    """A point that the estimator did not see costs nothing."""
    wanted = torch.where(wanted.isnan(), found.detach(), wanted)
    return functional.smooth_l1_loss(_POINT_SCALE * found, _POINT_SCALE * wanted)
