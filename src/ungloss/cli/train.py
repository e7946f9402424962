import argparse
import json
import os
import shlex

from ungloss.cli.corpus_options import add_corpus_options, corpus_options
from ungloss.training.settings import parse_assignments, preset_names


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", metavar="CORPUS", help="a file or a folder of glosses with their text or their media")
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="the model folder to write")
    parser.add_argument("--preset", metavar="NAME", help=f"one of: {', '.join(preset_names())}")
    parser.add_argument("--config", metavar="FILE.toml", help="settings that replace the preset's")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="one setting, such as training.steps=2000"
    )
    parser.add_argument("--seed", type=int, metavar="N", help="default: 1")
    parser.add_argument("--max-minutes", type=float, metavar="N", help="shorten the schedule to end in this time")
    parser.add_argument(
        "--init-from",
        metavar="MODEL",
        help="an Ungloss model to go on from, a Hugging Face model to fine-tune, or image weights for stmc",
    )
    parser.add_argument("--resume", action="store_true", help="go on with a run that was stopped")
    parser.add_argument("--overwrite", action="store_true", help="replace a model or an unfinished run at MODEL")
    parser.add_argument("--json", action="store_true", help="give the result as one JSON document")
    add_corpus_options(parser)


def run(args: argparse.Namespace) -> None:
    from ungloss.training.api import train

    result = train(
        args.corpus,
        args.output,
        preset=args.preset,
        config=args.config,
        settings=parse_assignments(args.set),
        seed=args.seed,
        max_minutes=args.max_minutes,
        init_from=args.init_from,
        resume=args.resume,
        overwrite=args.overwrite,
        **corpus_options(args),
    )
    if os.environ.get("RANK", "0") != "0":  # Under torchrun, one process speaks for all.
        return
    if args.json:
        print(json.dumps({"model": str(result.folder), "steps": result.steps, "dev": result.dev}))
        return
    labels = {"bleu4": "BLEU", "chrf": "chrF", "wer": "WER"}
    scores = ", ".join(f"{label} {result.dev[key]:.2f}" for key, label in labels.items() if key in result.dev)
    command = "recognize" if result.kind == "recognizer" else "translate"
    print(f"Wrote {args.output} after {result.steps:,} steps. {f'Dev {scores}' if scores else 'No dev score'}. Try:")
    print(f"  {shlex.join(['ungloss', command, '-m', args.output, result.example])}")
