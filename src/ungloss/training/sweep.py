"""`ungloss.sweep`: running a sweep's cells side by side, each in a process of its own."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from ungloss.errors import UnglossError, require_extra
from ungloss.files import StrPath, write_text
from ungloss.inference.loading import available_cores
from ungloss.inference.translator import check_counts
from ungloss.progress import note
from ungloss.training.sweep_cells import FAILURE, LOG, Cell, Work, plan_work
from ungloss.training.sweep_results import cell_summaries, write_results
from ungloss.training.sweep_spec import Sweep, errors_in, read_sweep

_SECONDS_BETWEEN_LOOKS = 0.1


def sweep(
    spec: StrPath, output: StrPath, *, jobs: int | None = None, cell: int | None = None, corpus: StrPath | None = None
) -> dict[str, Any]:
    """Run what is left of the sweep that the TOML file `spec` describes, and write its table and plots to `output`.

    `cell` runs only the cell of that index, counted from 0. `corpus` replaces the one at the top of the file. The
    result has the table's `rows`, the status of all `cells` and `ensembles`, and the `files` that were written.
    """
    check_counts(jobs=jobs)
    described, work = _plan(spec, output, corpus)
    if cell is not None and not 0 <= cell < len(work.cells):
        raise UnglossError(f"{spec} has no cell {cell}. Its cells are 0 to {len(work.cells) - 1}: see --list.")
    require_extra("train")
    Path(output).mkdir(parents=True, exist_ok=True)
    wanted = work.cells if cell is None else [work.cells[cell]]
    jobs = jobs or max(available_cores() // max(map(_threads, wanted)), 1)
    left = [each for each in wanted if each.unscored]
    note(f"{described.title}: {len(left)} of {len(work.cells)} cells to run, up to {jobs} at a time.")
    _run(left, jobs)
    # Among array jobs, an ensemble falls to the one that finishes its last member.
    ours = [each for each in work.ensembles if each.unscored and any(member in wanted for member in each.members)]
    _run([each for each in ours if not any(member.unscored for member in each.members)], jobs)
    return write_results(described, work, Path(output))


def list_cells(spec: StrPath, output: StrPath, *, corpus: StrPath | None = None) -> list[dict[str, Any]]:
    """Check a sweep and give each cell's index, label, folder and status. Nothing is run or written."""
    return cell_summaries(_plan(spec, output, corpus)[1].cells)


def _plan(spec: StrPath, output: StrPath, corpus: StrPath | None) -> tuple[Sweep, Work]:
    described = read_sweep(spec, corpus)
    if Path(output).is_file():
        raise UnglossError(f"{output} is a file. Name a folder for the sweep's results.")
    with errors_in(str(spec)):
        return described, plan_work(described, Path(output))


def _threads(cell: Cell) -> int:
    return int(cell.training.settings["training.threads"]) if cell.training else 1


def _run(cells: Sequence[Cell], jobs: int) -> None:
    waiting, running, ended = list(cells), dict[subprocess.Popen[bytes], Cell](), 0
    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                running[_start(waiting[0])] = waiting[0]
                note(f"Started {waiting[0].label}. Its log is {waiting.pop(0).file(LOG)}")
            time.sleep(_SECONDS_BETWEEN_LOOKS)
            for process in [process for process in running if process.poll() is not None]:
                cell, ended = running.pop(process), ended + 1
                process.communicate()
                if cell.status == "unfinished":
                    cause = f"Its process ended with status {process.returncode}, as when memory runs out."
                    write_text(cell.file(FAILURE), cause)
                outcome = f"failed. {cell.failure}" if cell.failure else "finished."
                note(f"[{ended}/{len(cells)}] {cell.label}: {outcome}")
    finally:
        for process in running:  # Checkpoints are written atomically, so there is nothing to wait for.
            process.kill()
            process.communicate()


def _start(cell: Cell) -> subprocess.Popen[bytes]:
    cell.file("").mkdir(parents=True, exist_ok=True)
    threads = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(_threads(cell)))
    with cell.file(LOG).open("ab") as log:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "ungloss.training.sweep_worker"],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            env=os.environ | threads | {"PYTHONUTF8": "1"},
            start_new_session=True,  # Ctrl-C is for the sweep alone, or it would look like a cell's failure.
        )
    assert process.stdin
    process.stdin.write(msgspec.json.encode(cell) + b"\n")
    process.stdin.flush()
    return process
