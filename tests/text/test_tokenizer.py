import pytest
from hypothesis import given
from hypothesis import strategies as st

from ungloss.config import TextSettings
from ungloss.text.building import build_cleanup, build_tokenizer
from ungloss.text.casing import mark_case, restore_case
from ungloss.text.tidy import tidy_text
from ungloss.text.tokenizer import EOS, UNK

TEXTS = ["Anna's iPhone is in the USA.", "Die Straße ist nass .", "我明天去北京。", "القطة نائمة", "집에 가요?"]


def tokenizer_of(glosses, texts, **settings):
    settings = TextSettings(**{"vocabulary_size": 100} | settings)
    return build_tokenizer(
        glosses, texts, build_cleanup(list(zip(glosses, texts, strict=False)), [], settings), settings
    )


@given(st.text("aAbBßẞİıǅΣσς 猫'.1"))
def test_case_marks_lose_nothing(text):
    assert restore_case(mark_case(text)) == text


@pytest.mark.parametrize("units", ["subwords", "words"])
def test_text_of_any_script_and_case_comes_back_whole(units):
    tokenizer = tokenizer_of(["A B"] * len(TEXTS), TEXTS, units=units)
    assert [tokenizer.decode(tokenizer.encode_text(text)[:-1]) for text in TEXTS] == TEXTS


def test_an_unseen_word_is_spelled_out():
    tokenizer = tokenizer_of(["A"], ["the rain stays"])
    assert tokenizer.decode(tokenizer.encode_text("the stairs")[:-1]) == "the stairs"


def test_a_gloss_shares_its_tokens_with_the_word_in_unspaced_text():
    tokenizer = tokenizer_of(
        ["明天 北京 去", "我 猫 喜欢"], ["我们明天一起去北京看看。", "我非常喜欢这只小花猫。"], vocabulary_size=1
    )
    assert set(tokenizer.encode_glosses("北京").ids[1:]) < set(tokenizer.encode_text("我们明天一起去北京看看。"))


def test_special_tokens_cannot_be_typed_or_printed():
    tokenizer = tokenizer_of(["A </s> <unk>"], ["a <unk> b"], units="words")
    assert tokenizer.encode_glosses("</s> A").ids.index(EOS) == 2
    assert tokenizer.decode(tokenizer.encode_text("a <unk> b")[:-1]) == "a b"


def test_a_frequency_cut_off_and_prefix_removal():
    tokenizer = tokenizer_of(
        ["X-I GO", "I STAY"], ["i go", "i stay"], units="words", min_count=2, remove_prefixes=("X-",)
    )
    assert tokenizer.vocabulary.glosses == ("I",)
    assert tokenizer.encode_glosses("x-i Go").unknown == ["Go"]
    assert tokenizer.decode(tokenizer.encode_text("i go")[:-1], ["i", "go"]) == "i go"
    assert UNK in tokenizer.encode_text("i go")


@pytest.mark.parametrize(
    ("text", "tidied"),
    [
        ("es regnet . morgen nicht .", "Es regnet. Morgen nicht."),
        ("¿ vienes , ana ?", "¿Vienes, ana?"),
        ("it is .5 metres ( about ) at 7 p.m. today", "It is .5 metres (about) at 7 p.m. today"),
        ("John left. .", "John left."),
        ("", ""),
    ],
)
def test_tidy(text, tidied):
    assert tidy_text(text) == tidied
