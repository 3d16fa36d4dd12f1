PYTHON ?= python3
# Inside an activated conda environment, pass BIN=$CONDA_PREFIX/bin to skip the virtual environment.
BIN ?= .venv/bin
READY = $(if $(filter .venv/bin,$(BIN)),.venv/ready)
CHAPTERS = $(wildcard book/*.ipynb)
export PATH := $(abspath $(BIN)):$(PATH)

.PHONY: book test lint pages wheel lab outputs bench clean

book: $(READY)  ## run every chapter and render the book
	$(BIN)/jupyter-book build . -W --all --keep-going

test: $(READY)  ## unit tests, doctests, and every chapter against its stored outputs
	$(BIN)/pytest --nbval --nbval-current-env rgg tests $(CHAPTERS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lab: $(READY)  ## open the chapters in JupyterLab
	$(BIN)/pip install --quiet -e ".[lab]"
	$(BIN)/jupyter lab book

outputs: $(READY)  ## refresh the stored outputs; CHAPTERS=book/kernel.ipynb picks one
	$(BIN)/python book/tools/refresh.py $(CHAPTERS)

clean:
	rm -rf _build

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet -e ".[book,test]"
	touch $@
