"""A decoder that is steered to say what each gloss stands for, and nothing that no gloss vouches for."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ungloss.decoding.interface import Decoder, Ints, Step
from ungloss.inference.engine import Engine, Sentence
from ungloss.inference.translator import Translator
from ungloss.text.lexicon import Lexicon

_AGAINST_GAIN = 6.0  # In nats.
_AGAINST_EARLY_END = 6.0
_FOR_COVERING = 3.0
_MOST_GLOSSES = 32  # Bits in a mask.

Masks = NDArray[np.uint32]  # A bit for each gloss of the sentence.


class _State(NamedTuple):
    inner: Any
    vouching: Masks  # [rows, vocabulary]: the glosses that each token stands for.
    required: Masks  # [rows]
    covered: Masks  # [rows]


class Guided:
    """Its sources are those of the inner decoder, and the lines' glosses."""

    def __init__(self, inner: Decoder, lexicon: Lexicon[int], size: int, closing: Sequence[int]) -> None:
        self.inner, self.lexicon, self.size, self.closing = inner, lexicon, size, list(closing)
        self._against = np.zeros(size, np.float32)
        self._against[list(lexicon.content)] = -_AGAINST_GAIN

    def start(self, sources: tuple[Any, Sequence[Sequence[str]]]) -> _State:
        inner, lines = sources
        vouching = np.zeros((len(lines), self.size), np.uint32)
        required = np.zeros(len(lines), np.uint32)
        for row, glosses in enumerate(lines):
            for place, gloss in enumerate(self.lexicon.units.of(glosses)):
                bit = np.uint32(1 << place % _MOST_GLOSSES)
                vouching[row, list(self.lexicon.words_of.get(gloss, ()))] |= bit
                required[row] |= bit * (gloss in self.lexicon.required)
        return _State(self.inner.start(inner), vouching, required, np.zeros_like(required))

    def step(self, state: _State, tokens: Ints, attention: bool = False) -> Step:
        scores, weights, inner = self.inner.step(state.inner, tokens, attention)
        covered = state.covered | state.vouching[np.arange(len(tokens)), tokens]
        missing = state.required & ~covered
        scores += (state.vouching == 0) * self._against
        scores += (state.vouching & missing[:, None] != 0) * np.float32(_FOR_COVERING)
        scores[:, self.closing] -= (missing != 0)[:, None] * np.float32(_AGAINST_EARLY_END)
        return Step(scores, weights, state._replace(inner=inner, covered=covered))

    def select(self, state: _State, rows: Ints) -> _State:
        return _State(self.inner.select(state.inner, rows), *(array[rows.ravel()] for array in state[1:]))


class GuidedEngine(Engine):
    def __init__(self, model: Translator) -> None:
        super().__init__(model.engine.readers, model.engine.lengths, model.engine.threads)
        self._guided = Guided(self.decoder, model.lexicon, len(model.tokenizer.vocabulary.target), self.lengths.closing)

    def searched(self, sources: list[Ints], sentences: Sequence[Sentence]) -> tuple[Decoder, Any]:
        return self._guided, (sources, [sentence.glosses for sentence in sentences])
