"""Each command's start, and how the time and memory of a streamed translation grow with ten times the lines.

python benchmarks/commands.py CORPUS [-m MODEL]
"""

import argparse
import sys
import tempfile
from pathlib import Path

from inputs import write_inputs
from machine import processor
from timing import COMMAND, command, fastest, seconds_and_megabytes

import ungloss
from ungloss.cli import COMMANDS

LINES = 2500


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("-m", "--model", default="dgs-weather")
    args = parser.parse_args()
    helps = {"ungloss": command(COMMAND, "--help")} | {name: command(COMMAND, name, "--help") for name in COMMANDS}
    seconds = fastest({"": command(sys.executable, "-c", "pass"), **helps}, rounds=5)
    bare = seconds.pop("")
    print(f"{processor()}\n\n--help, in seconds over a bare Python start:")
    print(", ".join(f"{name} {taken - bare:.3f}" for name, taken in seconds.items()))

    with tempfile.TemporaryDirectory() as folder:
        examples = ungloss.read_corpus(args.corpus).train
        files = [write_inputs(Path(folder, str(n)), examples, n) / "glosses.txt" for n in (LINES, 10 * LINES)]
        translate = COMMAND, "translate", "-m", args.model, "-i"
        (time, peak), (long, high) = (seconds_and_megabytes(*translate, file) for file in files)
    print(f"\ntranslate, {LINES:,} and {10 * LINES:,} lines: {time:.1f} and {long:.1f} s ({long / time:.1f}×)")
    print(f"At most {peak:.0f} and {high:.0f} MB ({high / peak:.2f}×)")


if __name__ == "__main__":
    main()
