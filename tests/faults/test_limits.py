"""Input just past each stated limit is refused, within a cap on memory and on processor time."""

import re
import zipfile
from pathlib import Path

import av
import httpx
import numpy as np
import pytest

from ungloss.config import MAX_BEAM, MAX_GLOSSES, MAX_TOKENS
from ungloss.corpus.elan.document import MAX_ELAN_BYTES
from ungloss.corpus.lines import MAX_FILE_BYTES, MAX_LINE_CHARACTERS
from ungloss.corpus.tables.table import MAX_CELLS, MAX_COLUMNS
from ungloss.corpus.tables.workbook import MAX_UNPACKED_BYTES
from ungloss.media.groups import MAX_POINTS
from ungloss.media.recording import MAX_CLIP_SECONDS, MAX_RATE
from ungloss.media.video import MAX_SIDE
from ungloss.server import limits

CAPS = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (800 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
"""


def sparse(size):
    def write(path):
        with path.open("wb") as file:
            file.truncate(size)

    return write


def text(content):
    return lambda path: path.write_text(content(), encoding="utf-8")


def packed(path):
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        book.open("xl/sheet.xml", "w") as sheet,
    ):
        for _ in range(MAX_UNPACKED_BYTES // 10**6 + 1):
            sheet.write(bytes(10**6))


def wide(columns, rows):
    return text(lambda: "gloss,text" + ",x" * (columns - 2) + "\n" + ("A,a" + "," * (columns - 2) + "\n") * rows)


def video(width, seconds):
    def write(path):
        with av.open(path, "w") as container:
            stream = container.add_stream("ffv1", rate=1, width=width, height=16)
            for time in seconds:
                frame = av.VideoFrame.from_ndarray(np.zeros((16, width, 3), np.uint8), "rgb24")
                frame.pts = time
                container.mux(stream.encode(frame))
            container.mux(stream.encode())

    return write


def points(count):
    return lambda path: np.save(path, np.ones((2, count, 2), np.float32))


def long_clip(path):
    np.save(path.with_suffix(".npy"), np.ones(((MAX_CLIP_SECONDS + 1) * 25, 5, 2), np.float32))
    path.write_text("media\tgloss\na.npy\tREGEN\n")


RECOGNISER = Path(__file__).parents[1] / "stored" / "1" / "pose"
RECOGNISE, POSE = ["recognize", "-m", RECOGNISER], ["pose", "-o", "out.pose"]
TRANSLATE = ["translate", "-m", "dgs-weather", "--threads", 1, "-i"]
CASES = {
    "glosses": (TRANSLATE, "a.txt", text(lambda: "A " * (MAX_GLOSSES + 1)), f"{MAX_GLOSSES} glosses"),
    "subwords": (TRANSLATE, "a.txt", text(lambda: "Q-" * MAX_TOKENS), f"{MAX_TOKENS:,} subwords"),
    "beam": (["translate", "--beam", MAX_BEAM + 1, *TRANSLATE[1:]], "a.txt", text(lambda: "A"), f"to {MAX_BEAM}"),
    "line": (TRANSLATE, "a.txt", text(lambda: "A" * (MAX_LINE_CHARACTERS + 1)), f"{MAX_LINE_CHARACTERS:,} characters"),
    "file": (["check"], "a.tsv", sparse(MAX_FILE_BYTES + 1), f"{MAX_FILE_BYTES // 10**6} MB"),
    "ELAN file": (["check"], "a.eaf", sparse(MAX_ELAN_BYTES + 1), f"{MAX_ELAN_BYTES // 10**6} MB"),
    "workbook": (["check"], "a.xlsx", packed, f"{MAX_UNPACKED_BYTES // 10**6} MB"),
    "columns": (["check"], "a.csv", wide(MAX_COLUMNS + 1, 2), f"{MAX_COLUMNS:,} columns"),
    "cells": (["check"], "a.csv", wide(MAX_COLUMNS, MAX_CELLS // MAX_COLUMNS + 1), "cells"),
    "frame size": (POSE, "a.mkv", video(MAX_SIDE + 2, [0]), f"{MAX_SIDE} pixels"),
    "points": (RECOGNISE, "a.npy", points(MAX_POINTS + 1), f"{MAX_POINTS:,}"),
    "frame rate": ([*RECOGNISE, "--fps", MAX_RATE + 1], "a.npy", points(5), f"to {MAX_RATE}"),
    "clip": (RECOGNISE, "a.tsv", long_clip, f"{MAX_CLIP_SECONDS} seconds"),
    "gap": (POSE, "a.mkv", video(16, [0, 601]), "10 minutes"),
}


@pytest.mark.parametrize("case", CASES)
def test_input_past_a_limit_is_refused_with_the_limit(start, tmp_path, case):
    arguments, name, write, limit = CASES[case]
    write(tmp_path / name)
    process = start(*arguments, tmp_path / name, before=CAPS, cwd=tmp_path)
    message = process.stderr.read()
    assert process.wait() == 2 and limit in message, message


def test_the_server_refuses_requests_past_its_limits_and_goes_on(start, tmp_path):
    def stream(size):  # Of no declared length, so that the server has to count.
        yield from [bytes(10**6)] * (size // 10**6 + 1)

    server = start("serve", "-m", "dgs-weather", "--recognizer", RECOGNISER, "--threads", 1, "--port", 0, before=CAPS)
    lines = {"model": "dgs-weather", "glosses": ["REGEN"]}
    with httpx.Client(base_url=re.search(r"http://\S+", server.stderr.readline())[0], trust_env=False) as client:
        for path, request, status, limit in [
            ("translate", {"content": stream(limits.BODY_BYTES)}, 413, "1 MB"),
            ("translate", {"json": lines | {"glosses": ["A"] * (limits.LINES + 1)}}, 422, "1000"),
            ("files", {"content": stream(limits.FILE_BYTES)}, 413, "20 MB"),
            ("files", {"content": b"REGEN\n" * (limits.FILE_SENTENCES + 1)}, 422, "10,000"),
            ("videos", {"content": stream(limits.VIDEO_BYTES)}, 413, "500 MB"),
        ]:
            answer = client.post(f"/v1/{path}?model=dgs-weather&name=a.txt", timeout=120, **request)
            assert answer.status_code == status and limit in answer.json()["detail"], answer.text
        assert client.post("/v1/translate", json=lines).json()["translations"][0]["text"]
