//! The replies of `Lens`, and their decoders for the current protocol.

use alloy_primitives::Address;
use alloy_sol_types::SolCall;

use super::spec::DeploymentLimits;
use super::{Holding, JournalEntry, Market, MarketError};
use crate::abi::Lens;
use crate::deployment::Deployment;

type Decoded<T> = Result<T, MarketError>;
type AccountDecoder<T> = fn(&[u8], Address) -> Decoded<T>;

/// Decodes the return data of each function of one protocol's `Lens`. An `Address` is the account that was read.
#[derive(Debug)]
pub struct LensDecoder {
    /// For `snapshot`.
    pub decode_snapshot: fn(&[u8]) -> Decoded<ChainSnapshot>,
    /// For `balances`.
    pub decode_balances: fn(&[u8]) -> Decoded<Balances>,
    /// For `markets`.
    pub decode_list: fn(&[u8]) -> Decoded<MarketList>,
    /// For `market`, which returns only the first page of the journal.
    pub decode_page: AccountDecoder<MarketPage>,
    /// For `journal`.
    pub decode_journal: fn(&[u8]) -> Decoded<Vec<JournalEntry>>,
    /// For `portfolio`. Also returns the number of positions on all pages.
    pub decode_portfolio: AccountDecoder<(u64, Portfolio)>,
}

/// Builds the [`LensDecoder`] of the bindings in module `$lens`. `$to_market` converts their `MarketView` and
/// `$to_holding` their `Holding`.
macro_rules! build_lens_decoder {
    ($lens:ident, $to_market:path, $to_holding:expr) => {{
        use $crate::market::lens::{LensDecoder, MarketList, MarketPage, Portfolio, convert_all, decode_returns};
        LensDecoder {
            decode_snapshot: |data| decode_returns::<$lens::snapshotCall>(data).map(Into::into),
            decode_balances: |data| decode_returns::<$lens::balancesCall>(data).map(Into::into),
            decode_list: |data| {
                let reply = decode_returns::<$lens::marketsCall>(data)?;
                let markets = reply.items.into_iter().map(|view| $to_market(view, &reply.state));
                Ok(MarketList { markets: markets.collect::<Result<_, _>>()?, snapshot: reply.state.into() })
            },
            decode_page: |data, account| {
                let reply = decode_returns::<$lens::marketCall>(data)?;
                Ok(MarketPage {
                    holding: $to_holding(account, reply.holding, &reply.marketView, &reply.state),
                    market: $to_market(reply.marketView, &reply.state)?,
                    snapshot: reply.state.into(),
                    journal: convert_all(reply.entries)?,
                    balances: reply.accountBalances.into(),
                })
            },
            decode_journal: |data| convert_all(decode_returns::<$lens::journalCall>(data)?),
            decode_portfolio: |data, account| {
                let reply = decode_returns::<$lens::portfolioCall>(data)?;
                let positions = std::iter::zip(reply.items, reply.holding).map(|(view, holding)| {
                    let holding = $to_holding(account, holding, &view, &reply.state);
                    $to_market(view, &reply.state).map(|market| (market, holding))
                });
                let positions = positions.collect::<Result<_, _>>()?;
                let (snapshot, balances) = (reply.state.into(), reply.accountBalances.into());
                Ok((reply.total.saturating_to(), Portfolio { snapshot, positions, balances, unread_count: 0 }))
            },
        }
    }};
}
pub(crate) use build_lens_decoder;

/// The decoder of the current protocol.
pub static CURRENT_LENS_DECODER: LensDecoder =
    build_lens_decoder!(Lens, Market::from_lens, |account, holding, _, _| Holding::new(account, holding));

/// Deployment-wide values at the block that was read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ChainSnapshot {
    /// The block number.
    pub block_number: u64,
    /// The block time, in Unix seconds.
    pub timestamp: u64,
    /// The number of markets created.
    pub market_count: u64,
    /// The minimum initial liquidity of a market, in collateral.
    pub min_liquidity: u128,
    /// What a creator prepays for the starters of its rounds, in collateral.
    pub bounty: u128,
    /// The fee to start a round, in the native coin.
    pub investigation_fee: u128,
    /// Whether the back end can run a model. While it cannot, buys are refused.
    pub is_model_available: bool,
}

impl ChainSnapshot {
    /// What a new market is checked against. `models` are those that an operator's oracle lists now.
    pub fn to_deployment_limits<'a>(&self, deployment: &Deployment, models: &'a [String]) -> DeploymentLimits<'a> {
        let Self { min_liquidity, bounty, timestamp: now, .. } = *self;
        DeploymentLimits {
            backend: deployment.backend,
            models,
            decimals: deployment.collateral.decimals,
            min_liquidity,
            bounty,
            now,
        }
    }
}

/// One account's balances, in base units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Balances {
    /// The native coin balance.
    pub native: u128,
    /// The collateral balance.
    pub collateral: u128,
    /// The collateral allowance for `Market`. Unlimited for the native coin.
    pub allowance: u128,
}

/// A list of markets.
#[derive(Clone, Debug, PartialEq)]
pub struct MarketList {
    /// Deployment-wide values.
    pub snapshot: ChainSnapshot,
    /// The markets, newest first, each with a shortened price history.
    pub markets: Vec<Market>,
}

/// One market in full, with one account's position.
#[derive(Clone, Debug, PartialEq)]
pub struct MarketPage {
    /// Deployment-wide values.
    pub snapshot: ChainSnapshot,
    /// The market, with its whole price history.
    pub market: Market,
    /// The journal, oldest first.
    pub journal: Vec<JournalEntry>,
    /// The account's position.
    pub holding: Holding,
    /// The account's balances.
    pub balances: Balances,
}

/// One account's positions in all markets.
#[derive(Clone, Debug, PartialEq)]
pub struct Portfolio {
    /// The number of positions that the node could not return, and that `positions` lacks.
    pub unread_count: u64,
    /// Deployment-wide values.
    pub snapshot: ChainSnapshot,
    /// The positions, oldest first. Each market has only its latest history point.
    pub positions: Vec<(Market, Holding)>,
    /// The account's balances.
    pub balances: Balances,
}

impl From<Lens::Snapshot> for ChainSnapshot {
    fn from(state: Lens::Snapshot) -> Self {
        Self {
            block_number: state.blockNumber,
            timestamp: state.timestamp,
            market_count: state.marketCount,
            min_liquidity: state.minLiquidity.saturating_to(),
            bounty: state.bounty.saturating_to(),
            investigation_fee: state.investigationFee.saturating_to(),
            is_model_available: state.isModelAvailable,
        }
    }
}

impl From<Lens::Balances> for Balances {
    fn from(funds: Lens::Balances) -> Self {
        Self {
            native: funds.native.saturating_to(),
            collateral: funds.collateral.saturating_to(),
            allowance: funds.allowance.saturating_to(),
        }
    }
}

pub(crate) fn decode_returns<C: SolCall>(data: &[u8]) -> Decoded<C::Return> {
    C::abi_decode_returns(data)
        .map_err(|cause| MarketError::Undecodable { call: C::SIGNATURE, cause: cause.to_string() })
}

pub(crate) fn convert_all<T: TryInto<U, Error = MarketError>, U>(items: Vec<T>) -> Decoded<Vec<U>> {
    items.into_iter().map(T::try_into).collect()
}
