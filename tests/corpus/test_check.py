import json
import random

import pytest

from ungloss import UnglossError, check


def sentences(count, seed=1):
    chance = random.Random(seed)
    glosses = [[f"SIGN{n}" for n in chance.sample(range(30), chance.randint(1, 12))] for _ in range(count)]
    return [" ".join(line) for line in glosses], [
        " ".join(line).lower() + " so" * chance.randint(0, 6) for line in glosses
    ]


@pytest.fixture
def corpus(write, tmp_path):
    def corpus(**splits):
        for split, (glosses, texts) in splits.items():
            write(f"{split}.gloss", "\n".join(glosses) + "\n")
            write(f"{split}.en", "\n".join(texts) + "\n")
        return tmp_path

    return corpus


def test_figures_of_a_small_corpus(cli, corpus):
    folder = corpus(train=(["A B", "A B", "A C D E F", ""], ["x", "x", "y", "z"]), dev=(["A B", "G G H"], ["x", "y"]))
    train, dev = json.loads(cli("check", folder, "--json").out)["splits"].values()
    assert (train["sentences"], train["empty_sides"], train["duplicates"]) == (3, 1, 1)
    assert [train["gloss"][key] for key in ("words", "vocabulary", "singletons")] == [9, 6, 4]
    assert train["gloss"]["length_shares"] == {"<5": 66.67, "5-9": 33.33, "10-14": 0, "15-19": 0, ">=20": 0}
    assert (dev["gloss"]["oov_words"], dev["gloss"]["oov_vocabulary"]) == (3, 2)
    assert (dev["pairs_in_train"], dev["glosses_in_train"], dev["texts_in_train"]) == (1, 1, 2)
    assert "dev: also in train: 1 whole pair" in cli("check", folder).out


@pytest.mark.parametrize("seed", range(5))
def test_a_sound_corpus_raises_no_alarm(corpus, seed):
    report = check(corpus(train=sentences(400, seed), dev=sentences(40, seed + 9)))
    assert (report.slips, report.conventions) == ([], [])


def test_a_slip_is_found_near_its_line(corpus):
    glosses, texts = sentences(300)
    [slip] = check(corpus(train=(glosses, [*texts[:100], *texts[101:], "the end"]))).slips
    assert slip.shift == -1
    assert abs(int(slip.first.split()[-1]) - 101) <= 5
    with pytest.raises(UnglossError, match=r"near line (9[6-9]|10[0-6])"):
        check(corpus(train=(glosses, texts[:100] + texts[101:])))


def test_conventions_of_glosses_and_text(corpus):
    glosses, texts = sentences(200)
    dev_glosses, dev_texts = sentences(40, 2)
    report = check(
        corpus(train=([f"<go> {g}" for g in glosses], texts), dev=(dev_glosses, [f"{t}." for t in dev_texts]))
    )
    assert [(c.found_in, c.side) for c in report.conventions] == [("train", "gloss"), ("dev", "text")]
    assert report.conventions[0].examples == ["<go>"]


def test_phoenix_has_raw_training_glosses_and_the_published_figures(data):
    report = check(data / "phoenix14t")
    assert {(c.found_in, *c.lacking_in) for c in report.conventions} == {("train", "dev", "test")}
    for habit in ("__ON__", "loc-", "-PLUSPLUS", "RAUM", "repeated"):
        assert any(habit in c.description for c in report.conventions)
    dev = report.splits["dev"]
    assert (dev.gloss.vocabulary, dev.gloss.oov_words, dev.text.oov_words, report.slips) == (393, 19, 57, [])
