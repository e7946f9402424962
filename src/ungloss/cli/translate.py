import argparse
from pathlib import Path

from ungloss.cli.corpus_options import add_corpus_options, corpus_options
from ungloss.errors import UnglossError
from ungloss.files import STANDARD_OUTPUT_NAMES
from ungloss.progress import note


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "glosses",
        nargs="*",
        metavar="GLOSSES",
        help="one sentence's glosses, or several sentences, each in quotes (default: standard input)",
    )
    parser.add_argument(
        "-m", "--model", action="append", required=True, help="a bundled model or a folder; repeat for an ensemble"
    )
    parser.add_argument(
        "-i", "--input", metavar="FILE", help="lines of glosses, a table, an ELAN file, a folder of those, or a video"
    )
    parser.add_argument("-o", "--output", metavar="FILE", help="where to write (default: standard output)")
    parser.add_argument(
        "--recognizer", metavar="MODEL", help="read -i as video or keypoints, and write text, .srt, .vtt or .eaf"
    )
    parser.add_argument("--fps", type=float, metavar="N", help="with --recognizer: the rate of .npy files and folders")
    parser.add_argument("--beam", type=int, metavar="N", help="hypotheses to keep in search (default: the model's)")
    parser.add_argument("--n-best", type=int, default=1, metavar="N", help="up to N translations a line, between tabs")
    parser.add_argument("--batch-size", type=int, metavar="N", help="sentences to translate at once")
    parser.add_argument("--threads", type=int, metavar="N", help="default: one for each core, up to 4")
    parser.add_argument("--tidy", action="store_true", help="attach punctuation and start with a capital")
    parser.add_argument("--json", action="store_true", help="one JSON object a line, with confidence and alternatives")
    add_corpus_options(parser)


def run(args: argparse.Namespace) -> None:
    from ungloss.inference.documents import translate_file
    from ungloss.inference.loading import load
    from ungloss.inference.translator import check_counts

    if args.glosses and args.input:
        raise UnglossError("Give glosses on the command line or a file with -i, but not both.")
    check_counts(n_best=args.n_best, batch_size=args.batch_size)
    model = load(args.model, threads=args.threads, beam=args.beam)
    output = None if args.output in STANDARD_OUTPUT_NAMES else args.output
    recognizer = None
    if args.recognizer:
        from ungloss.inference.recognition.loading import load_recognizer

        recognizer = load_recognizer(args.recognizer, args.threads)
    source = None if args.input == "-" else args.input
    if args.glosses:
        several_sentences = any(len(argument.split()) > 1 for argument in args.glosses)
        source = args.glosses if several_sentences else [" ".join(args.glosses)]
        if len(source[0]) < 64 and "." in source[0] and Path(source[0]).is_file():
            note(f"{source[0]} is taken for a gloss. To translate that file, put -i before its name.")
    search = {"n_best": args.n_best, "batch_size": args.batch_size, "tidy": args.tidy}
    translate_file(
        model, source, output, recognizer=recognizer, fps=args.fps, as_json=args.json, **search, **corpus_options(args)
    )
