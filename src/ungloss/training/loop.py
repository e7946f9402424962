"""The training loop of one network. All chance follows from the seed and the step, so resuming changes nothing."""

import copy
import math
from typing import Any

import msgspec
import numpy as np
import torch
from torch import Tensor

from ungloss.config import Settings, chosen
from ungloss.errors import UnglossError
from ungloss.nn.network import Network
from ungloss.text.tokenizer import PAD
from ungloss.training.batches import Batch, Pair
from ungloss.training.epochs import Epochs
from ungloss.training.loss import training_loss
from ungloss.training.optimiser import build_optimisers, learning_rate

_STEPS_BETWEEN_AVERAGES = 4


class Position(msgspec.Struct):
    step: int = 0
    epoch: int = 0
    batch: int = 0  # Within the epoch.
    tokens: int = 0
    recent_loss: float = 0.0  # Summed over the steps since the last validation.
    recent_steps: int = 0


class Learner:
    def __init__(self, network: Network, epochs: Epochs, settings: Settings) -> None:
        self.settings, self.epochs = settings.training, epochs
        self.device = torch.device(chosen(self.settings.device))
        self.network = network.to(self.device).train()
        self.average = copy.deepcopy(self.network).eval().requires_grad_(False)
        self.optimisers = build_optimisers(self.network, self.settings)
        self.scaler = torch.amp.GradScaler(self.device.type, enabled=self.settings.precision == "float16")
        self.position = Position()
        self._weights = list(self.network.parameters())
        self._batches: list[list[Pair]] = []

    @property
    def epochs_done(self) -> float:
        return self.position.epoch + self.position.batch / len(self._batches)

    def autocast(self) -> torch.autocast:
        precision = chosen(self.settings.precision)
        return torch.autocast(self.device.type, getattr(torch, precision), enabled=precision != "float32")

    def on_device(self, batch: Batch) -> list[Tensor]:
        return [torch.from_numpy(part).to(self.device) for part in batch]

    def step(self) -> float:
        """One update. Gives the loss for each target token."""
        position, settings = self.position, self.settings
        chance = np.random.default_rng([self.epochs.seed, position.step])
        torch.manual_seed(int(chance.integers(2**62)))
        batches = [self.epochs.noisy(self._next_pairs(), chance) for _ in range(settings.accumulation)]
        sizes = [int((batch.target != PAD).sum()) for batch in batches]
        tokens = sum(sizes)
        loss = 0.0
        for batch, size in zip(batches, sizes, strict=True):
            source, previous, target = self.on_device(batch)
            with self.autocast():
                share = training_loss(self.network, source, previous, target, settings) * (size / tokens)
            self.scaler.scale(share).backward()
            loss += share.item()
        position.step += 1
        if not math.isfinite(loss):
            raise Diverged(position.step)
        self._update()
        position.tokens += tokens
        position.recent_loss += loss
        position.recent_steps += 1
        return loss

    def _next_pairs(self) -> list[Pair]:
        position = self.position
        self._batches = self._batches or self.epochs.batches(position.epoch)
        if position.batch == len(self._batches):
            position.epoch, position.batch = position.epoch + 1, 0
            self._batches = self.epochs.batches(position.epoch)
        position.batch += 1
        return self._batches[position.batch - 1]

    def _update(self) -> None:
        step = self.position.step
        for optimiser in self.optimisers:
            self.scaler.unscale_(optimiser)
            for group in optimiser.param_groups:
                group["lr"] = learning_rate(self.settings, self.network.width, step)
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
                torch._foreach_lerp_(list(self.average.parameters()), list(self._weights), share)

    def current(self) -> Network:
        """The network to validate and to keep."""
        if not self.settings.average_weights:
            self.average.load_state_dict(self.network.state_dict())
        return self.average

    def state(self) -> tuple[dict[str, Tensor], dict[str, Any]]:
        tensors = weights_of(self.network, "network.") | weights_of(self.average, "average.")
        for number, optimiser in enumerate(self.optimisers):
            for place, moments in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser.{number}.{place}.{name}": moment for name, moment in moments.items()}
        return tensors, {"position": msgspec.to_builtins(self.position), "scaler": self.scaler.state_dict()}

    def restore(self, tensors: dict[str, Tensor], values: dict[str, Any]) -> None:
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


def weights_of(network: Network, prefix: str = "") -> dict[str, Tensor]:
    """A copy of the weights, with tied ones once."""
    return {prefix + name: weight.detach().to("cpu", copy=True) for name, weight in network.named_parameters()}


@torch.no_grad()
def set_weights(network: Network, weights: dict[str, Tensor], prefix: str = "") -> None:
    for name, weight in network.named_parameters():
        weight.copy_(weights[prefix + name])
