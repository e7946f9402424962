"""Going on from an Ungloss model."""

from pathlib import Path

import pytest
from safetensors.numpy import load_file

import ungloss
from ungloss.inference.folder import ModelFolder
from ungloss.text.cleanup import Cleanup
from ungloss.text.growing import joined_cleanup

NEW = [
    (f"{day.upper()} {name.upper()} SLEEP", f"On {day} the {name} will sleep .")
    for day in ("Monday", "Friday", "Sunday")
    for name in ("yak", "жук", "cat")
]


@pytest.fixture
def new_corpus(tmp_path):
    for split in ("train", "dev"):
        (tmp_path / f"{split}.tsv").write_text("gloss\ttext\n" + "".join(f"{a}\t{b}\n" for a, b in NEW), "utf-8")
    return tmp_path


@pytest.mark.parametrize("units", ["subwords", "words"])
def test_the_vocabulary_grows_and_known_words_keep_what_they_learned(toy, toy_model, new_corpus, units):
    if units == "words":
        toy_model = toy.train(new_corpus / "words", steps=200, units="words").folder
    settings = {"steps": 200, "threads": 1, "consistency": 0, "learning_rate": 0.005}
    folder = ungloss.train(new_corpus, new_corpus / "model", init_from=toy_model, settings=settings).folder
    model = ungloss.load(folder)
    assert {"YAK", "ЖУК", "OWL"} <= set(model.glosses)
    assert [each.text for each in model.translate([gloss for gloss, _ in NEW])] == [text for _, text in NEW]
    assert model.tokenize("TUESDAY OWL SING") == ungloss.load(toy_model).tokenize("TUESDAY OWL SING")
    assert ungloss.evaluate(folder, toy.folder)["chrf"] > 80  # The new corpus has few of these words.
    assert model.neighbours.has("owl", "sing") and model.neighbours.has("yak", "sleep")


def test_a_bundled_model_is_dequantised_and_passes_its_terms_on(tmp_path):
    lines = ["MORGEN NORD REGEN", "SAMSTAG SUED SONNE SIEBEN ZWANZIG GRAD", "HEUTE NACHT WEST WOLKE"]
    before = ungloss.load("dgs-weather")
    pairs = "".join(f"{line}\t{before.translate(line).text}\n" for line in lines)
    (tmp_path / "new.tsv").write_text(f"gloss\ttext\n{pairs}", "utf-8")
    search = before.search
    settings = {"steps": 1, "learning_rate": 1e-9, "length_penalty": search.length_penalty, "end_bias": search.end_bias}
    settings["teacher_sentences"] = 300
    folder = ungloss.train(tmp_path / "new.tsv", tmp_path / "model", init_from="dgs-weather", settings=settings).folder
    texts = [each.text for each in before.translate(lines)]
    assert ungloss.load(folder).score(lines, texts) == pytest.approx(before.score(lines, texts), abs=0.3)
    assert "built on dgs-weather" in (card := ModelFolder(folder).card()) and "CC BY-NC-SA" in card


def test_another_shape_is_refused(toy, toy_model, tmp_path):
    with pytest.raises(ungloss.UnglossError, match=r"network\.width = 32, which cannot change"):
        toy.train(tmp_path / "model", width=16, options={"init_from": toy_model})
    with pytest.raises(ungloss.UnglossError, match="no reverse network"):
        toy.train(tmp_path / "model", options={"init_from": toy_model, "preset": "best"})


def test_one_corpus_s_clean_up_spares_the_other_s_words():
    cleanup = joined_cleanup(ungloss.load("dgs-weather").tokenizer, Cleanup(suffixes=("gen",)), ["TRAUM NORDRAUM"])
    assert cleanup.line("TRAUM NORDRAUM REGEN") == "traum nord regen"


def test_a_share_of_the_start_is_mixed_back_if_the_tokens_are_the_same(toy, toy_model, new_corpus):
    def weights(name, **settings):
        folder = ungloss.train(toy.folder, new_corpus / name, init_from=toy_model, settings=usual | settings).folder
        return load_file(folder / "forward-1.safetensors")["output.bias"]

    usual = {"steps": 3, "threads": 1, "end_bias": 0, "learning_rate": 0.05}
    start, end = load_file(toy_model / "forward-1.safetensors")["output.bias"], weights("plain")
    assert abs(end - start).max() > 0.01
    assert weights("mixed", start_share=0.25) == pytest.approx(0.25 * start + 0.75 * end, abs=1e-6)
    with pytest.raises(ungloss.UnglossError, match="start_share"):
        ungloss.train(new_corpus, new_corpus / "grown", init_from=toy_model, settings={"start_share": 0.5})


def test_marks_are_remembered_from_a_converted_table_and_by_a_model_that_goes_on(tmp_path):
    corpus = Path(__file__).parents[2] / "examples" / "shopping" / "translated"
    ungloss.convert(corpus, tmp_path / "pairs.tsv", marks="Negation")
    brief = {"steps": 1, "threads": 1}
    first = ungloss.train(tmp_path / "pairs.tsv", tmp_path / "first", settings=brief | {"width": 16})
    second = ungloss.train(corpus, tmp_path / "second", init_from=first, settings=brief)
    for model in map(ungloss.load, (first, second)):
        assert model.read_options == {"marks": ["Negation"], "split_by": "sentence"}
