// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// @dev Every seed is less than this, because model servers take signed 32-bit seeds.
uint256 constant SEED_MODULUS = 2 ** 31;

enum StepKind {
    /// A research job was opened. `digest` is the request binding.
    InvestigationStarted,
    /// `code` is the job's `JobError`; `text` is the back end's error, if it gave one.
    InvestigationFailed,
    /// `code` is the `DossierError`; `text` is the dossier.
    DossierRejected,
    /// `text` is the dossier.
    DossierAccepted,
    /// `digest` is the prompt hash, and `code` the `VerdictError` that the prompt names.
    JudgmentRequested,
    /// `code` is the job's `JobError`; `text` is the back end's error, if it gave one.
    JudgmentFailed,
    /// `code` is the `VerdictError`; `text` is the raw answer.
    VerdictMalformed,
    /// Only protocol 1 records this.
    DossierDiscarded,
    /// One seat's answer passed the harness. `text` is the raw answer; `digest` is `keccak256(abi.encode(verdict))`.
    VerdictAccepted,
    /// `actor` paid for a round; `code` is the number of trusted executors.
    RoundStarted,
    /// `digest` is the hash of the merged dossier in the form of `Evidence`; `seed` is its size limit.
    DossiersMerged,
    /// `code` is the winning outcome, or UNRESOLVABLE if there is none.
    RoundEnded,
    /// The court found an early verdict too early. `actor` receives the early bond.
    Reopened
}

/// @notice One entry of a market's append-only journal.
/// @dev The journal's head is `keccak256(abi.encode(previousHead, step))` from zero, so one storage slot
/// commits to every step and, through `textHash`, to every text.
struct Step {
    StepKind kind;
    uint8 code;
    /// @dev The round, counted from 1. Zero in an early round.
    uint32 attempt;
    /// @dev The index of the researcher or the seat.
    uint8 seat;
    uint32 time;
    uint64 jobId;
    uint64 seed;
    /// @dev The executor, for a result.
    address actor;
    /// @dev A blob, or zero.
    address text;
    /// @dev SHA-256 of the text, which is also the digest of its raw CID. Zero without a text.
    bytes32 textHash;
    bytes32 digest;
    /// @dev The executor's attested workload when the job was scheduled. Zero if the back end has none.
    bytes32 workloadId;
    /// @dev The model that gave an answer.
    string model;
}
