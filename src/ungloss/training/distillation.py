"""Pairs written by a stronger model, for gloss lines that the corpus does not have.

People's translations add and drop facts, and a network learns to do the same, most of all on short lines. For those,
the student gets the teacher's text only if it keeps the facts, and otherwise a literal one.
"""

import random
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, islice

from ungloss.inference.loading import load
from ungloss.inference.translator import Candidates, Translator
from ungloss.progress import Progress, note
from ungloss.training.job import Job
from ungloss.training.phrasebook import Phrasebook
from ungloss.training.workspace import Workspace

_LINES_BETWEEN_CHECKPOINTS = 2000
_LONGEST_PART = 8  # Glosses.
_SURE = 0.65  # The confidence of a set phrase, which a literal translation would spoil.


def taught_pairs(job: Job, workspace: Workspace) -> list[tuple[str, str]]:
    rates = job.settings.augmentation
    teacher = load(rates.teacher, threads=job.settings.training.threads)
    phrasebook = Phrasebook(job.lexicon.units, [(glosses.split(), text.split()) for glosses, text in job.texts])
    lines = list(dict(islice(_new_lines(job, random.Random(0)), rates.teacher_sentences)).items())
    stored = workspace.load("taught")
    texts: list[str] = stored[1]["texts"] if stored else []
    with Progress("Asking the teacher", len(lines), "line", len(texts)) as progress:
        while batch := lines[len(texts) : len(texts) + _LINES_BETWEEN_CHECKPOINTS]:
            found = teacher.candidates([line for line, _ in batch], teacher.search.beam)
            for (_, is_part), candidates in zip(batch, found, strict=True):
                texts.append(
                    _faithful(teacher, candidates, phrasebook) if is_part else candidates.best_text(teacher.search)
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


def _new_lines(job: Job, chance: random.Random) -> Iterator[tuple[str, bool]]:
    """Training lines with glosses exchanged: whole and a little thinned, or else short lines made of their parts."""
    places = defaultdict(list)
    for number, (line, _) in enumerate(job.texts):
        for gloss in line.split():
            places[gloss].append(number)
    # Rare glosses get more than their share, since the corpus teaches least about them.
    vocabulary = [gloss for gloss, numbers in places.items() if len(numbers) > 2] or list(places)
    weights = list(accumulate(len(places[gloss]) ** 0.7 for gloss in vocabulary))

    def varied(number: int) -> list[str]:
        return (job.substitution.varied(number, chance) or job.texts[number])[0].split()

    def part(longest: int) -> list[str]:
        gloss = chance.choices(vocabulary, cum_weights=weights)[0]
        number = chance.choice(places[gloss])
        glosses = varied(number)
        centre = min(job.texts[number][0].split().index(gloss), len(glosses) - 1)
        size = chance.randint(1, longest)
        start = max(centre - chance.randrange(size), 0)
        return glosses[start : start + size]

    def opening() -> list[str]:
        return varied(chance.randrange(len(job.texts)))[: chance.randint(1, 2)]

    while True:
        kind = chance.random()
        if kind < 0.35:
            glosses = varied(chance.randrange(len(job.texts)))
            yield " ".join([gloss for gloss in glosses if chance.random() > 0.1] or glosses), False
            continue
        if kind < 0.5:
            glosses = part(6)
        elif kind < 0.8:
            glosses = opening() + (opening() if chance.random() < 0.3 else []) + part(4)
        else:
            glosses = opening() + part(2) + opening() + part(3)
        yield " ".join(glosses[:_LONGEST_PART]), True
