"""ungloss recognize"""

import argparse

from ungloss.cli.corpus_options import add_corpus_options, corpus_options
from ungloss.files import STANDARD_OUTPUT_NAMES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("media", nargs="+", metavar="MEDIA", help="videos, folders of frames, .pose or .npy files; or one corpus")
    add("-m", "--model", required=True, help="a recogniser's folder")
    add("-o", "--output", metavar="FILE.tsv", help="write the sentences as a corpus: .tsv, .csv, .xlsx or .jsonl")
    add("--beam", type=int, metavar="N", help="hypotheses to keep in search (default: the model's)")
    add("--lm-weight", type=float, metavar="W", help="of the gloss language model; 0 for none (default: the model's)")
    add("--fps", type=float, metavar="N", help="frames a second in .npy files and folders (default: the model's)")
    add("--threads", type=int, metavar="N", help="for an STMC network (default: one for each core)")
    add("--json", action="store_true", help="one JSON object for each recording, with confidence")
    add_corpus_options(parser)


def run(args: argparse.Namespace) -> None:
    from ungloss.inference.recognition.files import recognize_files
    from ungloss.inference.recognition.loading import load_recognizer

    model = load_recognizer(args.model, args.threads, beam=args.beam, lm_weight=args.lm_weight)
    output = None if args.output in STANDARD_OUTPUT_NAMES else args.output
    recognize_files(model, args.media, output, fps=args.fps, as_json=args.json, **corpus_options(args))
