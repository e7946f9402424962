"""Translating lines, tables and ELAN files."""

import io
import json
import sys
from types import SimpleNamespace

import openpyxl
import pytest
from lxml import etree

from ungloss import UnglossError, translate_file
from ungloss.corpus.elan.document import read_document

TALK = {
    ("Gloss S1", "Ada"): [(100, 400, "RAIN"), (2100, 2400, "ODD")],
    ("Translation S1", "Ada"): [(0, 1000, "A person's work"), (1000, 2000, ""), (2000, 3000, "")],
    ("Gloss S2", "Ben"): [(200, 500, "SUN")],
}


def tiers(path):
    return {t.name: [(a.start, a.end, a.value) for a in t.annotations] for t in read_document(path).tiers}


def test_lines_from_a_file_and_from_standard_input(model, write, tmp_path, monkeypatch, capsys):
    translate_file(model, write("in.txt", "A,B\r\n\r\nGLOSS\u2028C", "utf-16"), tmp_path / "out.txt")
    assert (tmp_path / "out.txt").read_bytes() == b"a,b\n\ngloss c\n"
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(b"ODD/GO HOME\n")))
    translate_file(model, None, gloss_separator="/")
    out, err = capsys.readouterr()
    assert out == "odd go_home\n"
    assert "line 1" in err


def test_a_failure_names_the_line_and_keeps_the_old_output(model, write):
    source, output = write("in.txt", "A\n" * 5000 + "ENDLESS"), write("out.txt", "old")
    with pytest.raises(UnglossError, match=r"in\.txt, line 5001: too long"):
        translate_file(model, source, output)
    with pytest.raises(UnglossError, match="also the input"):
        translate_file(model, output, output)
    assert output.read_text() == "old"
    assert len(list(output.parent.iterdir())) == 2


def test_a_table_keeps_its_columns_and_earlier_drafts(model, write, tmp_path):
    translate_file(model, write("in.csv", "n;Gloss;text\n-1;=A;mine\n-2;;\n"), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == (
        "n;Gloss;text;machine_translation;confidence\n-1;'=A;mine;'=a;0.9\n-2;;;;\n"
    )
    translate_file(model, tmp_path / "a.csv", tmp_path / "b.tsv")
    header, row, _ = (line.split("\t") for line in (tmp_path / "b.tsv").read_text().splitlines())
    assert header[3:] == ["machine_translation", "confidence", "machine_translation_2", "confidence_2"]
    assert row[1:] == ["=A", "mine", "=a", "0.9", "=a", "0.9"]


def test_json_lines_keep_their_types(model, write, capsys):
    translate_file(model, write("in.jsonl", '{"n": 1, "gloss": ["A", "B"]}'))
    expected = {"n": 1, "gloss": ["A", "B"], "machine_translation": "a b", "confidence": 0.9}
    assert json.loads(capsys.readouterr().out) == expected


def test_a_workbook_keeps_its_title_formulas_and_other_sheets(model, tmp_path):
    book = openpyxl.Workbook()
    for row in (["Title"], ["n", "gloss"], [1, "+A", "=A3*2"]):
        book.active.append(row)
    book.create_sheet("Notes")["A1"] = "kept"
    book.save(tmp_path / "in.xlsx")
    translate_file(model, tmp_path / "in.xlsx", tmp_path / "out.xlsx")
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert [cell.value for cell in book.active[3]] == [1, "+A", "=A3*2", "+a", 0.9]
    assert (book.active["A1"].value, book["Notes"]["A1"].value) == ("Title", "kept")


def test_elan_gains_one_tier_for_each_signer(model, eaf, tmp_path):
    source, output = eaf(TALK), tmp_path / "out.eaf"
    translate_file(model, source, output)
    assert tiers(output) == tiers(source) | {
        "Machine translation (Ada)": [(0, 1000, "rain"), (1000, 2000, ""), (2000, 3000, "[?] odd")],
        "Machine translation (Ben)": [(200, 500, "sun")],
    }
    assert "<!-- kept -->" in output.read_text()
    assert etree.parse(output).findtext("HEADER/PROPERTY") == "94"


def test_drafts_that_someone_corrected_are_never_overwritten(model, eaf, tmp_path):
    source, output = eaf(TALK), tmp_path / "out.eaf"
    translate_file(model, source, output)
    translate_file(model, source, output)
    output.write_text(output.read_text().replace(">rain<", ">It pours.<"))
    with pytest.raises(UnglossError, match="someone's work"):
        translate_file(model, source, output)
    translate_file(model, output, tmp_path / "again.eaf")
    again = tiers(tmp_path / "again.eaf")
    assert again["Machine translation (Ada)"][0][2] == "It pours."
    assert again["Machine translation (Ada) 2"][0][2] == "rain"


def test_elan_without_an_output_gives_a_table(model, eaf, capsys):
    translate_file(model, eaf(TALK))
    assert capsys.readouterr().out.splitlines()[1] == "Ada\t0.0\t1.0\tRAIN\tA person's work\train\t0.9"
    with pytest.raises(UnglossError, match=r"annotation a1 at 00:00\.000: too long"):
        translate_file(model, eaf({"Gloss": [(0, 9, "ENDLESS")]}))


def test_a_folder_goes_to_a_folder_or_not_at_all(model, eaf, write, tmp_path):
    eaf(TALK, "in/day 1/a.eaf")
    blank, broken = eaf({}, "in/blank.eaf"), write("in/z.eaf", "<ANNOTATION_DOCUMENT>")
    with pytest.raises(UnglossError, match=r"z\.eaf"):
        translate_file(model, tmp_path / "in", tmp_path / "out")
    assert not (tmp_path / "out").exists()
    broken.unlink()
    translate_file(model, tmp_path / "in", tmp_path / "out")
    assert "Machine translation (Ben)" in tiers(tmp_path / "out/day 1/a.eaf")
    assert (tmp_path / "out/blank.eaf").read_bytes() == blank.read_bytes()
    with pytest.raises(UnglossError, match="inside"):
        translate_file(model, tmp_path / "in", tmp_path / "in/drafts")


def test_a_folder_can_be_translated_again_once_more_of_it_is_glossed(model, eaf, tmp_path):
    notes = {"Notes": [(0, 9, "to do")]}
    eaf(TALK, "in/a.eaf"), eaf(notes, "in/b.eaf")
    translate_file(model, tmp_path / "in", tmp_path / "out")
    eaf(notes | TALK, "in/b.eaf")
    translate_file(model, tmp_path / "in", tmp_path / "out")
    assert "Machine translation (Ben)" in tiers(tmp_path / "out/b.eaf")


def test_a_line_past_the_limit_stops_a_folder_before_any_file_is_written(model, eaf, tmp_path):
    eaf(TALK, "in/a.eaf"), eaf({"Gloss": [(0, 9, "ENDLESS")]}, "in/b.eaf")
    with pytest.raises(UnglossError, match="too long"):
        translate_file(model, tmp_path / "in", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_marks_of_training_are_read_unasked(model, eaf, tmp_path, capsys):
    def draft(source, **options):
        translate_file(model, source, tmp_path / "out.eaf", **options)
        return tiers(tmp_path / "out.eaf")["Machine translation"][0][2]

    model.read_options = {"marks": ["Head"]}
    glosses = {"Gloss": [(0, 900, "RAIN")]}
    assert draft(eaf(glosses | {"Head": [(0, 900, "shake")]})) == "<head:shake> rain </head>"
    assert draft(eaf(glosses | {"Head": [(0, 900, "shake")]}), marks=[""]) == "rain"
    assert draft(eaf(glosses)) == "rain" and "has no tier 'Head'" in capsys.readouterr().err
    with pytest.raises(UnglossError, match="no tier is called 'Head'"):
        draft(eaf(glosses), marks=["Head"])


def test_an_object_in_json_lines_is_never_replaced(model, write, capsys):
    translate_file(model, write("in.jsonl", '{"gloss": "A", "confidence": {"coder": 0.5}}'))
    assert json.loads(capsys.readouterr().out).items() >= {"confidence": {"coder": 0.5}, "confidence_2": 0.9}.items()


def test_notes_are_capped_on_a_terminal_too_if_the_text_goes_to_a_file(model, write, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    translate_file(model, write("in.txt", "ODD\n" * 100), tmp_path / "out.txt")
    assert capsys.readouterr().err.count("may well be wrong") == 20


def test_no_file_of_a_model_is_written_over(model, write):
    write("m/model.json", '{"checksums": {"lexicon.json": ""}}')
    for name in ("model.json", "lexicon.json", "README.md", "curves.csv"):
        with pytest.raises(UnglossError, match="part of a model"):
            translate_file(model, ["A"], write(f"m/{name}", '"lexicon.json"'))
    translate_file(model, ["A"], own := write("m/mine.txt", "old"))
    assert own.read_text() == "a\n"


def test_real_files_lose_nothing_and_gain_no_schema_error(model, data, tmp_path):
    schemas = [etree.XMLSchema(file=str(file)) for file in (data / "elan/schema").iterdir()]

    def errors(tree):
        return [len(schema.error_log) for schema in schemas if schema.validate(tree) is not None]

    def content(tree):
        kept = (e for e in tree.iter() if e.get("NAME") != "lastUsedAnnotationId")
        return {(e.tag, *e.items(), (e.text or "").strip()) for e in kept}

    translate_file(model, data / "elan", tmp_path)
    for source in (data / "elan").glob("*.eaf"):
        before, after = etree.parse(source), etree.parse(tmp_path / source.name)
        assert errors(after) == errors(before)
        assert content(before) <= content(after)
