"""A whole run: plan it or find its plan, train each network, and publish the model."""

import math
import random
from typing import Any

import msgspec

from ungloss.config import Settings, chosen
from ungloss.corpus.records import SMALL_CORPUS, Corpus, counted
from ungloss.errors import UnglossError
from ungloss.inference.folder import Credit, ModelFolder, checksum
from ungloss.inference.loading import find_model
from ungloss.progress import note
from ungloss.text.borrowed import open_splitters
from ungloss.text.building import build_cleanup, build_tokenizer, known_glosses
from ungloss.text.growing import grow_tokenizer, joined_cleanup
from ungloss.training import team
from ungloss.training.batches import encode_pairs
from ungloss.training.budget import note_steps, steps_within
from ungloss.training.course import VALIDATIONS
from ungloss.training.distillation import taught_pairs
from ungloss.training.finishing import model_files
from ungloss.training.hardware import hardware_values, training_mode
from ungloss.training.job import Job, augmented, usable_count
from ungloss.training.member import MemberCourse, new_learner
from ungloss.training.origin import earlier_model
from ungloss.training.recipe import size_training, size_vocabulary, steps_to_overfit
from ungloss.training.rehearsal import needs_rehearsal, rehearsed_pairs
from ungloss.training.settings import with_values
from ungloss.training.starting import finished_network
from ungloss.training.tuning import MIN_DEV
from ungloss.training.workspace import Legacy, Workspace
from ungloss.training.workspace import Plan as Plan

_DEV_PASS_IN_TOKENS = 1.5  # Translating a dev token takes about as long as training on this many.
_CONSISTENCY_COST = 1.65  # The time of a step with R-Drop, against one without.
_LARGE_EXPORT_IN_TOKENS = 15_000  # The same for exporting a pretrained network in two precisions.


def corpus_checksum(corpus: Corpus) -> str:
    pairs = [[(example.gloss, example.text) for example in split] for split in (corpus.train, corpus.dev)]
    return checksum(msgspec.json.encode(pairs))


def plan_run(corpus: Corpus, settings: Settings, read_options: dict[str, Any], deadline: float | None) -> Plan:
    settings = size_vocabulary(with_values(settings, hardware_values(settings.training)), corpus.train)
    texts = [(example.gloss, example.text) for example in corpus.train]
    cleanup = build_cleanup(texts, [example.gloss for example in corpus.dev], settings.text)
    texts += augmented(corpus.train, cleanup, settings)
    glosses, sentences = zip(*texts, strict=True)
    legacy = None
    if earlier := earlier_model(settings.network.init_from):
        old = earlier.tokenizer()
        if base := old.vocabulary.base:
            from ungloss.training.borrowing import check_script

            check_script(base.name, open_splitters(old.files, base.splitters)[1], {*old.vocabulary.source}, sentences)
        cleanup, legacy = joined_cleanup(old, cleanup, glosses), _legacy(earlier)
        tokenizer = grow_tokenizer(old, glosses, sentences, cleanup, settings.text)
    elif settings.network.init_from:
        from ungloss.training.borrowing import borrow  # It needs the pretrained extra.

        tokenizer, values = borrow(settings, cleanup, texts, known_glosses(glosses, cleanup))
        settings = with_values(settings, values)
    else:
        tokenizer = build_tokenizer(glosses, sentences, cleanup, settings.text)
        if len(corpus.train) < SMALL_CORPUS:
            note(
                f"{counted(len(corpus.train), 'pair')} cannot teach a written language. A pretrained model usually "
                "does far better: try --init-from google/flan-t5-small for English, or google/mt5-small."
            )
    new = tokenizer.vocabulary
    if settings.network.start_share and not (
        earlier and (old.vocabulary.source, old.vocabulary.target) == (new.source, new.target)
    ):
        raise UnglossError(
            "network.start_share needs --init-from an Ungloss model that has all of this corpus's tokens. Leave it out."
        )
    if settings.network.init_from and not (
        settings.augmentation.teacher or (earlier and needs_rehearsal(old, glosses))
    ):
        settings = with_values(settings, {"augmentation.teacher_share": 0.0})
    pairs = encode_pairs(tokenizer, texts)
    if not pairs:
        raise UnglossError("No training pair is usable: each is too long, or has no gloss. Put one sentence on a line.")
    if len(pairs) < len(texts):
        note(
            f"Left out {counted(len(texts) - len(pairs), 'training pair')}: too long, or with no gloss after clean-up."
        )
    if settings.training.patience and usable_count(corpus.dev, tokenizer) < MIN_DEV:
        note(f"Early stopping needs {MIN_DEV} usable dev sentences. This run takes no more than the usual steps.")
        usual = size_training(with_values(settings, {"training.steps": None}), corpus.train, tokenizer, pairs).training
        steps = min(chosen(usual.steps), settings.training.steps or math.inf)
        settings = with_values(settings, {"training.steps": steps})
    may_drop_consistency = settings.training.consistency is None
    settings = size_training(settings, corpus.train, tokenizer, pairs)
    plan = Plan(
        settings,
        tokenizer.cleanup,
        tokenizer.vocabulary,
        tokenizer.files,
        read_options,
        corpus_checksum(corpus),
        legacy,
        _credits(find_model(teacher)) if (teacher := settings.augmentation.teacher) else (),
    )
    return plan if deadline is None else _shortened(Job(plan, corpus), deadline, may_drop_consistency)


def _legacy(earlier: ModelFolder) -> Legacy:
    return Legacy(earlier.neighbours().bits, earlier.lexicon(), earlier.manifest.lengths, _credits(earlier))


def _credits(model: ModelFolder) -> tuple[Credit, ...]:
    return Credit(model.path.resolve().name, model.manifest.settings.card.terms), *model.manifest.bases


def _shortened(job: Job, deadline: float, may_drop_consistency: bool) -> Plan:
    dev_tokens = len(job.dev_sample(1000)) * sum(len(pair.target) for pair in job.pairs) / len(job.pairs)
    other_tokens = (VALIDATIONS + 2) * dev_tokens * _DEV_PASS_IN_TOKENS
    other_tokens += _LARGE_EXPORT_IN_TOKENS if job.plan.vocabulary.base else 0
    with training_mode(job.settings.training):
        steps = steps_within(new_learner(job, job.members[0]), deadline, other_tokens, len(job.members))
    values: dict[str, float] = {}
    long_enough = steps_to_overfit(job.settings, job.pairs)
    if may_drop_consistency and job.settings.training.consistency and steps < long_enough:
        # As the recipe would choose, given this count of steps.
        steps, values = min(int(steps * _CONSISTENCY_COST), long_enough - 1), {"training.consistency": 0.0}
    note_steps(steps)
    return msgspec.structs.replace(job.plan, settings=with_values(job.settings, values | {"training.steps": steps}))


def run(plan: Plan, corpus: Corpus, workspace: Workspace) -> None:
    job = Job(plan, corpus)
    if len(job.dev) < len(corpus.dev):
        note(f"Left out {counted(len(corpus.dev) - len(job.dev), 'dev pair')}: too long.")
    if job.settings.network.start_share and not earlier_model(base := job.settings.network.init_from):
        raise UnglossError(f"This run ends by mixing in {base}, which is gone. Give its new place with --init-from.")
    _describe(job)
    networks, history = [], []
    if job.settings.augmentation.teacher:
        job.taught_pairs = team.by_leader(lambda: taught_pairs(job, workspace))
    elif plan.legacy and job.settings.augmentation.teacher_share:
        job.taught_pairs = team.by_leader(lambda: rehearsed_pairs(job))
    random.Random(job.settings.training.seed).shuffle(job.taught_pairs)
    with training_mode(job.settings.training):
        for member in job.members:
            course = MemberCourse(job, member, workspace)
            networks.append(finished_network(job, member, course.train()))
            history += course.history
        note("Converting to int8, and tuning on dev.")
        team.by_leader(lambda: workspace.publish(model_files(job, networks, workspace.output.name, history)))


def _describe(job: Job) -> None:
    cleanup, training, network = job.plan.cleanup, job.settings.training, job.settings.network
    removed = [*(f"{prefix}…" for prefix in cleanup.prefixes), *(f"…{suffix}" for suffix in cleanup.suffixes)]
    removed += [counted(len(cleanup.markers), "marker")] if cleanup.markers else []
    removed += ["repeats"] if cleanup.merge_repeats else []
    if removed:
        note(f"Gloss clean-up removes: {', '.join(removed)}.")
    note(
        f"{counted(len(job.pairs), 'training pair')}, {len(job.dev):,} for dev, {len(job.tokenizer.known):,} glosses. "
        f"A {network.architecture} network of width {network.width}{' with copying' if network.copy else ''}, "
        f"{training.steps:,} steps, in {training.precision} on {training.device}."
    )
