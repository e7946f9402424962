"""The course of one translation network: where it starts, and how it is judged on dev."""

import msgspec
import torch

from ungloss.config import chosen
from ungloss.inference.folder import Member
from ungloss.metrics.scoring import score
from ungloss.nn.building import TorchDecoder
from ungloss.nn.network import Network
from ungloss.text.tokenizer import PAD
from ungloss.training.batches import collate, encode_pairs, group
from ungloss.training.course import Course
from ungloss.training.curves import Point
from ungloss.training.epochs import Epochs
from ungloss.training.job import Job
from ungloss.training.loop import Learner
from ungloss.training.starting import first_network
from ungloss.training.tuning import MIN_DEV, merit
from ungloss.training.workspace import Workspace

_VALIDATION_SENTENCES = 600
_VALIDATION_PENALTY = 1.0  # Until the length penalty is tuned.


def new_learner(job: Job, member: Member, resumed: bool = False) -> Learner[Network]:
    reverse = member.direction == "reverse"
    # A member's seed does not depend on how many others there are.
    number = [other for other in job.members if other.direction == member.direction].index(member)
    seed = job.settings.training.seed + (2 * number + reverse << 32)
    torch.manual_seed(seed * 2654435761 % (2**32 - 5))  # The CPU's generator reads only 32 bits of its seed.
    return Learner(first_network(job, member, resumed), Epochs(job, reverse, seed), job.settings)


class MemberCourse(Course[Network]):
    def __init__(self, job: Job, member: Member, workspace: Workspace) -> None:
        label = "Training" if len(job.members) == 1 else f"Training {member.name}"
        super().__init__(member.name, label, job.settings, workspace)
        self.job, self.member = job, member
        self._dev = job.dev_sample(_VALIDATION_SENTENCES)
        self._dev_pairs = encode_pairs(job.tokenizer, [(example.gloss, example.text) for example in self._dev])
        if member.direction == "reverse":
            self._dev_pairs = [pair.reversed() for pair in self._dev_pairs]
        self.can_choose = min(job.usable_dev, len(self._dev_pairs)) >= MIN_DEV
        if job.plan.vocabulary.base:  # A large network's search is slow.
            self._dev, self.validations = self._dev[: _VALIDATION_SENTENCES // 2], self.validations // 2

    def new_learner(self, resumed: bool) -> Learner[Network]:
        return new_learner(self.job, self.member, resumed)

    def measure(self, network: Network) -> dict[str, float]:
        measures: dict[str, float] = {}
        if self._dev_pairs:
            measures["dev_loss"], measures["dev_accuracy"] = self._predict(network)
            if self.settings.select_by == "translation" and self.member.direction == "forward":
                measures["dev_bleu"], measures["dev_chrf"] = self._translate(network)
        return measures

    def merits(self, point: Point) -> tuple[float, ...]:
        if point.dev_bleu is not None:
            return (merit(point.dev_bleu, chosen(point.dev_chrf)),)
        return chosen(point.dev_accuracy), -chosen(point.dev_loss)

    @torch.inference_mode()
    def _predict(self, network: Network) -> tuple[float, float]:
        """The loss and the accuracy in predicting each dev token from the true ones before it."""
        loss = right = count = 0.0
        for pairs in group(self._dev_pairs, 2000):
            source, previous, target = (torch.from_numpy(part).to(self.learner.device) for part in collate(pairs))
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
