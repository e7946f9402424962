"""Coverage-guided fuzzing of the readers, which may refuse anything but must never crash. It is not part of the tests.

    pip install atheris
    python tests/faults/fuzz_readers.py -max_total_time=120

An input's first byte chooses the reader. Keep each finding as a small test.
"""

import contextlib
import io
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

import atheris
import numpy as np
import openpyxl

with atheris.instrument_imports(include=["ungloss"]):
    import ungloss
    from ungloss.corpus.elan import examples  # noqa: F401 (these load on first use, which would be too late)
    from ungloss.corpus.reader import read_corpus
    from ungloss.corpus.tables import delimited, jsonl, workbook  # noqa: F401
    from ungloss.inference.loading import BUNDLED, load
    from ungloss.media.opening import open_media
    from ungloss.training.settings import requested_values, with_values
    from ungloss.training.sweep_spec import read_sweep
    from ungloss.training.thesaurus import read_synonyms

FOLDER = Path(tempfile.mkdtemp())
SHEET = "xl/worksheets/sheet1.xml"
TABLE = 'Title\n\nid;gloss;text;split;start\n1;"SÜD A";a b.;train;0.5\n2;B;"b\nc";dev;1\n'
ELAN = """<ANNOTATION_DOCUMENT><HEADER><MEDIA_DESCRIPTOR MEDIA_URL="a.mp4" TIME_ORIGIN="5"/></HEADER><TIME_ORDER>
<TIME_SLOT TIME_SLOT_ID="a" TIME_VALUE="0"/><TIME_SLOT TIME_SLOT_ID="b"/><TIME_SLOT TIME_SLOT_ID="c" TIME_VALUE="900"/>
</TIME_ORDER><TIER TIER_ID="gloss"><ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="1" TIME_SLOT_REF1="a"
TIME_SLOT_REF2="c"><ANNOTATION_VALUE>A</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>
<TIER TIER_ID="translation" PARENT_REF="gloss"><ANNOTATION><REF_ANNOTATION ANNOTATION_ID="2" ANNOTATION_REF="1">
<ANNOTATION_VALUE>a</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER></ANNOTATION_DOCUMENT>"""


def workbook_parts():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["gloss", "text"], ["A", "a"], [1, "=A1"]):
        book.active.append(row)
    book.save(file)
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def read_sheet(path):
    with zipfile.ZipFile(FOLDER / "book.xlsx", "w") as archive:
        for name, content in (PARTS | {SHEET: path.read_bytes()}).items():
            archive.writestr(name, content)
    read_corpus(FOLDER / "book.xlsx")


def read_points(path):
    recording = open_media(path, 25)
    next(recording.chunks(recording.groups, 25), None)


def array_bytes():
    np.save(file := io.BytesIO(), np.ones((3, 2, 2), np.float32))
    return file.getvalue()


def pose_bytes():
    from pose_format import Pose
    from pose_format.numpy import NumPyPoseBody
    from pose_format.pose_header import PoseHeader, PoseHeaderComponent, PoseHeaderDimensions

    header = PoseHeader(0.2, PoseHeaderDimensions(9, 9), [PoseHeaderComponent("HAND", ["A", "B"], [], [], "XYC")])
    Pose(header, NumPyPoseBody(25, np.ones((3, 1, 2, 2), np.float32), np.ones((3, 1, 2)))).write(file := io.BytesIO())
    return file.getvalue()


PARTS = workbook_parts()
MODEL = shutil.copytree(BUNDLED / "dgs-weather", FOLDER / "model")
READERS = [
    ("a.csv", read_corpus, TABLE.encode()),
    ("a.tsv", read_corpus, TABLE.replace(";", "\t").encode("utf-16")),
    ("a.jsonl", read_corpus, b'{"gloss": ["A", 1], "text": "a", "start": 1e3}\n{"gloss": "B", "text": null}\n'),
    ("a.eaf", read_corpus, ELAN.encode()),
    ("sheet.xml", read_sheet, PARTS[SHEET]),
    ("a.npy", read_points, array_bytes()),
    ("a.pose", read_points, pose_bytes()),
    ("a.dat", lambda path: read_synonyms(path, {"a", "b"}), b"UTF-8\na|1\n(noun)|b|c (generic term)\n"),
    (
        "a.toml",
        lambda path: with_values(ungloss.config.Settings(), requested_values(None, path, None)),
        b'preset = "best"\n[training]\nsteps = 5\n',
    ),
    ("sweep.toml", read_sweep, b'corpus = "a"\nseeds = [1]\n[variants.a]\ngrid.search.beam = [1, 2]\n'),
    (
        "model/model.json",
        lambda _: load(MODEL, threads=1).translate("MORGEN REGEN"),
        (MODEL / "model.json").read_bytes(),
    ),
]


def read(content):
    if content:
        name, reader, _ = READERS[content[0] % len(READERS)]
        (FOLDER / name).write_bytes(content[1:])
        with contextlib.suppress(ungloss.UnglossError), contextlib.redirect_stderr(io.StringIO()):
            reader(FOLDER / name)


if __name__ == "__main__":
    (seeds := FOLDER / "seeds").mkdir()
    for number, (_, _, seed) in enumerate(READERS):
        (seeds / str(number)).write_bytes(bytes([number]) + seed)
    atheris.Setup([*sys.argv, str(seeds)], read)
    atheris.Fuzz()
