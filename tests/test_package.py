import subprocess
import sys
import zipfile
from pathlib import Path

import ungloss
from ungloss.cli import COMMANDS

ROOT = Path(__file__).parents[1]


def test_every_public_name_loads():
    assert all(callable(getattr(ungloss, name)) for name in ungloss.__all__)


def test_no_help_waits_for_a_large_library():
    script = """import contextlib, sys
from ungloss.cli import COMMANDS, main
for name in COMMANDS:
    with contextlib.suppress(SystemExit):
        main([name, "--help"])
print({"numpy", "onnxruntime", "torch", "sacrebleu", "fastapi", "lxml"} & {*sys.modules})"""
    shown = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout
    assert shown.count("usage: ungloss") == len(COMMANDS) and shown.endswith("set()\n")


def test_the_wheel_has_all_of_the_package_and_translates_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path)
    source = ROOT / "src"
    wanted = [path for path in source.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    assert [path for path in wanted if not (tmp_path / path.relative_to(source)).is_file()] == []
    script = "import ungloss; print(ungloss.__file__, ungloss.load('dgs-weather').translate('MORGEN REGEN').text)"
    shown = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True, capture_output=True, text=True)
    assert str(tmp_path) in shown.stdout and "morgen" in shown.stdout
