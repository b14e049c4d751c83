//! A market's resolution document, with every input of its audit, in one file.
//!
//! Nothing in a bundle depends on when or from which host it was fetched, so everyone who fetches a market in the same
//! state gets the same bytes and the same CID. For the same reason a bundle alone proves nothing about a chain.

mod disputes;
mod document;
mod file;

use std::collections::BTreeMap;

use alloy_primitives::{Address, B256, Bytes};
use serde::{Deserialize, Serialize};

pub use disputes::{CaseFile, DisputeRecord};
pub use document::ResolutionDocument;
pub use file::{BundleError, MAX_BYTES};

use crate::deployment::{Backend, Contracts, Deployment};
use crate::judging::dossier::Dossier;
use crate::judging::harness::Judgment;
use crate::judging::rules::Rules;
use crate::market::{JournalEntry, Market, Step};
use crate::resolution::{Round, RoundReplay, find_latest_verdict};
use crate::terms::Terms;

/// The inputs of one market's audit. A part that is `None` was unavailable, and the checks that need it are unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Bundle {
    /// The rules of the deployment's protocol, whose number is the file's format version.
    #[serde(skip)]
    pub rules: &'static Rules,
    /// The JSON path of the first value in the parsed file that no field below represents.
    #[serde(skip)]
    pub unchecked_path: Option<String>,
    /// The summary. Also `None` while the market has neither a verdict nor a result.
    pub resolution: Option<ResolutionDocument>,
    /// The market's id.
    pub market_id: Option<u64>,
    /// The deployment that holds the market.
    pub deployment: Option<DeploymentIdentity>,
    /// The executors of the operator back end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executors: Option<Vec<Address>>,
    /// Each contract's fingerprint, by contract name.
    pub code: Option<BTreeMap<String, Fingerprint>>,
    /// The market's stored state.
    pub state: Option<MarketState>,
    /// The market's terms.
    pub terms: Option<Terms>,
    /// Every step of the resolution, oldest first.
    pub journal: Option<Vec<JournalRecord>>,
    /// The market's cases and vote.
    pub disputes: Option<DisputeRecord>,
    /// The framework that the terms name.
    pub framework: Option<FrameworkArchive>,
}

/// The fields of a [`Deployment`] that do not depend on the client's configuration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DeploymentIdentity {
    /// The EIP-155 chain id.
    pub chain_id: u64,
    /// The oracle back end.
    pub backend: Backend,
    /// The collateral token, or zero for the native coin.
    pub collateral: Address,
    /// The contract addresses.
    pub contracts: Contracts,
}

/// Identifies a contract's deployed code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// Keccak-256 of the code with its immutables zeroed.
    pub hash: B256,
    /// The immutables that hold another contract's address, by name.
    #[serde(rename = "wiring")]
    pub immutables: BTreeMap<String, Address>,
}

/// The storage fields of a market that the audit checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MarketState {
    /// The blob address of the terms, which is derived from their bytes.
    pub terms: Address,
    /// The head of the journal's hash chain.
    pub journal_head: B256,
    /// The number of steps in the journal.
    pub steps: u32,
    /// The time of the verdict, in Unix seconds. Zero until there is one.
    pub verdict_at: u32,
    /// The verdict's outcome index.
    pub outcome: u8,
    /// The verdict's confidence, in basis points.
    pub confidence_bps: u16,
    /// Whether the market has been finalized.
    pub is_final: bool,
    /// The outcome that is paid. Zero until the market is final.
    pub result: u8,
}

/// A step of the journal. Its text is in `text`, or in `hex` if it is not UTF-8.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct JournalRecord {
    /// The step's stored fields.
    pub step: Step,
    /// The step's text, if it is non-empty UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The step's text, if it is not UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hex: Option<Bytes>,
}

/// A framework's canonical archive and its CID.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrameworkArchive {
    /// The raw CID of `tarball`.
    pub cid: String,
    /// The archive's bytes.
    pub tarball: Bytes,
}

impl Bundle {
    /// Reads the rounds in the journal, oldest first.
    pub fn replay_rounds(&self) -> Vec<Round> {
        let mut replay = RoundReplay::new(self.rules, self.terms.as_ref());
        self.journal.iter().flatten().for_each(|record| replay.apply_step(&record.step, record.get_text()));
        replay.rounds
    }

    /// Like [`find_latest_verdict`], from the journal.
    pub fn parse_verdict(&self) -> Option<(Dossier, Judgment)> {
        find_latest_verdict(&self.replay_rounds())
    }

    /// Returns `disputes`, or `None` if any part of it is missing.
    pub fn get_complete_disputes(&self) -> Option<&DisputeRecord> {
        self.disputes.as_ref().filter(|disputes| disputes.is_complete())
    }
}

impl JournalRecord {
    /// Returns the step's text, or `None` if the step has one and the bundle lacks it.
    pub fn get_text(&self) -> Option<&[u8]> {
        let given = self.text.as_deref().map(str::as_bytes).or(self.hex.as_ref().map(|hex| &hex[..]));
        given.or(self.step.text_hash.is_zero().then_some(&[]))
    }
}

impl From<&JournalEntry> for JournalRecord {
    fn from(JournalEntry { step, text }: &JournalEntry) -> Self {
        match std::str::from_utf8(text) {
            Ok(utf8) => Self { step: step.clone(), text: (!utf8.is_empty()).then(|| utf8.to_owned()), hex: None },
            Err(_) => Self { step: step.clone(), text: None, hex: Some(text.clone()) },
        }
    }
}

impl From<&Market> for MarketState {
    fn from(Market { pool, resolution, .. }: &Market) -> Self {
        Self {
            terms: pool.terms,
            journal_head: resolution.journal_head,
            steps: resolution.steps,
            verdict_at: resolution.verdict_at,
            outcome: resolution.outcome,
            confidence_bps: resolution.confidence_bps,
            is_final: pool.is_final,
            result: pool.result,
        }
    }
}

impl From<&Deployment> for DeploymentIdentity {
    fn from(deployment: &Deployment) -> Self {
        let Deployment { chain_id, backend, contracts, .. } = *deployment;
        Self { chain_id, backend, collateral: deployment.collateral.token.unwrap_or_default(), contracts }
    }
}
