"""The three decoding calls for a network that runs as an encoder and a cached step."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ungloss.decoding.interface import Ints, Step

Arrays = list[NDArray[Any]]


class State(NamedTuple):
    memory: Arrays  # A row for each sentence.
    cache: Arrays  # A row for each hypothesis.
    position: int


class CachedDecoder(ABC):
    @abstractmethod
    def run_encoder(self, source: Ints) -> tuple[Arrays, Arrays]:
        """The memory and the first cache."""

    @abstractmethod
    def run_step(self, tokens: Ints, position: Ints, memory: Arrays, cache: Arrays) -> Arrays:
        """Scores, attention [sentences, heads, rows of each, source tokens], and then the next cache."""

    def start(self, sources: Ints) -> State:
        return State(*self.run_encoder(sources), 0)

    def step(self, state: State, tokens: Ints, attention: bool = False) -> Step:
        scores, weights, *cache = self.run_step(tokens[:, None], np.array([state.position]), state.memory, state.cache)
        mean_weights = weights.mean(1).reshape(len(tokens), -1) if attention else None
        return Step(scores, mean_weights, State(state.memory, cache, state.position + 1))

    def select(self, state: State, rows: Ints) -> State:
        memory = state.memory
        if len(rows) != len(memory[0]):
            sentences = rows[:, 0] // (len(state.cache[0]) // len(memory[0]))
            memory = [array.take(sentences, axis=0) for array in memory]
        flat = rows.ravel()
        return State(memory, [array.take(flat, axis=0) for array in state.cache], state.position)
