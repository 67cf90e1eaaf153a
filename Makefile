PYTHON ?= python3
BIN := .venv/bin
RUNNABLE := .venv/runnable
INSTALLED := .venv/installed
PIP_INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test lint docs pictures wheel settings pins

demo: $(RUNNABLE)
	$(BIN)/omicsnet train

test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses=auto --maxprocesses=4 --dist=loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(INSTALLED)
	$(BIN)/mkdocs build --strict

# Needs Chromium and the example data.
pictures: $(INSTALLED)
	mkdir -p runs
	$(BIN)/pytest -q tests/docs/test_tutorials.py --basetemp=runs/pictures
	$(BIN)/omicsnet train cohort=../shared/data/tcga_lgg reference=../shared/data/reference \
	  'report.title=TCGA lower-grade glioma' out=runs/pictures/glioma
	$(BIN)/python docs/make_pictures.py runs/pictures

wheel: $(INSTALLED)
	rm -rf dist
	$(BIN)/python -m build

settings: $(INSTALLED)
	$(BIN)/python docs/write_settings.py

# Records the versions in .venv as the tested ones. torch loses its build tag, such as +cpu.
# XGBoost is pinned under both of its names: which one is installed depends on the platform.
pins: $(INSTALLED)
	{ echo "# The tested versions. 'make pins' rewrites this file."; \
	  $(BIN)/python -m pip freeze --exclude-editable | sed -E -e 's/[+].*//' \
	    -e '/^xgboost(-cpu)?==/{s/-cpu//;p;s/==/-cpu==/;}'; } > constraints.txt

# Only what running needs.
$(RUNNABLE): pyproject.toml
	$(PYTHON) -m venv .venv
	$(PIP_INSTALL) .
	touch $@

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(PIP_INSTALL) '.[dev]'
	touch $(RUNNABLE) $@
