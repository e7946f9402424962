"""The default recipe: each setting that was left open, chosen from the corpus."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from ungloss.config import Settings, chosen
from ungloss.corpus.records import Example
from ungloss.errors import UnglossError
from ungloss.inference.folder import Lengths
from ungloss.text.tokenizer import EOS, Base, Tokenizer
from ungloss.training.batches import Pair, group
from ungloss.training.settings import Flat, flat_settings, with_values

_TINY_CORPUS, _LARGE_CORPUS = 5000, 500_000  # Tokens of text.
_LARGE_ALPHABET = 1200  # In such a script each character is a subword already, and longer ones hinder copying.
_FEWEST_STEPS = 400
_EPOCHS_TO_OVERFIT = 12
_FEWEST_FINE_TUNING_STEPS = 60
_MIN_COPY_SHARE = 0.01


def _fill(settings: Settings, values: Flat) -> Settings:
    current = flat_settings(settings)
    return with_values(settings, {key: value for key, value in values.items() if current[key] is None})


def size_vocabulary(settings: Settings, train: Sequence[Example]) -> Settings:
    if settings.text.units == "words" or settings.network.architecture == "pretrained":
        return settings
    if len(set().union(*(example.text for example in train))) > _LARGE_ALPHABET:
        return _fill(settings, {"text.vocabulary_size": 1})
    # Few subwords for little text, so that each is seen often.
    characters = sum(len(example.text) for example in train)
    return _fill(settings, {"text.vocabulary_size": int(min(max(round(2.5 * characters**0.5, -2), 200), 8000))})


def size_training(
    settings: Settings, train: Sequence[Example], tokenizer: Tokenizer, pairs: Sequence[Pair]
) -> Settings:
    tokens = sum(len(pair.target) for pair in pairs)
    # Augmented pairs come last. They make a run longer, but have no new text for a larger network to learn.
    own = sum(len(pair.target) for pair in pairs[: len(train)])
    large, tiny = own > _LARGE_CORPUS, own <= _TINY_CORPUS
    if tokenizer.vocabulary.base:
        return _size_fine_tuning(settings, tokenizer.vocabulary.base, pairs, tokens, large)
    rate = 0.001 if settings.network.init_from else 0.004
    multiple = 2 * settings.network.heads
    width = settings.network.width or math.ceil((256 if large else 64 if tiny else 192) / multiple) * multiple
    noam = settings.training.schedule == "noam"
    worth_copying = tokenizer.subwords is not None and copy_share(train, tokenizer) >= _MIN_COPY_SHARE
    settings = _fill(settings, {"network.copy": worth_copying})
    # Hiding tokens teaches a network to guess them, and spoils a copying one's count of what it has used.
    hidden_share = 0.0 if settings.network.copy else 0.01 if large else 0.1
    settings = _fill(
        settings,
        {
            "network.width": width,
            "network.lora_rank": 0,
            "network.feed_forward": round(width * 8 / 3 / 32) * 32 or 32,
            "network.dropout": 0.05 if large else 0.2,
            "augmentation.gloss_dropout": hidden_share,
            "augmentation.text_dropout": hidden_share,
            # Weights start larger in a narrow network, so its steps must be larger too.
            "training.learning_rate": 1.0 if noam else round(rate * (192 / width) ** 0.5, 4),
            "training.batch_tokens": 2000 if large else 250 if tiny else 1000,
        },
    )
    if settings.network.architecture == "transformer" and width % settings.network.heads:
        raise UnglossError(f"network.width ({width}) must be a multiple of network.heads ({settings.network.heads}).")
    if settings.network.copy and tokenizer.subwords is None:
        raise UnglossError("network.copy needs text.units=subwords, with which glosses and text share their tokens.")
    if settings.network.lora_rank:
        raise UnglossError("network.lora_rank is for pretrained models. Name one with --init-from, or leave it out.")
    settings = _with_steps(settings, pairs, min(max(20 * (120_000 / tokens) ** 0.4, 4), 80), _FEWEST_STEPS)
    # R-Drop guards against overfitting, and takes more time than a processor without bfloat16 can spare.
    is_short = chosen(settings.training.steps) < steps_to_overfit(settings, pairs)
    is_slow = large or settings.training.precision == "float32"
    return _fill(settings, {"training.consistency": 0.0 if is_short or is_slow else 2.0})


def steps_to_overfit(settings: Settings, pairs: Sequence[Pair]) -> int:
    return math.ceil(_EPOCHS_TO_OVERFIT * _steps_in_epoch(settings, pairs))


def _steps_in_epoch(settings: Settings, pairs: Sequence[Pair]) -> float:
    return sum(1 for _ in group(pairs, chosen(settings.training.batch_tokens))) / settings.training.accumulation


def _size_fine_tuning(settings: Settings, base: Base, pairs: Sequence[Pair], tokens: int, large: bool) -> Settings:
    size = tokens / 15_000  # In small corpora: a thousand sentences.
    epochs = min(max(7 / size**0.5, 1), 20)
    rate = min(4e-4 * max(size, 1) ** 0.25, 1e-3) * 512 / max(chosen(settings.network.width), 512)
    if "t5" not in base.config["model_type"]:  # Their weights are much smaller than T5's, so their steps must be too.
        rate /= 5
    values = {
        "text.vocabulary_size": 1,
        "network.dropout": 0.0 if large else 0.1,
        "augmentation.gloss_dropout": 0.0,
        "augmentation.text_dropout": 0.0,
        "training.learning_rate": round(min(rate * 10, 1e-3) if settings.network.lora_rank else rate, 6),
        "training.consistency": 0.0,
        "training.batch_tokens": 1000 if large else 500,
    }
    return _with_steps(_fill(settings, values), pairs, epochs, _FEWEST_FINE_TUNING_STEPS)


def _with_steps(settings: Settings, pairs: Sequence[Pair], usual_epochs: float, fewest: int) -> Settings:
    training, augmentation = settings.training, settings.augmentation
    taught = augmentation.teacher_share if augmentation.teacher or settings.network.init_from else 0
    per_epoch = _steps_in_epoch(settings, pairs) * (1 + taught)
    steps = training.epochs * per_epoch if training.epochs else max(usual_epochs * per_epoch, fewest)
    return _fill(settings, {"training.steps": math.ceil(steps)})


def copy_share(train: Sequence[Example], tokenizer: Tokenizer) -> float:
    """The share of glosses that are too rare to learn by heart, and that stand in their own sentence's text."""
    sentences = {(tokenizer.cleanup.line(example.gloss), example.text.casefold()) for example in train}
    counts = Counter(gloss for glosses, _ in sentences for gloss in glosses.split())
    copied = sum(
        max(re.split(r"[\W_]", gloss), key=len) in text
        for glosses, text in sentences
        for gloss in glosses.split()
        if counts[gloss] <= 2
    )
    return copied / counts.total()


def measure_lengths(pairs: Sequence[Pair], earlier: Lengths | None) -> Lengths:
    ratios = sorted(len(pair.target) / len(pair.source) for pair in pairs)
    counts = Counter(token for pair in pairs for token in pair.target)
    last = Counter(pair.target[-2] for pair in pairs)
    closing = sorted(token for token, count in last.items() if count >= max(0.8 * counts[token], len(pairs) / 50))
    own = Lengths(round(ratios[len(ratios) * 98 // 100], 2), max(len(pair.source) for pair in pairs), (EOS, *closing))
    if earlier is None:
        return own
    return Lengths(max(own.ratio, earlier.ratio), max(own.longest_source, earlier.longest_source), own.closing)
