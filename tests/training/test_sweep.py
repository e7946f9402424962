import csv
import json
import shutil
import statistics
import subprocess
import time
from importlib import import_module
from itertools import product
from pathlib import Path

import pytest

import ungloss
from ungloss.training.sweep import list_cells
from ungloss.training.sweep_spec import read_sweep

SHIPPED = sorted((Path(__file__).parents[2] / "recipes" / "papers").glob("*.toml"))
SPEC = """\
corpus = "toy.tsv"
seeds = [1, 2]
metrics = ["chrf"]

[settings]
steps = 5
width = 16
encoder_layers = 1
decoder_layers = 1

[variants."=small"]
ensemble = true
grid.search.beam = [1, 3]

[variants.broken]
seeds = [1]
settings.heads = 3
"""


def write_spec(folder, text=SPEC, weather=("rain", "snow", "fog")):
    rows = [
        f"{day.upper()} {place.upper()} {kind.upper()}\ton {day} there is {kind} in the {place}\n"
        for day, place, kind in product(("monday", "friday", "sunday"), ("north", "south", "east", "west"), weather)
    ]
    (folder / "toy.tsv").write_text("".join(["gloss\ttext\n", *rows]))
    (folder / "toy.toml").write_text(text)
    return folder / "toy.toml"


def statuses(spec, output):
    return [cell["status"] for cell in list_cells(spec, output)]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    return folder / "out", ungloss.sweep(write_spec(folder), folder / "out", jobs=2)


def test_decoding_axes_and_ensembles_share_the_trained_models(finished):
    output, result = finished
    assert len(list(output.glob("cells/*/model"))) == 2
    single, ensemble, wider, _, _ = result["rows"]
    assert (single["label"], ensemble["label"]) == ("=small, beam=1", "=small, beam=1, ensemble of 2")
    scores = [run["chrf"] for run in wider["runs"]]
    assert wider["mean"]["chrf"] == pytest.approx(statistics.mean(scores))
    assert wider["spread"]["chrf"] == pytest.approx(statistics.stdev(scores))
    models, corpus = [Path(cell["folder"], "model") for cell in result["cells"][:2]], output.parent / "toy.tsv"
    for row, model, beam in ((single, models[0], 1), (wider, models[0], 3), (ensemble, models, 1)):
        assert row["runs"][0]["chrf"] == ungloss.evaluate(model, corpus, beam=beam, metrics=["chrf"])["chrf"]


def test_a_failed_cell_shows_with_its_cause(finished):
    output, result = finished
    assert [cell["status"] for cell in result["cells"]] == ["finished", "finished", "failed"]
    table = (output / "toy-results.md").read_text(encoding="utf-8")
    assert "| broken | 1 failed |" in table
    assert "multiple of network.heads" in table


def test_tables_and_plots_are_written(finished):
    output, result = finished
    rows = list(csv.DictReader((output / "toy-results.csv").read_text().splitlines()))
    assert (rows[0]["variant"], rows[0]["beam"], rows[0]["runs"]) == ("'=small", "1", "2")
    assert json.loads((output / "toy-results.json").read_bytes()) == result
    for name in ("scores", "by-beam", "curves"):
        assert (output / f"toy-{name}.png").read_bytes().startswith(b"\x89PNG")


def test_a_cell_is_known_by_its_settings_and_data(finished, tmp_path):
    output = finished[0]
    renamed = SPEC.replace("=small", "tiny").replace("steps", "training.steps") + "[variants.new]\nseeds = [3]\n"
    assert statuses(write_spec(tmp_path, renamed), output) == ["finished", "finished", "failed", "unfinished"]
    for edited in (SPEC.replace("steps = 5", "steps = 6"), SPEC.replace("[1, 3]", "[1, 2]")):
        assert statuses(write_spec(tmp_path, edited), output)[:2] == ["unfinished"] * 2
    assert statuses(write_spec(tmp_path, weather=("rain", "snow", "hail")), output) == ["unfinished"] * 3


def test_one_cell_runs_alone_and_repeats_its_result(finished, tmp_path, cli):
    output = shutil.copytree(finished[0], tmp_path / "out")
    spec = write_spec(tmp_path)
    shutil.rmtree(list_cells(spec, output)[1]["folder"])
    ran = cli("sweep", spec, "-o", output, "--cell", 1, "--json")
    assert (ran.code, ran.err.count("Started")) == (0, 1)
    before, after = (result["rows"][2]["mean"] for result in (finished[1], json.loads(ran.out)))
    assert (after["chrf"], after["dev_loss"]) == (before["chrf"], before["dev_loss"])


def test_finished_models_are_scored_on_another_corpus_without_training(finished, tmp_path, cli):
    output = shutil.copytree(finished[0], tmp_path / "out")
    (tmp_path / "other.tsv").write_text("gloss\ttext\tsplit\nMONDAY FOG\tfog on monday\ttest\n")
    top = SPEC.partition("[variants")[0].replace("[1, 2]", '[1]\nevaluate_on = "other.tsv"\nsplits = ["test"]')
    (row,) = ungloss.sweep(write_spec(tmp_path, top), output)["rows"]
    assert Path(row["runs"][0]["references"]).read_text() == "fog on monday\n"
    assert row["runs"][0]["training_seconds"] == finished[1]["rows"][0]["runs"][0]["training_seconds"]
    again = cli("sweep", tmp_path / "toy.toml", "-o", output)
    assert (again.code, "Started" in again.err, "## Test" in again.out) == (0, False, True)


def test_ctrl_c_stops_the_children_and_fails_no_cell(tmp_path, cli, monkeypatch):
    children, start = [], subprocess.Popen

    class Recorded(start):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            children.append(self)

    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(subprocess, "Popen", Recorded)
    monkeypatch.setattr(time, "sleep", interrupt)
    spec = write_spec(tmp_path)
    assert cli("sweep", spec, "-o", tmp_path / "out", "--jobs", 2).code == 130
    assert [child.returncode is not None for child in children] == [True, True]
    assert statuses(spec, tmp_path / "out") == ["unfinished"] * 3


def test_a_killed_cell_fails_and_the_command_says_so(tmp_path, cli, monkeypatch):
    module = import_module("ungloss.training.sweep")
    start = module._start

    def start_and_kill(cell):
        process = start(cell)
        process.kill()
        return process

    monkeypatch.setattr(module, "_start", start_and_kill)
    ran = cli("sweep", write_spec(tmp_path), "-o", tmp_path / "out")
    assert ran.code == 1
    assert ran.out.count("Its process ended with status") == 3
    assert "A member of the ensemble failed" in ran.out


def test_the_grid_crosses_the_variants(tmp_path):
    text = """corpus = "c"
    preset = "cs230"
    grid."encoder_layers + decoder_layers" = [1, 3]
    variants.a.grid.norm = ["pre", "post"]
    variants.b = {preset = "", settings = {encoder_layers = 5, thesaurus = "words.dat"}}"""
    *crossed, own = read_sweep(write_spec(tmp_path, text), "other").configurations
    found = [(each.settings["network.decoder_layers"], each.settings["network.norm"]) for each in crossed]
    assert found == list(product([1, 3], ["pre", "post"]))
    assert crossed[0].settings["search.beam"] == 10
    assert (own.point, "search.beam" in own.settings, own.corpus) == ({}, False, Path("other").resolve())
    assert own.settings["augmentation.thesaurus"] == str(tmp_path / "words.dat")


@pytest.mark.parametrize("axis", ["epochs = [1, 5]", "end_bias = [0, 2]", 'init_from = ["maker/small", "maker/large"]'])
def test_each_value_of_an_axis_reaches_training(tmp_path, axis):
    spec = write_spec(tmp_path, f'corpus = "toy.tsv"\nsettings.steps = 9\ngrid.{axis}')
    assert len(list_cells(spec, tmp_path / "out")) == 2
    assert all(("training.steps" in each.settings) != ("epochs" in axis) for each in read_sweep(spec).configurations)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds = [1, 2]", "seed = 1", "Did you mean seeds?"),
        ("seeds = [1, 2]", "seeds = []", "seeds"),
        ("seeds = [1, 2]", 'splits = ["test"]', "has no test set"),
        ("seeds = [1, 2]", 'protocol = "mine"', "no protocol"),
        ("seeds = [1, 2]", 'preset = "mine"', "no preset"),
        ("seeds = [1, 2]", 'preset = "pose"', "trains translators"),
        ("steps = 5", 'init_from = "absent"', "There is no model"),
        ("seeds = [1, 2]", 'read.glos = "a"', "Unknown option"),
        ("seeds = [1, 2]", 'read.pause = "a"', "pause"),
        ('"toy.tsv"', '"absent.tsv"', "absent.tsv"),
        ('corpus = "toy.tsv"', "", "No corpus is named"),
        ("width", "widht", "Did you mean network.width?"),
        ("steps = 5", "seed = 5", "seeds = ["),
        ("steps = 5", 'thesaurus = "absent.dat"', "absent.dat"),
        ("settings.heads", "heads", "variant 'broken': There is no key heads"),
        ("[1, 3]", "[1, 0]", "search.beam cannot be 0"),
        ("[1, 3]", "3", "must be a list"),
        ("[1, 3]", "[1, 3", "not valid TOML"),
    ],
)
def test_mistakes_are_found_before_anything_runs(tmp_path, cli, old, new, message):
    ran = cli("sweep", write_spec(tmp_path, SPEC.replace(old, new)), "-o", tmp_path / "out")
    assert ran.code == 2
    assert message in ran.err
    assert "toy.toml" in ran.err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("flags", [("--cell", 3), ("--cell", -1), ("--jobs", 0)])
def test_bad_flags_are_refused(tmp_path, cli, flags):
    assert cli("sweep", write_spec(tmp_path), "-o", tmp_path / "out", *flags).code == 2


@pytest.mark.parametrize("spec", SHIPPED, ids=lambda spec: spec.stem)
def test_each_shipped_sweep_is_valid(spec):
    corpora = {each.corpus.name for each in read_sweep(spec).configurations}
    assert corpora and corpora <= {"phoenix14t", "phoenix14t-stmc", "aslg-pc12"}
