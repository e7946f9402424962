"""Recognising the names of splits, and setting a dev set aside."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence

from ungloss.corpus.records import Example
from ungloss.errors import UnglossError

SPLIT_NAMES = {
    **dict.fromkeys(["train", "training", "trainset"], "train"),
    **dict.fromkeys(["dev", "devel", "development", "devset", "val", "valid", "validation"], "dev"),
    **dict.fromkeys(["test", "testing", "testset"], "test"),
}

_DEV_SHARE = 0.1
_MOST_DEV_PAIRS = 1000
_SENTENCE_MARKS = re.compile(r"[\s.,!?;:\"“”„…。，！？؟،¿¡]+")


def set_dev_aside(examples: Sequence[Example], by_signer: bool) -> tuple[list[Example], list[Example]]:
    """Give (train, dev). The choice rests on content alone: not on a seed, the platform or the order of rows."""
    labels = _signers(examples) if by_signer else _repeat_labels(examples)
    sizes: dict[str, int] = defaultdict(int)
    for label in labels:
        sizes[label] += 1
    wanted = min(_MOST_DEV_PAIRS, max(1, round(len(examples) * _DEV_SHARE)))
    order = sorted(sizes, key=lambda label: hashlib.sha256(label.encode()).digest())
    chosen, count = set(), 0
    for label in order:
        if abs(count + sizes[label] - wanted) < abs(count - wanted):
            chosen.add(label)
            count += sizes[label]
    if not chosen and len(order) > 1:
        chosen.add(min(order, key=sizes.__getitem__))
    if len(chosen) == len(order):
        chosen.clear()
    return (
        [example for example, label in zip(examples, labels, strict=True) if label not in chosen],
        [example for example, label in zip(examples, labels, strict=True) if label in chosen],
    )


def _signers(examples: Sequence[Example]) -> list[str]:
    signers = [example.signer for example in examples if example.signer]
    if len(signers) < len(examples):
        raise UnglossError(
            f"--split-by signer: {len(examples) - len(signers):,} of {len(examples):,} pairs name no signer. "
            "Name the column with --signer, or fill in each tier's Participant in ELAN."
        )
    if len(set(signers)) < 2:
        raise UnglossError(f"--split-by signer needs two signers, and there is only {signers[0]}. Leave the flag out.")
    return signers


def _repeat_labels(examples: Sequence[Example]) -> list[str]:
    """Pairs that share their glosses or their text, directly or through others, get the same label."""
    parents: dict[str, str] = {}

    def root(key: str) -> str:
        while (parent := parents.setdefault(key, key)) != key:
            parents[key] = key = parents[parent]
        return key

    keys = []
    for example in examples:
        gloss = root("gloss " + example.gloss.casefold())
        text = root("text " + _SENTENCE_MARKS.sub("", example.text.casefold()))
        parents[max(gloss, text)] = min(gloss, text)  # The least key is the root, whatever the order of rows.
        keys.append(gloss)
    return [root(key) for key in keys]
