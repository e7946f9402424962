"""Whatever happens to an export, the folder holds the old model or the new one, or nothing that loads."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import ungloss
from ungloss.training.exporting import api
from ungloss.training.publishing import Destination

resource = pytest.importorskip("resource", reason="needs POSIX")

NOBODY = 65534
# Exports to a copy of a folder for each change that an export makes to the disk, and is killed at that change.
KILLED_AT_EACH_STEP = """import itertools, os, shutil, signal, sys
from pathlib import Path
import ungloss
from ungloss.training import publishing
from ungloss.training.exporting import api

model, before, root = sys.argv[1:]
api.trial_lines = lambda *_: ["MONDAY CAT EAT"]
for fatal in itertools.count():
    output = Path(root, str(fatal), "out")
    if before:
        shutil.copytree(before, output)
    if not (child := os.fork()):
        steps = itertools.count()
        def kill(event, _):
            if event in ("os.mkdir", "os.rename", "os.remove", "os.rmdir") and next(steps) == fatal:
                os.kill(os.getpid(), signal.SIGKILL)
        sys.addaudithook(kill)
        ungloss.export(model, output, to="onnx", overwrite=True)
        os._exit(0)
    if (code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])) != -signal.SIGKILL:
        sys.exit(code)"""


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.glob("[!.]*")}


def loads(folder):
    try:
        ungloss.load(folder)
    except ungloss.UnglossError:
        return False
    return True


@pytest.fixture
def earlier(exported, tmp_path):
    """An export of another model to another runtime, with a file of the user's in it."""
    folder = shutil.copytree(exported("dgs-weather", "ctranslate2").folder, tmp_path / "earlier")
    (folder / "notes.txt").write_text("mine")
    return folder


@pytest.mark.parametrize("replacing", [False, True])
def test_kill_9_at_any_step_leaves_no_part_of_a_model(copying_model, earlier, tmp_path, replacing):
    root = tmp_path / "runs"
    subprocess.run(
        [sys.executable, "-c", KILLED_AT_EACH_STEP, copying_model, earlier if replacing else "", root], check=True
    )
    *killed, finished = sorted(
        root.glob("*/out" if replacing else "*"), key=lambda path: int(path.relative_to(root).parts[0])
    )
    if not replacing:
        killed, finished = [path / "out" for path in killed], finished / "out"
    old, new = contents(earlier) if replacing else {}, contents(finished)
    assert len(killed) > 20 and loads(finished) and "model.bin" not in new and ("notes.txt" in new) == replacing
    for output in killed:
        assert contents(output) in (old, new) or not loads(output)
    assert sum(contents(output) == old for output in killed) > 20
    for output in killed:
        with Destination(output).claimed():  # The next run's first act finishes a move that was under way.
            assert contents(output) in (old, new)
    ungloss.export(copying_model, killed[10], to="onnx", overwrite=True)
    assert not list(killed[10].parent.rglob(".*"))


def test_a_full_disk_keeps_the_earlier_export(cli, earlier):
    before, limits = contents(earlier), resource.getrlimit(resource.RLIMIT_FSIZE)
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN  # So a write past the limit fails, as on a full disk.
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, limits[1]))
    try:
        done = cli("export", "-m", "dgs-weather", "--to", "onnx", "-o", earlier, "--overwrite")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert done.code == 2 and f"Cannot write {earlier}" in done.err and "free space" in done.err
    assert contents(earlier) == before and not list(earlier.parent.rglob(".*"))


@pytest.mark.parametrize("read_only", [".", "earlier"])
def test_a_read_only_folder_keeps_the_earlier_export(cli, earlier, read_only):
    user = os.geteuid()
    with tempfile.TemporaryDirectory() as name:  # Permissions do not bind root, and nobody else may enter tmp_path.
        root = Path(name)
        output, model = (
            shutil.copytree(earlier, root / "earlier"),
            shutil.copytree(api.model_path("dgs-weather"), root / "model"),
        )
        assert (
            cli("export", "-m", model, "--to", "onnx", "-o", output).code == 2
        )  # Imports all that the next call needs.
        root.chmod(0o777)
        output.chmod(0o777)
        (root / read_only).chmod(0o555)
        os.seteuid(user or NOBODY)
        try:
            done = cli("export", "-m", model, "--to", "onnx", "-o", output, "--overwrite")
        finally:
            os.seteuid(user)
        assert done.code == 2 and "Cannot write" in done.err and "Permission denied" in done.err
        assert contents(output) == contents(earlier)


def test_a_second_export_to_one_output_is_turned_away(copying_model, tmp_path, monkeypatch):
    output, second = tmp_path / "out", []

    def meanwhile(*arguments):
        command = ["export", "-m", "dgs-weather", "--to", "onnx", "-o", output, "--overwrite"]
        second.append(subprocess.run([sys.executable, "-m", "ungloss", *command], capture_output=True, text=True))
        return lines(*arguments)

    lines = api.trial_lines
    monkeypatch.setattr(api, "trial_lines", meanwhile)
    ungloss.export(copying_model, output, to="onnx")
    assert second[0].returncode == 2 and "Another run is writing" in second[0].stderr
    assert ungloss.load(output).glosses == ungloss.load(copying_model).glosses


def test_nothing_but_an_export_is_ever_replaced(copying_model, tmp_path):
    trained = shutil.copytree(copying_model, tmp_path / "trained")
    (tmp_path / "file").write_text("mine")
    for output in (trained, tmp_path / "file", tmp_path):
        with pytest.raises(ungloss.UnglossError, match="was not written by `ungloss export`"):
            ungloss.export("dgs-weather", output, to="onnx", overwrite=True)
    with pytest.raises(ungloss.UnglossError, match="the model's own folder"):
        ungloss.export(trained, trained / "inner", to="onnx")
    assert contents(trained) == contents(copying_model) and (tmp_path / "file").read_text() == "mine"
