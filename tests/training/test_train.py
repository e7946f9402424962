import json
import random
import shlex
import shutil
import subprocess
import sys
import time

import pytest
from msgspec.structs import replace
from safetensors.numpy import load_file

import ungloss
from ungloss.inference.confidence import RECORD_ZERO
from ungloss.training import course
from ungloss.training.calibration import track_records
from ungloss.training.loop import Learner
from ungloss.training.workspace import Workspace


def checksums(folder):
    return json.loads((folder / "model.json").read_text())["checksums"]


def test_the_command_ends_with_a_score_and_a_command_that_works(cli, toy, tmp_path):
    result = cli("train", toy.folder, "-o", tmp_path / "my model", *toy.flags, "--set", "steps=8")
    assert result.code == 0 and "Dev BLEU" in result.out and "\r" not in result.err
    assert "no better than showing the glosses" in result.err
    assert cli(*shlex.split(result.out.splitlines()[-1])[1:]).code == 0
    assert [path.name for path in tmp_path.iterdir()] == ["my model"]
    assert (tmp_path / "my model" / "curves.csv").read_text().startswith("member,step")
    assert (tmp_path / "my model" / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_a_model_stores_every_resolved_setting_and_no_path(toy, tmp_path):
    (tmp_path / "words.vec").write_text("cat 1 2 3\ndog 3 2 1\n")
    folder = toy.train(tmp_path / "model", target_vectors=str(tmp_path / "words.vec")).folder
    manifest = (folder / "model.json").read_text()
    assert '"words.vec"' in manifest and str(tmp_path) not in manifest
    settings = json.loads(manifest)["settings"]
    assert [key for section in settings.values() for key, value in section.items() if value is None] == [
        "epochs",
        "validate_every",
    ]


def test_the_seed_decides_the_model(toy, tmp_path):
    first, again, other = (
        checksums(toy.train(tmp_path / str(n), seed=seed).folder) for n, seed in enumerate([1, 1, 2])
    )
    assert first == again != other


@pytest.mark.parametrize("settings", [{}, {"consistency": None, "precision": "bfloat16"}])
def test_a_time_limit_becomes_a_step_count_that_repeats_the_run(toy, tmp_path, settings):
    timed = toy.train(tmp_path / "timed", steps=10**6, options={"max_minutes": 0.06}, **settings)
    assert timed.steps < 10**6
    assert checksums(toy.train(tmp_path / "counted", steps=timed.steps, **settings).folder) == checksums(timed.folder)


@pytest.mark.parametrize("stop_after", [7, 19])
def test_a_resumed_run_equals_an_unbroken_one(toy, tmp_path, monkeypatch, stop_after):
    settings = {"steps": 12, "members": 2, "reverse_members": 1, "copy": True}
    unbroken = toy.train(tmp_path / "unbroken", **settings)
    step, calls = Learner.step, []

    def interrupted(learner):
        calls.append(learner.position.step)
        if len(calls) == stop_after + 1:
            raise KeyboardInterrupt
        return step(learner)

    monkeypatch.setattr(course, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(Learner, "step", interrupted)
    with pytest.raises(KeyboardInterrupt):
        toy.train(tmp_path / "broken", **settings)
    with pytest.raises(ungloss.UnglossError, match="--resume"):
        toy.train(tmp_path / "broken", **settings)
    with pytest.raises(ungloss.UnglossError, match=r"training\.seed = 1, not 5"):
        ungloss.train(toy.folder, tmp_path / "broken", resume=True, seed=5)
    resumed = ungloss.train(toy.folder, tmp_path / "broken", resume=True)
    assert len(calls) == 3 * 12 + 1
    for name in ("model.json", "curves.csv"):
        assert (resumed.folder / name).read_text() == (unbroken.folder / name).read_text()


def test_a_killed_run_leaves_no_model_and_resumes(toy, toy_model, tmp_path):
    script = "from ungloss.training import course; course.SECONDS_BETWEEN_CHECKPOINTS = 0; import ungloss.__main__"
    arguments = ["train", toy.folder, "-o", tmp_path / "model", *toy.flags, "--set", "steps=200"]
    with subprocess.Popen([sys.executable, "-c", script, *arguments]) as process:
        while process.poll() is None and not (tmp_path / "model.training" / "forward-1.safetensors").exists():
            time.sleep(0.02)
        process.kill()
    assert not (tmp_path / "model").exists()
    resumed = ungloss.train(toy.folder, tmp_path / "model", resume=True)
    assert checksums(resumed.folder)["forward-1.safetensors"] == checksums(toy_model)["forward-1.safetensors"]


def test_nothing_is_overwritten_unasked(toy, toy_model, tmp_path):
    folder = shutil.copytree(toy_model, tmp_path / "model")
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(ungloss.UnglossError, match="--overwrite"):
        toy.train(folder)
    assert ungloss.train(toy.folder, folder, resume=True).steps == 200
    with pytest.raises(ungloss.UnglossError, match="not written by"):
        toy.train(tmp_path, options={"overwrite": True})
    with Workspace(folder).claimed(), pytest.raises(ungloss.UnglossError, match="Another run"):
        toy.train(folder, options={"overwrite": True})
    assert toy.train(folder, options={"overwrite": True}).steps == 8
    assert (folder / "notes.txt").read_text() == "mine"


def test_mixed_architectures_learn_and_form_an_ensemble(toy, tmp_path):
    kinds = [{"norm": "post"}, {"architecture": "gru"}, {"architecture": "gru", "attention": "bahdanau"}]
    results = [toy.train(tmp_path / str(n), steps=200, learning_rate=0.01, **kind) for n, kind in enumerate(kinds)]
    assert all(result.dev["bleu4"] > 90 for result in results)
    assert ungloss.load(results).translate(toy.test[0][0]).text == toy.test[0][1]


@pytest.mark.parametrize(
    "preset", ["yin2020", "yin2020-aslg", "yin2020-stmc", "cs230", "gru-luong", "gru-bahdanau", "best"]
)
def test_every_preset_trains_and_translates(toy, tmp_path, preset):
    result = toy.train(tmp_path / "model", steps=2, feed_forward=32, options={"preset": preset})
    assert ungloss.load(result).translate("MONDAY CAT EAT").confidence > 0


def test_early_stopping(toy, tmp_path, capsys):
    toy.train(
        tmp_path / "model", steps=10**4, learning_rate=1e-12, validate_every=0.5, patience=2, select_by="prediction"
    )
    assert "stopping early" in capsys.readouterr().err


def test_a_loss_that_is_not_a_number_stops_with_the_cause(toy, tmp_path):
    with pytest.raises(ungloss.UnglossError, match="stopped being a number"):
        toy.train(tmp_path / "model", steps=600, learning_rate=1e6)


def test_unseen_names_are_copied_even_without_spaces(tmp_path):
    chance = random.Random(0)
    characters = [chr(0x5000 + n) for n in range(300)]

    def pair(name):
        act, words = chance.choice([("吃", "今天已经吃过饭了。"), ("睡", "现在还在家里睡觉。")])
        return f"{act} {name}", f"我看{name}{words}"

    rows = [pair("".join(chance.sample(characters, 2))) for _ in range(500)]
    (tmp_path / "corpus.tsv").write_text(
        "".join(f"{a}\t{b}\n" for a, b in [("gloss", "text"), *rows]), encoding="utf-8"
    )
    settings = {"width": 48, "steps": 300, "batch_tokens": 400, "threads": 1, "end_bias": 0, "consistency": 0}
    model = ungloss.load(ungloss.train(tmp_path / "corpus.tsv", tmp_path / "model", settings=settings))
    unseen = [pair(character + "龍") for character in characters[:30]]
    assert sum(model.translate(glosses).text == text for glosses, text in unseen) >= 28


def test_confidence_learns_which_texts_turn_out_badly(toy, toy_model):
    model, train = ungloss.load(toy_model), ungloss.read_corpus(toy.folder).train
    misglossed = [replace(each, text="Bumbum.") if "FOX" in each.gloss else each for each in train]
    records = track_records(model, misglossed)
    (fox, _), (cat, _) = map(model.tokenizer.encode_text, ["fox", "cat"])
    assert records[fox] == min(records) < RECORD_ZERO <= records[cat]


def test_a_small_dev_set_gives_safe_defaults_and_says_so(tmp_path, capsys):
    (tmp_path / "one.tsv").write_text("gloss\ttext\nCAT SLEEP\tThe cat sleeps.\n")
    result = ungloss.train(tmp_path / "one.tsv", tmp_path / "model", settings={"steps": 3})
    assert "too small to tune" in capsys.readouterr().err
    assert ungloss.load(result).translate("CAT").confidence < 0.35


def test_a_student_learns_from_a_teacher(toy, toy_model, tmp_path, capsys):
    result = toy.train(tmp_path / "student", steps=250, teacher=str(toy_model), teacher_sentences=200)
    assert "usable pairs" in capsys.readouterr().err
    assert result.dev["bleu4"] > 85
    assert "built on toy-model, whose terms apply" in (result.folder / "README.md").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "training.step=5"], "Did you mean training.steps?"),
        (["--set", "network.norm=after"], "Choose one of: pre, post"),
        (["--set", "beam=0"], "search.beam"),
        (["--set", "steps"], "KEY=VALUE"),
        (["--set", "width=30", "--set", "heads=4"], "multiple"),
        (["--set", "methods=['synonyms']", "--set", "thesaurus=nowhere.dat"], "nowhere.dat"),
        (["--set", "source_vectors=nowhere.vec"], "nowhere.vec"),
        (["--preset", "yin"], "yin2020"),
        (["--config", "nowhere.toml"], "nowhere.toml"),
        (["--max-minutes", "0"], "positive"),
    ],
)
def test_a_bad_setting_is_named_and_leaves_nothing_behind(cli, toy, tmp_path, arguments, message):
    result = cli("train", toy.folder, "-o", tmp_path / "model", *arguments)
    assert result.code == 2 and message in result.err
    assert list(tmp_path.iterdir()) == []


def test_a_missing_extra_is_named(cli, toy, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    result = cli("train", toy.folder, "-o", tmp_path / "model")
    assert result.code == 2 and "[train]" in result.err


def test_a_preset_that_stops_early_obeys_epochs_and_ends_without_a_dev_set(toy, tmp_path, capsys):
    small = {"width": 16, "feed_forward": 16, "threads": 1, "accumulation": 1, "validate_every": 1000}
    assert ungloss.train(toy.folder, tmp_path / "a", preset="yin2020", settings=small | {"epochs": 2}).steps == 2
    (tmp_path / "one.tsv").write_text("gloss\ttext\nCAT SLEEP\tThe cat sleeps.\n")
    assert ungloss.train(tmp_path / "one.tsv", tmp_path / "b", preset="yin2020", settings=small).steps <= 400
    assert "Early stopping needs" in capsys.readouterr().err
    ungloss.train(tmp_path / "one.tsv", tmp_path / "b", preset="yin2020", settings=small, resume=True)
    assert "finished already" in capsys.readouterr().err


def test_an_overflow_in_float16_skips_the_step(toy, tmp_path, monkeypatch):
    update = Learner._update

    def overflowing(learner):
        if learner.position.step == 2:
            learner.network.output.bias.grad[0] = float("inf")
        update(learner)

    monkeypatch.setattr(Learner, "_update", overflowing)
    assert toy.train(tmp_path / "model", precision="float16", validate_every=100).steps == 8


def test_a_teacher_of_other_glosses_is_refused(toy, tmp_path):
    with pytest.raises(ungloss.UnglossError, match="too few of this corpus's glosses"):
        toy.train(tmp_path / "model", teacher="dgs-weather", teacher_sentences=10)


def test_two_processes_under_torchrun_train_the_model_that_one_does(toy, tmp_path):
    exact = {"steps": 10, "dropout": 0, "gloss_dropout": 0, "text_dropout": 0, "precision": "float32"}
    alone = toy.train(tmp_path / "one", **exact).folder
    flags = [part for key, value in exact.items() for part in ("--set", f"{key}={value}")]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", "--local-addr", "127.0.0.1"]
    torchrun += ["--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0"]
    command = [*torchrun, "-m", "ungloss", "train", toy.folder, "-o", tmp_path / "two", *toy.flags, *flags]
    shown = subprocess.run(command, capture_output=True, text=True, check=True)
    assert shown.stdout.count("Wrote") == 1 and shown.stderr.count("training pairs") == 1
    one, two = (load_file(folder / "forward-1.safetensors") for folder in (alone, tmp_path / "two"))
    # A key's bias has no effect, so Adam moves it by rounding errors alone.
    assert max(float(abs(one[name] - two[name]).max()) for name in one if "key.bias" not in name) < 1e-3
