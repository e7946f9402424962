import json
import math
from types import SimpleNamespace

import lxml.html
import numpy as np
import pytest

from ungloss import UnglossError, evaluate, read_corpus, score
from ungloss.analysis import report
from ungloss.analysis.breakdown import spearman
from ungloss.errors import LineError
from ungloss.text.cleanup import Cleanup

MARKUP = '<script>alert("x")</script> & <img src=x> {{ 7 * 7 }}'
# Glosses: the reference, the output, the confidence, and the model's score for the reference. An output scores -1.
CASES = {
    "CAT SLEEP": ("the cat sleeps on the mat", "the cat sleeps on the mat", 0.9, -1),
    "DOG BARK LOUD": ("the dogs bark very loudly", "the dog bark very loudly", 0.7, -0.5),
    "BIRD FLY": ("a bird flies south", "a bird goes", 0.4, -3),
    "<B>ODD</B>": (MARKUP, "", 0.0, -math.inf),
}


class TableModel:
    name = "<i>table</i>"
    tokenizer = SimpleNamespace(cleanup=Cleanup())

    def __init__(self, **read_options):
        self.read_options = read_options

    def translate(self, lines, beam=None):
        if "LONG" in lines:
            raise LineError(lines.index("LONG"), "too long.")
        rows = [CASES.get(line, ("", line, 0.5, 0)) for line in lines]
        return [
            SimpleNamespace(text=row[1], confidence=row[2], unknown_glosses=[] if row[1] else ["<U>"]) for row in rows
        ]

    def score(self, lines, texts):
        return [CASES[line][3] if text == CASES[line][0] else -1 for line, text in zip(lines, texts, strict=True)]


def write_split(folder, split, pairs):
    folder.mkdir(exist_ok=True)
    for suffix, lines in zip(("gloss", "en"), zip(*pairs, strict=True), strict=True):
        (folder / f"{split}.{suffix}").write_text("\n".join(lines), encoding="utf-8")
    return folder


@pytest.fixture
def corpus(tmp_path):
    pairs = [(gloss, row[0]) for gloss, row in CASES.items()]
    write_split(tmp_path / "corpus", "train", [pairs[0], ("BIRD FLY", "birds are flying")])
    write_split(tmp_path / "corpus", "dev", pairs[1:3])
    return write_split(tmp_path / "corpus", "test", pairs)


def test_scores_and_their_breakdown(corpus):
    references, outputs = ([row[side] for row in CASES.values()] for side in (0, 1))
    result = evaluate(TableModel(), corpus)
    assert result.items() >= score(outputs, references).items()
    assert (result["split"], result["seen"]["sentences"], result["unseen"]["sentences"]) == ("test", 1, 3)
    assert result["unseen"]["chrf"] == score(outputs[1:], references[1:])["chrf"]
    assert result["baseline"]["chrf"] == score(list(CASES), references, lowercase=True)["chrf"]
    assert [(group["longest"], group["sentences"]) for group in result["by_length"]] == [(1, 1), (2, 2), (3, 1)]
    assert result["confidence"]["spearman"] == pytest.approx(1)
    assert result["confidence"]["mean_confidence"] == pytest.approx(0.5)


def test_spearman_with_ties():
    assert spearman(np.array([1.0, 2, 2, 9]), np.array([1.0, 3, 2, 4])) == pytest.approx(math.sqrt(0.9))
    assert spearman(np.array([1.0, 1]), np.array([1.0, 2])) is None


def test_without_a_test_set_the_set_aside_dev_set_is_used(tmp_path, capsys):
    corpus = write_split(tmp_path / "corpus", "train", [(f"SIGN{n}", f"word {n}") for n in range(100)])
    result = evaluate(TableModel(), corpus, metrics=["chrf"], save_references=tmp_path / "ref")
    assert (result["split"], result["dev_set_aside"], result["seen"]) == ("dev", True, None)
    assert (tmp_path / "ref").read_text().splitlines() == [example.text for example in read_corpus(corpus).dev]
    assert "no test set" in capsys.readouterr().err
    assert evaluate(TableModel(), corpus, metrics=["chrf"], split="all")["sentences"] == 100


def test_dev_is_set_aside_as_in_training(tmp_path):
    table = tmp_path / "corpus.tsv"
    table.write_text("gloss\ttext\tsigner\n" + "".join(f"SIGN{n}\tword {n}\ts{n % 7}\n" for n in range(140)))
    evaluate(TableModel(split_by="signer"), table, metrics=["chrf"], save_references=tmp_path / "ref")
    expected = [example.text for example in read_corpus(table, split_by="signer").dev]
    assert (tmp_path / "ref").read_text().splitlines() == expected


def test_a_set_aside_dev_set_is_scored_only_if_read_as_in_training(tmp_path):
    table, model = tmp_path / "corpus.tsv", TableModel(gloss_separator="/", split_by="sentence")
    table.write_text("gloss\ttext\n" + "".join(f"A/SIGN{n}\tword {n}\n" for n in range(100)))
    for options in ({}, {"gloss_separator": "/", "text": "gloss", "gloss": "text"}):
        with pytest.raises(UnglossError, match="with --gloss-separator / --split-by sentence alone"):
            evaluate(model, table, metrics=["chrf"], **options)
    assert evaluate(model, table, metrics=["chrf"], gloss_separator="/")["sentences"] == 10
    held_out = evaluate(model, table, metrics=["chrf"], split="all")
    assert (held_out["sentences"], held_out["seen"]) == (100, None)


def test_where_case_is_ignored_a_capital_puts_no_reference_out_of_reach(tmp_path):
    corpus = write_split(tmp_path / "corpus", "test", [("MORGEN NORD REGEN", "Morgen schneit es im Norden .")])
    for lowercase in (False, True):
        result = evaluate("dgs-weather", corpus, metrics=["chrf"], lowercase=lowercase, report=tmp_path / "a.html")
        assert result["causes"]["out_of_reach"] == (not lowercase)


def test_report(corpus, tmp_path):
    result = evaluate(TableModel(), corpus, report=tmp_path / "report.html")
    assert result["causes"] == {"correct": 1, "search_error": 1, "model_error": 1, "out_of_reach": 1}
    assert result["errors"]["inflection"]["commonest"] == [{"reference": "dogs", "output": "dog", "count": 1}]
    page = lxml.html.parse(tmp_path / "report.html")
    assert page.xpath("//article//*[@class='id']/text()") == ["test-4", "test-3", "test-2", "test-1"]
    assert page.xpath("//article//mark[@class='inflection']/text()") == ["dogs", "dog"]
    assert not page.xpath("//script | //link | //*[@src] | //a[not(starts-with(@href, '#'))] | //h1//i | //dd//b | //u")
    assert MARKUP in page.getroot().text_content()


def test_report_lists_a_bounded_number_of_sentences(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "MAX_SENTENCES_SHOWN", 2)
    evaluate(TableModel(), corpus, metrics=["wer"], report=tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.count("<article") == 2 and "worst 2 of 4" in page


def test_one_sentence_and_no_training_split(tmp_path):
    corpus = write_split(tmp_path / "corpus", "test", [("CAT SLEEP", CASES["CAT SLEEP"][0])])
    result = evaluate(TableModel(), corpus, report=tmp_path / "report.html")
    assert (result["seen"], result["unseen"], result["confidence"]["spearman"]) == (None, None, None)
    assert json.loads(json.dumps(result, allow_nan=False))["bleu4"] == 100
    with pytest.raises(UnglossError, match=r"no dev set.*--split test"):
        evaluate(TableModel(), corpus, split="dev")


def test_outputs_never_replace_inputs_or_each_other(corpus, tmp_path):
    before = (corpus / "test.en").read_bytes()
    for option in ("output", "report", "save_references"):
        with pytest.raises(UnglossError, match="also the input"):
            evaluate(TableModel(), corpus, **{option: corpus / "test.en"})
    assert (corpus / "test.en").read_bytes() == before
    with pytest.raises(UnglossError, match="two different outputs"):
        evaluate(TableModel(), corpus, output=tmp_path / "same", report=tmp_path / "same")
    with pytest.raises(UnglossError, match="Standard output is for the scores"):
        evaluate(TableModel(), corpus, output="/dev/stdout")
    for name in ("clip.pose", "talk.EAF"):
        (tmp_path / name).write_text("kept")
        with pytest.raises(UnglossError, match="would be destroyed"):
            evaluate(TableModel(), corpus, output=tmp_path / name)


def test_an_over_long_line_is_named_and_nothing_is_written(tmp_path):
    corpus = write_split(tmp_path / "corpus", "test", [("FINE", "fine")] * 600 + [("LONG", "long")])
    with pytest.raises(UnglossError, match="test-601: too long"):
        evaluate(TableModel(), corpus, output=tmp_path / "out")
    assert list(tmp_path.iterdir()) == [corpus]


def test_command(cli, corpus, tmp_path, monkeypatch):
    monkeypatch.setattr("ungloss.inference.loading.load", lambda model, threads: TableModel())
    shown = cli("evaluate", "-m", "table", corpus, "-o", tmp_path / "out")
    assert "on test, 4 sentences" in shown.out and "3 not in train" in shown.out
    assert (tmp_path / "out").read_text().splitlines() == [row[1] for row in CASES.values()]
    printed = json.loads(cli("evaluate", "-m", "table", corpus, "--split", "valid", "--json").out)
    assert printed == evaluate(TableModel(), corpus, split="dev")
    assert "no split 'tset'" in cli("evaluate", "-m", "table", corpus, "--split", "tset").err
