"""Named groups of keypoints: which of them a recogniser reads, and where a file has them."""

import re
from collections.abc import Sequence

import msgspec
import numpy as np
from numpy.typing import NDArray

from ungloss.errors import UnglossError

Points = NDArray[np.float32]  # [frames, points, 2], or [points, 2] for one frame. NaN is missing.

MAX_POINTS = 2000


class Group(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    points: tuple[str, ...]


Groups = tuple[Group, ...]


def numbered(name: str, count: int) -> Group:
    return Group(name, tuple(map(str, range(count))))


def _both(*parts: str) -> list[str]:
    return [f"{side}_{part}" for part in parts for side in ("LEFT", "RIGHT")]


_HEAD = [f"{side}_EYE{part}" for side in ("LEFT", "RIGHT") for part in ("_INNER", "", "_OUTER")]
_BODY = (
    *("NOSE", *_HEAD, *_both("EAR"), "MOUTH_LEFT", "MOUTH_RIGHT"),
    *_both("SHOULDER", "ELBOW", "WRIST", "PINKY", "INDEX", "THUMB", "HIP", "KNEE", "ANKLE", "HEEL", "FOOT_INDEX"),
)
_FINGERS = ("INDEX_FINGER", "MIDDLE_FINGER", "RING_FINGER", "PINKY")
_HAND = (
    *("WRIST", "THUMB_CMC", "THUMB_MCP", "THUMB_IP", "THUMB_TIP"),
    *(f"{finger}_{joint}" for finger in _FINGERS for joint in ("MCP", "PIP", "DIP", "TIP")),
)
# MediaPipe's points as pose-format names them. They are spelt out so that keypoint files need no MediaPipe.
HOLISTIC = (
    Group("POSE_LANDMARKS", _BODY),
    numbered("FACE_LANDMARKS", 468),
    Group("LEFT_HAND_LANDMARKS", _HAND),
    Group("RIGHT_HAND_LANDMARKS", _HAND),
    Group("POSE_WORLD_LANDMARKS", _BODY),
)
UPPER_BODY = Group("POSE_LANDMARKS", ("NOSE", *_both("SHOULDER", "ELBOW", "WRIST")))

# In MediaPipe's face mesh: the lips, the eyelids, the brows and the chin.
_EXPRESSIVE = tuple(map(str, (61, 37, 0, 267, 291, 17, 13, 14, 159, 145, 386, 374, 70, 107, 336, 300, 152)))
_MOST_FACE_POINTS = 24
_UPPER_BODY = re.compile("nose|neck|shoulder|elbow|wrist", re.IGNORECASE)


def useful_groups(groups: Groups) -> Groups:
    """Without legs, points in metres, or most of a dense face: they cost time, and say little of a sign."""
    kept = []
    for group in groups:
        name, points = group.name.lower(), group.points
        if "world" in name or not points:
            continue
        if "face" in name and len(points) > _MOST_FACE_POINTS:
            spread = points[:: -(-len(points) // _MOST_FACE_POINTS)]
            points = _EXPRESSIVE if set(_EXPRESSIVE) <= set(points) else spread
        elif ("pose" in name or "body" in name) and not any("hand" in point.lower() for point in points):
            points = tuple(filter(_UPPER_BODY.search, points)) or points
        kept.append(Group(group.name, points))
    return tuple(kept)


def point_names(groups: Groups) -> list[tuple[str, str]]:
    return [(group.name, point) for group in groups for point in group.points]


def columns(wanted: Groups, given: Groups, source: str) -> list[int]:
    """The place of each wanted point among the given ones."""
    if wanted == given:  # Also right where a file repeats a name.
        return list(range(len(point_names(given))))
    places = {name: place for place, name in enumerate(point_names(given))}
    if missing := [name for name in point_names(wanted) if name not in places]:
        raise mismatch(wanted, f"{describe(given)}, without {' '.join(missing[0])}", source)
    return [places[name] for name in point_names(wanted)]


def mismatch(wanted: Groups, given: str, source: str) -> UnglossError:
    return UnglossError(
        f"{source}: its points do not match the recogniser's. It gives {given}; the recogniser reads "
        f"{describe(wanted)}. Give points made in the same way as its training data, or train one on points like these."
    )


def describe(groups: Sequence[Group]) -> str:
    return ", ".join(f"{group.name} ({len(group.points)})" for group in groups)
