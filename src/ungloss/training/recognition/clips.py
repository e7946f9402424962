"""A corpus's examples as the points and frames to learn from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ungloss.config import RecognizerSettings
from ungloss.corpus.clips import span_of
from ungloss.corpus.records import Example, counted, some
from ungloss.decoding.ctc import fewest_steps
from ungloss.errors import UnglossError
from ungloss.inference.recognition.inputs import Frames, picture_side, stride
from ungloss.media.extraction import kept_points
from ungloss.media.groups import Groups, Points
from ungloss.media.keypoints import Keypoints
from ungloss.media.opening import open_media
from ungloss.media.recording import WHOLE, Recording, frame_count, interpolate
from ungloss.media.skeleton import Skeleton
from ungloss.media.video import Video
from ungloss.progress import Progress

_SAMPLE = 300
_MOST_CACHED_BYTES = 2**30


@dataclass(frozen=True, eq=False)
class Clip:
    example: Example
    recording: Recording
    points: Points  # At `rate`, which is the media's own: distortions then have every frame to draw on.
    rate: float
    size: tuple[int, int] = (1, 1)  # Of a video's frames.

    @property
    def glosses(self) -> list[str]:
        return self.example.gloss.split()

    def length(self, rate: float) -> int:
        return frame_count(len(self.points), self.rate, rate) if len(self.points) else 0

    def points_at(self, rate: float) -> Points:
        return interpolate(self.points, np.arange(self.length(rate)) * self.rate / rate)

    def normalised(self, skeleton: Skeleton) -> "Clip":
        return replace(self, points=skeleton.normalised(self.points))


def open_examples(examples: Sequence[Example], settings: RecognizerSettings, groups: Groups) -> list[Recording]:
    """Every file that cannot be used is named before the long work on any begins."""
    opened: dict[str, Recording] = {}
    faults: dict[str, str] = {}
    for example in examples:
        if (media := example.media or "") in faults:
            continue
        try:
            if media not in opened:
                opened[media] = open_media(media, settings.source_rate, settings.array_groups)
                opened[media].moments(groups, settings.frame_rate, side=picture_side(settings))  # Only checks.
            opened[media].check_clip(span_of(example))
        except UnglossError as error:
            faults[media] = str(error)
    if faults:
        first, *others = faults
        raise UnglossError("\n".join([faults[first], *(["These cannot be used either:"] if others else []), *others]))
    return [opened[example.media or ""] for example in examples]


def read_clips(examples: Sequence[Example], settings: RecognizerSettings, groups: Groups) -> list[Clip]:
    recordings, clips = open_examples(examples, settings, groups), []
    with Progress("Reading points", len(examples), "clip") as progress:
        for example, recording in zip(examples, recordings, strict=True):
            source, span, size = recording, span_of(example), (1, 1)
            if isinstance(recording, Video):
                source, span, size = kept_points(recording, span), WHOLE, recording.size
            assert isinstance(source, Keypoints)
            nothing = np.empty((0, sum(len(group.points) for group in groups), 2), np.float32)
            points = np.concatenate([nothing, *source.chunks(groups, source.rate, span)])
            clips.append(Clip(example, recording, points, source.rate, size))
            progress.advance()
    return clips


def usable(clips: list[Clip], settings: RecognizerSettings) -> tuple[list[Clip], list[str]]:
    """The clips that can be learnt from, and notes on the others."""
    kept, short, empty = [], [], []
    for clip in clips:
        steps = math.ceil(clip.length(settings.frame_rate) / stride(settings))
        if steps < fewest_steps(clip.glosses):
            short.append(
                f"{clip.example.id} ({len(clip.points) / clip.rate:.2f} s, {counted(len(clip.glosses), 'gloss')})"
            )
        elif settings.front_end == "points" and not np.isfinite(clip.points).any():
            empty.append(clip.example.id)
        else:
            kept.append(clip)
    reasons = {f"too short for the glosses, which need {stride(settings) / settings.frame_rate:g} s each": short}
    reasons["with nobody to be seen"] = empty
    return kept, [
        f"Left out {counted(len(ids), 'clip')} {why}: {some(ids, 20)}." for why, ids in reasons.items() if ids
    ]


def sample(clips: list[Clip], most: int = _SAMPLE) -> list[Clip]:
    return clips[:: math.ceil(len(clips) / most) or 1]


class Pictures:
    """The frames of clips, kept in memory as far as they fit."""

    def __init__(self, settings: RecognizerSettings) -> None:
        self._rate, self._side = settings.frame_rate, picture_side(settings)
        self._kept: dict[Clip, Frames] = {}
        self._bytes = 0

    def of(self, clip: Clip) -> Frames:
        if clip in self._kept:
            return self._kept[clip]
        frames = np.array(list(clip.recording.pictures(self._rate, span_of(clip.example), self._side)))
        if self._bytes + frames.nbytes <= _MOST_CACHED_BYTES:
            self._kept[clip], self._bytes = frames, self._bytes + frames.nbytes
        return frames
