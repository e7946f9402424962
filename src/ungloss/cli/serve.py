import argparse
import os

from ungloss.server.api import DEFAULT_HOST, DEFAULT_PORT, TOKEN_VARIABLE, serve


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("-m", "--model", action="append", help="a bundled model or a folder; repeat for several (default: all bundled)")
    add("--recognizer", metavar="MODEL", help="a recogniser, so that videos can be translated too")
    add("--host", default=DEFAULT_HOST, help=f"default: %(default)s. Beyond loopback, set {TOKEN_VARIABLE} to a secret")
    add("--port", type=int, default=DEFAULT_PORT, metavar="N", help="default: %(default)s; 0 takes a free one")
    add("--threads", type=int, metavar="N", help="for each model (default: one for each core, up to 4)")
    add("--allow-origin", action="append", default=[], metavar="URL", help="a web site whose pages may call the server")
    add("--allow-host", action="append", default=[], metavar="NAME", help="another name by which the server is reached")


def run(args: argparse.Namespace) -> None:
    serve(
        args.model,
        recognizer=args.recognizer,
        host=args.host,
        port=args.port,
        threads=args.threads,
        token=os.environ.get(TOKEN_VARIABLE),  # Not a flag, which every user of the machine could read.
        allow_origins=args.allow_origin,
        allow_hosts=args.allow_host,
    )
