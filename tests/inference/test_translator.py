import dataclasses
import json
import math
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

import ungloss
from ungloss.config import SearchSettings
from ungloss.decoding.beam import Hypothesis
from ungloss.inference.confidence import Neighbours
from ungloss.inference.translator import Candidates


@pytest.fixture(scope="module")
def weather():
    return ungloss.load("dgs-weather", threads=1)


@pytest.fixture(scope="module")
def lines(weather):
    chance = random.Random(0)
    return [" ".join(chance.choices(weather.glosses[:150], k=chance.randint(1, 20))) for _ in range(80)]


def test_a_model_learns_the_toy_task_with_the_corpus_case(toy, toy_model):
    glosses, texts = zip(*toy.test, strict=True)
    assert tuple(result.text for result in ungloss.load(toy_model).translate(glosses)) == texts


@pytest.mark.parametrize("name", [info.name for info in ungloss.models()])
def test_batch_order_and_threads_change_nothing(name):
    model, chance = ungloss.load(name, threads=1), random.Random(0)
    lines = [" ".join(chance.choices(model.glosses[:150], k=chance.randint(1, 20))) for _ in range(40)]
    expected = model.translate(lines, n_best=3)
    assert ungloss.load(name, threads=3).translate(lines[::-1], n_best=3, batch_size=7) == expected[::-1]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda line: model.translate(line, n_best=3), lines)) == expected


def test_case_spacing_and_raw_annotation_change_nothing(weather):
    expected = weather.translate("MORGEN NORD REGEN")
    assert all(word in expected.text for word in ("morgen", "nord", "reg"))
    for line in (" morgen\tNord\u2028REGEN ", "__ON__ MORGEN loc-NORD REGEN-PLUSPLUS REGEN"):
        assert weather.translate(line) == expected


@pytest.mark.parametrize("line", ["", "  ", "QWERTY 猫", "__ON__", "<unk>", "\udcff"])
def test_a_line_with_no_known_gloss_invents_nothing(weather, line):
    result = weather.translate(line)
    assert (result.text, result.confidence) == ("", 0)


def test_unknown_glosses_are_reported_as_typed_and_lower_the_confidence(weather):
    result = weather.translate("MORGEN Nrod REGEN")
    assert result.unknown_glosses == ["Nrod"]
    assert "NORD" in weather.nearest_glosses("Nrod")
    assert result.confidence < weather.translate("MORGEN NORD REGEN").confidence


def test_nonsense_lowers_the_confidence(weather):
    sense = "JETZT WETTER WIE-AUSSEHEN MORGEN MONTAG ZEHNTE MAI"
    assert (
        weather.translate("MAI WETTER ZEHNTE JETZT MONTAG WIE-AUSSEHEN MORGEN").confidence
        < weather.translate(sense).confidence
    )
    assert weather.translate(" ".join([sense] * 20)).confidence < 0.1


def test_faithfulness_prefers_a_less_likely_text_that_keeps_the_facts(weather):
    tokenizer = weather.tokenizer
    texts = ["am montag im süden regen .", "am montag regen .", "am montag im norden regen ."]
    found = [Hypothesis(tokenizer.encode_text(text)[:-1], -1 - place) for place, text in enumerate(texts)]
    candidates = Candidates(tokenizer.encode_glosses("MONTAG NORD REGEN"), tokenizer, weather.lexicon, found)
    chosen = [candidates.best_text(SearchSettings(length_penalty=1, faithfulness=weight)) for weight in (0, 1.5)]
    assert chosen == [texts[0], texts[2]]


def test_alternatives_are_distinct_and_ranked(weather):
    result = weather.translate("MORGEN NORD REGEN", n_best=6)
    scores = [result.score, *(other.score for other in result.alternatives)]
    assert len({result.text, *(other.text for other in result.alternatives)}) == 6
    assert scores == sorted(scores, reverse=True)


def test_search_and_forced_scores_agree(toy, toy_model):
    model = ungloss.load(toy_model)
    result = model.translate(toy.test[0][0])
    assert model.score([toy.test[0][0]] * 2, [result.text, "猫"]) == [pytest.approx(result.score, abs=0.01), -math.inf]


def test_an_ensemble_of_a_model_with_itself_is_the_model(weather, lines):
    assert ungloss.load(["dgs-weather"] * 2).translate(lines) == weather.translate(lines)


def test_members_with_other_vocabularies_are_refused(toy_model):
    with pytest.raises(ungloss.UnglossError, match="vocabularies differ"):
        ungloss.load(["dgs-weather", toy_model])


@pytest.mark.parametrize("line", ["REGEN " * 201, "猫x" * 1500, "A" * 10**6])
def test_an_endless_line_is_refused_with_the_limit(weather, line):
    with pytest.raises(ungloss.UnglossError, match=r"Line 2: .* 200 glosses"):
        weather.translate(["REGEN", line])


def edit_manifest(change):
    def damage(folder):
        manifest = json.loads((folder / "model.json").read_text())
        change(manifest)
        (folder / "model.json").write_text(json.dumps(manifest))

    return damage


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "forward-1.step.onnx").write_bytes(b"cut"), "forward-1.step.onnx: it does not match"),
        (lambda folder: (folder / "vocabulary.json").unlink(), "vocabulary.json: it is missing"),
        (lambda folder: (folder / "model.json").write_bytes(b'{"\xff'), "damaged"),
        (lambda folder: (folder / "model.json").unlink(), "has no model.json"),
        (edit_manifest(lambda manifest: manifest.update(format_version=99)), "Upgrade Ungloss"),
        (edit_manifest(lambda manifest: manifest["members"][0].update(name="../x")), "outside the model's folder"),
        (edit_manifest(lambda manifest: manifest["members"][0].update(direction="reverse")), "damaged"),
        (edit_manifest(lambda manifest: manifest["calibration"]["weights"].update(luck=1)), "damaged"),
    ],
)
def test_a_damaged_model_is_refused_by_name(toy_model, tmp_path, damage, message):
    folder = shutil.copytree(toy_model, tmp_path / "moved")
    assert ungloss.load(folder).translate("MONDAY CAT EAT").text
    damage(folder)
    with pytest.raises(ungloss.UnglossError, match=message):
        ungloss.load(folder)


def test_bundled_models_are_small_and_state_their_terms():
    found = {info.name: info for info in ungloss.models()}
    assert found["dgs-weather"].megabytes <= 3
    assert sum(info.megabytes for info in found.values()) <= 30
    assert all("non-commercial" in info.card and "interpreter" in info.card for info in found.values())


def test_dgs_weather_reaches_the_scores_on_its_card(data):
    scores = ungloss.evaluate("dgs-weather", data / "phoenix14t", metrics=["bleu4"])
    assert scores["bleu4"] >= 26.0
    assert scores["bleu4"] == pytest.approx(ungloss.models("dgs-weather")[0].results["test"]["bleu4"], abs=0.3)


def test_a_text_s_score_has_the_reverse_network_s_share():
    model, line = ungloss.load("dgs-weather-best"), "MORGEN NORD REGEN"
    model = dataclasses.replace(model, search=msgspec.structs.replace(model.search, consensus=0.0))
    result = model.translate(line)
    assert model.score([line], [result.text]) == [pytest.approx(result.score, abs=0.01)]


def test_an_unseen_order_still_shows_after_many_models_went_on_from_each_other():
    bits = b""
    for month in range(12):
        bits = Neighbours.of([[f"A{month}", f"B{n}"] for n in range(500 + month)], bits).bits
    assert Neighbours(bits).unseen_share(["A0", "B0"]) == 0
    assert Neighbours(bits).unseen_share([f"C{n}" for n in range(1000)]) > 0.8
