"""BLEU, size and time for each runtime and precision: the tables of docs/exporting.md.

    pip install ".[benchmarks,litert]"
    python benchmarks/exports.py dgs-weather=PHOENIX asl-parliament=ASLG [--to FORMAT]...

Each row translates the corpus's test set through `ungloss.load`, on one thread. Time is the processor's, so that other
programs disturb it little.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import torch
from machine import processor

import ungloss
from ungloss.inference.engine import Engine, Reader
from ungloss.inference.loading import find_model
from ungloss.nn.building import TorchDecoder
from ungloss.training.exporting.formats import FORMATS
from ungloss.training.exporting.networks import translating_network

ROUNDS = 2


def in_pytorch(name):
    """The model on the float network that its exports are made from, and that network's megabytes."""
    model, folder = ungloss.load(name, threads=1), find_model(name)
    (member,) = folder.manifest.members
    network = translating_network(folder, member)
    engine = Engine([Reader(TorchDecoder(network), model.tokenizer)], folder.manifest.lengths, 1)
    return replace(model, engine=engine), sum(weight.nbytes for weight in network.parameters()) / 1e6


def print_table(name, corpus, formats, scratch):
    examples = ungloss.read_corpus(corpus).test
    lines, references = [example.gloss for example in examples], [example.text for example in examples]

    def measured(model):
        times = []
        for _ in range(ROUNDS):
            started = time.process_time()
            texts = [translation.text for translation in model.translate(lines)]
            times.append(time.process_time() - started)
        return texts, ungloss.score(texts, references, metrics=["bleu4"], intervals=False)["bleu4"], min(times)

    def print_row(runtime, precision, megabytes, texts, bleu, seconds):
        same = sum(text == other for text, other in zip(texts, own[0], strict=True)) / len(texts)
        cells = f"{bleu - own[1]:+.2f} | {same:.0%} | {megabytes:.2f} | {seconds:.2f}"
        print(f"| {runtime} | {precision} | {cells} |", flush=True)

    print(f"\n### `{name}`, on {len(lines):,} test sentences\n")
    print("| Runtime | Precision | Change in BLEU-4 | Same text | MB | Seconds |\n|---|---|---|---|---|---|")
    own, info = measured(ungloss.load(name, threads=1)), ungloss.models(name)[0]
    print_row("The model itself", info.results["precision"], info.megabytes, *own)
    model, megabytes = in_pytorch(name)
    print_row("PyTorch", "float32", megabytes, *measured(model))
    for to in formats:
        for precision in FORMATS[to].precisions:
            result = ungloss.export(name, scratch, to=to, precision=precision, overwrite=True)
            print_row(FORMATS[to].title, precision, result.megabytes, *measured(ungloss.load(result, threads=1)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("pairs", nargs="+", metavar="MODEL=CORPUS")
    parser.add_argument("--to", action="append", choices=FORMATS, help="default: all")
    args = parser.parse_args()
    torch.set_num_threads(1)
    print(processor())
    with tempfile.TemporaryDirectory() as scratch:
        for pair in args.pairs:
            print_table(*pair.split("=", 1), args.to or FORMATS, Path(scratch, "export"))


if __name__ == "__main__":
    main()
