//! Cross-checks a snapshot against another node.

use std::time::Duration;

use alloy_primitives::{B256, U256};
use construe_protocol::audit::{CrossCheck, CrossCheckResult, HostSnapshot, StateProofs};
use serde_json::json;

use super::{AuditFetchError, Auditor};
use crate::rpc::{Block, BlockSummary, Call, Rpc, parse_response};
use crate::transport::{is_same_hostname, with_timeout};

/// A slow cross-check lowers the trust level instead of delaying the audit.
const CROSS_CHECK_TIMEOUT: Duration = Duration::from_secs(8);

impl Auditor {
    pub(super) async fn cross_check(&self, node: &Rpc, is_wallet: bool, snapshot: &HostSnapshot) -> CrossCheck {
        let result = with_timeout(CROSS_CHECK_TIMEOUT, self.query_node(node, snapshot)).await.and_then(Result::ok);
        let is_independent = !is_wallet && !is_same_hostname(node.host(), &snapshot.host);
        CrossCheck {
            host: node.host().to_owned(),
            is_independent,
            result: result.unwrap_or(CrossCheckResult::NoResponse),
        }
    }

    async fn query_node(&self, node: &Rpc, snapshot: &HostSnapshot) -> Result<CrossCheckResult, AuditFetchError> {
        let block = Block::Number(snapshot.block);
        let [chain, head] =
            node.send_batch_array([Call::new("eth_chainId", json!([])), Call::get_header(block)]).await?;
        self.require_chain(node, chain)?;
        match parse_response::<Option<BlockSummary>>("eth_getBlockByNumber", head) {
            Ok(Some(head))
                if head.hash == snapshot.block_hash && matches!(snapshot.proofs, StateProofs::Available(..)) =>
            {
                Ok(CrossCheckResult::SameBlock)
            }
            Ok(Some(_)) => self.fetch_values(node, snapshot, block).await.map(CrossCheckResult::Values),
            _ => self.fetch_values(node, snapshot, Block::Latest).await.map(CrossCheckResult::Behind),
        }
    }

    /// Returns the values in the order of the snapshot's: the code hashes, then the storage words.
    async fn fetch_values(
        &self,
        node: &Rpc,
        snapshot: &HostSnapshot,
        block: Block,
    ) -> Result<Vec<B256>, AuditFetchError> {
        let slots = snapshot
            .state_values
            .iter()
            .filter_map(|state_value| Some((state_value.address, state_value.location.slot()?)));
        let mut calls: Vec<_> =
            slots.map(|(address, slot)| Call::new("eth_getStorageAt", json!([address, slot, block]))).collect();
        let (slot_count, cached_code) = (calls.len(), self.code_cache.get(&node.host().to_owned()));
        calls.extend(cached_code.is_none().then(|| self.build_code_calls()).into_iter().flatten());
        let mut replies = node.send_batch(&calls).await?;
        let code = cached_code.map_or_else(|| self.cache_code(node, replies.split_off(slot_count)), Ok)?;
        let mut values = code.hashes.clone();
        // The snapshot has no code hashes if an earlier one confirmed them.
        values.truncate(snapshot.state_values.len() - slot_count);
        for reply in replies {
            values.push(parse_response::<U256>("eth_getStorageAt", reply)?.into());
        }
        Ok(values)
    }
}
