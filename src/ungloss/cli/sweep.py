import argparse
import json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("spec", metavar="SWEEP.toml", help="the corpus, settings, grid, variants and seeds")
    parser.add_argument("-o", "--output", required=True, metavar="FOLDER", help="for the models, tables and plots")
    parser.add_argument("--jobs", type=int, metavar="N", help="cells to run at once (default: one for each core)")
    parser.add_argument("--cell", type=int, metavar="I", help="run only the cell of this index, counted from 0")
    parser.add_argument("--list", action="store_true", help="check the sweep and list its cells, but run nothing")
    parser.add_argument("--corpus", metavar="PATH", help="in place of the corpus at the top of the file")
    parser.add_argument("--json", action="store_true", help="give the result as one JSON document")


def run(args: argparse.Namespace) -> None:
    from ungloss.training.sweep import list_cells, sweep
    from ungloss.training.sweep_results import markdown

    if args.list:
        cells = list_cells(args.spec, args.output, corpus=args.corpus)
        lines = [f"{cell['index']}\t{cell['status']}\t{cell['label']}" for cell in cells]
        print(json.dumps({"cells": cells}) if args.json else "\n".join(lines))
        return
    result = sweep(args.spec, args.output, jobs=args.jobs, cell=args.cell, corpus=args.corpus)
    print(json.dumps(result) if args.json else markdown(result).rstrip())
    ours = [*result["cells"], *result["ensembles"]] if args.cell is None else [result["cells"][args.cell]]
    if any(cell["status"] == "failed" for cell in ours):
        raise SystemExit(1)
