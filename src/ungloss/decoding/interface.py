"""The three calls through which search sees a network, and the ensemble that joins several."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]


class Step(NamedTuple):
    scores: Floats  # [rows, vocabulary] log-probabilities, which the caller may overwrite.
    attention: Floats | None  # [rows, source tokens]
    state: Any


class Decoder(Protocol):
    """A state holds a row for each hypothesis, and a sentence's rows lie together."""

    def start(self, sources: Any) -> Any:
        """A state with one row for each source."""

    def step(self, state: Any, tokens: Ints, attention: bool = False) -> Step:
        """Scores for the token that follows `tokens` [rows]."""

    def select(self, state: Any, rows: Ints) -> Any:
        """Reorder, repeat and drop rows. Sentences stay in order, and one that has no row left is dropped."""


class Ensemble:
    """Averages its members' log-probabilities. Its sources and its state are tuples, with an item for each member."""

    def __init__(self, members: Sequence[Decoder]) -> None:
        self.members = members

    def start(self, sources: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(member.start(source) for member, source in zip(self.members, sources, strict=True))

    def step(self, state: tuple[Any, ...], tokens: Ints, attention: bool = False) -> Step:
        # Members may read different source tokens, so the attention is the first one's.
        scores, weights, first_state = self.members[0].step(state[0], tokens, attention)
        states = [first_state]
        for member, member_state in zip(self.members[1:], state[1:], strict=True):
            step = member.step(member_state, tokens)
            scores += step.scores
            states.append(step.state)
        scores /= len(states)
        return Step(scores, weights, tuple(states))

    def select(self, state: tuple[Any, ...], rows: Ints) -> tuple[Any, ...]:
        return tuple(member.select(part, rows) for member, part in zip(self.members, state, strict=True))
