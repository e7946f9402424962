"""Translating an ELAN file, or a folder of them."""

from pathlib import Path

from ungloss.corpus.elan.document import Document, read_document
from ungloss.corpus.elan.drafts import Draft, refuse_edited, write_drafts
from ungloss.corpus.elan.sentences import Sentence, find_sentences
from ungloss.corpus.elan.signers import Absences, NoGlossesError, find_signers
from ungloss.corpus.formats import TABLE_SUFFIXES
from ungloss.corpus.layout import elan_files
from ungloss.corpus.tables.writing import write_table
from ungloss.errors import UnglossError
from ungloss.files import write_bytes
from ungloss.inference.file_job import ADDED_COLUMNS, Job, added_cells
from ungloss.inference.output import marked
from ungloss.inference.translator import Translation
from ungloss.progress import note


def translate_folder(job: Job, folder: Path, target: Path | None) -> None:
    if target is None or (target.exists() and not target.is_dir()):
        raise UnglossError(f"{folder} is a folder. Name another folder for the translated ELAN files, with -o.")
    if target.resolve().is_relative_to(folder.resolve()):
        raise UnglossError(f"{target} is inside {folder}, and would be read as part of it. Choose a folder outside.")
    outputs = {file: target / file.relative_to(folder) for file in elan_files(folder)}
    if not outputs:
        raise UnglossError(f"{folder} holds no ELAN files. To translate a table or lines of glosses, name the file.")
    inputs = {file.resolve() for file in outputs}
    for file, output in outputs.items():
        if output.resolve() in inputs:
            raise UnglossError(f"{output} is also an input, and would be destroyed. Choose another folder.")
        refuse_edited(output, file)
    # Translate everything first, so that a bad file stops the run before any is written.
    drafts, unglossed, absences = {}, {}, Absences()
    for file in outputs:
        try:
            drafts[file] = _drafts(_translated_signers(job, file, absences)[1])
        except NoGlossesError as error:
            unglossed[file] = error
    note(*absences.notes())
    if len(unglossed) == len(outputs):
        raise next(iter(unglossed.values()))
    for file, output in outputs.items():
        if file in unglossed:
            note(f"{file} has no glosses on a recognised tier, and was copied as it is.")
            write_bytes(output, file.read_bytes())
        else:
            write_drafts(read_document(file), drafts[file], output)


def translate_elan(job: Job, path: Path, target: Path | None) -> None:
    if target and not job.as_json and target.suffix.lower() not in (*TABLE_SUFFIXES, ".txt"):
        refuse_edited(target, path)
        document, signers = _translated_signers(job, path, None)
        write_drafts(document, _drafts(signers), target)
        return
    rows = [(name, *pair) for name, pairs in _translated_signers(job, path, None)[1].items() for pair in pairs]
    rows.sort(key=lambda row: row[1].span.start)
    if job.as_json:
        job.write_lines(target, [[result for _, _, result in rows]])
    else:
        cells = [
            [name, *span.seconds, gloss, span.value, *added_cells(gloss, result)]
            for name, (span, gloss), result in rows
        ]
        write_table(target, ["signer", "start", "end", "gloss", "text", *ADDED_COLUMNS], cells)


_Signers = dict[str, list[tuple[Sentence, Translation]]]


def _translated_signers(job: Job, path: Path, absences: Absences | None) -> tuple[Document, _Signers]:
    def translated(sentences: list[Sentence]) -> list[tuple[Sentence, Translation]]:
        results = job.translate([sentence.gloss for sentence in sentences], lambda index: sentences[index].place(path))
        return list(zip(sentences, results, strict=True))

    notes: list[str] = []
    document = read_document(path)
    found = find_signers(document, job.options, notes, absences)
    signers = {signer.name: find_sentences(path, signer, job.options, notes) for signer in found}
    note(*notes)
    return document, {name: translated(sentences) for name, sentences in signers.items()}


def _drafts(signers: _Signers) -> dict[str, list[Draft]]:
    def text(gloss: str, result: Translation) -> str:
        return marked(result.text, result.confidence) if gloss else result.text

    return {
        name: [(span.start, span.end, text(gloss, result)) for (span, gloss), result in pairs]
        for name, pairs in signers.items()
    }
