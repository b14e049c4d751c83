SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := dev
.NOTPARALLEL:
.PHONY: dev watch test cli dist bench soak real-model lint contracts tools release-tools browser

RUN := source scripts/env.sh &&

# Debug builds only. The debug site stays out of dist/, which `construe publish` uploads.
dev: tools
	$(RUN) cargo build --locked --package construe
	rm -rf target/debug-site
	$(RUN) node scripts/site/debug.js target/debug-site
	$(RUN) target/debug/construe devnet --site target/debug-site

# Needs a running devnet, such as the one that `make dev` starts.
PORT = 8080
RPC_URL = http://127.0.0.1:8545
watch: tools
	$(RUN) node scripts/site/watch.js '$(PORT)' '$(RPC_URL)'

# The tests wait for devnets and daemons, so more of them run at once than there are cores.
# `cargo test` also builds the CLI that the browser tests use.
test: browser dist
	$(RUN) cd contracts && forge test --gas-snapshot-check true
	$(RUN) cargo test --locked --workspace -- --test-threads 4
	$(RUN) playwright test --grep-invert @soak

cli: tools
	$(RUN) cargo build --locked --release --package construe

dist: release-tools dist/index.html

# Trunk would run the optimiser again even if nothing had changed.
dist/index.html: index.html Trunk.toml build.rs .cargo/config.toml Cargo.toml Cargo.lock $(shell find src public frameworks scripts crates/client crates/protocol)
	$(RUN) trunk build --release --locked

# ONLY selects sections, as in `make bench ONLY=gas`.
bench: browser cli dist
	bench/build-auditors.sh
	$(RUN) cargo run --locked --release --package construe-bench -- --gnosis "$$(bench/fetch-gnosis.sh)" $(ONLY)

# The money invariants over a million random operations, 1,000 markets behind a limited node, an hour of faults,
# and the accessibility checks that `make test` leaves out.
soak: browser dist
	$(RUN) cargo test --locked --workspace --test it -- --ignored --nocapture --test-threads 1 ::soak_
	$(RUN) playwright test --grep @soak
	$(RUN) cd contracts && FOUNDRY_INVARIANT_RUNS=2000 FOUNDRY_INVARIANT_DEPTH=500 forge test --match-path 'test/invariant/Market*'

# Resolves a market with a small open model served by llama.cpp, then scores the model.
real-model: browser cli dist
	scripts/real-model.sh

# forge lint uses separate output and cache directories, or it would invalidate the compiled contracts.
lint: tools
	$(RUN) cargo fmt --all --check
	$(RUN) cargo clippy --locked --workspace --exclude construe-app --all-targets -- -D warnings
	$(RUN) cargo clippy --locked --target wasm32-unknown-unknown --package construe-app --all-targets -- -D warnings
	$(RUN) cd contracts && forge fmt --check
	$(RUN) cd contracts && FOUNDRY_OUT+=-lint FOUNDRY_CACHE_PATH+=-lint forge lint --deny notes
	$(RUN) biome ci --error-on-warnings && tsc
	scripts/export-contracts.sh --check

contracts: tools
	scripts/export-contracts.sh
	$(RUN) cd contracts && forge test --match-path '*Gas.t.sol'

tools:
	@scripts/install.sh

release-tools:
	@scripts/install.sh --release

browser:
	@scripts/install.sh --browser
