"""Finding stretches where the text has slipped against the glosses.

Long sentences have many glosses, in any language. Where lengths agree far better a line or two apart, a line was
lost or added.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_SHIFTS = (1, -1, 2, -2, 3, -3)
_LEAST_LINES = 12
_LEAST_CORRELATION = 0.5
# In standard errors. It is this high because the stretch was picked as the most suspicious of all stretches.
_LEAST_EVIDENCE = 5.0


class Slip(NamedTuple):
    first: int
    last: int
    shift: int  # The text of glosses[i] is texts[i + shift].


def find_slips(glosses: Sequence[str], texts: Sequence[str]) -> list[Slip]:
    """The clearest stretch for each shift, in order of place."""
    if len(glosses) < _LEAST_LINES:
        return []
    x, y = _scaled_lengths(glosses), _scaled_lengths(texts)
    found: list[tuple[float, Slip]] = []
    for shift in _SHIFTS:
        rows = np.arange(max(0, -shift), len(x) - max(0, shift))
        # Each line's vote is capped, so that one odd pair cannot make a stretch, and must clear a margin.
        gain = np.clip(np.abs(x[rows] - y[rows]) - np.abs(x[rows] - y[rows + shift]), -1.5, 1.5) - 0.05
        total = np.concatenate([[0], np.cumsum(gain)])
        end = int(np.argmax(total - np.minimum.accumulate(total)))
        rows = rows[int(np.argmin(total[: end + 1])) : end]
        if len(rows) >= _LEAST_LINES:
            shifted, aligned = _correlation(x[rows], y[rows + shift]), _correlation(x[rows], y[rows])
            evidence = float(np.arctanh(shifted) - np.arctanh(max(aligned, 0))) * ((len(rows) - 3) / 2) ** 0.5
            if shifted >= _LEAST_CORRELATION and evidence >= _LEAST_EVIDENCE:
                found.append((evidence, Slip(int(rows[0]), int(rows[-1]), shift)))
    slips: list[Slip] = []
    for _, slip in sorted(found, reverse=True):
        if not any(other.first <= (slip.first + slip.last) / 2 <= other.last for other in slips):
            slips.append(slip)
    return sorted(slips)


def _scaled_lengths(lines: Sequence[str]) -> NDArray[np.float64]:
    lengths = np.sqrt(np.fromiter(map(len, lines), np.float64, len(lines)))
    return np.asarray((lengths - lengths.mean()) / (lengths.std() or 1))


def _correlation(x: NDArray[np.float64], y: NDArray[np.float64]) -> float:
    x, y = x - x.mean(), y - y.mean()
    return min(0.999, max(-0.999, float((x * y).sum() / (np.sqrt((x * x).sum() * (y * y).sum()) + 1e-9))))
