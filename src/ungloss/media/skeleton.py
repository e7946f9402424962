"""Taking the signer's place and size in the frame out of their points."""

import warnings
from collections.abc import Sequence

import msgspec
import numpy as np

from ungloss.media.groups import Groups, Points, point_names

_SHOULDERS_IN_REACH = 0.5  # About how wide shoulders are, against the distance from the face to a lowered hand.


class Skeleton(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A recogniser's points, and the parts that they play. Numbers count through all groups."""

    groups: Groups
    anchor: tuple[int, ...]  # The two shoulders, or else the one point that moves least.
    hands: tuple[int, ...]  # Those whose movement is signing.

    @property
    def has_shoulders(self) -> bool:
        return len(self.anchor) == 2

    def normalised(self, points: Points) -> Points:
        """A clip's points in shoulder widths from the anchor's usual place."""
        anchors = _seen(points[:, self.anchor])
        everything = _seen(points.reshape(-1, 1, 2))[:, 0]
        if not len(everything):
            return points
        centre = np.median(anchors.mean(1) if len(anchors) else everything, axis=0)
        size = np.median(np.hypot(*(anchors[:, 0] - anchors[:, -1]).T)) if len(anchors) else 0
        size = size or _SHOULDERS_IN_REACH * np.percentile(np.hypot(*(everything - centre).T), 97)
        return np.asarray((points - centre) / (size or 1), np.float32)


def find_skeleton(groups: Groups, clips: Sequence[Points]) -> Skeleton:
    names = [" ".join(name).lower() for name in point_names(groups)]
    shoulders = tuple(place for place, name in enumerate(names) if "shoulder" in name)
    hands = tuple(place for place, name in enumerate(names) if "hand" in name or "wrist" in name)
    return Skeleton(groups, shoulders if len(shoulders) == 2 else (_steadiest(clips),), hands or (*range(len(names)),))


def _steadiest(clips: Sequence[Points]) -> int:
    seen = np.mean([np.isfinite(clip[..., 0]).mean(0) for clip in clips], axis=0)
    with warnings.catch_warnings(action="ignore"):  # A point may be missing throughout.
        movement = np.nanmean([np.nanstd(clip, axis=0).sum(1) for clip in clips], axis=0)
    return int(np.where(seen >= 0.9 * seen.max(), movement, np.inf).argmin())


def _seen(rows: Points) -> Points:
    return np.asarray(rows[np.isfinite(rows).all((1, 2))])
