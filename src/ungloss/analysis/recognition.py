"""How far recognised glosses lie from the annotated ones."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from rapidfuzz.distance import Levenshtein

from ungloss.corpus.records import Example
from ungloss.metrics.scoring import score

if TYPE_CHECKING:
    from ungloss.inference.recognition.recognizer import Recognition

_EDITS = {"substitutions": "replace", "deletions": "delete", "insertions": "insert"}


def edit_counts(outputs: Sequence[str], references: Sequence[str]) -> dict[str, int]:
    """Glosses are what spaces separate, in any script, and their case does not count."""
    pairs = [
        (wanted.lower().split(), output.lower().split()) for wanted, output in zip(references, outputs, strict=True)
    ]
    edits = Counter(edit.tag for pair in pairs for edit in Levenshtein.editops(*pair))
    return {name: edits[tag] for name, tag in _EDITS.items()} | {"glosses": sum(len(wanted) for wanted, _ in pairs)}


def error_rates(outputs: Sequence[str], references: Sequence[str]) -> dict[str, float]:
    """WER and its three parts, for each 100 annotated glosses."""
    counts = edit_counts(outputs, references)
    rates = {name: 100 * counts[name] / counts["glosses"] for name in _EDITS}
    return {"wer": sum(rates.values()), **rates}


def accuracy(output: str, reference: str) -> float:
    """What a recogniser's confidence estimates."""
    return max(1 - error_rates([output], [reference])["wer"] / 100, 0)


def recognition_scores(results: Sequence["Recognition"], examples: Sequence[Example]) -> dict[str, Any]:
    pairs = zip(results, examples, strict=True)
    glossed = [(result.line, example.gloss, result.confidence) for result, example in pairs if example.gloss]
    outputs, references, confidences = zip(*glossed, strict=True)
    return {
        **error_rates(outputs, references),
        **score(outputs, references, metrics=["wer"], protocol="yin2020"),  # It splits words in the same way.
        "counts": edit_counts(outputs, references),
        "confidence": {
            "mean_confidence": sum(confidences) / len(glossed),
            "mean_accuracy": sum(map(accuracy, outputs, references)) / len(glossed),
        },
    }
