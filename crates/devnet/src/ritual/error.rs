//! The emulator's errors, and the checks that produce them.

use std::ops::RangeInclusive;

use alloy_primitives::{Address, U256};
use construe_client::rpc::RpcError;

/// The reason for which the emulator rejects a transaction or a job.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ValidationError {
    /// The bytes are not an EIP-2718 envelope with a valid signature.
    #[error("the bytes are not a signed transaction")]
    NotATransaction,
    /// The transaction has this type, not type 2.
    #[error("transaction type {0} is not supported; send type 2")]
    TransactionType(u8),
    /// The transaction is signed for this chain id, not 784.
    #[error("the transaction is for chain {0}")]
    WrongChain(u64),
    /// The sender is the block builder's account.
    #[error("{0} builds the blocks and sends nothing else")]
    Validator(Address),
    /// The same transaction is already held. Clients match this message.
    #[error("already known")]
    AlreadyKnown,
    /// The sender has another transaction held with the same nonce.
    #[error("{0} is locked: its transaction with this nonce waits for an async job and cannot be replaced")]
    SenderLocked(Address),
    /// The sender's queue of future nonces is full.
    #[error("{sender} has too many transactions waiting; the limit is {limit}")]
    QueueFull {
        /// The transaction's sender.
        sender: Address,
        /// The maximum number of queued transactions.
        limit: usize,
    },
    /// The transaction makes this many async calls.
    #[error("the transaction makes {0} async calls; the limit is one")]
    SeveralAsyncCalls(usize),
    /// An input, a transaction or a result exceeds its size limit.
    #[error("{subject} is {size} bytes; the limit is {limit}")]
    TooLarge {
        /// What was measured.
        subject: &'static str,
        /// Its size in bytes.
        size: usize,
        /// The maximum size in bytes.
        limit: usize,
    },
    /// This part of the input cannot be ABI-decoded.
    #[error("the {0} is not in the precompile's ABI")]
    Undecodable(&'static str),
    /// This part of the input encodes to other bytes after decoding.
    #[error("the {0} is not canonically encoded")]
    NotCanonical(&'static str),
    /// A numeric field is outside its range.
    #[error("{field} is {value}; it must be from {} to {}", range.start(), range.end())]
    OutOfRange {
        /// The field's name.
        field: &'static str,
        /// Its value.
        value: U256,
        /// The accepted values.
        range: RangeInclusive<u64>,
    },
    /// This required field is zero.
    #[error("{0} must not be zero")]
    Zero(&'static str),
    /// The callback's priority fee exceeds its maximum fee.
    #[error("the callback's maxPriorityFee {tip} is above its maxFee {max_fee}")]
    TipAboveMaxFee {
        /// The priority fee in wei.
        tip: u128,
        /// The maximum fee in wei.
        max_fee: u128,
    },
    /// This executor is unregistered, invalid or of another capability.
    #[error("{0} is not a valid executor for this precompile")]
    Executor(Address),
    /// The pricing registry does not list this model.
    #[error("there is no model named {0:?}")]
    UnknownModel(String),
    /// The pricing registry has an input rate of zero for this model.
    #[error("the model {0:?} has no LLM pricing")]
    UnpricedModel(String),
    /// This agent requires an API key.
    #[error("cliType {0} cannot run Ritual's own model; use 5 or 6")]
    CliType(u16),
    /// The sponsor's balance or allowance does not cover the job's reserve.
    #[error("the job reserves {reserve} wei, but the caller can spend only {spendable} of its sponsor's balance")]
    InsufficientFunds {
        /// The job's reserve in wei.
        reserve: U256,
        /// The lower of the balance and the allowance, in wei.
        spendable: U256,
    },
    /// The three secret arrays differ in length, or name several owners.
    #[error("secrets need one signature and one owner each, and the same owner for all")]
    SecretLists,
    /// A secret's signature does not recover to its owner.
    #[error("a secret's signature is not its owner's, for this executor, precompile and chain")]
    SecretSignature,
    /// A secret has no grant to this caller.
    #[error("a secret's owner has not granted it to {0}")]
    SecretNotGranted(Address),
    /// The executor cannot decrypt a secret.
    #[error("a secret is not encrypted to this executor")]
    SecretUnreadable,
    /// A decrypted secret has the wrong format, version or owner.
    #[error("a secret's plaintext is not version 1 JSON that names its owner")]
    SecretPlaintext,
    /// The secrets do not select Ritual's own model provider.
    #[error("the secrets do not set LLM_PROVIDER to ritual")]
    NoProvider,
    /// The request uses this feature, which the emulator lacks.
    #[error("Ritual may accept {0}, but the emulator does not emulate it")]
    NotEmulated(&'static str),
}

/// The failure of an operation of the emulator.
#[derive(Debug, thiserror::Error)]
pub enum EmulatorError {
    /// The transaction or the job is invalid.
    #[error(transparent)]
    Rejected(#[from] ValidationError),
    /// A request to anvil failed.
    #[error(transparent)]
    Anvil(#[from] RpcError),
}

pub(super) fn reject_if(condition: bool, error: ValidationError) -> Result<(), ValidationError> {
    if condition { Err(error) } else { Ok(()) }
}

pub(super) fn check_range(
    field: &'static str,
    value: U256,
    range: RangeInclusive<u64>,
) -> Result<u64, ValidationError> {
    u64::try_from(value).ok().filter(|value| range.contains(value)).ok_or(ValidationError::OutOfRange {
        field,
        value,
        range,
    })
}

pub(super) fn check_size(subject: &'static str, bytes: &[u8], limit: usize) -> Result<(), ValidationError> {
    if bytes.len() > limit { Err(ValidationError::TooLarge { subject, size: bytes.len(), limit }) } else { Ok(()) }
}
