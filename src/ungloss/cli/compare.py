import argparse
from typing import Any

from ungloss.cli.scoring_options import add_scoring_options, read_aligned, scoring_options, show, span, table
from ungloss.metrics.names import LABELS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("a", metavar="A", help="one system's translations, one on each line")
    parser.add_argument("b", metavar="B", help="the other system's translations of the same sentences")
    parser.add_argument(
        "-r", "--reference", metavar="FILE", action="append", required=True, help="the references; repeat for several"
    )
    parser.add_argument("--resamples", type=int, metavar="N", help="how many test sets to draw (default: 1000)")
    parser.add_argument("--seed", type=int, metavar="N", help="the seed of the draws (default: 12345)")
    add_scoring_options(parser, default_metrics="bleu4,chrf")


def run(args: argparse.Namespace) -> None:
    from ungloss.metrics.significance import compare

    (a, b), references = read_aligned([args.a, args.b], args.reference)
    draws = {name: getattr(args, name) for name in ("resamples", "seed") if getattr(args, name) is not None}
    result = compare(a, b, references, **draws, **scoring_options(args))
    show(result, args.json, lambda result: f"A: {args.a}\nB: {args.b}\n\n{_table(result)}\n\n{_verdict(result)}")


def _table(result: dict[str, Any]) -> str:
    rows = [["", "A", "B", "B - A", "95% interval", "p"]]
    for key, test in result["metrics"].items():
        scores = [f"{test['a']:.2f}", f"{test['b']:.2f}", f"{test['difference']:+.2f}"]
        rows.append([LABELS[key], *scores, span(test["interval"], "+.2f"), f"{test['p_value']:.3g}"])
    return table(rows)


def _verdict(result: dict[str, Any]) -> str:
    better = result["better"]
    finding = f"{better.upper()} is significantly better" if better else "The difference is not significant"
    return (
        f"{finding} in BLEU-4 (p = {result['p_value']:.3g}). "
        f"The two score differently on {result['differing_sentences']:,} of {result['sentences']:,} sentences."
    )
