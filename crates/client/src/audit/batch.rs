//! Requests the code, proofs and pages of an audit in one batch, and finds the block of those proofs.

use std::sync::Arc;

use alloy_primitives::{Address, B256, Bytes, U64, keccak256};
use construe_protocol::audit::{StateProofs, StateValue, list_slots};
use construe_protocol::chain::{AccountProof, Header};
use serde_json::json;

use super::{AuditFetchError, AuditRequest, Auditor, DeployedCode};
use crate::contracts::markets::{MarketPage, MarketReadError};
use crate::rpc::{Block, BlockSummary, Call, Reply, Rpc, RpcError, parse_response};

/// The maximum number of blocks searched for the proofs' state root.
const MAX_BLOCKS_SEARCHED: u64 = 16;

/// The replies to one batch.
pub(super) struct BatchReplies {
    pub code: Arc<DeployedCode>,
    header_before: Reply,
    /// The account of each proof.
    pub addresses: Vec<Address>,
    proofs: Vec<Reply>,
    header_after: Reply,
    pub pages: Vec<Result<MarketPage, MarketReadError>>,
    pub extra_replies: Vec<Reply>,
}

/// What one batch requests.
pub(super) struct BatchPlan<'a> {
    pub requests: &'a [AuditRequest],
    pub slots: &'a [StateValue],
    pub block: Block,
    pub skips_code: bool,
    pub extra_calls: &'a [Call],
}

impl Auditor {
    pub(super) async fn fetch_batch(&self, host: &Rpc, plan: BatchPlan<'_>) -> Result<BatchReplies, AuditFetchError> {
        let BatchPlan { requests, slots, block, skips_code, extra_calls } = plan;
        let contracts = self.origin.list_contracts();
        let cached_code = self.code_cache.get(&host.host().to_owned());
        let mut calls = vec![Call::new("eth_chainId", json!([]))];
        calls.extend(cached_code.is_none().then(|| self.build_code_calls()).into_iter().flatten());
        calls.push(Call::get_header(block));
        let mut addresses = Vec::new();
        for (_, address) in &contracts {
            let keys = list_slots(*address, slots);
            if !skips_code || !keys.is_empty() {
                addresses.push(*address);
                calls.push(Call::new("eth_getProof", json!([address, keys, block])));
            }
        }
        calls.push(Call::get_header(block));
        let markets = self.create_market_client(host);
        calls.extend(requests.iter().map(|request| markets.build_page_call(request.id, Address::ZERO, block)));
        calls.extend_from_slice(extra_calls);

        let mut replies = host.send_batch(&calls).await?.into_iter();
        let mut take = |count| replies.by_ref().take(count).collect::<Vec<_>>();
        self.require_chain(host, take(1).remove(0))?;
        let code = match cached_code {
            Some(code) => code,
            None => self.cache_code(host, take(contracts.len()))?,
        };
        let (before, proofs, after) = (take(1).remove(0), take(addresses.len()), take(1).remove(0));
        let decode_page = |(request, reply): (&AuditRequest, _)| markets.decode_page(request.id, Address::ZERO, reply);
        Ok(BatchReplies {
            code,
            header_before: before,
            addresses,
            proofs,
            header_after: after,
            pages: requests.iter().zip(take(requests.len())).map(decode_page).collect(),
            extra_replies: take(extra_calls.len()),
        })
    }

    pub(super) fn require_chain(&self, host: &Rpc, reply: Reply) -> Result<(), AuditFetchError> {
        let (expected, found) = (self.origin.chain_id, parse_response::<U64>("eth_chainId", reply)?.to());
        if found == expected {
            Ok(())
        } else {
            Err(AuditFetchError::WrongChain { host: host.host().into(), expected, found })
        }
    }

    pub(super) fn build_code_calls(&self) -> Vec<Call> {
        let call = |(_, address)| Call::new("eth_getCode", json!([address, Block::Latest]));
        self.origin.list_contracts().into_iter().map(call).collect()
    }

    pub(super) fn cache_code(&self, host: &Rpc, replies: Vec<Reply>) -> Result<Arc<DeployedCode>, RpcError> {
        let mut code = DeployedCode::default();
        for ((name, _), reply) in self.origin.list_contracts().into_iter().zip(replies) {
            let bytes: Bytes = parse_response("eth_getCode", reply)?;
            code.hashes.push(keccak256(&bytes));
            code.fingerprints.insert(name.to_owned(), self.origin.compute_fingerprint(self.rules, name, &bytes));
        }
        let code = Arc::new(code);
        self.code_cache.insert(host.host().to_owned(), code.clone());
        Ok(code)
    }

    /// Returns the block that the proofs belong to, or else the latest block.
    pub(super) async fn find_proof_block(
        &self,
        host: &Rpc,
        batch: &BatchReplies,
    ) -> Result<(BlockSummary, StateProofs), RpcError> {
        let head = |reply: &Reply| parse_response::<BlockSummary>("eth_getBlockByNumber", reply.clone());
        let (before, after) = (head(&batch.header_before)?, head(&batch.header_after)?);
        let proofs =
            batch.proofs.iter().map(|reply| parse_response::<AccountProof>("eth_getProof", reply.clone()).ok());
        let Some(proofs) = proofs.collect::<Option<Vec<_>>>() else { return Ok((after, StateProofs::Unsupported)) };
        let roots: Option<Vec<B256>> = proofs.iter().map(AccountProof::compute_state_root).collect();
        let Some(roots) = roots else { return Ok((after, StateProofs::Unsupported)) };

        let match_state_root = |reply: &Reply| {
            let header = parse_response::<Header>("eth_getBlockByNumber", reply.clone()).ok()?;
            roots.iter().all(|root| *root == header.state_root).then_some((head(reply).ok()?, header))
        };
        let mut found = [&batch.header_after, &batch.header_before].into_iter().find_map(match_state_root);
        let mut has_advanced = before.hash != after.hash;
        if found.is_none() {
            // Requests that were not batched may have been answered in any order.
            let first = before.number.min(after.number).saturating_sub(1);
            let last = before.number.max(after.number).saturating_add(2).min(first.saturating_add(MAX_BLOCKS_SEARCHED));
            let calls: Vec<_> = (first..=last).map(|number| Call::get_header(Block::Number(number))).collect();
            let between = host.send_batch(&calls).await?;
            has_advanced |= between.iter().any(|other| head(other).is_ok_and(|other| other.number > after.number));
            found = between.iter().find_map(match_state_root);
        }
        Ok(match found {
            Some((head, header)) if header.compute_hash() == head.hash => {
                let addresses = batch.addresses.iter().copied();
                (head, StateProofs::Available(Box::new(header), addresses.zip(proofs).collect()))
            }
            None if has_advanced => (after, StateProofs::BlockMismatch),
            _ => (after, StateProofs::HeaderMismatch),
        })
    }
}
