# Everyday tasks. The product itself needs only cargo.

TRACEMARK := target/release/tracemark
VENV := target/venv
PYTHON_SOURCE := $(shell git ls-files '*.py' 2> /dev/null)

.PHONY: build test lint accuracy bench clean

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

accuracy:
	cargo bench --bench accuracy

# ROWS selects rows by name, as in `make bench ROWS=simulate`. See docs/benchmarks.md.
bench: build
	@python3 benches/peers/bench.py --tracemark $(TRACEMARK) $(ROWS)

clean:
	cargo clean

$(VENV)/ready: tests/requirements.txt
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --requirement $<
	touch $@
