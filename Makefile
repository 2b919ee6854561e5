PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/pip install --quiet --constraint requirements.lock
# systemd-python builds only where libsystemd's headers are; elsewhere its tests are skipped.
SYSTEMD_EXTRA = $(shell pkg-config --exists libsystemd 2>/dev/null && echo ,systemd)
COMPILED = $(wildcard sensor/*/*.pxd)
# For `make install`, `make wheels` and `make deb`. The service's user must be able to run it, so not one in a home folder.
SYSTEM_PYTHON ?= /usr/bin/python3
PREFIX ?= /usr/local
export SYSTEM_PYTHON PREFIX
CAPTURES ?= build/bench$(SEED)
MAKE_CAPTURES ?= ../shared/tools/make-bench-captures
REAL ?= $(wildcard ../shared/captures/benign)
LAB ?= build/lab
LAB_TRAINING = $(foreach seed,1 2 3 4,$(LAB)$(seed)/manifest.csv)
LAB_TEST = $(LAB)5/manifest.csv
SOURCES = pyproject.toml setup.py requirements.lock $(COMPILED) $(COMPILED:.pxd=.py)

.PHONY: demo test lint bench model wheel wheels deb install uninstall lock clean

demo: $(VENV)/.sensor
	$(BIN)/flowhawk demo

test: $(VENV)/.everything
	$(BIN)/pytest

lint: $(VENV)/.everything
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/.everything $(CAPTURES)/one.pcap build/nfstream/.installed
	NFSTREAM_PYTHON=build/nfstream/bin/python $(BIN)/python -m tests.benchmarks.peers $(CAPTURES) $(if $(REAL),--real $(REAL))

$(CAPTURES)/one.pcap:
	@test -x $(MAKE_CAPTURES) || { echo "set CAPTURES to a folder of captures; see docs/performance.md"; exit 1; }
	$(MAKE_CAPTURES) $(CAPTURES) $(SEED)

build/nfstream/.installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet nfstream
	touch $@

# Rebuilds the `live` model, as root. PUBLIC is a manifest of more captures to learn from; see docs/model.md.
model: $(VENV)/.everything $(LAB_TRAINING) $(LAB_TEST)
	$(BIN)/flowhawk-train fit --recipe live --no-report --out sensor/models/live \
		$(addprefix --data ,$(LAB_TRAINING) $(PUBLIC)) --test $(LAB_TEST)
	$(BIN)/python -m export.live.stock $(LAB_TRAINING)

$(LAB)%/manifest.csv: | $(VENV)/.everything
	$(BIN)/flowhawk-train lab --seed $* --out $(@D)

wheel: $(VENV)/.sensor
	$(BIN)/pip wheel --quiet --no-deps --no-build-isolation --wheel-dir dist .

# Everything that the service needs. `make install WHEELS=dist/wheels` then takes no compiler and no network.
wheels:
	packaging/build-wheels dist/wheels

deb:
	packaging/build-deb dist

install:
	packaging/install

uninstall:
	packaging/uninstall

# Needs uv. Keeps the versions that are locked; pass UV_FLAGS=--upgrade for newer ones.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --all-extras --group build --no-header --no-annotate \
		$(UV_FLAGS) --output-file requirements.lock pyproject.toml

clean:
	rm -rf $(VENV) build dist *.egg-info sensor/*.so sensor/*/*.so

$(VENV)/.sensor: $(SOURCES)
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(INSTALL) cython setuptools
	$(INSTALL) --no-build-isolation --editable '.[dashboard]'
	touch $@

$(VENV)/.everything: $(VENV)/.sensor
	$(INSTALL) --no-build-isolation --editable '.[dashboard,train,test$(SYSTEMD_EXTRA)]'
	touch $@
