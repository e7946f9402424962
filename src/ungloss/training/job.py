"""A planned run's data, ready for its networks."""

import random
from collections.abc import Sequence
from functools import cached_property

from ungloss.config import Settings, chosen
from ungloss.corpus.records import Corpus, Example
from ungloss.decoding.interface import Decoder
from ungloss.inference.confidence import Neighbours
from ungloss.inference.engine import Engine, Reader
from ungloss.inference.folder import Member
from ungloss.inference.translator import Translator, has_known_sign, is_sentence_sized
from ungloss.text.cleanup import Cleanup
from ungloss.text.lexicon import Lexicon
from ungloss.text.tokenizer import Tokenizer, open_tokenizer
from ungloss.training.alignment import find_units, learn_lexicon
from ungloss.training.batches import Pair, encode_pair
from ungloss.training.eda import augment
from ungloss.training.recipe import measure_lengths
from ungloss.training.substitution import Substitution
from ungloss.training.workspace import Plan

_RECORD_SENTENCES = 8000


def augmented(train: Sequence[Example], cleanup: Cleanup, settings: Settings) -> list[tuple[str, str]]:
    if not settings.augmentation.methods:
        return []
    texts = [(cleanup.line(example.gloss), example.text) for example in train]
    return augment(texts, settings.augmentation, settings.training.seed)


def _is_within_limit(line: str, tokenizer: Tokenizer) -> bool:
    return is_sentence_sized(line) and len(tokenizer.encode_glosses(line).ids) <= tokenizer.max_tokens


def usable_count(dev: Sequence[Example], tokenizer: Tokenizer) -> int:
    """How many of the sentences a model would translate."""
    lines = (example.gloss for example in dev if _is_within_limit(example.gloss, tokenizer))
    return sum(has_known_sign(tokenizer.encode_glosses(line)) for line in lines)


class Job:
    def __init__(self, plan: Plan, corpus: Corpus) -> None:
        self.plan, self.settings, self.train = plan, plan.settings, corpus.train
        self.tokenizer = open_tokenizer(plan.cleanup, plan.vocabulary, plan.tokenizer_files)
        texts = [(plan.cleanup.line(example.gloss), example.text) for example in corpus.train]
        legacy = plan.legacy
        self.neighbours = Neighbours.of([glosses.split() for glosses, _ in texts], legacy.neighbours if legacy else b"")
        texts += augmented(corpus.train, plan.cleanup, self.settings)
        usable = [(text, pair) for text in texts if (pair := encode_pair(self.tokenizer, *text))]
        self.texts, self.pairs = [text for text, _ in usable], [pair for _, pair in usable]
        self.taught_pairs: list[Pair] = []
        self.lengths = measure_lengths(self.pairs, legacy.lengths if legacy else None)
        self.dev = [example for example in corpus.dev if _is_within_limit(example.gloss, self.tokenizer)]
        self.usable_dev = usable_count(self.dev, self.tokenizer)
        ensemble = self.settings.ensemble
        self.members = [Member(f"forward-{n + 1}", "forward") for n in range(ensemble.members)]
        self.members += [Member(f"reverse-{n + 1}", "reverse") for n in range(ensemble.reverse_members)]

    @cached_property
    def substitution(self) -> Substitution:
        return Substitution(self.texts)

    @cached_property
    def lexicon(self) -> Lexicon[int]:
        units = find_units(self.tokenizer.known, self.substitution.compounds)
        pairs = [(glosses.split(), pair.target[:-1]) for (glosses, _), pair in zip(self.texts, self.pairs, strict=True)]
        own = learn_lexicon(units, pairs, lambda token: self.tokenizer.decode([token]))
        return self.plan.legacy.lexicon.joined(own) if self.plan.legacy else own

    def dev_sample(self, most: int) -> list[Example]:
        return self.dev if len(self.dev) <= most else random.Random(0).sample(self.dev, most)

    def record_sample(self) -> list[Example]:
        """Training pairs for the tokens' track records: fewer for a pretrained network, whose search is slow."""
        most = _RECORD_SENTENCES // (10 if self.plan.vocabulary.base else 1)
        drawn = random.Random(0).sample(self.train, min(len(self.train), most))
        return [example for example in drawn if _is_within_limit(example.gloss, self.tokenizer)]

    def translator(
        self, forward: Sequence[Decoder], reverse: Sequence[Decoder] = (), threads: int | None = None
    ) -> Translator:
        def engine(decoders: Sequence[Decoder]) -> Engine:
            readers = [Reader(decoder, self.tokenizer) for decoder in decoders]
            return Engine(readers, self.lengths, threads or chosen(self.settings.training.threads))

        reverse_engine = engine(reverse) if reverse else None
        return Translator(
            "the model",
            engine(forward),
            self.settings.search,
            self.neighbours,
            self.lexicon,
            reverse_engine=reverse_engine,
        )
