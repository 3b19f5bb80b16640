# Each target sets up .venv by itself.

PYTHON ?= python3
BIN := .venv/bin
# Pinned, because an open range can pull in gigabytes of CUDA.
TORCH := torch==2.13.0

.PHONY: demo test lint bench

demo: .venv/base.installed
	$(BIN)/python examples/demo.py out/demo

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

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet $(TORCH) --editable '.[$*]'
	touch $@
