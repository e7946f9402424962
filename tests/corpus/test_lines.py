import io
import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ungloss import UnglossError
from ungloss.corpus.lines import read_lines, stream_lines

LINES = ["MORGEN REGEN", "", "SÜD KÜSTE GRÖSSER", "später wärmer, für die Küste"]


class Trickle:
    """A pipe that gives one block for each read."""

    def __init__(self, blocks):
        self.blocks, self.reads = iter(blocks), 0

    def read(self, size):
        self.reads += 1
        return next(self.blocks, b"")


def streamed(stream):
    return [line for chunk in stream_lines(stream, "input") for line in chunk]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize(("line_end", "last"), [("\n", "\n"), ("\r\n", "\r\n"), ("\n", ""), ("\r", "\r")])
def test_ordinary_forms_give_the_same_lines(write, encoding, line_end, last):
    assert read_lines(write("a.txt", line_end.join(LINES) + last, encoding)) == LINES


def test_unusual_breaks_are_spaces_and_accents_are_composed(write):
    assert read_lines(write("a.txt", "A\u2028B\x85C\fD\rE\x1cU\u0308\nF")) == ["A B C D E Ü", "F"]


@given(
    st.lists(st.text(st.characters(categories=["L", "N", "P", "S"]) | st.just(" "), max_size=6), max_size=4),
    st.sampled_from(["utf-8", "utf-16"]),
    st.integers(1, 9),
)
def test_short_unicode_is_exact_however_the_pipe_cuts_it(lines, encoding, size):
    data = "".join(line + "\r\n" for line in lines).encode(encoding)
    blocks = [data[start : start + size] for start in range(0, len(data), size)]
    assert streamed(Trickle(blocks)) == [unicodedata.normalize("NFC", line) for line in lines]


def test_a_line_is_given_before_the_next_is_read():
    pipe = Trickle([b"A\n", "SÜD\n".encode(), b"B\n"])
    assert [(chunk, pipe.reads) for chunk in stream_lines(pipe, "input")] == [(["A"], 1), (["SÜD"], 2), (["B"], 3)]


def test_a_code_page_may_show_only_late_in_a_stream(capsys):
    assert streamed(Trickle([b"A\n" * 9, LINES[3].encode("cp1252")]))[-1] == LINES[3]
    assert "not UTF-8" in capsys.readouterr().err


def test_a_large_input_comes_in_bounded_chunks():
    sizes = [len(chunk) for chunk in stream_lines(io.BytesIO(b"A\n" * 20_000), "input")]
    assert (sum(sizes), max(sizes)) == (20_000, 4096)


@pytest.mark.parametrize("block", [b"A" * 4096, "Ü".encode() * 2048])
def test_an_endless_line_is_refused(block):
    pipe = Trickle(iter(lambda: block if pipe.reads > 1 else b"A\n", None))
    with pytest.raises(UnglossError, match=r"input, line 2: .* 100,000 characters"):
        streamed(pipe)
    assert pipe.reads < 200


def test_bytes_that_are_not_text_are_refused_with_their_line():
    with pytest.raises(UnglossError, match="line 3"):
        streamed(Trickle(["Ü\nA\n".encode(), b"\xff\xfe\xfd\n"]))


def test_importing_loads_no_heavy_reader():
    code = (
        "import sys, ungloss.corpus.lines, ungloss.cli.corpus_options, ungloss.inference.documents; print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"lxml", "openpyxl", "chardet", "tqdm"}.intersection(loaded)
