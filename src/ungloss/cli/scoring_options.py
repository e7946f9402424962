"""What `score`, `compare` and `evaluate` share: their options, their input files and the look of their results."""

import argparse
import json
from collections.abc import Callable, Sequence
from typing import Any

from ungloss.errors import UnglossError
from ungloss.metrics.names import LABELS, PROTOCOLS


def add_scoring_options(parser: argparse.ArgumentParser, default_metrics: str = "all") -> None:
    parser.add_argument(
        "--metrics",
        metavar="LIST",
        help=f"comma-separated, from: bleu (all four), {', '.join(LABELS)} (default: {default_metrics})",
    )
    parser.add_argument(
        "--protocol",
        default="standard",
        metavar="NAME",
        help=f"{' or '.join(PROTOCOLS)} (default: standard, which is sacreBLEU with a tokeniser fit for the script)",
    )
    parser.add_argument("--lowercase", action="store_true", help="ignore letter case")
    parser.add_argument("--wordnet", metavar="FOLDER", help="WordNet's files, for English synonyms and irregular forms")
    parser.add_argument("--json", action="store_true", help="print one JSON document")


def scoring_options(args: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in ("metrics", "protocol", "lowercase", "wordnet")}


def read_aligned(hypotheses: Sequence[str], references: Sequence[str]) -> tuple[list[list[str]], list[list[str]]]:
    """The lines of each file. The library checks lengths too, but only here are the files' names known."""
    from ungloss.corpus.lines import read_lines

    paths = [*hypotheses, *references]
    files = [read_lines(path) for path in paths]
    for path, lines in zip(paths, files, strict=True):
        if len(lines) != len(files[0]):
            raise UnglossError(
                f"The files differ in their number of lines: {paths[0]} has {len(files[0])} and {path} has "
                f"{len(lines)}. Each needs one line for each sentence, in the same order."
            )
    given = files[len(hypotheses) :]
    if not any(line.strip() for lines in given for line in lines):
        raise UnglossError(f"{references[0]} is empty. Give a file with one reference translation on each line.")
    return files[: len(hypotheses)], given


def show(result: dict[str, Any], as_json: bool, describe: Callable[[dict[str, Any]], str]) -> None:
    if as_json:
        print(json.dumps(result, ensure_ascii=False, indent=2))
    else:
        print(describe(result), _signatures(result["signatures"]), sep="\n\n")


def score_rows(result: dict[str, Any]) -> list[list[str]]:
    """A heading, then a row for each metric: its name, its score and its interval."""
    rows = [[LABELS[key], f"{result[key]:.2f}", span(ends)] for key, ends in result["intervals"].items()]
    return [["", "score", "95% interval"], *rows]


def span(ends: Sequence[float], style: str = ".2f") -> str:
    return f"{ends[0]:{style}} to {ends[1]:{style}}"


def table(rows: Sequence[Sequence[str]]) -> str:
    """Names to the left, figures to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("   ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows)


def _signatures(signatures: dict[str, str]) -> str:
    # The four BLEU scores share one signature.
    by_name = {"BLEU" if key.startswith("bleu") else LABELS[key]: text for key, text in signatures.items()}
    return "\n".join(f"{name:<7}   {text}" for name, text in by_name.items())
