import argparse

import msgspec

from ungloss.errors import UnglossError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", nargs="?", metavar="MODEL", help="a bundled model or a folder: show its card")
    parser.add_argument(
        "--glosses", action="store_true", help="list the glosses that it knows, the most frequent first"
    )
    parser.add_argument("--json", action="store_true", help="give one JSON document")


def run(args: argparse.Namespace) -> None:
    from ungloss.inference.loading import load, models
    from ungloss.inference.recognition import is_recognizer

    if args.glosses:
        if args.model is None:
            raise UnglossError("--glosses needs a model, as in: ungloss models dgs-weather --glosses")
        if is_recognizer(args.model):
            from ungloss.inference.recognition.loading import load_recognizer

            glosses = load_recognizer(args.model).glosses
        else:
            glosses = load(args.model).glosses
        print(msgspec.json.encode(glosses).decode() if args.json else "\n".join(glosses))
        return
    found = models(args.model)
    if args.json:
        print(msgspec.json.encode(found if args.model is None else found[0]).decode())
    elif args.model is not None:
        print(found[0].card, end="")
    else:
        for info in found:
            print(f"{info.name:18}{info.megabytes:5.1f} MB  {info.settings.card.domain.split('. ')[0].rstrip('.')}.")
        print("\nEach model's scores, limits and terms: ungloss models NAME")
