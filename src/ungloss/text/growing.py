"""A model's tokenizer, grown to take a new corpus. Text that it could write before splits as it did."""

import struct
from collections.abc import Iterable, Sequence

from msgspec.structs import replace
from sentencepiece import SentencePieceProcessor

from ungloss.config import TextSettings
from ungloss.text.building import build_tokenizer, known_glosses
from ungloss.text.cleanup import Cleanup, fold
from ungloss.text.tokenizer import SPECIALS, SUBWORDS, Tokenizer, open_tokenizer


def joined_cleanup(earlier: Tokenizer, new: Cleanup, glosses: Sequence[str]) -> Cleanup:
    """Both sets of rules, but none of them may spoil a gloss that the other corpus has as a word of its own."""
    old = earlier.cleanup
    lists = ("markers", "prefixes", "suffixes", "kept")
    joined = {name: tuple(sorted({*getattr(old, name), *getattr(new, name)})) for name in lists}
    both = replace(old, **joined, merge_repeats=old.merge_repeats or new.merge_repeats)
    own = {gloss for line in glosses for gloss in new.line(line).split()}
    unmarked = Cleanup((), tuple(filter(str.isalpha, old.prefixes)), tuple(filter(str.isalpha, old.suffixes)))
    # The RAUM that ends a gloss of one corpus may be a part of the other's TRAUM.
    words = {
        gloss
        for gloss in own
        if (stem := unmarked.gloss(gloss)) != gloss and (len(stem) < 2 or both.gloss(gloss) not in earlier.known)
    }
    words |= {gloss for gloss in earlier.known if both.gloss(gloss) != gloss}
    markers = tuple(marker for marker in both.markers if marker not in earlier.known)
    return replace(both, markers=markers, kept=tuple(sorted({*both.kept, *words})))


def grow_tokenizer(
    old: Tokenizer, glosses: Sequence[str], texts: Sequence[str], cleanup: Cleanup, settings: TextSettings
) -> Tokenizer:
    files, before = old.files, old.vocabulary
    known = (*before.glosses, *(gloss for gloss in known_glosses(glosses, cleanup) if fold(gloss) not in old.known))
    if old.subwords:
        files = {SUBWORDS: _with_new_script(old.subwords, build_tokenizer(glosses, texts, cleanup, settings))}
    if old.subwords or before.base:
        splitter = open_tokenizer(cleanup, before, files)
        target = _extended(before.target, (piece for text in texts for piece in splitter.text_pieces(text)))
        signed = (piece for line in glosses for piece in splitter.gloss_pieces(cleanup.line(line).split()))
        source = _extended(_extended(target, before.source), signed)
    else:
        new = build_tokenizer(glosses, texts, cleanup, settings).vocabulary
        source, target = _extended(before.source, new.source), _extended(before.target, new.target)
    return open_tokenizer(cleanup, replace(before, source=source, target=target, glosses=known), files)


def _extended(pieces: Sequence[str], more: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*SPECIALS, *pieces, *more]))


def _with_new_script(subwords: bytes, new: Tokenizer) -> bytes:
    """Add only pieces with a new character in them: any other would change how known words split."""
    old, added = SentencePieceProcessor(model_proto=subwords), SentencePieceProcessor(model_proto=new.subwords)
    characters = set("".join(map(old.id_to_piece, range(1, len(old)))))  # The first piece is <unk>.
    for number in range(1, len(added)):
        if not characters.issuperset(piece := added.id_to_piece(number)):
            # One more entry of the model's list of pieces, ranked last. SentencePiece's own classes for this need a
            # newer protobuf than MediaPipe allows. A piece has at most 16 characters, so each length fits a byte.
            text = piece.encode()
            entry = b"\x0a%c%b\x15%b" % (len(text), text, struct.pack("<f", -len(old) - number))
            subwords += b"\x0a%c%b" % (len(entry), entry)
    return subwords
