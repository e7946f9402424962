import itertools
import random

from ungloss.training.alignment import find_units, learn_lexicon
from ungloss.training.phrasebook import Phrasebook
from ungloss.training.substitution import Substitution

DAYS = {"mon": "monday", "tue": "tuesday", "wed": "wednesday"}
AMOUNTS = {name: name for name in ("two", "three", "four", "five", "six", "seven", "eight", "nine")}
AMOUNTS |= {"six twenty": "twentysix", "two twenty": "twentytwo"}
FRUIT = {"pear": "pears", "plum": "plums", "fig": "figs"}
PAIRS = [
    (f"{day} {amount} {fruit}", f"on {DAYS[day]} we sell {AMOUNTS[amount]} ripe {FRUIT[fruit]} .")
    for day, amount, fruit in itertools.product(DAYS, AMOUNTS, FRUIT)
]


def test_exchanged_pairs_are_new_and_still_right():
    known, chance = PAIRS[::2] + PAIRS[1::4], random.Random(0)
    substitution = Substitution(known)
    varied = {substitution.varied(number, chance) for number in range(len(known)) for _ in range(10)}
    assert varied <= set(PAIRS)
    assert varied - set(known)


def test_the_lexicon_sees_lost_and_gained_facts():
    sentences = [(glosses.split(), text.split()) for glosses, text in PAIRS]
    lexicon = learn_lexicon(find_units([], Substitution(PAIRS).compounds), sentences)
    glosses = ["mon", "six", "twenty", "fig"]
    assert lexicon.checks(glosses, [["monday", "twentysix", "figs"]])[0][:2] == (0, 0)
    assert lexicon.checks(glosses, [["monday", "six", "figs"]])[0][:2] == (1, 1)
    assert lexicon.checks(glosses, [["twentysix", "figs"]])[0][:2] == (1, 0)


def test_the_phrasebook_passes_only_faithful_text_and_writes_a_literal_one():
    book = Phrasebook(find_units([], Substitution(PAIRS).compounds), [(a.split(), b.split()) for a, b in PAIRS])
    glosses = ["tue", "six", "twenty", "fig"]
    assert book.keeps_facts(glosses, ["on", "tuesday", "twentysix", "figs", "."])
    assert not book.keeps_facts(glosses, ["on", "tuesday", "six", "figs", "."])
    assert not book.keeps_facts(glosses, ["on", "tuesday", "monday", "twentysix", "figs", "."])
    assert book.literal(["fig", "mon"]) == "ripe figs on monday ."
    assert book.literal(["fig", "kiwi"]) == ""
