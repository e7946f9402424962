from pathlib import Path

import pytest

from ungloss import UnglossError, read_corpus
from ungloss.corpus.reader import read_parts


def read(path, notes=None, **options):
    parts = read_parts(path, options, [] if notes is None else notes, need_text=False)
    return [example for part in parts for example in part.examples]


def glosses(path, notes=None, **options):
    return [example.gloss for example in read(path, notes, **options)]


def reference(own, parent, value, previous=None):
    after = f' PREVIOUS_ANNOTATION="{previous}"' if previous else ""
    return (
        f'<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="{own}" ANNOTATION_REF="{parent}"{after}>'
        f"<ANNOTATION_VALUE>{value}</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION>"
    )


def test_a_gloss_goes_to_the_sentence_it_overlaps_most(eaf):
    signs = [(0, 400, "A"), (800, 1100, "GO HOME"), (1100, 1100, ""), (1900, 2600, "C"), (3000, 3200, "LOST")]
    notes = []
    path = eaf({"Gloss": signs, "Translation": [(0, 1000, "one"), (1000, 2000, "two"), (2000, 3000, "three")]})
    assert glosses(path, notes) == ["A GO_HOME", "", "C"]
    assert "1 gloss outside every sentence: LOST (annotation a5 at 00:03.000)" in notes[0]


@pytest.mark.parametrize(
    ("right", "left"), [("RH-IDgloss", "LH-IDgloss"), ("GlossR S1", "GlossL S1"), ("right", "left")]
)
def test_hands_merge_and_a_two_handed_sign_counts_once(eaf, right, left):
    tiers = {
        left: [(0, 300, "HOLD"), (450, 800, "BOOK"), (1300, 1500, "IX")],
        right: [(0, 300, "I"), (400, 800, "BOOK"), (800, 1000, "BOOK"), (1000, 1310, "IX")],
        "Free translation": [(0, 2000, "text")],
        "Literal translation": [(0, 2000, "other")],
    }
    assert [(e.gloss, e.text) for e in read(eaf(tiers))] == [("I HOLD BOOK BOOK IX IX", "text")]


@pytest.mark.parametrize(
    ("keys", "signers"),
    [
        (["Gloss S1", "Text S1", "Gloss S2", "Text S2"], ["S1", "S2"]),
        (["Gloss_A", "Text_A", "Gloss_B", "Text_B"], ["A", "B"]),
        ([("Ada gloss", "Ada"), ("Ada text", "Ada"), ("Ben gloss", "Ben"), ("Ben text", "Ben")], ["Ada", "Ben"]),
    ],
)
@pytest.mark.parametrize("options", [{}, {"gloss": "gloss", "text": "text"}])
def test_signers_stay_apart(eaf, keys, signers, options):
    values = [[(0, 500, "ASK")], [(0, 900, "asks")], [(100, 600, "NOD")], [(50, 900, "nods")]]
    found = read(eaf(dict(zip(keys, values, strict=True))), **options)
    assert [(e.signer, e.gloss, e.text) for e in found] == [(signers[0], "ASK", "asks"), (signers[1], "NOD", "nods")]


def test_symbolic_tiers_follow_their_chain(eaf):
    words = reference("w2", "a1", "y", "w1") + reference("w1", "a1", "x")
    extra = (
        f'<TIER TIER_ID="Gloss" PARENT_REF="Word">{reference("g2", "w2", "SECOND")}{reference("g1", "w1", "FIRST")}'
        f'</TIER><TIER TIER_ID="Word" PARENT_REF="Unit">{words}</TIER>'
        f'<TIER TIER_ID="Translation" PARENT_REF="Unit">{reference("t1", "a1", "text")}</TIER>'
    )
    [example] = read(eaf({("Unit", "Ada"): [(500, 1500, "")]}, extra=extra))
    assert (example.gloss, example.text, example.signer, example.end) == ("FIRST SECOND", "text", "Ada", 1.5)


def test_time_subdivisions_without_times(eaf):
    parts = "".join(
        f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="{value}" TIME_SLOT_REF1="{first}" TIME_SLOT_REF2="{last}">'
        f"<ANNOTATION_VALUE>{value}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>"
        for value, first, last in [("C", "u2", "ts3"), ("A", "ts2", "u1"), ("B", "u1", "u2")]
    )
    slots = '<TIME_SLOT TIME_SLOT_ID="u2"/><TIME_SLOT TIME_SLOT_ID="u1"/>'
    tier = f'<TIER TIER_ID="Gloss" PARENT_REF="Text">{parts}</TIER>'
    assert glosses(eaf({"Text": [(0, 900, "text")]}, extra=tier, extra_slots=slots)) == ["A B C"]


def test_marks_enclose_the_glosses_they_cover(eaf):
    path = eaf(
        {
            "Gloss": [(0, 400, "YOU"), (500, 900, "LIKE"), (1000, 1400, "FISH")],
            "neg": [(450, 1050, "")],
            "brows": [(0, 1400, "raised high")],
            "Text": [(0, 1500, "text")],
        }
    )
    assert glosses(path) == ["YOU LIKE FISH"]
    assert glosses(path, marks=["neg", "brows"]) == ["<brows:raised_high> YOU <neg> LIKE </neg> FISH </brows>"]


def test_without_a_sentence_tier_pauses_cut(eaf):
    path = eaf({"Gloss": [(0, 400, "A"), (900, 1200, "B"), (2500, 2900, "C")]})
    assert [(e.gloss, e.start, e.end) for e in read(path)] == [("A B", 0, 1.2), ("C", 2.5, 2.9)]
    assert glosses(path, pause=0.4) == ["A", "B", "C"]
    with pytest.raises(UnglossError, match="no translations"):
        read_corpus(path)


@pytest.mark.parametrize(
    ("tiers", "options", "message"),
    [
        (["Gloss", "Translation en", "Translation de"], {}, "--text 'Translation de' +X"),
        (["Gloss English", "Gloss Dutch"], {}, "--gloss 'Gloss Dutch' +X"),
        (["Gloss", "Text"], {"gloss": ["Gloss", "Glos"]}, "no tier is called 'Glos'"),
        (["Gloss S1", "Gloss S2", "Text"], {}, "does not say whose it is"),
        ([], {}, "no annotations"),
    ],
)
def test_doubt_names_the_flag(eaf, tiers, options, message):
    with pytest.raises(UnglossError, match=message):
        read(eaf({name: [(0, 9, "X")] for name in tiers}), **options)


def test_damage_names_the_place(eaf, write):
    with pytest.raises(UnglossError, match="tier 'Gloss': annotation g1 depends on gone"):
        read(eaf({"Text": [(0, 9, "x")]}, extra=f'<TIER TIER_ID="Gloss">{reference("g1", "gone", "A")}</TIER>'))
    with pytest.raises(UnglossError, match=r"cut\.eaf, line 3: not well-formed"):
        read(write("cut.eaf", eaf({"Gloss": [(0, 9, "A")]}).read_text()[:-40]))


def test_entities_are_refused(eaf, write):
    doctype = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{write("other.txt", "OUTSIDE").as_uri()}">]>'
    text = eaf({"Gloss": [(0, 9, "HERE")]}).read_text().replace("<!-- kept -->", doctype).replace("HERE", "&e;")
    with pytest.raises(UnglossError, match="DOCTYPE"):
        read(write("entity.eaf", text))


def test_a_folder_reports_files_without_glosses(eaf, tmp_path):
    for name in ("a.eaf", "test/b.eaf", "a.eaf.001"):
        eaf({"Gloss": [(0, 9, "A")], "Text": [(0, 9, "a")]}, name)
    eaf({"Gloss": []}, "new.eaf")
    corpus = read_corpus(tmp_path)
    assert [e.id for e in corpus.train + corpus.test] == ["a-a2", "test/b-a2"]
    assert "new.eaf" in corpus.notes[0]


def test_a_named_tier_may_be_missing_from_some_files_but_not_all(eaf, tmp_path):
    eaf({"Gloss": [(0, 9, "A")], "neg": [(0, 9, "")]}, "a.eaf")
    eaf({"Gloss": [(0, 9, "B")]}, "b.eaf")
    notes = []
    assert glosses(tmp_path, notes, marks="neg") == ["<neg> A </neg>", "B"]
    assert "No tier 'neg' in 1 file" in notes[-1]
    with pytest.raises(UnglossError, match="no tier is called 'ng'"):
        read(tmp_path, marks="ng")


def test_the_example_corpus():
    corpus = read_corpus(Path(__file__).parents[2] / "examples/shopping/translated", marks="Negation")
    examples = corpus.train + corpus.dev
    assert len(examples) == 60
    assert all(("<Negation:headshake>" in e.gloss) == (" not " in e.text) for e in examples)


def test_real_files(data):
    notes = []
    assert len(read(data / "elan", notes)) == 50
    assert "Left out 2 files" in notes[-1]
