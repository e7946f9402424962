"""Count the short forecasts whose translation keeps all its days, numbers, regions and negations and gains none.

python benchmarks/facts/check.py -m MODEL [--part tune|held-out] [--show]

A fact is a string such as `day:montag`, `number:-3`, `region:nordwest` or `negation:regen`.
README.md in this folder gives the rules, and words.toml the German.
"""

import argparse
import os
import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import ungloss

HERE = Path(__file__).parent
PARTS = ("tune", "held-out")
KINDS = ("day", "number", "region", "negation")
WORDS = tomllib.loads((HERE / "words.toml").read_text(encoding="utf-8"))
NEGATION_REACH = 5


class Forecast(NamedTuple):
    glosses: str
    facts: frozenset[str]
    allowed: frozenset[str] = frozenset()


class Verdict(NamedTuple):
    forecast: Forecast
    text: str
    lost: frozenset[str]
    gained: frozenset[str]


class Report(NamedTuple):
    verdicts: list[Verdict]

    @property
    def failures(self) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.lost or verdict.gained]

    @property
    def share(self) -> float:
        return 1 - len(self.failures) / len(self.verdicts)

    @property
    def lost(self) -> Counter[str]:
        return Counter(fact.partition(":")[0] for verdict in self.verdicts for fact in verdict.lost)

    @property
    def gained(self) -> Counter[str]:
        return Counter(fact.partition(":")[0] for verdict in self.verdicts for fact in verdict.gained)


def _cardinals() -> dict[str, int]:
    german = WORDS["numbers"]
    values = {word: value for value, word in enumerate(german["small"])}
    units = list(enumerate([german["unit_one"], *german["small"][2:10]], 1))
    for tens, word in enumerate(german["tens"], 2):
        values[word] = 10 * tens
        values |= {unit + german["and"] + word: 10 * tens + value for value, unit in units}
    rests = {"": 0, **values}
    for word, size in ((german["hundred"], 100), (german["thousand"], 1000)):
        for value, unit in [(1, ""), *units]:
            values |= {unit + word + rest: size * value + more for rest, more in rests.items()}
    return values


CARDINALS = _cardinals()


def _whole(pattern: str) -> str:
    return rf"\b(?:{pattern})\b"


def _words(text: str) -> str:
    return " ".join(re.findall(r"(?<![\w-])-\d+|\w+", text.lower()))


def _ordinal(word: str) -> int | None:
    for pattern, value in WORDS["numbers"]["irregular_ordinals"].items():
        if re.fullmatch(pattern, word):
            return value
    match = re.fullmatch(rf"(\w+?){WORDS['numbers']['ordinal_ending']}", word)
    return CARDINALS.get(match[1]) if match else None


def _numbers(words: list[str]) -> Iterator[str]:
    german = WORDS["numbers"]
    for place, word in enumerate(words):
        before, after = words[place - 1] if place else "", " ".join(words[place + 1 :])
        value = int(word) if re.fullmatch(r"-?\d+", word) else CARDINALS.get(word)
        if re.fullmatch(german["article"], word) and (
            re.fullmatch(german["article_after"], before) or re.match(_whole(german["article_before"]), after)
        ):
            value = 1
        if value is None:
            if ordinal := _ordinal(word):
                yield f"{ordinal}."
        elif before == german["minus"] or re.match(_whole(german["below_zero"]), after):
            yield str(-abs(value))
        elif not (place > 2 and _is_value(words[place - 3]) and _ends_below_zero(words[place - 2 : place + 1])):
            yield str(value)


def _is_value(word: str) -> bool:
    return word in CARDINALS or word.isdecimal() or bool(re.fullmatch(WORDS["numbers"]["article"], word))


def _ends_below_zero(words: list[str]) -> bool:
    """The zero of "drei grad unter null" is a sign, not a number."""
    return bool(re.fullmatch(WORDS["numbers"]["below_zero"], " ".join(words)))


def _regions(words: list[str]) -> Iterator[str]:
    compass, places = WORDS["compass"], WORDS["places"]
    for word in words:
        yield from (name for name in places["names"] if name in word)
        if word in places["whole"]:
            yield word
        if not re.fullmatch(compass["names"], word):
            stem = re.sub(f"^(?:{compass['prefix']})", "", word)
            yield from [point for point, start in compass["points"].items() if re.match(start, stem)][:1]


def _topic(words: list[str]) -> str | None:
    """The first kind of weather that these words name before their clause ends."""
    for word in words[:NEGATION_REACH]:
        if re.fullmatch(WORDS["negation"]["clause_break"], word):
            break
        for topic, pattern in WORDS["negation"]["topics"].items():
            if re.fullmatch(pattern, word):
                return topic
    return None


def _negations(words: list[str]) -> Iterator[str]:
    german = WORDS["negation"]
    for place, word in enumerate(words):
        if re.fullmatch(german["negators"], word):
            yield _topic(words[place + 1 :]) or _topic(words[:place][::-1]) or "other"
        elif re.fullmatch(rf"\w+(?:{german['suffix']})(?:e[mnrs]?)?", word) and (topic := _topic([word])):
            yield topic


def facts_of(text: str) -> set[str]:
    """The facts that a German text states."""
    text = _words(text)
    for pattern in WORDS["not_facts"]:
        text = re.sub(_whole(pattern), "_", text)
    words = text.split()
    found = {
        "day": [name for name, pattern in WORDS["days"].items() if re.search(_whole(pattern), text)],
        "number": _numbers(words),
        "region": [
            *(name for name, pattern in WORDS["regions"].items() if re.search(_whole(pattern), text)),
            *_regions(words),
        ],
        "negation": _negations(words),
    }
    return {f"{kind}:{value}" for kind, values in found.items() for value in values}


def judge(forecast: Forecast, text: str) -> Verdict:
    stated = facts_of(text)
    implied = {fact for fact, pattern in WORDS["implied"].items() if re.search(_whole(pattern), _words(text))}
    lost = forecast.facts - stated - implied
    return Verdict(forecast, text, frozenset(lost), frozenset(stated - forecast.facts - forecast.allowed))


def read_part(part: str) -> list[Forecast]:
    if part not in PARTS:
        raise ValueError(f"There is no part {part!r}: choose {' or '.join(PARTS)}.")
    forecasts = []
    for row in (HERE / f"{part}.tsv").read_text(encoding="utf-8").splitlines()[1:]:
        glosses, facts, allowed = [*row.split("\t"), ""][:3]
        forecasts.append(Forecast(glosses, frozenset(facts.split()), frozenset(allowed.split())))
    return forecasts


def check(model_or_translator: "str | os.PathLike[str] | ungloss.Translator", part: str = "tune") -> Report:
    """Translate one part with a model's name, its folder or a loaded translator, and judge each line."""
    forecasts = read_part(part)
    translator = model_or_translator
    if isinstance(translator, str | os.PathLike):
        translator = ungloss.load(translator)
    results = translator.translate([forecast.glosses for forecast in forecasts])
    return Report([judge(forecast, result.text) for forecast, result in zip(forecasts, results, strict=True)])


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("-m", "--model", required=True, help="a model's name or folder")
    parser.add_argument("--part", choices=PARTS, default="tune", help="default: tune")
    parser.add_argument("--show", action="store_true", help="print each failure")
    options = parser.parse_args(arguments)
    try:
        report = check(options.model, options.part)
    except ungloss.UnglossError as error:
        parser.exit(1, f"{error}\n")
    if options.show:
        for verdict in report.failures:
            print(f"{verdict.forecast.glosses}\n  {verdict.text}")
            for label, facts in (("lost", verdict.lost), ("gained", verdict.gained)):
                if facts:
                    print(f"  {label}: {' '.join(sorted(facts))}")
    total = len(report.verdicts)
    kept = total - len(report.failures)
    print(f"{options.part}: {report.share:.1%} ({kept} of {total}) keep all their facts and gain none")
    for label, counts in (("lost", report.lost), ("gained", report.gained)):
        print(f"{label}: {', '.join(f'{kind} {counts[kind]}' for kind in KINDS)}")


if __name__ == "__main__":
    main()
