"""Each command's start, and how its time and memory grow with ten times the input.

    python benchmarks/commands.py CORPUS [-m MODEL]

The inputs are stretches of the corpus's training glosses joined at random, so no line is like one that was tuned on.
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path

from machine import processor
from timing import COMMAND, command, fastest, seconds_and_megabytes

import ungloss
from ungloss.cli import COMMANDS
from ungloss.corpus.tables.writing import write_table

LINES = 2500


def write_inputs(folder, examples, count):
    chance, rows = random.Random(count), []
    for _ in range(count):
        first, second = chance.sample(examples, 2)
        rows.append([" ".join(first.gloss.split()[:4] + second.gloss.split()[-4:]), first.text])
    folder.mkdir()
    for name, side in zip(("glosses.txt", "texts.txt"), zip(*rows, strict=True), strict=True):
        (folder / name).write_text("\n".join(side) + "\n", encoding="utf-8")
    write_table(folder / "table.csv", ["gloss", "text"], rows)
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("-m", "--model", default="dgs-weather")
    args = parser.parse_args()
    helps = {"ungloss": command(COMMAND, "--help")} | {name: command(COMMAND, name, "--help") for name in COMMANDS}
    seconds = fastest({"": command(sys.executable, "-c", "pass"), **helps}, rounds=3)
    bare = seconds.pop("")
    print(f"{processor()}\n\n--help, in seconds over a bare Python start:")
    print(", ".join(f"{name} {taken - bare:.3f}" for name, taken in seconds.items()))

    translate = "translate", "-m", args.model, "-i"
    cases = {
        "`translate`, lines (streamed)": lambda at: [*translate, at / "glosses.txt"],
        "`translate`, a table": lambda at: [*translate, at / "table.csv", "-o", at / "out.csv"],
        "`score`, all metrics": lambda at: ["score", at / "glosses.txt", at / "texts.txt"],
        "`check`": lambda at: ["check", at / "table.csv"],
        "`convert`": lambda at: ["convert", at / "table.csv", "-o", at / "out.jsonl"],
    }
    print(f"\n| {LINES:,} and {10 * LINES:,} lines | Seconds | Growth | Peak MB | Growth |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        examples = ungloss.read_corpus(args.corpus).train
        inputs = [write_inputs(Path(folder, str(count)), examples, count) for count in (LINES, 10 * LINES)]
        for name, arguments in cases.items():
            (time, peak), (long, high) = (seconds_and_megabytes(COMMAND, *arguments(at)) for at in inputs)
            memory = f"{peak:.0f}, {high:.0f} | {high / peak:.2f}×"
            print(f"| {name} | {time:.1f}, {long:.1f} | {long / time:.1f}× | {memory} |")


if __name__ == "__main__":
    main()
