//! Step 5: the terms, the prompts and the cost, before anything is signed.

use construe_protocol::abi::Market::MarketCreated;
use construe_protocol::framework::Framework;
use construe_protocol::judging::dossier::Dossier;
use construe_protocol::judging::prompt::{build_initial_judge_messages, build_research_prompt};
use construe_protocol::market::spec::ValidatedMarketSpec;
use leptos::prelude::*;

use super::form::FieldError;
use super::preview::render_judge_offer;
use super::question::render_odds_changes;
use super::sources::render_source_warnings;
use super::state::{CreateState, Step};
use super::{STEPS, focus_first_error, go_to_step};
use crate::components::schedule::list_schedule_rows;
use crate::components::{
    Tone, button, description_list, format_transcript, notice, prompt_text, reactive_view, remount_view,
    render_framework_link, render_tags, status_badge, untrusted_text,
};
use crate::state::chain::get_chain;
use crate::state::format;
use crate::wallet::{self, Action};

const IMMUTABILITY_NOTE: &str = "Nothing can be edited or cancelled after you sign.";

pub fn render_step(state: CreateState) -> AnyView {
    let ready = state.framework.render(move |_| {
        reactive_view(move || Some(render_summary(state, state.validation.get().validated?, &state.get_framework()?)))
    });
    view! { {reactive_view(move || render_errors(state, &state.validation.read().errors))} {ready} }.into_any()
}

fn render_errors(state: CreateState, errors: &[FieldError]) -> Option<AnyView> {
    let row = |(field, message): &FieldError| {
        let step = Step::from(*field);
        let fix = move || {
            go_to_step(step);
            focus_first_error(state, step);
        };
        let label = format!("Go to {}", STEPS[step as usize].2);
        view! { <li class="row spread">{untrusted_text(message)}{button("", &label, fix)}</li> }.into_any()
    };
    let rows: Vec<_> = errors.iter().map(row).collect();
    let list = view! { <strong>"The market cannot be created yet."</strong><ul class="list">{rows}</ul> };
    (!errors.is_empty()).then(|| notice(Tone::Warn, list))
}

fn render_summary(state: CreateState, spec: ValidatedMarketSpec, framework: &Framework) -> AnyView {
    let terms = &spec.terms;
    let closes = u64::from(terms.resolution_time);
    let odds = terms
        .outcomes
        .iter()
        .zip(&spec.odds_bps)
        .map(|(label, &bps)| format!("{label} {}", format::format_bps(bps.into())));
    let mut rows = vec![
        ("Framework", render_framework_link(terms.framework_id)),
        ("Opening odds", untrusted_text(&odds.collect::<Vec<_>>().join(", "))),
        ("Sources", render_tags("Stored sources", &terms.source_allowlist)),
        ("Subjects", render_tags("Stored subjects", &terms.dossier_subjects)),
        (
            "Trading closes",
            untrusted_text(&format!("{}\n{}", format::format_datetime(closes), format::format_utc(closes))),
        ),
    ];
    rows.extend(list_schedule_rows(terms));
    rows.extend([
        ("Dispute window", untrusted_text(&format::format_duration(terms.dispute_window.into()))),
        ("Trading fee", untrusted_text(&format::format_bps(terms.fee_bps.into()))),
    ]);
    let rules = description_list(rows);
    let budgets = get_chain().deployment.backend.budgets();
    let judge = format_transcript(&build_initial_judge_messages(terms, framework.judge(), &Dossier::default()));
    let investigator = build_research_prompt(
        terms,
        framework.investigator(),
        framework.schema(),
        framework.get_dossier_limits(terms, &budgets),
        0,
    );
    let criteria = (!terms.criteria.is_empty())
        .then(|| view! { <p class="prose">{untrusted_text(&terms.criteria)}</p> }.into_any());
    let head = view! { <p class="serif">{untrusted_text(&terms.question)}</p>{criteria} }.into_any();
    let costs = render_costs(&spec);
    let is_outcome_unknown = Memo::new(move |_| state.is_outcome_unknown());
    let create_button = reactive_view(move || {
        let spec = spec.clone();
        remount_view(match is_outcome_unknown.get() {
            true => status_badge(Tone::Busy, "Checking whether this market has been created already"),
            false => button("primary wide", "Create market", move || untrack(|| request_signature(state, &spec))),
        })
    });
    view! {
        <div class="stack">
            <div class="card stack">{head}{rules}</div>
            {render_source_warnings(state)}
            {render_odds_changes(state)}
            <div>
                {prompt_text("The judge's prompt, before evidence is added", &judge)}
                {prompt_text("The researcher's prompt", &investigator)}
            </div>
            {render_judge_offer(state)}
            {costs}
            {notice(Tone::Info, IMMUTABILITY_NOTE)}
            {create_button}
        </div>
    }
    .into_any()
}

fn render_costs(spec: &ValidatedMarketSpec) -> AnyView {
    let until = format::format_date(spec.terms.resolution_time.into());
    let leftover = if spec.funding.shares.iter().any(|&shares| shares > 0) {
        " Uneven odds also leave you shares in the likelier outcomes."
    } else {
        ""
    };
    let items = [
        ("Liquidity", spec.funding.amount, format!("Locked until {until}. It earns the fees.{leftover}")),
        (
            "Bond",
            spec.get_bond(),
            "Returned with the result, or after an outage. Lost if the market is ruled unresolvable.".to_owned(),
        ),
        (
            "Bounty",
            spec.bounty,
            "Paid to those who start the rounds that resolve the market. You may be one.".to_owned(),
        ),
        ("You pay", spec.get_total_cost(), "Plus the network fee.".to_owned()),
        (
            "Worst loss",
            spec.get_max_loss(),
            "If traders foresee the result, they can win nearly all the liquidity.".to_owned(),
        ),
    ];
    let row = |(item, amount, note): (&'static str, u128, String)| {
        view! { <tr><th scope="row">{item}<span class="muted">{note}</span></th><td class="figure">{format::format_cost(amount)}</td></tr> }.into_any()
    };
    view! { <table class="bill" aria-label="Cost"><tbody>{items.into_iter().map(row).collect::<Vec<_>>()}</tbody></table> }.into_any()
}

fn request_signature(state: CreateState, spec: &ValidatedMarketSpec) {
    let market = get_chain().deployment.contracts.market;
    let action = Action::from_call("Create market", wallet::get_call_builder().create_market(spec))
        .with_row("Question", &spec.terms.question)
        .with_row("Liquidity", format::format_cost(spec.funding.amount))
        .with_row("Bond", format::format_cost(spec.get_bond()))
        .with_row("Bounty", format::format_cost(spec.bounty))
        .with_row("You pay", format::format_cost(spec.get_total_cost()))
        .with_note(IMMUTABILITY_NOTE);
    let submission = state.record_submission(spec);
    wallet::review_and_sign(action, move |receipt| {
        if let Some((submission, created)) = submission.as_ref().zip(receipt.find_event::<MarketCreated>(market)) {
            untrack(|| state.complete_submission(submission, created.marketId.saturating_to()));
        }
    });
}
