import csv
import datetime
import io
import json
import unicodedata
import zipfile

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ungloss import UnglossError, convert
from ungloss.corpus.reader import read_parts
from ungloss.corpus.records import clean_text
from ungloss.corpus.tables import workbook

PAIRS = [
    ("NULL", "Größer als null, sagt er."),
    ("NA", 'Er ruft "Süden"; sie läuft | zurück.'),
    ("007", "Schöne Grüße für später."),
]
ROWS = [("gloss", "text"), *PAIRS]


def pairs(path, notes=None, **options):
    parts = read_parts(path, options, [] if notes is None else notes)
    return [(e.gloss, e.text) for part in parts for e in part.examples]


def delimited(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def save_book(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_separators_and_encodings_whatever_the_extension(write, delimiter, encoding):
    assert pairs(write("a.dat", delimited(ROWS, delimiter), encoding)) == PAIRS


@pytest.mark.parametrize(
    "rows",
    [
        [["Glosses and text, May"], [], *ROWS],
        [["Gloss", ""], ["", ""], *ROWS],
        [ROWS[0], [], PAIRS[0], ["", " "], ROWS[0], *PAIRS[1:]],
        [("Sentence", " ÜBERSETZUNG ", "ID gloss", "gloss notes"), *((1, t, g, "x") for g, t in PAIRS)],
        [[unicodedata.normalize("NFD", cell) for cell in row] for row in ROWS],
    ],
)
def test_untidy_tables(write, tmp_path, rows):
    assert pairs(write("a.csv", delimited(rows))) == PAIRS
    assert pairs(save_book(tmp_path / "book.xlsx", Cover=[["Made in May"]], Data=rows)) == PAIRS


def test_json_lines_with_lists_and_nesting(write):
    lines = [
        {"glosses": ["我", "GO HOME"], "meta": {"text": "我回家\u2028了"}},
        {"glosses": "بيت", "meta": {"text": None}},
    ]
    path = write("a.txt", "\n\n".join(json.dumps(line, ensure_ascii=False) for line in lines))
    assert pairs(path) == [("我 GO_HOME", "我回家 了"), ("بيت", "")]


def test_separator_and_column_numbers(write):
    path = write("a.tsv", "I/GO HOME/\tI go home\nYOU / STAY\tYou stay\n")
    assert pairs(path, gloss="1", text="2", gloss_separator="/") == [
        ("I GO_HOME", "I go home"),
        ("YOU STAY", "You stay"),
    ]


def test_stray_quotation_marks_swallow_no_rows(write):
    assert pairs(write("a.tsv", 'gloss\ttext\nA\t"one\nB\ttwo"\n')) == [("A", '"one'), ("B", 'two"')]
    assert pairs(write("a.csv", 'gloss,text\nA,"one\ntwo"\n')) == [("A", "one two")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("gloss,spanish,english\nA,uno,one", r"--text spanish +uno\n +--text english +one"),
        ("left,right\nA,a", r"--gloss left +A"),
        ("gloss,text,text\nA,a,b", r"--text 2 +a"),
        ("gloss,text\nA,a\nB,b, and c", "line 3 has 3 cells"),
        ('gloss,text\nA,"a\nB,b"\n', "line 2: a quotation mark"),
        ("gloss,text,split\nA,a,tset", "line 2: 'tset' is not a split"),
        ('{"gloss": "A", "text": "a"}\n{"gloss": ', "line 2: not valid JSON"),
        ('{"gloss": "A", "text": "\\ud800"}', "line 1: not valid JSON"),
        ("PK\x03\x04 cut short", "damaged"),
        ("", "is empty"),
    ],
)
def test_bad_tables_name_the_cause(write, content, message):
    with pytest.raises(UnglossError, match=message):
        pairs(write("a.csv", content))


def test_workbook_cells_as_shown(tmp_path):
    book = openpyxl.load_workbook(save_book(tmp_path / "a.xlsx", Data=[ROWS[0], (7, "a"), (True, "b"), (20.0, "c")]))
    book.active["A2"].number_format = "000"
    book.save(tmp_path / "a.xlsx")
    assert pairs(tmp_path / "a.xlsx") == [("007", "a"), ("TRUE", "b"), ("20", "c")]
    with pytest.raises(UnglossError, match=r"sheet Data, row 2: .* a date"):
        pairs(save_book(tmp_path / "b.xlsx", Data=[ROWS[0], (datetime.date(2020, 3, 1), "a")]))


def test_sheets_are_splits_or_need_a_choice(tmp_path):
    parts = read_parts(save_book(tmp_path / "a.xlsx", Train=ROWS, Valid=ROWS), {}, [])
    assert [part.examples[0].split for part in parts] == ["train", "dev"]
    path = save_book(tmp_path / "b.xlsx", Old=ROWS[:2], New=ROWS)
    with pytest.raises(UnglossError, match="--sheet New"):
        pairs(path)
    assert pairs(path, sheet="new") == PAIRS


def test_a_workbook_that_expands_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MAX_UNPACKED_BYTES", 1_000_000)
    path = save_book(tmp_path / "a.xlsx", Data=ROWS)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 2_000_000)
    with pytest.raises(UnglossError, match="limit of 1 MB"):
        pairs(path)


cells = st.text("=+-@'\",;|\t\n 07aü中\x01", min_size=1, max_size=5).map(clean_text).filter(bool)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".xlsx"])
@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=4))
def test_convert_reads_back_unchanged(write, tmp_path, suffix, rows):
    source = write("in.jsonl", "\n".join(json.dumps({"gloss": gloss, "text": text}) for gloss, text in rows))
    assert convert(source, tmp_path / f"out{suffix}") == len(rows)
    assert pairs(tmp_path / f"out{suffix}") == rows


def test_convert_writes_known_columns_and_no_formula(cli, write, tmp_path):
    write("in/clips/1.mp4", b"")
    source = write("in/a.tsv", "speaker\tvideo\tstart\tend\tgloss\ttext\nAda\tclips/1.mp4\t0:01,5\t-1\t=A\t-b\n")
    assert cli("convert", source, "-o", tmp_path / "out.csv").code == 0
    assert (tmp_path / "out.csv").read_text() == "id,gloss,text,signer,media,start\n1,'=A,'-b,Ada,in/clips/1.mp4,1.5\n"
    cli("convert", source, "-o", tmp_path / "out.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "out.xlsx").active["B2"]
    assert (cell.value, cell.data_type) == ("=A", "s")
    assert "also the input" in cli("convert", source.parent, "-o", source).err
