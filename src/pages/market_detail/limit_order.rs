//! A limit order's quote, display rows and contract call.

use alloy_primitives::U256;
use construe_client::contracts::transactions::get_limit_payment_kind;
use construe_protocol::market::book::{
    LimitOrder, LimitQuote, MAX_LEVELS, OrderError, OrderLimits, Router, floor_to_lot, format_price,
};
use construe_protocol::market::{Holding, Side};

use super::amount_input::InputError;
use super::order::{check_shares, get_fee_row, get_refund_row, get_result_rows};
use crate::state::chain::get_chain;
use crate::state::format::{self, format_collateral, format_cost, format_units};
use crate::state::market::MarketState;
use crate::wallet::{Action, format_payment, get_call_builder};

/// Why an order cannot be placed, by the field that must change.
pub enum Rejection {
    Expiry(String),
    Crossing(String),
    Size(InputError),
}

/// Rounds the shares down to a whole lot. Without an account, a buy of any size can be quoted.
pub fn quote_order(state: &MarketState, router: &Router, order: LimitOrder) -> Result<LimitQuote, Rejection> {
    if order.side == Side::Sell {
        check_shares(state, order.asset, order.shares).map_err(Rejection::Size)?;
    }
    let limits = OrderLimits {
        min_liquidity: state.snapshot.min_liquidity,
        decimals: get_chain().deployment.collateral.decimals,
        wallet_balance: if state.is_connected() { state.balances.collateral } else { u128::MAX },
        market_balance: state.orders.maker.balance,
    };
    let order = LimitOrder { shares: floor_to_lot(order.shares), ..order };
    router.quote_limit_order(&order, &state.holding, &limits).map_err(|error| match error {
        OrderError::InvalidExpiry => Rejection::Expiry("This time has passed. Choose another.".to_owned()),
        OrderError::WouldCross => Rejection::Crossing(error.to_string()),
        _ => Rejection::Size(InputError::from_rule(&error)),
    })
}

/// What is paid or given, and what the order brings once it has filled completely.
pub fn get_payout_rows(quote: &LimitQuote, state: &MarketState) -> Vec<(String, String)> {
    let (shares, total) = (quote.get_total_shares(), quote.get_total_amount());
    if quote.order.side == Side::Sell {
        return vec![
            ("Sell".to_owned(), format!("{} shares", format_units(shares))),
            ("Proceeds once filled".to_owned(), format_collateral(total)),
        ];
    }
    let (from_balance, paid) = quote.split_payment(&state.holding, state.orders.maker.balance);
    let mut rows = vec![format_payment(get_limit_payment_kind(quote), U256::from(quote.max_cash))];
    let sources = [
        ("Expected cost", if paid.cash < quote.max_cash { paid.cash } else { 0 }),
        ("From your balance here", from_balance),
        ("From your credit", paid.credit),
    ];
    rows.extend(
        sources
            .into_iter()
            .filter(|(_, amount)| *amount > 0)
            .map(|(label, amount)| (label.to_owned(), format_cost(amount))),
    );
    let results = get_result_rows(&state.market, quote.order.asset, shares, total);
    let condition = if quote.resting_shares > 0 { "If filled and" } else { "If" };
    rows.extend(results.map(|(result, payout)| (result.replacen("If", condition, 1), payout)));
    let (condition, refund) = get_refund_row(paid.cash);
    rows.push((
        condition,
        if paid.cash < quote.max_cash || from_balance > 0 { "your payment back".to_owned() } else { refund },
    ));
    rows
}

/// The part that fills at once, and the part that rests in the book.
pub fn get_detail_rows(quote: &LimitQuote, state: &MarketState) -> Vec<(String, String)> {
    let mut rows = Vec::new();
    if let Some(fill) = &quote.fill {
        let price = format::format_average_price(fill.amount, fill.shares);
        rows.push(("Fills now".to_owned(), format!("{} shares at {price}", format_units(fill.shares))));
        rows.push(get_fee_row(&state.market, fill.fee));
    }
    if quote.resting_shares > 0 {
        let (shares, price) = (format_units(quote.resting_shares), format_price(quote.order.price));
        rows.push(("Open order".to_owned(), format!("{shares} shares at {price}, no fee")));
    }
    let dropped_shares = quote.order.shares - quote.get_total_shares();
    rows.extend((dropped_shares > 0).then(|| {
        (
            "Not placed".to_owned(),
            format!("{} shares, as one order takes {MAX_LEVELS} levels at most", format_units(dropped_shares)),
        )
    }));
    rows
}

/// The notice for a sale whose proceeds would exceed the deposit.
pub fn get_credit_note(quote: &LimitQuote, holding: &Holding) -> Option<String> {
    let credit = holding.split_proceeds(quote.get_total_amount()).credit;
    (quote.order.side == Side::Sell && credit > 0).then(|| {
        format!(
            "Of the proceeds, {} would stay as credit: spend it in this market or collect it with the result. \
             It is cancelled if the market is unresolvable.",
            format_collateral(credit)
        )
    })
}

pub fn create_action(quote: &LimitQuote, state: &MarketState) -> Action {
    let (market, order) = (&state.market, &quote.order);
    let verb = if order.side == Side::Buy { "Buy" } else { "Sell" };
    let title = format!("{verb} {} at {}", market.format_asset(order.asset), format_price(order.price));
    let call = get_call_builder().place_limit_order(market.id, quote, get_chain().get_trade_deadline());
    let expiry = format::format_datetime(order.expires_at.unwrap_or(market.pool.closes_at).into());
    let action = Action::from_call(title, call)
        .with_displayed_market(market)
        .with_rows(get_payout_rows(quote, state))
        .with_rows(get_detail_rows(quote, state))
        .with_rows(Vec::from_iter((quote.resting_shares > 0).then(|| ("Expires".to_owned(), expiry))));
    get_credit_note(quote, &state.holding).into_iter().fold(action, Action::with_note)
}
