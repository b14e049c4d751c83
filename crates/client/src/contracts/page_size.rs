//! Adapts the size of a paged `eth_call` to a node's limits on gas and on the size of a response.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::rpc::{Rpc, RpcError, Transaction};
use crate::transport::TransportError;

/// The number of items to request. It halves after a failure and grows after a success, since items differ in cost.
/// Clones share it.
#[derive(Clone, Debug)]
pub struct PageSize(Arc<AtomicU64>);

impl Default for PageSize {
    fn default() -> Self {
        Self(Arc::new(AtomicU64::new(u64::MAX)))
    }
}

impl PageSize {
    /// Returns how many of `max_count` items to request.
    pub fn get_count(&self, max_count: u64) -> u64 {
        self.0.load(Relaxed).min(max_count)
    }

    /// Records the `error` of a request for `count` items, if any. Returns whether to retry with a smaller page.
    pub fn should_retry(&self, count: u64, error: Option<&RpcError>) -> bool {
        let should_retry = count > 1 && error.is_some_and(is_page_error);
        if should_retry {
            self.0.store(count / 2, Relaxed);
        } else if error.is_none() {
            self.0.fetch_max(count.saturating_add(count / 8 + 1), Relaxed);
        }
        should_retry
    }

    /// Returns how many of `max_count` items one transaction can hold, since a node estimates only up to its own limit
    /// on gas. `build_transaction` takes a count.
    pub async fn fit_to_gas_limit(
        &self,
        rpc: &Rpc,
        max_count: usize,
        build_transaction: impl Fn(usize) -> Transaction,
    ) -> usize {
        loop {
            let count = self.get_count(max_count as u64) as usize;
            let error = if count > 1 { rpc.estimate_gas(&build_transaction(count)).await.err() } else { None };
            if !self.should_retry(count as u64, error.as_ref()) {
                return count;
            }
        }
    }
}

/// Whether the page's contents may have caused `error`. Limit errors vary too much to parse: running out of gas in a
/// nested call, for one, looks like a revert.
pub(crate) fn is_page_error(error: &RpcError) -> bool {
    match error {
        RpcError::Transport { source, .. } => matches!(source, TransportError::TooLarge(_)),
        RpcError::NotRpc { .. } | RpcError::Refused { .. } | RpcError::Reverted(_) => !error.is_transient(),
        RpcError::NoHosts | RpcError::Malformed { .. } => false,
    }
}
