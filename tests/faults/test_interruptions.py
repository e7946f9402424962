"""Kills, Ctrl-C, closed pipes and two runs at once."""

import contextlib
import os
import random
import signal
import subprocess
import time

import pytest

import ungloss
from ungloss.inference.folder import ModelFolder
from ungloss.training.loop import Learner
from ungloss.training.sweep import list_cells

EVERY_STEP = "from ungloss.training import course; course.SECONDS_BETWEEN_CHECKPOINTS = 0"
# Every finished write is a rename, so the moments around the renames are all that differ on the disk.
KILL_AT_RENAME = """
import os, signal
left = [{count}]
def deadly(rename):
    def call(*arguments, **options):
        left[0] -= 1
        if not left[0]:
            os.kill(os.getpid(), signal.SIGKILL)
        return rename(*arguments, **options)
    return call
os.replace, os.rename = deadly(os.replace), deadly(os.rename)
"""


def wait_for(condition, process):
    while process.poll() is None and not condition():
        time.sleep(0.01)


def test_training_killed_at_random_moments_resumes_to_the_unbroken_model(start, toy, tmp_path):
    unbroken = ModelFolder(toy.train(tmp_path / "unbroken", steps=12).folder).manifest.checksums
    old = ModelFolder(toy.train(tmp_path / "model", steps=2).folder).manifest.checksums
    chance, output = random.Random(0), tmp_path / "model"
    arguments = ["train", toy.folder, "-o", output, *toy.flags, "--set", "steps=12", "--overwrite", "--resume"]
    # In training, with the old model still whole; then twice while the new one is being put in its place.
    for count in (chance.randint(3, 8), chance.randint(13, 16), chance.randint(2, 9)):
        assert start(*arguments, before=EVERY_STEP + KILL_AT_RENAME.format(count=count)).wait() == -signal.SIGKILL
        if (output / "model.json").exists():
            assert ungloss.load(output).glosses and ModelFolder(output).manifest.checksums in (old, unbroken)
    assert ModelFolder(ungloss.train(toy.folder, output, resume=True).folder).manifest.checksums == unbroken


def test_a_killed_sweep_goes_on_where_it_was(start, toy, tmp_path):
    spec = tmp_path / "sweep.toml"
    settings = "steps = 3\nwidth = 16\nencoder_layers = 1\ndecoder_layers = 1\nend_bias = 0"
    spec.write_text(f'corpus = "{toy.folder}"\nseeds = [1, 2]\nmetrics = ["chrf"]\n[settings]\n{settings}\n')
    process = start("sweep", spec, "-o", tmp_path / "out", "--jobs", 1)
    wait_for(
        lambda: len(list(tmp_path.glob("out/cells/*/model*"))) > 1 and len(list(tmp_path.glob("out/cells/*"))) > 1,
        process,
    )
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    finished = {path: path.stat().st_mtime_ns for path in tmp_path.glob("out/cells/*/model/model.json")}
    assert finished
    ungloss.sweep(spec, tmp_path / "out", jobs=1)
    assert {cell["status"] for cell in list_cells(spec, tmp_path / "out")} == {"finished"}
    assert finished == {path: path.stat().st_mtime_ns for path in finished}


@pytest.mark.parametrize(
    ("stop", "code"), [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 130), (signal.SIGTERM, 143)]
)
def test_a_stopped_translation_keeps_the_old_output(start, tmp_path, stop, code):
    (output := tmp_path / "out.txt").write_text("old")
    process = start("translate", "-m", "dgs-weather", "-o", output, stdin=subprocess.PIPE)
    print("MONTAG REGEN\n" * random.Random(stop).randint(1, 50), file=process.stdin, flush=True)
    wait_for(lambda: any(path.stat().st_size for path in tmp_path.glob(".partial*")), process)
    process.send_signal(stop)
    assert process.wait() == code and "Traceback" not in process.stderr.read()
    assert output.read_text() == "old"
    assert stop == signal.SIGKILL or list(tmp_path.iterdir()) == [output]


def test_ctrl_c_in_training_is_quiet_and_loses_nothing(start, toy, tmp_path):
    process = start("train", toy.folder, "-o", tmp_path / "model", *toy.flags, "--set", "steps=5000", before=EVERY_STEP)
    wait_for((tmp_path / "model.training" / "forward-1.safetensors").exists, process)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130 and "Traceback" not in process.stderr.read()
    with pytest.raises(ungloss.UnglossError, match="Go on with --resume"):
        toy.train(tmp_path / "model")


def test_a_closed_pipe_is_quiet(start):
    process = start("translate", "-m", "dgs-weather", stdin=subprocess.PIPE)
    process.stdout.close()
    with contextlib.suppress(BrokenPipeError), process.stdin:
        process.stdin.write("\n" * 1000)
    assert (process.wait(), process.stderr.read()) == (141, "")


@pytest.mark.parametrize("closed", [0, 1, 2])
def test_a_closed_standard_stream_is_an_empty_one(start, closed):
    process = start("translate", "-m", "dgs-weather", *(["XYZ"] if closed else []), preexec_fn=lambda: os.close(closed))
    out, err = process.communicate()
    assert process.returncode == 0 and "Traceback" not in err and "unknown" not in out


def test_a_second_run_on_one_output_is_refused(toy, tmp_path, monkeypatch):
    step, refusals = Learner.step, []

    def meddling(learner):
        if learner.position.step == 1:
            with pytest.raises(ungloss.UnglossError, match="Another run is writing") as refusal:
                toy.train(tmp_path / "model", options={"overwrite": True})
            refusals.append(refusal)
        return step(learner)

    monkeypatch.setattr(Learner, "step", meddling)
    assert ungloss.load(toy.train(tmp_path / "model")).glosses and len(refusals) == 1


def test_two_translations_to_one_file_never_mix(start, tmp_path):
    arguments = ["translate", "-m", "dgs-weather", "-o", tmp_path / "out.txt"]
    first, second = (start(*arguments, stdin=subprocess.PIPE) for _ in range(2))
    for process, line in ((first, "MONTAG REGEN\n"), (second, "FREITAG SCHNEE\n")):
        print(line * 50, end="", file=process.stdin, flush=True)
    for process in (first, second):
        process.communicate()
    assert (tmp_path / "out.txt").read_text("utf-8").splitlines() == [
        ungloss.load("dgs-weather").translate("FREITAG SCHNEE").text
    ] * 50


def test_a_loss_that_turns_nan_keeps_the_best_weights(toy, tmp_path, monkeypatch, capsys):
    step = Learner.step

    def spoiling(learner):
        if learner.position.step == 190:
            learner.network.output.bias.data[5] = float("nan")
        return step(learner)

    monkeypatch.setattr(Learner, "step", spoiling)
    assert toy.train(tmp_path / "model", steps=200).dev["bleu4"] > 70
    assert "stopped being a number at step 191" in capsys.readouterr().err
