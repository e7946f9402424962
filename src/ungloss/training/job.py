"""A planned run's data, ready for its networks."""

import random
from collections.abc import Sequence

from ungloss.config import MAX_GLOSSES, MAX_TOKENS, chosen
from ungloss.corpus.records import Corpus, Example
from ungloss.decoding.interface import Decoder
from ungloss.inference.confidence import Neighbours
from ungloss.inference.engine import Engine, Reader
from ungloss.inference.folder import Member
from ungloss.inference.translator import Translator
from ungloss.text.tokenizer import Tokenizer
from ungloss.training.batches import encode_pairs
from ungloss.training.recipe import measure_lengths
from ungloss.training.workspace import Plan


class Job:
    def __init__(self, plan: Plan, corpus: Corpus) -> None:
        self.plan, self.settings, self.train = plan, plan.settings, corpus.train
        self.tokenizer = Tokenizer(plan.cleanup, plan.vocabulary, plan.subwords)
        self.pairs = encode_pairs(self.tokenizer, [(example.gloss, example.text) for example in corpus.train])
        self.lengths = measure_lengths(self.pairs)
        self.neighbours = Neighbours.of([plan.cleanup.line(example.gloss).split() for example in corpus.train])
        self.dev = [example for example in corpus.dev if self._is_within_limit(example.gloss)]
        ensemble = self.settings.ensemble
        self.members = [Member(f"forward-{n + 1}", "forward") for n in range(ensemble.members)]
        self.members += [Member(f"reverse-{n + 1}", "reverse") for n in range(ensemble.reverse_members)]

    def _is_within_limit(self, line: str) -> bool:
        return len(line.split()) <= MAX_GLOSSES and len(self.tokenizer.encode_glosses(line).ids) <= MAX_TOKENS

    def dev_sample(self, most: int) -> list[Example]:
        return self.dev if len(self.dev) <= most else random.Random(0).sample(self.dev, most)

    def translator(
        self, forward: Sequence[Decoder], reverse: Sequence[Decoder] = (), threads: int | None = None
    ) -> Translator:
        def engine(decoders: Sequence[Decoder]) -> Engine:
            readers = [Reader(decoder, self.tokenizer) for decoder in decoders]
            return Engine(readers, self.lengths, threads or chosen(self.settings.training.threads))

        reverse_engine = engine(reverse) if reverse else None
        return Translator(
            "the model", engine(forward), self.settings.search, self.neighbours, reverse_engine=reverse_engine
        )
