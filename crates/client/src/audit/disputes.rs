//! Reads the court's record of a disputed market in two round trips. The first batch returns the outline of its
//! cases, which determines the slots to prove and the pages of the logs. The second returns those. If the record
//! changes between them, a third reads it again.

use construe_protocol::audit::{StateValue, list_court_values, list_market_values};
use construe_protocol::bundle::DisputeRecord;
use construe_protocol::market::{Pool, Resolution};
use futures::future::join_all;

use super::{AuditRequest, Auditor, MarketInputs};
use crate::contracts::court::CourtClient;
use crate::contracts::markets::{MarketPage, MarketReadError};
use crate::rpc::{Block, Call, Rpc, RpcError};

/// The markets whose court records a batch requests, each with what is known of its cases.
pub(super) type DisputeOutlines = Vec<(u64, DisputeRecord)>;

impl Auditor {
    /// Returns the markets that may be disputed. Without a displayed state, that is assumed only of a single request.
    pub(super) fn guess_outlines(&self, requests: &[AuditRequest]) -> DisputeOutlines {
        let mut outlines = Vec::new();
        for AuditRequest { id, displayed } in requests.iter().filter(|_| self.has_court()) {
            if displayed.as_ref().map_or(requests.len() == 1, |displayed| displayed.dispute_status.has_cases()) {
                outlines.push((*id, DisputeRecord::default()));
            }
        }
        outlines
    }

    /// Reads the outline of each disputed market in `pages` at `block`. It only plans the next batch, so one
    /// that cannot be read is left out.
    pub(super) async fn fetch_outlines(
        &self,
        host: &Rpc,
        block: Block,
        pages: &[Result<MarketPage, MarketReadError>],
    ) -> DisputeOutlines {
        let mut outlines = Vec::new();
        for MarketPage { market, .. } in pages.iter().flatten() {
            if market.dispute_status.has_cases()
                && let Some(court) = self.create_court_client(host, block)
                && let Ok(outline) = court.get_dispute_outline(market.id).await
            {
                outlines.push((market.id, outline));
            }
        }
        outlines
    }

    /// Returns the calls that read the records of `outlines` at `block`.
    pub(super) fn list_court_calls(&self, host: &Rpc, outlines: &DisputeOutlines, block: Block) -> Vec<Call> {
        let mut calls = Vec::new();
        if let Some(court) = self.create_court_client(host, block) {
            for (id, outline) in outlines {
                calls.extend(court.list_record_calls(*id, &outline.cases));
            }
        }
        calls
    }

    /// Returns the slots to prove. Only the locations are meaningful, not the values.
    pub(super) fn list_expected_slots(&self, requests: &[AuditRequest], outlines: &DisputeOutlines) -> Vec<StateValue> {
        let (contracts, undisputed, mut slots) = (&self.origin.contracts, DisputeRecord::default(), Vec::new());
        for &AuditRequest { id, .. } in requests {
            let outline = outlines.iter().find(|(other, _)| *other == id).map_or(&undisputed, |(_, outline)| outline);
            slots.extend(list_market_values(contracts, id, &Pool::default(), &Resolution::default()));
            slots.extend(list_court_values(contracts, id, outline));
        }
        slots
    }

    /// Returns a client that already holds the replies for the records of `outlines` at `block`, and for `other_calls`.
    pub(super) async fn prefetch_records(
        &self,
        host: &Rpc,
        outlines: &DisputeOutlines,
        block: u64,
        other_calls: &[Call],
    ) -> Result<Rpc, RpcError> {
        let mut calls = self.list_court_calls(host, outlines, Block::Number(block));
        calls.extend_from_slice(other_calls);
        let replies = host.send_batch(&calls).await?;
        Ok(host.with_prefetched(calls, replies))
    }

    pub(super) async fn fetch_all_disputes(
        &self,
        host: &Rpc,
        block: u64,
        pages: Vec<Result<MarketPage, MarketReadError>>,
    ) -> Vec<Result<MarketInputs, MarketReadError>> {
        join_all(pages.into_iter().map(|page| self.fetch_disputes(host, block, page))).await
    }

    async fn fetch_disputes(
        &self,
        host: &Rpc,
        block: u64,
        page: Result<MarketPage, MarketReadError>,
    ) -> Result<MarketInputs, MarketReadError> {
        let page = page?;
        let disputes = match self.create_court_client(host, Block::Number(block)) {
            _ if !page.market.dispute_status.has_cases() => Some(DisputeRecord::default()),
            Some(court) => court.get_dispute_record(page.market.id).await.ok(),
            None => None,
        };
        Ok(MarketInputs { page, disputes })
    }

    fn create_court_client(&self, host: &Rpc, block: Block) -> Option<CourtClient> {
        let (lens, decoder) = (self.origin.contracts.court_lens, (self.court?.get_decoder)(self.rules.protocol));
        Some(CourtClient::with_decoder(host.clone(), lens, self.rules.protocol, decoder).at_block(block))
    }
}
