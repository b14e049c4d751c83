//! A devnet on the operator back end whose commands reach it through a [`FaultProxy`].

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use construe_client::contracts::markets::{MarketClient, MarketPage};
use construe_client::contracts::transactions::CallBuilder;
use construe_client::native::signer::{KEY_VARIABLE, Key, Signer};
use construe_client::rpc::{Block, Rpc};
use construe_devnet::ritual::Emulator;
use construe_devnet::{Devnet, DevnetOptions, OperatorOptions, SCRIPTED_MODEL, accounts};
use construe_protocol::deployment::{Backend, Deployment};
use construe_protocol::framework::shipped::FOOTBALL_STATISTICS;
use construe_protocol::market::spec::MarketSpec;
use construe_protocol::market::{NextStep, StepKind};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::proxy::{FaultProxy, RPC_KEY};
use crate::run::create_command;

pub const MODEL_KEY: &str = "sk-model-4b8e1f60a7c3";
pub const GWEI: u128 = 1_000_000_000;
/// The outcome that the scripted model chooses.
pub const WINNER: &str = "Pedri";

pub struct Fixture {
    pub devnet: Arc<Devnet<Option<Emulator>>>,
    pub proxy: FaultProxy,
    /// Bypasses the proxy.
    pub anvil: Rpc,
    pub markets: MarketClient,
    pub creator: Signer,
    directory: TempDir,
}

impl Fixture {
    pub async fn start(executor_count: usize) -> Self {
        let operator = OperatorOptions { executor_count, ..OperatorOptions::default() };
        let devnet = Devnet::start_on(Backend::Operator, DevnetOptions { operator, ..DevnetOptions::default() });
        Self::with_devnet(Arc::new(devnet.await.unwrap())).await
    }

    /// Returns a fixture on the same devnet with its own proxy and files, for a concurrent scenario.
    pub async fn add_proxy(&self) -> Self {
        Self::with_devnet(self.devnet.clone()).await
    }

    async fn with_devnet(devnet: Arc<Devnet<Option<Emulator>>>) -> Self {
        let directory = TempDir::new().unwrap();
        let proxy = FaultProxy::start(&devnet.anvil, &format!("{}/scripted/0", devnet.rpc)).await;
        let deployment = Deployment { rpcs: vec![proxy.rpc_url.clone()], ..devnet.deployment.clone() };
        fs::write(directory.path().join("deployments.json"), json!([deployment]).to_string()).unwrap();
        let anvil = Rpc::new([&devnet.anvil]);
        let markets = MarketClient::new(anvil.clone(), deployment.contracts.lens, deployment.protocol);
        let creator = Signer::connect(anvil.clone(), accounts::get_deployer_key(), deployment.chain_id).await.unwrap();
        Self { devnet, proxy, anvil, markets, creator, directory }
    }

    pub fn get_path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    /// Returns the command `arguments`, signing with `key` and keeping its state in the directory `state_name`.
    pub fn build_command(&self, key: &Key, state_name: &str, arguments: &str) -> Command {
        let mut command = create_command();
        command.env_clear().env(KEY_VARIABLE, key.to_bytes().to_string());
        command.env("CONSTRUE_DEPLOYMENTS", self.get_path("deployments.json"));
        command.env("CONSTRUE_STATE", self.get_path(state_name)).env("CONSTRUE_MODEL", SCRIPTED_MODEL);
        command.env("CONSTRUE_MODEL_URL", &self.proxy.model_url).env("CONSTRUE_MODEL_KEY", MODEL_KEY);
        command.current_dir(self.directory.path()).args(arguments.split_whitespace());
        command
    }

    /// Returns a market file that closes `lifetime` seconds from now. `is_reversed` puts [`WINNER`] last.
    pub async fn build_spec(&self, lifetime: u64, is_reversed: bool) -> Value {
        let outcomes = if is_reversed { ["Lamine Yamal", WINNER] } else { [WINNER, "Lamine Yamal"] };
        json!({
            "question": "Who is Barcelona's most valuable player?",
            "outcomes": outcomes,
            "frameworkId": FOOTBALL_STATISTICS.to_framework().id(),
            "sourceAllowlist": ["https://stats.example"],
            "resolutionTime": self.anvil.get_latest_header().await.unwrap().timestamp + lifetime,
            "liquidity": 10,
            "model": SCRIPTED_MODEL,
        })
    }

    /// Creates a market, and returns its id.
    pub async fn create_market(&self, is_reversed: bool) -> u64 {
        let (deployment, snapshot) = (&self.devnet.deployment, self.markets.get_snapshot().await.unwrap());
        let spec: MarketSpec = serde_json::from_value(self.build_spec(7_200, is_reversed).await).unwrap();
        let sizes = FOOTBALL_STATISTICS.to_framework().part_sizes();
        let spec = spec.validate(Some(sizes), &snapshot.to_deployment_limits(deployment, &deployment.models)).unwrap();
        self.creator.execute_call(&CallBuilder::new(deployment).create_market(&spec)).await.unwrap();
        snapshot.market_count + 1
    }

    /// Creates a market whose research can be started, and returns its id.
    pub async fn create_due_market(&self) -> u64 {
        let id = self.create_market(false).await;
        loop {
            let MarketPage { market, snapshot, .. } = self.read_market(id).await;
            if market.get_next_step(snapshot.timestamp) == Some(NextStep::StartInvestigation) {
                return id;
            }
            self.skip_to(market.get_next_deadline(snapshot.timestamp).unwrap()).await;
        }
    }

    /// Creates a market and starts its research, and returns its id.
    pub async fn create_researching_market(&self) -> u64 {
        let id = self.create_due_market().await;
        let MarketPage { market, snapshot, .. } = self.read_market(id).await;
        let start =
            CallBuilder::new(&self.devnet.deployment).take_next_step(&market, NextStep::StartInvestigation, &snapshot);
        self.creator.execute_call(&start).await.unwrap();
        id
    }

    pub async fn read_market(&self, id: u64) -> MarketPage {
        self.markets.get_market(id, None).await.unwrap()
    }

    /// The number of steps of `kind` in the journal of market `id`.
    pub async fn count_steps(&self, id: u64, kind: StepKind) -> usize {
        self.read_market(id).await.journal.iter().filter(|entry| entry.step.kind == kind).count()
    }

    pub async fn skip_to(&self, time: u64) {
        skip_to(&self.devnet, time).await;
    }

    pub async fn get_nonce(&self, key: &Key) -> u64 {
        self.anvil.get_nonce(key.address(), Block::Latest).await.unwrap()
    }

    pub async fn create_funded_key(&self, index: u8) -> Key {
        create_funded_key(&self.anvil, index).await
    }
}

/// Returns a key with a balance of 10,000 coins and no transactions.
pub async fn create_funded_key(anvil: &Rpc, index: u8) -> Key {
    let key = Key::from_bytes(&alloy_primitives::keccak256([index])).unwrap();
    let parameters = json!([key.address(), format!("{:#x}", 10_u128.pow(22))]);
    anvil.send_request::<Value>("anvil_setBalance", parameters).await.unwrap();
    key
}

pub async fn skip_to(devnet: &Devnet<Option<Emulator>>, time: u64) {
    Rpc::new([&devnet.rpc]).send_request::<Value>("construe_skipTo", json!([time])).await.unwrap();
}

/// Asserts that `text` has neither `key`, nor the model's or the node's API key, nor a part of one.
#[track_caller]
pub fn assert_has_no_secret(text: &str, key: &Key) {
    for secret in [MODEL_KEY, RPC_KEY, &format!("{:x}", key.to_bytes())] {
        for part in [&secret[..12], &secret[secret.len() - 12..]] {
            assert!(!text.contains(part), "{part} is in {text}");
        }
    }
}

/// Returns the files under `directory`, at any depth.
pub fn list_files(directory: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(directory).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { list_files(&path) } else { vec![path] }).collect()
}
