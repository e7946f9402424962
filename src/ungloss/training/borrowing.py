"""Fitting a Hugging Face model to a corpus: the tokens to keep, the language code, and the first weights."""

import copy
import re
import string
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from pathlib import Path
from typing import Any

import torch
from msgspec.structs import replace

from ungloss.config import MAX_TOKENS, NetworkSettings, Settings, chosen
from ungloss.errors import UnglossError
from ungloss.nn.pretrained import Pretrained
from ungloss.progress import note
from ungloss.text.borrowed import BorrowedTokenizer, Splitter, open_splitters
from ungloss.text.cleanup import Cleanup, fold, without_accents
from ungloss.text.tokenizer import SPECIALS, WORD_START, Base, Tokenizer, Vocabulary
from ungloss.training import hub
from ungloss.training.settings import Flat

_LANGUAGE_CODE = re.compile(r"[a-z]{2}_[A-Z]{2}|[a-z]{3}_[A-Z][a-z]{3}|__[a-z]{2,3}__|>>\w+<<")
_SENTINEL = re.compile(r"▁?<extra_id_\d+>")  # From pretraining. In mT5 they are ordinary pieces.
_FEW_NEW = 20  # Characters that only glosses have. For so few, it is enough that their rows differ.
_MOST_LOST = 0.05  # Of the text's characters. Fewer get new tokens, which training can still learn.
_FEW_UNSEEN = 0.005  # The share of tokens seen once, which is also the chance that a next one is new.
_FULLY_TRAINED = 100e6  # Parameters outside the embeddings. A larger model gets adapters.
_MOST_PARAMETERS = 1.9e9  # As int8, in one ONNX file.
_SPARE_POSITIONS = 10  # For padding, and for the tokens that start a text.


def borrow(
    settings: Settings, cleanup: Cleanup, pairs: Sequence[tuple[str, str]], glosses: tuple[str, ...]
) -> tuple[Tokenizer, Flat]:
    """The tokeniser, and the settings that follow from the model."""
    name, texts = settings.network.init_from, [text for _, text in pairs]
    config, theirs = hub.open_config(name), hub.open_tokenizer(name)
    files, splitters = _splitter_files(name, theirs)
    numbers = _numbers(theirs, config)
    of_text = open_splitters(files, splitters)[1]
    check_script(name, of_text, numbers, texts)
    model = hub.open_model(name)
    base = Base(
        name=Path(name).resolve().name if Path(name).exists() else name,
        licence=hub.licence(name),
        config={key: value for key, value in config.to_dict().items() if not key.startswith("_")},
        splitters=splitters,
        spellings={} if settings.text.lowercase else _spellings(texts),
        max_tokens=min(getattr(config, "max_position_embeddings", 1 << 20) - _SPARE_POSITIONS, MAX_TOKENS),
        output_scale=config.d_model**-0.5 if getattr(config, "scale_decoder_outputs", False) else 1.0,
    )
    values = _network_values(name, model, settings.network)
    codes = sorted(filter(_LANGUAGE_CODE.fullmatch, numbers))
    language = settings.text.language
    if language and language not in codes:
        remedy = f"Choose one of: {', '.join(codes)}." if codes else "It has none, so leave text.language out."
        raise UnglossError(f"{name} has no language code {language}. {remedy}")
    if codes and not language:
        split = map(of_text.split, texts[:: len(texts) // 3 + 1])
        samples = [[numbers[piece] for piece in pieces[:16] if piece in numbers] for pieces in split]
        language = _likeliest_language(model, theirs, base, codes, samples)
        note(f"The text looks most like {name}'s language {language}. If it is not, set text.language.")
    base = _framed(base, theirs, language)

    bare = Vocabulary((*SPECIALS, *base.opening, *base.closing), SPECIALS, (), settings.text.lowercase, base)
    splitter = BorrowedTokenizer(cleanup, bare, files)
    written = Counter(piece for text in texts for piece in splitter.text_pieces(text))
    signed = Counter(piece for line, _ in pairs for piece in splitter.gloss_pieces(cleanup.line(line).split()))
    plain = numbers.keys() - {*theirs.all_special_tokens, *codes, *SPECIALS, *filter(_SENTINEL.fullmatch, numbers)}
    in_script = _in_script(plain, of_text, {*"".join(texts), *"".join(glosses)})
    target = {
        *written,
        *signed.keys() & in_script,
        *(piece for piece in in_script if len(piece.lstrip(WORD_START)) < 2),
    }
    if sum(count == 1 for count in written.values()) > _FEW_UNSEEN * written.total():
        target |= in_script  # The corpus is too small to show which words its language needs.
    rest = {*in_script, *signed, *base.opening, *base.closing} - target
    pieces = (*SPECIALS, *sorted(target))
    vocabulary = Vocabulary((*pieces, *sorted(rest)), pieces, glosses, settings.text.lowercase, base)
    return BorrowedTokenizer(cleanup, vocabulary, files), values | {"text.language": language}


def borrowed_network(settings: NetworkSettings, vocabulary: Vocabulary, size: int) -> tuple[Pretrained, bool]:
    """The network that writes the first `size` tokens, and whether its tables have to learn new ones."""
    theirs, model, base = hub.open_tokenizer(settings.init_from), hub.open_model(settings.init_from), vocabulary.base
    numbers = _numbers(theirs, model.config)
    pieces = vocabulary.source[len(SPECIALS) :]
    unknown = theirs.unk_token_id or 0
    # A new letter starts as the same letter without its accent.
    rows = [numbers.get(piece, numbers.get(without_accents(piece), unknown)) for piece in pieces]
    rows = [*_special_rows(theirs, model.config, chosen(base)), *rows]
    network = Pretrained(settings, chosen(base), model, rows, size)
    new = [place for place, piece in enumerate(pieces, len(SPECIALS)) if piece not in numbers]
    table = network.source_embedding.weight.data
    table[new] += torch.randn(len(new), network.width) * table[: len(SPECIALS)].std() / 2
    return network, len(new) > _FEW_NEW or any(place < len(vocabulary.target) for place in new)


def _numbers(theirs: Any, config: Any) -> dict[str, int]:
    return {piece: number for piece, number in theirs.get_vocab().items() if number < config.vocab_size}


def _special_rows(theirs: Any, config: Any, base: Base) -> list[int]:
    start = theirs.convert_tokens_to_ids(base.start) if base.start else getattr(config, "decoder_start_token_id", None)
    start = config.pad_token_id if start is None else start
    return [config.pad_token_id, theirs.unk_token_id or 0, start, config.eos_token_id]


def _splitter_files(name: str, theirs: Any) -> tuple[dict[str, bytes], tuple[str, str]]:
    if hasattr(theirs, "backend_tokenizer"):
        return {"tokenizer.json": theirs.backend_tokenizer.to_str().encode()}, ("tokenizer.json", "tokenizer.json")
    if hasattr(theirs, "spm_files") or hasattr(theirs, "spm_file"):
        names, paths = ("source.spm", "target.spm"), getattr(theirs, "spm_files", None) or [theirs.spm_file] * 2
        return {own: Path(path).read_bytes() for own, path in zip(names, paths, strict=True)}, names
    raise UnglossError(f"{name} has neither a tokenizer.json nor a SentencePiece model. Choose another model.")


def check_script(name: str, splitter: Splitter, known: Container[str], texts: Sequence[str]) -> None:
    sample = texts[:: len(texts) // 5000 + 1]
    lost = Counter(piece for text in sample for piece in splitter.split(text) if piece not in known)
    share = sum(len(piece) * count for piece, count in lost.items()) / sum(
        len(text.replace(" ", "")) for text in sample
    )
    examples = " ".join(piece for piece, _ in lost.most_common(5))
    if share > _MOST_LOST:
        raise UnglossError(
            f"The tokeniser of {name} cannot write this corpus's script: it would lose {min(share, 1):.0%} of the text "
            f"({examples} …). Choose a multilingual model such as google/mt5-small, or train without --init-from."
        )
    if lost:
        note(f"{name} cannot write a few of the text's characters ({examples}), so training adds tokens for them.")


def _spellings(texts: Sequence[str]) -> dict[str, str]:
    """How the text most often writes each word that it does not write in lower case, but for a sentence's first."""
    forms: dict[str, Counter[str]] = defaultdict(Counter)
    for text in texts:
        for word in re.findall(r"\w+", text)[1:]:
            forms[fold(word)][word] += 1
    commonest = {word: counts.most_common(1)[0][0] for word, counts in sorted(forms.items())}
    return {word: form for word, form in commonest.items() if form != word}


def _in_script(pieces: set[str], splitter: Splitter, characters: set[str]) -> set[str]:
    seen = "".join(characters)
    alphabet = {*seen, *seen.lower(), *seen.upper(), *string.digits, *string.punctuation, " "}
    if not alphabet.isdisjoint(string.ascii_letters):
        alphabet |= set(string.ascii_letters)
    return {piece for piece in pieces if alphabet.issuperset(splitter.join([piece]))}


def _framed(base: Base, theirs: Any, language: str) -> Base:
    """Each family puts its language code in its own place."""
    if base.config["model_type"] == "bart":
        return replace(base, opening=(theirs.bos_token,), start=theirs.bos_token, starts_with_end=True)
    if not language:
        return base
    if base.config["model_type"] == "marian":
        return replace(base, opening=(language,))
    if type(theirs).__name__ == "MBartTokenizer":  # The first mBART, of 25 languages.
        return replace(base, closing=(language,), start=language)
    return replace(base, opening=(language,), start=language, starts_with_end=True)


@torch.inference_mode()
def _likeliest_language(model: Any, theirs: Any, base: Base, codes: Sequence[str], samples: list[list[int]]) -> str:
    """The code with which the model finds it easiest to write a few of the corpus's sentences, given the same ones."""
    plain = copy.copy(model).eval()
    plain.set_attn_implementation("eager")
    end, number = [model.config.eos_token_id], theirs.convert_tokens_to_ids

    def loss(code: str) -> float:
        framed, total = _framed(base, theirs, code), 0.0
        start = [*(end if framed.starts_with_end else []), _special_rows(theirs, model.config, framed)[2]]
        for tokens in samples:
            source = [*map(number, framed.opening), *tokens, *end, *map(number, framed.closing)]
            scores = plain(torch.tensor([source]), decoder_input_ids=torch.tensor([start + tokens])).logits
            total += float(torch.nn.functional.cross_entropy(scores[0, len(start) - 1 :], torch.tensor(tokens + end)))
        return total

    return min(codes, key=loss)


def _network_values(name: str, model: Any, settings: NetworkSettings) -> Flat:
    config, table = model.config, model.get_input_embeddings().weight
    count = model.num_parameters(exclude_embeddings=True)
    tied = torch.equal(table, model.get_output_embeddings().weight)
    count -= 0 if table is model.get_output_embeddings().weight else table.numel()
    if count > _MOST_PARAMETERS:
        raise UnglossError(
            f"{name} has {count / 1e9:.1f} billion parameters, and the limit is 1.9. Choose a smaller one."
        )
    is_t5 = hasattr(config, "d_ff")
    return {
        "network.width": config.d_model,
        "network.feed_forward": config.d_ff if is_t5 else config.decoder_ffn_dim,
        "network.heads": config.num_heads if is_t5 else config.decoder_attention_heads,
        "network.encoder_layers": config.num_layers if is_t5 else config.encoder_layers,
        "network.decoder_layers": config.num_decoder_layers if is_t5 else config.decoder_layers,
        "network.tie_output": tied,
        "network.lora_rank": (16 if count > _FULLY_TRAINED else 0)
        if settings.lora_rank is None
        else settings.lora_rank,
    }
