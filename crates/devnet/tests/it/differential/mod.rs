//! Differential tests of the Solidity and Rust implementations of each rule, with seeded inputs on real anvil.
//! `CONSTRUE_TWIN_CASES` sets the number of cases in each test.

mod cases;
mod court;
mod inputs;
mod judging;
mod money;
mod orders;

use alloy_primitives::Address;
use alloy_sol_types::SolCall;
use construe_client::rpc::{Rpc, RpcError};
use construe_devnet::{Devnet, DevnetOptions};
use construe_protocol::deployment::Contracts;
use rand::SeedableRng;
use rand::rngs::StdRng;

const DEFAULT_CASE_COUNT: u64 = 1_000;

struct ChainFixture {
    rpc: Rpc,
    contracts: Contracts,
    _devnet: Devnet,
}

impl ChainFixture {
    async fn start() -> Self {
        let devnet = Devnet::start(DevnetOptions::default()).await.unwrap();
        Self { rpc: Rpc::new([&devnet.anvil]), contracts: devnet.deployment.contracts, _devnet: devnet }
    }

    /// Returns the result of `call`, or its revert data.
    async fn call<C: SolCall>(&self, to: Address, call: &C) -> Result<C::Return, Vec<u8>> {
        match self.rpc.call(to, call).await {
            Err(RpcError::Reverted(data)) => Err(data.into()),
            other => Ok(other.unwrap()),
        }
    }
}

/// Yields each case's seed and generator. The seed alone reproduces a failure.
fn generate_cases() -> impl Iterator<Item = (u64, StdRng)> {
    let count = std::env::var("CONSTRUE_TWIN_CASES").map_or(DEFAULT_CASE_COUNT, |count| count.parse().unwrap());
    (0..count).map(|seed| (seed, StdRng::seed_from_u64(seed)))
}
