# Every target sets up the tools it needs. PROFILE=dev skips optimisation, for a quick turn round.
PROFILE ?= release
TOOLS := scripts/with-tools
CARGO_TARGET_DIR ?= target
NODE_TEST := $(TOOLS) node --test --test-concurrency=2
WASM_CRATES := -p loopback-stock -p loopback-worker -p loopback-released-host

ifeq ($(PROFILE),dev)
WORKER_FLAGS := --dev --no-opt
CLI_PROFILE := dev
CLI_BINARY := $(CARGO_TARGET_DIR)/debug/loopback
else
WORKER_FLAGS := --release
CLI_PROFILE := cli
CLI_BINARY := $(CARGO_TARGET_DIR)/cli/loopback
endif

.NOTPARALLEL:
.PHONY: run build worker inbox cli bundle host dist lint test test-rust test-node crash-test test-clients test-cluster

run: build
	@dist/bin/loopback start --foreground --welcome

# Leaves dist/bin/loopback and, beside it, the dist/bundle that it serves.
build: worker inbox bundle cli

worker:
	$(TOOLS) scripts/build-worker crates/stock $(WORKER_FLAGS)

inbox:
	$(TOOLS) npm run --silent build --workspace inbox

bundle:
	$(TOOLS) node scripts/bundle.ts crates/stock/build wrangler.toml dist/bundle

# Renamed into place, because a running binary cannot be written to.
cli:
	$(TOOLS) cargo build --package loopback-cli --profile $(CLI_PROFILE)
	@mkdir -p dist/bin && cp $(CLI_BINARY) dist/bin/loopback.new && mv dist/bin/loopback.new dist/bin/loopback

# The example host's Worker. Serve it with LOOPBACK_BUNDLE=build/host.
host:
	$(TOOLS) scripts/build-worker examples/host $(WORKER_FLAGS)
	$(TOOLS) node scripts/bundle.ts examples/host/build $(firstword $(wildcard examples/host/wrangler.toml) wrangler.toml) build/host

# The npm package, for the platform it is built on.
dist: build
	$(TOOLS) npm pack --silent --pack-destination dist

lint:
	$(TOOLS) cargo fmt --all --check
	$(TOOLS) rustfmt --edition 2024 --check fuzz/targets/*.rs
	$(TOOLS) cargo clippy --workspace --all-targets -- -D warnings
	$(TOOLS) cargo clippy $(WASM_CRATES) --target wasm32-unknown-unknown -- -D warnings
	$(TOOLS) biome ci --error-on-warnings
	$(TOOLS) tsc
	$(TOOLS) npm run --silent typecheck --workspace inbox

test: lint test-rust build host test-node

test-rust:
	$(TOOLS) cargo test --workspace

# Black-box tests of what `build` and `host` left.
test-node:
	scripts/need-chromium
	python=$$(scripts/tool pypi mcp==2.4.1) && LOOPBACK_TEST_PYTHON=$$python/python $(NODE_TEST) 'tests/**/*.test.js'

crash-test: build
	CRASH_TEST=full $(NODE_TEST) tests/faults/crash.test.js

.PHONY: bench-inbox screenshot
bench-inbox: build
	scripts/need-chromium
	$(TOOLS) node bench/inbox/run.ts

# The fault simulation at length; `make test` runs a few seeds.
SEED ?= 1000
STEPS ?= 1000000
FUZZ_SECONDS ?= 300
.PHONY: simulate fuzz
simulate:
	SEED=$(SEED) STEPS=$(STEPS) $(TOOLS) cargo test -p loopback-space --test space at_length -- --ignored --nocapture

fuzz:
	$(TOOLS) fuzz/run $(FUZZ_SECONDS)

# The README's picture.
screenshot: build
	scripts/need-chromium
	$(TOOLS) node inbox/scripts/screenshot.ts

# Real agents against a scripted model, cut off from every network.
test-clients: build
	clients=$$($(TOOLS) scripts/tool npm @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3) && \
	PATH=$$clients:$$PATH $(TOOLS) scripts/without-network node --test tests/clients/clients.js

test-cluster: build
	store=$$(scripts/tool conda seaweedfs=4.18) && PATH=$$store:$$PATH $(NODE_TEST) tests/cluster/cluster.js

# Linux only. PARTS="latency cpu" runs some of it.
.PHONY: bench bench-peers abuse-test
bench: build
	$(TOOLS) node bench/run.ts $(PARTS)

bench-peers: build
	aia=$$(scripts/tool pypi ai-intervention-agent==1.9.0 fastmcp==4.2.10) && \
	mfe=$$(scripts/tool pypi mcp-feedback-enhanced==2.8.5 fastmcp==4.2.10) && \
	$(TOOLS) scripts/without-network node bench/peers/run.ts "$$aia" "$$mfe"

abuse-test: build
	ABUSE_TEST=full $(NODE_TEST) 'tests/abuse/*.test.js'
