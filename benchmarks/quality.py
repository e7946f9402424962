"""A model's scores on a corpus's test set, how honest its confidence is, and what int8 costs.

    python benchmarks/quality.py MODEL CORPUS [--split dev]

The last needs the float weights of a model that `ungloss train` wrote, and the `train` extra.
"""

import argparse
import random
import statistics
from dataclasses import replace

import ungloss
from ungloss.inference.engine import Engine, Reader
from ungloss.inference.loading import find_model


def bleu(texts, references):
    scores = ungloss.score(texts, references, metrics=["bleu4"])
    return "{:.2f} ({:.1f} to {:.1f})".format(scores["bleu4"], *scores["intervals"]["bleu4"])


def in_float(model, folder):
    """The same model and search on its float32 weights."""
    from ungloss.nn.building import TorchDecoder
    from ungloss.nn.stored import stored_network, with_end_bias

    manifest, readers = folder.manifest, {"forward": [], "reverse": []}
    for member in manifest.members:
        network = with_end_bias(stored_network(folder, member), manifest.lengths, member, model.search.end_bias)
        readers[member.direction].append(Reader(TorchDecoder(network), model.tokenizer))
    engines = {direction: Engine(own, manifest.lengths, 1) if own else None for direction, own in readers.items()}
    return replace(model, engine=engines["forward"], reverse_engine=engines["reverse"])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("corpus")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    args = parser.parse_args()
    model, folder = ungloss.load(args.model), find_model(args.model)
    examples = getattr(ungloss.read_corpus(args.corpus), args.split)
    lines, references = [example.gloss for example in examples], [example.text for example in examples]
    results = model.translate(lines)
    texts = [result.text for result in results]
    print(f"BLEU-4: {bleu(texts, references)}")
    bare = ([text.removesuffix(" .") for text in side] for side in (texts, references))
    print(f"Without a final ' .': {bleu(*bare)}")

    scores = ungloss.evaluate(model, args.corpus, split=args.split, metrics=["bleu1", "bleu4", "chrf"])
    print(f"BLEU-1: {scores['bleu1']:.2f}. chrF: {scores['chrf']:.2f}")
    if unseen := scores["unseen"]:
        print(f"BLEU-4 on the {unseen['sentences']} pairs that are not in train: {unseen['bleu4']:.2f}")
    confidence = scores["confidence"]
    print(
        f"Confidence: Spearman {confidence['spearman']:.3f} with sentence chrF; "
        f"mean {confidence['mean_confidence']:.3f} against {confidence['mean_chrf']:.3f}"
    )
    chance, real = random.Random(0), statistics.mean(result.confidence for result in results)
    for name, glosses in (("all known glosses", model.glosses), ("the 200 commonest", model.glosses[:200])):
        drawn = model.translate([" ".join(chance.choices(glosses, k=len(line.split()))) for line in lines])
        ratio = statistics.mean(result.confidence for result in drawn) / real
        print(f"Confidence for lines drawn at random from {name}: {ratio:.2f}× that for real ones")

    if folder.manifest.members[0].weights in folder.manifest.checksums:
        texts = [result.text for result in in_float(model, folder).translate(lines)]
        print(f"BLEU-4 in float32: {bleu(texts, references)}")


if __name__ == "__main__":
    main()
