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
_KEPT_IN_TRAIN = ""  # A label that is never chosen.
_SENTENCE_MARKS = re.compile(r"[\s.,!?;:\"“”„…。，！？؟،¿¡]+")


def set_dev_aside(examples: Sequence[Example], by_signer: bool) -> tuple[list[Example], list[Example]]:
    """Give (train, dev). The choice rests on content alone: not on a seed, the platform or the order of rows."""
    if by_signer:
        labels = _signers(examples)
    elif all(example.media and not (example.text and " " in example.gloss) for example in examples):
        labels = _clip_labels(examples)
    else:
        labels = _repeat_labels(examples)
    sizes: dict[str, int] = defaultdict(int)
    for label in labels:
        sizes[label] += 1
    wanted = min(_MOST_DEV_PAIRS, max(1, round(len(examples) * _DEV_SHARE)))
    order = sorted(sizes.keys() - {_KEPT_IN_TRAIN}, key=_lot)
    chosen, count = set(), 0
    for label in order:
        if abs(count + sizes[label] - wanted) < abs(count - wanted):
            chosen.add(label)
            count += sizes[label]
    if not chosen and len(sizes) > 1:
        chosen.add(min(order, key=sizes.__getitem__))
    if len(chosen) == len(sizes):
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


def _clip_labels(examples: Sequence[Example]) -> list[str]:
    """For clips with no sentences to translate. Each gloss stays in train, or no recogniser could write it."""
    # The clips of one isolated sign are no repeats: they are all that there is to learn it from.
    labels = [each.gloss.casefold() + ("" if " " in each.gloss else f" {each.id}") for each in examples]
    keepers: dict[str, tuple[bytes, str]] = {}
    for example, label in zip(examples, labels, strict=True):
        for gloss in example.gloss.split():
            keepers[gloss] = max(keepers.get(gloss, (b"", "")), (_lot(label), label))
    kept = {label for _, label in keepers.values()}
    return [_KEPT_IN_TRAIN if label in kept else label for label in labels]


def _lot(label: str) -> bytes:
    return hashlib.sha256(label.encode()).digest()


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
        text = root("text " + _SENTENCE_MARKS.sub("", example.text.casefold())) if example.text else gloss
        parents[max(gloss, text)] = min(gloss, text)  # The least key is the root, whatever the order of rows.
        keys.append(gloss)
    return [root(key) for key in keys]
