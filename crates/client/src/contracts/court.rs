//! Reads cases and votes through `CourtLens`.

use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::{SolCall, SolError};
use construe_protocol::abi::{CourtLens, Hearings};
use construe_protocol::bundle::{self, CaseFile};
use construe_protocol::court::{Case, CaseLogRecord, CaseStage, CourtDecoder, CourtError};
pub use construe_protocol::court::{CourtSummary, ListPage, MarketDisputes};
use construe_protocol::releases::get_court_decoder;
use construe_protocol::version::Protocol;
use futures::future::try_join_all;
use serde_json::json;

use crate::contracts::v1;
use crate::rpc::{Block, Call, Rpc, RpcError, parse_return_data};

/// Each case on a market costs a bond, so a longer list indicates a dishonest node.
const MAX_CASES_ON_MARKET: u64 = 1_000;
/// The log of about a thousand submissions of the largest size.
const MAX_LOG_ENTRIES: u32 = 40_000;
/// The number of log entries in one reply of `CourtLens.record`.
const LOG_PAGE_SIZE: usize = 24;
/// Bounds the size of one batch. The rest of a longer log takes further requests.
const MAX_PREFETCHED_ENTRIES: u32 = 40 * LOG_PAGE_SIZE as u32;
const MAX_CONCURRENT_REQUESTS: usize = 6;

/// Why court data cannot be read.
#[derive(Clone, Debug, thiserror::Error)]
pub enum CourtReadError {
    /// No case has this id.
    #[error("there is no case {0}")]
    UnknownCase(u64),
    /// The response cannot be decoded.
    #[error("invalid response from the node: {0}")]
    Court(#[from] CourtError),
    /// The response omits part of the named list.
    #[error("incomplete response from the node: it omits part of {0}")]
    Incomplete(&'static str),
    /// A list exceeds its limit.
    #[error("the node reports {count} {item_name}; the limit is {limit}")]
    TooMany {
        /// The plural name of the items.
        item_name: &'static str,
        /// The number that the node reports.
        count: u64,
        /// The maximum.
        limit: u64,
    },
    /// The RPC request failed.
    #[error(transparent)]
    Rpc(#[from] RpcError),
}

/// Selects the cases to list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CaseFilter {
    /// Every case.
    All,
    /// The cases on the market with this id.
    Market(u64),
    /// Cases that this address filed, was named in, or joined.
    Party(Address),
}

/// A message posted to a market's voters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VoteMessage {
    /// The account that posted it.
    pub author: Address,
    /// When it was posted, in Unix seconds.
    pub time: u32,
    /// Its text, with invalid UTF-8 replaced.
    pub text: String,
}

/// A payment for failed jobs of a case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CaseRetry {
    /// The tasks that it pays for. `None` for all of them.
    pub task_indices: Option<Vec<U256>>,
    /// In the native coin.
    pub fee: u128,
}

/// A read-only client of `CourtLens`.
#[derive(Clone)]
pub struct CourtClient {
    rpc: Rpc,
    lens: Address,
    protocol: Protocol,
    decoder: &'static CourtDecoder,
    block: Block,
}

impl CourtClient {
    /// Creates a client that reads the `CourtLens` at `lens`, at the latest block.
    pub fn new(rpc: Rpc, lens: Address, protocol: Protocol) -> Self {
        Self::with_decoder(rpc, lens, protocol, get_court_decoder(protocol))
    }

    /// Like [`Self::new`], for a caller that links the court's code only when it needs it.
    pub fn with_decoder(rpc: Rpc, lens: Address, protocol: Protocol, decoder: &'static CourtDecoder) -> Self {
        Self { rpc, lens, protocol, decoder, block: Block::Latest }
    }

    /// Returns a client that reads at `block`.
    pub fn at_block(&self, block: Block) -> Self {
        Self { block, ..self.clone() }
    }

    /// Fetches the court's fees and `account`'s balances.
    pub async fn get_summary(&self, account: Option<Address>) -> Result<CourtSummary, CourtReadError> {
        let call = CourtLens::getSummaryCall { account: account.unwrap_or_default() };
        Ok((self.decoder.decode_summary)(&self.call_lens(&call).await?)?)
    }

    /// Fetches one page of the cases that match `filter`, skipping the newest `skip`.
    pub async fn list_cases(&self, filter: CaseFilter, skip: u64) -> Result<ListPage<Case>, CourtReadError> {
        let (market_id, party) = match filter {
            CaseFilter::All => (0, Address::ZERO),
            CaseFilter::Market(id) => (id, Address::ZERO),
            CaseFilter::Party(party) => (0, party),
        };
        let call = CourtLens::casesCall { marketId: U256::from(market_id), party, offset: U256::from(skip) };
        Ok((self.decoder.decode_cases)(&self.call_lens(&call).await?)?)
    }

    /// Fetches every case on a market, oldest first.
    pub async fn list_market_cases(&self, market_id: u64) -> Result<Vec<Case>, CourtReadError> {
        let mut cases: Vec<Case> = Vec::new();
        let mut skip = 0;
        loop {
            let ListPage { total, items } = self.list_cases(CaseFilter::Market(market_id), skip).await?;
            if total > MAX_CASES_ON_MARKET {
                return Err(CourtReadError::TooMany { item_name: "cases", count: total, limit: MAX_CASES_ON_MARKET });
            }
            if items.is_empty() && skip < total {
                return Err(CourtReadError::Incomplete("the market's cases"));
            }
            skip += items.len() as u64;
            // A case filed between two requests shifts older cases onto the next page.
            let oldest = cases.last().map_or(u64::MAX, |case| case.id);
            cases.extend(items.into_iter().filter(|case| case.id < oldest));
            if skip >= total {
                cases.reverse();
                return Ok(cases);
            }
        }
    }

    /// Fetches a case without its log.
    pub async fn get_case(&self, case_id: u64) -> Result<Case, CourtReadError> {
        // Protocol 1's lens has no `caseView`.
        if self.protocol == Protocol::V1 {
            return Ok(self.get_log_page(case_id, 0).await?.0);
        }
        let reply = self.call_for_case(case_id, &CourtLens::caseViewCall { caseId: U256::from(case_id) }).await?;
        Ok(Case { id: case_id, ..(self.decoder.decode_case)(&reply)? })
    }

    /// Fetches the retry of `case` that pays for no exhibit of another party than `payer`. `None` if none is due.
    pub async fn get_retry(&self, case: &Case, payer: Option<Address>) -> Result<Option<CaseRetry>, CourtReadError> {
        if !case.is_market_case() || case.details.is_none() || case.stage == CaseStage::Closed {
            return Ok(case.retry_fee.map(|fee| CaseRetry { task_indices: None, fee }));
        }
        let call = CourtLens::getPartyRetryCall { caseId: U256::from(case.id), party: payer.unwrap_or_default() };
        let reply = self.rpc.call_at(self.lens, &call, self.block).await?;
        let task_indices = Some(reply.taskIndices).filter(|indices| !indices.is_empty());
        Ok(task_indices.is_some().then(|| CaseRetry { task_indices, fee: reply.fee.saturating_to() }))
    }

    /// Fetches a case and its complete log, the inputs of `CaseReplay::from_log`.
    pub async fn get_case_with_log(&self, case_id: u64) -> Result<(Case, Vec<CaseLogRecord>), CourtReadError> {
        let (case, mut entries) = self.get_log_page(case_id, 0).await?;
        if case.log_entry_count > MAX_LOG_ENTRIES {
            let (count, limit) = (case.log_entry_count.into(), MAX_LOG_ENTRIES.into());
            return Err(CourtReadError::TooMany { item_name: "case log entries", count, limit });
        }
        let (count, page_size) = (case.log_entry_count as usize, entries.len().max(1));
        while entries.len() < count {
            let offsets = (entries.len()..count).step_by(page_size).take(MAX_CONCURRENT_REQUESTS);
            for (_, page) in try_join_all(offsets.map(|offset| self.get_log_page(case_id, offset))).await? {
                if page.len() < page_size.min(count.saturating_sub(entries.len())) || page.len() > page_size {
                    return Err(CourtReadError::Incomplete("the case log"));
                }
                entries.extend(page);
            }
        }
        entries.truncate(count);
        Ok((case, entries))
    }

    /// Fetches a market's dispute state and vote, with `voter`'s ballot.
    pub async fn get_market_disputes(
        &self,
        market_id: u64,
        voter: Option<Address>,
    ) -> Result<MarketDisputes, CourtReadError> {
        let call = CourtLens::marketCall { marketId: U256::from(market_id), voter: voter.unwrap_or_default() };
        Ok((self.decoder.decode_market)(&self.call_lens(&call).await?)?)
    }

    /// Fetches every case on a market with its log, and the vote. Use [`Self::at_block`] for a consistent result.
    pub async fn get_dispute_record(&self, market_id: u64) -> Result<bundle::DisputeRecord, CourtReadError> {
        let mut record = self.get_dispute_outline(market_id).await?;
        for files in record.cases.chunks_mut(MAX_CONCURRENT_REQUESTS) {
            let fetched = try_join_all(files.iter().map(|file| self.get_case_with_log(file.case.id))).await?;
            for (file, (case, log)) in files.iter_mut().zip(fetched) {
                *file = CaseFile { case, log };
            }
        }
        Ok(record)
    }

    /// Like [`Self::get_dispute_record`], with empty logs.
    pub(crate) async fn get_dispute_outline(&self, market_id: u64) -> Result<bundle::DisputeRecord, CourtReadError> {
        let (disputes, listed) =
            futures::try_join!(self.get_market_disputes(market_id, None), self.list_market_cases(market_id))?;
        let cases = listed.into_iter().map(|case| CaseFile { case, log: Vec::new() }).collect();
        Ok(bundle::DisputeRecord { state: Some(disputes.state), poll: disputes.poll, cases })
    }

    /// Returns the calls that [`Self::get_dispute_record`] makes for a market with the cases in `files`.
    pub(crate) fn list_record_calls(&self, market_id: u64, files: &[CaseFile]) -> Vec<Call> {
        let (market_id, account) = (U256::from(market_id), Address::ZERO);
        let mut calls = vec![
            self.build_call(&CourtLens::marketCall { marketId: market_id, voter: account }),
            self.build_call(&CourtLens::casesCall { marketId: market_id, party: account, offset: U256::ZERO }),
        ];
        for CaseFile { case, .. } in files {
            for offset in (0..case.log_entry_count.min(MAX_PREFETCHED_ENTRIES)).step_by(LOG_PAGE_SIZE) {
                let call = CourtLens::recordCall { caseId: U256::from(case.id), offset: U256::from(offset) };
                calls.push(self.build_call(&call));
            }
        }
        calls
    }

    /// Fetches one page of the markets that have had a vote, with `voter`'s ballots.
    pub async fn list_polls(
        &self,
        voter: Option<Address>,
        skip: u64,
    ) -> Result<ListPage<MarketDisputes>, CourtReadError> {
        let call = CourtLens::pollsCall { voter: voter.unwrap_or_default(), offset: U256::from(skip) };
        Ok((self.decoder.decode_polls)(&self.call_lens(&call).await?)?)
    }

    /// Fetches one page of a vote's messages, oldest first. `Poll::message_count` is the total.
    pub async fn list_messages(&self, market_id: u64, skip: u64) -> Result<Vec<VoteMessage>, CourtReadError> {
        let call = CourtLens::messagesCall { marketId: U256::from(market_id), offset: U256::from(skip) };
        let message = |CourtLens::MessageView { author, time, text }| VoteMessage {
            author,
            time,
            text: String::from_utf8_lossy(&text).into(),
        };
        Ok(self.rpc.call_at(self.lens, &call, self.block).await?.into_iter().map(message).collect())
    }

    async fn get_log_page(&self, case_id: u64, skip: usize) -> Result<(Case, Vec<CaseLogRecord>), CourtReadError> {
        let call = CourtLens::recordCall { caseId: U256::from(case_id), offset: U256::from(skip) };
        let (case, entries) = (self.decoder.decode_record)(&self.call_for_case(case_id, &call).await?)?;
        Ok((Case { id: case_id, ..case }, entries))
    }

    async fn call_for_case(&self, case_id: u64, call: &impl SolCall) -> Result<Bytes, CourtReadError> {
        match self.call_lens(call).await {
            Err(RpcError::Reverted(data)) if data.starts_with(&Hearings::UnknownCase::SELECTOR) => {
                Err(CourtReadError::UnknownCase(case_id))
            }
            reply => Ok(reply?),
        }
    }

    async fn call_lens<C: SolCall>(&self, call: &C) -> Result<Bytes, RpcError> {
        parse_return_data(C::SIGNATURE, self.rpc.send_call(self.build_call(call)).await)
    }

    fn build_call(&self, call: &impl SolCall) -> Call {
        Call::new("eth_call", json!([v1::build_transaction(self.protocol, self.lens, call), self.block]))
    }
}
