"""A whole recogniser."""

import math

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ungloss.config import Settings, chosen
from ungloss.media.features import feature_widths
from ungloss.media.groups import Groups
from ungloss.nn.recognition.heads import Head
from ungloss.nn.recognition.points import PointModule
from ungloss.nn.recognition.spatial import SpatialModule
from ungloss.nn.recognition.temporal import TemporalBlock


class RecognitionNetwork(nn.Module):
    def __init__(self, settings: Settings, groups: Groups, labels: int) -> None:
        super().__init__()
        own, dropout = settings.recognizer, chosen(settings.network.dropout)
        width, self.stride = own.temporal_width, math.prod(own.pooling)
        self.front = SpatialModule(own) if own.front_end == "frames" else PointModule(feature_widths(groups), width)
        blocks, cues, joint = [], self.front.cue_widths, sum(self.front.cue_widths)
        for pool in own.pooling:
            blocks.append(TemporalBlock(cues, joint, width, pool, dropout))
            cues, joint = blocks[-1].cue_widths, width
        self.blocks = nn.ModuleList(blocks)
        self._pooling, self._standardise = own.pooling, own.standardise
        self.head = Head(width, labels, dropout)
        self.local_head = nn.Linear(width, labels) if own.front_end == "points" else None  # Sees only a moment.
        # A lone cue is all that the inter-cue head sees, so it needs no head of its own.
        self.cue_heads = nn.ModuleList(Head(cue, labels, dropout) for cue in cues if own.cue_weight and len(cues) > 1)

    def forward(self, inputs: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor | None]:
        """The frames of several clips, end to end -> every head's scores, and the points that STMC finds."""
        features, points = self.front(inputs)
        return self.scores(pad_sequence(features.split(lengths.tolist()), batch_first=True), lengths), points

    def scores(self, features: Tensor, lengths: Tensor | None = None) -> Tensor:
        """[clips, frames, features] -> [heads, clips, steps, labels] log-probabilities.

        The heads are the inter-cue one, each cue's, and for keypoints, one that names the sign under way at each step.
        Without `lengths` nothing is padded, and the cues' heads, which serve only training, are left out.
        """
        joint = (_standardised(features, lengths) if self._standardise else features).transpose(1, 2)
        cues = list(joint.split(self.front.cue_widths, 1))
        for block, pool in zip(self.blocks, self._pooling, strict=True):
            cues, joint = block(cues, joint, lengths)
            lengths = None if lengths is None else lengths // pool
        steps = joint.transpose(1, 2)
        scores = [self.head(steps, lengths)]
        if lengths is not None:
            scores += [head(cue.transpose(1, 2), lengths) for head, cue in zip(self.cue_heads, cues, strict=False)]
        scores += [self.local_head(steps)] if self.local_head else []
        return torch.stack(scores).float().log_softmax(3)


def _standardised(features: Tensor, lengths: Tensor | None) -> Tensor:
    """Each feature against its own clip. An untrained backbone's hardly vary in time, and CTC would find no hold."""
    features = features.float()
    real = torch.ones_like(features[..., :1])
    if lengths is not None:
        real = real * (torch.arange(features.shape[1], device=features.device)[:, None] < lengths[:, None, None])
    count = real.sum(1, keepdim=True)
    centred = (features - features.sum(1, keepdim=True) / count) * real
    return centred * (centred.square().sum(1, keepdim=True) / count + 1e-4).rsqrt()
