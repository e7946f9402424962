"""Building a tokenizer from a corpus."""

import io
from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from ungloss.config import TextSettings
from ungloss.errors import UnglossError
from ungloss.text.casing import CAPITALISED, UPPER_CASE
from ungloss.text.cleanup import Cleanup, fold, learn_cleanup
from ungloss.text.tokenizer import SPECIALS, WORD_START, Tokenizer, Vocabulary, prepare_glosses, prepare_text

_MIN_UNSPACED_RUN = 7  # Characters between spaces, on average, above which a text may be unspaced.


def build_cleanup(pairs: Sequence[tuple[str, str]], dev_glosses: Sequence[str], settings: TextSettings) -> Cleanup:
    glosses, texts = zip(*pairs, strict=True)
    cleanup = learn_cleanup(glosses, dev_glosses, texts) if settings.cleanup else Cleanup()
    return replace(cleanup, prefixes=tuple(sorted({*cleanup.prefixes, *map(fold, settings.remove_prefixes)})))


def known_glosses(glosses: Sequence[str], cleanup: Cleanup) -> tuple[str, ...]:
    """Cleaned, as written, the most frequent first."""
    counts, written = _count_glosses(glosses, cleanup)
    return tuple(written[gloss] for gloss, _ in counts.most_common())


def _count_glosses(glosses: Sequence[str], cleanup: Cleanup) -> tuple[Counter[str], dict[str, str]]:
    spellings = Counter(pair for line in glosses for pair in cleanup.pairs(line))
    counts: Counter[str] = Counter()
    written: dict[str, str] = {}
    for (gloss, typed), count in spellings.most_common():
        counts[gloss] += count
        written.setdefault(gloss, _as_written(gloss, typed))
    return counts, written


def build_tokenizer(
    glosses: Sequence[str], texts: Sequence[str], cleanup: Cleanup, settings: TextSettings
) -> Tokenizer:
    counts, written = _count_glosses(glosses, cleanup)
    use_subwords = settings.units == "subwords"
    if use_subwords and settings.min_count > 1:
        raise UnglossError("text.min_count needs text.units=words: with subwords, no word is unknown.")
    words = Counter(word for text in texts for word in prepare_text(text, settings.lowercase, use_subwords).split())

    if use_subwords:
        parts = Counter(prepare_glosses(" ".join(counts.elements()), subwords=True).split())
        subwords = _train_subwords(parts + words, settings.vocabulary_size, _is_unspaced(counts, words))
        splitter = SentencePieceProcessor(model_proto=subwords)
        pieces = [splitter.id_to_piece(number) for number in range(1, len(splitter))]  # Its own first is <unk>.
        all_text = WORD_START + WORD_START.join(words)
        target = tuple(piece for piece in pieces if piece in all_text)
        source = target + tuple(piece for piece in pieces if piece not in all_text)
        known = tuple(gloss for gloss, _ in counts.most_common())
    else:
        subwords = None
        source, target = (_frequent(side, settings) for side in (counts, words))
        known = source
    vocabulary = Vocabulary(
        SPECIALS + source, SPECIALS + target, tuple(written[gloss] for gloss in known), settings.lowercase
    )
    return Tokenizer(cleanup, vocabulary, subwords)


def _as_written(gloss: str, typed: str) -> str:
    """A cleaned gloss in the letter case of the gloss that it came from."""
    start = fold(typed).find(gloss)
    part = typed if fold(typed) == gloss else typed[start : start + len(gloss)]
    return part if fold(part) == gloss else gloss


def _frequent(counts: Counter[str], settings: TextSettings) -> tuple[str, ...]:
    kept = counts.most_common(settings.vocabulary_size)
    return tuple(word for word, count in kept if count >= settings.min_count and word not in SPECIALS)


def _mean_length(counts: Counter[str]) -> float:
    return sum(len(word) * count for word, count in counts.items()) / max(counts.total(), 1)


def _is_unspaced(glosses: Counter[str], words: Counter[str]) -> bool:
    """Whether what stands between the text's spaces is far longer than a gloss, as in Chinese or Thai."""
    shortest_run = 0 if words.total() < glosses.total() / 2 else _MIN_UNSPACED_RUN
    return _mean_length(words) > max(shortest_run, 2.5 * _mean_length(glosses))


def _train_subwords(words: Counter[str], size: int | None, unspaced: bool) -> bytes:
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=(f"{word}\t{count}" for word, count in sorted(words.items())),
        input_format="tsv",
        model_writer=model,
        model_type="bpe",
        vocab_size=len(set("".join(words))) + len(SPECIALS) + (size or 0),  # Every character has a piece of its own.
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        # Where the text has no spaces, a gloss must not start with one, or it would never match the text's pieces.
        user_defined_symbols=[CAPITALISED, UPPER_CASE, *([WORD_START] if unspaced else [])],
        split_digits=True,
        bos_id=-1,
        eos_id=-1,
        max_sentence_length=1 << 16,
        num_threads=1,
        minloglevel=2,
    )
    return model.getvalue()
