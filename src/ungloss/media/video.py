"""Moving pictures as upright RGB frames at a steady rate, whatever holds them."""

import re
import warnings
from abc import abstractmethod
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np

from ungloss.errors import UnglossError, require_extra
from ungloss.media import RECORDING_SUFFIXES
from ungloss.media.groups import HOLISTIC, Groups, columns
from ungloss.media.holistic import Landmarks, track
from ungloss.media.keypoints import trusted
from ungloss.media.recording import WHOLE, Moment, Pixels, Recording, Span, check_rate

Timed = Iterator[tuple[float, Callable[[], Pixels]]]  # A frame is converted only if it is used.

MAX_SIDE = 4096
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".webp")

_LONGEST_GAP = 600  # Seconds between two frames.
_MOST_THUMBNAILS = 10  # For each recording in a folder. More pictures than that are frames.


class Video(Recording):
    groups = HOLISTIC
    size: tuple[int, int]  # Width and height, as a player shows it.

    @abstractmethod
    def _timed(self, start: float) -> Timed:
        """Its own frames in order, from `start` or before."""

    def frames(self, rate: float, span: Span = WHOLE) -> Iterator[Pixels]:
        """The frame nearest to each 1 / `rate` seconds."""
        done = 0
        for until, frame in self._nearest_until(span.start):
            while (time := span.start + done / rate) < until:
                if time >= span.end - 0.5 / self.rate:
                    return
                yield frame()
                done += 1

    def _nearest_until(self, start: float) -> Timed:
        previous, before = None, start
        for time, frame in self._timed(start):
            if time - before > _LONGEST_GAP:
                raise self.damaged(f"it has no frame for over {_LONGEST_GAP // 60} minutes")
            if previous:
                yield (before + time) / 2, previous
            previous, before = cache(frame), time
        if previous:
            yield before + 0.5 / self.rate, previous

    def landmarks(self, rate: float, span: Span = WHOLE) -> Iterator[tuple[Pixels, Landmarks]]:
        return track(self.frames(rate, span), self.size)

    def moments(self, groups: Groups, rate: float, span: Span = WHOLE, side: int = 0) -> Iterator[Moment]:
        wanted = columns(groups, self.groups, self.name)
        return (
            Moment(trusted(found[wanted], found[wanted, 3]), _square(frame, side) if side else None)
            for frame, found in self.landmarks(rate, span)
        )

    def pictures(self, rate: float, span: Span, side: int) -> Iterator[Pixels]:
        return (_square(frame, side) for frame in self.frames(rate, span))

    def checked(self, width: int, height: int) -> tuple[int, int]:
        if max(width, height) > MAX_SIDE:
            raise self.too_large(f"{width}×{height}")
        return width, height

    def too_large(self, size: str) -> UnglossError:
        return UnglossError(
            f"{self.name}: its frame size ({size}) is over the limit of {MAX_SIDE} pixels a side. Scale it down."
        )

    def damaged(self, cause: str) -> UnglossError:
        return UnglossError(f"{self.name} is damaged, or is not a video ({cause}). Copy it again, or save it as MP4.")


class FrameArray(Video):
    def __init__(self, frames: Pixels, name: str, rate: float) -> None:
        if frames.dtype != np.uint8 or frames.shape[3] != 3 or not frames.size:
            raise UnglossError(
                f"{name} has the shape {frames.shape} and the type {frames.dtype}. Give RGB frames as uint8 in the "
                "shape (frames, height, width, 3), or points in the shape (frames, points, 2)."
            )
        self._frames, self.name, self.rate = frames, name, check_rate(rate, name)
        self.size, self.seconds = self.checked(frames.shape[2], frames.shape[1]), len(frames) / rate

    def _timed(self, start: float) -> Timed:
        return ((place / self.rate, partial(np.array, frame, order="C")) for place, frame in enumerate(self._frames))


class FrameFolder(Video):
    def __init__(self, folder: Path, rate: float) -> None:
        if recordings := recording_files(folder):
            raise UnglossError(
                f"{folder} is a folder of recordings, not of frames. Name one of them, or give `ungloss recognize` "
                f"all of them as {folder / '*'}{recordings[0].suffix}"
            )
        require_extra("video", "PIL")
        self.name, self.rate = str(folder), check_rate(rate, str(folder))
        self._files = frame_files(folder)
        if not self._files:
            raise UnglossError(f"{folder} holds no frames ({', '.join(IMAGE_SUFFIXES)}). Name a video or its frames.")
        self.size, self.seconds = self._read(self._files[0]).shape[1::-1], len(self._files) / rate  # type: ignore[assignment]

    def _timed(self, start: float) -> Timed:
        places = range(max(int(start * self.rate), 0), len(self._files))
        return ((place / self.rate, partial(self._same_size, self._files[place])) for place in places)

    def _same_size(self, file: Path) -> Pixels:
        if (frame := self._read(file)).shape[1::-1] != self.size:
            raise UnglossError(f"{file} differs in size from {self._files[0].name}. Keep one video in each folder.")
        return frame

    def _read(self, file: Path) -> Pixels:
        from PIL import Image, ImageOps

        try:
            with warnings.catch_warnings(action="ignore"), Image.open(file) as image:
                self.checked(*image.size)
                return np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
        except Image.DecompressionBombError as error:
            raise self.too_large(file.name) from error
        except (OSError, SyntaxError) as error:
            raise UnglossError(f"{file} is damaged, or is not a picture. Copy it again, or remove it.") from error


def frame_files(folder: Path) -> list[Path]:
    """In the order of their numbers, so that 2.png comes before 10.png."""
    files = [file for file in folder.iterdir() if file.suffix.lower() in IMAGE_SUFFIXES and file.name[0] != "."]
    return sorted(files, key=lambda file: re.sub("[0-9]+", lambda digits: digits[0].zfill(20), file.name))


def recording_files(folder: Path) -> list[Path]:
    """Empty for a folder of frames, even if the video that they came from lies among them."""
    files = sorted(file for file in folder.iterdir() if file.suffix.lower() in RECORDING_SUFFIXES)
    return files if files and len(frame_files(folder)) <= _MOST_THUMBNAILS * len(files) else []


def _square(frame: Pixels, side: int) -> Pixels:
    from PIL import Image

    return np.asarray(Image.fromarray(frame).resize((side, side), Image.Resampling.BILINEAR))
