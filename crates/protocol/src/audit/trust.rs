//! Assesses how far chain state can be trusted, from Merkle proofs and cross-checks with other hosts.

use alloy_primitives::{Address, B256, KECCAK256_EMPTY};
use serde::{Deserialize, Serialize};

use super::check::ReportBuilder;
use super::{CheckKind, CheckStatus, StateLocation, StateValue, list_slots};
use crate::chain::{AccountProof, Header};

/// How well the audited chain state is supported, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum TrustLevel {
    /// A proof failed or two hosts disagree.
    Contradicted,
    /// The state comes from a file, and no chain was queried.
    File,
    /// Only one RPC host supplied the state.
    SingleSource,
    /// An independent host returned the same values at the same block.
    CrossChecked,
    /// Merkle proofs lead to a header whose hash an independent host confirms.
    Proven,
}

/// The state that one host reported at one block.
#[derive(Clone, Debug)]
pub struct HostSnapshot {
    /// The host's name and port.
    pub host: String,
    /// The block number.
    pub block: u64,
    /// The block hash that the host reported.
    pub block_hash: B256,
    /// The code hashes, followed by the storage words.
    pub state_values: Vec<StateValue>,
    /// The Merkle proofs of `state_values`.
    pub proofs: StateProofs,
}

/// The result of requesting Merkle proofs from a host.
#[derive(Clone, Debug)]
pub enum StateProofs {
    /// The block header, and one proof for each contract.
    Available(Box<Header>, Vec<(Address, AccountProof)>),
    /// The host does not serve `eth_getProof`.
    Unsupported,
    /// The chain advanced during every attempt, so the proofs are from different blocks.
    BlockMismatch,
    /// The header's hash or state root does not match. A chain with an unknown header format also causes this.
    HeaderMismatch,
}

/// A second host's response to a [`HostSnapshot`].
#[derive(Clone, Debug)]
pub struct CrossCheck {
    /// The host's name and port.
    pub host: String,
    /// False for the wallet's node and for another port of the same host, which can lower trust but not raise it.
    pub is_independent: bool,
    /// What the host returned.
    pub result: CrossCheckResult,
}

/// What a second host returned for the snapshot's block.
#[derive(Clone, Debug)]
pub enum CrossCheckResult {
    /// It has the same hash for the block that the proofs lead to.
    SameBlock,
    /// One value for each [`StateValue`], at the snapshot's block.
    Values(Vec<B256>),
    /// It lacks that block, so these values are from its latest.
    Behind(Vec<B256>),
    /// The request failed or timed out.
    NoResponse,
}

/// The host and block from which a report's state was read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BlockSource {
    /// The host's name and port.
    pub host: String,
    /// The block number.
    pub block: u64,
    /// The block hash.
    pub block_hash: B256,
}

/// The trust level of a set of state values, and the checks that determined it.
#[derive(Clone, Debug)]
pub struct TrustAssessment {
    /// The resulting trust level.
    pub trust: TrustLevel,
    /// `None` for a bundle that was read from a file.
    pub source: Option<BlockSource>,
    /// Descriptions of invalid responses that did not change the result.
    pub warnings: Vec<String>,
    pub(super) builder: ReportBuilder,
}

impl TrustAssessment {
    /// The assessment of a bundle that was read from a file instead of a chain.
    pub fn for_file() -> Self {
        let mut builder = ReportBuilder::default();
        builder.record_missing_input(CheckKind::Proofs, "a chain to ask");
        builder.record_missing_input(CheckKind::Hosts, "a chain to ask");
        Self { trust: TrustLevel::File, source: None, warnings: Vec::new(), builder }
    }

    /// Verifies the proofs in `snapshot` and compares it with each of `cross_checks`.
    pub fn new(snapshot: &HostSnapshot, cross_checks: &[CrossCheck]) -> Self {
        let source =
            BlockSource { host: snapshot.host.clone(), block: snapshot.block, block_hash: snapshot.block_hash };
        let (builder, warnings) = Default::default();
        let mut assessment = Self { trust: TrustLevel::SingleSource, source: Some(source), warnings, builder };
        assessment.check_proofs(snapshot);
        for cross_check in cross_checks {
            assessment.apply_cross_check(snapshot, cross_check);
        }
        if assessment.trust == TrustLevel::SingleSource {
            let unconfirmed = cross_checks.iter().filter(|cross_check| cross_check.is_independent);
            let names: Vec<_> = unconfirmed.map(|cross_check| cross_check.host.as_str()).collect();
            let description = match names.is_empty() {
                true => "a second RPC host, with another host name".to_owned(),
                false => format!("an answer about block {} from {}", snapshot.block, names.join(" or ")),
            };
            assessment.builder.record_missing_input(CheckKind::Hosts, &description);
        }
        if assessment.builder.0.iter().any(|check| check.status == CheckStatus::Failed) {
            assessment.trust = TrustLevel::Contradicted;
        }
        assessment
    }

    /// Whether two hosts disagree. A reorganization can cause this briefly.
    pub fn has_host_disagreement(&self) -> bool {
        self.builder.0.iter().any(|check| check.kind == CheckKind::Hosts && check.status == CheckStatus::Failed)
    }

    fn check_proofs(&mut self, HostSnapshot { host, block_hash, state_values, proofs, .. }: &HostSnapshot) {
        let (header, proofs) = match proofs {
            StateProofs::Available(header, proofs) => (header, proofs),
            StateProofs::Unsupported => {
                return self.builder.record_missing_input(CheckKind::Proofs, "an RPC host that serves eth_getProof");
            }
            StateProofs::BlockMismatch => {
                return self.builder.record_missing_input(CheckKind::Proofs, "proofs that are all of one block");
            }
            StateProofs::HeaderMismatch => {
                self.warnings.push(format!("The proofs from {host} do not lead to the block that it names."));
                return self.builder.record_missing_input(CheckKind::Proofs, "a header that the proofs lead to");
            }
        };
        self.builder.compare(CheckKind::Proofs, "The header's hash", *block_hash, header.compute_hash());
        let mut proven_count = 0;
        for (address, proof) in proofs {
            if let Err(error) = proof.verify(header.state_root, *address, &list_slots(*address, state_values)) {
                self.builder.record_violation(CheckKind::Proofs, "A Merkle proof", "valid", error);
                continue;
            }
            let mut stored = proof.storage_proof.iter().map(|slot| B256::from(slot.value));
            for state_value in state_values.iter().filter(|state_value| state_value.address == *address) {
                let value = if state_value.location == StateLocation::CodeHash {
                    Some(proof.code_hash())
                } else {
                    stored.next()
                };
                match value.unwrap_or_default() {
                    value if value == state_value.value => proven_count += 1,
                    value => self.builder.compare(CheckKind::Proofs, &state_value.label, value, state_value.value),
                }
            }
        }
        self.builder.compare(CheckKind::Proofs, "Code hashes and slots proven", state_values.len(), proven_count);
    }

    fn apply_cross_check(&mut self, snapshot: &HostSnapshot, CrossCheck { host, is_independent, result }: &CrossCheck) {
        let HostSnapshot { block, block_hash, state_values, .. } = snapshot;
        let level = match result {
            CrossCheckResult::SameBlock if matches!(snapshot.proofs, StateProofs::Available(..)) => {
                self.builder.compare(CheckKind::Hosts, format_args!("Block {block} at {host}"), block_hash, block_hash);
                TrustLevel::Proven
            }
            CrossCheckResult::Values(values) => {
                let match_count =
                    self.compare_values(host, state_values, values, |state_value, value| state_value.value != value);
                self.builder.compare(
                    CheckKind::Hosts,
                    format_args!("Values confirmed by {host}"),
                    state_values.len(),
                    match_count,
                );
                TrustLevel::CrossChecked
            }
            // A malicious host could name a nonexistent block. Immutable values can be compared at any block.
            CrossCheckResult::Behind(values) => {
                self.compare_values(host, state_values, values, |state_value, value| match state_value.location {
                    StateLocation::CodeHash => value != KECCAK256_EMPTY && value != state_value.value,
                    StateLocation::Pointer(_) => !value.is_zero() && value[12..] != state_value.value[12..],
                    StateLocation::Slot(_) => false,
                });
                if *is_independent {
                    self.warnings.push(format!("{host} does not have block {block}, which {} named.", snapshot.host));
                }
                return;
            }
            CrossCheckResult::SameBlock | CrossCheckResult::NoResponse => return,
        };
        if *is_independent {
            self.trust = self.trust.max(level);
        }
    }

    /// Records each value that `differs`, and returns the number that match.
    fn compare_values(
        &mut self,
        host: &str,
        state_values: &[StateValue],
        values: &[B256],
        differs: fn(&StateValue, B256) -> bool,
    ) -> usize {
        let mut match_count = 0;
        for (state_value, value) in state_values.iter().zip(values) {
            if differs(state_value, *value) {
                self.builder.record_violation(
                    CheckKind::Hosts,
                    format_args!("{} at {host}", state_value.label),
                    state_value.value,
                    value,
                );
            } else {
                match_count += 1;
            }
        }
        match_count
    }
}
