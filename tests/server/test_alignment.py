from dataclasses import replace

import pytest

import ungloss
from ungloss.inference.alignment import explain
from ungloss.inference.engine import Engine
from ungloss.text.lexicon import Lexicon, Units


def attested(found):
    return {word.text: [found.glosses[place].text for place in word.glosses] for word in found.words if word.attested}


def test_words_are_linked_to_their_glosses(model):
    line = "__ON__ SAMSTAG SAMSTAG SUED SIEBEN ZWANZIG GRAD"
    found = explain(model, line)
    assert [gloss.text for gloss in found.glosses] == ["SAMSTAG", "SUED", "SIEBEN", "ZWANZIG", "GRAD"]
    assert " ".join(word.text for word in found.words) == model.translate(line).text
    assert found.translation == model.translate(line, n_best=4, tidy=True)
    expected = {"samstag": ["SAMSTAG"], "süden": ["SUED"], "siebenundzwanzig": ["SIEBEN", "ZWANZIG"], "grad": ["GRAD"]}
    assert attested(found).items() >= expected.items()


def test_a_copied_number_is_linked_by_its_spelling():
    assert attested(explain(ungloss.load("asl-parliament"), "VOTE WILL TAKE PLACE IN 2031 ."))["2031"] == ["2031"]


def test_what_the_lexicon_does_not_vouch_for_is_a_guess_and_what_it_misses_is_left_out(model):
    lexicon = Lexicon(Units(frozenset(), frozenset()), {}, frozenset({"sued", "grad"}), frozenset())
    found = explain(replace(model, lexicon=lexicon), "SUED ZWANZIG GRAD")
    assert ["SUED"] not in attested(found).values() and attested(found)["grad"] == ["GRAD"]
    assert any(word.glosses and not word.attested for word in found.words)
    assert [gloss.left_out for gloss in found.glosses] == [True, False, False]


@pytest.mark.parametrize("line", ["", "QUUX REGN"])
def test_a_line_with_no_known_gloss_has_only_hints(model, line):
    found = explain(model, line)
    assert (found.translation.text, found.words) == ("", [])
    assert [(gloss.known, "REGEN" in gloss.nearest) for gloss in found.glosses] == [(False, False), (False, True)][
        : len(line)
    ]


def test_a_model_without_attention_gives_no_links(model, monkeypatch):
    monkeypatch.setattr(Engine, "force", lambda self, sentences, *_, **__: [(0.0, [])] * len(sentences))
    found = explain(model, "MORGEN REGEN")
    assert found.translation.text and found.words == []
