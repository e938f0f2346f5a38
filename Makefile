PYTHON ?= python3
DEVICE ?= cpu
INSTALLER ?= $(or $(shell command -v micromamba || command -v mamba || command -v conda),\
	$(error this target needs micromamba, mamba or conda))

BIN := .venv/bin
# Wheels only: a library that has none fails at once, and is never compiled.
PIP_INSTALL := -m pip install -q --only-binary=:all:
WITH_R = "$(INSTALLER)" run -p "$(CURDIR)/.conda" env RETICULATE_PYTHON="$(CURDIR)/.conda/bin/python"
# What the tests and the site need beyond environment.yml, which the Docker image uses alone.
TOOLS := actionlint qpdf quarto r-bit64 r-jsonlite r-knitr r-rmarkdown r-roxygen2 r-testthat

.PHONY: demo test conformance vignettes browser serve help-pages bench bench-r

demo: .venv/.runtime
	$(BIN)/pyclobe demo

test: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n auto -m "not r and not browser"

# The readers and the study run again here, on Python 3.14 and conda-forge's torch.
conformance: .conda/.ready
	$(WITH_R) actionlint .github/workflows/ci.yml
	$(WITH_R) pytest -q --require-r -k "not dask" tests/rcompat tests/io tests/inputs tests/analysis \
		tests/cli tests/search tests/models

vignettes: .conda/.ready
	$(WITH_R) R CMD INSTALL r-compat/rpackage
	$(WITH_R) pytest -q --require-r -m r tests/manual/test_pages.py
	$(WITH_R) python vignettes/prepare.py
	$(WITH_R) quarto render vignettes

browser: .venv/.dev
	$(BIN)/pytest -q -m browser

serve:
	$(PYTHON) -m http.server --bind 127.0.0.1 --directory vignettes/_site

help-pages: .conda/.ready
	$(WITH_R) Rscript -e 'roxygen2::roxygenise("r-compat/rpackage", load_code = "source")'

bench: .venv/.dev
	$(BIN)/python benchmarks/run.py --device $(DEVICE) $(SUITES)

bench-r: .conda/.ready
	$(WITH_R) R CMD INSTALL r-compat/rpackage
	$(WITH_R) Rscript benchmarks/front_end.R
	$(WITH_R) Rscript benchmarks/calls.R

.venv/.runtime: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 14) or sys.exit("pyclobe needs Python 3.14 or later, not %d.%d; try make PYTHON=python3.15" % sys.version_info[:2])'
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python $(PIP_INSTALL) -e .
	touch $@

.venv/.dev: .venv/.runtime
	$(BIN)/python $(PIP_INSTALL) -e ".[dev]"
	touch $@

.conda/.ready: environment.yml pyproject.toml
	rm -rf .conda
	"$(INSTALLER)" env create -y -q -p "$(CURDIR)/.conda" -f environment.yml
	"$(INSTALLER)" install -y -q -p "$(CURDIR)/.conda" -c conda-forge --override-channels $(TOOLS)
	$(WITH_R) python $(PIP_INSTALL) hypothesis psp-torch pyarrow pytest xlsxwriter -e .
	touch $@
