"""Turning a time limit into a step count. This is the only place where the clock decides anything."""

import time
from typing import Any

from ungloss.config import chosen
from ungloss.progress import note
from ungloss.training.loop import Learner, Position

_PROBE_STEPS = 8
_SECONDS_TO_FINISH = 2.0  # Exporting a network, and writing its files.
_MARGIN = 0.85


def steps_within(learner: Learner[Any], deadline: float, other_tokens: float, networks: int = 1) -> int:
    """Time a few steps of a learner that is then thrown away, so that the run itself depends on the count alone.

    Validating and finishing each network take as long as training on `other_tokens`.
    """
    for _ in range(2):  # The first round pays for compiling kernels for these batches' shapes.
        learner.position = Position()
        started = time.monotonic()
        while learner.position.step < _PROBE_STEPS and (not learner.position.step or time.monotonic() - started < 3):
            learner.step()
        elapsed = time.monotonic() - started
    other_seconds = other_tokens * elapsed / learner.position.tokens + _SECONDS_TO_FINISH
    available = (deadline - time.monotonic()) / networks - other_seconds
    steps = int(available * _MARGIN / (elapsed / learner.position.step))
    return max(min(steps, chosen(learner.settings.steps)), 1)


def note_steps(steps: int) -> None:
    note(f"The time allows {steps:,} steps. To repeat this run, give --set training.steps={steps} instead.")
