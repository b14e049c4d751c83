//! A maker's resting orders.

use super::LOT;
use crate::abi::Market;
use crate::market::{Asset, Side};

/// An order that holds escrow or uncollected fills.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpenOrder {
    /// Its id among its maker's orders in the market.
    pub id: u32,
    /// What it trades. In a binary market this is Yes on either outcome.
    pub asset: Asset,
    /// Whether it buys or sells.
    pub side: Side,
    /// In cents.
    pub price: u8,
    /// The unfilled shares.
    pub open_shares: u128,
    /// The filled shares that have not been collected.
    pub filled_shares: u128,
    /// In Unix seconds. `None` if it lasts until the close.
    pub expires_at: Option<u32>,
}

impl OpenOrder {
    /// Whether its expiry has passed at `now`.
    pub fn is_expired(&self, now: u64) -> bool {
        self.expires_at.is_some_and(|time| now >= time.into())
    }

    /// The collateral that the uncollected fills traded for.
    pub fn get_filled_amount(&self) -> u128 {
        self.filled_shares / LOT * u128::from(self.price.min(100))
    }

    /// The collateral behind the unfilled shares. Zero for a sale, which escrows shares.
    pub fn get_escrow(&self) -> u128 {
        if self.side == Side::Buy { self.open_shares / LOT * u128::from(self.price.min(100)) } else { 0 }
    }
}

/// One account's orders in one market.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MakerState {
    /// In the order of their storage slots.
    pub orders: Vec<OpenOrder>,
    /// The collateral left in the market, which the next buy order spends first.
    pub balance: u128,
}

impl MakerState {
    /// Whether `collectFills` would move anything at `now`: fills, an expired order's escrow, or the balance.
    pub fn has_collectable(&self, now: u64) -> bool {
        self.balance > 0 || self.orders.iter().any(|order| order.filled_shares > 0 || order.is_expired(now))
    }
}

impl From<Market::getOrdersReturn> for MakerState {
    fn from(reply: Market::getOrdersReturn) -> Self {
        let convert = |order: &Market::OrderView| OpenOrder {
            id: order.id,
            asset: Asset { outcome: order.outcome.into(), is_no: order.isNo },
            side: if order.isSell { Side::Sell } else { Side::Buy },
            price: order.price,
            open_shares: order.openShares.saturating_to(),
            filled_shares: order.filledShares.saturating_to(),
            expires_at: Some(order.expiresAt).filter(|time| *time != 0),
        };
        Self { orders: reply.orders.iter().map(convert).collect(), balance: reply.balance.saturating_to() }
    }
}
