PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

# Modules are compiled when first imported, and kept: most of what pip installs is never imported.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-slow lint docs bench schemas

demo: $(VENV)/core
	$(BIN)/reasonav demo demo

test: $(VENV)/test
	$(BIN)/pytest -n auto

# Models, Ray, a browser, datasets 3.6 and the wheel.
test-slow: $(VENV)/all
	$(BIN)/pytest -n auto --dist worksteal -m slow

lint: $(VENV)/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The manual and the API reference, in site/. Any warning fails.
docs: $(VENV)/test
	$(BIN)/mkdocs build

# Needs ffmpeg, and the real footage in ../shared.
bench: $(VENV)/bench
	$(BIN)/python -m benchmarks

# After a change to a stored record, or to the list of sub-tracks.
schemas: $(VENV)/core
	$(BIN)/python -m tools.sync_schemas

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/core: EXTRAS :=
$(VENV)/test: EXTRAS := [test]
$(VENV)/all: EXTRAS := [test,models,tts,judges,ray]
$(VENV)/bench: EXTRAS := [bench,models,tts,rooms]
$(VENV)/core $(VENV)/test $(VENV)/all $(VENV)/bench: setup.cfg pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile -e ".$(EXTRAS)"
	touch $@
