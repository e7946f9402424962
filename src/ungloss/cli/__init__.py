"""The command line. Each command is a module with `add_arguments(parser)` and `run(args)`."""

import argparse
import atexit
import gc
import io
import os
import signal
import sys
from importlib import import_module

from ungloss import __version__
from ungloss.errors import UnglossError
from ungloss.metrics.nltk_import import keep_nltk_light

_OBJECTS_BETWEEN_COLLECTIONS = 50_000

COMMANDS = {
    "translate": "translate glosses into text",
    "train": "train a model on a corpus",
    "evaluate": "score a model on a corpus",
    "score": "score translations against references",
    "compare": "test whether two systems' outputs differ by more than chance",
    "sweep": "train a grid of settings and seeds, and tabulate the scores",
    "check": "show what a model would learn from a corpus, and what is wrong with it",
    "convert": "write any corpus as one table",
    "fetch": "download a public corpus",
    "models": "list the bundled models, or show one model's card or glosses",
    "pose": "extract keypoints from a video",
    "recognize": "turn video or keypoints into timed glosses",
    "export": "write a model for ONNX Runtime, CTranslate2 or LiteRT",
    "serve": "serve models over HTTP, with a page to try them on",
}


def main(argv: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if argv is None else argv
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # It was closed before the start.
            setattr(sys, name, open(os.devnull, "r" if name == "stdin" else "w"))  # noqa: PTH123, SIM115
    if argv is None:
        # Leaving by an exception removes unfinished files.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        keep_nltk_light()
        if arguments[:1] not in (["train"], ["sweep"]):  # Starting NumPy's threads takes longer than a short job.
            os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
            # So does looking for cycles among what imports create, again and again and once more at the exit.
            gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
            atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        _dispatch(arguments)
        sys.stdout.flush()
    except UnglossError as error:
        return _fail(str(error))
    except BrokenPipeError:
        # Python flushes standard output once more as it exits, and would complain of the closed pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _fail(f"{place}{error.strerror or error}. Check the path, its permissions and the free space.")
    except KeyboardInterrupt:
        return 130
    return 0


def _dispatch(arguments: list[str]) -> None:
    if not arguments or arguments[0] not in COMMANDS:
        overview = argparse.ArgumentParser(prog="ungloss", description="Turn sign language glosses into written text.")
        overview.add_argument("--version", action="version", version=f"ungloss {__version__}")
        commands = overview.add_subparsers(title="commands", metavar="COMMAND", required=True)
        for name, summary in COMMANDS.items():
            commands.add_parser(name, help=summary)
        overview.parse_args(arguments or ["--help"])  # Exits, with the help, the version or an error.
    name = arguments[0]
    command = import_module(f"ungloss.cli.{name}")  # Only the chosen one, to keep start-up short.
    summary = COMMANDS[name]
    parser = argparse.ArgumentParser(prog=f"ungloss {name}", description=f"{summary[0].upper()}{summary[1:]}.")
    command.add_arguments(parser)
    command.run(parser.parse_intermixed_args(arguments[1:]))


def _fail(message: str) -> int:
    print(f"ungloss: {message}", file=sys.stderr)
    return 2
