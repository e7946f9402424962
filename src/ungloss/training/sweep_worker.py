"""The process of one cell. It reads the cell from standard input, and does what is left of it."""

import os
import sys
import threading
import time
from dataclasses import replace
from typing import Any

import msgspec
from filelock import FileLock

from ungloss.config import Settings
from ungloss.corpus.reader import read_corpus
from ungloss.errors import UnglossError
from ungloss.files import write_bytes, write_text
from ungloss.inference.folder import readable_json
from ungloss.inference.loading import load
from ungloss.metrics.nltk_import import keep_nltk_light
from ungloss.metrics.scoring import score
from ungloss.training.api import train
from ungloss.training.settings import with_values
from ungloss.training.sweep_cells import FAILURE, MODEL, TRAINING, Cell, Evaluation, Training


def run_cell(cell: Cell) -> None:
    # Whoever comes second waits, and then finds nothing left to do.
    with FileLock(cell.file(".lock")):
        cell.file(FAILURE).unlink(missing_ok=True)
        try:
            if cell.training and not (cell.file(TRAINING).is_file() and cell.file(MODEL).is_dir()):
                _train(cell, cell.training)
            for evaluation in cell.unscored:
                _evaluate(cell, evaluation)
        except Exception as error:
            cause = str(error) if isinstance(error, UnglossError) else f"{type(error).__name__}: {error}"
            write_text(cell.file(FAILURE), cause)
            raise


def _train(cell: Cell, training: Training) -> None:
    resumed, started = any(cell.file("").glob(f"{MODEL}*")), time.monotonic()
    train(
        training.corpus,
        cell.file(MODEL),
        settings=training.settings,
        max_minutes=training.max_minutes,
        resume=True,
        **training.read,
    )
    # The time of a run's last part would pass for the whole.
    seconds = None if resumed else time.monotonic() - started
    _write(cell, TRAINING, {"label": cell.label, "seconds": seconds, **msgspec.to_builtins(training)})


def _evaluate(cell: Cell, evaluation: Evaluation) -> None:
    model = load([member.file(MODEL) for member in cell.members or [cell]], threads=1)
    model = replace(model, search=with_values(Settings(search=model.search), evaluation.search).search)
    examples = getattr(read_corpus(evaluation.corpus, **evaluation.read), evaluation.split)
    references = [example.text for example in examples]
    started = time.monotonic()
    texts = [translation.text for translation in model.translate([example.gloss for example in examples])]
    seconds = time.monotonic() - started
    scores = score(texts, references, metrics=evaluation.metrics, protocol=evaluation.protocol, intervals=False)
    write_text(cell.file(f"{evaluation.name}.txt"), "\n".join([*texts, ""]))
    write_text(cell.file(f"{evaluation.name}.references.txt"), "\n".join([*references, ""]))
    _write(cell, f"{evaluation.name}.json", {**scores, "translation_seconds": seconds})


def _write(cell: Cell, name: str, values: dict[str, Any]) -> None:
    write_bytes(cell.file(name), readable_json(values))


def _end_with_the_sweep() -> None:
    """Standard input closes when the sweep ends, even if it was killed."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    keep_nltk_light()
    given = msgspec.json.decode(sys.stdin.buffer.readline(), type=Cell)
    threading.Thread(target=_end_with_the_sweep, daemon=True).start()
    run_cell(given)
