//! The calls that create, trade in and claim from a market.

use alloy_primitives::{Address, U256};
use alloy_sol_types::SolCall;
use construe_protocol::abi::Market;
use construe_protocol::framework::Framework;
use construe_protocol::market::amm::{Funding, Trade};
use construe_protocol::market::book::LimitQuote;
use construe_protocol::market::credit::CreditOffer;
use construe_protocol::market::spec::ValidatedMarketSpec;
use construe_protocol::market::{Holding, LiquidityBounds, Order, Side};

use super::{CallBuilder, ContractCall, PaymentKind, get_limit_payment_kind};
use crate::contracts::frameworks::build_register_call;

impl CallBuilder {
    /// Registers `framework` under its CID.
    pub fn register_framework(&self, framework: &Framework) -> ContractCall {
        self.encode_call(self.contracts.registry, &build_register_call(framework))
    }

    /// Creates a market and pays its liquidity, bond and bounty.
    pub fn create_market(&self, spec: &ValidatedMarketSpec) -> ContractCall {
        self.encode_call(self.contracts.market, &spec.to_create_call())
            .with_units(PaymentKind::MarketCreation, spec.get_total_cost())
    }

    /// Buys or sells as `order` says, until `deadline`. A buy spends the credit in `holding` first.
    pub fn place_order(
        &self,
        market_id: u64,
        order: &Order,
        holding: &Holding,
        slippage_bps: u16,
        deadline: u64,
    ) -> ContractCall {
        let (id, outcome, deadline) = (U256::from(market_id), order.outcome as u8, U256::from(deadline));
        let minimum = U256::from(order.get_minimum_received(slippage_bps));
        let (market, Trade { amount, shares, .. }) = (self.contracts.market, &order.trade);
        let cash = if order.side == Side::Buy { holding.split_payment(*amount).cash } else { 0 };
        let (amount, shares) = (U256::from(*amount), U256::from(*shares));
        match (order.side, order.is_no) {
            (Side::Buy, false) => self
                .encode_call(market, &Market::buyCall::new((id, outcome, amount, minimum, deadline)))
                .with_units(PaymentKind::Deposit, cash),
            (Side::Buy, true) => self
                .encode_call(market, &Market::buyNoCall::new((id, outcome, amount, minimum, deadline)))
                .with_units(PaymentKind::Deposit, cash),
            (Side::Sell, false) => {
                self.encode_call(market, &Market::sellCall::new((id, outcome, shares, minimum, deadline)))
            }
            (Side::Sell, true) => {
                self.encode_call(market, &Market::sellNoCall::new((id, outcome, shares, minimum, deadline)))
            }
        }
    }

    /// Places the quoted limit order, until `deadline`. The contract takes only what the order turns out to need.
    pub fn place_limit_order(&self, market_id: u64, quote: &LimitQuote, deadline: u64) -> ContractCall {
        let call = Market::placeOrderCall {
            marketId: U256::from(market_id),
            order: (&quote.order).into(),
            deadline: U256::from(deadline),
        };
        let call = self.encode_call(self.contracts.market, &call);
        if quote.order.side == Side::Buy {
            call.with_units(get_limit_payment_kind(quote), quote.max_cash)
        } else {
            call
        }
    }

    /// Closes the sender's orders. With `keep_funds`, their collateral stays in the market for later orders.
    pub fn cancel_orders(&self, market_id: u64, order_ids: &[u32], keep_funds: bool) -> ContractCall {
        let call = Market::cancelOrdersCall {
            marketId: U256::from(market_id),
            orderIds: order_ids.to_vec(),
            keepFunds: keep_funds,
        };
        self.encode_call(self.contracts.market, &call)
    }

    /// Collects the sender's fills, and closes its filled and expired orders. `keep_funds` is as in [`Self::cancel_orders`].
    pub fn collect_fills(&self, market_id: u64, keep_funds: bool) -> ContractCall {
        let call = Market::collectFillsCall { marketId: U256::from(market_id), keepFunds: keep_funds };
        self.encode_call(self.contracts.market, &call)
    }

    /// Turns `amount` of collateral into complete sets. It spends the credit in `holding` first.
    pub fn split(&self, market_id: u64, amount: u128, holding: &Holding) -> ContractCall {
        let call = Market::splitCall { marketId: U256::from(market_id), amount: U256::from(amount) };
        self.encode_call(self.contracts.market, &call)
            .with_units(PaymentKind::Deposit, holding.split_payment(amount).cash)
    }

    /// Turns `amount` complete sets into cash or credit.
    pub fn merge(&self, market_id: u64, amount: u128) -> ContractCall {
        self.encode_call(
            self.contracts.market,
            &Market::mergeCall { marketId: U256::from(market_id), amount: U256::from(amount) },
        )
    }

    /// Offers `amount` of the sender's credit at `price_bps`, replacing any earlier offer.
    pub fn offer_credit(&self, market_id: u64, amount: u128, price_bps: u16) -> ContractCall {
        let call = Market::offerCreditCall {
            marketId: U256::from(market_id),
            amount: U256::from(amount),
            priceBps: price_bps,
        };
        self.encode_call(self.contracts.market, &call)
    }

    /// Takes back the unsold part of the sender's credit offer.
    pub fn cancel_credit_offer(&self, market_id: u64) -> ContractCall {
        self.encode_call(self.contracts.market, &Market::cancelCreditOfferCall { marketId: U256::from(market_id) })
    }

    /// Buys `amount` of the credit in `offer`, at its price or less, until `deadline`.
    pub fn buy_credit(&self, market_id: u64, offer: &CreditOffer, amount: u128, deadline: u64) -> ContractCall {
        let call = Market::buyCreditCall {
            marketId: U256::from(market_id),
            seller: offer.seller,
            amount: U256::from(amount),
            maxPriceBps: offer.price_bps,
            deadline: U256::from(deadline),
        };
        self.encode_call(self.contracts.market, &call).with_units(PaymentKind::CreditPurchase, offer.get_cost(amount))
    }

    /// Adds the quoted `funding` to a pool, until `deadline`. It spends the credit in `holding` first.
    pub fn add_liquidity(&self, market_id: u64, funding: &Funding, holding: &Holding, deadline: u64) -> ContractCall {
        let bounds = LiquidityBounds::for_addition(funding);
        let call = Market::addLiquidityCall {
            marketId: U256::from(market_id),
            amount: U256::from(funding.amount),
            minLiquidity: U256::from(bounds.min_liquidity),
            minShares: bounds.min_shares.into_iter().map(U256::from).collect(),
            deadline: U256::from(deadline),
        };
        let cash = holding.split_payment(funding.amount).cash;
        self.encode_call(self.contracts.market, &call).with_units(PaymentKind::Deposit, cash)
    }

    /// Removes the quoted `funding` from a pool, until `deadline`.
    pub fn remove_liquidity(&self, market_id: u64, funding: &Funding, deadline: u64) -> ContractCall {
        let call = Market::removeLiquidityCall {
            marketId: U256::from(market_id),
            liquidity: U256::from(funding.liquidity),
            minShares: LiquidityBounds::for_removal(funding).min_shares.into_iter().map(U256::from).collect(),
            deadline: U256::from(deadline),
        };
        self.encode_call(self.contracts.market, &call)
    }

    /// Pays `account` what these markets owe it. Anyone may send it.
    pub fn claim_payouts(&self, account: Address, market_ids: impl IntoIterator<Item = u64>) -> ContractCall {
        let call = Market::claimCall { account, marketIds: market_ids.into_iter().map(U256::from).collect() };
        self.encode_call(self.contracts.market, &call)
    }

    /// Pays `recipient` what these markets owe the sender.
    pub fn claim_payouts_to(&self, recipient: Address, market_ids: impl IntoIterator<Item = u64>) -> ContractCall {
        let call = Market::claimToCall { recipient, marketIds: market_ids.into_iter().map(U256::from).collect() };
        self.encode_call(self.contracts.market, &call)
    }
}
