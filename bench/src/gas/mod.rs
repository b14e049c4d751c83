//! Compares receipt gas with Gnosis's fixed-product market maker, on the same chain, token, fee and amounts.

mod gnosis;
mod orders;
mod ours;

use std::collections::BTreeMap;
use std::path::Path;

use alloy_primitives::{Address, U256, keccak256, uint};
use alloy_sol_types::{SolCall, sol};
use construe_client::native::signer::{Key, Signer};
use construe_client::rpc::{Block, Rpc, Transaction};
use construe_devnet::{Devnet, DevnetOptions, accounts};

use crate::error::BenchError;
use crate::row::{Row, compute_median};

const MARKET_COUNT: usize = 20;
const OUTCOME_COUNTS: [u8; 3] = [2, 8, 32];
/// Enough for one buy to start a new storage slot of the price history, which is Construe's worst case.
const LATER_BUY_COUNT: usize = 10;
const FEE_BPS: u16 = 200;
const FUNDING: U256 = uint!(1_000_000_000_000_000_000_000_U256);
const STAKE: U256 = uint!(100_000_000_000_000_000_000_U256);
/// The approximate proceeds of a sale.
const PROCEEDS: U256 = uint!(50_000_000_000_000_000_000_U256);

sol! {
    interface Weth {
        function deposit() external payable;
        function approve(address spender, uint256 amount) external returns (bool);
    }
}

/// The gas of each run, by row name.
#[derive(Default)]
struct Samples(BTreeMap<String, Vec<f64>>);

impl Samples {
    fn add(&mut self, action: &str, outcomes: u8, gas: u64) {
        self.add_named(&format!("gas.{action}.{outcomes}"), gas);
    }

    fn add_named(&mut self, name: &str, gas: u64) {
        self.0.entry(name.to_owned()).or_default().push(gas as f64);
    }
}

/// The chain and the token that both sides use.
struct GasFixture {
    devnet: Devnet,
    funder: Signer,
    /// Makes the first trades of every market.
    repeat_trader: Signer,
    weth: Address,
}

impl GasFixture {
    /// Creates a new account that holds tokens.
    async fn create_trader(&self) -> Result<Signer, BenchError> {
        self.create_funded_account(STAKE * U256::from(LATER_BUY_COUNT + 2)).await
    }

    async fn create_funded_account(&self, tokens: U256) -> Result<Signer, BenchError> {
        let nonce = self.funder.rpc().get_nonce(self.funder.address(), Block::Latest).await?;
        let key = Key::from_bytes(&keccak256(nonce.to_be_bytes()))
            .map_err(|_| BenchError::Unexpected("a derived private key is out of range"))?;
        let account = Signer::connect(self.funder.rpc().clone(), key, self.devnet.deployment.chain_id).await?;
        self.funder
            .send(Transaction { to: Some(account.address()), value: tokens + STAKE, ..Default::default() })
            .await?;
        account.send(Transaction::call(self.weth, &Weth::depositCall {}).with_value(tokens)).await?;
        Ok(account)
    }

    /// Approvals are unlimited, and are not counted on either side.
    async fn approve(&self, owner: &Signer, spender: Address) -> Result<(), BenchError> {
        measure_call_gas(owner, self.weth, &Weth::approveCall { spender, amount: U256::MAX }).await.map(drop)
    }

    async fn advance_time(&self, seconds: u64) -> Result<(), BenchError> {
        let now = self.funder.rpc().get_latest_header().await?.timestamp;
        Ok(self.devnet.emulator.skip_to(now + seconds).await?)
    }
}

async fn measure_call_gas(sender: &Signer, to: Address, call: &impl SolCall) -> Result<u64, BenchError> {
    Ok(sender.call(to, call).await?.gas_used)
}

pub async fn run_benchmark(artifacts: &Path) -> Result<Vec<Row>, BenchError> {
    let devnet = Devnet::start(DevnetOptions::default()).await?;
    let funder =
        Signer::connect(Rpc::new([&devnet.rpc]), accounts::get_deployer_key(), devnet.deployment.chain_id).await?;
    let initial_balance = FUNDING * U256::from(10_000);
    Rpc::new([&devnet.anvil])
        .send_request::<()>("anvil_setBalance", serde_json::json!([funder.address(), initial_balance]))
        .await?;
    let weth = gnosis::deploy_artifact(&funder, artifacts, "WETH9").await?;
    funder.send(Transaction::call(weth, &Weth::depositCall {}).with_value(initial_balance / U256::from(2))).await?;
    let mut fixture = GasFixture { devnet, repeat_trader: funder.clone(), funder, weth };
    fixture.repeat_trader = fixture.create_funded_account(initial_balance / U256::from(4)).await?;

    let contracts = ours::deploy_contracts(&fixture).await?;
    let order_rows = orders::measure_gas(&fixture, contracts).await?;
    let (ours, mut peer) =
        (ours::measure_gas(&fixture, contracts).await?, gnosis::measure_gas(&fixture, artifacts).await?);
    fixture.devnet.stop().await;

    let mut rows = Vec::new();
    for (name, samples) in ours.0 {
        let peer = peer.0.remove(&name);
        if name == "gas.buy.later.2" {
            let worst = |samples: &[f64]| samples.iter().copied().fold(0.0, f64::max);
            let (ours, peer) = (worst(&samples), peer.as_deref().map(worst));
            rows.push(Row { name: format!("{name}.worst"), unit: "gas".to_owned(), ours, peer });
        }
        rows.push(Row { name, unit: "gas".to_owned(), ours: compute_median(samples), peer: peer.map(compute_median) });
    }
    rows.extend(order_rows);
    Ok(rows)
}
