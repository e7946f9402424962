"""Beam search on CTranslate2 alone: python with_ctranslate2.py FOLDER "GLOSSES"..."""

import json
import sys
from pathlib import Path

import ctranslate2
from facts import Facts
from tokens import Tokens

folder, *lines = sys.argv[1:]
tokens, translator = Tokens(folder), ctranslate2.Translator(folder)
options = json.loads(Path(folder, "options.json").read_bytes())
search, facts = tokens.manifest["settings"]["search"], Facts(folder)
numbers = {piece: number for number, piece in enumerate(tokens.target)}


def rank(glosses, score, pieces):
    faults = facts.faults(glosses, map(numbers.get, pieces)) / len(glosses)
    return score / len(pieces) ** (search["length_penalty"] or 0) - (search["faithfulness"] or 0) * faults


for line in lines:
    source = [tokens.source[token] for token in tokens.encode(line)]
    (result,) = translator.translate_batch([source], max_decoding_length=tokens.longest_text(source), **options)
    # The penalty favours long text, and is kept from lifting a hypothesis that is far less likely than the best.
    least = result.scores[0] - options["beam_size"] / 2
    likely = [pair for pair in zip(result.scores, result.hypotheses, strict=True) if pair[0] > least]
    _, pieces = max(likely, key=lambda pair: rank(tokens.clean(line), *pair))
    print(tokens.decode(pieces))
