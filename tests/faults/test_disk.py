"""A full disk, and a folder that cannot be written to."""

import pytest

import ungloss

# Past this size every write fails, as on a full disk.
FULL = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({0}, {0}))"


def test_a_full_disk_keeps_the_old_translation(start, tmp_path):
    (output := tmp_path / "out.txt").write_text("old")
    process = start("translate", "-m", "dgs-weather", *["MONTAG REGEN"] * 20, "-o", output, before=FULL.format(50))
    assert process.wait() == 2 and "free space" in process.stderr.read()
    assert output.read_text() == "old" and list(tmp_path.iterdir()) == [output]


def test_a_disk_that_fills_as_a_model_is_written_keeps_the_old_model_and_the_run(toy, tmp_path, monkeypatch):
    old = toy.train(tmp_path / "model", steps=2).folder
    before, write = (old / "model.json").read_bytes(), type(old).write_bytes

    def filling(path, content):
        if path.suffix == ".onnx":
            raise OSError(28, "No space left on device")
        return write(path, content)

    monkeypatch.setattr(type(old), "write_bytes", filling)
    with pytest.raises(ungloss.UnglossError, match="No space"):
        toy.train(old, options={"overwrite": True})
    monkeypatch.undo()
    assert (old / "model.json").read_bytes() == before and ungloss.load(old).glosses
    assert ungloss.train(toy.folder, old, resume=True).steps == 8


@pytest.mark.parametrize("command", ["translate", "convert", "train"])
def test_a_read_only_folder_is_named_before_the_work(start, toy, tmp_path, without_privileges, command):
    arguments = ["-m", "dgs-weather", "REGEN"] if command == "translate" else [toy.folder]
    tmp_path.chmod(0o555)
    process = start(command, *arguments, "-o", tmp_path / "out.tsv", prefix=without_privileges)
    assert process.wait() == 2
    assert "Permission denied" in (message := process.stderr.read()) and str(tmp_path) in message
    assert "Training" not in message and "Traceback" not in message
