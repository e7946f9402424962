"""Pairs written by a stronger model, for gloss lines that the corpus does not have.

People's translations add and drop facts, and a network learns to do the same. The teacher is steered not to, and only
what passes the lexicon's check reaches the student.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, islice

from ungloss.inference.loading import load
from ungloss.inference.translator import Candidates
from ungloss.progress import Progress, note
from ungloss.text.lexicon import Lexicon
from ungloss.training.alignment import learn_lexicon
from ungloss.training.guidance import GuidedEngine
from ungloss.training.job import Job
from ungloss.training.workspace import Workspace

_LINES_BETWEEN_CHECKPOINTS = 2000
_BEAM = 5
_LONGEST_STEERED = 8  # Glosses. Longer lines are like the corpus's own, and there the teacher's freer text is better.


def taught_pairs(job: Job, workspace: Workspace) -> list[tuple[str, str]]:
    rates = job.settings.augmentation
    teacher = load(rates.teacher, threads=job.settings.training.threads)
    steered = replace(teacher, engine=GuidedEngine(teacher))
    lexicon = learn_lexicon(job.lexicon.units, [(glosses.split(), text.split()) for glosses, text in job.texts])
    lines = list(dict(islice(_new_lines(job, random.Random(0)), rates.teacher_sentences)).items())
    stored = workspace.load("taught")
    texts: list[str] = stored[1]["texts"] if stored else []
    with Progress("Asking the teacher", len(lines), "line", len(texts)) as progress:
        while batch := lines[len(texts) : len(texts) + _LINES_BETWEEN_CHECKPOINTS]:
            strict = iter(steered.candidates([line for line, is_part in batch if is_part], _BEAM))
            free = iter(teacher.candidates([line for line, is_part in batch if not is_part], _BEAM))
            for _, is_part in batch:
                candidates = next(strict if is_part else free)
                places = [place for _, place in candidates.ranked(teacher.search)]
                texts.append(
                    _first_faithful(candidates, places, lexicon) if is_part else candidates.best_text(teacher.search)
                )
            workspace.save("taught", {}, {"texts": texts})
            progress.advance(len(batch))
    pairs = [(line, text) for (line, _), text in zip(lines, texts, strict=True) if text]
    note(f"The teacher wrote {len(pairs):,} usable pairs, of {len(lines):,}.")
    return pairs


def _first_faithful(candidates: Candidates, places: list[int], lexicon: Lexicon[str]) -> str:
    glosses = candidates.source.glosses
    for text in map(candidates.text, places):
        words = text.split()
        repeated = [word for word, count in Counter(words).items() if count > 1 and word in lexicon.content]
        units = lexicon.units.of(glosses) if repeated else []
        if lexicon.check(glosses, words)[:2] == (0, 0) and all(
            words.count(word) <= sum(word in lexicon.words_of.get(unit, ()) for unit in units) for word in repeated
        ):
            return text
    return ""


def _new_lines(job: Job, chance: random.Random) -> Iterator[tuple[str, bool]]:
    """Training lines with glosses exchanged: whole and a little thinned, or else short lines made of their parts."""
    places = defaultdict(list)
    for number, (glosses, _) in enumerate(job.texts):
        for gloss in glosses.split():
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
        yield " ".join(glosses[:_LONGEST_STEERED]), True
