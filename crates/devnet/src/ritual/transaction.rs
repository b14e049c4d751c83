//! Decodes and validates a user's signed transaction.

use alloy_consensus::{Transaction as _, TxEnvelope};
use alloy_eips::Typed2718;
use alloy_eips::eip2718::Decodable2718;
use alloy_primitives::{Address, B256, Bytes, U64, U256};
use construe_client::rpc::Transaction;

use super::error::{ValidationError, check_range, reject_if};
use super::system::CHAIN_ID;
use crate::accounts::VALIDATOR;

/// Leaves gas in a block for the system transactions before and after a replay.
const MAX_GAS: u64 = 30_000_000;

#[derive(Clone)]
pub(super) struct SignedTransaction {
    pub raw: Bytes,
    pub hash: B256,
    pub sender: Address,
    pub nonce: u64,
    /// The same transaction without its signature, for simulation.
    pub call: Transaction,
}

impl SignedTransaction {
    pub fn decode(raw: Bytes) -> Result<Self, ValidationError> {
        let envelope = TxEnvelope::decode_2718_exact(&raw).map_err(|_| ValidationError::NotATransaction)?;
        let signed = envelope.as_eip1559().ok_or(ValidationError::TransactionType(envelope.ty()))?;
        let sender = signed.recover_signer().map_err(|_| ValidationError::NotATransaction)?;
        reject_if(signed.tx().chain_id != CHAIN_ID, ValidationError::WrongChain(signed.tx().chain_id))?;
        reject_if(sender == VALIDATOR, ValidationError::Validator(sender))?;
        let gas = check_range("gas", U256::from(signed.gas_limit()), 21_000..=MAX_GAS)?;
        let call = Transaction {
            from: Some(sender),
            to: signed.to(),
            value: signed.value(),
            data: signed.input().clone(),
            gas: Some(U64::from(gas)),
        };
        Ok(Self { hash: *signed.hash(), sender, nonce: signed.nonce(), call, raw })
    }
}
