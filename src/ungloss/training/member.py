"""Training one network from its first step, or from its checkpoint, to its best weights."""

import math
import time
from typing import Any

import msgspec
import torch
from safetensors.torch import load
from torch import Tensor

from ungloss.config import chosen
from ungloss.errors import UnglossError
from ungloss.inference.folder import Member
from ungloss.inference.loading import find_model
from ungloss.metrics.scoring import score
from ungloss.nn.building import TorchDecoder, build_network
from ungloss.nn.network import Network
from ungloss.progress import Progress, note
from ungloss.text.tokenizer import PAD
from ungloss.training.batches import Pair, collate, encode_pairs, group
from ungloss.training.curves import Point
from ungloss.training.epochs import Epochs
from ungloss.training.job import Job
from ungloss.training.loop import Diverged, Learner, set_weights, weights_of
from ungloss.training.recipe import steps_in_epoch
from ungloss.training.tuning import MIN_DEV, merit
from ungloss.training.vectors import initialise_from_vectors
from ungloss.training.workspace import Workspace

SECONDS_BETWEEN_CHECKPOINTS = 30
VALIDATIONS = 6
_VALIDATION_SENTENCES = 600
_VALIDATION_PENALTY = 1.0  # Until the length penalty is tuned.


def new_learner(job: Job, member: Member, from_start: bool = True) -> Learner:
    reverse = member.direction == "reverse"
    # A member's seed does not depend on how many others there are.
    number = [other for other in job.members if other.direction == member.direction].index(member)
    seed = job.settings.training.seed + (2 * number + reverse << 32)
    torch.manual_seed(seed * 2654435761 % (2**32 - 5))  # The CPU's generator reads only 32 bits of its seed.
    network = build_network(job.settings.network, job.tokenizer, reverse)
    settings, vocabulary = job.settings.network, job.tokenizer.vocabulary
    for side, path, pieces in (
        ("glosses", settings.source_vectors, vocabulary.source),
        ("text", settings.target_vectors, vocabulary.target),
    ):
        if path and not reverse and from_start:
            table = network.source_embedding if side == "glosses" else network.target_embedding
            initialise_from_vectors(table.weight.data[: len(pieces)], pieces, path, side)
    if settings.start_from and from_start:
        set_weights(network, _earlier_weights(job, member, network))
    return Learner(network, Epochs(job, reverse, seed), job.settings)


def _earlier_weights(job: Job, member: Member, network: Network) -> dict[str, Tensor]:
    folder = find_model(job.settings.network.start_from)
    weights = load(folder.read(member.weights)) if member.weights in folder.manifest.checksums else {}
    shapes = [{name: weight.shape for name, weight in each.items()} for each in (weights, weights_of(network))]
    if shapes[0] != shapes[1] or folder.tokenizer().vocabulary != job.tokenizer.vocabulary:
        raise UnglossError(
            f"Training cannot start from {folder.path}. Give a model that `ungloss train` made of the same corpus, "
            "with the same [text], [network] and [ensemble] settings."
        )
    return weights


class MemberRun:
    def __init__(self, job: Job, member: Member, workspace: Workspace) -> None:
        self.job, self.member, self.workspace, self.settings = job, member, workspace, job.settings.training
        checkpoint = workspace.load(member.name)
        self.learner = new_learner(job, member, from_start=not checkpoint)
        self.history: list[Point] = []
        self.best: dict[str, Tensor] = {}
        self.finished = False
        self._dev = job.dev_sample(_VALIDATION_SENTENCES)
        self._dev_pairs = encode_pairs(job.tokenizer, [(example.gloss, example.text) for example in self._dev])
        if member.direction == "reverse":
            self._dev_pairs = [Pair(target, source) for source, target in self._dev_pairs]
        if checkpoint:
            tensors, values = checkpoint
            self.learner.restore(tensors, values)
            self.best = {key: tensor for key, tensor in tensors.items() if key.startswith("best.")}
            self.history, self.finished = msgspec.convert(values["history"], list[Point]), values["finished"]

    def train(self) -> Network:
        steps, position = chosen(self.settings.steps), self.learner.position
        every = math.ceil(steps / VALIDATIONS)
        if self.settings.validate_every:
            every = max(round(self.settings.validate_every * steps_in_epoch(self.job.settings, self.job.pairs)), 1)
        label = "Training" if len(self.job.members) == 1 else f"Training {self.member.name}"
        if position.step:
            note(f"{label}: {'already finished' if self.finished else 'resuming'} at step {position.step:,}.")
        saved = time.monotonic()
        # With early stopping, the step count is only a bound, and a time left that rests on it would mislead.
        with Progress(label, None if self.settings.patience else steps, "step", position.step) as progress:
            while not self.finished:
                try:
                    loss = self.learner.step()
                except Diverged as error:
                    if not self.best:
                        raise
                    note(f"{error} Training stops here, and keeps the best weights so far.")
                    self.finished = True
                else:
                    progress.advance(status=f"loss {loss:.2f}")
                    if position.step % every == 0 or position.step == steps:
                        self._validate(label)
                if self.finished or time.monotonic() - saved >= SECONDS_BETWEEN_CHECKPOINTS:
                    self._save()
                    saved = time.monotonic()
        network, settings = self.learner.average.cpu(), self.job.settings.network
        set_weights(network, self.best, "best.")
        if settings.start_from and settings.start_share:
            own, earlier = weights_of(network), _earlier_weights(self.job, self.member, network)
            set_weights(network, {name: own[name].lerp(earlier[name], settings.start_share) for name in own})
        return network

    def _validate(self, label: str) -> None:
        position, network = self.learner.position, self.learner.current()
        measures: dict[str, Any] = {}
        if self._dev_pairs:
            measures["dev_loss"], measures["dev_accuracy"] = self._predict(network)
            if self.settings.select_by == "translation" and self.member.direction == "forward":
                measures["dev_bleu"], measures["dev_chrf"] = self._translate(network)
        loss = position.recent_loss / position.recent_steps
        point = Point(self.member.name, position.step, self.learner.epochs_done, position.tokens, loss, **measures)
        position.recent_loss, position.recent_steps = 0.0, 0
        # Too few dev sentences would choose by chance, and the last weights are then the safer choice.
        can_choose = min(self.job.usable_dev, len(self._dev_pairs)) >= MIN_DEV
        if not can_choose or all(_merits(point)[0] >= _merits(earlier)[0] for earlier in self.history):
            self.best = weights_of(network, "best.")
        self.history.append(point)
        out_of_patience = can_choose and 0 < self.settings.patience <= self._validations_without_gain()
        self.finished = out_of_patience or position.step == self.settings.steps
        note(f"{label}: {point.describe()}{'. No more gain: stopping early.' if out_of_patience else ''}")

    def _validations_without_gain(self) -> int:
        measures = zip(*map(_merits, self.history), strict=True)
        return len(self.history) - 1 - max(values.index(max(values)) for values in measures)

    @torch.inference_mode()
    def _predict(self, network: Network) -> tuple[float, float]:
        """The loss and the accuracy in predicting each dev token from the true ones before it."""
        loss = right = count = 0.0
        for pairs in group(self._dev_pairs, 2000):
            source, previous, target = self.learner.on_device(collate(pairs))
            with self.learner.autocast():
                scores, target = network(source, previous).float(), target.flatten()
            loss += float(torch.nn.functional.cross_entropy(scores, target, ignore_index=PAD, reduction="sum"))
            right += float(((scores.argmax(1) == target) & (target != PAD)).sum())
            count += float((target != PAD).sum())
        return loss / count, 100 * right / count

    def _translate(self, network: Network) -> tuple[float, float]:
        model = self.job.translator([TorchDecoder(network)], threads=1)
        search = msgspec.structs.replace(model.search, consensus=0)
        if search.length_penalty is None:
            search = msgspec.structs.replace(search, length_penalty=_VALIDATION_PENALTY)
        texts = [
            each.best_text(search)
            for each in model.candidates([example.gloss for example in self._dev], min(search.beam, 4))
        ]
        scores = score(texts, [example.text for example in self._dev], metrics=["bleu4", "chrf"], intervals=False)
        return scores["bleu4"], scores["chrf"]

    def _save(self) -> None:
        tensors, values = self.learner.state()
        values |= {"history": msgspec.to_builtins(self.history), "finished": self.finished}
        self.workspace.save(self.member.name, tensors | self.best, values)


def _merits(point: Point) -> tuple[float, ...]:
    """What may improve, higher being better. The first chooses the weights; a gain in any renews patience."""
    if point.dev_bleu is not None:
        return (merit(point.dev_bleu, chosen(point.dev_chrf)),)
    return chosen(point.dev_accuracy), -chosen(point.dev_loss)
