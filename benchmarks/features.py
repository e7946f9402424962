"""Each feature for text through Python, the command and HTTP, on a small and a large input, beside a baseline.

    python benchmarks/features.py CORPUS [-m MODEL] [--only WORD]

The command's time includes its start. Python and the server have loaded their model and libraries already.
"""

import argparse
import json
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import sacrebleu
from inputs import TABLES, write_inputs
from machine import processor
from timing import COMMAND, fastest, post, seconds_and_megabytes, serving

import ungloss
from ungloss.corpus.lines import read_lines
from ungloss.progress import collected_notes
from ungloss.server import limits

SIZES = (500, 5000)
ROUNDS = 2  # The faster counts, which also leaves out a first call's imports.


class Feature(NamedTuple):
    baseline: Callable
    python: Callable
    command: list
    http: Callable | None = None


def features(model, at, port):
    """For the input in one folder."""
    glosses, texts, others = (read_lines(at / f"{name}.txt") for name in ("glosses", "texts", "others"))
    translate, table = ["translate", "-m", model.name, "-i"], at / "table.csv"

    def translating():
        model.translate(glosses)

    def sacrebleu_scoring():
        sacrebleu.BLEU(force=True).corpus_score(others, [texts])
        sacrebleu.CHRF().corpus_score(others, [texts])

    def counting_words():
        Counter(
            word for name in ("glosses", "texts") for line in read_lines(at / f"{name}.txt") for word in line.split()
        )

    def asked(**options):
        for start in range(0, len(glosses), limits.LINES):
            body = {"model": model.name, "glosses": glosses[start : start + limits.LINES], **options}
            post(port, "translate", json.dumps(body))

    def of_file(name):
        source, output = at / name, at / f"out-{name}"
        return Feature(
            translating,
            lambda: (ungloss.translate_file(model, source, output), output.unlink()),
            [*translate, source, "-o", output],
            lambda: post(port, f"files?model={model.name}&name={name}", source.read_bytes()),
        )

    def checking(name):
        return Feature(counting_words, lambda: ungloss.check(at / name), ["check", at / name])

    return {
        "Translate lines": of_file("glosses.txt")._replace(http=asked),
        "With 4 alternatives": Feature(
            translating,
            lambda: model.translate(glosses, n_best=4),
            [*translate, at / "glosses.txt", "--n-best", 4],
            lambda: asked(n_best=4),
        ),
        **{f"Translate .{suffix}": of_file(f"table.{suffix}") for suffix in TABLES},
        "Translate .eaf": of_file("talk.eaf"),
        "Evaluate, with a report": Feature(
            translating,
            lambda: ungloss.evaluate(model, table, split="all", report=at / "report.html"),
            ["evaluate", "-m", model.name, table, "--split", "all", "--report", at / "report.html"],
        ),
        "Score, all metrics": Feature(
            sacrebleu_scoring, lambda: ungloss.score(others, texts), ["score", at / "others.txt", at / "texts.txt"]
        ),
        "Compare two systems": Feature(
            sacrebleu_scoring,
            lambda: ungloss.compare(others, glosses, texts),
            ["compare", at / "others.txt", at / "glosses.txt", "-r", at / "texts.txt"],
        ),
        **{f"Check .{suffix}": checking(f"table.{suffix}") for suffix in TABLES},
        "Check .eaf": checking("talk.eaf"),
        "Convert .csv to .jsonl": Feature(
            counting_words,
            lambda: ungloss.convert(table, at / "converted.jsonl"),
            ["convert", table, "-o", at / "converted.jsonl"],
        ),
    }


def seconds(call):
    with collected_notes():
        return fastest({"call": call}, ROUNDS)["call"]


def command_cost(feature):
    """Seconds and peak megabytes. Replacing an earlier output is another job, so each round starts without one."""
    costs = []
    for _ in range(ROUNDS):
        costs.append(seconds_and_megabytes(COMMAND, *feature.command))
        if "-o" in feature.command:
            feature.command[-1].unlink()
    return min(costs)


def print_row(name, small, large):
    def both(measure):
        return ", ".join(f"{each:.2f}" for each in measure)

    baseline, python = seconds(large.baseline), [seconds(each.python) for each in (small, large)]
    command, peaks = zip(command_cost(small), command_cost(large), strict=True)
    http = both(seconds(each.http) for each in (small, large)) if small.http else ""
    against = f"{python[1] / baseline:.1f}× {large.baseline.__name__.replace('_', ' ')}"
    print(f"| {name} | {both(python)} | {both(command)} | {http} | {peaks[0]:.0f}, {peaks[1]:.0f} | {against} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", help="its training pairs are the stuff of the input")
    parser.add_argument("-m", "--model", default="dgs-weather", help="a bundled model")
    parser.add_argument("--only", default="", metavar="WORD", help="run the rows whose name has this word")
    args = parser.parse_args()
    model, examples = ungloss.load(args.model), ungloss.read_corpus(args.corpus).train
    print(f"{processor()}; {model.engine.threads} threads; seconds for {SIZES[0]:,} and {SIZES[1]:,} sentences\n")
    print(
        "| Feature | Python | Command | HTTP | Command's peak MB | Python against its baseline |\n" + "|---" * 6 + "|"
    )
    with tempfile.TemporaryDirectory() as folder, serving("-m", args.model) as port:
        small, large = (features(model, write_inputs(Path(folder, str(n)), examples, n), port) for n in SIZES)
        for name in small:
            if args.only.lower() in name.lower():
                print_row(name, small[name], large[name])


if __name__ == "__main__":
    main()
