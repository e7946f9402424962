"""Glosses to an export's tokens, and its tokens to text, from the export's own files. Needs sentencepiece."""

import json
import re
import sys
import unicodedata
from pathlib import Path

from sentencepiece import SentencePieceProcessor

PAD, UNK, BOS, EOS = range(4)


def fold(text):
    return unicodedata.normalize("NFC", text.upper().casefold().replace("i\u0307", "i"))


class Tokens:
    def __init__(self, folder):
        self.manifest = json.loads(Path(folder, "model.json").read_bytes())
        vocabulary = json.loads(Path(folder, "vocabulary.json").read_bytes())
        if "base" in vocabulary:
            sys.exit("This model was fine-tuned from a pretrained one, and needs that model's tokeniser.")
        self.source, self.target = vocabulary["source"], vocabulary["target"]
        self.known = set(map(fold, vocabulary["glosses"]))
        subwords = Path(folder, "subwords.model")
        self.splitter = SentencePieceProcessor(model_proto=subwords.read_bytes()) if subwords.exists() else None

    def clean(self, line):
        rules, glosses = self.manifest["cleanup"], []
        for gloss in [gloss for gloss in map(fold, line.split()) if gloss not in rules["markers"]]:
            while gloss not in rules["kept"]:
                stems = [*map(gloss.removeprefix, rules["prefixes"]), *map(gloss.removesuffix, rules["suffixes"])]
                if not (shorter := [stem for stem in stems if stem and stem != gloss]):
                    break
                gloss = min(shorter, key=len)
            if not (rules["merge_repeats"] and glosses[-1:] == [gloss]):
                glosses.append(gloss)
        return glosses

    def encode(self, line):
        pieces = self.clean(line)
        # The network writes a fluent sentence whatever it reads, so whoever sees the text must be told of these.
        if unknown := [gloss for gloss in pieces if gloss not in self.known]:
            print("Unknown glosses:", *unknown, file=sys.stderr)
        if len(unknown) == len(pieces):
            sys.exit("There is no known gloss to translate.")
        if self.splitter:  # A label, as in fs-john, is a word of its own.
            pieces = self.splitter.encode(re.sub(r"(?<=[-_:+#/)])(?=[^\W\d_])", " ", " ".join(pieces)), out_type=str)
        numbers = {piece: number for number, piece in enumerate(self.source) if number > EOS}
        return [*(numbers.get(piece, UNK) for piece in pieces), EOS]

    def longest_text(self, source):
        return min(int(len(source) * self.manifest["lengths"]["ratio"]) + 10, 512)

    def decode(self, pieces):
        if not self.splitter:
            return " ".join(pieces)
        # A mark after a word gives its letter case.
        text = re.sub(r"([^\W\d_]*)\ue000", lambda word: word[1].capitalize(), "".join(pieces).replace("▁", " "))
        return " ".join(re.sub(r"([^\W\d_]*)\ue001", lambda word: word[1].upper(), text).split())
