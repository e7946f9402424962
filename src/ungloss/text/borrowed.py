"""The tokeniser of a pretrained model, behind the calls of Ungloss's own."""

import re
from collections.abc import Mapping, Sequence
from typing import Protocol

from sentencepiece import SentencePieceProcessor

from ungloss.config import chosen
from ungloss.text.cleanup import Cleanup
from ungloss.text.tokenizer import EOS, SPECIALS, UNK, WORD_START, Source, Tokenizer, Vocabulary

_JOINER = re.compile(r"(?<=\w)[-_+](?=[^\W\d_])")


class Splitter(Protocol):
    def split(self, text: str) -> list[str]:
        """What the model has no piece for comes as single characters."""

    def join(self, pieces: list[str]) -> str: ...


class _Tokenizers:
    def __init__(self, content: bytes) -> None:
        from tokenizers import Tokenizer  # Only these models need it.

        self._tokenizer = Tokenizer.from_buffer(content)
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True
        self._special = {n for n, token in self._tokenizer.get_added_tokens_decoder().items() if token.special}

    def split(self, text: str) -> list[str]:
        found, pieces = self._tokenizer.encode(text, add_special_tokens=False), []
        for number, piece, (start, end) in zip(found.ids, found.tokens, found.offsets, strict=True):
            pieces += list(text[start:end].strip()) if number in self._special else [piece]
        return pieces

    def join(self, pieces: list[str]) -> str:
        decoder = self._tokenizer.decoder
        return str(decoder.decode(pieces)) if decoder else " ".join(pieces)


class _SentencePiece:
    def __init__(self, content: bytes) -> None:
        self._model = SentencePieceProcessor(model_proto=content)

    def split(self, text: str) -> list[str]:
        model = self._model
        pieces = model.encode(text, out_type=str)
        return [part for piece in pieces for part in (piece if model.is_unknown(model[piece]) else [piece])]

    def join(self, pieces: list[str]) -> str:
        return "".join(pieces).replace(WORD_START, " ")


def open_splitters(files: Mapping[str, bytes], names: tuple[str, str]) -> list[Splitter]:
    """One for glosses and one for text, which may be the same."""
    opened = {name: (_Tokenizers if name.endswith(".json") else _SentencePiece)(files[name]) for name in set(names)}
    return [opened[name] for name in names]


def as_words(gloss: str, spellings: Mapping[str, str]) -> str:
    """A pretrained model knows words, not glosses: fs-john becomes "fs John"."""
    return " ".join([spellings.get(word, word) for word in _JOINER.sub(" ", gloss).split()])


class BorrowedTokenizer(Tokenizer):
    def __init__(self, cleanup: Cleanup, vocabulary: Vocabulary, files: dict[str, bytes]) -> None:
        super().__init__(cleanup, vocabulary, None)
        self.files, self.base = files, chosen(vocabulary.base)
        self.max_tokens = self.base.max_tokens
        self._of_glosses, self._of_text = open_splitters(files, self.base.splitters)
        self._opening = [self._source_ids[piece] for piece in self.base.opening]
        self._closing = [EOS, *(self._source_ids[piece] for piece in self.base.closing)]

    def gloss_pieces(self, glosses: Sequence[str]) -> list[str]:
        return self._of_glosses.split(" ".join([as_words(gloss, self.base.spellings) for gloss in glosses]))

    def text_pieces(self, text: str) -> list[str]:
        return self._of_text.split(" ".join((text.lower() if self.vocabulary.lowercase else text).split()))

    def _framed(self, ids: list[int]) -> list[int]:
        return self._opening + ids + self._closing

    def gloss_places(self, source: Source) -> list[int | None]:
        places = [*[None] * len(self._opening), *super().gloss_places(source)]
        return (places + [None] * len(source.ids))[: len(source.ids)]

    def decode(self, ids: Sequence[int], stand_ins: Sequence[str] = ()) -> str:
        text = self._of_text.join([self.vocabulary.target[token] for token in ids if token > EOS])
        return " ".join(text.replace(SPECIALS[UNK], " ").split())
