"""From a path or an array to a recording."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ungloss.errors import UnglossError, require_extra
from ungloss.files import StrPath
from ungloss.media.keypoints import PointArray, PoseFile, map_npy
from ungloss.media.recording import Recording
from ungloss.media.video import FrameArray, FrameFolder

Media = StrPath | NDArray[Any]


def open_media(media: Media, rate: float, array_groups: Sequence[int] = ()) -> Recording:
    """`rate` is for what states none of its own: arrays, and folders of frames."""
    if not isinstance(media, str | os.PathLike):
        array = np.asarray(media)
        if array.ndim == 4:
            return FrameArray(array, "The array", rate)
        return PointArray(lambda: array, "The array", rate, array_groups)
    path = Path(media)
    if path.is_dir():
        return FrameFolder(path, rate)
    if not path.is_file():
        raise UnglossError(f"There is no file {path}. Give a video, a folder of frames, a .pose or a .npy file.")
    if path.suffix.lower() == ".npy":
        return PointArray(lambda: map_npy(path), str(path), rate, array_groups)
    if path.suffix.lower() == ".pose":
        return PoseFile(path)
    require_extra("video", "av")
    from ungloss.media.video_file import VideoFile

    return VideoFile(path)
