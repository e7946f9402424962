"""Glosses in, text out."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, overload

from ungloss.config import MAX_BEAM, MAX_GLOSSES, MAX_TOKENS, SearchSettings
from ungloss.decoding.beam import Hypothesis
from ungloss.decoding.interface import Floats
from ungloss.decoding.ranking import agreement, expected_agreement, normalised
from ungloss.errors import LineError, UnglossError
from ungloss.inference.confidence import UNCALIBRATED, Calibration, Neighbours, Sign, rarities_of, signs
from ungloss.inference.engine import Engine, Sentence
from ungloss.text.cleanup import without_accents
from ungloss.text.lexicon import Check, Lexicon
from ungloss.text.tidy import tidy_text
from ungloss.text.tokenizer import EOS, UNK, Source, Tokenizer

_MIN_HINT_SIMILARITY = 65
_MARGIN_FOR_EACH_BEAM = 0.5  # Of log-probability. A wider beam asks for a more thorough search.
_MAX_CHARACTERS = 20 * MAX_TOKENS  # Checked first, so that an endless line is never tokenised.


@dataclass(frozen=True, slots=True)
class Alternative:
    text: str
    score: float


@dataclass(frozen=True, slots=True)
class Translation:
    text: str
    score: float  # Ranks the translations of one line; higher is better.
    confidence: float  # The chrF that this sentence can expect, from 0 to 1.
    unknown_glosses: list[str]
    alternatives: list[Alternative]  # The next best, up to n_best - 1 of them.


@dataclass
class Candidates:
    """What search found for one line, before any choice."""

    source: Source
    tokenizer: Tokenizer
    lexicon: Lexicon[int]
    hypotheses: list[Hypothesis] = field(default_factory=list)
    stand_ins: dict[int, list[str]] = field(default_factory=dict)  # For hypotheses with UNK, by their place.
    reverse_scores: list[float] = field(default_factory=list)  # The log-probability of the glosses, given each text.
    spare: "Candidates | None" = None  # More alternatives, which never take the first place.

    @cached_property
    def agreements(self) -> Floats:
        return agreement([hypothesis.tokens for hypothesis in self.hypotheses])

    @cached_property
    def checks(self) -> list[Check]:
        return self.lexicon.checks(self.source.glosses, [hypothesis.tokens for hypothesis in self.hypotheses])

    def forward_scores(self, search: SearchSettings) -> list[float]:
        penalty, reward = search.length_penalty or 0, search.token_reward or 0
        scores = [normalised(each, penalty) + reward * len(each.tokens) for each in self.hypotheses]
        if not search.faithfulness:
            return scores
        # A word that no gloss vouches for is most likely invented where there are few glosses.
        cost = search.faithfulness / max(len(self.source.glosses), 1)
        return [score - cost * (lost + gained) for score, (lost, gained, _) in zip(scores, self.checks, strict=True)]

    def ranked(self, search: SearchSettings) -> list[tuple[float, int]]:
        """Each hypothesis's score and place, the best first."""
        scores = self.forward_scores(search)
        if (weight := search.reverse_weight) and self.reverse_scores:
            scores = [score + weight * reverse for score, reverse in zip(scores, self.reverse_scores, strict=True)]
        if search.consensus and len(scores) > 1:
            scores = expected_agreement(scores, self.agreements, search.consensus)
        return sorted(zip(scores, range(len(scores)), strict=True), key=lambda pair: -pair[0])

    def text(self, place: int) -> str:
        return self.tokenizer.decode(self.hypotheses[place].tokens, self.stand_ins.get(place, ()))

    @property
    def texts(self) -> set[str]:
        return set(map(self.text, range(len(self.hypotheses))))

    def best_text(self, search: SearchSettings) -> str:
        return self.text(self.ranked(search)[0][1]) if self.hypotheses else ""


@dataclass(frozen=True)
class Translator:
    """A model, from `ungloss.load`. Threads may share one."""

    name: str
    engine: Engine = field(repr=False)
    search: SearchSettings = field(repr=False)
    neighbours: Neighbours = field(repr=False)
    lexicon: Lexicon[int] = field(repr=False)
    calibration: Calibration = field(default=UNCALIBRATED, repr=False)
    reverse_engine: Engine | None = field(default=None, repr=False)
    read_options: dict[str, Any] = field(default_factory=dict, repr=False)

    @property
    def tokenizer(self) -> Tokenizer:
        return self.engine.readers[0].tokenizer

    @property
    def glosses(self) -> tuple[str, ...]:
        """The glosses that the model knows, the most frequent first."""
        return self.tokenizer.vocabulary.glosses

    @cached_property
    def _rarities(self) -> dict[str, float]:
        return rarities_of(list(self.tokenizer.known))

    @overload
    def translate(  # type: ignore[overload-overlap]
        self, lines: str, *, beam: int | None = ..., n_best: int = ..., batch_size: int | None = ..., tidy: bool = ...
    ) -> Translation: ...
    @overload
    def translate(
        self,
        lines: Iterable[str],
        *,
        beam: int | None = ...,
        n_best: int = ...,
        batch_size: int | None = ...,
        tidy: bool = ...,
    ) -> list[Translation]: ...
    def translate(
        self,
        lines: str | Iterable[str],
        *,
        beam: int | None = None,
        n_best: int = 1,
        batch_size: int | None = None,
        tidy: bool = False,
    ) -> Translation | list[Translation]:
        """One line gives one result, and several lines give a list."""
        if isinstance(lines, str):
            return self.translate([lines], beam=beam, n_best=n_best, batch_size=batch_size, tidy=tidy)[0]
        check_counts(beam=beam, n_best=n_best, batch_size=batch_size)
        found = self.candidates(list(lines), max(beam or self.search.beam, n_best), batch_size, n_best)
        return [self.choose(candidates, n_best, tidy) for candidates in found]

    def score(self, lines: Sequence[str], texts: Sequence[str]) -> list[float]:
        """The score that search would give each text, before any consensus. It is -inf if it cannot be written."""
        if isinstance(lines, str) or isinstance(texts, str):
            raise UnglossError("Give a list of lines and a list of texts, even for one sentence.")
        if len(lines) != len(texts):
            raise UnglossError(f"There are {len(lines)} lines of glosses and {len(texts)} texts. Give one for each.")
        read = [self.read_line(index, line) for index, line in enumerate(lines)]
        targets = [self.tokenizer.encode_text(text) for text in texts]
        most = self.tokenizer.max_tokens
        possible = [n for n, target in enumerate(targets) if UNK not in target and 1 < len(target) <= most]
        forced = self.engine.force([read[n][1] for n in possible], [targets[n] for n in possible])
        given = {
            n: Candidates(read[n][0], self.tokenizer, self.lexicon, [Hypothesis(targets[n][:-1], total)])
            for n, (total, _) in zip(possible, forced, strict=True)
        }
        self._score_in_reverse(list(given.values()))
        return [given[n].ranked(self.search)[0][0] if n in given else -math.inf for n in range(len(lines))]

    def tokenize(self, line: str) -> list[str]:
        """The tokens that the network reads for a line of glosses."""
        return [self.tokenizer.vocabulary.source[token] for token in self.read_line(0, line)[0].ids]

    def nearest_glosses(self, gloss: str, count: int = 3) -> list[str]:
        """The known glosses that are spelled most like this one."""
        from rapidfuzz import fuzz, process  # Needed only for a hint.

        known = self.tokenizer.known
        wanted = self.tokenizer.cleanup.gloss(gloss)
        matches = process.extract(
            wanted,
            known.keys(),
            scorer=fuzz.ratio,
            processor=without_accents,
            limit=count,
            score_cutoff=_MIN_HINT_SIMILARITY,
        )
        return [known[match[0]] for match in matches]

    def candidates(
        self, lines: Sequence[str], beam: int, batch_size: int | None = None, n_best: int = 1
    ) -> list[Candidates]:
        margin = _MARGIN_FOR_EACH_BEAM * beam * (1.5 if self.reverse_engine else 1)  # Reranking lifts unlikely ones.
        found = self._search(lines, beam, batch_size, margin)
        # Search drops hopeless hypotheses early. A second one finds them, if they are wanted as alternatives.
        short = [n for n, each in enumerate(found) if n_best > 1 and 0 < len(each.texts) < n_best]
        for n, spare in zip(short, self._search([lines[n] for n in short], beam, batch_size, math.inf), strict=True):
            found[n].spare = spare
        return found

    def _search(self, lines: Sequence[str], beam: int, batch_size: int | None, margin: float) -> list[Candidates]:
        if not lines:
            return []
        found, searched, sentences = [], [], []
        for index, line in enumerate(lines):
            source, tokens = self.read_line(index, line)
            found.append(Candidates(source, self.tokenizer, self.lexicon))
            if has_known_sign(source):
                searched.append(found[-1])
                sentences.append(tokens)
        hypotheses = self.engine.search(sentences, beam, self.search.replace_unknown, batch_size, margin)
        for candidates, finished in zip(searched, hypotheses, strict=True):
            candidates.hypotheses = finished
        gaps = [
            (n, place) for n, own in enumerate(hypotheses) for place, (tokens, _) in enumerate(own) if UNK in tokens
        ]
        targets = [[*hypotheses[n][place].tokens, EOS] for n, place in gaps]
        aligned = self.engine.force([sentences[n] for n, _ in gaps], targets, attention=True) if gaps else []
        for (n, place), (_, attended) in zip(gaps, aligned, strict=True):
            searched[n].stand_ins[place] = [self.tokenizer.stand_in(searched[n].source, at) for at in attended]
        self._score_in_reverse(searched)
        return found

    def choose(self, candidates: Candidates, n_best: int = 1, tidy: bool = False) -> Translation:
        source = candidates.source
        if not candidates.hypotheses:  # With nothing known to go on, any sentence would be invented.
            return Translation("", 0.0, 0.0, source.unknown, [])
        ranked = candidates.ranked(self.search)
        confidence = self.calibration.confidence(self.signs(candidates, ranked[0][1]))
        # Calibration knows nothing of lines longer than any in training, and those lose most of their content.
        confidence *= min(1, self.engine.lengths.longest_source / len(source.ids)) ** 2
        scored = [(score, candidates.text(place)) for score, place in (ranked if n_best > 1 else ranked[:1])]
        if spare := candidates.spare:
            more = [(min(score, ranked[0][0]), spare.text(place)) for score, place in spare.ranked(self.search)]
            scored = sorted(scored + more, key=lambda pair: -pair[0])
        distinct: dict[str, float] = {}
        for score, text in scored:
            distinct.setdefault(tidy_text(text) if tidy else text, score)
        (text, score), *others = list(distinct.items())[:n_best]
        return Translation(text, score, confidence, source.unknown, [Alternative(*other) for other in others])

    def signs(self, candidates: Candidates, place: int) -> dict[Sign, float]:
        """What confidence is computed from."""
        known = self.neighbours, self._rarities, self.calibration.track_records
        return signs(candidates.source, candidates.hypotheses[place], candidates.checks[place], *known)

    def read_line(self, index: int, line: str) -> tuple[Source, Sentence]:
        """A line as the first network reads it, and its tokens for each network."""
        if not isinstance(line, str):
            raise LineError(index, f"glosses must be given as a string, not as {type(line).__name__}.")
        if is_sentence_sized(line):
            # Arguments in a foreign encoding arrive as lone surrogates, and a file's first line may have a BOM.
            line = line.encode(errors="replace").decode("utf-8-sig")
            tokenizers = [reader.tokenizer for reader in self.engine.readers]
            sources = {tokenizer: tokenizer.encode_glosses(line) for tokenizer in set(tokenizers)}
            if all(len(source.ids) <= tokenizer.max_tokens for tokenizer, source in sources.items()):
                return sources[tokenizers[0]], [sources[tokenizer].ids for tokenizer in tokenizers]
        raise LineError(
            index,
            f"it is far longer than a sentence. The limit is {MAX_GLOSSES} glosses and "
            f"{self.tokenizer.max_tokens:,} subwords. Put each sentence on a line of its own.",
        )

    def _score_in_reverse(self, found: Sequence[Candidates]) -> None:
        if not (engine := self.reverse_engine) or self.search.reverse_weight == 0:
            return
        pairs = [(candidates, [*tokens, EOS]) for candidates in found for tokens, _ in candidates.hypotheses]
        forced = engine.force(
            [[text] * len(engine.readers) for _, text in pairs], [each.source.ids for each, _ in pairs]
        )
        for (candidates, _), (total, _) in zip(pairs, forced, strict=True):
            candidates.reverse_scores.append(total)


def check_counts(**counts: int | None) -> None:
    for name, count in counts.items():
        most = MAX_BEAM if name in ("beam", "n_best") else math.inf
        if count is not None and not (isinstance(count, int) and 1 <= count <= most):
            allowed = f"from 1 to {most}" if most == MAX_BEAM else "of 1 or more"
            raise UnglossError(f"The {name.replace('_', '-')} value must be a whole number {allowed}, not {count!r}.")


def is_sentence_sized(line: str) -> bool:
    return len(line) <= _MAX_CHARACTERS and len(line.split()) <= MAX_GLOSSES


def has_known_sign(source: Source) -> bool:
    """Punctuation among the glosses is known to some models, but it is nothing to translate."""
    if not source.unknown:
        return bool(source.glosses)
    return any(typed not in source.unknown and any(map(str.isalnum, typed)) for typed in source.typed)
