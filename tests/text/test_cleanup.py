import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ungloss.text.cleanup import Cleanup, fold, learn_cleanup
from ungloss.text.conventions import find_conventions

GLOSSES = ["HOUSE", "GARDEN", "STREET", "RIVER", "SCHOOL", "MARKET"]


def lines(count, spoil=lambda gloss, chance: gloss, seed=0):
    chance = random.Random(seed)
    return [" ".join(spoil(gloss, chance) for gloss in chance.sample(GLOSSES, 3)) for _ in range(count)]


def raw(gloss, chance):
    return chance.choice([gloss, gloss, f"at-{gloss}", f"{gloss}AREA", f"[pause] {gloss}", f"{gloss} {gloss}"])


def test_habits_that_only_train_has_are_removed():
    cleanup = learn_cleanup([*lines(400, raw), "CORNEAREA"], lines(60))
    assert cleanup.line("[PAUSE] At-House RIVERAREA river CORNEAREA") == "house river cornearea"


def test_habits_that_both_splits_have_stay():
    assert learn_cleanup(lines(400, raw), lines(60, raw, seed=1)) == Cleanup()


def test_a_tiny_dev_set_proves_nothing():
    assert find_conventions(lines(400, raw), lines(2)) == []


@pytest.mark.parametrize("form", ["neg-{}", "{}-NOT", "<Brows:raised> {} </Brows>", "[neg] {}"])
def test_negation_and_non_manual_marks_always_stay(form):
    train = lines(400, lambda gloss, chance: chance.choice([gloss, form.format(gloss)]))
    assert find_conventions(train, lines(60))
    assert learn_cleanup(train, lines(60)).line(form.format("HOUSE")) == form.format("HOUSE").lower()


@pytest.mark.parametrize(
    ("one", "other"), [("Straße", "STRASSE"), ("İYİ", "iyi"), ("KIZ", "kız"), ("SU\u0308D", "süd")]
)
def test_folding_joins_letter_cases(one, other):
    assert fold(one) == fold(other)


@given(st.text("aäÄßẞσςΣ İıIi猫-\t"))
def test_case_and_spacing_change_nothing(line):
    cleanup = Cleanup(prefixes=("a-",), merge_repeats=True)
    assert cleanup.line(line) == cleanup.line(f" {line.upper()}  ") == cleanup.line(line.lower())


@pytest.mark.parametrize(("form", "text"), [("KEIN-{}", "da ist kein ding"), ("{}-PAS", "这里没有")])
def test_an_affix_that_shows_in_the_text_stays(form, text):
    train = [*lines(300), *lines(100, lambda gloss, _: form.format(gloss))]
    texts = ["da ist ein ding 这 里 有"] * 300 + [text] * 100
    assert learn_cleanup(train, lines(60)).line(form.format("HOUSE")) == "house"
    assert learn_cleanup(train, lines(60), texts).line(form.format("HOUSE")) == form.format("HOUSE").lower()
