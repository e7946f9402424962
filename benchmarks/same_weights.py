"""Translation speed beside CTranslate2 int8 on the very same weights, with beam 4, on a corpus's test set.

    python benchmarks/same_weights.py MODEL CORPUS

The peer gets ready tokens, gives tokens, and has the best of several batch sizes. Ungloss gets lines, and gives text
and confidence. With two threads, the peer takes the better of two batches at once and two threads on one batch.
"""

import argparse
import tempfile
from pathlib import Path

import ctranslate2
from machine import processor
from timing import fastest

import ungloss

BEAM = 4


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("corpus")
    args = parser.parse_args()
    examples = ungloss.read_corpus(args.corpus).test
    lines, references = [example.gloss for example in examples], [example.text for example in examples]
    model = ungloss.load(args.model, threads=1, beam=BEAM)
    tokens = list(map(model.tokenize, lines))
    options = {"beam_size": BEAM, "length_penalty": model.search.length_penalty}
    print(f"{processor()}; CTranslate2 {ctranslate2.__version__}; {len(lines)} sentences")

    with tempfile.TemporaryDirectory() as folder:
        export = str(ungloss.export(args.model, Path(folder, "peer"), to="ctranslate2", precision="int8").folder)
        peer, *pairs = (
            ctranslate2.Translator(export, compute_type="int8", inter_threads=inter, intra_threads=intra)
            for inter, intra in ((1, 1), (2, 1), (1, 2))
        )

    def batched(translator, size):
        return lambda: translator.translate_batch(tokens, max_batch_size=size, **options)

    def best_of(calls):
        seconds = fastest(dict(enumerate(calls)), rounds=2)
        return calls[min(seconds, key=seconds.get)]

    two = ungloss.load(args.model, threads=2, beam=BEAM)
    cases = {
        "One thread, in batches": (
            len(lines),
            lambda: model.translate(lines),
            best_of([batched(peer, n) for n in (16, 32, 64)]),
        ),
        "One thread, one at a time": (
            200,
            lambda: list(map(model.translate, lines[:200])),
            lambda: [peer.translate_batch([each], **options) for each in tokens[:200]],
        ),
        "Two threads, in batches": (
            len(lines),
            lambda: two.translate(lines),
            best_of([batched(each, 32) for each in pairs]),
        ),
    }
    print("\n| Sentences a second | Ungloss | CTranslate2 | Ratio |\n|---|---|---|---|")
    for name, (count, ours, theirs) in cases.items():
        own, other = fastest({"ours": ours, "theirs": theirs}, rounds=4).values()
        print(f"| {name} | {count / own:,.0f} | {count / other:,.0f} | {other / own:.2f}× |")

    numbers = {piece: number for number, piece in enumerate(model.tokenizer.vocabulary.target)}
    by_peer = [model.tokenizer.decode([numbers[piece] for piece in each.hypotheses[0]]) for each in batched(peer, 32)()]
    for name, texts in (("Ungloss", [each.text for each in model.translate(lines)]), ("CTranslate2", by_peer)):
        print(f"\n{name}: BLEU {ungloss.score(texts, references, metrics=['bleu4'], intervals=False)['bleu4']:.2f}")


if __name__ == "__main__":
    main()
