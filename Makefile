PYTHON ?= python3

.PHONY: demo benchmark test lint

demo: .venv/installed
	.venv/bin/ringtrue demo

benchmark: .venv/installed
	.venv/bin/python benchmarks/benchmark.py $(FLAGS)

test: .venv/installed
	.venv/bin/pytest -n 2

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --constraint constraints.txt --editable '.[models,slurm,dev]'
	touch $@
