"""The course of a recogniser: where it starts, and how it is judged on dev."""

import torch

from ungloss.analysis.recognition import error_rates
from ungloss.config import chosen
from ungloss.nn.recognition.network import RecognitionNetwork
from ungloss.training.course import Course
from ungloss.training.curves import Point
from ungloss.training.loop import Learner
from ungloss.training.recognition.graphs import torch_network
from ungloss.training.recognition.job import Job, lines
from ungloss.training.recognition.lessons import ClipLessons
from ungloss.training.recognition.starting import blank_network, first_network
from ungloss.training.workspace import Workspace


def new_learner(job: Job, resumed: bool = False) -> Learner[RecognitionNetwork]:
    settings, knowledge = job.settings, job.knowledge
    torch.manual_seed(settings.training.seed)
    network = blank_network(settings, knowledge) if resumed else first_network(settings, knowledge, job.train)
    return Learner(network, ClipLessons(job.train, job.pictures, knowledge, settings), settings)


class RecognizerCourse(Course[RecognitionNetwork]):
    def __init__(self, job: Job, workspace: Workspace) -> None:
        super().__init__("recognizer", "Training", job.settings, workspace)
        self.job, self.can_choose = job, job.can_choose

    def new_learner(self, resumed: bool) -> Learner[RecognitionNetwork]:
        return new_learner(self.job, resumed)

    def measure(self, network: RecognitionNetwork) -> dict[str, float]:
        # Where dev cannot choose, a pass over its frames at each validation would take longer than a short run.
        if not self.job.dev or (self.job.settings.recognizer.front_end == "frames" and not self.can_choose):
            return {}
        model = self.job.recognizer(torch_network(network))
        return {"dev_wer": error_rates(lines(model, self.job.dev_scores(model)), self.job.references)["wer"]}

    def merits(self, point: Point) -> tuple[float, ...]:
        return (-chosen(point.dev_wer),)
