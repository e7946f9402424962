import functools

import pytest

import ungloss


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """A function from a model, a format and a precision to its export, which is made once."""

    @functools.cache
    def export(model, to, precision):
        return ungloss.export(model, tmp_path_factory.mktemp(to) / "export", to=to, precision=precision)

    return lambda model, to, precision="int8": export(model, to, precision)


@pytest.fixture(scope="session")
def copying_model(toy, tmp_path_factory):
    return toy.train(tmp_path_factory.mktemp("copying") / "copying", steps=150, copy=True, learning_rate=0.01).folder
