//! An account's trades, from logs, and the average entry price that they give.

use alloy_primitives::{Address, B256, U256};
use alloy_sol_types::SolEvent;

use super::amm::mul_div_down;
use super::{Asset, Side};
use crate::abi::Market::{Bought, BoughtNo, OrderFilled, Sold, SoldNo};

/// The first topics of the logs that record a trade. The second topic is the market's id, and the third the account.
pub const TRADE_TOPICS: [B256; 5] = [
    Bought::SIGNATURE_HASH,
    Sold::SIGNATURE_HASH,
    BoughtNo::SIGNATURE_HASH,
    SoldNo::SIGNATURE_HASH,
    OrderFilled::SIGNATURE_HASH,
];

/// One account's side of a trade.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TradeRecord {
    /// The market's id.
    pub market_id: u64,
    /// The trader.
    pub account: Address,
    /// What was traded. In a binary market this is Yes on either outcome.
    pub asset: Asset,
    /// Whether it was bought or sold.
    pub side: Side,
    /// The collateral paid or received, with any fee counted.
    pub amount: u128,
    /// The shares traded.
    pub shares: u128,
    /// Whether a resting order was filled. Such a trade is logged when it is collected.
    pub is_maker: bool,
}

impl TradeRecord {
    /// Decodes a log of `Market`. `None` if it records no trade.
    pub fn decode(topics: &[B256], data: &[u8]) -> Option<Self> {
        let &[signature, market_id, account] = topics else { return None };
        let kind = TRADE_TOPICS.iter().position(|topic| *topic == signature)?;
        let is_maker = signature == OrderFilled::SIGNATURE_HASH;
        let (outcome, is_no, is_sell, amount, shares) = if is_maker {
            let (_, outcome, is_no, is_sell, amount, shares) = OrderFilled::abi_decode_data(data).ok()?;
            (outcome, is_no, is_sell, amount, shares)
        } else {
            // The taker's four events have the same fields.
            let (outcome, amount, shares) = Bought::abi_decode_data(data).ok()?;
            (outcome, kind >= 2, kind % 2 == 1, amount, shares)
        };
        Some(Self {
            market_id: U256::from_be_bytes(market_id.0).saturating_to(),
            account: Address::from_word(account),
            asset: Asset { outcome: outcome.into(), is_no },
            side: if is_sell { Side::Sell } else { Side::Buy },
            amount: amount.saturating_to(),
            shares: shares.saturating_to(),
            is_maker,
        })
    }
}

/// The bought shares of one asset that have not been sold, and their cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    /// The shares.
    pub shares: u128,
    /// Their cost, fees included.
    pub cost: u128,
}

impl Entry {
    /// The average price of a share.
    pub fn get_price(&self) -> f64 {
        self.cost as f64 / self.shares as f64
    }
}

/// Computes the average cost of `asset` from one account's `records` in one market, oldest first. A sale leaves the
/// average unchanged. `None` if no bought shares remain.
pub fn compute_average_entry<'a>(records: impl IntoIterator<Item = &'a TradeRecord>, asset: Asset) -> Option<Entry> {
    let trades = records.into_iter().filter(|record| record.asset == asset);
    let entry = trades.fold(Entry::default(), |Entry { shares, cost }, trade| match trade.side {
        Side::Buy => Entry { shares: shares.saturating_add(trade.shares), cost: cost.saturating_add(trade.amount) },
        Side::Sell => {
            let remaining = shares.saturating_sub(trade.shares);
            Entry { shares: remaining, cost: mul_div_down(cost, remaining, shares) }
        }
    });
    (entry.shares > 0).then_some(entry)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode_event(event: &impl SolEvent) -> TradeRecord {
        let log = event.encode_log_data();
        TradeRecord::decode(log.topics(), &log.data).unwrap()
    }

    #[test]
    fn the_average_entry_follows_buys_and_fills_and_ignores_the_price_of_sales() {
        let (id, trader, units) = (U256::from(7), Address::repeat_byte(1), U256::from::<u64>);
        let records = [
            decode_event(&Bought { marketId: id, trader, outcome: 1, amount: units(50), shares: units(100) }),
            decode_event(&BoughtNo { marketId: id, trader, outcome: 1, amount: units(9), shares: units(10) }),
            decode_event(&Sold { marketId: id, trader, outcome: 1, amount: units(45), shares: units(50) }),
            decode_event(&OrderFilled {
                marketId: id,
                maker: trader,
                orderId: 1,
                outcome: 1,
                isNo: false,
                isSell: false,
                amount: units(35),
                shares: units(50),
            }),
            decode_event(&SoldNo { marketId: id, trader, outcome: 1, amount: units(1), shares: units(10) }),
        ];
        assert_eq!((records[3].market_id, records[3].account, records[3].is_maker), (7, trader, true));
        assert_eq!(
            compute_average_entry(&records, Asset::yes(1)).map(|entry| (entry.shares, entry.get_price())),
            Some((100, 0.6))
        );
        assert_eq!(compute_average_entry(&records[..2], Asset::no(1)), Some(Entry { shares: 10, cost: 9 }));
        assert_eq!(compute_average_entry(&records, Asset::no(1)), None);
        assert_eq!(TradeRecord::decode(&[B256::ZERO; 3], &[0; 96]), None);
    }
}
