"""The three decoding calls for a network that runs as an encoder and a cached step."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ungloss.decoding.interface import Ints, Step

Arrays = list[NDArray[Any]]

_FEWEST_SEATS = 2  # A product with one row has a kernel of its own, which rounds differently.


class State(NamedTuple):
    memory: Arrays  # A row for each sentence.
    cache: Arrays  # A row for each hypothesis.
    position: int
    owners: Ints  # Each hypothesis's sentence.
    # To read the memory, hypotheses sit in a grid with the same number of seats for each sentence.
    seated: Ints  # The hypothesis in each seat; any one, in a spare seat.
    seats: Ints  # Each hypothesis's seat.


class CachedDecoder(ABC):
    @abstractmethod
    def run_encoder(self, source: Ints) -> tuple[Arrays, Arrays]:
        """The memory and the first cache."""

    @abstractmethod
    def run_step(self, tokens: Ints, state: State) -> Arrays:
        """Scores, attention as the network gives it, and then the next cache."""

    def start(self, sources: Ints) -> State:
        owners = np.arange(len(sources))
        return State(*self.run_encoder(sources), 0, owners, owners.repeat(_FEWEST_SEATS), owners * _FEWEST_SEATS)

    def step(self, state: State, tokens: Ints, attention: bool = False) -> Step:
        scores, weights, *cache = self.run_step(tokens[:, None], state)
        mean_weights = None
        if attention:
            mean_weights = weights.mean(1).reshape(len(state.seated), -1, weights.shape[3]).mean(1)[state.seats]
        return Step(scores, mean_weights, State(state.memory, cache, state.position + 1, *state[3:]))

    def select(self, state: State, rows: Ints) -> State:
        count = len(rows)
        if count == len(state.owners) and rows.tolist() == list(range(count)):  # Usual, where the best is clear.
            return state
        memory, owners = state.memory, state.owners[rows]
        cache = [array.take(rows, axis=0) for array in state.cache]
        if len(memory[0]) == 1:  # One sentence at a time is common, and needs no arithmetic.
            seats = np.arange(count)
            return State(memory, cache, state.position, owners, seats if count > 1 else seats.repeat(2), seats)
        sizes = np.bincount(owners, minlength=len(memory[0]))
        if not sizes.all():
            staying = sizes.nonzero()[0]
            memory, sizes = [array.take(staying, axis=0) for array in memory], sizes[staying]
            owners = staying.searchsorted(owners)
        width, firsts = max(sizes.max(), _FEWEST_SEATS), sizes.cumsum() - sizes
        seated = np.minimum(firsts[:, None] + np.arange(width), count - 1).ravel()
        return State(memory, cache, state.position, owners, seated, owners * width + np.arange(count) - firsts[owners])
