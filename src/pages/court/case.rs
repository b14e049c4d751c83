//! `#/case/:id`: a case's status, recomputed from its log.

use construe_protocol::court::{CaseReplay, CaseStage, Role, get_result_label};
use leptos::prelude::*;

use super::case_state::CaseState;
use super::pleading::PleadingDraft;
use super::verdict_panel::VerdictView;
use super::{actions, panels, submissions};
use crate::components::dispute_summary::render_court_reasons;
use crate::components::{
    Tone, case_labels, copyable_hash, description_list, heading, notice, panel, reactive_view, text_rows,
    time_with_countdown, untrusted_text,
};
use crate::platform::remote::{Loaded, Remote};
use crate::state::account;
use crate::state::court::CaseRecord;
use crate::state::format::{self, format_collateral, format_cost};
use crate::state::route::Page;

pub fn render_page(id: u64) -> AnyView {
    // Created outside the fetch, so that connecting a wallet does not reset them.
    let drafts = [(Role::Respondent, "answer"), (Role::Appellant, "appeal")]
        .map(|(role, name)| (role, PleadingDraft::open(&format!("case.{id}.{name}"), Vec::new())));
    let body = Remote::polled(2, move || CaseState::fetch(id, account::get_address()))
        .render_once(move |state| render_layout(state, drafts));
    view! { <div class="stack">{heading(&format!("Case {id}"))}{body}</div> }.into_any()
}

fn render_layout(state: Loaded<CaseState>, drafts: [(Role, PleadingDraft); 2]) -> AnyView {
    view! {
        <div class="stack case-head">
            {reactive_view(move || render_header(&state.get().record))}
            {reactive_view(move || render_replay_result(&state.get().record.replay))}
        </div>
        <div class="split terms-first">
            <div class="stack">
                {reactive_view(move || render_status_panel(&state.get()))}
                {reactive_view(move || render_verdict(&state.get().record))}
            </div>
            <div class="stack loose">
                {actions::render_pleading_form(state, drafts)}
                {reactive_view(move || render_court_reasons(&state.get().record))}
                {reactive_view(move || panels::render_panels(&state.get().record))}
                {reactive_view(move || submissions::render_submissions(&state.get().record, state.get().account))}
                {reactive_view(move || panels::render_preparation(&state.get().record))}
            </div>
        </div>
    }
    .into_any()
}

fn render_header(record: &CaseRecord) -> AnyView {
    let (Some(market), Some(verdict)) = (&record.market, record.get_verdict_outcome()) else {
        return view! { <p class="serif prose">{untrusted_text(&record.case.claim)}</p> }.into_any();
    };
    let get_label = |result| get_result_label(&market.terms, result);
    let sequel = match record.case.get_changed_result() {
        Some(result) => format!("The court changed that to {}.", get_label(result)),
        None => format!("The case was opened for {}.", get_label(record.case.claimed_outcome)),
    };
    view! {
        {crate::audit::render_warning(market, None)}
        <div>
            <a class="question" href=Page::Market(market.id).to_href()>{untrusted_text(&market.terms.question)}</a>
            <p class="muted">{untrusted_text(&format!("The verdict was {}. {sequel}", get_label(verdict)))}</p>
        </div>
    }
    .into_any()
}

fn render_status_panel(state: &CaseState) -> AnyView {
    let case = &state.record.case;
    let deadline_label = match case.stage {
        CaseStage::Closed => "Closed",
        CaseStage::AwaitingAnswer | CaseStage::AwaitingAppeal => "File by",
        _ => "Times out",
    };
    let mut rows = vec![(deadline_label, time_with_countdown(case.deadline.into()))];
    let render_cost = |amount: u128| untrusted_text(&format_cost(amount));
    if case_labels::is_joinable(case) {
        rows.push(("Bond for each submission", render_cost(case.stake)));
    } else {
        rows.push(("Claimant", copyable_hash(case.claimant)));
        rows.extend((!case.respondent.is_zero()).then(|| ("Respondent", copyable_hash(case.respondent))));
        rows.push(("Claimant's stake", render_cost(case.stake)));
        rows.extend(case.answered.then(|| ("Respondent's stake", render_cost(case.stake))));
        let stakes = case.to_payout_inputs();
        rows.extend(stakes.appellant.map(|_| ("Appeal bond", render_cost(stakes.get_appeal_bond()))));
    }
    let content = view! {
        <p class="serif" role="status">{case_labels::format_status(case)}</p>
        {case_labels::describe_next_step(case).map(|text| view! { <p class="small muted">{text}</p> }.into_any())}
        {description_list(rows)}
        {render_payout(state)}
        {actions::render_buttons(state)}
    };
    panel("Status", content.into_any())
}

fn render_payout(state: &CaseState) -> Option<AnyView> {
    let (case, payout) = (&state.record.case, state.record.replay.payout?);
    let [claimant_label, respondent_label] = match case_labels::is_joinable(case) {
        true => ["To the challengers", "To the defenders"],
        false => ["To the claimant", "To the respondent"],
    };
    let format_return = |amount| case_labels::format_return(amount, case.stake);
    let parts = [
        (claimant_label, payout.claimant, format_return(payout.claimant)),
        (respondent_label, payout.respondent, format_return(payout.respondent)),
        ("To liquidity providers", payout.providers, format_collateral(payout.providers)),
        ("Burned", payout.burned, format_collateral(payout.burned)),
    ];
    let parts = parts.into_iter().filter(|(_, amount, _)| *amount > 0).map(|(label, _, text)| (label.to_owned(), text));
    let own_payout = state.get_own_payout().map(|amount| ("Yours from this case".to_owned(), format_return(amount)));
    Some(view! { <div class="endings">{text_rows(parts.chain(own_payout).collect())}</div> }.into_any())
}

fn render_verdict(record: &CaseRecord) -> Option<AnyView> {
    let (dossier, judgment) = record.verdict.as_ref()?;
    let view = VerdictView {
        outcome_label: record.market.as_ref()?.get_outcome_label(record.get_verdict_outcome()?),
        dossier,
        judgment,
        is_overturned: record.case.get_changed_result().is_some(),
        struck_entries: record.case.details.as_ref().map_or(0, |details| details.struck_entries),
    };
    Some(view.render())
}

fn render_replay_result(replay: &CaseReplay) -> AnyView {
    match replay.comparisons.iter().find(|comparison| !comparison.is_match()) {
        Some(mismatch) => {
            let text = format!(
                "The node's record is false. {}: expected {}, found {}.",
                mismatch.subject, mismatch.expected, mismatch.found
            );
            notice(Tone::Bad, untrusted_text(&text))
        }
        None => {
            let text = format!(
                "Your browser rebuilt this case's prompts, quotes, tallies and payout from one node's record, and all {} agree. \
                 That shows that the procedure was followed, not that the ruling is right.",
                format::format_count(replay.comparisons.len(), "comparison")
            );
            view! { <p class="small muted prose">{text}</p> }.into_any()
        }
    }
}
