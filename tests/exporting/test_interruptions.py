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
# Before each change to the disk, it copies what a kill would leave there. It is killed at the export's last move.
KILLED_EXPORT = """import os, shutil, signal, sys
from pathlib import Path
import ungloss

model, (output, copies) = sys.argv[1], map(Path, sys.argv[2:])
export, steps, is_copying = ungloss.export, [], False

def watch(event, arguments):
    global is_copying
    if event in ("os.mkdir", "os.rename", "os.remove", "os.rmdir") and not is_copying:
        is_copying = True
        steps.append(shutil.copytree(output.parent, copies / str(len(steps))))
        is_copying = False
        if event == "os.rename" and Path(arguments[1]) in (output, output / "model.json"):
            os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(watch)
export(model, output, to="onnx", overwrite=True)"""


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
def test_kill_9_at_any_step_leaves_no_part_of_a_model(exported, copying_model, earlier, tmp_path, replacing):
    output, copies = tmp_path / "run" / "out", tmp_path / "copies"
    output.parent.mkdir()
    old = contents(shutil.copytree(earlier, output)) if replacing else {}
    new = contents(exported(copying_model, "onnx").folder) | ({"notes.txt": b"mine"} if replacing else {})
    killed = subprocess.run([sys.executable, "-c", KILLED_EXPORT, copying_model, output, copies])
    assert killed.returncode == -signal.SIGKILL and not loads(output)
    remains = [copy / "out" for copy in copies.iterdir()]
    assert len(remains) > 20
    for folder in remains:
        assert contents(folder) in (old, new) or not loads(folder)
        with Destination(folder).claimed():  # The next run's first act finishes a move that was under way.
            assert contents(folder) in (old, new)
    ungloss.export(copying_model, output, to="onnx", overwrite=True)
    assert contents(output) == new and not list(output.parent.rglob(".*"))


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

    lines = api.familiar_lines
    monkeypatch.setattr(api, "familiar_lines", meanwhile)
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
