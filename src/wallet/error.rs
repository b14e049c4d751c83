//! Why an action was not signed, or did not succeed.

use alloy_primitives::{Bytes, U256};
use construe_client::rpc::RpcError;

use super::revert_messages::format_revert;
use super::tracker::TransactionError;
use crate::audit::PreSignCheckError;
use crate::state::format::{format_collateral, format_cost, format_native_balance, format_native_cost};
use crate::state::provider::WalletError;

/// The messages do not say whether anything was sent, because that depends on the steps before. The review adds it.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SignError {
    #[error("{}", format_revert(.0))]
    Reverted(Bytes),
    #[error("The RPC request failed: {0}.")]
    Rpc(RpcError),
    #[error("Your RPC serves chain {actual}, not this deployment's chain {expected}. Change it in Settings.")]
    WrongRpcChain { actual: u64, expected: u64 },
    #[error("This takes {}, and you have {}.", format_cost(*.required), format_collateral(*.balance))]
    InsufficientCollateral { required: U256, balance: U256 },
    #[error("With the network fee this takes {}, and you have {}.", format_native_cost(*.required), format_native_balance(*.balance))]
    InsufficientNativeBalance { required: U256, balance: U256 },
    #[error("The account changed after this review opened. Close it and start again.")]
    AccountChanged,
    #[error("Your account has sent a transaction since the earlier attempt. Close this and check the tray.")]
    AlreadySent,
    #[error("The review was closed.")]
    ReviewClosed,
    #[error(transparent)]
    Audit(#[from] PreSignCheckError),
    #[error(transparent)]
    Wallet(WalletError),
    /// The only variant that follows a submission.
    #[error(transparent)]
    Transaction(#[from] TransactionError),
}

impl SignError {
    /// Whether this reply to a send request proves that nothing was broadcast.
    pub(super) fn is_rejection(&self) -> bool {
        use WalletError::{Declined, RequestPending, Unauthorized, UnknownChain, Unsupported};
        matches!(
            self,
            Self::Reverted(_) | Self::Wallet(Declined | RequestPending | Unauthorized | UnknownChain | Unsupported)
        )
    }

    /// Whether the same action may succeed on another attempt. After a revert, the page has to quote again.
    pub(super) fn is_retryable(&self) -> bool {
        matches!(self, Self::Wallet(_) | Self::Rpc(_) | Self::Audit(_))
    }
}

impl From<RpcError> for SignError {
    fn from(error: RpcError) -> Self {
        match error {
            RpcError::Reverted(data) => Self::Reverted(data),
            error => Self::Rpc(error),
        }
    }
}

impl From<WalletError> for SignError {
    fn from(error: WalletError) -> Self {
        match error {
            WalletError::Reverted(data) => Self::Reverted(data),
            error => Self::Wallet(error),
        }
    }
}
