"""Pairs that keep a model from forgetting. Its old corpus is not at hand, so it translates lines like those it knew."""

from collections.abc import Sequence

from ungloss.inference.loading import load
from ungloss.progress import note
from ungloss.text.tokenizer import UNK, Tokenizer
from ungloss.training.batches import Pair, encode_pairs
from ungloss.training.familiar_lines import familiar_lines
from ungloss.training.job import Job

_MOST_LINES = 6000
_LINES_FOR_EACH_GLOSS = 6
_MOSTLY_COVERED = 0.9  # With this share of the old glosses, the new corpus is its own reminder.


def needs_rehearsal(earlier: Tokenizer, lines: Sequence[str]) -> bool:
    present = {gloss for line in lines for gloss in earlier.cleanup.line(line).split()}
    return len(present & earlier.known.keys()) < _MOSTLY_COVERED * len(earlier.known)


def rehearsed_pairs(job: Job) -> list[Pair]:
    model = load(job.settings.network.init_from, threads=job.settings.training.threads)
    count = min(_LINES_FOR_EACH_GLOSS * len(model.glosses), _MOST_LINES, job.settings.augmentation.teacher_sentences)
    lines = familiar_lines(model, count)
    texts = [translation.text for translation in model.translate(lines)]
    pairs = [
        pair for pair in encode_pairs(job.tokenizer, list(zip(lines, texts, strict=True))) if UNK not in pair.target
    ]
    note(f"To keep what {model.name} knows, training also rehearses {len(pairs):,} of its own translations.")
    return pairs
