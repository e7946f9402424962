"""From ELAN files to examples."""

from pathlib import Path

from msgspec.structs import replace

from ungloss.corpus import names
from ungloss.corpus.elan.document import Document, read_document
from ungloss.corpus.elan.sentences import find_sentences
from ungloss.corpus.elan.signers import Absences, NoGlossesError, Signer, find_signers
from ungloss.corpus.layout import Source
from ungloss.corpus.options import ReadOptions
from ungloss.corpus.records import Example, NoTextError, Part, counted, some


def read_elan_files(
    corpus: Path, sources: list[Source], options: ReadOptions, notes: list[str], need_text: bool
) -> list[Part]:
    parts, unglossed, no_text = [], {}, None
    absences = Absences()
    for source in sources:
        document = read_document(source.path)
        try:
            signers = find_signers(document, options, notes, absences)
        except NoGlossesError as error:
            unglossed[str(source.path)] = error
            continue
        name = source.path.relative_to(corpus).with_suffix("").as_posix() if corpus.is_dir() else source.path.stem
        parts.append(document_examples(document, signers, name, source.split, options, notes))
        if not no_text:
            hands = [tier for signer in signers for tier in signer.glosses]
            samples = {tier.name: tier.sample for tier in document.tiers if tier.sample and tier not in hands}
            problem = "found no translations to learn from or score against. Add a tier called Translation."
            no_text = names.doubt(
                f"{source.path}: {'which tier holds the text?' if samples else problem}", "--text", samples
            )
    notes += absences.notes()
    if not parts:
        raise max(unglossed.values(), key=lambda error: len(str(error)))  # The one that lists the most tiers.
    if need_text and no_text and not any(example.text for part in parts for example in part.examples):
        raise NoTextError(str(no_text))
    if unglossed:
        notes.append(
            f"Left out {counted(len(unglossed), 'file')} with no glosses on a recognised tier: "
            f"{some(list(unglossed))}. Check one alone to see its tiers."
        )
    return parts


def document_examples(
    document: Document, signers: list[Signer], name: str, split: str | None, options: ReadOptions, notes: list[str]
) -> Part:
    path = document.path
    found = [(sentence, who.name) for who in signers for sentence in find_sentences(path, who, options, notes)]
    found.sort(key=lambda item: item[0].span.start)
    examples = []
    for (span, gloss), signer in found:
        times = replace(span, start=span.start + document.media_origin, end=span.end + document.media_origin).seconds
        examples.append(Example(f"{name}-{span.id}", gloss, span.value, split, signer or None, document.media, *times))
    return Part(examples, lambda index: found[index][0].place(path))
