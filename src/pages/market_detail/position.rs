//! The account's position in this market, and its claim.

use alloy_primitives::U256;
use construe_protocol::judging::round::RoundKind;
use construe_protocol::market::trades::{TRADE_TOPICS, TradeRecord, compute_average_entry};
use construe_protocol::market::{Asset, Holding, Market, MarketStage, Position};
use construe_protocol::resolution::RoundEnding;
use construe_protocol::terms::UNRESOLVABLE;
use leptos::prelude::*;

use crate::components::market::rank_outcomes;
use crate::components::{Tone, button, panel, reactive_view, status_badge, text_rows};
use crate::platform::remote::{Loaded, Remote};
use crate::state::chain::get_chain;
use crate::state::format::{self, format_collateral, format_units};
use crate::state::market::MarketState;
use crate::state::trades::MarketLogs;
use crate::wallet::{self, create_claim_action, format_claim_rows};

/// The payout for each result, without awards, which are known only with the result. Outcomes that pay alike share a row.
pub(super) fn get_result_payout_rows(market: &Market, holding: &Holding) -> Vec<(String, String)> {
    let format_payout = |result: u8| {
        let payout = holding.compute_payout(market, result).total();
        if payout == 0 { "0".to_owned() } else { format_collateral(payout) }
    };
    let shared_payout = holding.find_most_common_payout(market);
    let has_own_row = |outcome: usize| {
        market.is_binary() || Some(holding.compute_payout(market, outcome as u8).total()) != shared_payout
    };
    let (listed, rest): (Vec<usize>, Vec<usize>) =
        rank_outcomes(market).into_iter().map(|(outcome, _)| outcome).partition(|outcome| has_own_row(*outcome));
    let listed =
        listed.into_iter().map(|outcome| (market.terms.outcomes[outcome].clone(), format_payout(outcome as u8)));
    let others = if rest.len() == market.reserves.len() { "any outcome" } else { "any other outcome" };
    let rest = rest.first().map(|outcome| (others.to_owned(), format_payout(*outcome as u8)));
    listed.chain(rest).chain([("unresolvable".to_owned(), format_payout(UNRESOLVABLE))]).collect()
}

pub(super) fn render_position(state: Loaded<MarketState>) -> AnyView {
    let holding = Memo::new(move |_| state.get().holding.clone());
    let has_shares =
        Memo::new(move |_| holding.with(|holding| !holding.claimed && holding.find_largest_asset().is_some()));
    reactive_view(move || {
        let trades = has_shares.get().then(|| untrack(|| fetch_own_trades(&state.get(), holding)));
        reactive_view(move || render_panel(&state.get(), &trades.and_then(Remote::get).unwrap_or_default()))
    })
}

/// The account's trades in this market, oldest first. They are read again when `holding` changes.
fn fetch_own_trades(
    MarketState { market, holding: owner, .. }: &MarketState,
    holding: Memo<Holding>,
) -> Remote<Vec<TradeRecord>> {
    let topics = [TRADE_TOPICS.into(), vec![U256::from(market.id).into()], vec![owner.account.into_word()]];
    let logs = MarketLogs::new(topics, market.pool.created_at.into());
    Remote::once(move || {
        holding.track();
        logs.clone().fetch_trades()
    })
}

fn render_panel(state: &MarketState, trades: &[TradeRecord]) -> Option<AnyView> {
    let MarketState { market, holding, result, .. } = state;
    let early_bond = get_early_bond(state);
    if holding.claimed || holding.is_empty() && early_bond == 0 {
        return None;
    }
    let position = Position::new(market.clone(), holding.clone(), get_chain().now_untracked(), state.snapshot.bounty);
    let grouped = holding.group_shares();
    let assets = grouped.assets.iter().map(|&(asset, shares)| text_rows(get_asset_rows(state, asset, shares, trades)));
    let sets = (grouped.complete_sets > 0).then(|| ("Complete sets".to_owned(), format_units(grouped.complete_sets)));
    let is_void = market.get_latest_ruling().or(*result) == Some(UNRESOLVABLE);
    let amounts = [
        ("Cash in orders", holding.order_cash),
        ("Credit", position.get_pending_credit()),
        ("Fees earned", if is_void { 0 } else { holding.fees }),
        ("Part of lost bonds", holding.rewards),
        ("Net deposit", holding.deposit),
        (
            if holding.credit_cost > 0 { "Paid for credit" } else { "Received for credit" },
            holding.credit_cost.unsigned_abs(),
        ),
        ("Early bond", early_bond),
    ];
    let amounts = amounts.into_iter().filter(|(_, amount)| *amount > 0);
    let mut totals: Vec<_> =
        sets.into_iter().chain(amounts.map(|(label, amount)| (label.to_owned(), format_collateral(amount)))).collect();
    let collateral = &get_chain().deployment.collateral;
    totals.extend([
        (
            if position.is_value_stale { "Value at the pool's last price" } else { "Current value" }.to_owned(),
            format_collateral(position.value),
        ),
        ("P&L".to_owned(), format!("{} {}", collateral.format_profit(position.get_profit()), collateral.symbol)),
    ]);
    let endings = result.is_none().then(|| {
        let endings = get_result_payout_rows(market, holding).into_iter();
        let endings = endings.map(|(ending, payout)| (format!("If {ending}"), payout));
        view! { <div class="endings">{text_rows(endings.collect())}</div> }.into_any()
    });
    Some(panel("Your position", view! { {assets.collect::<Vec<_>>()} {text_rows(totals)} {endings} }.into_any()))
}

/// The average entry is omitted unless `trades` account for every share.
fn get_asset_rows(state: &MarketState, asset: Asset, shares: u128, trades: &[TradeRecord]) -> Vec<(String, String)> {
    let mut rows = vec![(format!("Shares of {}", state.market.format_asset(asset)), format_units(shares))];
    let entry = compute_average_entry(trades, asset).filter(|entry| entry.shares == shares);
    rows.extend(
        entry.map(|entry| ("Average entry".to_owned(), format::format_average_price(entry.cost, entry.shares))),
    );
    let is_trading = state.stage == MarketStage::Trading;
    rows.extend(is_trading.then(|| ("Price".to_owned(), format::format_share_price(state.get_price(asset)))));
    rows
}

/// The bond of the account's request for an early ruling, while it can still be lost.
fn get_early_bond(state: &MarketState) -> u128 {
    let is_at_stake = state.result.is_none()
        && state.rounds.last().is_some_and(|round| {
            round.kind == RoundKind::Early
                && round.starter == state.holding.account
                && matches!(round.ending, None | Some(RoundEnding::Proposed(_)))
        });
    if is_at_stake { state.snapshot.min_liquidity } else { 0 }
}

pub(super) fn render_claim(state: &MarketState) -> Option<AnyView> {
    let MarketState { market, holding, .. } = state;
    let result = state.result?;
    let payout = holding.compute_payout(market, result);
    let total = format_collateral(payout.total());
    if holding.claimed {
        return Some(panel("Your payout", status_badge(Tone::Good, format!("{total} was paid to you"))));
    }
    if !state.is_connected() {
        let connect = button("primary wide", "Connect to claim", wallet::open_connect_dialog);
        return Some(panel(
            "Payouts are open",
            view! { <p class="small muted">"Claims never expire."</p>{connect} }.into_any(),
        ));
    }
    if payout.total() == 0 {
        let message = match result {
            _ if holding.is_empty() => return None,
            UNRESOLVABLE if holding.credit_cost > 0 => {
                "Unresolvable. The credit that you bought is cancelled, and its price is not refunded."
            }
            UNRESOLVABLE => "Unresolvable. You took out all that you put in, and shares and credit are cancelled.",
            _ if holding.group_shares().assets.is_empty() => {
                "You held no shares at the close, so there is nothing to claim."
            }
            _ => "Your shares did not win, so there is nothing to claim.",
        };
        return Some(panel("Your payout", view! { <p class="small muted">{message}</p> }.into_any()));
    }
    let unresolvable_note = (result == UNRESOLVABLE).then(|| {
        let lost_bond = Some(holding.get_lost_bond(&payout)).filter(|bond| *bond > 0);
        let bond_note =
            lost_bond.map(|bond| format!(" Your creator's bond of {} is not returned.", format_collateral(bond)));
        let text = format!(
            "Unresolvable. Your net deposit is refunded. Shares and credit are cancelled.{}",
            bond_note.unwrap_or_default()
        );
        view! { <p class="small">{text}</p> }.into_any()
    });
    let (account, id) = (holding.account, market.id);
    let claim = button("primary wide", &format!("Claim {total}"), move || {
        wallet::review_and_sign(create_claim_action(account, &[(id, payout)]), drop)
    });
    Some(panel(
        "Your payout",
        view! { {unresolvable_note} {text_rows(format_claim_rows(&[(id, payout)]))} {claim} }.into_any(),
    ))
}
