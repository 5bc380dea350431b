PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-overrides benchmarks

demo: .venv/.product
	@$(BIN)/python -m grundy.commands.demo

test: .venv/.checks
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/pytest -q -n 2
	$(MAKE) test-overrides

# Experta's rules again, with the current frozendict and schema in place of the ones that it pins.
test-overrides: .venv/.checks
	$(BIN)/pip install -q --upgrade --no-deps --target .venv/overrides -r overrides.txt
	PYTHONPATH=.venv/overrides $(BIN)/python -c "import frozendict, schema; assert all('overrides' in m.__file__ for m in (frozendict, schema))"
	PYTHONPATH=.venv/overrides $(BIN)/pytest -q -n 2 tests/inference tests/api/test_session.py

# DATA is the folder of public data sets; ONLY names some of the benchmarks.
benchmarks: .peers/.ready
	.peers/bin/python -m benchmarks $(DATA) $(ONLY)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -q -c constraints.txt -e ".[serve]"
	@touch $@

.venv/.checks: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install -q -c constraints.txt -e ".[test]"
	@touch $@ .venv/.product

.peers/.ready: pyproject.toml benchmarks/peers.txt
	$(PYTHON) -m venv .peers
	.peers/bin/pip install -q -r benchmarks/peers.txt -e ".[serve,postgres,dask]"
	@touch $@
