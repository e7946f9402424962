"""Pairs written by a stronger model, for gloss lines that the corpus does not have.

People's translations add and drop facts, and a network learns to do the same, most of all on short lines. For those,
the student gets the teacher's text only if it keeps the facts, and otherwise a literal one.
"""

from itertools import islice

from ungloss.inference.loading import load
from ungloss.inference.translator import Candidates, Translator
from ungloss.progress import Progress, note
from ungloss.training.job import Job
from ungloss.training.new_lines import NewLines
from ungloss.training.phrasebook import Phrasebook
from ungloss.training.workspace import Workspace

_LINES_BETWEEN_CHECKPOINTS = 2000
_SURE = 0.65  # The confidence of a set phrase, which a literal translation would spoil.


def taught_pairs(job: Job, workspace: Workspace) -> list[tuple[str, str]]:
    rates = job.settings.augmentation
    teacher = load(rates.teacher, threads=job.settings.training.threads)
    phrasebook = Phrasebook(job.lexicon.units, [(glosses.split(), text.split()) for glosses, text in job.texts])
    lines = list(dict(islice(NewLines(job.texts, job.substitution), rates.teacher_sentences)).items())
    stored = workspace.load("taught")
    texts: list[str] = stored[1]["texts"] if stored else []
    with Progress("Asking the teacher", len(lines), "line", len(texts)) as progress:
        while batch := lines[len(texts) : len(texts) + _LINES_BETWEEN_CHECKPOINTS]:
            found = teacher.candidates([line for line, _ in batch], teacher.search.beam)
            for (_, is_short), candidates in zip(batch, found, strict=True):
                texts.append(
                    _faithful(teacher, candidates, phrasebook) if is_short else candidates.best_text(teacher.search)
                )
            workspace.save("taught", {}, {"texts": texts})
            progress.advance(len(batch))
    pairs = [(line, text) for (line, _), text in zip(lines, texts, strict=True) if text]
    note(f"The teacher wrote {len(pairs):,} usable pairs, of {len(lines):,}.")
    return pairs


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
