//! Reads everything that one account holds on one deployment.

use alloy_primitives::{Address, U256};
use construe_protocol::abi::RoundClerk::getSettlementCall;
use construe_protocol::deployment::Deployment;
use construe_protocol::market::{MAX_CLAIMS_PER_TRANSACTION, Market, MarketStage, Position, PositionTotals};

use crate::contracts::court::{CourtClient, CourtReadError};
use crate::contracts::markets::{MarketClient, MarketReadError, Portfolio};
use crate::rpc::{Block, Call, Rpc, RpcError, decode_call_result};

/// Why an [`AccountStatement`] could not be read.
#[derive(Clone, Debug, thiserror::Error)]
pub enum StatementError {
    /// The RPC host serves another chain, where the same addresses may hold other contracts.
    #[error("the RPC host is on chain {actual}, not chain {expected}")]
    WrongChain {
        /// The deployment's chain id.
        expected: u64,
        /// The host's chain id.
        actual: u64,
    },
    /// The chain id could not be read.
    #[error(transparent)]
    Rpc(#[from] RpcError),
    /// The node could not return this many positions.
    #[error("the node could not return {0} of the positions; try another RPC host")]
    Incomplete(u64),
    /// The positions could not be read.
    #[error(transparent)]
    Markets(#[from] MarketReadError),
    /// The court's balance could not be read.
    #[error(transparent)]
    Court(#[from] CourtReadError),
}

/// An account's positions and balances on one deployment, as its RPC host reports them. They are not audited.
#[derive(Clone, Debug, PartialEq)]
pub struct AccountStatement {
    /// The collateral in the wallet.
    pub wallet_balance: u128,
    /// The collateral that the court owes.
    pub court_balance: u128,
    /// Newest market first.
    pub positions: Vec<Position>,
    /// See [`Portfolio::unread_count`].
    pub unread_count: u64,
}

impl AccountStatement {
    /// Values each holding in `portfolio` at the time of its snapshot.
    pub fn new(portfolio: Portfolio, court_balance: u128) -> Self {
        let Portfolio { snapshot, positions, balances, unread_count } = portfolio;
        let evaluate = |(market, holding)| Position::new(market, holding, snapshot.timestamp, snapshot.bounty);
        let positions = positions.into_iter().rev().map(evaluate).collect();
        Self { wallet_balance: balances.collateral, court_balance, positions, unread_count }
    }

    /// Reads the statement of `account` through the RPC hosts of `deployment`.
    pub async fn fetch(deployment: &Deployment, account: Address) -> Result<Self, StatementError> {
        let rpc = Rpc::new(&deployment.rpcs);
        let markets = MarketClient::new(rpc.clone(), deployment.contracts.lens, deployment.protocol);
        let court = CourtClient::new(rpc.clone(), deployment.contracts.court_lens, deployment.protocol);
        let (chain_id, portfolio, desk) =
            futures::join!(rpc.get_chain_id(), markets.get_portfolio(account), court.get_summary(Some(account)));
        let (actual, expected) = (chain_id?, deployment.chain_id);
        if actual != expected {
            return Err(StatementError::WrongChain { expected, actual });
        }
        let mut portfolio = portfolio?;
        let market_ids = find_award_markets(&rpc, &markets, deployment, account).await?;
        add_award_positions(&markets, &mut portfolio, &market_ids, account).await?;
        Ok(Self::new(portfolio, desk?.owed))
    }

    /// Fails if the statement lacks a position.
    pub fn require_complete(&self) -> Result<(), StatementError> {
        if self.unread_count == 0 { Ok(()) } else { Err(StatementError::Incomplete(self.unread_count)) }
    }

    /// The sums over the positions, with the court's balance counted as claimable.
    pub fn get_totals(&self) -> PositionTotals {
        PositionTotals::new(&self.positions, self.court_balance)
    }
}

/// Returns the decided markets that will pay `account` a reward or a bond when they are finalized, at most
/// [`MAX_CLAIMS_PER_TRANSACTION`] of them. It reads every market, because until finalization the contract lists none
/// under an account that only won a dispute or, in protocol 1, started a resolution.
pub async fn find_award_markets(
    rpc: &Rpc,
    markets: &MarketClient,
    deployment: &Deployment,
    account: Address,
) -> Result<Vec<u64>, MarketReadError> {
    let (list, _) = markets.list_readable_markets().await?;
    let round_clerk = deployment.contracts.round_clerk;
    let may_have_award = |market: &&Market| {
        market.get_stage(list.snapshot.timestamp) == MarketStage::Decided
            && (round_clerk.is_none() || market.dispute_status.has_cases())
    };
    let decided_ids: Vec<u64> = list.markets.iter().filter(may_have_award).map(|market| market.id).collect();
    let mut market_ids = Vec::new();
    if let Some(clerk) = round_clerk.filter(|_| !decided_ids.is_empty()) {
        let build_call =
            |&id: &u64| Call::eth_call(clerk, &getSettlementCall { marketId: U256::from(id) }, Block::Latest);
        let replies = rpc.send_batch(&decided_ids.iter().map(build_call).collect::<Vec<_>>()).await?;
        for (id, reply) in decided_ids.into_iter().zip(replies) {
            let awards = match decode_call_result::<getSettlementCall>(reply) {
                // A node that lags has not seen the market decided.
                Err(RpcError::Reverted(_)) => continue,
                settlement => settlement?.awards,
            };
            market_ids.extend(awards.iter().any(|award| award.account == account).then_some(id));
        }
    } else {
        // Protocol 1 reports an award only with the market's whole page.
        for id in decided_ids.into_iter().take(MAX_CLAIMS_PER_TRANSACTION) {
            market_ids.extend((markets.get_market(id, Some(account)).await?.holding.award > 0).then_some(id));
        }
    }
    market_ids.truncate(MAX_CLAIMS_PER_TRANSACTION);
    Ok(market_ids)
}

/// Adds each of `market_ids` that `portfolio` lacks and that has an award for `account`.
pub async fn add_award_positions(
    markets: &MarketClient,
    portfolio: &mut Portfolio,
    market_ids: &[u64],
    account: Address,
) -> Result<(), MarketReadError> {
    for &id in market_ids {
        if portfolio.positions.iter().all(|(market, _)| market.id != id) {
            let page = markets.get_market(id, Some(account)).await?;
            portfolio.positions.extend((page.holding.award > 0).then_some((page.market, page.holding)));
        }
    }
    Ok(())
}
