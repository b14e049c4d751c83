//! The watcher's progress file, which keeps a restart from repeating or missing a market.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io;
use std::path::{Path, PathBuf};

use alloy_primitives::{B256, U256};
use construe_client::native::atomic_file;
use construe_protocol::deployment::Deployment;
use construe_protocol::market::Market;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::input::{self, InputError};

const VERSION: u32 = 1;
/// Enough for half a million markets.
const MAX_BYTES: usize = 64 << 20;
/// The number of rounds in which an unreachable source page is fetched.
const MAX_FETCH_ATTEMPTS: u8 = 3;

#[derive(Debug, thiserror::Error)]
pub enum ProgressError {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(
        "failed to parse progress file {path}: {cause}. Restore it from a backup, or delete it: every market is then \
         reported again, and --spend-limit counts from zero"
    )]
    Parse { path: PathBuf, cause: serde_json::Error },
    #[error("progress file {path} has format {found}, but this release reads format {VERSION}")]
    UnsupportedVersion { path: PathBuf, found: u32 },
    #[error("progress file {path} belongs to another deployment, {found}; choose another file with --progress")]
    DeploymentMismatch { path: PathBuf, found: String },
    #[error("cannot write {path}: {cause}")]
    Write { path: PathBuf, cause: io::Error },
}

/// A market is audited again whenever one of these fields changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ResolutionState {
    journal_head: B256,
    ruling: Option<u8>,
    is_final: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct MarketProgress {
    #[serde(rename = "stage")]
    state: ResolutionState,
    #[serde(rename = "readsLeft")]
    remaining_attempts: u8,
}

#[derive(Serialize, Deserialize)]
pub struct WatchProgress {
    version: u32,
    deployment: String,
    markets: BTreeMap<u64, MarketProgress>,
    /// The cost of each filing, by market id.
    filings: BTreeMap<u64, U256>,
    /// The markets of `filings` whose transaction has not been seen to succeed.
    #[serde(default, rename = "unconfirmedFilings")]
    unconfirmed_filings: BTreeSet<u64>,
    /// The time of the verdict that each of `filings` is against.
    #[serde(default, rename = "filedVerdicts")]
    filed_verdicts: BTreeMap<u64, u32>,
    /// The cost of the filings against verdicts that have since been replaced.
    #[serde(default, rename = "earlierCost")]
    earlier_cost: U256,
    /// The alerts that the webhook has yet to accept, oldest first.
    #[serde(default)]
    pub alerts: VecDeque<Value>,
    #[serde(skip)]
    path: PathBuf,
}

impl ResolutionState {
    /// Returns `None` until `market` has a verdict or a result.
    pub fn from_market(market: &Market) -> Option<Self> {
        let (ruling, is_final) = (market.get_latest_ruling(), market.pool.is_final);
        (ruling.is_some() || is_final).then_some(Self {
            journal_head: market.resolution.journal_head,
            ruling,
            is_final,
        })
    }
}

impl WatchProgress {
    pub fn open(path: &Path, deployment: &Deployment) -> Result<Self, ProgressError> {
        let (path, expected) =
            (path.to_owned(), format!("eip155:{}:{}", deployment.chain_id, deployment.contracts.market));
        if !path.exists() {
            let progress = Self {
                version: VERSION,
                deployment: expected,
                markets: BTreeMap::new(),
                filings: BTreeMap::new(),
                unconfirmed_filings: BTreeSet::new(),
                filed_verdicts: BTreeMap::new(),
                earlier_cost: U256::ZERO,
                alerts: VecDeque::new(),
                path,
            };
            return progress.save().map(|()| progress);
        }
        match serde_json::from_slice::<Self>(&input::read_bytes(&path, MAX_BYTES)?) {
            Err(cause) => Err(ProgressError::Parse { path, cause }),
            Ok(Self { version: found, .. }) if found != VERSION => {
                Err(ProgressError::UnsupportedVersion { path, found })
            }
            Ok(Self { deployment: found, .. }) if found != expected => {
                Err(ProgressError::DeploymentMismatch { path, found })
            }
            Ok(saved) => Ok(Self { path, ..saved }),
        }
    }

    pub fn is_due(&self, id: u64, state: ResolutionState) -> bool {
        self.markets.get(&id).is_none_or(|progress| progress.state != state || progress.remaining_attempts > 0)
    }

    /// Pages change, so evidence is checked when the verdict is new, and not again when it becomes final.
    pub fn needs_evidence(&self, id: u64, state: ResolutionState) -> bool {
        self.get_remaining_attempts(id, state) > 0
    }

    pub fn record_audit(&mut self, id: u64, state: ResolutionState, every_page_was_read: bool) {
        let remaining_attempts =
            if every_page_was_read { 0 } else { self.get_remaining_attempts(id, state).saturating_sub(1) };
        self.markets.insert(id, MarketProgress { state, remaining_attempts });
    }

    /// Makes the filing on market `id` refer to the verdict of `verdict_at`. A reopened market gets a second verdict.
    pub fn select_verdict(&mut self, id: u64, verdict_at: u32) {
        if self.filed_verdicts.insert(id, verdict_at).is_some_and(|earlier| earlier != verdict_at) {
            self.earlier_cost = self.earlier_cost.saturating_add(self.filings.remove(&id).unwrap_or_default());
        }
    }

    pub fn has_filed(&self, id: u64) -> bool {
        self.filings.contains_key(&id)
    }

    pub fn get_total_spent(&self) -> U256 {
        self.filings.values().fold(self.earlier_cost, |sum, cost| sum.saturating_add(*cost))
    }

    pub fn record_filing(&mut self, id: u64, cost: U256) -> Result<(), ProgressError> {
        self.filings.insert(id, cost);
        self.unconfirmed_filings.insert(id);
        self.save().inspect_err(|_| self.cancel_filing(id))
    }

    pub fn is_filing_unconfirmed(&self, id: u64) -> bool {
        self.has_filed(id) && self.unconfirmed_filings.contains(&id)
    }

    pub fn confirm_filing(&mut self, id: u64) {
        self.unconfirmed_filings.remove(&id);
    }

    /// Forgets a filing that spent nothing, so that it can be tried again.
    pub fn cancel_filing(&mut self, id: u64) {
        self.unconfirmed_filings.remove(&id);
        self.filings.remove(&id);
    }

    fn get_remaining_attempts(&self, id: u64, state: ResolutionState) -> u8 {
        let progress = self.markets.get(&id).filter(|progress| progress.state.journal_head == state.journal_head);
        progress.map_or(MAX_FETCH_ATTEMPTS, |progress| progress.remaining_attempts)
    }

    pub fn save(&self) -> Result<(), ProgressError> {
        let write = || atomic_file::write(&self.path, &serde_json::to_vec(self)?);
        write().map_err(|cause| ProgressError::Write { path: self.path.clone(), cause })
    }
}
