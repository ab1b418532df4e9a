# Everyday tasks. The product itself needs only cargo.

TRACEMARK := target/release/tracemark
VENV := target/venv
PAPER := out/paper
PYTHON_SOURCE := $(shell git ls-files '*.py' 2> /dev/null)

.PHONY: build test lint accuracy coverage bench paper paper-tables clean

build:
	cargo build --release --locked

# Storm, through stormpy, is the independent reference of many tests.
test: $(VENV)/ready
	TRACEMARK_PYTHON=$(abspath $(VENV))/bin/python cargo test --locked

lint: $(VENV)/ready
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	$(VENV)/bin/ruff check .
	$(VENV)/bin/mypy --strict --ignore-missing-imports $(filter-out tests/%,$(PYTHON_SOURCE))

# The learners against an oracle that knows the true states.
accuracy:
	cargo bench --bench accuracy

# How often the default intervals and the PAC rules miss the true value.
coverage:
	cargo bench --bench intervals
	cargo bench --bench pac

# ROWS selects rows by name, as in `make bench ROWS=simulate`. See docs/benchmarks.md.
bench: build
	@python3 benches/peers/bench.py --tracemark $(TRACEMARK) $(ROWS)

# The experiments of both papers. Cells that an earlier build made are dropped; others are kept.
paper: build
	if [ $(TRACEMARK) -nt $(PAPER)/started ]; then rm -rf $(PAPER)/slot/cells $(PAPER)/cluster/cells; fi
	mkdir -p $(PAPER) && touch $(PAPER)/started
	$(TRACEMARK) reproduce slot --out $(PAPER)/slot
	$(TRACEMARK) reproduce cluster --out $(PAPER)/cluster
	$(TRACEMARK) reproduce pac --out $(PAPER)/pac

paper-tables: paper
	python3 scripts/refresh_tables.py $(PAPER) docs/papers.md

clean:
	cargo clean

$(VENV)/ready: tests/requirements.txt
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --requirement $<
	touch $@
