"""The updates of one network. All chance follows from the seed and the step, so resuming changes nothing."""

import copy
import math
from typing import Any, Generic, Protocol, TypeVar

import msgspec
import numpy as np
import torch
from torch import Tensor, nn

from ungloss.config import Settings, chosen
from ungloss.errors import UnglossError
from ungloss.nn.weights import set_weights, trainable, weights_of
from ungloss.training import team
from ungloss.training.optimiser import build_optimisers, learning_rate

Net = TypeVar("Net", bound=nn.Module)
Item = TypeVar("Item")

_STEPS_BETWEEN_AVERAGES = 4


class Lessons(Protocol[Item]):
    """What a network learns from: sentence pairs for a translator, clips for a recogniser."""

    seed: int

    def batches(self, epoch: int) -> list[list[Item]]:
        """They must follow from the seed and the epoch alone."""

    def size(self, items: list[Item]) -> int:
        """How many tokens or glosses the loss is a mean over."""

    def loss(self, network: nn.Module, items: list[Item], chance: np.random.Generator, device: torch.device) -> Tensor:
        """`network` may be a wrapper: call it once, and use nothing else of it."""


class Position(msgspec.Struct):
    step: int = 0
    epoch: int = 0
    batch: int = 0  # Within the epoch.
    tokens: int = 0
    recent_loss: float = 0.0  # Summed over the steps since the last validation.
    recent_steps: int = 0


class Learner(Generic[Net]):
    def __init__(self, network: Net, lessons: Lessons[Any], settings: Settings) -> None:
        self.settings, self.lessons, self._width = settings.training, lessons, settings.network.width
        self.device = torch.device(chosen(self.settings.device))
        self.network = network.to(self.device).train()
        frozen = {id(weight): weight for weight in network.parameters() if not weight.requires_grad}
        self.average = copy.deepcopy(self.network, dict(frozen)).eval()  # What never changes is held once.
        self._frozen = [
            sum(weight.numel() for weight in frozen.values()),
            sum(float(weight.abs().sum()) for weight in frozen.values()),
        ]
        self.optimisers = build_optimisers(self.network, self.settings)
        self.scaler = torch.amp.GradScaler(self.device.type, enabled=self.settings.precision == "float16")
        self.position = Position()
        self._shared = team.shared(self.network)
        self._weights = trainable(self.network)
        self._batches: list[list[Any]] = []

    @property
    def epochs_done(self) -> float:
        return self.position.epoch + self.position.batch / len(self._batches)

    def autocast(self) -> torch.autocast:
        precision = chosen(self.settings.precision)
        return torch.autocast(self.device.type, getattr(torch, precision), enabled=precision != "float32")

    def step(self) -> float:
        """One update. Gives the loss for each target token."""
        position, lessons, rank = self.position, self.lessons, team.rank()
        chance = np.random.default_rng([lessons.seed, position.step, *([rank] if rank else [])])
        torch.manual_seed(int(chance.integers(2**62)))
        batches = [self._next_batch() for _ in range(self.settings.accumulation)]
        tokens = sum(map(lessons.size, batches))
        loss = 0.0
        for batch in batches:
            # Processes divide each batch, so that their number changes nothing in the recipe.
            own = batch[rank :: team.size()]
            weight = lessons.size(own) * team.size() / tokens
            with self.autocast():
                share = lessons.loss(self._shared, own or batch[:1], chance, self.device) * weight
            self.scaler.scale(share).backward()
            loss += share.item()
        loss = team.mean(loss)
        position.step += 1
        if not math.isfinite(loss):
            raise Diverged(position.step)
        self._update()
        position.tokens += tokens
        position.recent_loss += loss
        position.recent_steps += 1
        return loss

    def _next_batch(self) -> list[Any]:
        position = self.position
        self._batches = self._batches or self.lessons.batches(position.epoch)
        if position.batch == len(self._batches):
            position.epoch, position.batch = position.epoch + 1, 0
            self._batches = self.lessons.batches(position.epoch)
        position.batch += 1
        return self._batches[position.batch - 1]

    def _update(self) -> None:
        step = self.position.step
        for optimiser in self.optimisers:
            self.scaler.unscale_(optimiser)
            for group in optimiser.param_groups:
                group["lr"] = learning_rate(self.settings, self._width, step)
        overflowed = False
        if self.settings.clip_norm:
            norm = torch.nn.utils.clip_grad_norm_(self._weights, self.settings.clip_norm, foreach=True)
            # The scaler skips only the optimiser that overflowed, but clipping has spread that to every gradient.
            overflowed = self.scaler.is_enabled() and not norm.isfinite()
        for optimiser in self.optimisers:
            if not overflowed:
                self.scaler.step(optimiser)
            optimiser.zero_grad()
        self.scaler.update()
        if self.settings.average_weights and (step - 1) % _STEPS_BETWEEN_AVERAGES == 0:
            # The average reaches back over about the last tenth of the steps so far.
            share = min(10 * _STEPS_BETWEEN_AVERAGES / step, 1)
            with torch.no_grad():
                torch._foreach_lerp_(trainable(self.average), self._weights, share)

    def current(self) -> Net:
        """The network to validate and to keep."""
        if not self.settings.average_weights:
            set_weights(self.average, weights_of(self.network))
        for average, own in zip(self.average.buffers(), self.network.buffers(), strict=True):
            average.copy_(own)
        return self.average

    def state(self) -> tuple[dict[str, Tensor], dict[str, Any]]:
        tensors = weights_of(self.network, "network.") | weights_of(self.average, "average.")
        for number, optimiser in enumerate(self.optimisers):
            for place, moments in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser.{number}.{place}.{name}": moment for name, moment in moments.items()}
        position = msgspec.to_builtins(self.position)
        return tensors, {"position": position, "scaler": self.scaler.state_dict(), "frozen": self._frozen}

    def restore(self, tensors: dict[str, Tensor], values: dict[str, Any]) -> None:
        # Frozen weights are not stored, but come from the base again. Their count and size tell whether it is the same.
        if not all(math.isclose(*pair, rel_tol=1e-5) for pair in zip(values["frozen"], self._frozen, strict=True)):
            raise UnglossError("The model of --init-from is not the one that this run began with. Give that one.")
        set_weights(self.network, tensors, "network.")
        set_weights(self.average, tensors, "average.")
        for number, optimiser in enumerate(self.optimisers):
            moments: dict[int, dict[str, Tensor]] = {}
            for key, tensor in tensors.items():
                if key.startswith(f"optimiser.{number}."):
                    _, _, place, name = key.split(".")
                    moments.setdefault(int(place), {})[name] = tensor
            optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
        self.scaler.load_state_dict(values["scaler"] or self.scaler.state_dict())
        self.position = msgspec.convert(values["position"], Position)


class Diverged(UnglossError):
    def __init__(self, step: int) -> None:
        super().__init__(f"The loss stopped being a number at step {step}. Lower training.learning_rate.")
