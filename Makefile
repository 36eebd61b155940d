PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo market test lint test-live wheel pins

demo: $(VENV)/.base  ## Score the default agent on the bundled suite: no key, no browser
	$(BIN)/crosscause eval

market: $(VENV)/.dev  ## Install PostgreSQL, Redis and nginx if they are missing, and run the app behind `deep`
	scripts/install-system.sh $(BIN)/python market
	$(BIN)/python -m crosscause.market

test: lint system  ## Everything that CI checks
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check --quiet .
	$(BIN)/mypy
	$(BIN)/lint-imports

.PHONY: system
system: $(VENV)/.dev  ## Chromium and bubblewrap, where they are missing
	scripts/install-system.sh $(BIN)/python

test-live: system  ## Capture from real Jaeger, Prometheus and OpenSearch servers
	scripts/test-live.sh $(BIN)/python

wheel:  ## Build the wheel, install it alone, and use it from an empty folder
	scripts/check-wheel.sh $(PYTHON)

pins:  ## Pin every dependency anew; needs uv
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header --no-annotate pyproject.toml --output-file constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Crosscause needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Crosscause into $(VENV), which takes a minute or two the first time."
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	@touch $@ $(VENV)/.base
