# make run [URL=...] [PORT=...]   crawl a site (or the manual), index it and serve the search page
# make test                       run the tests
# make lint                       ruff, mypy and import-linter
# make benchmarks [ARGS=...]      measure Firkin beside its peers
#
# Each target first installs what it needs into .venv.

BIN := .venv/bin
RECENT := import sys; sys.exit(sys.version_info < (3, 11))
PYTHON ?= $(shell for python in python3 python3.13 python3.12 python3.11 python; do \
	$$python -c '$(RECENT)' 2>/dev/null && echo $$python && break; done)
INSTALL := $(BIN)/python -m pip install -qq --disable-pip-version-check -c constraints.txt

# The URL reaches the shell as a variable, so that & ; ? and $ in it stay text.
override URL := $(value URL)
export URL

.PHONY: run test lint benchmarks chromium redis-server

run: .venv/has-firkin
ifeq ($(URL),)
	@$(BIN)/python docs/demo.py $(if $(PORT),--port $(PORT))
else
	@set -f; exec $(BIN)/firkin up $$URL $(if $(PORT),--port $(PORT))
endif

test: .venv/has-test chromium redis-server
	$(BIN)/python -m pytest $(ARGS)

# Debian's packages. Only root can install them; without one, the tests that need it are skipped.
chromium redis-server:
	@if command -v $@ >/dev/null; then :; \
	elif command -v apt-get >/dev/null && [ "$$(id -u)" = 0 ]; then \
		echo "Installing $@ for the tests." && apt-get update -qq && \
		DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $@ >/dev/null; \
	else echo "The tests that need $@ are skipped. To run them: sudo apt-get install $@"; fi

lint: .venv/has-lint .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: .venv/has-benchmarks
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "Firkin needs Python 3.11 or later: make PYTHON=/path/to/it" >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/has-firkin: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Firkin into .venv. This takes a minute or so, once."
	@$(INSTALL) -e .
	@touch $@

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing Firkin and its $* tools into .venv. This takes a minute or so, once."
	@$(INSTALL) -e '.[$*]'
	@touch $@ .venv/has-firkin
