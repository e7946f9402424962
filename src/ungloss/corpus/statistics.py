"""The figures of Yin's Table 1, and the length shares of the CS230 report's Table 4."""

from collections import Counter
from collections.abc import Sequence
from itertools import repeat

import msgspec

LENGTH_BANDS = ("<5", "5-9", "10-14", "15-19", ">=20")
_LINES_AT_ONCE = 500  # Splitting a joined block is faster than line by line, while the block fits the cache.


class SideStatistics(msgspec.Struct, frozen=True):
    """For the glosses or the text of one split. A word is whatever spaces separate, in the case it was typed."""

    vocabulary: int
    words: int
    singletons: int  # Words that occur once in this split.
    oov_words: int  # Running words that train lacks.
    oov_vocabulary: int
    length_shares: dict[str, float]  # Per cent of sentences, by their number of words.


def count_words(lines: Sequence[str]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for start in range(0, len(lines), _LINES_AT_ONCE):
        counts.update(" ".join(lines[start : start + _LINES_AT_ONCE]).split())
    return counts


def side_statistics(lines: Sequence[str], counts: Counter[str], train_counts: Counter[str]) -> SideStatistics:
    unseen = counts.keys() - train_counts.keys()
    bands = dict.fromkeys(LENGTH_BANDS, 0)
    for spaces, sentences in Counter(map(str.count, lines, repeat(" "))).items():
        bands[LENGTH_BANDS[min((spaces + 1) // 5, len(LENGTH_BANDS) - 1)]] += sentences
    return SideStatistics(
        vocabulary=len(counts),
        words=counts.total(),
        singletons=list(counts.values()).count(1),
        oov_words=sum(counts[word] for word in unseen),
        oov_vocabulary=len(unseen),
        length_shares={band: round(100 * sentences / len(lines), 2) for band, sentences in bands.items()},
    )
