import itertools
import random

from ungloss.training.alignment import find_units, learn_lexicon
from ungloss.training.substitution import Substitution

DAYS = {"mon": "monday", "tue": "tuesday", "wed": "wednesday"}
AMOUNTS = {"two": "two", "six": "six", "nine": "nine", "six twenty": "twentysix", "two twenty": "twentytwo"}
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
    assert lexicon.check(glosses, ["monday", "twentysix", "figs"])[:2] == (0, 0)
    assert lexicon.check(glosses, ["monday", "six", "figs"])[:2] == (1, 1)
    assert lexicon.check(glosses, ["twentysix", "figs"])[:2] == (1, 0)
