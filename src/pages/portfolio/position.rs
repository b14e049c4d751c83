//! The totals and the table of one deployment's positions, in that deployment's collateral.

use construe_client::contracts::portfolio::AccountStatement;
use construe_protocol::deployment::{Collateral, Deployment};
use construe_protocol::market::Position;
use leptos::prelude::*;

use crate::components::market::{format_stage, framework_tag};
use crate::components::{Tone, button, notice, table, untrusted_text};
use crate::state::chain::get_chain;
use crate::state::format;
use crate::state::route::Page;

pub(super) const PAGE_ROW_COUNT: usize = 50;
const MAX_LISTED_OUTCOMES: usize = 3;

pub(super) fn render_totals(statement: &AccountStatement, collateral: &Collateral) -> AnyView {
    let totals = statement.get_totals();
    let cards = [
        ("In the wallet", collateral.format_with_symbol(statement.wallet_balance)),
        ("Open positions", collateral.format_with_symbol(totals.open_value)),
        ("To claim", collateral.format_with_symbol(totals.claimable)),
        ("P&L", format!("{} {}", collateral.format_profit(totals.profit), collateral.symbol)),
    ];
    let render_card = |(label, figure): (&'static str, String)| {
        view! { <div class="card"><dt>{label}</dt><dd>{figure}</dd></div> }.into_any()
    };
    let warning =
        statement.require_complete().err().map(|cause| notice(Tone::Warn, format!("This is incomplete: {cause}.")));
    view! { {warning}<dl class="totals">{cards.into_iter().map(render_card).collect::<Vec<_>>()}</dl> }.into_any()
}

/// The first `row_limit` of the `positions` that pass `filter`. `None` if none does.
pub(super) fn render_table(
    positions: &[Position],
    filter: fn(&Position) -> bool,
    deployment: &Deployment,
    row_limit: RwSignal<usize>,
) -> Option<AnyView> {
    let mut matching = positions.iter().filter(|position| filter(position));
    let rows: Vec<_> = matching.by_ref().take(row_limit.get()).map(|row| render_cells(row, deployment)).collect();
    if rows.is_empty() {
        return None;
    }
    let show_more = move || row_limit.set(row_limit.get_untracked() + PAGE_ROW_COUNT);
    let more_button = matching.next().map(|_| button("", "Show more", show_more));
    let note = format!(
        "In {}. Value is what selling would bring now; for liquidity and closed markets it is an estimate at the last \
         prices. P&L counts credit, which is cancelled if a market is unresolvable.",
        deployment.collateral.symbol
    );
    let content = view! {
        <div class="stacked">{table(&["Market", "Cost", "Value", "Payout", "P&L"], rows)}</div>
        <div class="row spread"><p class="small muted prose">{note}</p>{more_button}</div>
    };
    Some(content.into_any())
}

/// `187.25 Yes`, for each asset held. Shares in orders are included.
pub(super) fn format_shares(Position { market, holding, .. }: &Position, collateral: &Collateral) -> Vec<String> {
    holding.group_shares().format_parts(market, collateral)
}

fn render_cells(position: &Position, Deployment { id, collateral, .. }: &Deployment) -> Vec<AnyView> {
    let Position { market, holding, .. } = position;
    let mut details = format_shares(position, collateral);
    if details.len() > MAX_LISTED_OUTCOMES {
        details = vec![format!("Shares in {} outcomes", details.len())];
    }
    details.extend((holding.liquidity > 0).then(|| "Liquidity".to_owned()));
    details.extend(
        (holding.order_count > 0 && !position.is_settled())
            .then(|| format::format_count(holding.order_count as usize, "order")),
    );
    details.push(format_stage(market, position.stage));
    let href = Page::Market(market.id).to_href_with(&[("on", id)]);
    let audit_badge = (*id == get_chain().deployment.id).then(|| crate::audit::render_badge(&[market], true));
    let title = view! {
        <a class="question" href=href>{untrusted_text(&market.terms.question)}</a>
        <div class="byline">{untrusted_text(&details.join(" · "))}{framework_tag(market.terms.framework_id)}{audit_badge}</div>
    };
    let credit_note = match position.get_pending_credit() {
        0 => String::new(),
        credit => format!("and {} credit", collateral.format_units(credit)),
    };
    let value_note =
        if position.is_value_stale { format!("at the pool's last price {credit_note}") } else { credit_note };
    let payout_note = match position.claimable {
        Some(_) => "to claim",
        None if holding.claimed => "paid",
        None if position.is_settled() => "",
        None if market.get_latest_ruling().is_some() => "if the verdict stands",
        None => "at best",
    };
    let render_amount = |units: u128, note: String| {
        view! { {collateral.format_units(units)}<div class="muted">{note}</div> }.into_any()
    };
    vec![
        title.into_any(),
        collateral.format_units(position.cost).into_any(),
        render_amount(position.value, value_note),
        render_amount(position.payout, payout_note.to_owned()),
        view! { <strong>{collateral.format_profit(position.get_profit())}</strong> }.into_any(),
    ]
}
