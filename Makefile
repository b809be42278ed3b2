# Every target makes .venv and installs what it needs. Choose the interpreter with `make PYTHON=python3.12 ...`.
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: run test lint bench compiled

run: compiled
	$(BIN)/searchbot demo

# Many tests wait for delays and time-outs, so four processes suit even two cores. By name, those tests come early.
test: compiled
	$(BIN)/python -m pytest -n 4 --dist loadfile --no-loadscope-reorder

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: compiled
	$(BIN)/python -m benchmarks

# As pip does for a wheel. Where PYTHONDONTWRITEBYTECODE is set, every process would otherwise compile the source anew.
compiled: $(INSTALLED)
	@$(BIN)/python -m compileall -q search searchbot

$(INSTALLED): requirements.txt pyproject.toml
	@test -x $(BIN)/pip || $(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
		echo "Searchbot needs Python 3.11 or newer, and $(PYTHON) is $$($(PYTHON) -V 2>/dev/null || echo 'missing or older')." \
			"Install one and name it, as in: make PYTHON=python3.12 $(MAKECMDGOALS)" >&2; exit 1; }
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@echo "Installing the dependencies into .venv. The first time, this takes a minute or two."
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --requirement requirements.txt --editable .
	@touch $@
