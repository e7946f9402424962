import base64
import io
import tempfile

import openpyxl
import pytest

import ungloss
from ungloss import progress
from ungloss.media.opening import open_media
from ungloss.server import limits

ELAN = b"""<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT AUTHOR="" DATE="2020-01-01T00:00:00Z" FORMAT="3.0" VERSION="3.0">
<HEADER TIME_UNITS="milliseconds"/>
<TIME_ORDER><TIME_SLOT TIME_SLOT_ID="ts1" TIME_VALUE="0"/><TIME_SLOT TIME_SLOT_ID="ts2" TIME_VALUE="900"/></TIME_ORDER>
<TIER LINGUISTIC_TYPE_REF="plain" TIER_ID="Gloss"><ANNOTATION>
<ALIGNABLE_ANNOTATION ANNOTATION_ID="a1" TIME_SLOT_REF1="ts1" TIME_SLOT_REF2="ts2">
<ANNOTATION_VALUE>REGEN</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<LINGUISTIC_TYPE LINGUISTIC_TYPE_ID="plain" TIME_ALIGNABLE="true"/></ANNOTATION_DOCUMENT>"""


@pytest.fixture(autouse=True)
def uploads_are_deleted(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("uploads")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield
    assert list(folder.glob("ungloss-*")) == []


def send(client, name, content, route="files", **options):
    return client.post(f"/v1/{route}", params={"model": "dgs-weather", "name": name, **options}, content=content)


@pytest.mark.parametrize(
    ("name", "content", "options", "output"),
    [
        ("a.txt", b"MORGEN REGEN\n\nSONNE\n", {}, "a-translated.txt"),
        ("a.txt", b"MORGEN/REGEN\n", {"gloss_separator": "/"}, "a-translated.txt"),
        ("a.csv", b"id,gloss\n=1+1,MORGEN REGEN\n", {}, "a-translated.csv"),
        ("a.tsv", b"left\tright\nREGEN\tSONNE\n", {"gloss": "right"}, "a-translated.tsv"),
        ("a.jsonl", b'{"gloss": "REGEN"}\n', {}, "a-translated.jsonl"),
        ("talk.xml", ELAN, {"pause": 2}, "talk-translated.eaf"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_comes_back_as_translate_file_writes_it(client, model, tmp_path, name, content, options, output):
    (tmp_path / name).write_bytes(content)
    ungloss.translate_file(model, tmp_path / name, tmp_path / output, **options)
    answer = send(client, name, content, **options).json()
    assert (answer["name"], base64.b64decode(answer["content"])) == (output, (tmp_path / output).read_bytes())


def test_a_workbook_stays_one_and_any_file_can_become_a_table(client, model):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in (["id", "gloss"], [1, "MORGEN REGEN"]):
        book.active.append(row)
    book.save(saved)
    content = base64.b64decode(send(client, "a.xlsx", saved.getvalue(), tidy=True).json()["content"])
    assert (
        openpyxl.load_workbook(io.BytesIO(content)).active["C2"].value
        == model.translate("MORGEN REGEN", tidy=True).text
    )
    answer = send(client, "a.txt", b"REGEN\n\n=SONNE\n", table=True).json()
    table = base64.b64decode(answer["content"]).decode("utf-8-sig")
    assert answer["sentences"] == 2 and table.startswith("gloss,machine_translation,confidence") and "'=SONNE" in table


def test_notes_go_to_the_user_and_not_to_the_log(client, capfd):
    answer = send(client, "private.txt", b"REGEN\n" + b"QUUX\n" * 3).json()
    assert any(note.startswith("private.txt, line 2: unknown gloss QUUX") for note in answer["notes"])
    assert capfd.readouterr() == ("", "")


def test_progress_is_silent_while_notes_are_collected(capfd, monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_PLAIN_LINES", 0)
    with progress.collected_notes() as notes, progress.Progress("private.mp4", 2, "frame") as bar:
        bar.advance()
        progress.note("kept")
    progress.note("shown")
    assert notes == ["kept"] and capfd.readouterr().err == "shown\n"


@pytest.mark.parametrize(
    ("name", "returned"),
    [
        ("../../x.txt", "x-translated.txt"),
        ("C:\\talks\\x.txt", "x-translated.txt"),
        ("a\r\nX-Added: 1\0\u202e.html", "aX-Added: 1-translated.txt"),
        ("..", "file-translated.txt"),
        ("מזג." + "א" * 200, "מזג-translated.txt"),
    ],
    ids=range(5),
)
def test_a_files_name_is_only_text(client, name, returned):
    response = send(client, name, b"REGEN\n")
    assert response.json()["name"] == returned and "x-added" not in response.headers


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"", "a.txt is empty"),
        ("a.png", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not text"),
        ("a.eaf", ELAN[:200], "not well-formed"),
        ("a.xlsx", b"PK\x03\x04 and no more", "damaged"),
        ("a.csv", b"one,two\nx y,y z\nz z,y y\n", "--gloss"),
        ("a.txt", b"REGEN\n" + b"A " * 300, "a.txt, line 2"),
    ],
    ids=range(6),
)
def test_a_bad_file_is_refused_under_its_own_name(client, name, content, cause):
    response = send(client, name, content)
    detail = response.json()["detail"]
    assert response.status_code == 422 and cause in detail and detail.startswith(name) and "upload" not in detail


def test_too_much_is_refused_before_any_translating(start, model, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 100_000)
    monkeypatch.setattr(type(model), "translate", None)
    client = start()
    assert send(client, "a.txt", b"A" * 100_001).status_code == 413
    assert "10,000 lines" in send(client, "a.txt", b"A\n" * (limits.FILE_SENTENCES + 1)).json()["detail"]


def test_a_video_gives_subtitles_if_there_is_a_recogniser(client, start, recognizer):
    assert "--recognizer" in send(client, "a.mp4", b"frames", "videos").json()["detail"]
    watching = start(recognizer=recognizer)
    assert watching.get("/v1/models").json()["recognizer"] == "stand-in"
    answer = send(watching, "a.MP4", b"frames", "videos").json()
    assert answer["subtitles"] == list(map(vars, recognizer.subtitles))
    unknown, doubt = answer["notes"]
    assert unknown.startswith("00:00:00.500: unknown gloss QUUX") and "low confidence" in doubt
    ((model_name, path, content),) = recognizer.seen
    assert (model_name, path.suffix, content, path.exists()) == ("dgs-weather", ".mp4", b"frames", False)


def test_what_is_not_a_video_is_refused_under_its_own_name(start, recognizer, monkeypatch):
    monkeypatch.setattr("ungloss.inference.recognition.video.translate_video", lambda *given: open_media(given[2], 25))
    response = send(start(recognizer=recognizer), "a.mp4", b"\x89PNG\r\n\x1a\n and no more", "videos")
    assert response.status_code == 422 and "a.mp4" in response.json()["detail"] and "upload" not in response.text
