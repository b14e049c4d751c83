//! Reads markets through `Lens`, with one call for each page of the app.

use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::{SolCall, SolError};
use construe_protocol::abi::{self, Lens};
pub use construe_protocol::market::{Balances, ChainSnapshot, MarketList, MarketPage, Portfolio};
use construe_protocol::market::{LensDecoder, MarketError, SummaryPage, decompress};
use construe_protocol::releases::get_lens_decoder;
use construe_protocol::version::Protocol;
use futures::{StreamExt, TryStreamExt};

use crate::contracts::page_size::{PageSize, is_page_error};
use crate::contracts::v1;
use crate::rpc::{Block, Call, Reply, Rpc, RpcError, parse_return_data};

/// The maximum number of markets in one call. A node with lower limits gets several smaller calls.
pub const PAGE_SIZE: u64 = 100;
/// Equal to a browser's connection limit for one host.
const MAX_CONCURRENT_PAGES: usize = 6;
/// More unreadable markets in one page indicate a fault of the node.
const MAX_SKIPPED_MARKETS: u64 = 8;
/// Bounds the size of one batch. The rest of a longer journal takes further requests.
const MAX_PREFETCHED_PAGES: usize = 20;
/// A longer journal would cost over a thousand coins in fees, so it indicates a dishonest node.
const MAX_JOURNAL_STEPS: u32 = 10_000;

/// Why market data cannot be read.
#[derive(Clone, Debug, thiserror::Error)]
pub enum MarketReadError {
    /// No market has this id.
    #[error("there is no market {0}")]
    UnknownMarket(u64),
    /// The response is inconsistent or cannot be decoded.
    #[error("invalid response from the node: {0}")]
    Market(#[from] MarketError),
    /// The response omits part of the named list.
    #[error("incomplete response from the node: it omits part of {0}")]
    Incomplete(&'static str),
    /// The journal has this many steps, above the limit.
    #[error("the market's journal has {0} steps; the limit is {MAX_JOURNAL_STEPS}")]
    JournalTooLong(u32),
    /// The RPC request failed.
    #[error(transparent)]
    Rpc(#[from] RpcError),
}

impl MarketReadError {
    fn from_market_call(id: u64, error: RpcError) -> Self {
        match error {
            RpcError::Reverted(data) if data.starts_with(&abi::Market::UnknownMarket::SELECTOR) => {
                Self::UnknownMarket(id)
            }
            other => other.into(),
        }
    }
}

/// A read-only client of `Lens`.
#[derive(Clone)]
pub struct MarketClient {
    pub(super) rpc: Rpc,
    lens: Address,
    protocol: Protocol,
    decoder: &'static LensDecoder,
    page_size: PageSize,
    summary_page_size: PageSize,
}

impl MarketClient {
    /// Creates a client that reads the `Lens` at `lens`.
    pub fn new(rpc: Rpc, lens: Address, protocol: Protocol) -> Self {
        Self::with_decoder(rpc, lens, protocol, get_lens_decoder(protocol))
    }

    /// Like [`Self::new`], for a caller that links an older protocol's `decoder` only when it needs it.
    pub fn with_decoder(rpc: Rpc, lens: Address, protocol: Protocol, decoder: &'static LensDecoder) -> Self {
        Self { rpc, lens, protocol, decoder, page_size: PageSize::default(), summary_page_size: PageSize::default() }
    }

    /// Fetches the deployment-wide values.
    pub async fn get_snapshot(&self) -> Result<ChainSnapshot, MarketReadError> {
        Ok((self.decoder.decode_snapshot)(&self.call_lens(&Lens::snapshotCall {}).await?)?)
    }

    /// Fetches `account`'s balances.
    pub async fn get_balances(&self, account: Address) -> Result<Balances, MarketReadError> {
        Ok((self.decoder.decode_balances)(&self.call_lens(&Lens::balancesCall { account }).await?)?)
    }

    /// Fetches up to `max_count` markets, capped at [`PAGE_SIZE`], descending from id `newest` or from the latest. A
    /// market that the node cannot return even alone is left out.
    pub async fn list_markets(&self, newest: Option<u64>, max_count: u64) -> Result<MarketList, MarketReadError> {
        let (mut next_id, mut remaining_count) = (newest.unwrap_or(0), max_count.min(PAGE_SIZE));
        let (mut list, mut skipped_count) = (None, 0);
        loop {
            let encode = |count| Lens::marketsCall { newest: U256::from(next_id), maxCount: count }.abi_encode();
            let (count, mut page) = match self.call_page(remaining_count, &encode).await {
                Ok((count, data)) => (count, (self.decoder.decode_list)(&data)?),
                Err(MarketReadError::Rpc(error)) if is_page_error(&error) && skipped_count < MAX_SKIPPED_MARKETS => {
                    skipped_count += 1;
                    (1, MarketList { snapshot: self.get_snapshot().await?, markets: Vec::new() })
                }
                Err(error) => return Err(error),
            };
            let latest_id = page.snapshot.market_count;
            next_id = if next_id == 0 { latest_id } else { next_id.min(latest_id) }.saturating_sub(count);
            remaining_count -= count;
            let empty_list = MarketList { snapshot: page.snapshot, markets: Vec::new() };
            let merged = list.get_or_insert(empty_list);
            merged.markets.append(&mut page.markets);
            if next_id == 0 || remaining_count == 0 {
                return Ok(MarketList { snapshot: merged.snapshot, markets: std::mem::take(&mut merged.markets) });
            }
        }
    }

    /// Fetches the first of the markets `ids`, as many as the node returns in one call. It needs protocol 2.
    pub async fn list_markets_by_id(&self, ids: &[u64]) -> Result<MarketList, MarketReadError> {
        let encode = |count: U256| {
            let market_ids = ids.iter().take(count.saturating_to()).map(|id| U256::from(*id)).collect();
            Lens::marketsByIdCall { marketIds: market_ids }.abi_encode()
        };
        let (_, data) = self.call_page(PAGE_SIZE.min(ids.len() as u64), &encode).await?;
        Ok((self.decoder.decode_list)(&data)?)
    }

    /// Fetches the summaries of `count` markets, descending from id `newest_id`. It needs protocol 2.
    pub async fn list_summaries(&self, newest_id: u64, count: u64) -> Result<SummaryPage, MarketReadError> {
        let (mut page, mut fetched_count) = (SummaryPage { newest_id, ..SummaryPage::default() }, 0);
        while fetched_count < count.min(newest_id) {
            let size = self.summary_page_size.get_count(count.min(newest_id) - fetched_count);
            let call = Lens::summariesCall { newest: U256::from(newest_id - fetched_count), count: U256::from(size) };
            let result = self.rpc.call(self.lens, &call).await;
            if !self.summary_page_size.should_retry(size, result.as_ref().err()) {
                let reply = result?;
                page.packed.extend_from_slice(&reply.packed);
                (page.timestamp, fetched_count) = (reply.timestamp, fetched_count + size);
            }
        }
        Ok(page)
    }

    /// Fetches every market, newest first. Fails if one cannot be read.
    pub async fn list_all_markets(&self) -> Result<MarketList, MarketReadError> {
        match self.list_readable_markets().await? {
            (list, None) => Ok(list),
            (_, Some(error)) => Err(error),
        }
    }

    /// Fetches every market that the node returns, newest first, and an error if that is not all of them.
    pub async fn list_readable_markets(&self) -> Result<(MarketList, Option<MarketReadError>), MarketReadError> {
        let (mut all, mut last_error) = (self.list_markets(None, PAGE_SIZE).await?, None);
        let older = (1..=all.snapshot.market_count.saturating_sub(PAGE_SIZE)).rev().step_by(PAGE_SIZE as usize);
        let mut pages = futures::stream::iter(older)
            .map(|newest| self.list_markets(Some(newest), PAGE_SIZE))
            .buffered(MAX_CONCURRENT_PAGES);
        let mut failure_count = 0;
        // The node chooses the number of pages, so a run of failures ends the list.
        while failure_count < MAX_CONCURRENT_PAGES
            && let Some(page) = pages.next().await
        {
            failure_count += 1;
            match page {
                Ok(page) if page.markets.is_empty() => {}
                Ok(page) => {
                    failure_count = 0;
                    all.markets.extend(page.markets);
                }
                Err(error) => last_error = Some(error),
            }
        }
        let is_incomplete = (all.markets.len() as u64) < all.snapshot.market_count;
        Ok((all, last_error.or(is_incomplete.then_some(MarketReadError::Incomplete("the markets")))))
    }

    /// Fetches one market with its whole history and journal. Without an `account`, the holding is empty.
    pub async fn get_market(&self, market_id: u64, account: Option<Address>) -> Result<MarketPage, MarketReadError> {
        self.get_market_at(market_id, account, Block::Latest).await
    }

    /// Like [`Self::get_market`], at `block`.
    pub async fn get_market_at(
        &self,
        id: u64,
        account: Option<Address>,
        block: Block,
    ) -> Result<MarketPage, MarketReadError> {
        let account = account.unwrap_or_default();
        let reply = self.rpc.send_call(self.build_page_call(id, account, block)).await;
        self.complete_page(self.decode_page(id, account, reply)?).await
    }

    /// The `eth_call` of `Lens.market`, for a batch.
    pub fn build_page_call(&self, id: u64, account: Address, block: Block) -> Call {
        Call::eth_call(self.lens, &Lens::marketCall { marketId: U256::from(id), account }, block)
    }

    /// Decodes the reply to [`Self::build_page_call`]. Its journal may be partial until [`Self::complete_page`].
    pub fn decode_page(&self, id: u64, account: Address, reply: Reply) -> Result<MarketPage, MarketReadError> {
        let data = parse_return_data(Lens::marketCall::SIGNATURE, reply)
            .map_err(|error| MarketReadError::from_market_call(id, error))?;
        let page = (self.decoder.decode_page)(&data, account)?;
        if page.market.id == id { Ok(page) } else { Err(MarketError::Inconsistent("id").into()) }
    }

    /// Returns the calls that [`Self::complete_page`] makes for `page`.
    pub(crate) fn list_journal_calls(&self, page: &MarketPage) -> Vec<Call> {
        let (page_size, step_count) = (page.journal.len().max(1), page.market.resolution.steps.min(MAX_JOURNAL_STEPS));
        let build_call = |offset: usize| {
            let call = Lens::journalCall { marketId: U256::from(page.market.id), offset: U256::from(offset) };
            Call::eth_call(self.lens, &call, Block::Latest)
        };
        (page_size..step_count as usize).step_by(page_size).take(MAX_PREFETCHED_PAGES).map(build_call).collect()
    }

    /// Fetches the rest of a long journal.
    pub async fn complete_page(&self, mut page: MarketPage) -> Result<MarketPage, MarketReadError> {
        let step_count = page.market.resolution.steps;
        if step_count > MAX_JOURNAL_STEPS {
            return Err(MarketReadError::JournalTooLong(step_count));
        }
        while page.journal.len() < step_count as usize {
            let call =
                Lens::journalCall { marketId: U256::from(page.market.id), offset: U256::from(page.journal.len()) };
            let entries = (self.decoder.decode_journal)(&self.call_lens(&call).await?)?;
            if entries.is_empty() {
                return Err(MarketReadError::Incomplete("the journal"));
            }
            page.journal.extend(entries);
        }
        // The journal is append-only, so a later block can only have added steps.
        page.journal.truncate(step_count as usize);
        Ok(page)
    }

    /// Fetches every market in which `account` has a position. One that the node cannot return even alone is counted
    /// in [`Portfolio::unread_count`].
    pub async fn get_portfolio(&self, account: Address) -> Result<Portfolio, MarketReadError> {
        let (total, mut portfolio) = self.get_portfolio_page(account, 0).await?;
        let rest = (PAGE_SIZE..total).step_by(PAGE_SIZE as usize);
        let mut pages = futures::stream::iter(rest)
            .map(|skip| self.get_portfolio_page(account, skip))
            .buffered(MAX_CONCURRENT_PAGES);
        while let Some((_, page)) = pages.try_next().await? {
            if page.positions.is_empty() && page.unread_count == 0 {
                return Err(MarketReadError::Incomplete("the portfolio"));
            }
            portfolio.unread_count += page.unread_count;
            portfolio.positions.extend(page.positions);
        }
        Ok(portfolio)
    }

    /// Returns the undecoded return data, whose type depends on the protocol.
    async fn call_lens<C: SolCall>(&self, call: &C) -> Result<Bytes, RpcError> {
        parse_return_data(C::SIGNATURE, self.rpc.send_call(Call::eth_call(self.lens, call, Block::Latest)).await)
    }

    /// Sends the call that `encode` returns for the largest count, up to `max_count`, that the node accepts. Returns
    /// that count and the return data.
    async fn call_page(
        &self,
        max_count: u64,
        encode: &(dyn Fn(U256) -> Vec<u8> + Sync),
    ) -> Result<(u64, Vec<u8>), MarketReadError> {
        loop {
            let count = self.page_size.get_count(max_count);
            let call = Lens::callCompressedCall { request: encode(U256::from(count)).into() };
            let result = v1::call_contract(&self.rpc, self.protocol, self.lens, &call, Block::Latest).await;
            if !self.page_size.should_retry(count, result.as_ref().err()) {
                return Ok((count, decompress(&result?).ok_or(MarketReadError::Incomplete("a list"))?));
            }
        }
    }

    /// Returns the number of positions, and up to [`PAGE_SIZE`] of them from `offset`.
    async fn get_portfolio_page(&self, account: Address, offset: u64) -> Result<(u64, Portfolio), MarketReadError> {
        let (mut next_offset, end, mut positions) = (offset, offset.saturating_add(PAGE_SIZE), Vec::new());
        let mut unread_count = 0;
        loop {
            let encode =
                |count| Lens::portfolioCall { account, offset: U256::from(next_offset), maxCount: count }.abi_encode();
            let (count, data) = match self.call_page(end - next_offset, &encode).await {
                Err(MarketReadError::Rpc(error)) if is_page_error(&error) && unread_count < MAX_SKIPPED_MARKETS => {
                    unread_count += 1;
                    (1, self.call_page(0, &encode).await?.1)
                }
                result => result?,
            };
            let (total, mut page) = (self.decoder.decode_portfolio)(&data, account)?;
            positions.append(&mut page.positions);
            next_offset += count;
            if next_offset >= total.min(end) {
                return Ok((total, Portfolio { positions, unread_count, ..page }));
            }
        }
    }
}
