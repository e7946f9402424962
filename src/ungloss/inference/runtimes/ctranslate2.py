"""A CTranslate2 export. That runtime shows no single step of its decoder, so its own beam search takes our place."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import ctranslate2
import msgspec

from ungloss.decoding.beam import Hypothesis
from ungloss.inference.engine import (
    ROWS_IN_BATCH,
    SOURCE_TOKENS_IN_BATCH,
    Engine,
    Reader,
    Sentence,
    Tokens,
)
from ungloss.inference.folder import ModelFolder
from ungloss.text.tokenizer import BOS, EOS, PAD, SPECIALS

OPTIONS = "options.json"  # Those of `translate_batch`, for programs that use no Ungloss.
_OWN_FILES = ("model.bin", "config.json", "shared_vocabulary.json", "source_vocabulary.json", "target_vocabulary.json")
_IMPOSSIBLE = -1e30  # A beam that is wider than the vocabulary fills up with scores below this.


def search_options(beam: int, allow_unknown: bool) -> dict[str, Any]:
    """The nearest to `beam_search`. The caller ranks the hypotheses by their length."""
    return {
        "beam_size": beam,
        "num_hypotheses": beam,
        # With a penalty, CTranslate2 stops when any `beam` have finished, and can cut the best one off.
        "length_penalty": 0,
        "return_scores": True,
        "disable_unk": not allow_unknown,
        "suppress_sequences": [[SPECIALS[PAD]], [SPECIALS[BOS]]],
    }


class CTranslate2Engine(Engine):
    def __init__(self, folder: ModelFolder, threads: int) -> None:
        precision, tokenizer = folder.manifest.results["precision"], folder.tokenizer()
        # Its table of positions may be shorter than the longest line that the model took.
        tokenizer.max_tokens = msgspec.json.decode(folder.read("config.json"))["max_tokens"]
        self._translator = ctranslate2.Translator(
            folder.path.name,
            files={name: folder.read(name) for name in _OWN_FILES if name in folder.manifest.checksums},
            compute_type=precision if precision in ctranslate2.get_supported_compute_types("cpu") else "float32",
            inter_threads=threads,
            intra_threads=1,
        )
        super().__init__([Reader(self._translator, tokenizer)], folder.manifest.lengths, threads)
        self._vocabulary = tokenizer.vocabulary
        self._numbers = {piece: number for number, piece in enumerate(tokenizer.vocabulary.target)}

    def search(
        self, sentences: Sequence[Sentence], beam: int, allow_unknown: bool, batch_size: int | None, margin: float
    ) -> list[list[Hypothesis]]:
        options = search_options(beam, allow_unknown)

        def submit(sources: list[list[str]], _: list[int]) -> Any:
            limit = self.length_limit(len(sources[0]))
            return self._translator.translate_batch(sources, max_decoding_length=limit, asynchronous=True, **options)

        results = self._by_length(sentences, batch_size or max(ROWS_IN_BATCH // beam, 1), submit)
        return [self._hypotheses(*pair, margin) for pair in zip(sentences, results, strict=True)]

    def force(
        self, sentences: Sequence[Sentence], targets: Sequence[Tokens], attention: bool = False
    ) -> list[tuple[float, list[int]]]:
        texts = [[self._vocabulary.target[token] for token in target[:-1]] for target in targets]  # It adds EOS.

        def score(sources: list[list[str]], places: list[int]) -> Any:
            return self._translator.score_batch(sources, [texts[place] for place in places], asynchronous=True)

        def follow(sources: list[list[str]], places: list[int]) -> Any:
            return self._translator.translate_batch(
                sources,
                [texts[place] for place in places],
                beam_size=1,
                max_decoding_length=max(len(targets[place]) for place in places),
                return_attention=True,
                return_end_token=True,
                asynchronous=True,
            )

        size = SOURCE_TOKENS_IN_BATCH // max(map(len, targets), default=1)  # Scoring holds every token's scores.
        totals = [sum(result.log_probs) for result in self._by_length(sentences, size, score)]
        if not attention:
            return [(total, []) for total in totals]
        return [
            (total, [row.index(max(row)) for row in result.attention[0][: len(target)]])
            for total, target, result in zip(totals, targets, self._by_length(sentences, size, follow), strict=True)
        ]

    def _hypotheses(self, sentence: Sentence, result: Any, margin: float) -> list[Hypothesis]:
        found, limit = [], self.length_limit(len(sentence[0]))
        for pieces, score in zip(result.hypotheses, result.scores, strict=True):
            tokens = [self._numbers.get(piece, PAD) for piece in pieces]  # A piece that only glosses have is no text.
            if score > _IMPOSSIBLE and PAD not in tokens:
                if len(tokens) == limit:  # It was cut off, and its score lacks what ending there costs.
                    ((score, _),) = self.force([sentence], [[*tokens, EOS]])
                found.append(Hypothesis(tokens, score))
        best = max((hypothesis.log_probability for hypothesis in found), default=0)
        return [hypothesis for hypothesis in found if hypothesis.log_probability > best - margin]

    def _by_length(
        self, sentences: Sequence[Sentence], size: int, submit: Callable[[list[list[str]], list[int]], Any]
    ) -> list[Any]:
        """A batch has one length limit. With one source length too, nothing of a sentence depends on its batch."""
        groups = defaultdict(list)
        for place, (tokens,) in enumerate(sentences):
            groups[len(tokens)].append(place)
        pending: dict[int, Any] = {}
        for length, group in groups.items():
            count = max(min(size, SOURCE_TOKENS_IN_BATCH // length), 1)
            for start in range(0, len(group), count):
                places = group[start : start + count]
                sources = [[self._vocabulary.source[token] for token in sentences[place][0]] for place in places]
                pending.update(zip(places, submit(sources, places), strict=True))
        return [pending[place].result() for place in range(len(sentences))]
