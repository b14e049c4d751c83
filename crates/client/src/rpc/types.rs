//! The fields of Ethereum's JSON-RPC objects that Construe reads. Other fields are ignored, so that Ritual's own
//! transaction types also parse.

use alloy_primitives::{Address, B256, Bytes, U64, U256};
use alloy_sol_types::{SolCall, SolEvent};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The block at which a request is evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Block {
    /// The latest mined block.
    Latest,
    /// The latest block plus the pending transactions.
    Pending,
    /// The block with this number.
    Number(u64),
}

impl Serialize for Block {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Latest => serializer.serialize_str("latest"),
            Self::Pending => serializer.serialize_str("pending"),
            Self::Number(number) => U64::from(*number).serialize(serializer),
        }
    }
}

/// What `eth_call`, `eth_estimateGas` and `eth_sendTransaction` take.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Transaction {
    /// The sender.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<Address>,
    /// The recipient, or `None` to create a contract.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<Address>,
    /// The amount of the native coin to send.
    #[serde(default)]
    pub value: U256,
    /// The calldata or creation code.
    #[serde(default)]
    pub data: Bytes,
    /// The gas limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gas: Option<U64>,
}

impl Transaction {
    /// Creates a transaction that sends `call` to the contract at `to`.
    pub fn call(to: Address, call: &impl SolCall) -> Self {
        Self { to: Some(to), data: call.abi_encode().into(), ..Self::default() }
    }

    /// Sets the sender.
    pub fn with_sender(self, from: Address) -> Self {
        Self { from: Some(from), ..self }
    }

    /// Sets the amount of the native coin to send.
    pub fn with_value(self, value: U256) -> Self {
        Self { value, ..self }
    }
}

/// The commonly used fields of a block header.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BlockSummary {
    /// The block number.
    #[serde(deserialize_with = "deserialize_quantity")]
    pub number: u64,
    /// The block hash.
    pub hash: B256,
    /// The block time, as the node reports it.
    #[serde(deserialize_with = "deserialize_quantity")]
    pub timestamp: u64,
    /// The EIP-1559 base fee, or zero on a chain without one.
    #[serde(default)]
    pub base_fee_per_gas: U256,
}

/// The receipt of a mined transaction.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    /// The transaction's hash.
    pub transaction_hash: B256,
    /// The block that includes it.
    #[serde(deserialize_with = "deserialize_quantity")]
    pub block_number: u64,
    /// 1 for success, 0 for a revert.
    #[serde(deserialize_with = "deserialize_quantity")]
    pub status: u64,
    /// The gas that it used.
    #[serde(deserialize_with = "deserialize_quantity")]
    pub gas_used: u64,
    /// The price paid per unit of gas.
    #[serde(default)]
    pub effective_gas_price: U256,
    /// The fee for publishing its data, which OP Stack chains such as Base charge on top of gas.
    #[cfg(not(target_arch = "wasm32"))]
    pub l1_fee: Option<U256>,
    /// The contract that it created, if any.
    pub contract_address: Option<Address>,
    /// The logs that it emitted.
    pub logs: Vec<Log>,
}

impl Receipt {
    /// Whether the transaction succeeded.
    pub fn is_success(&self) -> bool {
        self.status == 1
    }

    /// What the sender paid besides the transaction's value, in wei.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn get_fee(&self) -> U256 {
        let gas_fee = self.effective_gas_price.saturating_mul(U256::from(self.gas_used));
        gas_fee.saturating_add(self.l1_fee.unwrap_or_default())
    }

    /// Returns the first event of type `E` that `emitter` logged.
    pub fn find_event<E: SolEvent>(&self, emitter: Address) -> Option<E> {
        self.logs.iter().filter(|log| log.address == emitter).find_map(Log::decode)
    }
}

/// An event log.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Log {
    /// The contract that emitted it.
    pub address: Address,
    /// The event's signature hash and indexed arguments.
    pub topics: Vec<B256>,
    /// The ABI-encoded non-indexed arguments.
    pub data: Bytes,
    /// The block that includes it.
    #[serde(deserialize_with = "deserialize_quantity")]
    pub block_number: u64,
    /// Its index in that block.
    #[serde(deserialize_with = "deserialize_quantity")]
    pub log_index: u64,
    /// The transaction that emitted it.
    pub transaction_hash: B256,
}

impl Log {
    /// Decodes the log as event `E`, or returns `None` if it is a different event.
    pub fn decode<E: SolEvent>(&self) -> Option<E> {
        E::decode_raw_log(self.topics.iter().copied(), &self.data).ok()
    }
}

fn deserialize_quantity<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    U64::deserialize(deserializer).map(|number| number.to())
}
