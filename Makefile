# Each target sets up what it needs in .venv. Only Python 3.11 or later and make are required.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
DATA ?= $(BASKETRY_DATA)
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup

.PHONY: demo test test-no-jit test-bounds lint bench

demo: $(VENV)/.installed
	@mkdir -p build && rm -f build/shop.csv
	$(BIN)/basketry example build/shop.csv
	$(BIN)/basketry rules build/shop.csv --min-support 3% --min-confidence 0.7 --max-consequent 1

test: $(VENV)/.installed-dev
	$(PYTEST)

# The kernels as plain Python, which is too slow for the real data sets.
test-no-jit: $(VENV)/.installed-dev
	NUMBA_DISABLE_JIT=1 BASKETRY_DATA= $(PYTEST) tests/mining tests/sequences tests/core/test_order.py

# The kernels compiled with every index checked.
test-bounds: $(VENV)/.installed-dev
	NUMBA_BOUNDSCHECK=1 $(PYTEST) tests/mining tests/sequences tests/core tests/reading/test_properties.py tests/kernels tests/analysis tests/recommend tests/dropin

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.installed-bench
	$(BIN)/python -m benchmarks "$(DATA)" $(ONLY)

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(VENV)/.installed-%: $(VENV)/.installed
	$(BIN)/pip install --quiet --editable ".[$*]"
	@touch $@
