"""ungloss pose"""

import argparse

import msgspec

from ungloss.corpus.records import counted
from ungloss.progress import note


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", metavar="VIDEO", help="a video, or a folder of frames")
    parser.add_argument("-o", "--output", required=True, metavar="FILE.pose", help="where to write the points")
    parser.add_argument("--fps", type=float, metavar="N", help="frames a second in a folder of frames (default: 25)")
    parser.add_argument("--json", action="store_true", help="give the counts as one JSON document")


def run(args: argparse.Namespace) -> None:
    from ungloss.media.extraction import pose

    result = pose(args.video, args.output, fps=args.fps)
    note(f"Wrote {counted(result.frames, 'frame')} to {args.output}, {result.frames_with_person:,} with a person.")
    if args.json:
        print(msgspec.json.encode(result).decode())
