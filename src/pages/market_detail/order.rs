//! A market order's quote, display rows and contract call.

use alloy_primitives::U256;
use construe_client::contracts::transactions::PaymentKind;
use construe_protocol::market::amm::{self, Trade};
use construe_protocol::market::book::Router;
use construe_protocol::market::{Asset, Holding, Market, Order, Side, get_gas_reserve};

use super::amount_input::InputError;
use super::position::get_result_payout_rows;
use crate::state::chain::get_chain;
use crate::state::format::{self, format_collateral, format_cost, format_units};
use crate::state::market::MarketState;
use crate::wallet::{Action, format_credit_note, format_payment, format_proceeds_rows, get_call_builder};

/// Without an account, any amount can be quoted.
pub fn check_funds(state: &MarketState, amount: u128) -> Result<(), InputError> {
    let available = state.holding.get_max_spend(state.balances.collateral, 0);
    if state.is_connected() && amount > available { Err(InputError::InsufficientBalance(available)) } else { Ok(()) }
}

pub fn check_shares(state: &MarketState, asset: Asset, shares: u128) -> Result<(), InputError> {
    match (state.holding.get_asset_shares(asset), state.holding.get_asset_order_shares(asset)) {
        (held, _) if shares <= held => Ok(()),
        (held, 0) => Err(InputError::InsufficientShares(held)),
        (held, in_orders) => Err(InputError::SharesInOrders { held, in_orders }),
    }
}

/// The amount that the Max button enters.
pub fn get_max_spend(state: &MarketState) -> u128 {
    let collateral = &get_chain().deployment.collateral;
    let base_fee = get_chain().head.get().map_or(0, |head| head.base_fee_per_gas.saturating_to::<u128>());
    let gas_reserve = if collateral.token.is_none() { get_gas_reserve(base_fee) } else { 0 };
    state.holding.get_rounded_max_spend(state.balances.collateral, gas_reserve, collateral.decimals)
}

/// `amount` is collateral for a buy and shares for a sale.
pub fn quote_order(
    state: &MarketState,
    router: &Router,
    side: Side,
    asset: Asset,
    amount: u128,
) -> Result<Order, InputError> {
    Ok(match side {
        Side::Buy => check_funds(state, amount).map(|()| router.quote_buy(asset, amount))??,
        Side::Sell => check_shares(state, asset, amount).map(|()| router.quote_sell(asset, amount))??,
    })
}

/// What is paid, what is received, and what each result then pays.
pub fn get_payout_rows(order: &Order, state: &MarketState) -> Vec<(String, String)> {
    let Trade { amount, shares, .. } = order.trade;
    match order.side {
        Side::Buy => {
            let mut rows = get_payment_rows(&state.holding, amount);
            rows.extend(get_result_rows(&state.market, order.asset(), shares, amount));
            rows.push(get_refund_row(state.holding.split_payment(amount).cash));
            rows
        }
        Side::Sell => get_sale_rows(order, state),
    }
}

/// The parts of a payment of `amount` that come from the wallet and from credit.
pub fn get_payment_rows(holding: &Holding, amount: u128) -> Vec<(String, String)> {
    let paid = holding.split_payment(amount);
    let mut rows = vec![format_payment(PaymentKind::Deposit, U256::from(paid.cash))];
    rows.extend((paid.credit > 0).then(|| ("From your credit".to_owned(), format_cost(paid.credit))));
    rows
}

/// What `shares` of `asset`, bought for `cost`, pay if they win and if they lose.
pub fn get_result_rows(market: &Market, asset: Asset, shares: u128, cost: u128) -> [(String, String); 2] {
    let gain = match shares.checked_sub(cost) {
        Some(profit) => format!("profit\u{a0}{}", format_units(profit)),
        None => format!("loss\u{a0}{}", format_cost(cost - shares)),
    };
    let outcomes = &market.terms.outcomes;
    let others = if market.is_binary() { &outcomes[1 - asset.outcome] } else { "any other outcome" };
    let named = outcomes[asset.outcome].as_str();
    let (winning, losing) = if asset.is_no { (others, named) } else { (named, others) };
    [
        (format!("If {winning}"), format!("receive {} ({gain})", format_units(shares))),
        (format!("If {losing}"), "0".to_owned()),
    ]
}

pub fn get_refund_row(cash: u128) -> (String, String) {
    let refund = if cash == 0 { "0".to_owned() } else { format!("your {} back", format_units(cash)) };
    ("If unresolvable".to_owned(), refund)
}

fn get_sale_rows(order: &Order, state: &MarketState) -> Vec<(String, String)> {
    let market = Market { reserves: order.trade.reserves.clone(), ..state.market.clone() };
    let holding = state.holding.apply_sale(order.asset(), &order.trade);
    let payouts = holding.map(|holding| get_result_payout_rows(&market, &holding));
    let mut rows = format_proceeds_rows(&state.holding, order.trade.amount);
    rows.extend(payouts.into_iter().flatten().map(|(result, payout)| (format!("Later, if {result}"), payout)));
    rows
}

/// The notice for a sale whose proceeds exceed the deposit.
pub fn get_credit_note(order: &Order, holding: &Holding) -> Option<String> {
    format_credit_note(holding, order.trade.amount).filter(|_| order.side == Side::Sell)
}

/// The notice for an order that the book can fill only in part. `requested` is the amount that was quoted.
pub fn get_partial_fill_note(order: &Order, requested: u128) -> Option<String> {
    let filled = match order.side {
        Side::Buy => format_cost(order.trade.amount),
        Side::Sell => format!("{} shares", format_units(order.trade.shares)),
    };
    order
        .is_partial_fill(requested)
        .then(|| format!("The order book can take only {filled} of this now. A limit order can wait for the rest."))
}

pub fn get_detail_rows(order: &Order, state: &MarketState, slippage_bps: u16) -> Vec<(String, String)> {
    let (market, Trade { amount, fee, shares, reserves }) = (&state.market, &order.trade);
    let mut rows = vec![
        ("Average price".to_owned(), format!("{} a share", format::format_average_price(*amount, *shares))),
        get_fee_row(market, *fee),
    ];
    if state.orders.is_pool_open {
        let [before, after] = [&market.reserves, reserves]
            .map(|pool| format::format_probability(order.asset().get_price(&amm::compute_prices(pool))));
        rows.push(("Price impact".to_owned(), format!("{before} to {after}")));
    }
    rows.push(get_minimum_row(order, slippage_bps));
    rows
}

pub fn get_fee_row(market: &Market, fee: u128) -> (String, String) {
    (format!("Fee ({})", format::format_bps(market.pool.fee_bps.into())), format_cost(fee))
}

fn get_minimum_row(order: &Order, slippage_bps: u16) -> (String, String) {
    let minimum = order.get_minimum_received(slippage_bps);
    let text =
        if order.side == Side::Sell { format_collateral(minimum) } else { format!("{} shares", format_units(minimum)) };
    ("Minimum received".to_owned(), text)
}

pub fn create_action(order: &Order, state: &MarketState, slippage_bps: u16) -> Action {
    let (market, deadline) = (&state.market, get_chain().get_trade_deadline());
    let label = market.format_asset(order.asset());
    let call = get_call_builder().place_order(market.id, order, &state.holding, slippage_bps, deadline);
    let action = match order.side {
        Side::Buy => Action::from_call(format!("Buy {label}"), call),
        Side::Sell => Action::from_call(format!("Sell {label}"), call)
            .with_row("Sell", format!("{} shares", format_units(order.trade.shares))),
    };
    let action = action
        .with_displayed_market(market)
        .with_rows(get_payout_rows(order, state))
        .with_rows(vec![get_minimum_row(order, slippage_bps)]);
    get_credit_note(order, &state.holding).into_iter().fold(action, Action::with_note)
}
