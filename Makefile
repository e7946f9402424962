PYTHON ?= python3
GLOSSES ?= MORGEN NORD REGEN
export GLOSSES

.PHONY: translate test lint

translate: .venv/installed
	@.venv/bin/ungloss translate -m dgs-weather "$$GLOSSES"

test: .venv-dev/installed
	.venv-dev/bin/pytest -q -n 2

lint: .venv-dev/installed
	.venv-dev/bin/ruff check .
	.venv-dev/bin/ruff format --check .
	.venv-dev/bin/mypy
	.venv-dev/bin/lint-imports

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable .
	@touch $@

.venv-dev/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-dev
	.venv-dev/bin/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	@touch $@
