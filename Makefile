# Every target sets up what it needs in .venv. The backbones go to the Hugging Face cache on first use.
PYTHON ?= python3
BIN := .venv/bin
# Two workers with a thread each are faster than one with two, since most tests are too small to share out.
PYTEST = OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder
TESTED_VERSIONS := src/imagination_captioning/publishing/tested_versions.txt
SAMPLES := src/imagination_captioning/assets/samples

.PHONY: demo test test-fast test-oldest lint format wheel

demo: .venv/.runtime  ## Caption the sample pictures, or your own with PICTURES=folder
	$(BIN)/imagine caption "$(or $(PICTURES),$(SAMPLES))"

test: .venv/.dev .venv/.parser  ## Every test, those on the real weights too
	$(PYTEST)

test-fast: .venv/.dev  ## Only the tests on tiny random models
	$(PYTEST) -m "not real_weights"

test-oldest: BIN := .venv/oldest/bin
test-oldest: .venv/oldest/.dev  ## Every test, on the lower bound of each dependency
	$(PYTEST)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

format: .venv/.dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

wheel: .venv/.dev
	$(BIN)/python -m build --wheel

# torch goes in first, at the version that the tests ran on.
.venv/.torch:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet torch==2.13.0
	touch $@

.venv/.runtime: .venv/.torch pyproject.toml
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: .venv/.torch pyproject.toml $(TESTED_VERSIONS)
	$(BIN)/pip install --quiet --constraint $(TESTED_VERSIONS) --editable ".[dev]"
	touch $@ .venv/.runtime

.venv/oldest/.dev: pyproject.toml
	$(PYTHON) -m venv $(@D)
	sed -nE '/^dependencies/,/^all/ s/.*"([a-z0-9-]+)>=([0-9.]+),.*/\1==\2/p' pyproject.toml > $(@D)/bounds.txt
	$(BIN)/pip install --quiet --constraint $(@D)/bounds.txt --editable ".[dev]"
	touch $@

# spaCy's English model is not on PyPI. If neither source answers, the tests that parse skip and say so.
.venv/.parser: .venv/.dev
	-if command -v micromamba >/dev/null; then \
	    micromamba create --yes --quiet --no-deps -c conda-forge -p "$(CURDIR)/.venv/parser" spacy-model-en_core_web_sm \
	    && echo "$(CURDIR)/.venv/parser" > "$$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])')/parser.pth"; \
	else $(BIN)/python -m spacy download en_core_web_sm; fi && touch $@
