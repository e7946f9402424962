"""The error analysis, as one HTML page that needs no script and no other file."""

from collections.abc import Sequence
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ungloss import __version__
from ungloss.analysis.breakdown import Outcome
from ungloss.analysis.differences import align
from ungloss.corpus.records import counted
from ungloss.metrics.names import LABELS

MAX_SENTENCES_SHOWN = 1000


def render(
    result: dict[str, Any],
    corpus: str,
    outcomes: Sequence[Outcome],
    causes: Sequence[str],
    ignore_case: bool,
    recognizer: str | None,
) -> str:
    worst_first = sorted(zip(outcomes, causes, strict=True), key=lambda pair: pair[0].chrf)
    sentences = [
        (outcome, cause, align(outcome.example.text, outcome.output, ignore_case))
        for outcome, cause in worst_first[:MAX_SENTENCES_SHOWN]
    ]
    # Autoescaping is what keeps corpus text from becoming markup.
    pages = Environment(
        loader=PackageLoader("ungloss.analysis"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters |= {"counted": counted, "thousands": "{:,}".format, "figure": "{:.2f}".format}
    labels = {key: label for key, label in LABELS.items() if key in result}
    return pages.get_template("report.html").render(
        result=result, corpus=corpus, sentences=sentences, labels=labels, recognizer=recognizer, version=__version__
    )
