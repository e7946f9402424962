"""A network's two ONNX graphs, run by ONNX Runtime."""

import numpy as np
import onnxruntime

from ungloss.decoding.interface import Ints
from ungloss.inference.cached import Arrays, CachedDecoder, State


def open_graph(graph: bytes, threads: int = 1, shapes_repeat: bool = True) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_mem_pattern = shapes_repeat  # It keeps a plan of memory for each shape of input.
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class OnnxDecoder(CachedDecoder):
    def __init__(self, encoder: bytes, step: bytes) -> None:
        # Threads work on separate batches instead: that is faster at this size, and cannot change a result.
        self._encoder, self._step = open_graph(encoder), open_graph(step)
        self._state_names = [output.name for output in self._encoder.get_outputs()]
        self._memory_count = sum(name.startswith("memory") for name in self._state_names)
        self._outputs = [output.name for output in self._step.get_outputs()]
        self._takes_position = any(given.name == "position" for given in self._step.get_inputs())

    def run_encoder(self, source: Ints) -> tuple[Arrays, Arrays]:
        arrays = self._encoder._sess.run(self._state_names, {"source": source}, None)
        return arrays[: self._memory_count], arrays[self._memory_count :]

    def run_step(self, tokens: Ints, state: State) -> Arrays:
        inputs = dict(zip(self._state_names, state.memory + state.cache, strict=True))
        inputs["tokens"], inputs["seated"], inputs["seats"] = tokens, state.seated, state.seats
        if self._takes_position:
            inputs["position"] = np.array([state.position])
        # The runtime checks the inputs itself. Its Python wrapper's second check takes a twentieth of a small step.
        arrays: Arrays = self._step._sess.run(self._outputs, inputs, None)
        return arrays
