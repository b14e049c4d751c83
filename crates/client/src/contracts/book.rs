//! Reads order books, makers' orders and credit offers from `Market`.

use alloy_primitives::{Address, U256};
use alloy_sol_types::{SolCall, SolValue};
use construe_protocol::abi::{Lens, Market};
use construe_protocol::deployment::Deployment;
use construe_protocol::market::book::{Book, MakerState};
use construe_protocol::market::credit::CreditOffer;
use construe_protocol::market::{Holding, MarketError};
use construe_protocol::version::Protocol;

use crate::contracts::markets::MarketReadError;
use crate::rpc::{Block, Call, Log, Reply, Rpc, decode_call_result, parse_return_data};

/// The number of credit offers in one call, which stays well below a node's gas cap.
const OFFER_PAGE_SIZE: usize = 1_000;
/// Bounds the requests that a dishonest node can cause.
const MAX_OFFERS: usize = 50 * OFFER_PAGE_SIZE;

/// A read-only client of a deployment's order books.
///
/// Protocol 1 has none, so there every read returns an empty value and sends no request. To quote against a
/// [`MarketPage`](construe_protocol::market::MarketPage), read at the block number of its snapshot.
#[derive(Clone)]
pub struct BookClient {
    rpc: Rpc,
    market: Address,
    protocol: Protocol,
}

impl BookClient {
    /// Creates a client that reads the `Market` of `deployment`.
    pub fn new(rpc: Rpc, deployment: &Deployment) -> Self {
        Self { rpc, market: deployment.contracts.market, protocol: deployment.protocol }
    }

    /// Whether the deployment has order books.
    pub fn is_supported(&self) -> bool {
        self.protocol != Protocol::V1
    }

    /// Builds the request of [`Self::get_book`], for a batch. [`decode_book`] decodes its reply.
    pub fn build_book_call(&self, market_id: u64, outcome: usize, block: Block) -> Call {
        let call =
            Market::getBookCall { marketId: U256::from(market_id), outcome: outcome.try_into().unwrap_or(u8::MAX) };
        Call::eth_call(self.market, &call, block)
    }

    /// Builds the request of [`Self::get_maker_state`], for a batch. [`decode_maker_state`] decodes its reply.
    pub fn build_maker_call(&self, market_id: u64, account: Address, block: Block) -> Call {
        Call::eth_call(self.market, &Market::getOrdersCall { marketId: U256::from(market_id), account }, block)
    }

    /// Fetches the book of Yes on `outcome`.
    pub async fn get_book(&self, market_id: u64, outcome: usize, block: Block) -> Result<Book, MarketReadError> {
        Ok(self.read_batch(&[self.build_book_call(market_id, outcome, block)], decode_book).await?.remove(0))
    }

    /// Fetches the book of each outcome, in one batch.
    pub async fn get_books(
        &self,
        market_id: u64,
        outcome_count: usize,
        block: Block,
    ) -> Result<Vec<Book>, MarketReadError> {
        let calls: Vec<_> = (0..outcome_count).map(|outcome| self.build_book_call(market_id, outcome, block)).collect();
        self.read_batch(&calls, decode_book).await
    }

    /// Fetches the orders of `account` in one market.
    pub async fn get_maker_state(
        &self,
        market_id: u64,
        account: Address,
        block: Block,
    ) -> Result<MakerState, MarketReadError> {
        Ok(self.read_batch(&[self.build_maker_call(market_id, account, block)], decode_maker_state).await?.remove(0))
    }

    /// Fetches the latest orders of `account` in each of `market_ids`, in one batch.
    pub async fn get_maker_states(
        &self,
        market_ids: &[u64],
        account: Address,
    ) -> Result<Vec<MakerState>, MarketReadError> {
        let calls: Vec<_> = market_ids.iter().map(|&id| self.build_maker_call(id, account, Block::Latest)).collect();
        self.read_batch(&calls, decode_maker_state).await
    }

    /// Fetches a market's credit offers, cheapest first.
    pub async fn get_credit_offers(&self, market_id: u64, block: Block) -> Result<Vec<CreditOffer>, MarketReadError> {
        let mut offers = Vec::<CreditOffer>::new();
        for offset in (0..MAX_OFFERS).step_by(OFFER_PAGE_SIZE).filter(|_| self.is_supported()) {
            let call = Market::getCreditOffersCall {
                marketId: U256::from(market_id),
                offset: U256::from(offset),
                maxCount: U256::from(OFFER_PAGE_SIZE),
            };
            let page = self.rpc.call_at(self.market, &call, block).await?;
            for offer in page.offers.into_iter().map(CreditOffer::from) {
                // An insertion links no sorting code into the site.
                offers.insert(offers.partition_point(|other| other.price_bps <= offer.price_bps), offer);
            }
            if page.total <= U256::from(offset + OFFER_PAGE_SIZE) {
                break;
            }
        }
        Ok(offers)
    }

    /// Fetches the latest holding of each of `accounts` in one market, in one batch.
    pub async fn get_holdings(&self, market_id: u64, accounts: &[Address]) -> Result<Vec<Holding>, MarketReadError> {
        let build_call = |&account: &Address| {
            Call::eth_call(
                self.market,
                &Market::holdingCall { marketId: U256::from(market_id), account },
                Block::Latest,
            )
        };
        let calls: Vec<_> = accounts.iter().map(build_call).collect();
        let holdings = self.read_batch(&calls, decode_holding).await?.into_iter().zip(accounts);
        Ok(holdings.map(|(holding, &account)| Holding { account, ..holding }).collect())
    }

    async fn read_batch<T: Default>(
        &self,
        calls: &[Call],
        decode: fn(Reply) -> Result<T, MarketReadError>,
    ) -> Result<Vec<T>, MarketReadError> {
        if !self.is_supported() || calls.is_empty() {
            return Ok(calls.iter().map(|_| T::default()).collect());
        }
        self.rpc.send_batch(calls).await?.into_iter().map(decode).collect()
    }
}

/// Decodes the reply to [`BookClient::build_book_call`].
pub fn decode_book(reply: Reply) -> Result<Book, MarketReadError> {
    Ok(decode_call_result::<Market::getBookCall>(reply)?.try_into()?)
}

/// Decodes the reply to [`BookClient::build_maker_call`].
pub fn decode_maker_state(reply: Reply) -> Result<MakerState, MarketReadError> {
    Ok(decode_call_result::<Market::getOrdersCall>(reply)?.into())
}

/// Decodes `Market.holding` into the Lens's copy of the struct, which has a conversion. The account is left zero.
fn decode_holding(reply: Reply) -> Result<Holding, MarketReadError> {
    let call = Market::holdingCall::SIGNATURE;
    let holding = Lens::Holding::abi_decode(&parse_return_data(call, reply)?)
        .map_err(|cause| MarketError::Undecodable { call, cause: cause.to_string() })?;
    Ok(Holding::new(Address::ZERO, holding))
}

/// Returns the id of the order that a transaction with these `logs` placed. `None` if no part of it rests.
pub fn find_placed_order_id(logs: &[Log]) -> Option<u32> {
    logs.iter().find_map(Log::decode::<Market::OrderPlaced>).map(|event| event.orderId)
}
