"""What the keypoint network reads of each frame."""

import warnings

import numpy as np

from ungloss.media.groups import Groups, Points


def feature_widths(groups: Groups) -> list[int]:
    return [_features(np.zeros((1, len(group.points), 2), np.float32)).shape[1] for group in groups]


def point_features(points: Points, groups: Groups) -> Points:
    """Normalised points -> [frames, features], one group after another. What rests on a missing point is NaN."""
    ends = np.cumsum([len(group.points) for group in groups])
    return np.concatenate([_features(part) for part in np.split(points, ends[:-1], axis=1)], axis=1)


def mean_and_spread(rows: Points) -> tuple[Points, Points]:
    """Of each column's values that are there: 0 and 1 where none is."""
    with warnings.catch_warnings(action="ignore"):
        return np.nan_to_num(np.nanmean(rows, axis=0)), np.nan_to_num(np.nanstd(rows, axis=0), nan=1)


def _features(points: Points) -> Points:
    seen = np.isfinite(points[..., :1])
    parts = [seen, points, np.diff(points, axis=0, prepend=points[:1])]
    if points.shape[1] > 1:
        centre = np.where(seen, points, 0).sum(1, keepdims=True) / np.maximum(seen.sum(1, keepdims=True), 1)
        # Estimators list a limb's joints in order, so these directions are mostly those of bones, at any size.
        bones = np.diff(points, axis=1)
        parts += [points - centre, bones / (np.hypot(bones[..., :1], bones[..., 1:]) + 0.01)]
    return np.concatenate([part.reshape(len(points), -1) for part in parts], axis=1, dtype=np.float32)
