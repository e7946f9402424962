"""A recogniser's plan, and its clips as that plan reads them."""

from collections.abc import Callable
from typing import Any

import msgspec

from ungloss.config import Settings
from ungloss.corpus.records import Corpus, Example
from ungloss.decoding.interface import Floats
from ungloss.inference.folder import FORMAT_VERSION
from ungloss.inference.recognition.folder import Knowledge
from ungloss.inference.recognition.inputs import Frames
from ungloss.inference.recognition.recognizer import Recognizer
from ungloss.training.recognition.clips import Clip, Pictures, sample, usable

_MOST_DEV_CLIPS = 600
_FEWEST_DEV_GLOSSES = 200  # With fewer, a point of WER is one or two glosses, and choices would be by chance.


class Plan(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """All that a run decides before its first step."""

    settings: Settings
    knowledge: Knowledge
    read_options: dict[str, Any]
    corpus_checksum: str
    format_version: int = FORMAT_VERSION


class Job:
    def __init__(self, plan: Plan, corpus: Corpus, clips: list[Clip]) -> None:
        """`clips` are those of train, and then those of dev."""
        self.plan, self.settings, self.knowledge = plan, plan.settings, plan.knowledge
        self._own = own = plan.settings.recognizer
        if own.front_end == "points":
            clips = [clip.normalised(plan.knowledge.skeleton) for clip in clips]
        self.train, self.notes = usable(clips[: len(corpus.train)], own)
        self.dev = sample([clip for clip in clips[len(corpus.train) :] if len(clip.points)], _MOST_DEV_CLIPS)
        self.references = [clip.example.gloss for clip in self.dev]
        self.can_choose = can_choose([clip.example for clip in self.dev])
        self.pictures = Pictures(own)

    def recognizer(self, network: Callable[[Frames], Floats]) -> Recognizer:
        return Recognizer("", network, self.knowledge, self._own, self.settings.search.beam)

    def dev_scores(self, model: Recognizer) -> list[Floats]:
        if self._own.front_end == "frames":
            return [model.scores(self.pictures.of(clip)) for clip in self.dev]
        return [model.scores(clip.points_at(self._own.frame_rate)) for clip in self.dev]


def can_choose(dev: list[Example]) -> bool:
    return sum(len(example.gloss.split()) for example in dev) >= _FEWEST_DEV_GLOSSES


def lines(model: Recognizer, scores: list[Floats]) -> list[str]:
    return [" ".join(model.glosses[label - 1] for label in model.search(own)) for own in scores]
