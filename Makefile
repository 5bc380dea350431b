PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test benchmarks

demo: .venv/.product
	@$(BIN)/python -m grundy.commands.demo

test: .venv/.checks
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/pytest -q -n 2

# DATA is the folder of public data sets; ONLY names some of the benchmarks.
benchmarks: .peers/.ready
	.peers/bin/python -m benchmarks $(DATA) $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -q -c constraints.txt -e .
	@touch $@

.venv/.checks: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -q -c constraints.txt -e ".[test]"
	@touch $@ .venv/.product

.peers/.ready: pyproject.toml benchmarks/peers.txt
	$(PYTHON) -m venv .peers
	.peers/bin/pip install -q -r benchmarks/peers.txt -e ".[serve,dask]"
	@touch $@
