"""The checker of the Facts benchmark, on sentences written for these tests."""

import importlib.util
from pathlib import Path
from types import SimpleNamespace

import pytest

spec = importlib.util.spec_from_file_location("facts_check", Path(__file__).parents[1] / "benchmarks/facts/check.py")
checker = importlib.util.module_from_spec(spec)
spec.loader.exec_module(checker)


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        ("", ""),
        ("siebenundzwanzig grad .", "number:27"),
        ("sieben bis zwanzig grad", "number:7 number:20"),
        ("minus drei bis plus ein grad", "number:-3 number:1"),
        ("drei grad unter null", "number:-3"),
        ("Morgen -3 bis 4 Grad.", "day:morgen number:-3 number:4"),
        ("ein tief bringt am morgen einen schauer", ""),
        ("heute morgen nebel", "day:heute"),
        ("am tag morgen nebel", "day:morgen"),
        ("morgen montag den zwölften mai", "day:morgen day:montag number:12. day:mai"),
        ("den einunddreißigsten und den sechsten", "number:31. number:6."),
        ("sonntagabend in der nordhälfte", "day:sonntag region:nord"),
        ("im nordwesten und an den östlichen alpen", "region:nordwest region:ost region:alpen"),
        ("an der nordsee und in niedersachsen", "region:nordsee region:niedersachsen"),
        ("zu ostern in südbayern", "region:süd region:bayern"),
        ("mitte der woche nicht nur regen", ""),
        ("regen aber kein schnee", "negation:schnee"),
        ("es regnet nicht und die sonne scheint", "negation:regen"),
        ("ostermontag erste böen bis einhundertzehn", "day:montag number:110"),
        ("den ersten mai", "number:1. day:mai"),
        ("es bleibt frostfrei", "negation:frost"),
    ],
)
def test_facts_of(text, facts):
    assert checker.facts_of(text) == set(facts.split())


def test_a_paraphrase_keeps_a_fact_and_is_no_gain():
    no_rain = checker.Forecast("REGEN KEIN", frozenset({"negation:regen"}))
    assert not checker.judge(no_rain, "es bleibt trocken").lost
    assert checker.judge(no_rain, "es regnet").lost == {"negation:regen"}
    assert not checker.judge(checker.Forecast("SONNE", frozenset()), "sonnig und trocken").gained


def test_an_allowed_fact_is_neither_required_nor_gained():
    night = checker.Forecast("NACHT FROST", frozenset(), frozenset({"day:heute"}))
    for text in ("heute nacht frost", "in der nacht frost"):
        verdict = checker.judge(night, text)
        assert not verdict.lost | verdict.gained


def test_the_parts_are_distinct_and_labelled():
    parts = [checker.read_part(part) for part in checker.PARTS]
    assert [len(part) for part in parts] == [80, 80]
    assert len({forecast.glosses for part in parts for forecast in part}) == 160
    kinds = {fact.partition(":")[0] for part in parts for forecast in part for fact in forecast.facts}
    assert kinds == set(checker.KINDS)
    with pytest.raises(ValueError, match="no part"):
        checker.read_part("test")


def test_the_command_reports_failures(monkeypatch, capsys):
    translator = SimpleNamespace(translate=lambda lines: [SimpleNamespace(text="siebenundzwanzig grad")] * len(lines))
    assert checker.check(translator).share == pytest.approx(1 / 80)
    monkeypatch.setattr(checker, "ungloss", SimpleNamespace(load=lambda model: translator))
    checker.main(["-m", "any", "--show"])
    printed = capsys.readouterr().out
    assert "(1 of 80)" in printed
    assert "SIEBEN BIS ZWANZIG GRAD\n  siebenundzwanzig grad\n  lost: number:20 number:7\n" in printed
    assert "gained: day 0, number 79, region 0, negation 0" in printed
