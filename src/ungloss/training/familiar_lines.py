"""A model holds no sentences. These lines are like those that it was trained on."""

import random
from itertools import accumulate

from ungloss.inference.translator import Translator

_DRAWS = 30
_LONGEST_HALF = 8
_STOP_SHARE = 0.2


def familiar_lines(model: Translator, count: int, seed: int = 0) -> list[str]:
    """Walks in both directions from each gloss in turn, along pairs that its corpus had."""
    chance, glosses, has = random.Random(seed), list(model.tokenizer.known), model.neighbours.has
    weights = list(accumulate(1 / (rank + 5) for rank in range(len(glosses))))  # They are ranked by frequency.

    def walk(start: str, forwards: bool) -> list[str]:
        path = [start]
        while len(path) <= _LONGEST_HALF:
            options = chance.choices(glosses, cum_weights=weights, k=_DRAWS)
            if chance.random() < _STOP_SHARE:
                options.insert(0, "")
            fitting = (gloss for gloss in options if (has(path[-1], gloss) if forwards else has(gloss, path[-1])))
            if not (gloss := next(fitting, "")):
                break
            path.append(gloss)
        return path

    # Every other line starts from a gloss drawn by frequency, so that common phrases get their share.
    starts = [
        glosses[n // 2 % len(glosses)] if n % 2 else chance.choices(glosses, cum_weights=weights)[0]
        for n in range(count)
    ]
    lines = (" ".join([*walk(start, False)[:0:-1], *walk(start, True)]) for start in starts)
    return [
        line
        for line in dict.fromkeys(lines)
        if len(model.tokenizer.encode_glosses(line).ids) <= model.tokenizer.max_tokens
    ]
