"""ungloss fetch"""

import argparse
import shlex

from ungloss.corpus.catalogue import CATALOGUE, HOST
from ungloss.progress import note


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help=", ".join(CATALOGUE))
    parser.add_argument("-o", "--output", required=True, metavar="FOLDER", help="where to put the corpus")
    parser.add_argument("--mirror", metavar="URL", help=f"a server with the same paths as {HOST}")


def run(args: argparse.Namespace) -> None:
    from ungloss.corpus.fetch import fetch

    folder = fetch(args.name, args.output, mirror=args.mirror)
    note(f"Saved in {folder}. Next: ungloss check {shlex.quote(str(folder))}")
