"""Recompute the rows of Yin and Read's Tables 8 and 9 that score the glosses themselves as translations.

python recipes/papers/baselines.py CORPUS [--prefixes X- DESC-] [--wordnet FOLDER]
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence

import ungloss
from ungloss.cli.scoring_options import table
from ungloss.metrics.names import LABELS

METRICS = ["bleu1", "bleu2", "bleu3", "bleu4", "rouge_l", "meteor"]
MIN_COUNT = 5


def without_prefixes(line: str, prefixes: Sequence[str]) -> str:
    words = line.split()
    for prefix in prefixes:
        words = [word.removeprefix(prefix) for word in words]
    return " ".join(words)


def rare_as_unknown(lines: list[str], train: list[str]) -> list[str]:
    counts = Counter(" ".join(train).lower().split())
    return [" ".join(word if counts[word] >= MIN_COUNT else "<unk>" for word in line.lower().split()) for line in lines]


def variants(corpus: ungloss.Corpus, split: str, prefixes: Sequence[str]) -> Iterator[tuple[str, list[str], list[str]]]:
    examples = getattr(corpus, split)
    glosses, texts = [example.gloss for example in examples], [example.text for example in examples]
    yield "Raw data", glosses, texts
    if prefixes:
        bare = [without_prefixes(line, prefixes) for line in glosses]
        yield "Prefixes removed", bare, texts
        yield (
            "And rare words unknown",
            rare_as_unknown(bare, [without_prefixes(example.gloss, prefixes) for example in corpus.train]),
            rare_as_unknown(texts, [example.text for example in corpus.train]),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus")
    parser.add_argument("--prefixes", nargs="+", default=[], help="add the preprocessed rows, without these prefixes")
    parser.add_argument("--wordnet", metavar="FOLDER", help="WordNet's files, which the paper's tools used")
    args = parser.parse_args()
    rows = [["", *(LABELS[key] for key in METRICS)]]
    try:
        corpus = ungloss.read_corpus(args.corpus)
        for split in ("dev", "test"):
            for name, glosses, texts in variants(corpus, split, args.prefixes):
                scores = ungloss.score(
                    glosses, texts, metrics=METRICS, protocol="yin2020", wordnet=args.wordnet, intervals=False
                )
                rows.append([f"{name}, {split}", *(f"{scores[key]:.2f}" for key in METRICS)])
    except ungloss.UnglossError as error:
        parser.exit(2, f"{error}\n")
    print(table(rows))


if __name__ == "__main__":
    main()
