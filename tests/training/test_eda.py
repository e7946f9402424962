from collections import Counter

import pytest

from ungloss import UnglossError, read_corpus
from ungloss.config import AugmentationSettings, Settings
from ungloss.training.eda import augment
from ungloss.training.run import plan_run
from ungloss.training.settings import requested_values, with_values
from ungloss.training.thesaurus import read_synonyms

THESAURUS = """\
cold|2
(adj)|chilly|cold|hot (antonym)|frozen stiff|icy
(noun)|Chill|illness (generic term)
in|1
(noun)|indium
schön|1
-|hübsch (Hauptform)|(ganz) nett|schnieke (ugs.)
schon|1
-|bereits
kühl|1
-|frisch
café|1
-|bistró
"""
LONG = " ".join(f"g{n}" for n in range(20))


@pytest.fixture
def thesaurus(tmp_path):
    file = tmp_path / "words.dat"
    file.write_text(f"ISO8859-1\n{THESAURUS}", encoding="latin-1")
    return str(file)


def lines(line, method, **settings):
    added = augment([(line, "text")], AugmentationSettings(methods=(method,), **settings), 1)
    assert all(text == "text" for _, text in added)
    return [glosses.split() for glosses, _ in added]


def test_only_plain_one_word_synonyms_are_read(thesaurus):
    assert read_synonyms(thesaurus, {"cold", "rain"}) == {"cold": ["chilly", "icy", "chill"]}


@pytest.mark.parametrize(
    "expected",
    [
        {"schön": ["hübsch"], "schon": ["bereits"]},
        {"schoen": ["huebsch"], "schon": ["bereits"], "kuehl": ["frisch"]},
        {"cafe": ["bistro"], "kuhl": ["frisch"]},
    ],
)
def test_synonyms_are_spelled_as_the_glosses_are(thesaurus, expected):
    assert read_synonyms(thesaurus, set(expected)) == expected


def test_earlier_synonyms_are_chosen_more_often(thesaurus):
    settings = AugmentationSettings(methods=("synonyms",), thesaurus=thesaurus)
    counts = Counter(line for line, _ in augment([("cold in north", "text")] * 350, settings, 1))
    shares = {line: count / 1400 for line, count in counts.items()}
    assert shares == pytest.approx({"chilly in north": 4 / 7, "icy in north": 2 / 7, "chill in north": 1 / 7}, abs=0.04)


def test_insertion_adds_a_synonym_and_keeps_the_rest(thesaurus):
    copies = lines("north cold wind", "insertion", thesaurus=thesaurus)
    assert [len(glosses) for glosses in copies] == [4] * 4
    for glosses in copies:
        assert [gloss for gloss in glosses if gloss not in ("chilly", "icy", "chill")] == ["north", "cold", "wind"]


def test_deletion_and_swapping_touch_a_tenth():
    assert [len(glosses) for glosses in lines(LONG, "deletion")] == [18] * 4
    swapped = lines(LONG, "swap")
    assert [sorted(glosses) for glosses in swapped] == [sorted(LONG.split())] * 4
    assert all(2 <= sum(map(str.__ne__, glosses, LONG.split())) <= 4 for glosses in swapped)


@pytest.mark.parametrize("method", ["synonyms", "insertion", "swap", "deletion", "join"])
@pytest.mark.parametrize("line", ["", "rain"])
def test_what_cannot_be_changed_is_not_repeated(thesaurus, method, line):
    assert lines(line, method, thesaurus=thesaurus) == []


def test_joined_sentences_stay_aligned_and_are_edited_too():
    pairs = [(f"g{n}", f"t{n}") for n in range(30)]
    joined = augment(pairs, AugmentationSettings(methods=("join",)), 1)
    assert {len(line.split()) for line, _ in joined} == {2, 3}
    assert all(line.replace("g", "t") == text for line, text in joined)
    assert len(augment(pairs, AugmentationSettings(methods=("join", "deletion")), 1)) == 5 * len(joined)


def test_the_seed_alone_decides():
    pairs, settings = [(LONG, "text")] * 3, AugmentationSettings(methods=("swap", "deletion"))
    assert augment(pairs, settings, 1) == augment(pairs, settings, 1) != augment(pairs, settings, 2)
    assert Counter(len(line.split()) for line, _ in augment(pairs, settings, 1)) == {20: 6, 18: 6}
    assert augment(pairs, AugmentationSettings(), 1) == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "There is no thesaurus"),
        ("", "not the name of an encoding"),
        ("cold, chilly\n", "not the name of an encoding"),
        ("UTF-8\n2\ncold|6\n", "line 2: expected word"),
        ("UTF-8\ncold|2\n-|chilly\n", "line 2: expected word"),
    ],
)
def test_a_bad_thesaurus_is_named(tmp_path, content, message):
    file = tmp_path / "bad.dat"
    if content is not None:
        file.write_text(content)
    with pytest.raises(UnglossError, match=message) as raised:
        lines("cold", "synonyms", thesaurus=str(file))
    assert str(file) in str(raised.value)


def test_synonyms_need_a_thesaurus():
    with pytest.raises(UnglossError, match="needs a thesaurus"):
        lines("cold", "insertion")


def test_copies_do_not_make_a_corpus_pass_for_a_larger_one(toy):
    def network(**values):
        settings = with_values(Settings(), requested_values(None, None, values))
        return plan_run(read_corpus(toy.folder), settings, {}, None).settings.network

    assert network(methods=["swap", "deletion", "join"], copies=20) == network()
