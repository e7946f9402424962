import json
import random

import pytest

from ungloss import UnglossError, compare

_random = random.Random(0)
REFERENCES = [" ".join(_random.choices("abcdefghijklmnop", k=10)) for _ in range(300)]


def system(error_rate, seed, size=300):
    noise = random.Random(seed)
    lines = REFERENCES[:size]
    return [" ".join("z" if noise.random() < error_rate else word for word in line.split()) for line in lines]


def test_identical_outputs_are_not_significant():
    result = compare(system(0.3, 1), system(0.3, 1), REFERENCES)
    assert (result["p_value"], result["significant"], result["better"]) == (1, False, None)


@pytest.mark.parametrize("mended", [1, 4])
def test_a_few_better_sentences_are_not_significant(mended):
    a = system(0.5, 1)
    result = compare(a, REFERENCES[:mended] + a[mended:], REFERENCES)
    assert result["differing_sentences"] == mended
    assert result["p_value"] > 0.1


def test_a_real_gain_is_significant_from_either_side():
    worse, better = system(0.3, 1), system(0.22, 2)
    forward, backward = compare(worse, better, REFERENCES), compare(better, worse, REFERENCES)
    assert forward["p_value"] == backward["p_value"] < 0.01
    assert (forward["better"], backward["better"]) == ("b", "a")
    assert forward["metrics"]["bleu4"]["interval"][0] > 0


def test_pairing_finds_a_gain_far_smaller_than_the_spread_of_scores():
    a = system(0.3, 1)
    # With the same seed, a lower error rate only mends some of the same errors.
    result = compare(a, system(0.295, 1), REFERENCES)
    assert result["significant"] and result["metrics"]["bleu4"]["difference"] < 1.5


def test_equally_good_systems_seldom_differ():
    pairs = [(system(0.3, seed, 60), system(0.3, -seed - 99, 60)) for seed in range(60)]
    results = [compare(a, b, REFERENCES[:60], metrics=["bleu4"], resamples=200) for a, b in pairs]
    assert sum(result["significant"] for result in results) <= 7


@pytest.mark.parametrize(("options", "message"), [({"resamples": 0}, "resamples"), ({"seed": -1}, "seed")])
def test_bad_requests(options, message):
    with pytest.raises(UnglossError, match=message):
        compare(REFERENCES, REFERENCES, REFERENCES, **options)


def test_command(cli, tmp_path):
    files = {"a": system(0.3, 1), "b": system(0.1, 2), "ref": REFERENCES, "short": REFERENCES[:7]}
    for name, lines in files.items():
        (tmp_path / name).write_text("\n".join(lines))
    a, b, references, short = (tmp_path / name for name in files)
    printed = json.loads(cli("compare", a, b, "--reference", references, "--json").out)
    assert printed == compare(files["a"], files["b"], REFERENCES)
    assert "B is significantly better" in cli("compare", a, b, "--reference", references).out
    unequal = cli("compare", a, short, "--reference", references)
    assert unequal.code == 2 and f"{short} has 7" in unequal.err


def test_the_verdict_on_bleu_does_not_depend_on_the_other_metrics():
    references = [f"it will rain on day {n} again" for n in range(6)]
    a, b = ["snow"] * 6, [*references[:5], "rainy"]
    assert compare(a, b, references)["p_value"] == compare(a, b, references, metrics=["bleu4"])["p_value"] == 0.0625
