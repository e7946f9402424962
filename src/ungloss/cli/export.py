import argparse
import json
from dataclasses import asdict

from ungloss.errors import UnglossError
from ungloss.training.exporting.formats import FORMATS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-m", "--model", action="append", required=True, help="a bundled model or a folder")
    parser.add_argument("--to", required=True, choices=FORMATS, help="the runtime that will run it")
    precisions = "; ".join(f"{name}: {', '.join(each.precisions)}" for name, each in FORMATS.items())
    parser.add_argument("--precision", metavar="P", help=f"{precisions} (default: the model's own, mostly int8)")
    parser.add_argument("-o", "--output", required=True, metavar="FOLDER", help="the folder to write")
    parser.add_argument("--overwrite", action="store_true", help="replace an earlier export at FOLDER")
    parser.add_argument("--json", action="store_true", help="give the result as one JSON document")


def run(args: argparse.Namespace) -> None:
    from ungloss.training.exporting.api import export

    if len(args.model) > 1:
        raise UnglossError("Export one model at a time. ONNX and LiteRT exports form an ensemble when -m is repeated.")
    result = export(args.model[0], args.output, to=args.to, precision=args.precision, overwrite=args.overwrite)
    if args.json:
        print(json.dumps(asdict(result), default=str))
        return
    drift = "" if result.drift is None else f", and log-probabilities differ by {result.drift:.3f} a token"
    print(f"Wrote {args.output}: {FORMATS[args.to].title}, {result.precision}, {result.megabytes:.2f} MB.")
    print(f"Agreement with {args.model[0]}: {result.agreement:.0%} of answers to made-up input are the same{drift}.")
