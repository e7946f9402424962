"""Pairs written by a stronger model, for gloss lines that the corpus does not have.

People's translations add and drop facts, and a network learns to do the same, most of all on short lines. For those,
the student gets the teacher's text only if it keeps the facts, and otherwise a literal one.
"""

from collections.abc import Callable
from itertools import islice

from ungloss.errors import UnglossError
from ungloss.inference.loading import load
from ungloss.inference.translator import Candidates, Translator
from ungloss.progress import Progress, note
from ungloss.text.tokenizer import UNK
from ungloss.training.batches import Pair, encode_pairs
from ungloss.training.job import Job
from ungloss.training.new_lines import NewLines
from ungloss.training.phrasebook import Phrasebook
from ungloss.training.workspace import Workspace

_LINES_BETWEEN_CHECKPOINTS = 2000
_SURE = 0.65  # The confidence of a set phrase, which a literal translation would spoil.


def taught_pairs(job: Job, workspace: Workspace) -> list[Pair]:
    new_lines = islice(NewLines(job.texts, job.substitution), job.settings.augmentation.teacher_sentences)
    lines = list(dict(new_lines).items())
    texts: list[str] = []
    ask = None
    with Progress("Asking the teacher", len(lines), "line") as progress:
        while batch := lines[len(texts) : len(texts) + _LINES_BETWEEN_CHECKPOINTS]:
            if stored := workspace.load(name := f"taught-{len(texts)}"):
                texts += stored[1]["texts"]
            else:
                ask = ask or _asker(job)
                texts += (answers := ask(batch))
                workspace.save(name, {}, {"texts": answers})
            progress.advance(len(batch))
    encoded = encode_pairs(job.tokenizer, [(line, text) for (line, _), text in zip(lines, texts, strict=True)])
    pairs = [pair for pair in encoded if UNK not in pair.target]
    note(f"The teacher and the phrasebook gave {len(pairs):,} usable pairs, of {len(lines):,}.")
    return pairs


def _asker(job: Job) -> Callable[[list[tuple[str, bool]]], list[str]]:
    """It gives a text for each line: an empty one where nothing can be trusted."""
    teacher = load(job.settings.augmentation.teacher, threads=job.settings.training.threads)
    commonest = job.tokenizer.vocabulary.glosses[:100]
    if len(teacher.tokenizer.encode_glosses(" ".join(commonest)).unknown) > len(commonest) / 2:
        raise UnglossError(f"The teacher {teacher.name} knows too few of this corpus's glosses. Train one on it.")
    phrasebook = Phrasebook(job.lexicon.units, [(glosses.split(), text.split()) for glosses, text in job.texts])

    def answer(candidates: Candidates, is_short: bool) -> str:
        if is_short:
            return _faithful(teacher, candidates, phrasebook)
        return "" if candidates.source.unknown else candidates.best_text(teacher.search)

    def ask(batch: list[tuple[str, bool]]) -> list[str]:
        lines, are_short = zip(*batch, strict=True)
        return list(map(answer, teacher.candidates(lines, teacher.search.beam), are_short))

    return ask


def _faithful(teacher: Translator, candidates: Candidates, phrasebook: Phrasebook) -> str:
    glosses, places = candidates.source.glosses, [place for _, place in candidates.ranked(teacher.search)]
    for text in map(candidates.text, places):
        if phrasebook.keeps_facts(glosses, text.split()):
            return text
    if places and not any(candidates.checks[places[0]][:2]):
        best = teacher.choose(candidates)
        if best.confidence >= _SURE:
            return best.text
    return phrasebook.literal(glosses)
