//! What the court and a vote did to a market's verdict, with the reasons for a change.

use std::rc::Rc;

use construe_protocol::court::{
    Case, CaseStage, MarketDisputeState, Opinion, Ruling, TaskKind, VoteStage, get_result_label,
};
use construe_protocol::market::Market;
use construe_protocol::terms::{TOO_EARLY, Terms};
use leptos::prelude::*;

use super::{Tone, notice, reactive_view, untrusted_text};
use crate::components::lazy::render_lazily;
use crate::platform::lazy_chunk::define_lazy_loader;
use crate::platform::remote::Remote;
use crate::state::chain::get_chain;
use crate::state::court::{CaseRecord, CourtLoadError, get_court_client};
use crate::state::route::Page;

/// What decides the sentences of a summary.
struct DisputeHistory {
    /// The verdict's outcome.
    verdict: u8,
    /// The result that the court ordered in its stead.
    ordered_result: Option<u8>,
    is_case_open: bool,
    vote: VoteStage,
    voted_outcome: u8,
}

#[derive(PartialEq)]
struct SummaryState {
    state: MarketDisputeState,
    cases: Vec<Case>,
    /// The case whose result stands in place of the verdict.
    decisive_record: Option<Rc<CaseRecord>>,
}

/// Nothing for a market that has had no case.
pub fn render_dispute_summary(market: &Market) -> Option<AnyView> {
    if !market.dispute_status.has_cases() {
        return None;
    }
    let market = market.clone();
    Some(render_lazily(load_summary_renderer(), move |render| render(&market)))
}

define_lazy_loader!(
    later,
    fn load_summary_renderer() -> fn(&Market) -> AnyView {
        render_summary
    }
);

fn render_summary(market: &Market) -> AnyView {
    let (id, terms, verdict) = (market.id, market.terms.clone(), market.resolution.outcome);
    let is_changed = market.get_latest_ruling().is_some_and(|ruling| ruling != verdict);
    let remote = Remote::polled(10, move || SummaryState::fetch(id));
    reactive_view(move || {
        let summary = remote.get();
        let text = match &summary {
            Some(summary) if summary.state.has_case() => {
                DisputeHistory::new(&summary.state, &summary.cases, verdict).describe(&terms)
            }
            Some(_) => "The court found an earlier verdict too early, and trading reopened.".to_owned(),
            None if is_changed => format!("A dispute overturned the verdict, {}.", terms.get_outcome_label(verdict)),
            None => "This market has had a dispute.".to_owned(),
        };
        let link = view! { <a href=Page::Dispute(id).to_href()>"See the dispute"</a> };
        let reasons = summary.and_then(|summary| render_court_reasons(summary.decisive_record.as_ref()?));
        view! { {notice(Tone::Info, view! { {untrusted_text(&text)}" "{link} })}{reasons} }
    })
}

/// One or two sentences on the `cases` against the present verdict of `market`, and on its vote.
pub fn describe_dispute(market: &Market, state: &MarketDisputeState, cases: &[Case]) -> String {
    DisputeHistory::new(state, cases, market.resolution.outcome).describe(&market.terms)
}

/// The reasons of the first review seat behind a change. Nothing if the verdict stood or the record is false.
pub fn render_court_reasons(record: &CaseRecord) -> Option<AnyView> {
    let result = record.case.get_changed_result().filter(|_| record.is_consistent())?;
    let opinions = record.replay.iter_opinions(TaskKind::ReviewSeat).map(|(_, opinion)| opinion);
    let mut majority = opinions.filter(|opinion| opinion.ruling == Ruling::Claimant);
    let Opinion { reasons, quote, .. } =
        majority.find(|opinion| opinion.result.is_none_or(|stated| stated == result))?;
    let is_simulated = get_chain().deployment.devnet.as_ref().is_some_and(|devnet| devnet.simulated_judge);
    let content = view! {
        <div class="stack tight" role="group" aria-label="The court's reasons">
            <h3 class="eyebrow">{if is_simulated { "The simulated court's reasons" } else { "The court's reasons" }}</h3>
            <p class="rationale prose">{untrusted_text(reasons)}</p>
            {render_quote(quote)}
        </div>
    };
    Some(content.into_any())
}

pub fn render_quote(quote: &str) -> Option<AnyView> {
    let text = format!("“{quote}”");
    (!quote.is_empty()).then(|| view! { <blockquote class="prose">{untrusted_text(&text)}</blockquote> }.into_any())
}

impl SummaryState {
    async fn fetch(market_id: u64) -> Result<Self, CourtLoadError> {
        let court = get_court_client();
        let (disputes, cases) =
            futures::try_join!(court.get_market_disputes(market_id, None), court.list_market_cases(market_id))?;
        let state = disputes.state;
        let is_standing = state.vote != VoteStage::Carried && state.get_changed_outcome().is_some();
        let decisive_record = match cases.iter().rfind(|case| is_standing && case.get_changed_result().is_some()) {
            Some(case) => Some(CaseRecord::fetch(case).await?),
            None => None,
        };
        Ok(Self { state, cases, decisive_record })
    }
}

impl DisputeHistory {
    fn new(state: &MarketDisputeState, cases: &[Case], verdict: u8) -> Self {
        // The case's own result tells an invalid market from an unresolvable one.
        let ordered_result = state.get_ordered_outcome().and(cases.iter().rev().find_map(Case::get_changed_result));
        Self {
            verdict,
            ordered_result: ordered_result.filter(|result| *result != TOO_EARLY),
            is_case_open: cases.iter().any(|case| case.stage != CaseStage::Closed),
            vote: state.vote,
            voted_outcome: state.voted_outcome,
        }
    }

    fn describe(&self, terms: &Terms) -> String {
        let get_label = |result| get_result_label(terms, result);
        let verdict = get_label(self.verdict);
        let court = match self.ordered_result {
            Some(result) => format!("The court changed the verdict from {verdict} to {}.", get_label(result)),
            None if self.is_case_open => "A case against this verdict is open.".to_owned(),
            None => "The verdict was disputed, and the court let it stand.".to_owned(),
        };
        let vote = match self.vote {
            VoteStage::None => return court,
            VoteStage::Called => "A vote on the result is open.".to_owned(),
            VoteStage::Failed => "A vote to change that failed.".to_owned(),
            VoteStage::Carried if self.voted_outcome == self.verdict => {
                format!("A vote then restored the verdict, {verdict}.")
            }
            VoteStage::Carried => format!("A vote then changed the result to {}.", get_label(self.voted_outcome)),
        };
        format!("{court} {vote}")
    }
}

#[cfg(test)]
mod tests {
    use construe_protocol::court::INVALID_MARKET;
    use construe_protocol::terms::UNRESOLVABLE;

    use super::*;

    #[test]
    fn a_summary_names_who_changed_the_result_and_to_what() {
        let terms = Terms { outcomes: vec!["No".to_owned(), "Yes".to_owned()], ..Terms::default() };
        let (changed, upheld) =
            ("The court changed the verdict from No to Yes.", "The verdict was disputed, and the court let it stand.");
        for (ordered_result, vote, voted_outcome, expected) in [
            (None, VoteStage::None, 0, upheld.to_owned()),
            (Some(1), VoteStage::None, 0, changed.to_owned()),
            (Some(INVALID_MARKET), VoteStage::None, 0, changed.replace("Yes", "Invalid market")),
            (Some(1), VoteStage::Failed, 0, format!("{changed} A vote to change that failed.")),
            (Some(1), VoteStage::Carried, 0, format!("{changed} A vote then restored the verdict, No.")),
            (
                None,
                VoteStage::Carried,
                UNRESOLVABLE,
                format!("{upheld} A vote then changed the result to Unresolvable."),
            ),
        ] {
            let history = DisputeHistory { verdict: 0, ordered_result, is_case_open: false, vote, voted_outcome };
            assert_eq!(history.describe(&terms), expected);
        }
    }
}
