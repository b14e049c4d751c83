//! `#/market/:id/dispute`: the case against a verdict, the form that opens, joins or appeals it, and the vote.

use construe_protocol::court::CaseStage;
use leptos::prelude::*;

use super::dispute_state::DisputePageState;
use super::market_filing::MarketFilingDraft;
use super::messages::MessageDraft;
use super::{case_list, vote};
use crate::components::dispute_summary::{describe_dispute, render_court_reasons};
use crate::components::market::stage_badge;
use crate::components::{Tone, heading, notice, reactive_view, remount_view, untrusted_text};
use crate::platform::remote::Remote;
use crate::state::account;
use crate::state::chain::get_chain;
use crate::state::route::Page;

pub fn render_page(id: u64) -> AnyView {
    // Created outside the fetch, so that connecting a wallet does not reset them.
    let (filing, message) = (MarketFilingDraft::open(id), MessageDraft::open(id));
    let body =
        Remote::polled(4, move || DisputePageState::fetch(id, account::get_address())).render_once(move |page| {
            let form_key =
                Memo::new(move |_| page.get().filing.as_ref().map(|terms| (terms.window.role, terms.rules.clone())));
            let form = reactive_view(move || {
                let (role, rules) = form_key.get()?;
                Some(remount_view(untrack(|| filing.render_form(page, role, rules))))
            });
            view! { {reactive_view(move || render_summary(&page.get()))}{vote::render_vote(page, message)}{form} }
                .into_any()
        });
    view! { <div class="stack loose">{heading("Dispute a verdict")}{body}</div> }.into_any()
}

fn render_summary(page: &DisputePageState) -> AnyView {
    let (market, state) = (&page.state.market, &page.disputes.state);
    let history = state.has_case().then(|| {
        let text = describe_dispute(market, state, &page.cases);
        view! { <p class="prose" role="status">{untrusted_text(&text)}</p> }.into_any()
    });
    let is_case_closed = page.record.as_ref().is_some_and(|record| record.case.stage == CaseStage::Closed);
    view! {
        <div class="stack">
            {crate::audit::render_warning(market, Some(&page.state.journal))}
            <p class="row spread">
                <a class="question" href=Page::Market(market.id).to_href()>{untrusted_text(&market.terms.question)}</a>
                {stage_badge(market, page.state.stage)}
            </p>
            {history}
            {explain_missing_form(page).map(|reason| notice(Tone::Info, reason))}
            {page.record.as_deref().filter(|_| is_case_closed).and_then(render_court_reasons)}
            {(!page.cases.is_empty()).then(|| case_list::render_market_cases(&page.cases))}
        </div>
    }
    .into_any()
}

fn explain_missing_form(page: &DisputePageState) -> Option<String> {
    let outdated = get_chain().deployment.protocol.require_current().err();
    let reason = match (&page.record, outdated) {
        _ if page.filing.is_some() => return None,
        _ if page.state.market.get_dispute_deadline().is_none() => "This market has no verdict to dispute.",
        (_, Some(outdated)) if page.is_dispute_window_open => return Some(outdated.to_string()),
        (Some(record), _) if !record.is_consistent() => "The node's record of the case is false. Open it for details.",
        (Some(record), _) if record.case.stage == CaseStage::Closed => return None,
        (Some(_), _) => "The case takes no submissions at this stage.",
        (None, _) if page.is_dispute_window_open => "The node did not send the answer behind this verdict.",
        (None, _) => "The time to file a case against this verdict is over.",
    };
    Some(reason.to_owned())
}
