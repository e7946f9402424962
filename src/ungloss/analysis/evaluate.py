"""A model's scores on a corpus."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, Unpack

from msgspec.structs import replace

from ungloss.analysis import breakdown
from ungloss.analysis.breakdown import Outcome
from ungloss.analysis.outputs import written
from ungloss.analysis.recognition import recognition_scores
from ungloss.corpus.options import ReadOptions, as_flags, as_trained
from ungloss.corpus.reader import read_corpus
from ungloss.corpus.records import SPLITS, Corpus, Example, counted
from ungloss.errors import LineError, UnglossError
from ungloss.files import StrPath
from ungloss.inference.recognition import is_recognizer
from ungloss.metrics.names import metric_keys
from ungloss.metrics.scoring import Scorer, sentence_chrf
from ungloss.progress import Progress, note

if TYPE_CHECKING:
    from ungloss.inference.recognition.recognizer import Recognition, Recognizer
    from ungloss.inference.translator import Translator

_Result = TypeVar("_Result")
_SENTENCES_AT_ONCE = 512


def evaluate(
    model: "StrPath | Sequence[StrPath] | Translator | Recognizer",
    corpus: StrPath,
    *,
    recognizer: "StrPath | Recognizer | None" = None,
    split: str | None = None,
    report: StrPath | None = None,
    output: StrPath | None = None,
    save_references: StrPath | None = None,
    beam: int | None = None,
    threads: int | None = None,
    protocol: str = "standard",
    metrics: Sequence[str] | None = None,
    lowercase: bool = False,
    wordnet: StrPath | None = None,
    **options: Unpack[ReadOptions],
) -> dict[str, Any]:
    """Translate one split of a corpus, by default test or else dev, and score it as `score` does.

    `report` names an HTML page of error analysis to write, and adds `errors` and `causes` to the result. `output` and
    `save_references` name files for the translations and the references, one on each line, as `compare` takes them.
    A recogniser as `model` is scored on the glosses. With a translator and a `recognizer`, the whole chain is scored
    on the text, and `recognition` holds the recogniser's own scores.
    """
    if lone := _lone_recognizer(model):
        if recognizer or report:
            raise UnglossError("--recognizer and --report go with a translator, and -m names a recogniser.")
        if (metrics is not None and metric_keys(metrics) != ["wer"]) or protocol != "standard" or wordnet:
            raise UnglossError(
                "-m names a recogniser, which is scored by WER alone. Leave out --metrics, --protocol and --wordnet, "
                "or score the whole chain with -m TRANSLATOR --recognizer RECOGNISER."
            )
        files = {"output": output, "references": save_references}
        return _evaluate_recognizer(lone, corpus, split, files, threads, beam, options)
    translator = _translator(model, threads)
    first_stage = None if recognizer is None else _recognizer(recognizer, threads, None)
    if first_stage:
        from ungloss.inference.recognition.video import check_pair

        check_pair(translator, first_stage)
    # A corpus of clips is the recogniser's, so its dev set is the one to find.
    trained_with = (first_stage or translator).read_options
    data, split, examples = _read_split(
        corpus, split, trained_with, options, need_text=True, need_gloss=not first_stage
    )
    if first_stage:
        _note_if_learnt(first_stage, data, split)
        if split == "dev" and data.dev_set_aside and translator.read_options not in ({}, trained_with):
            note("The translator set its dev set aside in another way, and may have learnt from these sentences.")
    # A file without splits that is scored whole is held out, though the reader calls it train.
    train = data.train if split != "all" or any(example.split for example in examples) else []
    references = [example.text for example in examples]
    settings: dict[str, Any] = {"metrics": metrics, "protocol": protocol, "wordnet": wordnet}
    scorer = Scorer(references, lowercase=lowercase, **settings)
    ignore_case = lowercase or protocol == "yin2020"

    targets = {"report": report, "output": output, "references": save_references}
    with written(targets, corpus, options) as texts:
        recognised = first_stage.examples(examples) if first_stage else None
        outcomes = _translate(translator, examples, recognised, train, beam, ignore_case, corpus)
        outputs = [outcome.output for outcome in outcomes]
        statistics = scorer.statistics(outputs)
        # Glosses are written in capitals, so with case they would match next to nothing.
        baseline = Scorer(references, lowercase=True, **settings)
        result = {
            **scorer.summary(statistics),
            "model": translator.name,
            "split": split,
            "dev_set_aside": split == "dev" and data.dev_set_aside,
            "seen": breakdown.subset_scores(scorer, statistics, [outcome.seen is True for outcome in outcomes]),
            "unseen": breakdown.subset_scores(scorer, statistics, [outcome.seen is False for outcome in outcomes]),
            "baseline": baseline.scores(baseline.statistics([outcome.example.gloss for outcome in outcomes])),
            "by_length": breakdown.by_length(outcomes, scorer, statistics),
            "confidence": breakdown.confidence_summary(outcomes),
            "sentences_with_unknown_glosses": sum(bool(outcome.unknown_glosses) for outcome in outcomes),
        }
        if first_stage and recognised and (glossed := [n for n, example in enumerate(examples) if example.gloss]):
            scores = recognition_scores([recognised[n] for n in glossed], [examples[n] for n in glossed])
            result["recognition"] = {**scores, "model": first_stage.name}
        texts |= {"output": "\n".join([*outputs, ""]), "references": "\n".join([*references, ""])}
        if report is not None:
            from ungloss.analysis.report import render

            causes = _causes(translator, outcomes, ignore_case, corpus)
            result["errors"] = breakdown.errors_by_kind(outcomes, ignore_case)
            result["causes"] = {cause: causes.count(cause) for cause in breakdown.CAUSES}
            texts["report"] = render(
                result,
                Path(corpus).resolve().name,
                outcomes,
                causes,
                ignore_case,
                first_stage.name if first_stage else None,
            )
    return result


def _evaluate_recognizer(
    model: "StrPath | Recognizer",
    corpus: StrPath,
    split: str | None,
    targets: dict[str, StrPath | None],
    threads: int | None,
    beam: int | None,
    options: ReadOptions,
) -> dict[str, Any]:
    recognizer = _recognizer(model, threads, beam)
    data, split, examples = _read_split(corpus, split, recognizer.read_options, options, need_text=False)
    _note_if_learnt(recognizer, data, split)
    with written(targets, corpus, options) as texts:
        recognised = recognizer.examples(examples)
        texts["output"] = "".join(f"{each.line}\n" for each in recognised)
        texts["references"] = "".join(f"{example.gloss}\n" for example in examples)
    named = {"model": recognizer.name, "split": split, "dev_set_aside": split == "dev" and data.dev_set_aside}
    return recognition_scores(recognised, examples) | named


def _lone_recognizer(model: Any) -> "StrPath | Recognizer | None":
    if isinstance(model, Sequence) and not isinstance(model, str):
        return _lone_recognizer(model[0]) if len(model) == 1 else None
    is_one = is_recognizer(model) if isinstance(model, str | os.PathLike) else hasattr(model, "recognize")
    return model if is_one else None


def _recognizer(model: "StrPath | Recognizer", threads: int | None, beam: int | None) -> "Recognizer":
    from ungloss.inference.recognition.loading import as_recognizer

    return as_recognizer(model, threads, beam)


def _read_split(
    corpus: StrPath,
    split: str | None,
    trained_with: dict[str, Any],
    options: ReadOptions,
    need_text: bool,
    need_gloss: bool = True,
) -> tuple[Corpus, str, list[Example]]:
    options = as_trained(options, trained_with)
    data = read_corpus(corpus, need_text=need_text, need_gloss=need_gloss, **options)
    note(*data.notes)
    is_set_aside = data.dev_set_aside and split != "all" and not (data.test and split in (None, "test"))
    if is_set_aside and "split_by" in trained_with:
        _require_same_reading(corpus, options, trained_with)
    return data, *_choose_split(data, split, corpus)


def _require_same_reading(corpus: StrPath, options: Mapping[str, Any], trained_with: dict[str, Any]) -> None:
    """Read in another way, a corpus sets other pairs aside, and most of those would be ones that the model learned."""
    given, wanted = ({key: each[key] for key in sorted(each) if each[key]} for each in (options, trained_with))
    if as_flags(given) != as_flags(wanted):
        raise UnglossError(
            f"{corpus} has no dev set. To find the one that training set aside, read it as training did, with "
            f"{as_flags(wanted)} alone. If it is another corpus, give --split all."
        )


def _note_if_learnt(recognizer: "Recognizer", data: Corpus, split: str) -> None:
    if split == "dev" and data.dev_set_aside and not recognizer.calibration.fitted:
        note(
            "The recogniser had no dev set of its own, and may have learnt from these clips. Score a test set instead."
        )


def _translator(model: Any, threads: int | None) -> "Translator":
    from ungloss.inference.loading import load

    return load(model, threads=threads) if isinstance(model, str | os.PathLike | Sequence) else model


def _choose_split(data: Corpus, split: str | None, corpus: StrPath) -> tuple[str, list[Example]]:
    splits = {name: getattr(data, name) for name in SPLITS}
    splits["all"] = [*data.train, *data.dev, *data.test]
    split = {None: "test", "valid": "dev"}.get(split, split or "")
    if split not in splits:
        raise UnglossError(f"There is no split '{split}'. Choose from: {', '.join(splits)}.")
    if split == "test" and not data.test and data.dev:
        which = "the dev set that training sets aside" if data.dev_set_aside else "its dev set"
        note(f"{corpus} has no test set, so this scores {which}. A model tuned on it scores a little high.")
        split = "dev"
    if not splits[split]:
        present = [f"--split {name} ({counted(len(found), 'pair')})" for name, found in splits.items() if found]
        raise UnglossError(f"{corpus} has no {split} set. Choose {' or '.join(present)}.")
    return split, splits[split]


def _translate(
    translator: "Translator",
    examples: list[Example],
    recognised: "list[Recognition] | None",
    train: list[Example],
    beam: int | None,
    ignore_case: bool,
    corpus: StrPath,
) -> list[Outcome]:
    glosses = [each.line for each in recognised] if recognised else [example.gloss for example in examples]
    trusts = [each.confidence for each in recognised] if recognised else [1.0] * len(examples)
    results = _in_chunks("Translating", examples, corpus, lambda rows: translator.translate(glosses[rows], beam=beam))
    outputs = [result.text for result in results]
    chrfs = sentence_chrf(outputs, [example.text for example in examples], lowercase=ignore_case)

    def pair(example: Example) -> tuple[str, str]:
        return translator.tokenizer.cleanup.line(example.gloss), example.text.casefold()

    trained_on = set(map(pair, train))
    seen = [pair(example) in trained_on if train else None for example in examples]
    given = [replace(example, gloss=gloss) for example, gloss in zip(examples, glosses, strict=True)]
    return [
        Outcome(example, result.text, result.confidence * trust, result.unknown_glosses, chrf, was_seen)
        for example, trust, result, chrf, was_seen in zip(given, trusts, results, chrfs, seen, strict=True)
    ]


def _causes(translator: "Translator", outcomes: list[Outcome], ignore_case: bool, corpus: StrPath) -> list[str]:
    wrong = [outcome for outcome in outcomes if not outcome.is_correct(ignore_case)]

    def find(rows: slice) -> list[str]:
        glosses = [outcome.example.gloss for outcome in wrong[rows]]
        texts = [outcome.example.text for outcome in wrong[rows]]
        references = translator.score(glosses, texts)
        if ignore_case and (lower := [text.lower() for text in texts]) != texts:
            references = list(map(max, references, translator.score(glosses, lower)))
        outputs = translator.score(glosses, [outcome.output for outcome in wrong[rows]])
        return list(map(breakdown.cause, references, outputs))

    found = iter(_in_chunks("Analysing", [outcome.example for outcome in wrong], corpus, find))
    return ["correct" if outcome.is_correct(ignore_case) else next(found) for outcome in outcomes]


def _in_chunks(
    label: str, examples: list[Example], corpus: StrPath, work: Callable[[slice], Sequence[_Result]]
) -> list[_Result]:
    results: list[_Result] = []
    with Progress(label, len(examples), "sentence") as progress:
        for start in range(0, len(examples), _SENTENCES_AT_ONCE):
            try:
                results += work(slice(start, start + _SENTENCES_AT_ONCE))
            except LineError as error:
                raise UnglossError(f"{corpus}, sentence {examples[start + error.index].id}: {error.reason}") from error
            progress.advance(len(results) - start)
    return results
