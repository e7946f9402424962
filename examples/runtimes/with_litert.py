"""Greedy search on LiteRT alone: python with_litert.py FOLDER "GLOSSES"..."""

import sys

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from tokens import BOS, EOS, PAD, Tokens

folder, *lines = sys.argv[1:]
tokens, interpreter = Tokens(folder), Interpreter(f"{folder}/forward-1.tflite")
lengths = sorted(int(name.removeprefix("step_")) for name in interpreter.get_signature_list() if "step" in name)

for line in lines:
    source, text, token = tokens.encode(line), [], BOS
    length = next(length for length in lengths if length >= max(len(source), tokens.longest_text(source)))
    encode, step = (interpreter.get_signature_runner(f"{part}_{length}") for part in ("encode", "step"))
    values = {name: np.zeros(given["shape"], given["dtype"]) for name, given in step.get_input_details().items()}
    values |= encode(source=np.array([source + [PAD] * (length - len(source))], np.int32))
    for position in range(tokens.longest_text(source)):
        values["tokens"][:], values["position"][:] = token, position  # A step has a row for each hypothesis of a beam.
        results = step(**values)
        values |= {name.removeprefix("next_"): results[name] for name in results if name.startswith("next_")}
        first = EOS if text else EOS + 1  # No special token but EOS is written, and that not at the start.
        if (token := first + results["scores"][0, first:].argmax()) == EOS:
            break
        text.append(tokens.target[token])
    print(tokens.decode(text))
