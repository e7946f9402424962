"""Taking one network from its first step, or from its checkpoint, to its best weights."""

import math
import time
from abc import ABC, abstractmethod
from typing import Generic

import msgspec
from torch import Tensor

from ungloss.config import Settings, chosen
from ungloss.nn.weights import set_weights, weights_of
from ungloss.progress import Progress, note
from ungloss.training import team
from ungloss.training.curves import Point
from ungloss.training.loop import Diverged, Learner, Net
from ungloss.training.workspace import Workspace

SECONDS_BETWEEN_CHECKPOINTS = 40
VALIDATIONS = 6


class Course(ABC, Generic[Net]):
    """Checkpoints, validation and early stopping. Each kind of model says how it is built and judged."""

    can_choose = True  # Too few dev sentences would choose by chance, and the last weights are then the safer choice.

    validations = VALIDATIONS

    def __init__(self, name: str, label: str, settings: Settings, workspace: Workspace) -> None:
        self.name, self.label, self.settings, self.workspace = name, label, settings.training, workspace
        self.history: list[Point] = []
        self.best: dict[str, Tensor] = {}
        self.finished = False

    @abstractmethod
    def new_learner(self, resumed: bool) -> Learner[Net]:
        """With `resumed`, a checkpoint will replace all weights that are not frozen."""

    @abstractmethod
    def measure(self, network: Net) -> dict[str, float]:
        """The dev fields of a `Point`."""

    @abstractmethod
    def merits(self, point: Point) -> tuple[float, ...]:
        """What may improve, higher being better. The first chooses the weights; a gain in any renews patience."""

    def train(self) -> Net:
        self._begin()
        steps, position = chosen(self.settings.steps), self.learner.position
        every = math.ceil(steps / self.validations)
        if self.settings.validate_every:
            steps_in_epoch = len(self.learner.lessons.batches(0)) / self.settings.accumulation
            every = max(round(self.settings.validate_every * steps_in_epoch), 1)
        if position.step:
            note(f"{self.label}: {'already finished' if self.finished else 'resuming'} at step {position.step:,}.")
        saved = time.monotonic()
        # With early stopping, the step count is only a bound, and a time left that rests on it would mislead.
        total = None if self.settings.patience and self.can_choose else steps
        with Progress(self.label, total, "step", position.step) as progress:
            while not self.finished:
                try:
                    loss = self.learner.step()
                except Diverged as error:
                    if not self.history:
                        raise
                    note(f"{error} Training stops here, and keeps the best weights so far.")
                    self.finished = True
                else:
                    progress.advance(status=f"loss {loss:.2f}")
                    if position.step % every == 0 or position.step == steps:
                        self._validate()
                if not team.rank() and (self.finished or time.monotonic() - saved >= SECONDS_BETWEEN_CHECKPOINTS):
                    self._save()
                    saved = time.monotonic()
        network = self.learner.average.cpu()
        set_weights(network, self.best, "best.")
        return network

    def _begin(self) -> None:
        checkpoint = team.by_leader(lambda: self.workspace.load(self.name))
        self.learner = self.new_learner(resumed=checkpoint is not None)
        if checkpoint:
            tensors, values = checkpoint
            self.learner.restore(tensors, values)
            self.best = {key: tensor for key, tensor in tensors.items() if key.startswith("best.")}
            self.history, self.finished = msgspec.convert(values["history"], list[Point]), values["finished"]

    def _validate(self) -> None:
        position, network = self.learner.position, self.learner.current()
        measures = team.by_leader(lambda: self.measure(network))
        loss = position.recent_loss / position.recent_steps
        point = Point(self.name, position.step, self.learner.epochs_done, position.tokens, loss, **measures)
        position.recent_loss, position.recent_steps = 0.0, 0
        if not self.can_choose or all(self.merits(point)[0] >= self.merits(earlier)[0] for earlier in self.history):
            self.best = weights_of(network, "best.")
        self.history.append(point)
        out_of_patience = self.can_choose and 0 < self.settings.patience <= self._validations_without_gain()
        self.finished = out_of_patience or position.step == self.settings.steps
        note(f"{self.label}: {point.describe()}{'. No more gain: stopping early.' if out_of_patience else ''}")

    def _validations_without_gain(self) -> int:
        measures = zip(*map(self.merits, self.history), strict=True)
        return len(self.history) - 1 - max(values.index(max(values)) for values in measures)

    def _save(self) -> None:
        tensors, values = self.learner.state()
        values |= {"history": msgspec.to_builtins(self.history), "finished": self.finished}
        self.workspace.save(self.name, tensors | self.best, values)
