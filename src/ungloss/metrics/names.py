"""What metrics and protocols are called. A command's help needs these, and should not wait for NumPy."""

import re
from collections.abc import Sequence

from ungloss.errors import UnglossError

PROTOCOLS = ("standard", "yin2020")
LABELS = {
    "bleu1": "BLEU-1",
    "bleu2": "BLEU-2",
    "bleu3": "BLEU-3",
    "bleu4": "BLEU-4",
    "chrf": "chrF",
    "rouge_l": "ROUGE-L",
    "meteor": "METEOR",
    "wer": "WER",
}


def metric_keys(metrics: Sequence[str] | None) -> list[str]:
    """The keys that `metrics` names, in the usual order. `bleu` is all four; labels such as `ROUGE-L` do too."""
    if metrics is None:
        return list(LABELS)
    spellings = {key.replace("_", ""): [key] for key in LABELS}
    spellings |= {family: [key for key in LABELS if key.startswith(family)] for family in ("bleu", "rouge")}
    names = metrics.replace(",", " ").split() if isinstance(metrics, str) else metrics
    chosen: set[str] = set()
    for name in names or [""]:
        spelling = re.sub("[-_]", "", str(name).lower())
        if spelling not in spellings:
            raise UnglossError(f"There is no metric '{name}'. Choose from: bleu, {', '.join(LABELS)}.")
        chosen.update(spellings[spelling])
    return [key for key in LABELS if key in chosen]


def check_protocol(protocol: str) -> None:
    if protocol not in PROTOCOLS:
        raise UnglossError(f"There is no protocol '{protocol}'. Choose from: {', '.join(PROTOCOLS)}.")
