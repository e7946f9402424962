"""What video and keypoints have in common: they can be read at any steady rate, a moment at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ungloss.errors import UnglossError
from ungloss.media.groups import Groups, Points

T = TypeVar("T")
Pixels = NDArray[np.uint8]  # [height, width, 3], or [frames, height, width, 3].

MAX_CLIP_SECONDS = 120  # For one sentence of a corpus. Recordings to recognise have no limit.
MIN_RATE, MAX_RATE = 1, 1000


class Span(NamedTuple):
    start: float = 0.0
    end: float = np.inf


WHOLE = Span()


class Moment(NamedTuple):
    points: Points
    picture: Pixels | None = None


class Recording(ABC):
    name: str
    groups: Groups
    rate: float  # Its own frames a second.
    seconds: float | None  # As far as its header tells.

    @abstractmethod
    def moments(self, groups: Groups, rate: float, span: Span = WHOLE, side: int = 0) -> Iterator[Moment]:
        """The points at each 1 / `rate` seconds. With a `side`, also the frames, as squares of that size."""

    def pictures(self, rate: float, span: Span, side: int) -> Iterator[Pixels]:
        raise self.no_pictures()

    def no_pictures(self) -> UnglossError:
        return UnglossError(
            f"{self.name} holds keypoints, and STMC reads video frames. Give the video, or use the pose preset."
        )

    def check_clip(self, span: Span) -> None:
        length = min(span.end, self.seconds or np.inf) - span.start
        if MAX_CLIP_SECONDS < length < np.inf:
            raise self._too_long()

    def clip(self, frames: Iterable[T], rate: float, span: Span) -> list[T]:
        """All the frames of one sentence."""
        self.check_clip(span)
        most = int(MAX_CLIP_SECONDS * rate) + 1
        if len(listed := list(islice(frames, most + 1))) > most:
            raise self._too_long()
        return listed

    def _too_long(self) -> UnglossError:
        return UnglossError(
            f"{self.name}: a sentence is over the limit of {MAX_CLIP_SECONDS} seconds. "
            "Give each sentence's start and end, in seconds."
        )


def clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def check_rate(rate: float, name: str) -> float:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise UnglossError(f"{name}: its frame rate is {rate:g}. Give one from {MIN_RATE} to {MAX_RATE} a second.")
    return rate


def frame_count(frames: float, own_rate: float, rate: float) -> int:
    """How many frames at `rate` cover those at another."""
    return int(np.ceil((frames - 0.5) * rate / own_rate))


def interpolate(points: Points, places: NDArray[Any]) -> Points:
    """The points between frames. Beside a missing point, the nearer frame counts alone."""
    places = places.clip(0, len(points) - 1)
    before = places.astype(int)
    share = (places - before).astype(np.float32)[:, None, None]
    first, second = points[before], points[np.minimum(before + 1, len(points) - 1)]
    mixed = first + share * (second - first)
    return np.where(np.isnan(mixed), np.where(share < 0.5, first, second), mixed)
