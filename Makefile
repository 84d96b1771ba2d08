PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
LOCKED := $(INSTALL) --require-hashes --only-binary :all:
COMPILE := uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header --no-annotate
PYTEST := $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder
# PyTorch has a folder of its own, so that `make test` always runs without it.
WITH_TORCH := PYTHONPATH=$(abspath $(VENV))/torch
unexport PYTHONDONTWRITEBYTECODE  # Each process would compile the same files again.

.PHONY: run test test-torch lint lock

run: $(VENV)/.installed
	$(BIN)/gaussianface serve $(ARGS)

test: $(VENV)/.dev-installed
	$(PYTEST) $(ARGS)

test-torch: $(VENV)/.torch-installed
	$(WITH_TORCH) $(PYTEST) $$(grep -rl --include='test_*.py' 'importorskip("torch")' tests) $(ARGS)

lint: $(VENV)/.torch-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(WITH_TORCH) $(BIN)/mypy
	$(BIN)/lint-imports --no-cache

lock:
	$(COMPILE) pyproject.toml -o requirements.lock
	$(COMPILE) pyproject.toml --extra train -c requirements.lock -o requirements-train.lock
	printf 'libosdp>=4.0,<5\npyserial\n' | $(COMPILE) - -o requirements-osdp.lock
	$(COMPILE) --group dev -c requirements-train.lock -o requirements-dev.lock

$(VENV)/.installed: pyproject.toml requirements.lock
	$(PYTHON) -m venv $(VENV)
	$(LOCKED) -r requirements.lock
	$(INSTALL) --no-deps --editable .
	$(BIN)/python -m compileall -q app
	touch $@

$(VENV)/.dev-installed: $(VENV)/.installed requirements-train.lock requirements-osdp.lock requirements-dev.lock
	$(LOCKED) --no-compile -r requirements-train.lock -r requirements-osdp.lock -r requirements-dev.lock
	touch $@

$(VENV)/.torch-installed: $(VENV)/.dev-installed
	$(INSTALL) --no-compile --upgrade --target $(VENV)/torch torch==2.13.0
	touch $@
