"""Beam search on CTranslate2 alone: python with_ctranslate2.py FOLDER "GLOSSES"..."""

import json
import sys
from pathlib import Path

import ctranslate2
from tokens import Tokens

folder, *lines = sys.argv[1:]
tokens, translator = Tokens(folder), ctranslate2.Translator(folder)
options = json.loads(Path(folder, "options.json").read_bytes())
penalty = tokens.manifest["settings"]["search"]["length_penalty"] or 0

for line in lines:
    source = [tokens.source[token] for token in tokens.encode(line)]
    (result,) = translator.translate_batch([source], max_decoding_length=tokens.longest_text(source), **options)
    # The penalty favours long text, and is kept from lifting a hypothesis that is far less likely than the best.
    least = result.scores[0] - options["beam_size"] / 2
    likely = [pair for pair in zip(result.scores, result.hypotheses, strict=True) if pair[0] > least]
    _, pieces = max(likely, key=lambda pair: pair[0] / len(pair[1]) ** penalty)
    print(tokens.decode(pieces))
