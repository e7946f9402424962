"""Where the signs of the training clips begin and end, by a small hidden Markov model.

CTC alone is free to write a gloss anywhere in its clip, and on few clips it does. This model is too simple to learn
a sentence by heart: it can only put like signs on like movements.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ungloss.media.features import mean_and_spread
from ungloss.media.groups import Points
from ungloss.training.recognition.clips import Clip

Table = NDArray[np.float64]

_RATE = 15
_PARTS = 4  # Of a sign, each with a usual place and speed.
_REST, _RISING, _FALLING = _SHARED = range(3)  # The states before and after every sentence.
_ROUNDS = 10
_MOST_DIMENSIONS = 12
_FARTHEST = 5  # In shoulder widths.
_DOUBT = 3  # A state's mean starts from this many frames of the average, or a rare sign would fit anything.


def find_borders(clips: Sequence[Clip], hands: Sequence[int]) -> list[Table]:
    """For each clip, the seconds at which its signs begin, and at which the last one ends."""
    numbers: dict[str, int] = {}
    chains, frames = [], _described([clip.points_at(_RATE)[:, hands] for clip in clips])
    for clip in clips:
        firsts = np.array([len(_SHARED) + _PARTS * numbers.setdefault(gloss, len(numbers)) for gloss in clip.glosses])
        chains.append(np.array([_REST, _RISING, *(firsts[:, None] + np.arange(_PARTS)).ravel(), _FALLING, _REST]))
    paths = [_even_path(len(own), len(chain)) for own, chain in zip(frames, chains, strict=True)]
    every = np.concatenate(frames)
    for _ in range(_ROUNDS):
        states = np.concatenate([chain[path] for chain, path in zip(chains, paths, strict=True)])
        sums = np.zeros((len(_SHARED) + _PARTS * len(numbers), every.shape[1]))
        np.add.at(sums, states, every)
        means = sums / (np.bincount(states, minlength=len(sums))[:, None] + _DOUBT)
        spread = (every - means[states]).std(0) + 1e-3
        paths = [
            _best_path(own / spread, means[chain] / spread) if len(own) >= len(chain) - 2 else path
            for own, chain, path in zip(frames, chains, paths, strict=True)
        ]
    return [
        (np.searchsorted(path, np.arange(2, len(chain) - 1, _PARTS)) - 0.5).clip(0) / _RATE
        for path, chain in zip(paths, chains, strict=True)
    ]


def _described(clips: list[Points]) -> list[Table]:
    """Each frame's place and speed along the main directions in which the hands vary."""
    every = np.concatenate(clips).reshape(sum(map(len, clips)), -1)
    centred = np.nan_to_num(every - mean_and_spread(every)[0]).clip(-_FARTHEST, _FARTHEST)
    directions = np.linalg.eigh(centred.T @ centred)[1][:, -_MOST_DIMENSIONS // 2 :]
    places = np.split((centred @ directions).astype(np.float64), np.cumsum([len(clip) for clip in clips[:-1]]))
    return [np.hstack([own, np.gradient(own, axis=0) if len(own) > 1 else 0 * own]) for own in places]


def _even_path(frames: int, states: int) -> NDArray[np.int64]:
    """The first guess: every sign is as long as the others, and the states around them have a fixed share."""
    ends = np.concatenate([[0.05], np.linspace(0.12, 0.82, states - 3), [0.92]])
    return np.array(np.searchsorted(ends, (np.arange(frames) + 0.5) / frames), np.int64)


def _best_path(frames: Table, means: Table) -> NDArray[np.int64]:
    """The state of each frame. It stays or moves on by one, and the first and the last may be left out."""
    costs = np.abs(frames[:, None] - means).sum(2)  # Not squared: a tracker's slips must not decide.
    totals = np.full((len(frames), len(means) + 1), np.inf)  # Column 0 lies before the first state.
    totals[0, 1:3] = costs[0, :2]
    for time in range(1, len(frames)):
        totals[time, 1:] = np.minimum(totals[time - 1, 1:], totals[time - 1, :-1]) + costs[time]
    path = [len(means) - int(totals[-1, -2] < totals[-1, -1])]
    for row in totals[-2::-1]:
        path.append(path[-1] - int(row[path[-1] - 1] < row[path[-1]]))
    return np.array([column - 1 for column in reversed(path)])
