"""Every later release must open what an earlier one stored."""

import shutil

import pytest

import ungloss
from ungloss.training import course
from ungloss.training.loop import Learner

SMALL = {"width": 16, "steps": 400, "precision": "float32", "vocabulary_size": 60}
KINDS = {
    "transformer": {"shared_keys": True},
    "gru-words": {"architecture": "gru", "units": "words"},
    "copying-ensemble": {"copy": True, "members": 2, "reverse_members": 1},
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_stored_model_translates_as_it_did_and_can_be_trained_on(stored, answers, toy, tmp_path, kind):
    stored(kind, lambda folder: toy.train(folder, **SMALL | KINDS[kind]), answers)
    settings = {"steps": 1, "learning_rate": 1e-9, "threads": 1, "end_bias": 0}
    again = ungloss.train(toy.folder, tmp_path / "again", init_from=tmp_path / kind, settings=settings)
    assert answers(again)[0] == answers(tmp_path / kind)[0]


@pytest.mark.parametrize("runtime", ["ctranslate2", "litert"])
def test_a_stored_export_translates_as_it_did(stored, answers, toy, tmp_path, runtime):
    stored(runtime, lambda folder: ungloss.export(toy.train(tmp_path / "source", **SMALL), folder, to=runtime), answers)


def test_a_stored_training_state_resumes(stored, answers, toy, tmp_path, monkeypatch):
    def make(folder):
        step = Learner.step
        with monkeypatch.context() as patch, pytest.raises(SystemExit):
            patch.setattr(course, "SECONDS_BETWEEN_CHECKPOINTS", 0)
            patch.setattr(Learner, "step", lambda self: step(self) if self.position.step < 390 else exit())
            toy.train(tmp_path / "stopped", **SMALL)
        shutil.copytree(tmp_path / "stopped.training", folder)

    stored("run.training", make, lambda folder: answers(ungloss.train(toy.folder, folder.with_suffix(""), resume=True)))
