PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed

.PHONY: install demo kernels test lint benchmark

install: $(READY)

# The tested torch goes in first, with the Triton that its CUDA build pins; left to choose, pip would fetch the newest.
$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0 "triton==3.7.1; sys_platform == 'linux'"
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

demo: $(READY)
	@echo "Four articles:"
	@tail -n +1 examples/articles/*
	@printf '\nTheir summary:\n'
	@$(BIN)/sentorder summarize examples/articles --sentences 4 --resolve-dates
	@printf '\nSeven of their sentences, as another selector might give them:\n'
	@$(BIN)/sentorder convert examples/bridge.jsonl --output-format text
	@printf '\nOrdered by the five experts:\n'
	@$(BIN)/sentorder order examples/bridge.jsonl --model bollegala2005 --output-format text --explain

# Fills Numba's cache with the main kernels, which each of pytest's workers would otherwise compile for itself.
kernels: $(READY)
	$(BIN)/sentorder order examples/bridge.jsonl --backend numba > /dev/null
	$(BIN)/sentorder order examples/bridge.jsonl --backend numba --model bollegala2005 > /dev/null

test: kernels
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

benchmark: $(READY)
	$(BIN)/python scripts/benchmark.py
	$(BIN)/python scripts/benchmark_files.py
