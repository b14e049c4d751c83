//! The configuration of a deployment. `deployments.json` is a list of these.

use alloy_primitives::Address;
use serde::{Deserialize, Serialize};

use crate::judging::budgets::Budgets;
use crate::version::Protocol;

/// The only model that Ritual runs without an API key.
pub const RITUAL_MODEL: &str = "deepseek-ai/DeepSeek-V4-Flash-0731";
/// The only agent that Ritual runs without an API key.
pub const RITUAL_CLI_TYPE: u16 = 6;
/// With fewer active executors than this, one of them can decide or block a result.
pub const MIN_INDEPENDENT_EXECUTORS: usize = 3;

/// One set of contracts on one chain, and the endpoints that serve it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Deployment {
    /// A short key that routes and commands use, such as `devnet`.
    pub id: String,
    /// The display name.
    pub name: String,
    /// The version of its contracts. An entry without one is protocol 1.
    #[serde(default)]
    pub protocol: Protocol,
    /// The EIP-155 chain id.
    pub chain_id: u64,
    /// JSON-RPC URLs, in order of preference.
    pub rpcs: Vec<String>,
    /// IPFS gateway URLs.
    pub gateways: Vec<String>,
    /// The base URL of a block explorer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explorer: Option<String>,
    /// The symbol of the coin that pays for gas and for oracle jobs.
    pub native_symbol: String,
    /// The asset in which markets trade.
    pub collateral: Collateral,
    /// The oracle back end.
    pub backend: Backend,
    /// The contract addresses.
    pub contracts: Contracts,
    /// On the operator back end, the cold keys of the executors at deployment. The audit checks this list against the
    /// oracle's code.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub executors: Vec<Address>,
    /// On the operator back end, the models at deployment. The executors may list more.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub models: Vec<String>,
    /// Present only on a local, play-money chain.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub devnet: Option<Devnet>,
}

/// The asset in which a deployment's markets trade.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Collateral {
    /// The ERC-20 token, or `None` for the native coin.
    pub token: Option<Address>,
    /// The ticker symbol.
    pub symbol: String,
    /// The number of decimal places.
    pub decimals: u8,
}

/// What executes the oracle's jobs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Backend {
    /// Ritual's precompiles and attested executors.
    Ritual,
    /// Trusted executors, which are named at deployment.
    Operator,
}

impl Backend {
    /// The back end's prompt size limits.
    pub const fn budgets(self) -> Budgets {
        match self {
            Self::Ritual => Budgets::RITUAL,
            Self::Operator => Budgets::OPERATOR,
        }
    }
}

/// The addresses of a deployment's contracts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Contracts {
    /// `FrameworkRegistry`.
    pub registry: Address,
    /// `Market`.
    pub market: Address,
    /// `MarketOrders`, a module of `Market` that protocol 1 lacks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub market_orders: Option<Address>,
    /// `MarketAccounts`, a module of `Market` that protocol 1 lacks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub market_accounts: Option<Address>,
    /// `Resolver`.
    pub resolver: Address,
    /// `RoundClerk`, which protocol 1 lacks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub round_clerk: Option<Address>,
    /// `Harness`.
    pub harness: Address,
    /// `Prompts`.
    pub prompts: Address,
    /// `RitualOracle` or `OperatorOracle`, according to the back end.
    pub oracle: Address,
    /// `Lens`.
    pub lens: Address,
    /// `Court`.
    pub court: Address,
    /// `Hearings`.
    pub hearings: Address,
    /// `Clerk`.
    pub clerk: Address,
    /// `Filings`, which protocol 1 lacks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub filings: Option<Address>,
    /// `Briefs`, which protocol 1 lacks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub briefs: Option<Address>,
    /// `CaseRecords`, which protocol 1 lacks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub case_records: Option<Address>,
    /// `CourtRules`.
    pub court_rules: Address,
    /// `CourtPrompts`.
    pub court_prompts: Address,
    /// `Vote`.
    pub vote: Address,
    /// `CourtLens`.
    pub court_lens: Address,
}

/// The additional services of a local development chain.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Devnet {
    /// Funded accounts that the node signs for.
    pub accounts: Vec<DemoAccount>,
    /// Serves the demo page `https://HOST/PATH` at `{source_mirror}/HOST/PATH`.
    pub source_mirror: String,
    /// Kubo's RPC, for pinning.
    pub ipfs_api: String,
    /// True while jobs are answered by plain rules instead of a model.
    pub simulated_judge: bool,
}

/// A funded account on a development chain.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DemoAccount {
    /// The display name.
    pub name: String,
    /// The account's address.
    pub address: Address,
}

/// Parses a `deployments.json`, with or without a byte order mark.
pub fn parse_deployments(file: &[u8]) -> Result<Vec<Deployment>, serde_json::Error> {
    // Going through `Value` reuses the deserializers that the site already links.
    serde_json::from_slice(file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file)).and_then(serde_json::from_value)
}
