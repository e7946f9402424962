import json
import math
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ctranslate2
import numpy as np
import pytest

import ungloss
from ungloss.inference import loading
from ungloss.text.tokenizer import EOS
from ungloss.training.exporting import networks
from ungloss.training.familiar_lines import familiar_lines

EXAMPLES = Path(__file__).parents[2] / "examples" / "runtimes"
RUNTIMES = ["ctranslate2", "litert", "onnx"]
LINES = [
    "MORGEN NORD REGEN",
    "__ON__ loc-SUED SONNE SONNE WOCHENENDE",
    "JETZT WETTER MORGEN DONNERSTAG ZWOELF FEBRUAR",
    "HEUTE NACHT MINUS DREI BIS PLUS VIER GRAD",
    "WIND MAESSIG WEHEN",
]
# Runs a script or a module as if some packages were not installed.
WITHOUT = """import os, runpy, sys
sys.modules.update(dict.fromkeys(sys.argv[1].split()))
sys.argv = sys.argv[2:]
sys.path.insert(0, os.path.dirname(sys.argv[0]))
(runpy.run_path if sys.argv[0].endswith(".py") else runpy.run_module)(sys.argv[0], run_name="__main__")"""


def run_without(packages, *arguments):
    command = [sys.executable, "-X", "utf8", "-c", WITHOUT, packages, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done


def texts(model, lines, **options):
    return [translation.text for translation in model.translate(lines, **options)]


@pytest.mark.parametrize(
    ("to", "precision"),
    [
        *((to, "int8") for to in RUNTIMES),
        *(("ctranslate2", precision) for precision in ("float32", "float16", "int16")),
        ("onnx", "float32"),
    ],
)
def test_an_export_agrees_with_its_model_and_carries_its_card(exported, to, precision):
    result = exported("dgs-weather", to, precision)
    assert result.agreement > 0.7 and result.drift < 0.02
    most = {"int8": 3.5, "int16": 6.5, "float16": 6.5, "float32": 13}[precision]
    assert most / 2 < result.megabytes < most
    model, export = ungloss.load("dgs-weather"), ungloss.load(result)
    pairs = [
        pair
        for pair in zip(model.translate(LINES), export.translate(LINES), strict=True)
        if len({each.text for each in pair}) == 1
    ]
    assert len(pairs) >= 3
    assert all(own.confidence == pytest.approx(other.confidence, abs=0.03) for own, other in pairs)
    card = ungloss.models(result)[0].card
    assert card.startswith(ungloss.models("dgs-weather")[0].card) and f"in {precision}" in card
    assert not any(b"/ungloss/" in file.read_bytes() for file in result.folder.iterdir())


@pytest.mark.parametrize("to", ["ctranslate2", "litert"])
def test_a_line_is_translated_alike_alone_in_a_batch_and_from_threads(exported, to):
    model = ungloss.load(exported("dgs-weather", to), threads=2)
    lines = [*LINES, *familiar_lines(model, 20), "", "QQQQ"]
    with ThreadPoolExecutor(3) as pool:
        alone = list(pool.map(model.translate, lines))
    assert alone == model.translate(lines) == model.translate(lines, batch_size=2)
    assert alone[-1].text == alone[-2].text == ""


@pytest.mark.parametrize("to", ["ctranslate2", "litert"])
def test_scores_alternatives_and_attention_are_the_model_s(exported, to):
    model, export = ungloss.load("dgs-weather"), ungloss.load(exported("dgs-weather", to))
    best = export.translate(LINES[0], n_best=6)  # More hypotheses than a LiteRT step has rows.
    assert len({best.text, *(other.text for other in best.alternatives)}) == 6
    assert len(export.translate(LINES[0], beam=1).text.split()) > 1
    # The last line and the one before's text are too long for LiteRT's first signatures.
    lines = [*LINES, LINES[0], " ".join(LINES * 3)]
    targets = [*texts(model, LINES), " ".join(texts(model, LINES) * 2), "morgen regnet es ."]
    sentences = [model.read_line(0, line)[1] for line in lines]
    tokens = [model.tokenizer.encode_text(text) for text in targets]
    assert len(tokens[-2]) > 50 and len(sentences[-1][0]) > 50
    forced = [each.engine.force(sentences, tokens, attention=True) for each in (model, export)]
    for (total, attended), (other_total, other_attended) in zip(*forced, strict=True):
        assert other_total == pytest.approx(total, rel=0.02, abs=0.3)
        assert sum(one == other for one, other in zip(attended, other_attended, strict=True)) >= 0.8 * len(attended)


@pytest.mark.parametrize(
    ("to", "precision", "most"),
    [("ctranslate2", "int8", 512), ("ctranslate2", "float32", 1000), ("litert", "int8", 1000)],
)
def test_the_longest_line_is_read_and_a_longer_one_refused(exported, to, precision, most):
    model, export = ungloss.load("dgs-weather"), ungloss.load(exported("dgs-weather", to, precision))
    line = next(
        line
        for count in range(most, 0, -1)
        if len(model.tokenizer.encode_glosses(line := "REGEN " + "Q" * count).ids) == most
    )
    assert export.score([line], ["regen ."]) == pytest.approx(model.score([line], ["regen ."]), rel=0.1)
    with pytest.raises(ungloss.UnglossError, match=f"far longer than a sentence.* {most:,} subwords"):
        export.translate(line + "Q")


@pytest.mark.parametrize("to", RUNTIMES)
def test_an_example_needs_only_its_runtime(exported, to):
    result = exported("dgs-weather", to)
    others = {"onnx": "ctranslate2 ai_edge_litert", "litert": "ctranslate2 onnxruntime"}.get(to, "onnxruntime")
    done = run_without(f"ungloss torch {others}", EXAMPLES / f"with_{to}.py", result.folder, *LINES, "REGEN QQQQ")
    expected = texts(ungloss.load(result), LINES, beam=None if to == "ctranslate2" else 1)
    assert done.stdout.splitlines()[:-1] == expected and "Unknown glosses: qqqq" in done.stderr


def test_the_example_restores_letter_case(exported, toy, copying_model):
    glosses, references = zip(*toy.test, strict=True)
    done = run_without("ungloss", EXAMPLES / "with_onnx.py", exported(copying_model, "onnx").folder, *glosses)
    assert tuple(done.stdout.splitlines()) == references


@pytest.mark.parametrize("to", ["ctranslate2", "litert"])
def test_the_command_line_opens_an_export_quietly_and_without_pytorch(exported, to, monkeypatch):
    result = exported("dgs-weather", to)
    done = run_without("torch litert_torch", "ungloss", "translate", "-m", result.folder, LINES[0])
    assert done.stdout == ungloss.load(result).translate(LINES[0]).text + "\n"
    assert not [line for line in done.stderr.splitlines() if "confidence" not in line]
    monkeypatch.setattr(loading, "find_spec", lambda _: None)
    with pytest.raises(ungloss.UnglossError, match=r"pip install (ctranslate2|ai-edge-litert)$"):
        ungloss.load(result)


def test_ctranslate2_opens_the_folder_and_reads_what_tokenize_gives(exported, capfd):
    result = exported("dgs-weather", "ctranslate2")
    model, translator = ungloss.load(result), ctranslate2.Translator(str(result.folder))
    found = translator.translate_batch([model.tokenize(line) for line in LINES], beam_size=1)
    assert ["".join(each.hypotheses[0]).replace("▁", " ").strip() for each in found] == texts(model, LINES, beam=1)
    assert "warning" not in capfd.readouterr().err


@pytest.mark.parametrize(
    "settings", [{"norm": "post", "tie_output": False}, {"units": "words", "shared_keys": True}], ids=str
)
def test_ctranslate2_holds_each_kind_of_transformer(toy, tmp_path, settings):
    trained = toy.train(tmp_path / "model", steps=30, copy=False, **settings)
    result = ungloss.export(trained, tmp_path / "export", to="ctranslate2", precision="float32")
    assert result.drift < 0.02
    # A beam wider than the vocabulary runs into the length limit, and into tokens that cannot be written.
    model, export = ungloss.load(trained), ungloss.load(result)
    sentence = model.read_line(0, toy.test[0][0])[1]
    (found,) = export.engine.search([sentence], 100, False, None, math.inf)
    forced = model.engine.force([sentence] * len(found), [[*tokens, EOS] for tokens, _ in found])
    assert len(found) > 50 and all(min(tokens) > EOS for tokens, _ in found)
    assert [total for _, total in found] == pytest.approx([total for total, _ in forced], rel=0.05)


def test_litert_holds_a_copying_network_and_joins_an_ensemble(exported, toy, copying_model):
    result = exported(copying_model, "litert", "float32")
    glosses, references = map(list, zip(*toy.test, strict=True))
    assert texts(ungloss.load(result), glosses) == texts(ungloss.load([result, copying_model]), glosses) == references
    assert result.megabytes < 0.6


def test_onnx_holds_a_reranking_ensemble_of_grus(toy, tmp_path):
    trained = toy.train(tmp_path / "model", architecture="gru", members=2, reverse_members=1, copy=False)
    result = ungloss.export(trained, tmp_path / "export", to="onnx", precision="float32")
    assert result.drift < 0.02 and ungloss.load(result).reverse_engine
    assert not list(result.folder.glob("*.safetensors"))
    for to, message in (
        ("ctranslate2", "a GRU or an ensemble. Use --to onnx, or train it with --set architecture=transformer --set m"),
        ("litert", "a GRU. Use --to onnx"),
    ):
        with pytest.raises(ungloss.UnglossError, match=message):
            ungloss.export(trained, tmp_path / "refused", to=to)


def test_a_recogniser_goes_to_onnx_only(cli, tmp_path):
    chance, rows = np.random.default_rng(0), ["media\tgloss"]
    for number in range(12):
        np.save(tmp_path / f"{number}.npy", chance.normal(size=(32, 75, 3)).astype(np.float32))
        rows.append(f"{number}.npy\t{['RAIN', 'SUN', 'WIND SUN'][number % 3]}")
    (tmp_path / "train.tsv").write_text("\n".join(rows))
    settings = {"temporal_width": 32, "threads": 1, "precision": "float32", "steps": 2}
    trained = ungloss.train(tmp_path / "train.tsv", tmp_path / "signs", preset="pose", settings=settings).folder
    exact, small = (ungloss.export(trained, tmp_path / name, to="onnx", precision=name) for name in ("float32", "int8"))
    assert exact.agreement > 0.99 and small.megabytes < exact.megabytes
    own, other = (cli("recognize", "-m", folder, tmp_path / "0.npy", "--json") for folder in (trained, exact.folder))
    assert own.code == 0 and own.out == other.out
    assert cli("recognize", "-m", small.folder, tmp_path / "0.npy").code == 0
    assert "a recogniser. Use --to onnx." in cli("export", "-m", trained, "--to", "litert", "-o", tmp_path / "out").err


def test_a_pretrained_network_is_sent_to_onnx(copying_model, tmp_path):
    manifest = shutil.copytree(copying_model, tmp_path / "model") / "model.json"
    manifest.write_text(manifest.read_text().replace('"transformer"', '"pretrained"'))
    for to in ("ctranslate2", "litert"):
        with pytest.raises(ungloss.UnglossError, match=r"pretrained network\. Use --to onnx\.$"):
            ungloss.export(manifest.parent, tmp_path / "out", to=to)


def test_the_command_reports_size_and_agreement(cli, tmp_path):
    arguments = "export", "-m", "dgs-weather", "--to", "onnx", "-o", tmp_path / "out"
    done = cli(*arguments)
    size = sum(file.stat().st_size for file in (tmp_path / "out").iterdir()) / 1e6
    assert f"ONNX, int8, {size:.2f} MB" in done.out and "100% of answers" in done.out and not done.err
    assert "--overwrite" in cli(*arguments).err
    assert json.loads(cli(*arguments, "--overwrite", "--json").out)["megabytes"] == size


def test_refusals_name_a_remedy_and_write_nothing(cli, exported, copying_model, tmp_path):
    for arguments, remedy in (
        (["-m", copying_model, "--to", "ctranslate2"], "--set copy=false"),
        (["-m", "dgs-weather-best", "--to", "ctranslate2"], "an ensemble. Use --to onnx"),
        (["-m", "dgs-weather", "--to", "litert", "--precision", "int16"], "float32, int8; or export --to ctranslate2"),
        (["-m", "dgs-weather", "-m", "dgs-weather", "--to", "onnx"], "one model at a time"),
        (["-m", exported("dgs-weather", "onnx").folder, "--to", "litert"], "it was made from, dgs-weather"),
    ):
        done = cli("export", *arguments, "-o", tmp_path / "new" / "out")
        assert done.code == 2 and remedy in done.err
    assert not list(tmp_path.iterdir())
    with pytest.raises(ungloss.UnglossError, match="cannot join an ensemble"):
        ungloss.load(["dgs-weather", exported("dgs-weather", "ctranslate2")])


def test_a_faulty_conversion_fails_its_check(tmp_path, monkeypatch):
    def without_cross_attention(*arguments):
        network = stored(*arguments)
        for layer in network.decoder:
            layer.cross_attention.value.weight.data.zero_()
        return network

    stored = networks.stored_network
    monkeypatch.setattr(networks, "stored_network", without_cross_attention)
    with pytest.raises(ungloss.UnglossError, match="fails its check"):
        ungloss.export("dgs-weather", tmp_path / "out", to="ctranslate2")
    assert not list(tmp_path.iterdir())


def test_a_damaged_export_is_named(exported, tmp_path):
    folder = shutil.copytree(exported("dgs-weather", "ctranslate2").folder, tmp_path / "moved")
    (folder / "model.bin").write_bytes((folder / "model.bin").read_bytes()[:-1])
    with pytest.raises(ungloss.UnglossError, match=r"model\.bin: it does not match its checksum"):
        ungloss.load(folder)


def test_an_export_can_teach_but_not_be_trained(toy, tmp_path):
    trained = toy.train(tmp_path / "model", copy=False)
    export = ungloss.export(trained, tmp_path / "export", to="ctranslate2")
    assert toy.train(tmp_path / "student", teacher=str(export.folder), teacher_sentences=20).steps == 8
    with pytest.raises(ungloss.UnglossError, match=r"is an export.*made from, model\."):
        toy.train(tmp_path / "further", options={"init_from": export})
