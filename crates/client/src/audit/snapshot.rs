//! Reads all audit inputs from one host at one block.
//!
//! Many nodes serve proofs only for their latest block, which may change before a request arrives. Proofs are therefore
//! requested for "latest", and their state root identifies the block. A rate-limited host takes several blocks to
//! answer, so it is first asked at a fixed block, and not again for the proofs of code that has been confirmed.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use alloy_primitives::Address;
use construe_protocol::audit::{
    HostSnapshot, StateLocation, StateProofs, StateValue, list_court_values, list_market_values,
};

use super::batch::BatchPlan;
use super::proofs::{are_slots_reported, retain_proofs};
use super::{AuditFetchError, AuditRequest, Auditor, DeployedCode, MarketInputs};
use crate::contracts::markets::{MarketClient, MarketPage, MarketReadError};
use crate::rpc::{Block, Rpc, RpcError};

/// A disputed market takes two attempts, and a new case between them takes more.
const MAX_SNAPSHOT_ATTEMPTS: usize = 4;

pub(super) struct HostInputs {
    pub snapshot: HostSnapshot,
    pub code: Arc<DeployedCode>,
    pub markets: Vec<Result<MarketInputs, MarketReadError>>,
}

impl Auditor {
    /// `node_count` is the number of nodes that the audit asks, including `host`.
    pub(super) async fn read_host(
        &self,
        host: &Rpc,
        requests: &[AuditRequest],
        node_count: usize,
    ) -> Result<HostInputs, AuditFetchError> {
        let mut outlines = self.guess_outlines(requests);
        let (mut requested, mut attempt_count) = (self.list_expected_slots(requests, &outlines), 0);
        let is_confirmed = |code: Arc<DeployedCode>| code.confirmation_count.load(Relaxed) >= node_count;
        let skips_code = host.is_paced()
            && !requests.is_empty()
            && self.code_cache.get(&host.host().to_owned()).is_some_and(is_confirmed);
        let (mut can_fix_block, mut outline_block, mut journal_calls) = (true, Block::Latest, Vec::new());
        loop {
            let is_block_fixed = can_fix_block && host.is_paced();
            let block =
                if is_block_fixed { Block::Number(host.get_latest_header().await?.number) } else { Block::Latest };
            let court_block = if is_block_fixed { block } else { outline_block };
            let mut extra_calls = self.list_court_calls(host, &outlines, court_block);
            extra_calls.extend_from_slice(&journal_calls);
            let plan = BatchPlan { requests, slots: &requested, block, skips_code, extra_calls: &extra_calls };
            let batch = self.fetch_batch(host, plan).await?;
            let (head, mut proofs) = self.find_proof_block(host, &batch).await?;
            let has_proofs = matches!(proofs, StateProofs::Available(..));
            if is_block_fixed && !has_proofs {
                can_fix_block = false;
                continue;
            }
            attempt_count += 1;
            if matches!(proofs, StateProofs::BlockMismatch) && attempt_count < MAX_SNAPSHOT_ATTEMPTS {
                continue;
            }
            let mut reader = host.with_prefetched(extra_calls, batch.extra_replies);
            if attempt_count == 1 {
                outlines = self.fetch_outlines(&reader, court_block, &batch.pages).await;
                for page in batch.pages.iter().flatten() {
                    journal_calls.extend(self.create_market_client(host).list_journal_calls(page));
                }
                if has_proofs && !outlines.is_empty() {
                    requested = self.list_expected_slots(requests, &outlines);
                    outline_block = Block::Number(head.number);
                    continue;
                }
            }
            let record_block = match court_block {
                Block::Number(number) if attempt_count > 1 => number,
                _ => {
                    reader = self.prefetch_records(host, &outlines, head.number, &journal_calls).await?;
                    head.number
                }
            };
            let pages = self.complete_pages_at(&reader, head.number, requests, batch.pages).await?;
            let mut markets = self.fetch_all_disputes(&reader, record_block, pages).await;
            // A record from an earlier block is usable if the proofs show that it has not changed.
            if record_block != head.number
                && !are_slots_reported(&self.list_state_values(&batch.code, &markets), &requested, &proofs)
            {
                let pages = markets.into_iter().map(|market| market.map(|market| market.page)).collect();
                reader = self.prefetch_records(host, &outlines, head.number, &[]).await?;
                markets = self.fetch_all_disputes(&reader, head.number, pages).await;
            }
            let mut state_values = self.list_state_values(&batch.code, &markets);
            state_values.retain(|value| !skips_code || value.location != StateLocation::CodeHash);
            let is_requested = |value: &StateValue| batch.addresses.contains(&value.address);
            if let StateProofs::Available(_, received) = &mut proofs
                && (retain_proofs(&state_values, &requested, received).is_none()
                    || !state_values.iter().all(is_requested))
            {
                if attempt_count < MAX_SNAPSHOT_ATTEMPTS {
                    requested = state_values;
                    continue;
                }
                proofs = StateProofs::BlockMismatch;
            }
            let (host, block, block_hash) = (host.host().to_owned(), head.number, head.hash);
            return Ok(HostInputs {
                snapshot: HostSnapshot { host, block, block_hash, state_values, proofs },
                code: batch.code,
                markets,
            });
        }
    }

    fn list_state_values(
        &self,
        code: &DeployedCode,
        markets: &[Result<MarketInputs, MarketReadError>],
    ) -> Vec<StateValue> {
        let (contracts, mut state_values) = (&self.origin.contracts, Vec::new());
        for ((name, address), hash) in self.origin.list_contracts().into_iter().zip(&code.hashes) {
            state_values.push(StateValue {
                label: format!("The code of {name}"),
                address,
                location: StateLocation::CodeHash,
                value: *hash,
            });
        }
        for MarketInputs { page: MarketPage { market, .. }, disputes } in markets.iter().flatten() {
            state_values.extend(list_market_values(contracts, market.id, &market.pool, &market.resolution));
            state_values.extend(disputes.iter().flat_map(|disputes| list_court_values(contracts, market.id, disputes)));
        }
        state_values
    }

    pub(super) fn create_market_client(&self, host: &Rpc) -> MarketClient {
        MarketClient::with_decoder(host.clone(), self.origin.contracts.lens, self.rules.protocol, self.lens_decoder)
    }

    /// Refetches the pages that were read at a block other than `block`, and completes their journals.
    async fn complete_pages_at(
        &self,
        host: &Rpc,
        block: u64,
        requests: &[AuditRequest],
        mut pages: Vec<Result<MarketPage, MarketReadError>>,
    ) -> Result<Vec<Result<MarketPage, MarketReadError>>, RpcError> {
        let markets = self.create_market_client(host);
        let is_stale = |index: &usize| pages[*index].as_ref().is_ok_and(|page| page.snapshot.block_number != block);
        let stale: Vec<_> = (0..pages.len()).filter(is_stale).collect();
        let build_call =
            |index: &usize| markets.build_page_call(requests[*index].id, Address::ZERO, Block::Number(block));
        let calls: Vec<_> = stale.iter().map(build_call).collect();
        for (index, reply) in stale.into_iter().zip(host.send_batch(&calls).await?) {
            pages[index] = markets.decode_page(requests[index].id, Address::ZERO, reply);
        }
        let mut completed = Vec::new();
        for page in pages {
            completed.push(match page {
                Ok(page) => markets.complete_page(page).await,
                Err(error) => Err(error),
            });
        }
        Ok(completed)
    }
}
