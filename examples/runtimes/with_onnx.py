"""Greedy search on ONNX Runtime alone: python with_onnx.py FOLDER "GLOSSES"..."""

import sys

import numpy as np
from onnxruntime import InferenceSession
from tokens import BOS, EOS, Tokens

folder, *lines = sys.argv[1:]
tokens = Tokens(folder)
encoder, step = (InferenceSession(f"{folder}/forward-1.{part}.onnx") for part in ("encoder", "step"))


def run(session, values):
    results = session.run(None, {given.name: values[given.name] for given in session.get_inputs()})
    return {
        name.name.removeprefix("next_"): result for name, result in zip(session.get_outputs(), results, strict=True)
    }


for line in lines:
    source, text, token = tokens.encode(line), [], BOS
    values = run(encoder, {"source": np.array([source])})
    values["seated"] = values["seats"] = np.array([0])  # These arrange several hypotheses; here there is one.
    for position in range(tokens.longest_text(source)):
        values |= run(step, values | {"tokens": np.array([[token]]), "position": np.array([position])})
        first = EOS if text else EOS + 1  # No special token but EOS is written, and that not at the start.
        if (token := first + values["scores"][0, first:].argmax()) == EOS:
            break
        text.append(tokens.target[token])
    print(tokens.decode(text))
