# tract's planner takes minutes to optimise, and the tests spend their time in its kernels.
PLAIN_TRACT := --config profile.dev.package.tract-core.opt-level=0
# Everything but wgpu, whose build is long. Examples bring the tests' features, so with them nothing is built twice.
NO_WGPU := --locked --workspace --no-default-features --features edge-runtime/default,edge-runtime/opcua
QUICK := $(PLAIN_TRACT) $(NO_WGPU)
TARGET_DIR := $(or $(CARGO_TARGET_DIR),target)
VENV := $(TARGET_DIR)/venv
NODE := $(TARGET_DIR)/node
ARM := aarch64-unknown-linux-gnu
# The build that goes on the virtual board: debug or release.
PROFILE := debug
ARM_FLAGS = --features opcua $(if $(filter release,$(PROFILE)),--release,$(PLAIN_TRACT))
# Where that build is made. Two builds can run at once only in two folders.
ARM_DIR ?= $(TARGET_DIR)
export BOARD_DIR := $(abspath $(TARGET_DIR)/board)

.PHONY: demo deb test test-soak test-browser test-gpu test-import test-onnx test-peers test-board test-package test-power-cuts board board-program lint setup

demo: setup
	cargo run --locked --release -- demo

deb:
	scripts/setup.sh build python deb
	scripts/cross.sh $(ARM) cargo build --locked --release --bin edge-runtime --features opcua
	boards/debian/pack.sh $(TARGET_DIR)/$(ARM)/release/edge-runtime dist

test: setup
	scripts/setup.sh trace rtsp
	cargo test $(QUICK) --no-fail-fast

test-browser: setup $(VENV)/ready
	scripts/setup.sh browser
	cargo test $(QUICK) --no-run
	EDGE_RUNTIME=$(TARGET_DIR)/debug/edge-runtime $(VENV)/bin/pytest -p no:cacheprovider -rs tests/browser

test-gpu:
	scripts/setup.sh build vulkan
	cargo build $(QUICK) --bins --examples
	cargo test $(PLAIN_TRACT) --locked -p host-trainer --lib --test training -- --ignored --nocapture --test-threads 1 wgpu

# PyTorch is large, so it has a folder of its own, which CI never fills.
test-import: setup $(VENV)-torch/ready
	cargo build $(NO_WGPU) --bins --examples
	$(VENV)-torch/bin/python tests/benchmarks/imported.py $(TARGET_DIR)/debug $(TARGET_DIR)/networks

.PHONY: bench bench-library bench-arm
bench: setup $(VENV)/ready
	cargo run --locked --release -- bench
	$(VENV)/bin/python tests/benchmarks/footprint.py $(TARGET_DIR)/release/edge-runtime models/parts.onnx
	$(VENV)/bin/python tests/benchmarks/scaling.py $(TARGET_DIR)/release/edge-runtime
	$(VENV)/bin/python tests/benchmarks/finish.py $(TARGET_DIR)/release/edge-runtime
	cargo run --locked --release --example against_tract -- models/parts.onnx models/omniglot.onnx

bench-library: setup
	cargo run --locked --release -- bench --classes 100000 --real 10000

bench-arm: $(VENV)/ready
	scripts/setup.sh build emulator
	cargo build $(QUICK) --bin edge-runtime
	scripts/cross.sh $(ARM) cargo build --locked --bin edge-runtime
	$(VENV)/bin/python tests/benchmarks/arm.py $(TARGET_DIR)/debug/edge-runtime $(TARGET_DIR)/$(ARM)/debug/edge-runtime

.PHONY: figures
# The stations below 200 have guided the defaults. SETS names folders of real photographs, as episodes.py describes
# them, and TIMED one station's folder in such a set.
figures: setup $(VENV)-torch/ready
	cargo build --locked --release --bin edge-runtime --example stations
	for first in 201 301; do \
		rm -rf $(TARGET_DIR)/stations && $(TARGET_DIR)/release/examples/stations $(TARGET_DIR)/stations $$first $$((first + 7)) && \
		$(VENV)-torch/bin/python tests/benchmarks/stations.py $(TARGET_DIR)/release/edge-runtime $(TARGET_DIR)/stations || exit; \
	done
	cargo run --locked --release --example drift -- 405 408 2500 --well-built
	cargo run --locked --release --example drift -- 411 430 250
	$(VENV)-torch/bin/python tests/benchmarks/figures.py $(TARGET_DIR)/release/edge-runtime $(SETS)
	$(VENV)-torch/bin/python tests/benchmarks/draws.py $(TARGET_DIR)/release/edge-runtime $(SETS)
	$(VENV)-torch/bin/python tests/benchmarks/speed.py $(TARGET_DIR)/release/edge-runtime $(TIMED)

# PHOTOGRAPHS names the validation set of real parts, as episodes.py describes it.
.PHONY: fit-limits
fit-limits: setup $(VENV)-torch/ready
	cargo build --locked --release --bin edge-runtime --example stations --example evidence
	rm -rf $(TARGET_DIR)/stations && $(TARGET_DIR)/release/examples/stations $(TARGET_DIR)/stations 101 130 --for-fitting
	$(VENV)-torch/bin/python tests/benchmarks/fit_limits.py $(TARGET_DIR)/release $(TARGET_DIR)/stations $(PHOTOGRAPHS)

test-soak: setup
	cargo test $(QUICK) --test station -- --ignored --nocapture soak

.PHONY: fuzz
FUZZ_SECONDS ?= 600
fuzz: setup
	scripts/setup.sh fuzz
	for parser in mjpeg tiff modbus pixels; do \
		FUZZ_CORPUS=$(abspath $(TARGET_DIR))/fuzz/$$parser FUZZ_SECONDS=$(FUZZ_SECONDS) RUSTC_WORKSPACE_WRAPPER=$(CURDIR)/tests/fuzz/rustc.sh \
		cargo test $(QUICK) --lib -- --nocapture fuzzed_$$parser || exit; \
	done

test-onnx: setup $(VENV)/ready
	cargo build $(QUICK) --bins --examples
	$(VENV)/bin/python tests/onnx_peer.py --embed $(TARGET_DIR)/debug/examples/embed $(or $(MODEL),models/parts.onnx)

test-peers: setup $(VENV)/ready
	scripts/setup.sh tls
	tests/peers/get-mosquitto.sh $(TARGET_DIR)/mosquitto
	cargo build $(QUICK) --bins --examples
	PATH="$(abspath $(TARGET_DIR))/mosquitto/bin:$$PATH" EDGE_RUNTIME=$(abspath $(TARGET_DIR))/debug/edge-runtime \
		$(VENV)/bin/pytest --quiet -p no:cacheprovider tests/peers

test-board: board
	cd tests/board && ls test_*.py | xargs --max-procs 0 --max-args 1 python3 -m unittest

test-package: PROFILE := release
test-package: board
	CARGO_TARGET_DIR=$(abspath $(ARM_DIR)) tests/board/released.sh $(BOARD_DIR)/released --release
	tests/board/debian.sh $(BOARD_DIR)/debian
	cd tests/board && python3 -m unittest test_package installed

test-power-cuts: board
	python3 tests/board/power_cuts.py $(if $(CUTS),--cuts $(CUTS)) $(if $(SEED),--seed $(SEED))

board-program:
	scripts/setup.sh build python deb board
	tests/board/system.sh $(BOARD_DIR)/system
	CARGO_TARGET_DIR=$(ARM_DIR) scripts/cross.sh $(ARM) cargo build --locked $(ARM_FLAGS) --bin edge-runtime

board: board-program
	boards/debian/pack.sh $(ARM_DIR)/$(ARM)/$(PROFILE)/edge-runtime $(BOARD_DIR)
	cargo build $(QUICK) --example films
	$(TARGET_DIR)/debug/examples/films $(BOARD_DIR)/films
	tests/board/assemble.sh $(BOARD_DIR) $(ARM_DIR)/$(ARM)/$(PROFILE)/edge-runtime

lint: setup $(VENV)/ready $(NODE)/ready
	scripts/setup.sh lint
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets --features edge-runtime/opcua -- -D warnings
	cargo clippy --locked --workspace --all-targets --no-default-features -- -D warnings
	shellcheck --external-sources --source-path SCRIPTDIR --severity warning .ci/run scripts/* boards/*/*.sh \
		boards/debian/postinst boards/debian/p*rm tests/*/*.sh
	$(VENV)/bin/ruff check --no-cache .
	$(VENV)/bin/ruff format --no-cache --line-length 120 --check .
	$(VENV)/bin/mypy --cache-dir $(TARGET_DIR)/mypy --disallow-untyped-defs --follow-imports silent --ignore-missing-imports \
		$(addprefix tests/benchmarks/,draws.py episodes.py evidence.py figures.py finish.py fit_limits.py parts.py scaling.py stations.py)
	$(NODE)/node_modules/.bin/biome check --error-on-warnings
	$(NODE)/node_modules/.bin/tsc --noEmit --checkJs --strict false --target esnext edge-runtime/src/interfaces/console/page/*.js

setup:
	@scripts/setup.sh build video zones

$(VENV)/ready: tests/requirements.txt
$(VENV)-torch/ready: tests/benchmarks/requirements.txt
$(VENV)/ready $(VENV)-torch/ready:
	scripts/setup.sh python
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement $^
	touch $@

$(NODE)/ready: tests/package.json
	scripts/setup.sh node
	install -D $< $(@D)/package.json
	npm install --silent --prefix $(@D)
	touch $@
