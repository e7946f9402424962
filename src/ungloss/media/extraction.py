"""From video to `.pose` files: on request, and into the cache that training keeps."""

import hashlib
import os
import shutil
import struct
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ungloss.config import RecognizerSettings
from ungloss.errors import UnglossError, require_extra
from ungloss.files import StrPath, atomic_path, refuse_same_file
from ungloss.media.groups import HOLISTIC, columns, useful_groups
from ungloss.media.holistic import Landmarks
from ungloss.media.keypoints import PoseFile
from ungloss.media.opening import open_media
from ungloss.media.recording import Span
from ungloss.media.video import Video, frame_files
from ungloss.progress import Progress, note

_CACHE_VERSION = 1  # Raise it when extraction changes.
_HIGHEST_CACHED_RATE = 30


@dataclass(frozen=True)
class Extraction:
    frames: int
    frames_with_person: int
    fps: float


def pose(video: StrPath, output: StrPath, *, fps: float | None = None) -> Extraction:
    """Write MediaPipe Holistic's points for every frame as a `.pose` file. `fps` is the rate of a folder of frames."""
    if Path(output).suffix.lower() != ".pose":
        raise UnglossError(f"{output}: keypoints are written as a .pose file. End the name in .pose.")
    refuse_same_file(video, output)
    source = open_media(video, RecognizerSettings().source_rate if fps is None else fps)
    if not isinstance(source, Video):
        raise UnglossError(f"{video} holds keypoints already. Give a video, or a folder of frames.")
    require_extra("video")
    from pose_format.utils.holistic import holistic_components

    with_person = 0

    def landmarks(video: Video) -> Iterator[Landmarks]:
        nonlocal with_person
        with Progress("Finding points", round(video.seconds * video.rate) if video.seconds else None, "frame") as bar:
            for _, found in video.landmarks(video.rate):
                with_person += bool(found[:, 3].any())
                bar.advance()
                yield found

    frames = _write(Path(output), holistic_components(), source.size, source.rate, landmarks(source))
    if not with_person:
        note(f"Nobody was found in {video}: every point in {output} is marked as missing.")
    return Extraction(frames, with_person, source.rate)


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "ungloss", "points")


def kept_points(video: Video, span: Span) -> PoseFile:
    """The useful points of a stretch of video, extracted only if no earlier run has done so."""
    source, rate = Path(video.name).resolve(), min(video.rate, _HIGHEST_CACHED_RATE)
    states = [file.stat() for file in (frame_files(source) if source.is_dir() else [source])]
    key = repr((_CACHE_VERSION, str(source), [(state.st_size, state.st_mtime_ns) for state in states], span, rate))
    path = cache_folder() / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.pose"
    if not path.is_file():
        require_extra("video")
        from pose_format.pose_header import PoseHeaderComponent

        groups = useful_groups(HOLISTIC)
        wanted = columns(groups, HOLISTIC, video.name)
        landmarks = video.clip((found[wanted] for _, found in video.landmarks(rate, span)), rate, span)
        parts = [PoseHeaderComponent(group.name, list(group.points), [], [], "XYZC") for group in groups]
        _write(path, parts, video.size, rate, landmarks)
    return PoseFile(path)


def _write(path: Path, parts: list[Any], size: tuple[int, int], rate: float, frames: Iterable[Landmarks]) -> int:
    """pose-format writes a body only from memory, at 0.8 GB an hour. This streams the same bytes."""
    from pose_format.pose_header import VERSION, PoseHeader, PoseHeaderDimensions

    body = struct.Struct("<fIH")  # The rate, the frames and the people. All points follow, and then all confidences.
    with (
        atomic_path(path) as temporary,
        temporary.open("wb") as file,
        tempfile.TemporaryFile(dir=temporary.parent) as confidences,
    ):
        PoseHeader(VERSION, PoseHeaderDimensions(*size), parts).write(file)
        body_start, count = file.tell(), 0
        file.seek(body_start + body.size)
        for landmarks in frames:
            file.write(landmarks[:, :3].astype("<f4").tobytes())
            confidences.write(landmarks[:, 3].astype("<f4").tobytes())
            count += 1
        confidences.seek(0)
        shutil.copyfileobj(confidences, file)
        file.seek(body_start)
        file.write(body.pack(rate, count, 1))
    return count
