"""ungloss convert"""

import argparse

from ungloss.cli.corpus_options import add_corpus_options, corpus_options
from ungloss.corpus.records import counted
from ungloss.progress import note


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", metavar="CORPUS", help="a table, an ELAN file, or a folder")
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="a .tsv, .csv, .xlsx or .jsonl file")
    add_corpus_options(parser)


def run(args: argparse.Namespace) -> None:
    from ungloss.corpus.convert import convert

    rows = convert(args.corpus, args.output, **corpus_options(args))
    note(f"Wrote {counted(rows, 'row')} to {args.output}.")
