import argparse

from ungloss.cli.scoring_options import add_scoring_options, read_aligned, score_rows, scoring_options, show, table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("hypotheses", metavar="HYPOTHESES", help="a file with one translation on each line")
    parser.add_argument("references", metavar="REFERENCES", nargs="+", help="one or more files of references")
    add_scoring_options(parser)


def run(args: argparse.Namespace) -> None:
    from ungloss.metrics.scoring import score

    (hypotheses,), references = read_aligned([args.hypotheses], args.references)
    show(score(hypotheses, references, **scoring_options(args)), args.json, lambda result: table(score_rows(result)))
