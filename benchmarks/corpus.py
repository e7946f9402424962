"""Time `check` beside a plain loop that counts words: python benchmarks/corpus.py FOLDER-OF-TEXT-FILES"""

import sys
from collections import Counter
from pathlib import Path

from timing import fastest

from ungloss import check


def count_each_word(folder):
    counts = Counter()
    for path in sorted(folder.iterdir()):
        with path.open(encoding="utf-8") as file:
            for line in file:
                counts.update(line.split())
    return counts


if __name__ == "__main__":
    for corpus in map(Path, sys.argv[1:] or sys.exit(__doc__)):
        calls = {call: lambda call=call, corpus=corpus: call(corpus) for call in (check, count_each_word)}
        ours, plain = fastest(calls, rounds=3).values()
        print(f"{corpus.name}: {ours:.2f} s against {plain:.2f} s, {ours / plain:.1f}×")
