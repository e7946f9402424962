"""Cutting a stream into stretches of signing, without holding more than one."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ungloss.media.groups import Points
from ungloss.media.recording import Moment
from ungloss.media.skeleton import Skeleton

MARGIN_SECONDS = 0.3  # Of stillness, kept on each side of a stretch.

_LEAST_MOVE = 0.1  # In shoulder widths.
_LEAST_SHARE = 0.1  # Of the hands' points that must move.
_FEWEST_MOVES = 2  # One alone is a cut in the film, or a slow drift.


class Stretch(NamedTuple):
    first: int  # The number of its first frame.
    moments: list[Moment]


class Motion:
    """Tells when the hands have left the place where they last were. Unlike speed, that is blind to jitter."""

    def __init__(self, skeleton: Skeleton) -> None:
        self._skeleton = skeleton
        self._recent: deque[Points] = deque(maxlen=3)
        self._place = np.full((len(skeleton.hands), 2), np.nan, np.float32)
        self._body: tuple[Points, float] | None = None  # The shoulders' centre and width, as last seen.

    def move(self, points: Points) -> float:
        """How far they went, or 0."""
        hands, seen = points[self._skeleton.hands,], points[np.isfinite(points[:, 0])]
        if self._skeleton.has_shoulders:
            left, right = points[self._skeleton.anchor,]
            if (width := np.hypot(*(left - right))) > 0:
                if self._body is None:  # Places so far were not measured from the shoulders.
                    self._recent.clear()
                    self._place[:] = np.nan
                self._body = (left + right) / 2, width
        if self._body:
            centre, size = self._body
            hands = hands - centre
        else:
            size = np.hypot(*np.ptp(seen, axis=0)) / 2 if len(seen) else 0
        self._recent.append(hands)
        hands = np.median(self._recent, axis=0)  # A point that is wrong or there for one frame does not count.
        self._place = np.where(np.isnan(self._place), hands, self._place)
        distances = np.hypot(*(hands - self._place).T)
        distances = distances[np.isfinite(distances)]
        if not (size > 0 and len(distances) and np.mean(distances > _LEAST_MOVE * size) >= _LEAST_SHARE):
            return 0.0
        self._place = np.where(np.isnan(hands), self._place, hands)
        return float(distances.mean() / size)


def longest_stillness(points: Points, skeleton: Skeleton) -> int:
    """The most frames between two moves of a clip."""
    moves = np.flatnonzero(list(map(Motion(skeleton).move, points)))
    return int(np.diff(moves).max(initial=0))


def cut_at_pauses(
    moments: Iterable[Moment], skeleton: Skeleton, rate: float, pause: float, longest: float
) -> Iterator[Stretch]:
    """Signing that goes on for `longest` seconds is cut where it is slowest."""
    motion, margin, pause_frames = Motion(skeleton), round(MARGIN_SECONDS * rate), max(pause * rate, 1)
    held: list[Moment] = []
    moves: list[float] = []
    first = still = 0

    def take(count: int) -> Iterator[Stretch]:
        nonlocal first
        present = [place for place, moment in enumerate(held[:count]) if np.isfinite(moment.points).any()]
        if np.count_nonzero(moves[:count]) >= _FEWEST_MOVES:
            yield Stretch(first + present[0], held[present[0] : present[-1] + 1])
        first += len(held[:count])
        del held[:count], moves[:count]

    for moment in moments:
        held.append(moment)
        moves.append(motion.move(moment.points))
        still = 0 if moves[-1] else still + 1
        if still >= pause_frames:
            # The end of a stretch keeps its margin. In a pause, only the next one's is held, and the filter's lag.
            yield from take(len(held) - still + margin if any(moves) else max(len(held) - margin - 1, 0))
        elif len(held) >= longest * rate:
            half = len(held) // 2
            yield from take(half + 1 + int(np.convolve(moves[half:], np.ones(3), "valid").argmin()))
    yield from take(len(held))
