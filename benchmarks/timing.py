"""Timing calls and commands side by side."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("ungloss"))
# A child's peak counts its parent's memory at the fork, so a small parent starts it.
_MEASURED = """import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
print(time.perf_counter() - started, peak)"""


def fastest(calls, rounds=5):
    """The calls take turns, so that a busy moment on the machine hits them alike."""
    times = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            started = time.perf_counter()
            call()
            times[name].append(time.perf_counter() - started)
    return {name: min(seconds) for name, seconds in times.items()}


def command(*arguments):
    return lambda: subprocess.run(list(map(str, arguments)), capture_output=True, check=True)


def seconds_and_megabytes(*arguments):
    """Of one run of a command: its time, and its peak memory."""
    return tuple(map(float, command(sys.executable, "-c", _MEASURED, *arguments)().stdout.split()))


@contextmanager
def serving(*flags):
    """The port of an `ungloss serve` on loopback."""
    with subprocess.Popen([COMMAND, "serve", "--port", "0", *flags], stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(filter(None, (re.search(r"http://.*:(\d+)/", line) for line in server.stderr)), None)
            yield int(address[1]) if address else sys.exit(f"The server did not start with: {' '.join(flags)}")
        finally:
            server.terminate()


def post(port, route, body):
    connection = HTTPConnection("127.0.0.1", port)
    connection.request("POST", f"/v1/{route}", body)
    answer = connection.getresponse()
    if answer.status != 200:
        sys.exit(answer.read().decode())
    return answer.read()
