"""Translation speed, start-up time and memory, beside CTranslate2 int8 on a network of Yin and Read's size.

    pip install ".[benchmarks]"
    python benchmarks/translation.py CORPUS [-m MODEL]...

The peer has random weights, so it is made to write as many words as the corpus's mean sentence has. It gets tokens, and
the best of several batch sizes; Ungloss gets lines, and also gives text and confidence. Both use one thread and beam 4,
but a reranking model uses its own beam.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

import ctranslate2
import numpy as np
from machine import processor
from timing import COMMAND, command, fastest, seconds_and_megabytes

import ungloss

WIDTH, FEED_FORWARD, HEADS, LAYERS, BEAM = 512, 2048, 8, 2, 4


def build_peer(corpus, folder):
    chance = np.random.default_rng(0)
    source, target = (
        ["<unk>", "<s>", "</s>", *sorted({word for example in corpus.train for word in getattr(example, side).split()})]
        for side in ("gloss", "text")
    )

    def matrix(rows, columns):
        return chance.normal(0, columns**-0.5, (rows, columns)).astype(np.float32)

    def linear(spec, rows, columns=WIDTH):
        spec.weight, spec.bias = matrix(rows, columns), np.zeros(rows, np.float32)

    def norm(spec):
        spec.gamma, spec.beta = np.ones(WIDTH, np.float32), np.zeros(WIDTH, np.float32)

    def attention(spec, *sizes):
        norm(spec.layer_norm)
        for part, size in zip(spec.linear, sizes, strict=True):
            linear(part, size * WIDTH)

    spec = ctranslate2.specs.TransformerSpec.from_config(LAYERS, HEADS)
    spec.encoder.embeddings[0].weight = matrix(len(source), WIDTH)
    spec.decoder.embeddings.weight = matrix(len(target), WIDTH)
    linear(spec.decoder.projection, len(target))
    for half in (spec.encoder, spec.decoder):
        norm(half.layer_norm)
        for layer in half.layer:
            attention(layer.self_attention, 3, 1)
            norm(layer.ffn.layer_norm)
            linear(layer.ffn.linear_0, FEED_FORWARD)
            linear(layer.ffn.linear_1, WIDTH, FEED_FORWARD)
    for layer in spec.decoder.layer:
        attention(layer.attention, 1, 2, 1)
    spec.register_source_vocabulary(source)
    spec.register_target_vocabulary(target)
    spec.validate()
    spec.optimize("int8")
    spec.save(folder)
    return ctranslate2.Translator(folder, compute_type="int8", intra_threads=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", help="its test glosses are translated")
    parser.add_argument("-m", "--model", action="append", help="default: dgs-weather")
    args = parser.parse_args()
    corpus = ungloss.read_corpus(args.corpus)
    lines = [example.gloss for example in corpus.test]
    words = round(statistics.mean(len(example.text.split()) for example in corpus.test))
    models = {name: ungloss.load(name, threads=1) for name in args.model or ["dgs-weather"]}
    print(f"{processor()}; CTranslate2 {ctranslate2.__version__}; {len(lines)} sentences of {words} words on average")

    with tempfile.TemporaryDirectory() as folder:
        peer = build_peer(corpus, folder)

        def by_peer(some, size):
            tokens = [line.split() for line in some]
            forced = {"min_decoding_length": words, "max_decoding_length": words}
            return lambda: peer.translate_batch(tokens, max_batch_size=size, beam_size=BEAM, **forced)

        by_size = fastest({size: by_peer(lines, size) for size in (16, 32, 64, 128)}, rounds=1)
        calls = {name: lambda model=model: model.translate(lines) for name, model in models.items()}
        batched = fastest({"CTranslate2": by_peer(lines, min(by_size, key=by_size.get)), **calls})
        few = lines[:100]
        calls = {name: lambda model=model: list(map(model.translate, few)) for name, model in models.items()}
        single = fastest({"CTranslate2": by_peer(few, 1), **calls}, rounds=3)
        for name in batched:
            print(
                f"{name}: {len(lines) / batched[name]:,.0f} sentences a second in batches "
                f"({batched['CTranslate2'] / batched[name]:.2f}×), "
                f"{len(few) / single[name]:,.0f} one at a time ({single['CTranslate2'] / single[name]:.2f}×)"
            )

        large = Path(folder, "large.gloss")
        large.write_text("\n".join(example.gloss for example in corpus.train[:7000]), encoding="utf-8")
        starts = {name: command(COMMAND, "translate", "-m", name, lines[0]) for name in models}
        starts = fastest({"": command(sys.executable, "-c", "import numpy, onnxruntime"), **starts}, rounds=10)
        for name in models:
            translate = COMMAND, "translate", "-m", name, "-i", str(large)
            peak = seconds_and_megabytes(*translate)[1]
            size = ungloss.models(name)[0].megabytes
            print(
                f"{name}: first answer in {starts[name]:.3f} s ({starts[name] / starts['']:.2f}× importing NumPy and "
                f"ONNX Runtime), {peak:.0f} MB at most on a long file, {size:.2f} MB on disk"
            )


if __name__ == "__main__":
    main()
