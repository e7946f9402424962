"""Pairs that keep a model from forgetting. Its old corpus is not at hand, so it translates lines like those it knew."""

import random
from collections.abc import Sequence
from itertools import accumulate

from ungloss.inference.loading import load
from ungloss.inference.translator import Translator
from ungloss.progress import note
from ungloss.text.tokenizer import UNK, Tokenizer
from ungloss.training.batches import Pair, encode_pairs
from ungloss.training.job import Job

_MOST_LINES = 6000
_LINES_FOR_EACH_GLOSS = 6
_MOSTLY_COVERED = 0.9  # With this share of the old glosses, the new corpus is its own reminder.
_DRAWS = 30
_LONGEST_HALF = 8
_STOP_SHARE = 0.2


def needs_rehearsal(earlier: Tokenizer, lines: Sequence[str]) -> bool:
    present = {gloss for line in lines for gloss in earlier.cleanup.line(line).split()}
    return len(present & earlier.known.keys()) < _MOSTLY_COVERED * len(earlier.known)


def rehearsed_pairs(job: Job) -> list[Pair]:
    model = load(job.settings.network.init_from, threads=job.settings.training.threads)
    count = min(_LINES_FOR_EACH_GLOSS * len(model.glosses), _MOST_LINES, job.settings.augmentation.teacher_sentences)
    lines = _familiar_lines(model, count)
    texts = [translation.text for translation in model.translate(lines)]
    pairs = [
        pair for pair in encode_pairs(job.tokenizer, list(zip(lines, texts, strict=True))) if UNK not in pair.target
    ]
    note(f"To keep what {model.name} knows, training also rehearses {len(pairs):,} of its own translations.")
    return pairs


def _familiar_lines(model: Translator, count: int) -> list[str]:
    """Walks in both directions from each gloss in turn, along pairs that the old corpus had."""
    chance, glosses, has = random.Random(0), list(model.tokenizer.known), model.neighbours.has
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
