PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo lint test test-slow constraints

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	$(BIN)/python -m compileall -q src flows tasks schemas
	touch $@

demo: install
	$(BIN)/switchgate demo

lint: install
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/lint-imports

test: install
	$(BIN)/pytest --numprocesses 2 --dist worksteal

.venv/extras: .venv/installed
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[postgres,s3,dask,embeddings,bedrock,vertex,azure,sdks]'
	touch $@

test-slow: .venv/extras
	$(BIN)/pytest -m slow

# Pins whatever is installed now.
constraints:
	$(BIN)/python -m pip freeze --all --exclude pip --exclude-editable > constraints.txt
