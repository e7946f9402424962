"""An export's check against the model that it was made from."""

from collections.abc import Sequence
from typing import NamedTuple

from ungloss.inference.translator import Translator
from ungloss.text.tokenizer import EOS


class Agreement(NamedTuple):
    same: float  # The share of lines with the same text. A near tie falls either way, so this cannot pass or fail.
    drift: float  # For the model's own texts, the mean difference in log-probability for each token.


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
