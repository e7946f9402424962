import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import ungloss
from ungloss.training import course, loop


def weights(model):
    return load_file(model / "weights.safetensors")


def test_a_resumed_run_equals_an_unbroken_one(signing, tmp_path, monkeypatch):
    signing.train(tmp_path / "whole")
    step = loop.Learner.step

    def interrupted(learner):
        if learner.position.step == 2:
            raise KeyboardInterrupt
        return step(learner)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(course, "SECONDS_BETWEEN_CHECKPOINTS", 0)
        patch.setattr(loop.Learner, "step", interrupted)
        signing.train(tmp_path / "broken")
    assert ungloss.train(signing.folder, tmp_path / "broken", resume=True).kind == "recognizer"
    torch.testing.assert_close(weights(tmp_path / "broken"), weights(tmp_path / "whole"), rtol=0, atol=0)
    assert str(signing.folder.parent) not in "".join(file.read_text() for file in (tmp_path / "whole").glob("*.json"))


def test_two_processes_equal_one(cli, signing, tmp_path):
    arguments = ["train", signing.folder, *signing.flags, "--set", "steps=3", "--set", "dropout=0", "-o"]
    assert cli(*arguments, tmp_path / "one").code == 0
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2", "-m", "ungloss"]
    subprocess.run([*torchrun, *arguments, tmp_path / "two"], check=True, capture_output=True)
    torch.testing.assert_close(weights(tmp_path / "two"), weights(tmp_path / "one"), rtol=0, atol=2e-3)


def test_going_on_from_a_recogniser_with_other_glosses(signing, recognizer, tmp_path):
    corpus = shutil.copytree(signing.folder, tmp_path / "corpus")
    with (corpus / "train.tsv").open("a") as table:
        table.write("train0.pose\tAAA\ta\n" * 40)
    options = {"preset": None, "init_from": recognizer}
    model = ungloss.load_recognizer(signing.train(tmp_path / "more", corpus, options, learning_rate=1e-6, lm_weight=0))
    assert model.glosses[0] == "AAA" and model.sentence(signing.signed("NORD SONNE")).line == "NORD SONNE"


def test_missing_and_damaged_media_are_all_listed(cli, signing, tmp_path):
    corpus = shutil.copytree(signing.folder, tmp_path / "corpus")
    names = [f"train{number}.pose" for number in range(5, 11)] + ["dev1.pose"]
    for spoil in (lambda file: file.write_bytes(file.read_bytes()[:-40]), lambda file: file.unlink()):
        for name in names:
            spoil(corpus / name)
        run = cli("train", corpus, "-o", tmp_path / "model", *signing.flags)
        assert run.code == 2 and all(name in run.err for name in names) and not list(tmp_path.glob("model*"))


def test_isolated_signs_in_arrays_and_a_clip_that_is_too_short(cli, signing, tmp_path):
    rows = ["id,media,gloss", "brief,brief.npy,NORD NORD SONNE", "tight,tight.npy,NORD NORD"]
    np.save(tmp_path / "brief.npy", signing.still(5))
    np.save(tmp_path / "tight.npy", signing.signed("NORD")[:10])
    for number, gloss in enumerate(["NORD", "SONNE"] * 6):
        np.save(tmp_path / f"{number}.npy", signing.signed(gloss))
        rows.append(f"{number},{number}.npy,{gloss}")
    (tmp_path / "train.csv").write_text("\n".join(rows))
    (tmp_path / "dev.csv").write_text("\n".join([rows[0], rows[3]]))
    settings = ["--set", "steps=6", "--set", "array_groups=[2,1,2]", "--set", "frame_dropout=0.5"]
    run = cli("train", tmp_path, "-o", tmp_path / "model", *signing.flags, *settings)
    assert run.code == 0 and "1 clip too short" in run.err and "brief" in run.err and "number" not in run.err
    assert [len(group.points) for group in ungloss.load_recognizer(tmp_path / "model").groups] == [2, 1, 2]
    assert cli("models", tmp_path / "model", "--glosses").out.split() == ["NORD", "SONNE"]
