"""A whole run for a recogniser: plan it, train it, and publish the model."""

import math
from collections import Counter
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ungloss.config import RecognizerSettings, Settings
from ungloss.corpus.clips import missing_media
from ungloss.corpus.records import Corpus, counted
from ungloss.decoding.ctc_language_model import count_trigrams
from ungloss.errors import UnglossError
from ungloss.inference.folder import checksum
from ungloss.inference.recognition.folder import Knowledge
from ungloss.media.extraction import cache_folder
from ungloss.media.groups import UPPER_BODY, Groups, describe, point_names, useful_groups
from ungloss.media.opening import open_media
from ungloss.media.pauses import longest_stillness
from ungloss.media.skeleton import Skeleton, find_skeleton
from ungloss.media.video import Video
from ungloss.progress import note
from ungloss.training import team
from ungloss.training.budget import note_steps, steps_within
from ungloss.training.course import VALIDATIONS
from ungloss.training.hardware import hardware_values, training_mode
from ungloss.training.recognition.clips import Clip, read_clips, sample, usable
from ungloss.training.recognition.course import RecognizerCourse, new_learner
from ungloss.training.recognition.finishing import model_files
from ungloss.training.recognition.job import Job, can_choose
from ungloss.training.recognition.job import Plan as Plan
from ungloss.training.recognition.origin import earlier_recognizer
from ungloss.training.settings import with_values
from ungloss.training.workspace import Workspace

_USUAL_STEPS = 4000
_EPOCHS = 30, 200  # The fewest and the most.
_PAUSE_SECONDS = 0.6, 1.5
_LONGEST_SECONDS = 10, 20


def corpus_checksum(corpus: Corpus) -> str:
    clips = [
        [(e.gloss, Path(e.media or "").name, e.start, e.end) for e in split] for split in (corpus.train, corpus.dev)
    ]
    return checksum(msgspec.json.encode(clips))


def plan_run(corpus: Corpus, settings: Settings, read_options: dict[str, Any], deadline: float | None) -> Plan:
    settings = with_values(settings, hardware_values(settings.training))
    own = settings.recognizer
    if settings.training.schedule == "noam" or settings.ensemble.members > 1:
        raise UnglossError("A recogniser is one network, on the linear schedule. Leave out schedule and members.")
    _check_media(corpus)
    whole, corpus = corpus, _for_training(corpus)
    earlier = earlier_recognizer(settings.network.init_from)
    inherited = earlier.knowledge().skeleton if earlier else None
    groups = inherited.groups if inherited else _groups(corpus, own)
    clips = read_clips([*corpus.train, *corpus.dev], own, groups)
    train, notes = usable(clips[: len(corpus.train)], own)
    if not train:
        raise UnglossError(" ".join(["No training clip is usable.", *notes, "Check the media and their times."]))
    knowledge = _knowledge(train, inherited or find_skeleton(groups, [clip.points for clip in sample(train)]), own)
    per_epoch = math.ceil(len(train) / own.batch_clips) / settings.training.accumulation
    epochs = settings.training.epochs or float(np.clip(_USUAL_STEPS / per_epoch, *_EPOCHS))
    settings = with_values(settings, {"training.steps": settings.training.steps or math.ceil(epochs * per_epoch)})
    plan = Plan(settings, knowledge, read_options, corpus_checksum(whole))
    return plan if deadline is None else _shortened(Job(plan, corpus, clips), deadline)


def run(plan: Plan, corpus: Corpus, workspace: Workspace) -> None:
    own, training, groups = plan.settings.recognizer, plan.settings.training, plan.knowledge.skeleton.groups
    _check_media(corpus, with_note=False)
    whole, corpus = corpus, _for_training(corpus)
    if corpus is not whole:
        note("That dev set is too small to choose by, and there is a test set: training takes its clips back.")
    job = Job(plan, corpus, read_clips([*corpus.train, *corpus.dev], own, groups))
    note(*job.notes)
    if any(isinstance(clip.recording, Video) for clip in job.train):
        note(f"The videos' points are kept for later runs in {cache_folder()}.")
    if job.dev and not job.can_choose:
        note("The dev set is too small to choose weights or tune search: the model keeps its last weights.")
    reads = f"frames through {own.backbone}" if own.front_end == "frames" else describe(groups)
    note(
        f"{counted(len(job.train), 'training clip')}, {len(job.dev):,} for dev, "
        f"{len(job.knowledge.glosses):,} glosses. Reading {reads}; "
        f"{training.steps:,} steps, in {training.precision} on {training.device}."
    )
    with training_mode(training):
        course = RecognizerCourse(job, workspace)
        network = course.train()
        team.by_leader(lambda: workspace.publish(model_files(job, network, workspace.output.name, course.history)))


def _check_media(corpus: Corpus, with_note: bool = True) -> None:
    if missing_media([*corpus.train, *corpus.dev]):
        raise UnglossError(missing_media([*corpus.train, *corpus.dev, *corpus.test]))
    if with_note and (message := missing_media(corpus.test)):
        note(f"Training goes on, but the test set cannot be scored. {message}")


def _for_training(corpus: Corpus) -> Corpus:
    """With few clips, each one counts. A dev set that was set aside stays apart only if something needs it."""
    if corpus.dev_set_aside and corpus.test and not can_choose(corpus.dev):
        return Corpus([*corpus.train, *corpus.dev], [], corpus.test)
    return corpus


def _groups(corpus: Corpus, settings: RecognizerSettings) -> Groups:
    if settings.front_end == "frames":
        return (UPPER_BODY,)
    first = open_media(corpus.train[0].media or "", settings.source_rate, settings.array_groups)
    if settings.array_groups and tuple(len(group.points) for group in first.groups) != settings.array_groups:
        raise UnglossError(
            f"recognizer.array_groups must divide the points of a .npy file, and {first.name} gives "
            f"{describe(first.groups)}. Give sizes that add up to {len(point_names(first.groups))}, or leave it out."
        )
    return useful_groups(first.groups)


def _knowledge(clips: list[Clip], skeleton: Skeleton, settings: RecognizerSettings) -> Knowledge:
    counts = Counter(gloss for clip in clips for gloss in clip.glosses)
    glosses = tuple(sorted(counts, key=lambda gloss: (-counts[gloss], gloss)))
    labels = {gloss: label for label, gloss in enumerate(glosses, 1)}
    rate = settings.frame_rate
    # A pause must be longer than nearly every hold within a sentence.
    holds = [longest_stillness(clip.points_at(rate), skeleton) / rate for clip in sample(clips)]
    return Knowledge(
        glosses,
        count_trigrams([labels[gloss] for gloss in clip.glosses] for clip in clips),
        skeleton,
        round(float(np.clip(np.percentile(holds, 98) + 1 / rate, *_PAUSE_SECONDS)), 2),
        round(float(np.clip(1.5 * max(len(clip.points) / clip.rate for clip in clips), *_LONGEST_SECONDS)), 2),
    )


def _shortened(job: Job, deadline: float) -> Plan:
    dev_glosses = sum(len(clip.glosses) for clip in job.dev)
    with training_mode(job.settings.training):
        steps = steps_within(new_learner(job), deadline, (VALIDATIONS + 2) * dev_glosses)
    note_steps(steps)
    return msgspec.structs.replace(job.plan, settings=with_values(job.settings, {"training.steps": steps}))
