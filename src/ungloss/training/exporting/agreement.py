"""An export's check against the model that it was made from."""

import random
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from ungloss.inference.translator import Translator
from ungloss.text.cleanup import fold
from ungloss.text.tokenizer import EOS

_LINES = 100
_MOST_GLOSSES = 12
_TRIES = 60  # To draw a gloss that has followed the last one.


class Agreement(NamedTuple):
    same: float  # The share of lines with the same text. A near tie falls either way, so this cannot pass or fail.
    drift: float  # For the model's own texts, the mean difference in log-probability for each token.


def trial_lines(model: Translator, examples: Sequence[str], seed: int = 0) -> list[str]:
    """A model holds no sentences, so these are walks among its glosses, by steps that its corpus takes too."""
    chance, glosses = random.Random(seed), model.glosses
    weights = list(accumulate(1 / rank for rank in range(1, len(glosses) + 1)))  # They are listed by frequency.
    lines = list(examples)
    for _ in range(_LINES - len(lines)):
        walk = [""]
        for _ in range(chance.randint(2, _MOST_GLOSSES)):
            drawn = chance.choices(glosses, cum_weights=weights, k=_TRIES)
            following = [gloss for gloss in drawn if model.neighbours.has(fold(walk[-1]), fold(gloss))]
            if walk[-1] and not following:
                break
            walk.append((following or drawn)[0])
        lines.append(" ".join(walk[1:]))
    return lines


def measure_agreement(model: Translator, export: Translator, lines: Sequence[str]) -> Agreement:
    search = model.search
    expected, found = model.candidates(lines, search.beam), export.candidates(lines, search.beam)
    same = sum(one.best_text(search) == other.best_text(search) for one, other in zip(expected, found, strict=True))
    answered = [each for each in expected if each.hypotheses]
    sentences = [[each.source.ids] * len(model.engine.readers) for each in answered]
    best = [each.hypotheses[each.ranked(search)[0][1]] for each in answered]
    forced = export.engine.force(sentences, [[*tokens, EOS] for tokens, _ in best])
    gaps = [
        abs(total - own.log_probability) / (len(own.tokens) + 1) for own, (total, _) in zip(best, forced, strict=True)
    ]
    return Agreement(same / len(lines), sum(gaps) / len(gaps))
