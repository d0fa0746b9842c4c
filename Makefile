# Every target makes the virtual environment that it needs.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# The benchmarks need scikit-learn 1.10, and so Python 3.12 or later.
BENCH_PYTHON ?= $(firstword $(wildcard $(HOME)/.pyenv/versions/3.1[2-9]*/bin/python) $(PYTHON))
BENCH := .venv-bench/bin/python
# A folder of CSV files with the label last. The adult rows need adult.csv there.
TABLES ?= $(if $(FOLDTREE_DATA),$(FOLDTREE_DATA)/tables)

# The tests of growing, learning and prediction, which are all that reach the kernel.
KERNEL_TESTS ?= tests/grow tests/learn tests/predict tests/regression tests/kernel/test_safety.py
BENCHES := bench-scale bench-model-file bench-cluster bench-audit bench-reading
BENCHES += bench-robustness bench-values bench-large

.PHONY: demo test check format clean bench bench-accuracy bench-steering $(BENCHES)
.PHONY: kernel test-numpy test-bounds test-sanitized test-install test-lowest test-newest

$(VENV)/.ready: constraints.txt pyproject.toml src/foldtree/_kernel/compiled.pyx
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --quiet -c constraints.txt --editable ".[all]" --group dev
	touch $@

.venv-bench/.ready: pyproject.toml src/foldtree/_kernel/compiled.pyx
	$(BENCH_PYTHON) -m venv .venv-bench
	$(BENCH) -m pip install --quiet "pip>=25.1"
	$(BENCH) -m pip install --quiet --editable ".[all]" --group bench
	touch $@

demo: $(VENV)/.ready
	$(BIN)/python docs/demo.py

# FOLDTREE_TESTS=all adds the slow tests, and more random examples.
test: $(VENV)/.ready
	$(BIN)/python -m pytest -q -n 2 --dist loadfile

# Fails unless the compiled kernel was built and is the one in use.
kernel: $(VENV)/.ready
	$(BIN)/foldtree --version | grep 'compiled kernel'

test-numpy: $(VENV)/.ready
	FOLDTREE_KERNEL=numpy $(BIN)/python -m pytest -q -n 2 --dist loadfile $(KERNEL_TESTS)

# These build a second kernel that checks itself, under build/, and need gcc.
test-bounds test-sanitized: test-%: $(VENV)/.ready
	$(BIN)/python -m tests.kernel.checked $* -q $(KERNEL_TESTS) tests/kernel/test_loops.py

check: $(VENV)/.ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	MYPYPATH=typings $(BIN)/python -m mypy.stubtest toolz --ignore-missing-stub
	$(BIN)/lint-imports

format: $(VENV)/.ready
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format --quiet .

# Installs the wheel, the sdist and the last commit into empty environments, with and without a C
# compiler. ONLY=wheel narrows it.
test-install: $(VENV)/.ready
	$(BIN)/python -m pytest -q tests/installs.py -k "$(ONLY)"

# Runs the tests on the oldest dependencies that pyproject.toml allows.
# scikit-learn sees the column names of polars 2 only from 1.9 on, so polars is held back too.
test-lowest:
	$(PYTHON) -m venv --clear .venv-lowest
	.venv-lowest/bin/python -m pip install --quiet "pip>=25.1"
	sed -n '/^dependencies/,/^all/p' pyproject.toml | grep -o '[a-z-]*\(\[[a-z,]*\]\)\?>=[0-9.]*' \
		| sed 's/\[.*\]//; s/>=/==/' > .venv-lowest/lowest.txt
	echo 'polars<2' >> .venv-lowest/lowest.txt
	.venv-lowest/bin/python -m pip install --quiet -c .venv-lowest/lowest.txt -e ".[all]" --group test
	.venv-lowest/bin/python -m pytest -q -n 2 --dist loadfile

# Runs the tests on the newest dependencies. If they pass, those become the tested versions.
test-newest:
	$(PYTHON) -m venv --clear .venv-newest
	.venv-newest/bin/python -m pip install --quiet "pip>=25.1"
	.venv-newest/bin/python -m pip install --quiet --editable ".[all]" --group dev
	FOLDTREE_TESTS=all .venv-newest/bin/python -m pytest -q -n 2 --dist loadfile
	.venv-newest/bin/python -m pip list --format=freeze --exclude-editable \
		--exclude pip --exclude setuptools > constraints.txt

bench: .venv-bench/.ready
	$(BENCH) -m tests.benchmarks.speed $(if $(TABLES),--tables $(TABLES))

bench-accuracy: .venv-bench/.ready
	$(BENCH) -m tests.benchmarks.accuracy $(FOLDTREE_DATA)

bench-steering: .venv-bench/.ready
	$(BENCH) -m tests.benchmarks.steering $(FOLDTREE_DATA)

$(BENCHES): bench-%: .venv-bench/.ready
	$(BENCH) -m tests.benchmarks.$(subst -,_,$*)

clean:
	rm -rf .venv* build dist .hypothesis .mypy_cache .pytest_cache .ruff_cache .import_linter_cache
