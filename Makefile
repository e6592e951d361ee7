# Every target sets up the tools it needs. PROFILE=dev skips optimisation, for a quick turn round.
PROFILE ?= release
TOOLS := scripts/with-tools
CARGO_TARGET_DIR ?= target
# More files at a time than cores, because the black-box tests spend much of their time waiting.
TEST_JOBS ?= 3
NODE_TEST := $(TOOLS) node --test --test-concurrency=$(TEST_JOBS)
WASM_CRATES := -p loopback-stock -p loopback-worker -p loopback-released-host

ifeq ($(PROFILE),dev)
WORKER_FLAGS := --dev --no-opt
WORKER_PROFILE := dev
CLI_PROFILE := dev
CLI_BINARY := $(CARGO_TARGET_DIR)/debug/loopback
else
WORKER_FLAGS := --release
WORKER_PROFILE := release
CLI_PROFILE := cli
CLI_BINARY := $(CARGO_TARGET_DIR)/cli/loopback
endif

# Goals run in the order given, except under $(TOGETHER).
ifndef PARALLEL
.NOTPARALLEL:
endif
MAKEFLAGS += --no-print-directory
TOGETHER := --jobs PARALLEL=1
.PHONY: run build wasm worker-tools worker inbox cli bundle share host
.PHONY: lint lint-rust lint-node check test test-rust test-node test-fresh crash-test test-clients test-cluster test-browsers

run: build
	@dist/bin/loopback start --foreground --welcome

# Leaves dist/bin/loopback and, beside it, the dist/bundle that it serves. Linking the Wasm and optimising it each
# use one core, so each has other work beside it.
build: set-up
	$(MAKE) $(TOGETHER) wasm worker-tools inbox
	$(MAKE) $(TOGETHER) worker cli
	$(MAKE) bundle share

.PHONY: set-up
set-up:
	$(TOOLS) true

# What worker-build compiles first, as it would: the variable changes the code that wasm-bindgen's macro writes.
wasm:
	WASM_BINDGEN_USE_JS_SYS=1 $(TOOLS) cargo build --locked --package loopback-stock --lib \
	  --target wasm32-unknown-unknown --profile $(WORKER_PROFILE)

worker-tools:
	$(TOOLS) scripts/tool cargo worker-tools >/dev/null

worker:
	$(TOOLS) scripts/build-worker crates/stock $(WORKER_FLAGS)

inbox:
	$(TOOLS) npm run --silent build --workspace inbox

bundle:
	$(TOOLS) node scripts/bundle.ts crates/stock/build wrangler.toml dist/bundle

# Renamed into place, because a running binary cannot be written to.
cli:
	$(TOOLS) cargo build --locked --package loopback-cli --profile $(CLI_PROFILE)
	@mkdir -p dist/bin && cp $(CLI_BINARY) dist/bin/loopback.new && mv dist/bin/loopback.new dist/bin/loopback

# Completions and the manual page, where a prefix has them.
share:
	@mkdir -p $(addprefix dist/share/,man/man1 bash-completion/completions zsh/site-functions fish/vendor_completions.d)
	@dist/bin/loopback man >dist/share/man/man1/loopback.1
	@dist/bin/loopback completions bash >dist/share/bash-completion/completions/loopback
	@dist/bin/loopback completions zsh >dist/share/zsh/site-functions/_loopback
	@dist/bin/loopback completions fish >dist/share/fish/vendor_completions.d/loopback.fish

# The example host's Worker. Serve it with LOOPBACK_BUNDLE=build/host.
host:
	$(TOOLS) scripts/build-worker examples/host $(WORKER_FLAGS)
	$(TOOLS) node scripts/bundle.ts examples/host/build $(firstword $(wildcard examples/host/wrangler.toml) wrangler.toml) build/host

PREFIX ?= $(HOME)/.local
PLATFORMS ?= $(addprefix $(if $(filter Darwin,$(shell uname -s)),darwin,linux)-,x64 arm64)
.PHONY: install dist commands packages check-macos lint-workflows test-install test-git-install
install: build
	@$(TOOLS) scripts/install "$(PREFIX)"

# The npm packages, in dist/packages: the launcher, and one for each processor of this system.
dist: build commands packages

commands:
	for platform in $(PLATFORMS); do $(TOOLS) scripts/cross build $$platform || exit; done

packages:
	$(TOOLS) node scripts/pack.ts build/commands dist/packages

# As much of the macOS build as Linux can do.
check-macos:
	$(TOOLS) scripts/cross check darwin-arm64
	$(TOOLS) scripts/cross check darwin-x64

lint-workflows:
	"$$(scripts/tool conda actionlint)/actionlint"

# What `make dist` left, installed by npm 12 from a registry on loopback. ONLY=arm64 picks tests by name.
test-install:
	tests/install/run $(if $(ONLY),--test-name-pattern="$(ONLY)") tests/install/registry.js

# HEAD, installed by npm 12 from its git URL. It compiles everything.
test-git-install:
	tests/install/run tests/install/git.js

lint: set-up
	$(MAKE) $(TOGETHER) lint-rust lint-node

lint-rust:
	$(TOOLS) cargo fmt --all --check
	$(TOOLS) rustfmt --edition 2024 --check fuzz/replay.rs fuzz/targets/*.rs
	$(TOOLS) cargo clippy --locked --workspace --all-targets -- -D warnings
	$(TOOLS) cargo clippy --locked $(WASM_CRATES) --target wasm32-unknown-unknown -- -D warnings

lint-node:
	$(TOOLS) biome ci --error-on-warnings
	$(TOOLS) tsc
	$(TOOLS) npm run --silent typecheck --workspace inbox

# The loop for a change. TESTS names black-box test files or folders, which run on an unoptimised build.
check: lint test-rust
ifdef TESTS
	$(MAKE) PROFILE=dev build $(if $(filter tests/hosts/example%,$(TEST_FILES)),host) test-node
endif

test: lint build
	$(MAKE) $(TOGETHER) test-rust host
	$(MAKE) test-node

test-rust:
	$(TOOLS) cargo test --locked --workspace

# Black-box tests of what `build` and `host` left.
TEST_FILES = $(sort $(shell find $(patsubst %/,%,$(or $(TESTS),tests)) -name '*.test.js'))
test-node:
	@for named in $(TESTS); do test -n "$$(find $$named -name '*.test.js')" || { echo "No tests in $$named"; exit 1; }; done
	$(if $(filter tests/inbox/% tests/notify/browser% tests/oauth/% tests/conformance/authorization%,$(TEST_FILES)),scripts/need-chromium)
	@$(NODE_TEST) $(TEST_FILES)

# The README's two commands on a clone of HEAD, with empty caches. STOP_AFTER=run leaves out `make test`.
test-fresh:
	tests/fresh/run $(STOP_AFTER)

crash-test: build
	CRASH_TEST=full $(NODE_TEST) tests/faults/crash.test.js tests/agents/crash.test.js

.PHONY: bench-inbox bench-day screenshot
bench-inbox: build
	scripts/need-chromium
	$(TOOLS) node bench/inbox/run.ts

bench-day: build
	scripts/need-chromium
	$(TOOLS) node bench/inbox/day.ts

# The fault simulation at length; `make test` runs a few seeds.
SEED ?= 1000
STEPS ?= 1000000
FUZZ_SECONDS ?= 300
.PHONY: simulate fuzz
simulate:
	SEED=$(SEED) STEPS=$(STEPS) $(TOOLS) cargo test --locked --profile simulation -p loopback-space --test space at_length -- --ignored --nocapture

fuzz:
	$(TOOLS) fuzz/run $(FUZZ_SECONDS)

# The README's picture.
screenshot: build
	scripts/need-chromium
	$(TOOLS) node inbox/scripts/screenshot.ts

# Real agents against a scripted model, cut off from every network.
test-clients: build
	scripts/need-chromium
	clients=$$($(TOOLS) scripts/tool npm clients) && \
	PATH=$$clients:$$PATH $(TOOLS) scripts/without-network node --test tests/clients/clients.js

# The inbox's main paths in Firefox and WebKit, cut off from every network. ONLY=Firefox picks tests by name.
test-browsers: build
	scripts/need-browsers
	tests/browsers/run $(if $(ONLY),--test-name-pattern="$(ONLY)")

.PHONY: test-upgrade test-service
# From release 0.1.0, which it builds once from the repository's history.
test-upgrade: build
	scripts/need-chromium
	$(TOOLS) tests/upgrade/build-release
	$(NODE_TEST) tests/upgrade/from-release.js

# Under a real `systemd --user`. Needs Linux, systemd and root.
test-service: build
	$(NODE_TEST) tests/service/systemd.js

test-cluster: build
	store=$$(scripts/tool conda seaweedfs) && PATH=$$store:$$PATH $(NODE_TEST) tests/cluster/cluster.js

# Linux only. PARTS="tokens asks" runs some of it.
.PHONY: bench bench-hour bench-peers abuse-test
bench: build
	$(TOOLS) node bench/run.ts $(PARTS)

# Counts, and times nothing, so other work may run beside it.
bench-hour: build
	clients=$$($(TOOLS) scripts/tool npm clients) || exit; \
	$(TOOLS) node bench/hour.ts & counting=$$!; \
	PATH=$$clients:$$PATH $(TOOLS) scripts/without-network node --test tests/clients/long-wait.js; waited=$$?; \
	wait $$counting && exit $$waited

bench-peers: build
	aia=$$(scripts/tool pypi ai-intervention-agent) && \
	mfe=$$(scripts/tool pypi mcp-feedback-enhanced) && \
	$(TOOLS) scripts/without-network node bench/peers/run.ts "$$aia" "$$mfe"

abuse-test: build
	ABUSE_TEST=full $(NODE_TEST) 'tests/abuse/*.test.js'
