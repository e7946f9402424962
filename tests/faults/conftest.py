import os
import shutil
import subprocess
import sys

import pytest


@pytest.fixture
def start():
    """Start a command in a process of its own. `before` is Python that runs there first."""
    started = []

    def run(*arguments, before="", prefix=(), **options):
        command = [*prefix, sys.executable, "-c", f"{before}\nimport ungloss.__main__", *map(str, arguments)]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command, start_new_session=True, **pipes | options))
        return started[-1]

    yield run
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def without_privileges():
    """What to put before a command, so that permissions bind it even as root."""
    if os.geteuid():
        return []
    if not shutil.which("setpriv"):
        pytest.skip("root ignores permissions")
    return ["setpriv", "--bounding-set=-dac_override"]
