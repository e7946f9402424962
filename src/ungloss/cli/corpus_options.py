"""The flags shared by every command that reads a corpus."""

import argparse
from typing import cast

from ungloss.corpus.options import DEFAULT_PAUSE_SECONDS, ReadOptions


def add_corpus_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading tables and ELAN files").add_argument
    add("--gloss", action="append", metavar="NAME", help="the column or tier of glosses; repeat it for two hands")
    add("--text", metavar="NAME", help="the column or tier of written sentences")
    add("--gloss-separator", metavar="CHAR", help="what separates glosses in this file, if not spaces")
    add("--signer", metavar="NAME", help="the column that names the signer")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--mark", dest="marks", action="append", metavar="TIER", help="a non-manual tier to mark among the glosses")
    add(
        "--pause",
        type=float,
        metavar="SECONDS",
        help=f"with no sentence tier, the pause that ends a sentence (default: {DEFAULT_PAUSE_SECONDS:g}; "
        "in video, the recogniser's own)",
    )
    add("--split-by", choices=["sentence", "signer"], help="how to set a missing dev set aside (default: sentence)")


def corpus_options(args: argparse.Namespace) -> ReadOptions:
    given = {key: getattr(args, key) for key in ReadOptions.__annotations__}
    return cast(ReadOptions, {key: value for key, value in given.items() if value is not None})
