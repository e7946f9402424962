"""Time the corpus reader, as ratios within one run: python benchmarks/corpus.py [FOLDER of aslg-pc12]"""

import gc
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ungloss import check
from ungloss.corpus.tables.writing import write_table

REPEATS = 3


def ratio(work: Callable[[], object], baseline: Callable[[], object]) -> str:
    """The least processor time of each, in runs that take turns so that both meet the same load."""
    times: list[list[float]] = [[], []]
    for _ in range(REPEATS):
        for task, taken in zip((work, baseline), times, strict=True):
            gc.collect()
            start = time.process_time()
            task()
            taken.append(time.process_time() - start)
    slow, fast = map(min, times)
    return f"{slow / fast:.1f}x ({slow:.2f} s against {fast:.3f} s)"


def count_each_word(folder: Path) -> Counter[str]:
    counts: Counter[str] = Counter()
    for path in sorted(folder.iterdir()):
        with path.open(encoding="utf-8") as file:
            for line in file:
                counts.update(line.split())
    return counts


def sentences(count: int) -> list[list[str]]:
    chance = random.Random(1)
    return [[f"SIGN{chance.randrange(2000)}" for _ in range(chance.randint(3, 12))] for _ in range(count)]


def make_table(path: Path, count: int) -> None:
    write_table(path, ["gloss", "text"], [[" ".join(signs), " ".join(signs).lower()] for signs in sentences(count)])


def make_elan(path: Path, count: int) -> None:
    slots: list[str] = []
    tiers: dict[str, list[str]] = {"Gloss right": [], "Gloss left": [], "Translation": []}

    def add(tier: str, start: int, end: int, value: str) -> None:
        first = len(slots)
        slots.extend(f'<TIME_SLOT TIME_SLOT_ID="ts{first + n}" TIME_VALUE="{t}"/>' for n, t in enumerate((start, end)))
        tiers[tier].append(
            f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a{first}" TIME_SLOT_REF1="ts{first}" '
            f'TIME_SLOT_REF2="ts{first + 1}"><ANNOTATION_VALUE>{value}</ANNOTATION_VALUE>'
            "</ALIGNABLE_ANNOTATION></ANNOTATION>"
        )

    for number, signs in enumerate(sentences(count)):
        start = number * 5000
        add("Translation", start, start + 4000, " ".join(signs).lower())
        for place, sign in enumerate(signs):
            for hand in ("Gloss right", "Gloss left")[: 1 + place % 2]:
                add(hand, start + place * 300, start + place * 300 + 250, sign)
    body = "".join(f'<TIER TIER_ID="{name}">{"".join(items)}</TIER>' for name, items in tiers.items())
    path.write_text(f"<ANNOTATION_DOCUMENT><TIME_ORDER>{''.join(slots)}</TIME_ORDER>{body}</ANNOTATION_DOCUMENT>")


def main() -> None:
    for corpus in map(Path, sys.argv[1:]):
        measured = ratio(partial(check, corpus), partial(count_each_word, corpus))
        print(f"check on {corpus.name}, against a loop that counts its words: {measured}")
    with tempfile.TemporaryDirectory() as folder:
        cases = [("csv", make_table, 4000), ("jsonl", make_table, 4000), ("xlsx", make_table, 1000)]
        for suffix, make, count in [*cases, ("eaf", make_elan, 400)]:
            small, large = Path(folder, f"small.{suffix}"), Path(folder, f"large.{suffix}")
            make(small, count)
            make(large, count * 10)
            measured = ratio(partial(check, large), partial(check, small))
            print(f"check on .{suffix}, {count * 10:,} sentences against {count:,}: {measured}")


if __name__ == "__main__":
    main()
