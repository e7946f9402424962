"""`ungloss.train`. Settings and files are checked before PyTorch is imported."""

import os
import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Unpack

import msgspec

from ungloss.config import PATH_SETTINGS, Settings
from ungloss.corpus.options import ReadOptions, as_trained, remembered
from ungloss.corpus.reader import read_corpus
from ungloss.errors import UnglossError, require_extra
from ungloss.files import StrPath
from ungloss.inference.folder import Folder, Kind
from ungloss.inference.recognition import is_recognizer
from ungloss.progress import note
from ungloss.training import origin
from ungloss.training.recognition import origin as recognizer_origin
from ungloss.training.settings import Flat, flat_settings, requested_values, with_values

_MAY_MOVE = {*PATH_SETTINGS, "training.device", "training.precision"}  # When a run is resumed.


@dataclass(frozen=True)
class TrainingResult:
    """`ungloss.load` or `ungloss.load_recognizer` takes it in place of a folder."""

    folder: Path
    steps: int
    dev: dict[str, float]  # Empty without a dev set.
    example: str  # A line of glosses to try, or for a recogniser, a clip.
    kind: Kind = "translator"

    def __fspath__(self) -> str:
        return str(self.folder)


def train(
    corpus: StrPath,
    output: StrPath,
    *,
    preset: str | None = None,
    config: StrPath | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int | None = None,
    max_minutes: float | None = None,
    init_from: StrPath | None = None,
    resume: bool = False,
    overwrite: bool = False,
    **options: Unpack[ReadOptions],
) -> TrainingResult:
    """Train a model on a corpus, and write it to the folder `output`. `settings` has keys such as "training.steps"."""
    started = time.monotonic()
    if max_minutes is not None and not 0 < max_minutes < 1e7:
        raise UnglossError(f"The time limit must be a positive number of minutes, not {max_minutes}.")
    flags = {"training.seed": seed, "network.init_from": init_from and os.fspath(init_from)}
    requested = requested_values(preset, config, settings) | {
        key: flags[key] for key in flags if flags[key] is not None
    }
    wanted = with_values(Settings(), requested)
    require_extra("train")
    recognizing = _is_for_recognizer(wanted, Path(output), resume, overwrite)
    find = recognizer_origin.earlier_recognizer if recognizing else origin.earlier_model
    if earlier := find(wanted.network.init_from):
        options = as_trained(options, {"marks": earlier.manifest.read_options.get("marks")})
    data = read_corpus(corpus, need_text=not recognizing, **options)
    note(*data.notes)
    if not data.train:
        raise UnglossError(f"{corpus} has no training pairs. Give a corpus with a train split, or one with no splits.")

    trainer = import_module("ungloss.training.recognition.run" if recognizing else "ungloss.training.run")
    inherited_values = (recognizer_origin if recognizing else origin).inherited_values

    from ungloss.training import team
    from ungloss.training.hardware import hardware_values
    from ungloss.training.workspace import Workspace

    workspace = Workspace(Path(output))

    def find_plan() -> Any:
        held.enter_context(workspace.claimed())
        workspace.check_free(resume, overwrite)
        if resume and workspace.is_started:
            plan = workspace.plan(trainer.Plan)
            _check_same(requested, wanted, plan.settings, workspace.path, max_minutes is not None)
            if plan.corpus_checksum != trainer.corpus_checksum(data):
                raise UnglossError(
                    f"{corpus} is not the corpus that this run began with. Give that one, or start anew."
                )
            moved = with_values(plan.settings, {key: requested[key] for key in requested.keys() & _MAY_MOVE})
            hardware_values(moved.training)  # Refuses a GPU that is no longer there.
            return msgspec.structs.replace(plan, settings=moved)
        if resume and workspace.has_model and not overwrite:
            finished = Folder(workspace.output).summary.settings
            _check_same(requested, wanted, finished, workspace.output, max_minutes is not None)
            note(f"{output} is finished already: there is nothing to resume.")
            return None
        read_options = remembered(options, (example.gloss for example in data.train), data.dev_set_aside)
        deadline = None if max_minutes is None else started + max_minutes * 60
        settings = with_values(Settings(), inherited_values(requested) | requested)
        plan = trainer.plan_run(data, settings, msgspec.to_builtins(read_options), deadline)
        workspace.start(plan)
        return plan

    with team.joined(), ExitStack() as held:
        if plan := team.by_leader(find_plan):
            try:
                trainer.run(plan, data, workspace)
            except UnglossError:
                # With nothing to resume, nothing should stand in the way of a new try.
                if not team.rank() and not workspace.has_checkpoint:
                    workspace.remove()
                raise
        summary = team.by_leader(lambda: Folder(workspace.output).summary)
    # A model holds no path, so the clip to try comes from the corpus.
    example = str((data.dev or data.train)[0].media) if recognizing else summary.results["example"]
    return TrainingResult(Path(output), summary.results["steps"], summary.results["dev"], example, summary.kind)


class _AnyPlan(msgspec.Struct):
    settings: Settings


def _is_for_recognizer(wanted: Settings, output: Path, resume: bool, overwrite: bool) -> bool:
    if resume:
        from ungloss.training.workspace import Workspace

        workspace = Workspace(output)
        if workspace.is_started:
            return workspace.plan(_AnyPlan).settings.recognizer.front_end != "none"
        if workspace.has_model and not overwrite:
            return is_recognizer(output)
    return wanted.recognizer.front_end != "none" or is_recognizer(wanted.network.init_from)


def _check_same(requested: Flat, wanted: Settings, stored: Settings, place: Path, timed: bool) -> None:
    now, before = flat_settings(wanted), flat_settings(stored)
    # A run may change these itself: to fit its time, where dev is too small to stop by, or by tuning.
    is_settled = {
        "training.steps": timed or stored.training.patience,
        "augmentation.teacher_share": stored.network.init_from and not stored.augmentation.teacher_share,
        "recognizer.lm_weight": stored.recognizer.tune_search,
        "recognizer.gloss_reward": stored.recognizer.tune_search,
    }
    for key in sorted(requested.keys() - _MAY_MOVE):
        if now[key] in (None, before[key]):
            continue
        if not is_settled.get(key):
            raise UnglossError(
                f"{place} was begun with {key} = {before[key]!r}, not {now[key]!r}. "
                "Resume with the same settings, or start anew with --overwrite in place of --resume."
            )
        note(f"{place} keeps {key} = {before[key]!r}, as its run decided, and not {now[key]!r}.")
