import json
import subprocess
import sys

import pytest

TRANSLATE = "translate", "-m", "dgs-weather"


def test_glosses_as_arguments(cli):
    quoted = cli(*TRANSLATE, "MORGEN NORD REGEN")
    assert quoted.code == 0 and quoted.out.count("\n") == 1
    assert cli(*TRANSLATE, "MORGEN", "NORD", "REGEN").out == quoted.out
    assert cli(*TRANSLATE, "MORGEN NORD REGEN", "MORGEN NORD REGEN").out == quoted.out * 2
    assert cli(*TRANSLATE, "--tidy", "MORGEN NORD REGEN").out == quoted.out.capitalize().replace(" .", ".")


def test_json_and_hints(cli):
    result = cli(*TRANSLATE, "--json", "--n-best", 3, "MORGEN REGNE")
    answer = json.loads(result.out)
    assert list(answer) == ["text", "score", "confidence", "unknown_glosses", "alternatives"]
    assert (answer["unknown_glosses"], len(answer["alternatives"])) == (["REGNE"], 2)
    assert "REGNE (nearest known: REGEN" in result.err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_one_line_out_for_each_line_in(cli, encoding):
    result = cli(*TRANSLATE, stdin="MORGEN REGEN\r\n\r\nQWERTY\r\nMORGEN\u2028REGEN".encode(encoding))
    first, empty, unknown, last, end = result.out.split("\n")
    assert result.code == 0 and first == last != "" and empty == unknown == end == ""


def test_a_line_through_a_pipe_is_answered_at_once_and_without_pytorch():
    script = "import sys; from ungloss.cli import main; main(); print('torch' in sys.modules)"
    with subprocess.Popen(
        [sys.executable, "-c", script, *TRANSLATE], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        process.stdin.write("MORGEN NORD REGEN\n")
        process.stdin.flush()
        assert "morgen" in process.stdout.readline()
        assert process.communicate()[0] == "False\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["translate", "-m", "dgs-wether", "A"], "dgs-weather"),
        ([*TRANSLATE, "--beam", 0, "A"], "beam"),
        ([*TRANSLATE, "--threads", 0, "A"], "threads"),
        ([*TRANSLATE, "-i", "nowhere.txt"], "nowhere.txt"),
        ([*TRANSLATE, "-i", "x", "A"], "not both"),
        (["models", "--glosses"], "needs a model"),
    ],
)
def test_mistakes_exit_with_one_message(cli, arguments, message):
    result = cli(*arguments)
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert message in result.err


def test_a_failed_translation_leaves_the_output_and_the_input_as_they_were(cli, tmp_path):
    source, output = tmp_path / "in.txt", tmp_path / "out.txt"
    source.write_text("REGEN\n" + "SONNE " * 300)
    output.write_text("earlier work")
    result = cli(*TRANSLATE, "-i", source, "-o", output)
    assert result.code == 2 and "line 2" in result.err
    assert cli(*TRANSLATE, "-i", output, "-o", output).code == 2
    assert output.read_text() == "earlier work"
    assert sorted(tmp_path.iterdir()) == [source, output]


def test_models(cli):
    assert "dgs-weather" in cli("models").out
    assert "CC BY-NC-SA" in cli("models", "dgs-weather").out
    assert "REGEN" in cli("models", "dgs-weather", "--glosses").out.split()


def test_arguments_are_read_and_written_as_lines_are(cli, tmp_path):
    assert cli(*TRANSLATE, "--gloss-separator", "|", "MORGEN|REGEN").out == cli(*TRANSLATE, "MORGEN REGEN").out
    assert cli(*TRANSLATE, "REGEN", "-o", tmp_path / "a.jsonl").code == 0
    assert "regn" in json.loads((tmp_path / "a.jsonl").read_text())["text"].replace("regen", "regn")
    assert [cli(*TRANSLATE, "REGEN", "-o", tmp_path / name).code for name in ("a.eaf", "a.xls")] == [2, 2]


def test_the_output_is_never_standard_input_or_a_part_of_the_model(cli, toy_model, tmp_path):
    source = tmp_path / "in.txt"
    source.write_text("REGEN\n")
    with source.open() as stdin:
        result = subprocess.run([sys.executable, "-m", "ungloss", *TRANSLATE, "-o", source], stdin=stdin)
    assert result.returncode == 2 and source.read_text() == "REGEN\n"
    assert cli("translate", "-m", toy_model, "CAT", "-o", toy_model / "model.json").code == 2


def test_a_comma_among_lines_does_not_make_a_table(cli, tmp_path):
    (tmp_path / "in.txt").write_text("MORGEN REGEN\nGLOSS, REGEN\nSONNE\n")
    assert cli(*TRANSLATE, "-i", tmp_path / "in.txt").out.count("\n") == 3


def test_a_hint_ignores_accents(cli):
    assert "nearest known: SUED" in cli(*TRANSLATE, "MORGEN SÜD REGEN").err
