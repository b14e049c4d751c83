//! The transaction manager. It signs type-2 transactions with a local key, and follows each until it is mined.

mod broadcast;
mod confirm;
mod fees;
mod store;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use alloy_primitives::{Address, B256, Bytes, U128, U256, hex, keccak256};
use alloy_signer_local::LocalSignerError;
pub use alloy_signer_local::PrivateKeySigner as Key;
use alloy_sol_types::SolCall;
use construe_protocol::abi::IERC20;
use serde_json::{Value, json};

pub use self::broadcast::{PendingTransaction, SendLimits};
use self::confirm::{Monitor, require_success};
use self::fees::GWEI;
pub use self::fees::GasFees;
use self::store::Store;
use crate::contracts::transactions::ContractCall;
use crate::rpc::{Block, BlockSummary, Receipt, Rpc, RpcError, Transaction};
use crate::shared_cache::lock_ignoring_poison;

/// The environment variable that holds a private key in hex.
pub const KEY_VARIABLE: &str = "CONSTRUE_PRIVATE_KEY";
/// The environment variable that holds a keystore's password.
pub const PASSWORD_VARIABLE: &str = "CONSTRUE_KEYSTORE_PASSWORD";

const RECEIPT_TIMEOUT: Duration = Duration::from_secs(180);

/// The failure to load a key, or to send or mine a transaction.
#[derive(Debug, thiserror::Error)]
pub enum SignerError {
    /// Neither a keystore nor [`KEY_VARIABLE`] is given.
    #[error("no key: name a keystore, or set {KEY_VARIABLE}")]
    NoKey,
    /// [`KEY_VARIABLE`] cannot be parsed.
    #[error("{KEY_VARIABLE} is not a private key of 64 hex digits")]
    BadKey,
    /// A keystore is given without [`PASSWORD_VARIABLE`].
    #[error("set {PASSWORD_VARIABLE} to open the keystore")]
    NoPassword,
    /// The keystore cannot be read or decrypted.
    #[error("cannot open the keystore {path} (is the password right?): {source}")]
    Keystore {
        /// The keystore file.
        path: PathBuf,
        /// The cause.
        source: LocalSignerError,
    },
    /// The node serves another chain.
    #[error("the node is on chain {found}, not chain {expected}")]
    WrongChain {
        /// The chain id that the caller named.
        expected: u64,
        /// The node's chain id.
        found: u64,
    },
    /// An RPC request failed, or the gas estimate reverted.
    #[error(transparent)]
    Rpc(#[from] RpcError),
    /// The key could not sign the transaction.
    #[error("signing failed: {0}")]
    Signing(#[from] alloy_signer::Error),
    /// The chain's base fee exceeds the cap from [`Signer::with_max_fee_per_gas`].
    #[error("the base fee of {base_fee} wei per gas is above the cap of {cap}; nothing was sent")]
    BaseFeeAboveCap {
        /// In wei per gas.
        base_fee: U128,
        /// In wei per gas.
        cap: U128,
    },
    /// The transaction could cost more than [`SendLimits::max_cost`].
    #[error("the budget does not cover a transaction of {value} wei plus gas; nothing was sent")]
    OverBudget {
        /// The transaction's value.
        value: U256,
    },
    /// Another transaction, mined or pending, has this nonce.
    #[error("another transaction of this key has nonce {0}; nothing was sent")]
    NonceUsed(u64),
    /// Another transaction was mined with this transaction's nonce.
    #[error("transaction {0} was replaced by another transaction of this key, and had no effect")]
    Replaced(B256),
    /// This transaction had no receipt before the timeout.
    #[error("transaction {0} was sent but not mined within {secs} s; it may still be", secs = RECEIPT_TIMEOUT.as_secs())]
    NotMined(B256),
    /// This transaction reverted.
    #[error("transaction {0} was mined but reverted")]
    Failed(B256),
}

/// Loads the key from `keystore`, or from [`KEY_VARIABLE`] if `keystore` is `None`.
pub fn load_key(keystore: Option<&Path>) -> Result<Key, SignerError> {
    let Some(path) = keystore else {
        let hex = std::env::var(KEY_VARIABLE).map_err(|_| SignerError::NoKey)?;
        return hex.trim().parse().map_err(|_| SignerError::BadKey);
    };
    let password = std::env::var(PASSWORD_VARIABLE).map_err(|_| SignerError::NoPassword)?;
    Key::decrypt_keystore(path, password).map_err(|source| SignerError::Keystore { path: path.to_owned(), source })
}

/// Sends transactions from one key. Clones may send concurrently, and each transaction gets its own nonce.
#[derive(Clone)]
pub struct Signer {
    rpc: Rpc,
    key: Key,
    chain_id: u64,
    max_fee_per_gas: Option<u128>,
    state: Arc<SharedState>,
}

#[derive(Default)]
struct SharedState {
    store: Mutex<Store>,
    /// Held from the choice of a nonce until its broadcast. It is never taken before `monitor`.
    nonce_lock: tokio::sync::Mutex<()>,
    monitor: tokio::sync::Mutex<Monitor>,
}

impl Signer {
    /// Fails if `rpc` serves a chain other than `chain_id`. Pending transactions are kept in memory only.
    pub async fn connect(rpc: Rpc, key: Key, chain_id: u64) -> Result<Self, SignerError> {
        match rpc.get_chain_id().await? {
            found if found == chain_id => Ok(Self { rpc, key, chain_id, max_fee_per_gas: None, state: Arc::default() }),
            found => Err(SignerError::WrongChain { expected: chain_id, found }),
        }
    }

    /// Records pending transactions in `directory`, which any number of keys, chains and processes may share.
    pub async fn with_directory(self, directory: PathBuf) -> Result<Self, SignerError> {
        let (mut prefix, host) = (format!("{}-{:x}-", self.chain_id, self.address()), self.rpc.host());
        // Local test chains have the same chain ids and keys, and must not receive each other's transactions.
        if ["127.", "localhost", "[::1]"].iter().any(|name| host.starts_with(name)) {
            let genesis = self.rpc.send_request::<Value>("eth_getBlockByNumber", json!([Block::Number(0), false]));
            let genesis = match genesis.await {
                Err(error) if error.is_rate_limit() => return Err(error.into()),
                genesis => genesis.unwrap_or_default(),
            };
            prefix += &format!("{}-", hex::encode(&keccak256(format!("{host}{}", genesis["hash"]))[..4]));
        }
        *self.lock_store() = Store::with_directory(directory, prefix);
        Ok(self)
    }

    /// Caps every offer at `cap` wei per gas. With `None`, a stuck transaction rises to 20 times its first offer, or to
    /// 1 gwei if that is more.
    pub fn with_max_fee_per_gas(self, cap: Option<u128>) -> Self {
        Self { max_fee_per_gas: cap, ..self }
    }

    /// The address of the key.
    pub fn address(&self) -> Address {
        self.key.address()
    }

    /// The signing key.
    pub fn key(&self) -> &Key {
        &self.key
    }

    /// The client through which transactions are sent.
    pub fn rpc(&self) -> &Rpc {
        &self.rpc
    }

    /// Sends `call` with no value, and waits until it has succeeded.
    pub async fn call(&self, to: Address, call: &impl SolCall) -> Result<Receipt, SignerError> {
        self.send(Transaction::call(to, call)).await
    }

    /// Deploys creation code, with its constructor arguments appended.
    pub async fn create(&self, code: impl Into<Bytes>) -> Result<Address, SignerError> {
        let receipt = self.send(Transaction { data: code.into(), ..Transaction::default() }).await?;
        receipt.contract_address.ok_or(SignerError::Failed(receipt.transaction_hash))
    }

    /// Sends a transaction as [`Self::start_transaction`] does, and waits until it has succeeded.
    pub async fn send(&self, transaction: Transaction) -> Result<Receipt, SignerError> {
        let mut pending = self.start_transaction(transaction, SendLimits::default()).await?;
        require_success(self.confirm_transaction(&mut pending).await?)
    }

    /// Sends `call` after any approvals that it needs, and waits until it has succeeded.
    pub async fn execute_call(&self, call: &ContractCall) -> Result<Receipt, SignerError> {
        if let Some(token) = call.get_spent_token() {
            let (owner, spender) = (self.address(), call.target());
            let allowance = self.rpc.call(token, &IERC20::allowanceCall { owner, spender }).await?;
            for approval in call.plan_approvals(&self.rpc, owner, allowance).await {
                self.send(approval.to_transaction()).await?;
            }
        }
        self.send(call.to_transaction()).await
    }

    /// Returns the fee fields that a transaction sent now would have.
    pub async fn get_gas_fees(&self) -> Result<GasFees, RpcError> {
        Ok(self.get_head_and_fees().await?.1.limit_to(self.max_fee_per_gas.unwrap_or(u128::MAX)))
    }

    async fn get_head_and_fees(&self) -> Result<(BlockSummary, GasFees), RpcError> {
        let (head, tip) =
            futures::join!(self.rpc.get_latest_header(), self.rpc.send_request("eth_maxPriorityFeePerGas", json!([])));
        let (head, suggested_tip) = (head?, tip.map_or(GWEI, |tip: U128| tip.to()));
        let fees = GasFees::new(self.chain_id, head.base_fee_per_gas.saturating_to(), suggested_tip);
        Ok((head, fees))
    }

    fn lock_store(&self) -> MutexGuard<'_, Store> {
        lock_ignoring_poison(&self.state.store)
    }
}
