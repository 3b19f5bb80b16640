# Each target sets up .venv by itself.

PYTHON ?= python3
BIN := .venv/bin
# Pinned, because an open range can pull in gigabytes of CUDA.
TORCH := torch==2.13.0

.PHONY: demo test lint bench bench-interfaces docs

demo: .venv/base.installed
	$(BIN)/python -m examples.demo out/demo

test: .venv/dev.installed
	$(BIN)/pytest

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# GROUPS="training inference" runs only those.
bench: .venv/bench.installed
	$(BIN)/python -m benchmarks.race $(GROUPS)

# ROWS=PDF runs only the rows with that word.
bench-interfaces: .venv/bench.installed
	$(BIN)/python -m benchmarks.interfaces $(ROWS)

# The lessons with their solutions and figures, as pages in build/lessons.
docs: .venv/dev.installed
	rm -rf build/lessons
	$(BIN)/legibly lessons build/lessons --solutions
	$(BIN)/python -m nbconvert --execute --to html build/lessons/*.ipynb

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet $(TORCH) --editable '.[$*]'
	$(BIN)/python -m compileall -q src
	touch $@
