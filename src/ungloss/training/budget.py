"""Turning a time limit into a step count. This is the only place where the clock decides anything."""

import time

from ungloss.config import chosen
from ungloss.training.job import Job
from ungloss.training.loop import Position
from ungloss.training.member import VALIDATIONS, new_learner

_PROBE_STEPS = 8
_SECONDS_TO_FINISH = 2.0  # Exporting a network, and writing its files.
_DEV_PASS_IN_TOKENS = 1.5  # Translating a dev token takes about as long as training on this many.
_MARGIN = 0.85


def steps_within(job: Job, deadline: float) -> int:
    """Time a few steps of a network that is then thrown away, so that the run itself depends on the count alone."""
    learner = new_learner(job, job.members[0])
    for _ in range(2):  # The first round pays for compiling kernels for these batches' shapes.
        learner.position = Position()
        started = time.monotonic()
        while learner.position.step < _PROBE_STEPS and (not learner.position.step or time.monotonic() - started < 3):
            learner.step()
        elapsed = time.monotonic() - started
    dev_tokens = len(job.dev_sample(1000)) * sum(len(pair.target) for pair in job.pairs) / len(job.pairs)
    validating = (VALIDATIONS + 2) * dev_tokens * _DEV_PASS_IN_TOKENS * elapsed / learner.position.tokens
    available = (deadline - time.monotonic()) / len(job.members) - validating - _SECONDS_TO_FINISH
    steps = int(available * _MARGIN / (elapsed / learner.position.step))
    return max(min(steps, chosen(job.settings.training.steps)), 1)
