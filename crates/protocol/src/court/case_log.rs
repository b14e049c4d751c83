//! A case's append-only log. One storage slot commits to all of it.

use alloy_primitives::{Address, B256, Bytes, keccak256};
use alloy_sol_types::SolValue;
use serde::{Deserialize, Serialize};

use super::{CaseLogAction, TaskKind};

/// One entry of a case log. Mirrors `CaseLogEntry.sol`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CaseLogEntry {
    /// What happened.
    #[serde(rename = "act")]
    pub action: CaseLogAction,
    /// The type of job that the entry concerns.
    #[serde(rename = "duty")]
    pub task_kind: TaskKind,
    /// An exhibit's slot, a seat, an extraction's index, a `Role`, or the result of a ruling.
    pub slot: u32,
    /// A result code whose meaning depends on `action`.
    pub code: u8,
    /// The block time, in Unix seconds.
    pub time: u32,
    /// The oracle job's id, or zero.
    pub job_id: u64,
    /// The job's sampling seed.
    pub seed: u64,
    /// The party, or the executor of a result.
    pub actor: Address,
    /// The blob address of the entry's text, or zero.
    pub text: Address,
    /// SHA-256 of the text, or zero.
    pub text_hash: B256,
    /// A hash whose meaning depends on `action`.
    pub digest: B256,
    /// The executor's attested workload, or zero.
    pub workload_id: B256,
    /// The model that gave an answer. Empty for other entries, and under protocol 1.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub model: String,
}

/// A log entry with its text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CaseLogRecord {
    /// The entry's stored fields.
    #[serde(rename = "minute")]
    pub entry: CaseLogEntry,
    /// The text, which need not be UTF-8.
    pub text: Bytes,
}

/// Computes the value that `Case::log_head_hash` must have after `entries`.
pub fn compute_log_head_hash<'a>(entries: impl IntoIterator<Item = &'a CaseLogEntry>) -> B256 {
    entries.into_iter().fold(B256::ZERO, |head, entry| {
        let CaseLogEntry {
            action,
            task_kind,
            slot,
            code,
            time,
            job_id,
            seed,
            actor,
            text,
            text_hash,
            digest,
            workload_id,
            ref model,
        } = *entry;
        let numbers = [action as u64, task_kind as u64, slot.into(), code.into(), time.into(), job_id, seed];
        let encoded = (head, numbers, [actor, text], [text_hash, digest, workload_id]).abi_encode();
        keccak256([&encoded, model.as_bytes()].concat())
    })
}
