"""Glosses and text to token numbers, and token numbers back to text."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import msgspec
from sentencepiece import SentencePieceProcessor

from ungloss.config import MAX_TOKENS
from ungloss.text.casing import mark_case, restore_case
from ungloss.text.cleanup import Cleanup, fold

SPECIALS = ("<pad>", "<unk>", "<s>", "</s>")
PAD, UNK, BOS, EOS = range(len(SPECIALS))
WORD_START = "▁"  # SentencePiece's sign for a space.
SUBWORDS = "subwords.model"
_AFTER_LABEL = re.compile(r"(?<=[-_:+#/)])(?=[^\W\d_])")


class Base(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The pretrained model that a vocabulary was borrowed from."""

    name: str
    licence: str
    config: dict[str, Any]  # Its config.json.
    splitters: tuple[str, str]  # The files that split glosses and text.
    spellings: dict[str, str]  # From a folded word to its usual letter case.
    max_tokens: int
    output_scale: float
    opening: tuple[str, ...] = ()  # Pieces before the glosses,
    closing: tuple[str, ...] = ()  # and after their EOS.
    start: str = ""  # The piece that BOS stands for, if not the model's usual one.
    starts_with_end: bool = False  # Whether the decoder reads EOS before that.


class Vocabulary(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """With subwords, `source` is `target` followed by the pieces that only glosses have, so both share numbers."""

    source: tuple[str, ...]
    target: tuple[str, ...]
    glosses: tuple[str, ...]  # Those of the training data, cleaned, as written there, the most frequent first.
    lowercase: bool = False
    base: Base | None = None


class Source(NamedTuple):
    glosses: list[str]  # Cleaned.
    typed: list[str]  # The same glosses, as typed.
    pieces: list[str]
    ids: list[int]  # One for each piece, and EOS.
    unknown: list[str]  # As typed.


class Tokenizer:
    max_tokens = MAX_TOKENS

    def __init__(self, cleanup: Cleanup, vocabulary: Vocabulary, subwords: bytes | None) -> None:
        """`subwords` is a SentencePiece model; without one, each word is a token."""
        self.cleanup, self.vocabulary, self.subwords = cleanup, vocabulary, subwords
        self.files = {SUBWORDS: subwords} if subwords else {}
        self._splitter = SentencePieceProcessor(model_proto=subwords) if subwords else None
        self._source_ids = _numbered(vocabulary.source)
        self.known = {fold(gloss): gloss for gloss in vocabulary.glosses}

    @cached_property
    def _target_ids(self) -> dict[str, int]:
        return _numbered(self.vocabulary.target)

    def _split(self, text: str) -> list[str]:
        if self._splitter is None:
            return text.split()
        pieces: list[str] = self._splitter.encode(text, out_type=str)
        return pieces

    def gloss_pieces(self, glosses: Sequence[str]) -> list[str]:
        return self._split(prepare_glosses(" ".join(glosses), subwords=self._splitter is not None))

    def text_pieces(self, text: str) -> list[str]:
        return self._split(prepare_text(text, self.vocabulary.lowercase, subwords=self._splitter is not None))

    def _framed(self, ids: list[int]) -> list[int]:
        return [*ids, EOS]

    def encode_glosses(self, line: str) -> Source:
        pairs = self.cleanup.pairs(line)
        glosses = [gloss for gloss, _ in pairs]
        pieces = self.gloss_pieces(glosses)
        ids = self._framed([self._source_ids.get(piece, UNK) for piece in pieces])
        unknown = [typed for gloss, typed in pairs if gloss not in self.known]
        return Source(glosses, [typed for _, typed in pairs], pieces, ids, unknown)

    def gloss_places(self, source: Source) -> list[int | None]:
        """For each of a line's tokens, the place of the gloss that it is part of."""
        sizes = (len(self.gloss_pieces([gloss])) for gloss in source.glosses)
        return [*(place for place, size in enumerate(sizes) for _ in range(size)), None]

    def encode_text(self, text: str) -> list[int]:
        """The text's tokens, and EOS."""
        return [*(self._target_ids.get(piece, UNK) for piece in self.text_pieces(text)), EOS]

    def stand_in(self, source: Source, attended: int) -> str:
        """What to write for UNK. A word may stand for any gloss, but a subword only for one that is itself unknown."""
        unknown = [place for place, token in enumerate(source.ids) if token == UNK and self._splitter]
        return source.pieces[min(unknown or range(len(source.pieces)), key=lambda place: abs(place - attended))]

    def decode(self, ids: Sequence[int], stand_ins: Sequence[str] = ()) -> str:
        """The text of tokens without their EOS. `stand_ins` gives, for each place, the piece that replaces UNK."""
        target = self.vocabulary.target
        if stand_ins:
            pieces = [stand_ins[place] if token == UNK else target[token] for place, token in enumerate(ids)]
        else:
            pieces = [target[token] for token in ids]
        text = restore_case("".join(pieces).replace(WORD_START, " ")) if self._splitter else " ".join(pieces)
        return " ".join(text.replace(SPECIALS[UNK], " ").split())


def open_tokenizer(cleanup: Cleanup, vocabulary: Vocabulary, files: dict[str, bytes]) -> Tokenizer:
    if vocabulary.base is None:
        return Tokenizer(cleanup, vocabulary, files.get(SUBWORDS))
    from ungloss.text.borrowed import BorrowedTokenizer

    return BorrowedTokenizer(cleanup, vocabulary, files)


def prepare_glosses(line: str, subwords: bool) -> str:
    """The john of fs-john starts a word of its own, so that it has the same subwords as in the text."""
    return _AFTER_LABEL.sub(" ", line) if subwords else line


def prepare_text(text: str, lowercase: bool, subwords: bool) -> str:
    text = " ".join((text.lower() if lowercase else text).split())
    return mark_case(text) if subwords else text


def _numbered(pieces: Sequence[str]) -> dict[str, int]:
    # The special tokens are left out, so that a gloss or a word spelled "</s>" cannot end a sentence.
    return {piece: number for number, piece in enumerate(pieces) if number >= len(SPECIALS)}
