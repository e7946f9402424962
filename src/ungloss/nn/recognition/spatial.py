"""The spatial multi-cue module of STMC: features of the whole frame, the hands, the face and the pose."""

import math

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from ungloss.config import RecognizerSettings
from ungloss.media.groups import UPPER_BODY
from ungloss.nn.recognition.backbones import build_backbone

_NOSE, *_WRISTS = map(UPPER_BODY.points.index, ("NOSE", "LEFT_WRIST", "RIGHT_WRIST"))
_HAND_SHARE, _FACE_SHARE = 24 / 56, 16 / 56  # Of a map's side.
_IMAGENET = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)  # The mean and the spread of each colour.
_MOST_KEPT_ON_CPU = 32 * 64 * 224**2  # Frames × backbone width × pixels: about 2 GB of activations.


class SpatialModule(nn.Module):
    colour_mean: Tensor
    colour_spread: Tensor

    def __init__(self, settings: RecognizerSettings) -> None:
        super().__init__()
        self.backbone = build_backbone(settings.backbone, settings.backbone_width)
        fine, coarse, last = self.backbone.widths
        width, points = 4 * settings.backbone_width, len(UPPER_BODY.points)
        self.cue_widths = [last, 2 * width, width, width]
        self.heat_maps = nn.Sequential(
            *(nn.ConvTranspose2d(coarse, width, 4, 2, 1), nn.ReLU()),
            *(nn.ConvTranspose2d(width, width, 4, 2, 1), nn.ReLU()),
            nn.Conv2d(width, points, 1),
        )
        self.hands, self.face = (
            nn.Sequential(nn.Conv2d(fine, width, 3, 2, 1), nn.ReLU(), nn.Conv2d(width, width, 3, 1, 1), nn.ReLU())
            for _ in range(2)
        )
        self.pose = nn.Sequential(nn.Linear(2 * points, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU())
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d) and layer is not self.heat_maps[-1]:
                nn.init.kaiming_normal_(layer.weight)  # With PyTorch's smaller default, VGG's signal fades away.
        for name, values in zip(("colour_mean", "colour_spread"), _IMAGENET, strict=True):
            self.register_buffer(name, torch.tensor(values), persistent=False)
        self._side = settings.image_size // 4
        self._most_frames = max(_MOST_KEPT_ON_CPU // (settings.backbone_width * settings.image_size**2), 2)

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        """[frames, size, size, 3] bytes -> [frames, features], and [frames, 7, 2] points as shares of the size."""
        if not (self.training and frames.is_cpu and len(frames) > self._most_frames):
            return self._cues(frames)
        # A full-size batch would keep over 10 GB for the backward pass, so it is computed again there, in parts.
        count = math.ceil(len(frames) / self._most_frames)
        parts = [torch.arange(first, len(frames), count) for first in range(count)]  # Alike, for batch normalisation.
        features, points = zip(*(checkpoint(self._cues, frames[at], use_reentrant=False) for at in parts), strict=True)
        order = torch.cat(parts).argsort()
        return torch.cat(features)[order], torch.cat(points)[order]

    def _cues(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        colours = (frames.float() - self.colour_mean) / self.colour_spread
        fine, coarse, last = self.backbone(colours.permute(0, 3, 1, 2))
        points = soft_argmax(self.heat_maps(coarse).float(), self._side)
        centres = points.detach()
        hands = [self.hands(crop(fine, centres[:, wrist], self._side, _HAND_SHARE)) for wrist in _WRISTS]
        face = self.face(crop(fine, centres[:, _NOSE], self._side, _FACE_SHARE))
        pooled = [maps.mean((2, 3)) for maps in (last, *hands, face)]
        return torch.cat([*pooled, self.pose(4 * points.flatten(1) - 2)], 1), points


def soft_argmax(maps: Tensor, side: int) -> Tensor:
    """[frames, points, side, side] -> [frames, points, 2]: the expected x and y, from 0 to 1."""
    shares = maps.flatten(2).softmax(2).view_as(maps)
    places = (torch.arange(side, device=maps.device) + 0.5) / side
    return torch.stack([(shares.sum(2) * places).sum(2), (shares.sum(3) * places).sum(2)], 2)


def crop(maps: Tensor, centres: Tensor, side: int, share: float) -> Tensor:
    """Squares around the centres, kept within the map. Interpolating, unlike rounding, is alike in any runtime."""
    size = round(side * share)
    corners = (centres * side - size / 2).clamp(0, side - size)
    wanted = corners[..., None] + torch.arange(size, device=maps.device)  # [frames, 2, size]
    weights = (1 - (wanted[..., None] - torch.arange(side, device=maps.device)).abs()).relu()
    return torch.einsum("nyh,nchw,nxw->ncyx", weights[:, 1], maps, weights[:, 0])
