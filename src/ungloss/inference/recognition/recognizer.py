"""Signing in, timed glosses out."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from ungloss.config import RecognizerSettings
from ungloss.corpus.clips import require_media, span_of
from ungloss.corpus.options import check_options
from ungloss.corpus.records import Example, counted
from ungloss.decoding import ctc
from ungloss.decoding.ctc_language_model import LanguageModel
from ungloss.decoding.interface import Floats
from ungloss.errors import UnglossError
from ungloss.inference.recognition.folder import Calibration, Knowledge
from ungloss.inference.recognition.inputs import Frames, network_input, picture_side, stride
from ungloss.media.groups import Groups
from ungloss.media.opening import Media, open_media
from ungloss.media.pauses import cut_at_pauses
from ungloss.media.recording import WHOLE, Moment, Recording, Span, clock
from ungloss.progress import Progress, note

_REACH = 0.3  # Seconds that a gloss extends, at most, to each side of where the network writes it.


@dataclass(frozen=True, slots=True)
class TimedGloss:
    gloss: str
    start: float  # Seconds.
    end: float


@dataclass(frozen=True, slots=True)
class Recognition:
    """One sentence. Signing that was not recognised has no glosses."""

    start: float
    end: float
    glosses: list[TimedGloss]
    confidence: float  # The share of its glosses that can be expected to be right, from 0 to 1.

    @property
    def line(self) -> str:
        return " ".join(each.gloss for each in self.glosses)


@dataclass(frozen=True)
class Recognizer:
    """A model, from `ungloss.load_recognizer`. Threads may share one.

    Media is a path, an array of points (frames, points, 2), or an array of RGB frames (frames, height, width, 3).
    `fps` is the rate of media that states none of its own.
    """

    name: str
    # One clip -> [heads, steps, labels]. The first head gives the glosses, and the last their times.
    network: Callable[[Frames], Floats] = field(repr=False)
    knowledge: Knowledge = field(repr=False)
    settings: RecognizerSettings = field(repr=False)
    beam: int = field(repr=False)
    calibration: Calibration = field(default_factory=Calibration, repr=False)
    read_options: dict[str, Any] = field(default_factory=dict, repr=False)

    @property
    def glosses(self) -> tuple[str, ...]:
        """The glosses that the model knows, the most frequent first."""
        return self.knowledge.glosses

    @property
    def groups(self) -> Groups:
        """The points that it reads, in the order that an array must have."""
        return self.knowledge.skeleton.groups

    def recognize(self, media: Media, *, fps: float | None = None, pause: float | None = None) -> list[TimedGloss]:
        """Every gloss of a recording of any length."""
        return [gloss for sentence in self.sentences(media, fps=fps, pause=pause) for gloss in sentence.glosses]

    def sentences(self, media: Media, *, fps: float | None = None, pause: float | None = None) -> Iterator[Recognition]:
        """Read a recording as a stream, and give each sentence when `pause` seconds of stillness have ended it."""
        check_options({"pause": pause})
        recording = self._open(media, fps)
        return self._sentences(recording, self._moments(recording), pause or self.knowledge.pause)

    def sentence(self, media: Media, span: Span = WHOLE, *, fps: float | None = None) -> Recognition:
        """Take a clip for one sentence, whatever pauses it has."""
        recording, rate = self._open(media, fps), self.settings.frame_rate
        if span.start >= (recording.seconds or math.inf):
            raise UnglossError(
                f"{recording.name} ends at {recording.seconds:g} s, before its sentence starts at {span.start:g} s. "
                "Give each start and end in seconds."
            )
        if side := picture_side(self.settings):
            frames = np.array(recording.clip(recording.pictures(rate, span, side), rate, span))
        else:
            frames = self._frames(recording.clip(recording.moments(self.groups, rate, span), rate, span))
        return self._read(frames, span.start, min(span.end, recording.seconds or math.inf))

    def examples(self, examples: Sequence[Example], *, fps: float | None = None) -> list[Recognition]:
        """One result for each example of a corpus."""
        require_media(examples)
        self.require_readable([example.media or "" for example in examples], fps)
        results = []
        with Progress("Recognising", len(examples), "clip") as progress:
            for example in examples:
                results.append(self.sentence(example.media or "", span_of(example), fps=fps))
                progress.advance()
        return results

    def require_readable(self, paths: Sequence[str], fps: float | None) -> None:
        """Name every recording that cannot be opened, before time is spent on the others."""
        faults = []
        for path in dict.fromkeys(paths):
            try:
                self._moments(self._open(path, fps))
            except (UnglossError, OSError) as error:
                faults.append(str(error))
        if len(faults) > 1:
            faults = [f"Cannot read {counted(len(faults), 'recording')}:", *dict.fromkeys(faults)]
        if faults:
            raise UnglossError("\n  ".join(faults))

    def scores(self, frames: Frames) -> Floats:
        return self.network(network_input(frames, self.settings, self.knowledge.skeleton))

    def search(self, scores: Floats) -> ctc.Labels:
        settings = self.settings
        return ctc.search(scores[0], self.beam, self._language_model, settings.lm_weight, settings.gloss_reward)

    def _spans(self, places: list[float], seconds: float) -> list[tuple[float, float]]:
        """From the steps at which glosses are written to their times in a clip."""
        step = stride(self.settings)
        middles = [min((place * step + (step - 1) / 2) / self.settings.frame_rate, seconds) for place in places]
        borders = [0, *((first + second) / 2 for first, second in pairwise(middles)), seconds]
        return [
            (max(low, middle - _REACH), min(high, middle + _REACH))
            for middle, (low, high) in zip(middles, pairwise(borders), strict=True)
        ]

    @staticmethod
    def probability(scores: Floats, labels: ctc.Labels) -> float:
        """For each gloss, by the network alone: the language model's favour is no evidence of what was signed."""
        return math.exp(ctc.align(scores[0], labels)[0] / max(len(labels), 1))

    @cached_property
    def _language_model(self) -> LanguageModel:
        return LanguageModel(self.knowledge.trigrams, len(self.glosses) + 1)

    def _open(self, media: Media, fps: float | None) -> Recording:
        return open_media(media, self.settings.source_rate if fps is None else fps, self.settings.array_groups)

    def _moments(self, recording: Recording) -> Iterator[Moment]:
        return recording.moments(self.groups, self.settings.frame_rate, side=picture_side(self.settings))

    def _sentences(self, recording: Recording, moments: Iterator[Moment], pause: float) -> Iterator[Recognition]:
        rate, knowledge = self.settings.frame_rate, self.knowledge
        anybody = signing = False

        def watched() -> Iterator[Moment]:
            nonlocal anybody
            with Progress("Recognising", math.ceil((recording.seconds or 0) * rate) or None, "frame") as progress:
                for moment in moments:
                    anybody = anybody or bool(np.isfinite(moment.points).any())
                    progress.advance()
                    yield moment

        for first, stretch in cut_at_pauses(watched(), knowledge.skeleton, rate, pause, knowledge.longest):
            signing = True
            sentence = self._read(self._frames(stretch), first / rate, recording.seconds or math.inf)
            if not sentence.glosses:
                times = f"from {clock(sentence.start)} to {clock(sentence.end)}"
                note(f"{recording.name}: signing {times} was not recognised.")
            yield sentence
        if not signing:
            found = "No signing was found" if anybody else "Nobody was found"
            note(f"{found} in {recording.name}, so it gives no glosses and no subtitles.")

    def _frames(self, moments: list[Moment]) -> Frames:
        if picture_side(self.settings):
            return np.array([moment.picture for moment in moments])
        points = np.array([moment.points for moment in moments])
        return self.knowledge.skeleton.normalised(points) if np.isfinite(points).any() else points[:0]

    def _read(self, frames: Frames, start: float, latest: float) -> Recognition:
        rate = self.settings.frame_rate
        end = start + len(frames) / rate
        if latest > end - 1 / rate:  # An earlier one would be a header's mistake.
            end = min(end, latest)
        if not (len(frames) and (labels := self.search(scores := self.scores(frames)))):
            return Recognition(round(start, 3), round(end, 3), [], 0.0)
        spans = self._spans(ctc.align(scores[-1], labels)[1], end - start)
        glosses = [
            TimedGloss(self.glosses[label - 1], round(start + low, 3), round(start + high, 3))
            for label, (low, high) in zip(labels, spans, strict=True)
        ]
        confidence = self.calibration.confidence(self.probability(scores, labels))
        return Recognition(round(start, 3), round(end, 3), glosses, confidence)
