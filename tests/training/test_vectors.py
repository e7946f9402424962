import gzip

import pytest
import torch

from ungloss import UnglossError
from ungloss.text.tokenizer import SPECIALS
from ungloss.training.vectors import initialise_from_vectors

ROWS = "<unk> 9 9 9\nRain 0 0 2\nrain 2 0 0\n. . . 1 1 1\nSNOW 0 2 0\nSnow 0 0 2\n"


def filled(tmp_path, content, pieces=("rain", "snow", "fog", "."), width=3, name="vectors.txt"):
    file = tmp_path / name
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    weight = torch.nn.Parameter(torch.full((len(SPECIALS) + len(pieces), width), 0.5))
    coverage = initialise_from_vectors(weight, [*SPECIALS, *pieces], str(file), "text")
    assert (weight[: len(SPECIALS)] == 0.5).all()
    return weight.detach()[len(SPECIALS) :], coverage


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (ROWS, "glove.txt"),
        ("2000000 3\n" + ROWS.replace("\n", " \n"), "fasttext.vec"),
        ("\ufeff1 3\r\n" + ROWS.replace(" ", "\t").replace("\n", "\r\n\r\n"), "windows.txt"),
        (gzip.compress(ROWS.encode(), mtime=0), "glove.txt.gz"),
    ],
)
def test_matching_rows_are_filled_at_the_scale_of_the_table(tmp_path, capsys, content, name):
    weight, coverage = filled(tmp_path, content, name=name)
    torch.testing.assert_close(weight[:2], torch.eye(3)[:2] * 0.75**0.5)
    assert (weight[2:] == 0.5).all()
    assert coverage == 0.5
    assert "2 of 4 text tokens (50.00%)" in capsys.readouterr().err


def test_only_subwords_that_start_a_word_match(tmp_path):
    weight, coverage = filled(tmp_path, ROWS, ["▁rain", "snow", "▁"])
    assert (weight != 0.5).any(1).tolist() == [True, False, False]
    assert coverage == pytest.approx(1 / 3)


def test_a_file_with_no_match_changes_nothing(tmp_path):
    weight, coverage = filled(tmp_path, ROWS, ["fog"])
    assert coverage == 0
    assert (weight == 0.5).all()


@pytest.mark.parametrize("width", [2, 8])
def test_projection_repeats_and_leaves_the_random_state_alone(tmp_path, width):
    state = torch.get_rng_state()
    weight = filled(tmp_path, ROWS, width=width)[0]
    assert torch.equal(state, torch.get_rng_state())
    assert torch.equal(weight, filled(tmp_path, ROWS, width=width)[0])
    assert float(weight[:2].square().mean()) == pytest.approx(0.25)


def test_projection_into_a_wider_table_keeps_angles(tmp_path):
    weight = filled(tmp_path, "rain 1 0 0\nsnow 1 1 0\n", width=8)[0]
    assert float(torch.cosine_similarity(weight[0], weight[1], dim=0)) == pytest.approx(0.5**0.5)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("a 1 2 3\nb 1 2\n", "v.txt", "line 2: the row has 2 numbers"),
        ("a 1 2 3\nb 1 2 3 4\n", "v.txt", "line 2: the row has 4 numbers"),
        ("5 4\na 1 2 3\n", "v.vec", "line 2: the row has 3 numbers"),
        ("a 1 2 3\nrain 1 x 3\n", "v.txt", "line 2: a value is not a finite number"),
        ("rain 1 nan 3\n", "v.txt", "line 1: a value is not a finite number"),
        ("just some words\n", "v.txt", "line 1: there is no vector"),
        (b"\xba\x16O/\x00\x00", "v.bin", "line 1: there is no vector"),
        ("5 3\n", "v.vec", "has no vectors"),
        (gzip.compress(ROWS.encode(), mtime=0)[:-12], "v.gz", "cannot be unpacked"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, name, message):
    with pytest.raises(UnglossError, match=f"{name}.*{message}"):
        filled(tmp_path, content, name=name)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UnglossError, match="There is no file of word vectors"):
        initialise_from_vectors(torch.zeros(4, 3), SPECIALS, str(tmp_path / "absent.vec"), "gloss")


@pytest.mark.parametrize("name", ["glove.100d.sample.txt", "glove.840B.300d.sample.txt", "wiki.en.vec"])
def test_real_files(data, name):
    pieces = [*SPECIALS, "the", "of", "no-such-word", "and"]
    assert initialise_from_vectors(torch.ones(8, 16), pieces, str(data / "vectors" / name), "text") == 0.75
