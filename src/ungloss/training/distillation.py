"""Pairs written by a stronger model, for gloss lines that the corpus does not have.

People's translations add and drop facts, and a network learns to do the same, most of all on short lines. For those,
the student gets the teacher's text only if it keeps the facts, and otherwise a literal one.
"""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from ungloss.decoding.beam import follow, take_best
from ungloss.decoding.interface import Ints
from ungloss.errors import UnglossError
from ungloss.inference.engine import ROWS_IN_BATCH
from ungloss.inference.loading import load
from ungloss.inference.translator import Candidates, Translator
from ungloss.progress import Progress, note
from ungloss.text.tokenizer import BOS, UNK
from ungloss.training.batches import Advice, Pair, encode_pair
from ungloss.training.job import Job
from ungloss.training.new_lines import NewLines
from ungloss.training.phrasebook import Phrasebook
from ungloss.training.workspace import Workspace

_LINES_BETWEEN_CHECKPOINTS = 2000
_ADVISED_TOKENS = 8
_SURE = 0.65  # The confidence of a set phrase, which a literal translation would spoil.


def taught_pairs(job: Job, workspace: Workspace) -> tuple[list[Pair], list[Pair]]:
    """The corpus's own pairs and the new ones, with the teacher's advice on all but the short new ones."""
    teacher = load(job.settings.augmentation.teacher, threads=job.settings.training.threads)
    new_lines = islice(NewLines(job.texts, job.substitution), job.settings.augmentation.teacher_sentences)
    lines = list(dict(new_lines).items())
    stored = workspace.load("taught")
    texts: list[str] = stored[1]["texts"] if stored else []
    if len(texts) < len(lines):
        _ask(job, teacher, lines, texts, workspace)
    short, long = [], {}
    for (line, is_short), text in zip(lines, texts, strict=True):
        if (pair := encode_pair(job.tokenizer, line, text)) and UNK not in pair.target:
            if is_short:
                short.append(pair)
            else:
                long[line] = pair
    note(f"The teacher and the phrasebook gave {len(short) + len(long):,} usable pairs, of {len(lines):,}.")
    # Advice names tokens, so only a teacher that numbers them as the student does can give it.
    if not job.settings.augmentation.advice or teacher.tokenizer.vocabulary.target != job.tokenizer.vocabulary.target:
        return job.pairs, [*short, *long.values()]
    own = _advised(teacher, [glosses for glosses, _ in job.texts], job.pairs)
    return own, short + _advised(teacher, list(long), list(long.values()))


def _advised(teacher: Translator, lines: Sequence[str], pairs: Sequence[Pair]) -> list[Pair]:
    def run(sources: list[Ints], places: list[int]) -> list[Pair]:
        targets = [pairs[place].target for place in places]
        tokens = np.zeros((len(targets), max(map(len, targets)), _ADVISED_TOKENS), np.int64)
        shares = np.zeros(tokens.shape, np.float32)
        for place, (active, _, step) in enumerate(follow(teacher.engine.decoder, sources, targets)):
            step.scores[:, : BOS + 1] = -np.inf
            tokens[active, place], scores = take_best(step.scores, _ADVISED_TOKENS)
            weights = np.exp(scores - scores[:, :1])
            shares[active, place] = weights / weights.sum(1, keepdims=True)
        return [
            pairs[place]._replace(advice=Advice(tokens[row, : len(target)], shares[row, : len(target)]))
            for row, (place, target) in enumerate(zip(places, targets, strict=True))
        ]

    return teacher.engine.in_batches([teacher.read_line(0, line)[1] for line in lines], ROWS_IN_BATCH, run)


def _ask(job: Job, teacher: Translator, lines: list[tuple[str, bool]], texts: list[str], workspace: Workspace) -> None:
    """Add a text for each line that has none yet: an empty one where nothing can be trusted."""
    commonest = job.tokenizer.vocabulary.glosses[:100]
    if len(teacher.tokenizer.encode_glosses(" ".join(commonest)).unknown) > len(commonest) / 2:
        raise UnglossError(f"The teacher {teacher.name} knows too few of this corpus's glosses. Train one on it.")
    phrasebook = Phrasebook(job.lexicon.units, [(glosses.split(), text.split()) for glosses, text in job.texts])
    with Progress("Asking the teacher", len(lines), "line", len(texts)) as progress:
        while batch := lines[len(texts) : len(texts) + _LINES_BETWEEN_CHECKPOINTS]:
            found = teacher.candidates([line for line, _ in batch], teacher.search.beam)
            for (_, is_short), candidates in zip(batch, found, strict=True):
                if is_short:
                    texts.append(_faithful(teacher, candidates, phrasebook))
                else:
                    texts.append("" if candidates.source.unknown else candidates.best_text(teacher.search))
            workspace.save("taught", {}, {"texts": texts})
            progress.advance(len(batch))


def _faithful(teacher: Translator, candidates: Candidates, phrasebook: Phrasebook) -> str:
    glosses, places = candidates.source.glosses, [place for _, place in candidates.ranked(teacher.search)]
    for text in map(candidates.text, places):
        if phrasebook.keeps_facts(glosses, text.split()):
            return text
    if places and not any(teacher.lexicon.check(glosses, candidates.hypotheses[places[0]].tokens)[:2]):
        best = teacher.choose(candidates)
        if best.confidence >= _SURE:
            return best.text
    return phrasebook.literal(glosses)
