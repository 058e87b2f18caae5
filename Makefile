# Every target sets up what it needs in .venv. The backbones go to the Hugging Face cache on first use.
PYTHON ?= python3
VENV := .venv
TORCH := torch==2.13.0
VERSIONS := src/imagination_captioning/publishing/tested_versions.txt
BIN := $(VENV)/bin
# Two workers with a thread each are faster than one with two, since most tests are too small to share out.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder
SAMPLES := src/imagination_captioning/assets/samples

.PHONY: demo test test-fast test-oldest lint format wheel

demo: $(VENV)/.runtime  ## Caption the sample images, or your own with PICTURES=folder
	$(BIN)/imagine caption "$(or $(PICTURES),$(SAMPLES))"

test: $(VENV)/.dev $(VENV)/.parser  ## Every test, those on the real weights too
	$(PYTEST)

test-fast: $(VENV)/.dev  ## Only the quick tests, on tiny random models
	$(PYTEST) -m "not real_weights and not slow"

test-oldest: .venv/lower-bounds.txt  ## Every test, on the lower bound of each dependency
	$(MAKE) test VENV=.venv/oldest VERSIONS=$< TORCH="$$(grep ^torch== $<)"

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

format: $(VENV)/.dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

wheel: $(VENV)/.dev
	$(BIN)/python -m build --wheel

# torch goes in first, so that no other package chooses its version.
$(VENV)/.torch:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet $(TORCH)
	touch $@

$(VENV)/.runtime: $(VENV)/.torch pyproject.toml $(VERSIONS)
	$(BIN)/pip install --quiet --constraint $(VERSIONS) --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.torch pyproject.toml $(VERSIONS)
	$(BIN)/pip install --quiet --constraint $(VERSIONS) --editable ".[dev]"
	touch $@ $(VENV)/.runtime

# spaCy's English model is not on PyPI. If neither source answers, the tests that parse skip and say so.
$(VENV)/.parser: $(VENV)/.dev
	-if command -v micromamba >/dev/null; then \
	    micromamba create --yes --quiet --no-deps -c conda-forge -p "$(CURDIR)/$(VENV)/parser" spacy-model-en_core_web_sm \
	    && echo "$(CURDIR)/$(VENV)/parser" > "$$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])')/parser.pth"; \
	else $(BIN)/python -m spacy download en_core_web_sm; fi && touch $@

.venv/lower-bounds.txt: pyproject.toml
	mkdir -p $(@D)
	sed -nE '/^dependencies/,/^all/ s/.*"([a-z0-9-]+)(\[data\])?>=([0-9.]+)[,"].*/\1==\3/p' $< > $@
