import io
import itertools
import json
import os
import random
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

import ungloss
from ungloss.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The real corpora, which are not part of the repository."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs ../shared/data")
    return folder


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run a command in this process, and give its `code`, `out` and `err`."""

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        capsys.readouterr()
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    return run


ANIMALS = ["cat", "dog", "fox", "owl", "hen", "pig"]
ACTS = ["sleep", "eat", "run", "sing"]
DAYS = ["Monday", "Tuesday", "Friday", "Sunday", "Thursday"]
TINY = {"width": 32, "encoder_layers": 1, "decoder_layers": 1, "batch_tokens": 200, "threads": 1, "dropout": 0.1}
TINY["consistency"] = 0


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """A corpus that a network learns in seconds, and a function that trains a tiny model on it."""
    folder = tmp_path_factory.mktemp("toy")
    pairs = [
        (f"{day} {animal} {act}".upper(), f"On {day} the {animal} will {act} .")
        for day, animal, act in itertools.product(DAYS, ANIMALS, ACTS)
    ]
    random.Random(0).shuffle(pairs)
    for split, part in (("train", pairs[:80]), ("dev", pairs[80:112]), ("test", pairs[112:])):
        for extension, lines in zip(("gloss", "en"), zip(*part, strict=True), strict=True):
            (folder / f"{split}.{extension}").write_text("\n".join(lines) + "\n")

    def train(output, steps=8, options=None, **settings):
        values = TINY | {"steps": steps, "end_bias": 0} | settings
        return ungloss.train(folder, output, settings=values, **options or {})

    flags = [part for key, value in TINY.items() for part in ("--set", f"{key}={value}")]
    return SimpleNamespace(folder=folder, test=pairs[112:], train=train, flags=[*flags, "--set", "end_bias=0"])


@pytest.fixture(scope="session")
def toy_model(toy, tmp_path_factory):
    return toy.train(tmp_path_factory.mktemp("trained") / "toy-model", steps=200, end_bias=None).folder


@pytest.fixture
def stored(tmp_path):
    """What users stored with format version 1, and the answers that it gave then. Never change those files.

    `make(folder)` and `answer(folder)` run once for a new kind, when UNGLOSS_STORE is set. Each test gets a copy.
    """

    def check(name, make, answer):
        kept = Path(__file__).parent / "stored" / "1" / name
        expected = kept.with_name(f"{name}.json")
        if not kept.exists() and os.environ.get("UNGLOSS_STORE"):
            make(kept)
            for curve in kept.glob("curves.*"):
                curve.unlink()
            expected.write_text(json.dumps(answer(shutil.copytree(kept, tmp_path / "first" / name))) + "\n")
        words, numbers = answer(shutil.copytree(kept, tmp_path / name))
        old_words, old_numbers = json.loads(expected.read_text())
        assert words == old_words and any(words)
        assert numbers == pytest.approx(old_numbers, abs=0.03)

    return check


@pytest.fixture
def answers(toy):
    """A translator's texts and confidences, for `stored`."""

    def answer(folder):
        results = ungloss.load(folder).translate([gloss for gloss, _ in toy.test[:4]])
        return [result.text for result in results], [result.confidence for result in results]

    return answer
