PYTHON ?= python3
CHAPTERS = $(wildcard book/*.ipynb)
BENCHMARKS = common_neighbours paper_rules consistency solver compare scaling startup shapes

# Inside the conda environment of environment.yml, use it. Anywhere else, set up .venv.
ifeq ($(notdir $(CONDA_PREFIX)),rgg)
BIN ?= $(CONDA_PREFIX)/bin
endif
BIN ?= .venv/bin
READY = $(if $(filter .venv/bin,$(BIN)),.venv/ready)
export PATH := $(abspath $(BIN)):$(PATH)

# A chapter fails on anything written to stderr, where OpenMP and an old system TBB both put notices.
export KMP_WARNINGS ?= off
export NUMBA_THREADING_LAYER_PRIORITY ?= omp workqueue tbb

.PHONY: book test lint pages wheel lab outputs bench clean

book: $(READY)  ## run every chapter and render the book to _build/html/index.html
	$(BIN)/jupyter-book build . -W --all --keep-going

test: $(READY)  ## unit tests, doctests, and every chapter against its stored outputs
	$(BIN)/pytest --nbval --nbval-current-env rgg tests $(CHAPTERS)

lint: $(READY)  ## style and types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

pages: $(READY)  ## after `make book`: check every page in Chromium, which must be on PATH
	$(BIN)/python book/tools/check_pages.py _build/html

wheel: $(READY)  ## build dist/*.whl, and run the README's example on a clean install of it
	rm -rf dist
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir dist .
	$(BIN)/python book/tools/check_wheel.py dist/*.whl README.md

lab: $(READY)  ## open the chapters in JupyterLab
	$(BIN)/pip install --quiet -e ".[lab]"
	$(BIN)/jupyter lab book/index.ipynb

outputs: $(READY)  ## refresh the stored outputs; CHAPTERS=book/kernel.ipynb picks one
	$(BIN)/python book/tools/refresh.py $(CHAPTERS)

bench: $(READY)  ## measure the benchmarks again, on an idle machine; BENCHMARKS=solver picks one
	set -e; for name in $(BENCHMARKS); do $(BIN)/python book/benchmarks/$$name.py; done
	$(MAKE) outputs

clean:
	rm -rf _build dist

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet -e ".[book,test]"
	.venv/bin/python -c "import matplotlib.pyplot"  # builds the font cache, which also writes to stderr
	touch $@
