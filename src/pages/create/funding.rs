//! Step 4: opening odds, liquidity and fee.

use construe_protocol::market::OUTCOMES;
use construe_protocol::market::amm;
use construe_protocol::market::spec::{SpecField, parse_percent};
use leptos::prelude::*;

use super::form::Input;
use super::question::render_odds_changes;
use super::state::CreateState;
use crate::components::{Field, Tone, notice, reactive_view, untrusted_text};
use crate::state::chain::get_chain;
use crate::state::format;

/// Bets whose price impact is shown, in multiples of the deployment's minimum liquidity.
const SAMPLE_BETS: [u128; 2] = [1, 5];

pub fn render_step(state: CreateState) -> AnyView {
    let liquidity_hint = format!(
        "At least {}. More makes the price harder to move.",
        format::format_cost(state.get_limits().min_liquidity)
    );
    let liquidity = state.bind_field("Liquidity", Input::Liquidity, SpecField::Liquidity).hint(&liquidity_hint);
    let fee = state
        .bind_field("Trading fee", Input::Fee, SpecField::Fee)
        .hint("Up to 5% of each trade, paid to liquidity providers.");
    let risk = reactive_view(move || {
        let until = match state.validation.read().spec.resolution_time {
            0 => "trading closes".to_owned(),
            time => format::format_date(time.into()),
        };
        format!("You can lose nearly all of this, and fees may not cover it. Locked until {until}.")
    });
    view! {
        {render_odds(state)}
        <div class="fields">{liquidity.render_amount(&get_chain().deployment.collateral.symbol)}{fee.render_amount("%")}</div>
        {notice(Tone::Warn, risk)}
        {reactive_view(move || render_price_impact(state))}
    }
    .into_any()
}

fn render_odds(state: CreateState) -> AnyView {
    let form = state.form;
    let advice = "Start at what you believe: traders profit from a wrong price at your expense.";
    if form.is_binary() {
        let yes = form.get_signal(Input::YesOdds);
        let position = move || (state.validation.read().spec.get_odds().last().copied().unwrap_or(0) / 100).to_string();
        let field = Field::new("Opening chance of Yes", yes)
            .hint(advice)
            .error(move || state.get_error(SpecField::Odds, false));
        if yes.read().is_empty() {
            yes.set("50".to_owned());
        }
        return view! {
            {field.render_amount("%")}
            <input type="range" min="1" max="99" aria-label="Slide the chance of Yes" prop:value=position
                on:input=move |event| yes.set(event_target_value(&event)) />
        }
        .into_any();
    }
    let render_field = |(index, (label, text)): (usize, (&String, String))| {
        let typed = RwSignal::new(text);
        Effect::watch(
            move || typed.get(),
            move |text, _, _| untrack(|| form.set_typed_odds(index, text.clone())),
            false,
        );
        Field::new(&format!("{label} (%)"), typed)
            .placeholder("Even share")
            .error(move || find_odds_error(&typed.read()))
            .render_text()
    };
    let (outcomes, typed_odds) = (form.get_outcomes(), form.get_typed_odds());
    let fields: Vec<_> = outcomes.iter().zip(typed_odds).enumerate().take(*OUTCOMES.end()).map(render_field).collect();
    let group_error = reactive_view(move || {
        let has_field_error = form.get_typed_odds().iter().any(|text| find_odds_error(text).is_some());
        let error = state.get_error(SpecField::Odds, false).filter(|_| !has_field_error)?;
        Some(notice(Tone::Bad, untrusted_text(&error)))
    });
    view! {
        <p class="muted prose">{advice}" Outcomes left blank share what remains."</p>
        {render_odds_changes(state)}
        <div class="fields odds">{fields}</div>
        {group_error}
    }
    .into_any()
}

/// The error in one outcome's typed percentage, whatever the others are.
fn find_odds_error(text: &str) -> Option<String> {
    match parse_percent(text) {
        _ if text.trim().is_empty() => None,
        Ok(bps) => (bps < amm::MIN_ODDS_BPS).then(|| format::format_sentence(&amm::QuoteError::OddsTooLow)),
        Err(error) => Some(error.to_string()),
    }
}

fn render_price_impact(state: CreateState) -> Option<AnyView> {
    let (spec, limits) = (state.validation.read().spec.clone(), state.get_limits());
    let reserves = spec.quote_funding(&limits).ok()?.reserves;
    let favourite = (0..reserves.len()).min_by_key(|&outcome| reserves[outcome])?;
    let outcome = if state.form.is_binary() { 1 } else { favourite };
    let label = spec.outcomes.get(outcome)?;
    let chance = |reserves: &[u128]| format::format_probability(amm::compute_prices(reserves)[outcome]);
    let row = |multiple: &u128| {
        let bet = limits.min_liquidity.saturating_mul(*multiple);
        let after = chance(&amm::quote_buy(&reserves, spec.fee_bps, outcome, bet).ok()?.reserves);
        let text =
            format!("{} on {label} moves it from {} to {after}.", format::format_collateral(bet), chance(&reserves));
        Some(view! { <li>{untrusted_text(&text)}</li> }.into_any())
    };
    let rows: Vec<_> = SAMPLE_BETS.iter().filter_map(row).collect();
    Some(view! { <div class="small"><h3 class="eyebrow">"How far a bet moves the price"</h3><ul class="list">{rows}</ul></div> }.into_any())
}
