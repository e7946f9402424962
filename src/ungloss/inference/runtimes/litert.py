"""The three decoding calls for a LiteRT file, whose signatures have fixed shapes and take one sentence at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

from ungloss.decoding.interface import Ints, Step
from ungloss.progress import without_native_logs
from ungloss.text.tokenizer import PAD

Named = dict[str, NDArray[Any]]
Signatures = dict[str, Any]


class _Sentence(NamedTuple):
    source: Ints  # With the batch's padding.
    length: int  # That of the signatures in use.
    memory: Named
    cache: Named  # A row for each hypothesis.
    history: Ints  # [hypotheses, tokens read]


class LiteRtDecoder:
    def __init__(self, content: bytes) -> None:
        self._content = content
        self._idle: SimpleQueue[Signatures] = SimpleQueue()
        with without_native_logs(), self._borrowed() as signatures:
            steps = {int(name.removeprefix("step_")): run for name, run in signatures.items() if "step_" in name}
            self._inputs = {length: steps[length].get_input_details() for length in sorted(steps)}
            self._encoded(signatures, np.array([PAD]), 0)  # The first call announces itself.
        self._rows = int(self._inputs[min(steps)]["tokens"]["shape"][0])

    def start(self, sources: Ints) -> list[_Sentence]:
        with self._borrowed() as signatures:
            return [self._encoded(signatures, source, 0) for source in sources]

    def step(self, state: list[_Sentence], tokens: Ints, attention: bool = False) -> Step:
        scores, weights, next_state = [], [], []
        ends = np.cumsum([len(sentence.history) for sentence in state])
        with self._borrowed() as signatures:
            for sentence, own in zip(state, np.split(tokens, ends[:-1]), strict=True):
                if sentence.history.shape[1] > sentence.length:
                    sentence = self._lengthened(signatures, sentence)
                results, sentence = self._advanced(signatures, sentence, own)
                scores.append(results["scores"])
                next_state.append(sentence)
                if attention:
                    weights.append(_resized(results["attention"].T, len(sentence.source)).T)
        return Step(np.concatenate(scores), np.concatenate(weights) if attention else None, next_state)

    def select(self, state: list[_Sentence], rows: Ints) -> list[_Sentence]:
        selected, first = [], 0
        for sentence in state:
            own = rows[(first <= rows) & (rows < first + len(sentence.history))] - first
            first += len(sentence.history)
            if len(own):
                selected.append(_with_rows(sentence, own))
        return selected

    @contextmanager
    def _borrowed(self) -> Iterator[Signatures]:
        """An interpreter holds the tensors of a call, so each thread needs one to itself."""
        try:
            signatures = self._idle.get_nowait()
        except Empty:
            interpreter = Interpreter(model_content=self._content, num_threads=1)
            signatures = {name: interpreter.get_signature_runner(name) for name in interpreter.get_signature_list()}
        yield signatures
        self._idle.put(signatures)

    def _encoded(self, signatures: Signatures, source: Ints, position: int) -> _Sentence:
        needed = max(int(np.count_nonzero(source != PAD)), position)
        length = next(length for length in self._inputs if length >= needed)
        memory = signatures[f"encode_{length}"](source=_resized(source, length).astype(np.int32)[None])
        cache = {
            name: np.zeros((1, *details["shape"][1:]), np.float32)
            for name, details in self._inputs[length].items()
            if name.startswith("cache")
        }
        return _Sentence(source, length, memory, cache, np.zeros((1, 0), np.int64))

    def _lengthened(self, signatures: Signatures, sentence: _Sentence) -> _Sentence:
        """The text has filled its window, and is read again with a longer one."""
        count, position = sentence.history.shape
        longer = _with_rows(self._encoded(signatures, sentence.source, position), np.zeros(count, np.int64))
        for tokens in sentence.history.T:
            longer = self._advanced(signatures, longer, tokens)[1]
        return longer

    def _advanced(self, signatures: Signatures, sentence: _Sentence, tokens: Ints) -> tuple[Named, _Sentence]:
        run, position = signatures[f"step_{sentence.length}"], np.array([sentence.history.shape[1]], np.int32)
        by_row = sentence.cache | {"tokens": tokens.astype(np.int32)[:, None]}
        parts = [
            run(
                position=position,
                **sentence.memory,
                **{name: _resized(array[first:], self._rows) for name, array in by_row.items()},
            )
            for first in range(0, len(tokens), self._rows)
        ]
        results = (
            parts[0] if len(parts) == 1 else {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        )
        results = {name: array[: len(tokens)] for name, array in results.items()}
        cache = {name: results[f"next_{name}"] for name in sentence.cache}
        return results, sentence._replace(cache=cache, history=np.column_stack([sentence.history, tokens]))


def _with_rows(sentence: _Sentence, rows: Ints) -> _Sentence:
    cache = {name: array[rows] for name, array in sentence.cache.items()}
    return sentence._replace(cache=cache, history=sentence.history[rows])


def _resized(array: NDArray[Any], count: int) -> NDArray[Any]:
    """Its first rows, and rows of zeros (which are PAD) for any that it lacks."""
    if len(array) >= count:
        return array[:count]
    return np.concatenate([array, np.zeros((count - len(array), *array.shape[1:]), array.dtype)])
