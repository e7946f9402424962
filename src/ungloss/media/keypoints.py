"""Keypoints that exist already: `.pose` files, `.npy` files and arrays."""

import struct
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ungloss.errors import UnglossError, require_extra
from ungloss.media.groups import HOLISTIC, MAX_POINTS, Group, Groups, Points, columns, mismatch, numbered, point_names
from ungloss.media.recording import WHOLE, Moment, Recording, Span, check_rate, frame_count, interpolate

_SECONDS_AT_ONCE = 10
_LEAST_CONFIDENCE = 0.2  # Below it, estimators mostly guess at points outside the frame.
_LARGEST_COORDINATE = 1e9


class Keypoints(Recording):
    def __init__(self, name: str, groups: Groups, rate: float, frames: int) -> None:
        self.name, self.groups, self.rate, self.frames = name, groups, check_rate(rate, name), frames
        self.seconds = frames / rate
        if not 0 < len(point_names(groups)) <= MAX_POINTS:
            raise UnglossError(f"{name} has {len(point_names(groups)):,} points a frame. Give 1 to {MAX_POINTS:,}.")

    @abstractmethod
    def _read(self, first: int, end: int) -> NDArray[Any]:
        """[frames, points, 2]"""

    def _columns(self, groups: Groups) -> list[int]:
        return columns(groups, self.groups, self.name)

    def chunks(self, groups: Groups, rate: float, span: Span = WHOLE) -> Iterator[Points]:
        wanted = self._columns(groups)
        start, end = span.start * self.rate, min(span.end * self.rate, self.frames)
        count, at_once = frame_count(end - start, self.rate, rate), int(_SECONDS_AT_ONCE * rate)
        for done in range(0, count, at_once):
            places = start + np.arange(done, min(done + at_once, count)) * self.rate / rate
            first = int(places[0])
            points = self._read(first, min(int(places[-1]) + 2, self.frames))[:, wanted].astype(np.float64)
            points[~(abs(points) < _LARGEST_COORDINATE).all(2)] = np.nan
            yield interpolate(points.astype(np.float32), places - first)

    def moments(self, groups: Groups, rate: float, span: Span = WHOLE, side: int = 0) -> Iterator[Moment]:
        if side:
            raise self.no_pictures()
        self._columns(groups)  # A mismatch is told at once, as for video, and not at the first read.
        return (Moment(points) for chunk in self.chunks(groups, rate, span) for points in chunk)


class PointArray(Keypoints):
    """Its points have no names, so they are matched by their number."""

    def __init__(self, load: Callable[[], NDArray[Any]], name: str, rate: float, sizes: Sequence[int] = ()) -> None:
        self._load, array = load, load()  # Held open, a corpus's files would be more than a process may have.
        if array.ndim != 3 or not 2 <= array.shape[2] <= 4 or array.dtype.kind not in "fiu":
            raise UnglossError(
                f"{name} has the shape {array.shape} and the type {array.dtype}. Give numbers in the shape "
                "(frames, points, 2), with x and y first, and NaN where a point is missing."
            )
        self._count = array.shape[1]
        sizes = sizes if sum(sizes) == array.shape[1] else [min(array.shape[1], MAX_POINTS + 1)]
        groups = tuple(numbered(f"points{number}", size) for number, size in enumerate(sizes, 1))
        super().__init__(name, groups, rate, len(array))

    def _columns(self, groups: Groups) -> list[int]:
        for meant in (groups, HOLISTIC, HOLISTIC[:-1]):
            if len(point_names(meant)) == self._count:
                with suppress(UnglossError):
                    return columns(groups, meant, self.name)
        raise mismatch(groups, f"{self._count} points a frame", self.name)

    def _read(self, first: int, end: int) -> NDArray[Any]:
        points = self._load()[first:end, :, :2]
        return np.where(points.any(2, keepdims=True), points, np.nan)  # Many tools write zeros for a missing point.


def map_npy(path: Path) -> NDArray[Any]:
    """It never unpickles, and reads only what is looked at."""
    try:
        array: NDArray[Any] = np.lib.format.open_memmap(path, mode="r")  # type: ignore[no-untyped-call]
    except (ValueError, EOFError, OverflowError, SyntaxError, TokenError) as error:  # Its header is Python.
        raise UnglossError(
            f"{path} is damaged, or is not a NumPy array of numbers ({error}). Save it again."
        ) from error
    return array


class PoseFile(Keypoints):
    """The first person of a `.pose` file."""

    def __init__(self, path: Path) -> None:
        require_extra("video", "pose_format")
        from pose_format import Pose, PoseHeader
        from pose_format.pose_body import EmptyPoseBody
        from pose_format.utils.reader import BytesIOReader

        self._path, self._whole = path, None
        try:
            with path.open("rb") as file:
                header = PoseHeader.read(reader := BytesIOReader(file))
                if header.version:
                    body = EmptyPoseBody.read(header, reader)
                else:  # The first version's frames differ in size, so it can only be read whole.
                    body = self._whole = Pose.read(path.read_bytes()).body
        except (struct.error, ValueError, TypeError, EOFError, NotImplementedError, ArithmeticError) as error:
            raise self._damaged(str(error)) from error
        if body.data.ndim != 4 or body.data.shape[3] < 2 or not body.data.shape[1]:
            raise self._damaged("it has no person with x and y")
        if reader.read_offset > path.stat().st_size:
            raise self._damaged("it is cut short")
        confidences_at = reader.read_offset - 4 * body.confidence.size
        self._tables = (confidences_at - 4 * body.data.size, body.data.shape), (confidences_at, body.confidence.shape)
        self.size = header.dimensions.width, header.dimensions.height
        groups = tuple(Group(part.name, tuple(part.points)) for part in header.components)
        super().__init__(str(path), groups, float(body.fps), len(body.data))

    def _read(self, first: int, end: int) -> NDArray[Any]:
        # pose-format can read a range of frames too, but in a file of few points it loses its place.
        tables = (
            (np.memmap(self._path, "<f4", "r", offset, shape) for offset, shape in self._tables)
            if self._whole is None
            else map(np.ma.getdata, (self._whole.data, self._whole.confidence))
        )
        return trusted(*(table[first:end, 0] for table in tables))

    def _damaged(self, cause: str) -> UnglossError:
        return UnglossError(f"{self._path} is damaged, or is not a .pose file ({cause}). Copy or extract it again.")


def trusted(points: NDArray[Any], confidence: NDArray[Any]) -> Points:
    return np.where(confidence[..., None] >= _LEAST_CONFIDENCE, points[..., :2], np.nan).astype(np.float32)
