PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Twice the cores, since many tests wait on a terminal or a server.
WORKERS ?= $(shell echo $$((2 * $$(getconf _NPROCESSORS_ONLN))))

.PHONY: run test test-rigs test-binary lint bench clean

run: $(VENV)/.run
	@$(BIN)/shello

test: $(VENV)/.test
	$(BIN)/pytest -q -n $(WORKERS) $(ARGS)

test-rigs: $(VENV)/.rigs
	tests/rigs/install.sh
	$(BIN)/pytest -q -m rig $(ARGS)

test-binary: $(VENV)/.test
	./build.sh
	SHELLO=dist/shello $(BIN)/pytest -q -n $(WORKERS) tests/e2e $(ARGS)

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

bench: $(VENV)/.test
	$(BIN)/python -m bench

clean:
	rm -rf $(VENV) build dist

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Shello needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e . >&2
	@touch $@

# One stamp for each of the project's extras.
$(VENV)/.test $(VENV)/.lint $(VENV)/.rigs: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[$*]'
	@touch $@
