import json
import subprocess
import sys
from pathlib import Path

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from nltk.translate.bleu_score import corpus_bleu

from ungloss import UnglossError, score
from ungloss.corpus.lines import read_lines
from ungloss.metrics.names import LABELS
from ungloss.metrics.scoring import Scorer, sentence_chrf

REFERENCES = ["The grey cat sat on the mat.", "A dog barks at the moon tonight.", "Birds fly south in the autumn."]
OUTPUTS = ["The cat sat on the mat.", "a dog barked at the moon.", "Birds fly south in the autumn."]
DEBIAN_WORDNET = Path("/usr/share/wordnet")

words = st.sampled_from(["a", "A", "ab", "bär", "b.", "3,5", "𐐀"])
hypothesis_lines = st.lists(words, max_size=8).map(" ".join)
reference_lines = st.lists(words, min_size=1, max_size=8).map(" ".join)
test_sets = st.integers(1, 3).flatmap(
    lambda sets: st.lists(st.tuples(hypothesis_lines, *[reference_lines] * sets), min_size=1, max_size=5)
)


@given(test_sets, st.booleans())
def test_bleu_and_chrf_equal_sacrebleu(rows, lowercase):
    outputs, *references = map(list, zip(*rows, strict=True))
    ours = score(outputs, references, metrics=["bleu", "chrf"], lowercase=lowercase, intervals=False)
    theirs = {f"bleu{n}": sacrebleu.BLEU(lowercase=lowercase, max_ngram_order=n) for n in range(1, 5)}
    for key, metric in {**theirs, "chrf": sacrebleu.CHRF(lowercase=lowercase)}.items():
        assert ours[key] == pytest.approx(metric.corpus_score(outputs, references).score)
        assert ours["signatures"][key] == str(metric.get_signature())


@given(test_sets, st.sampled_from(["standard", "yin2020"]))
def test_statistics_of_a_subset_are_a_subset_of_the_statistics(rows, protocol):
    outputs, *references = zip(*rows, strict=True)
    whole = Scorer(references, protocol=protocol)
    last = score(outputs[-1:], [texts[-1:] for texts in references], protocol=protocol, intervals=False)
    assert whole.scores(whole.statistics(outputs)[-1:]) == pytest.approx({key: last[key] for key in LABELS})


def test_a_long_test_set_scores_as_its_repeated_part():
    short, long = (score(OUTPUTS * copies, REFERENCES * copies) for copies in (1, 200))
    for key in LABELS:
        assert long[key] == pytest.approx(short[key])
        assert short["intervals"][key][0] < long["intervals"][key][0] < long[key] < long["intervals"][key][1]


def test_intervals_repeat():
    assert score(OUTPUTS * 9, REFERENCES * 9, metrics="chrf") == score(OUTPUTS * 9, REFERENCES * 9, metrics="chrf")


def test_yin2020_bleu_equals_nltk_on_short_sentences():
    outputs, references = [*OUTPUTS, "Yes"], [*REFERENCES, "yes indeed"]
    theirs = corpus_bleu([[text.lower().split()] for text in references], [text.lower().split() for text in outputs])
    assert score(outputs, references, protocol="yin2020")["bleu4"] == pytest.approx(100 * theirs)


def test_word_metrics_by_hand():
    result = score(["the cats sat"], ["the cat sat down"])
    assert result["wer"] == 50
    assert result["rouge_l"] == pytest.approx(100 * 2 * 2 / 7)
    assert result["meteor"] == pytest.approx(100 * 3 / (0.9 * 4 + 0.1 * 3) * (1 - 0.5 / 27))


def test_the_best_reference_counts_and_a_blank_one_does_not():
    result = score(OUTPUTS, [REFERENCES, OUTPUTS])
    assert [result[key] for key in ("bleu4", "chrf", "rouge_l", "wer")] == pytest.approx([100, 100, 100, 0])
    alone, with_blanks = score(["a", "b"], ["a b c", "b c d"]), score(["a", "b"], [["a b c", ""], [" ", "b c d"]])
    assert [with_blanks[key] for key in LABELS] == [alone[key] for key in LABELS]


@pytest.mark.parametrize("protocol", ["standard", "yin2020"])
def test_empty_hypotheses_score(protocol):
    result = score(["", "", ""], REFERENCES, protocol=protocol)
    assert {key: result[key] for key in LABELS} == dict.fromkeys(LABELS, 0) | {"wer": 100}


@pytest.mark.parametrize(
    ("reference", "output", "tokeniser"),
    [
        ("明天北方有大雨和大风。", "明天南方有大雨和大风。", "zh"),
        ("あしたは北で雨がふります。", "あしたは南で雨がふります。", "char"),
        ("พรุ่งนี้ฝนตกทางเหนือ", "พรุ่งนี้ฝนตกทางใต้", "char"),
        ("내일 아침 북쪽 지방에 비가 옵니다", "내일 아침 북쪽 지방에 눈이 옵니다", "13a"),
        ("कल सुबह उत्तर में बारिश होगी", "कल सुबह उत्तर में धूप होगी", "13a"),
        ("завтра утром на севере будет дождь", "завтра утром на севере будет снег", "13a"),
        ("the sign for rain is written 雨 here", "the sign for rain is written 雪 here", "13a"),
    ],
)
def test_a_near_miss_gets_part_marks_in_any_script(reference, output, tokeniser):
    result = score([output], [reference], intervals=False)
    assert f"tok:{tokeniser}|" in result["signatures"]["bleu4"]
    assert all(50 < result[key] < 100 for key in ("bleu4", "rouge_l", "meteor"))
    assert 0 < result["wer"] < 40


def test_only_yin2020_cuts_words_at_umlauts():
    assert score(["schön"], ["schün"])["rouge_l"] == 0
    assert score(["schön"], ["schün"], protocol="yin2020")["rouge_l"] == 100


def test_sentence_chrf_equals_sacrebleu():
    theirs = [sacrebleu.sentence_chrf(out, [text]).score / 100 for out, text in zip(OUTPUTS, REFERENCES, strict=True)]
    assert sentence_chrf(OUTPUTS, REFERENCES) == pytest.approx(theirs)


def test_wordnet_adds_synonyms_and_irregular_forms(tmp_path):
    for part in ("noun", "verb", "adj", "adv"):
        (tmp_path / f"{part}.exc").write_text("went walk\n" * (part == "verb"))
        (tmp_path / f"data.{part}").write_text(
            "  1 terms\n" + "01 06 n 02 car 0 auto 0 000 | a ride\n" * (part == "noun")
        )
    for protocol in ("standard", "yin2020"):
        assert score(["cars"], ["auto"], protocol=protocol)["meteor"] == 0
        assert score(["cars"], ["auto"], protocol=protocol, wordnet=tmp_path)["meteor"] == pytest.approx(50)
    assert score(["walk"], ["went"], protocol="yin2020", wordnet=tmp_path)["rouge_l"] == 100


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((["a"], ["a", "b"]), {}, "1 hypotheses but 2 references"),
        ((["a"], [["a"], ["a", "b"]]), {}, r"differ in length \(1, 2\)"),
        (([], []), {}, "references are empty"),
        (("a", ["a"]), {}, "list of strings"),
        ((["a"], "a"), {}, "list of strings"),
        (([None], ["a"]), {}, "list of strings"),
        ((["a"], ["a"]), {"metrics": ["blue"]}, "no metric 'blue'.*bleu4"),
        ((["a"], ["a"]), {"metrics": []}, "no metric"),
        ((["a"], ["a"]), {"protocol": "yin"}, "no protocol 'yin'.*yin2020"),
        ((["a"], ["a"]), {"wordnet": "nowhere"}, "WordNet in nowhere"),
    ],
)
def test_bad_requests(arguments, options, message):
    with pytest.raises(UnglossError, match=message):
        score(*arguments, **options)


def test_bleu_and_chrf_are_silent_and_import_no_other_metric():
    code = (
        "import sys, ungloss; ungloss.score(['a b .'] * 200, ['a b .'] * 200, metrics=['bleu4', 'chrf']);"
        "print({'nltk', 'rapidfuzz', 'jinja2'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("set()\n", "")


def test_command(cli, tmp_path):
    outputs, references, short, empty = (tmp_path / name for name in ("out", "ref", "short", "empty"))
    outputs.write_text("\r\n".join(OUTPUTS), encoding="utf-16", newline="")
    references.write_text("\n".join(REFERENCES) + "\n")
    short.write_text("one\n")
    empty.touch()
    assert json.loads(cli("score", outputs, references, "--json").out) == score(OUTPUTS, REFERENCES)
    shown = cli("score", outputs, references, outputs, "--metrics", "BLEU-4,wer").out
    assert "100.00" in shown and "nrefs:2" in shown and "chrF" not in shown
    unequal = cli("score", outputs, short)
    assert unequal.code == 2 and f"{outputs} has 3 and {short} has 1" in unequal.err
    assert f"{empty} is empty" in cli("score", empty, empty).err


@pytest.mark.parametrize(
    ("name", "language", "published"),
    [
        ("phoenix14t/dev", "de", [13.01, 6.23, 3.03, 1.71, 24.23, 13.69]),
        ("phoenix14t/test", "de", [11.88, 5.05, 2.41, 1.36, 22.81, 12.12]),
        ("aslg-pc12/dev", "en", [54.60, 39.67, 28.92, 21.16, 76.11, 61.25]),
        ("aslg-pc12/test", "en", [54.19, 39.26, 28.44, 20.63, 75.59, 61.65]),
    ],
)
def test_published_raw_data_rows(data, name, language, published):
    result = score(*(read_lines(data / f"{name}.{side}") for side in ("gloss", language)), protocol="yin2020")
    ours = [result[key] for key in ("bleu1", "bleu2", "bleu3", "bleu4", "rouge_l", "meteor")]
    assert ours[:4] == pytest.approx(published[:4], abs=0.005)
    assert ours[4:] == pytest.approx(published[4:], abs=1.1 if language == "en" else 0.05)


@pytest.mark.skipif(not DEBIAN_WORDNET.is_dir(), reason="needs Debian's wordnet-base")
def test_published_english_row_is_exact_with_wordnet(data):
    files = (read_lines(data / f"aslg-pc12/test.{side}") for side in ("gloss", "en"))
    result = score(*files, metrics="rouge_l,meteor", protocol="yin2020", wordnet=DEBIAN_WORDNET)
    assert [result["rouge_l"], result["meteor"]] == pytest.approx([75.59, 61.65], abs=0.005)


@pytest.mark.parametrize(("split", "published"), [("dev", 19.56), ("test", 20.99)])
def test_published_wer(data, split, published):
    files = (read_lines(data / corpus / f"{split}.gloss") for corpus in ("phoenix14t-stmc", "phoenix14t"))
    assert score(*files, metrics=["wer"], protocol="yin2020")["wer"] == pytest.approx(published, abs=0.005)


def test_the_command_gives_meteor_without_scipy(tmp_path):
    (file := tmp_path / "lines.txt").write_text("it rains\n")
    script = "import sys; from ungloss.cli import main; main(); print({'nltk', 'scipy', 'sklearn'} & {*sys.modules})"
    shown = subprocess.run([sys.executable, "-c", script, "score", file, file], capture_output=True, text=True).stdout
    assert "METEOR" in shown and shown.endswith("{'nltk'}\n")
