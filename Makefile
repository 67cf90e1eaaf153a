PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test lint wheel settings pins

demo: $(INSTALLED)
	$(BIN)/omicsnet train

test: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses=auto --maxprocesses=4 --dist=loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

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

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
