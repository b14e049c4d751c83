//! The form that opens, joins or appeals the case against a market's verdict.

use alloy_primitives::U256;
use construe_client::contracts::transactions::PaymentKind;
use construe_protocol::court::{
    FilingQuote, INVALID_MARKET, MAX_CHALLENGED_ENTRIES, MarketFilingRules, Pleading, Role, Ruling, get_paid_outcome,
    get_result_label,
};
use construe_protocol::judging::dossier::DossierEntry;
use construe_protocol::market::Market;
use construe_protocol::terms::{TOO_EARLY, UNRESOLVABLE};
use leptos::prelude::*;

use super::claim::{format_fee_row, navigate_to_filed_case};
use super::dispute_state::{DisputePageState, FilingTerms};
use super::pleading::{PleadingDraft, PleadingForm, PleadingRules};
use super::result_select::{MISSING_RESULT, render_result_select};
use super::verdict_panel::VerdictView;
use crate::components::market::rank_outcomes;
use crate::components::{
    Tone, button, case_labels, description_list, notice, panel, reactive_view, source_link, text_rows,
    time_with_countdown, untrusted_text,
};
use crate::platform::remote::Loaded;
use crate::state::format::format_collateral;
use crate::state::route::{self, Page};
use crate::wallet::{self, Action, format_payment, get_call_builder};

/// One draft serves a market, so it is kept if someone else opens or appeals the case first.
#[derive(Clone, Copy)]
pub(super) struct MarketFilingDraft {
    result: RwSignal<String>,
    pleading: PleadingDraft,
}

#[derive(Clone, Copy)]
struct MarketFilingForm {
    page: Loaded<DisputePageState>,
    draft: MarketFilingDraft,
    pleading: PleadingForm,
    /// The selected result, if the case accepts it now.
    result: Memo<Option<u8>>,
}

impl MarketFilingDraft {
    pub fn open(market_id: u64) -> Self {
        let result = RwSignal::default();
        Self {
            result,
            pleading: PleadingDraft::open(&format!("market.{market_id}"), vec![("result".to_owned(), result)]),
        }
    }

    pub fn render_form(self, page: Loaded<DisputePageState>, role: Role, rules: MarketFilingRules) -> AnyView {
        let state = page.get();
        let entries = state.state.dossier.as_ref().map_or(&[][..], |dossier| &dossier.entries);
        self.prefill(entries, &rules);
        let options = list_result_options(&state.state.market, &rules, role);
        let (accepted_options, pleading_rules) = (options.clone(), rules.clone());
        let result = Memo::new(move |_| {
            let selected = self.result.get();
            accepted_options.iter().find(|(key, _)| *key == selected)?.0.parse().ok()
        });
        let pleading = PleadingForm::new(self.pleading, move || {
            PleadingRules::Market(pleading_rules.clone(), result.get().unwrap_or(pleading_rules.verdict_outcome))
        });
        let form = MarketFilingForm { page, draft: self, pleading, result };
        let (title, submit_label) = match role {
            Role::Claimant => ("Open a case", "Review the dispute"),
            Role::Respondent => ("Join the case", "Review the submission"),
            Role::Appellant => ("Appeal", "Review the appeal"),
        };
        let list_other_errors = move || result.get().is_none().then(|| MISSING_RESULT.to_owned()).into_iter().collect();
        view! {
            <div class="split terms-first">
                <div class="stack sticky-side">{reactive_view(move || render_verdict(&page.get()))}</div>
                <section class="stack" aria-label=title>
                    <div class="row spread"><h2>{title}</h2><div class="row">{self.pleading.storage.render_menu()}</div></div>
                    {reactive_view(move || render_earlier_filing_notice(&page.get()))}
                    <div class="stack tight">
                        {render_result_select("The right result", self.result, &options, self.pleading.is_submitted)}
                        {reactive_view(move || explain_result(result.get()?).map(|text| notice(Tone::Info, text)))}
                    </div>
                    {pleading.render_statement("Statement")}
                    {self.render_challenges(entries, &rules.cited_entries)}
                    {pleading.render_exhibits()}
                    {reactive_view(move || form.render_stakes())}
                    {pleading.render_errors(list_other_errors)}
                    {button("primary wide", submit_label, move || form.submit())}
                </section>
            </div>
        }
        .into_any()
    }

    /// Adds to the draft the query parameter `entry`, a dossier entry's index, or `why`, a failed check's finding. It
    /// also drops challenges that an earlier verdict's draft has and this form has no checkbox for.
    fn prefill(self, entries: &[DossierEntry], rules: &MarketFilingRules) {
        let draft = self.pleading;
        for index in draft.list_challenged_entries().into_iter().filter(|index| !rules.cited_entries.contains(index)) {
            draft.set_challenged(index, false);
        }
        let mut statement = route::get_param("why");
        let index: Option<u8> = route::get_param("entry").parse().ok();
        if let Some((index, entry)) = index.and_then(|index| Some((index, entries.get(usize::from(index))?))) {
            statement = format!("The source does not support entry {}.", entry.id);
            draft.set_challenged(index, rules.cited_entries.contains(&index));
        }
        if draft.statement.read().is_empty() {
            draft.statement.set(statement);
        }
        // A reload must not undo the user's later edits.
        for key in ["why", "entry"].into_iter().filter(|key| !route::get_param(key).is_empty()) {
            route::set_param(key, "");
        }
    }

    fn render_challenges(self, entries: &[DossierEntry], cited_entries: &[u8]) -> Option<AnyView> {
        let draft = self.pleading;
        let render_checkbox = |&index: &u8| {
            let entry = entries.get(usize::from(index))?;
            let on_input = move |event| draft.set_challenged(index, event_target_checked(&event));
            let item = view! {
                <li>
                    <label class="check">
                        <input type="checkbox" prop:checked=move || draft.list_challenged_entries().contains(&index) on:input=on_input />
                        <span><span class="visually-hidden">"Challenge "</span><code>{entry.id.clone()}</code>" "{untrusted_text(&entry.text)}</span>
                    </label>
                    <p class="small">{source_link(&entry.source, &entry.source)}</p>
                </li>
            };
            Some(item.into_any())
        };
        let hint = format!(
            "Tick up to {MAX_CHALLENGED_ENTRIES} that are not on their pages. The court searches the whole page, and strikes an entry that it lacks."
        );
        let fieldset = view! {
            <fieldset class="stack tight">
                <legend>"Challenge cited entries"</legend>
                <p class="small muted prose">{hint}</p>
                <ul class="list challenges">{cited_entries.iter().filter_map(render_checkbox).collect::<Vec<_>>()}</ul>
            </fieldset>
        };
        (!cited_entries.is_empty()).then(|| fieldset.into_any())
    }
}

impl MarketFilingForm {
    fn render_stakes(self) -> Option<AnyView> {
        let page = self.page.get();
        let terms = page.filing.as_ref()?;
        let kind = if terms.window.role == Role::Appellant { PaymentKind::AppealBond } else { PaymentKind::Bond };
        let fee = compute_fee(&page, terms, &self.pleading.get_pleading());
        let cost_rows =
            vec![format_payment(kind, U256::from(terms.window.get_deposit(terms.stakes.bond))), format_fee_row(fee)];
        let endings = match self.result.get() {
            None => view! { <p class="small muted">"Choose a result to see what each ending pays."</p> }.into_any(),
            Some(result) => view! {
                {text_rows(format_position_rows(&page, result))}
                <p class="small muted">"What you get back, if nobody else joins:"</p>
                <div class="endings">{text_rows(format_payout_rows(&page, terms, result, fee))}</div>
            }
            .into_any(),
        };
        let deadline = description_list(vec![("File by", time_with_countdown(terms.window.deadline))]);
        Some(panel("What is at stake", view! { {deadline}{text_rows(cost_rows)}{endings} }.into_any()))
    }

    fn submit(self) {
        let page = self.page.get();
        let (Some(pleading), Some(result), Some(terms)) = (self.pleading.submit(), self.result.get(), &page.filing)
        else {
            return;
        };
        let (market, window, fee) = (&page.state.market, terms.window, compute_fee(&page, terms, &pleading));
        let call = get_call_builder().file_submission(market.id, &window, (result, &pleading), terms.stakes.bond, fee);
        let title = match window.role {
            Role::Claimant => "Dispute the verdict",
            Role::Respondent => "Join the case",
            Role::Appellant => "Appeal",
        };
        let action = Action::from_call(title, call)
            .with_displayed_market(market)
            .with_row("The right result", get_result_label(&market.terms, result))
            .with_rows(format_payout_rows(&page, terms, result, fee))
            .with_note("What you file is public and permanent.");
        let (delete_draft, market_id) = (self.draft.pleading.prepare_deletion(), market.id);
        wallet::review_and_sign(action, move |receipt| {
            delete_draft();
            // The user may have left the form while the transaction was pending.
            match window.case_id {
                _ if untrack(route::get_current_page) != Page::Dispute(market_id) => {}
                Some(case_id) => Page::Case(case_id).navigate(),
                None => navigate_to_filed_case(&receipt),
            }
        });
    }
}

fn compute_fee(page: &DisputePageState, terms: &FilingTerms, pleading: &Pleading) -> u128 {
    page.fees.compute_pleading_fee(true, terms.window.role, pleading)
}

fn format_payout_rows(page: &DisputePageState, terms: &FilingTerms, result: u8, fee: u128) -> Vec<(String, String)> {
    let standing = page.record.as_ref().map_or(Ruling::None, |record| record.case.ruling);
    let quote = FilingQuote::for_market_case(&terms.window, &terms.stakes, result, standing);
    let mut rows = case_labels::format_payout_rows(&quote, true);
    let reward = terms.reward_inputs.compute_reward(&page.state.market, result, fee);
    if reward > 0 {
        // A later submission has a share only if the court relies on its evidence.
        let prize = if terms.stakes.stakes.is_empty() { "Plus a reward" } else { "A reward, shared by evidence," };
        let label = format!("{prize} if it becomes {}", get_result_label(&page.state.market.terms, result));
        rows.insert(1, (label, format_collateral(reward)));
    }
    rows
}

/// What the account's position pays under the verdict, and under `result`. Empty if both pay nothing.
fn format_position_rows(page: &DisputePageState, result: u8) -> Vec<(String, String)> {
    let (market, verdict) = (&page.state.market, page.state.market.resolution.outcome);
    let results = [verdict].into_iter().chain(Some(result).filter(|result| ![verdict, TOO_EARLY].contains(result)));
    let payouts: Vec<_> = results
        .map(|result| (result, page.state.holding.compute_payout(market, get_paid_outcome(result)).total()))
        .collect();
    let has_position = payouts.iter().any(|(_, payout)| *payout > 0);
    let format_row = |(result, payout): (u8, u128)| {
        (format!("Your payout on {}", get_result_label(&market.terms, result)), format_collateral(payout))
    };
    payouts.into_iter().filter(|_| has_position).map(format_row).collect()
}

/// The results that a submission in `role` may ask for, as (value, label) options.
fn list_result_options(market: &Market, rules: &MarketFilingRules, role: Role) -> Vec<(String, String)> {
    let mut results: Vec<_> = rank_outcomes(market).into_iter().map(|(outcome, _)| outcome as u8).collect();
    results.extend(rules.list_results().into_iter().filter(|result| *result >= market.pool.outcomes));
    let to_option = |result: u8| match get_result_label(&market.terms, result) {
        label if result != rules.verdict_outcome => Some((result.to_string(), label.to_owned())),
        label => (role == Role::Respondent).then(|| (result.to_string(), format!("{label} (defend the verdict)"))),
    };
    results.into_iter().filter_map(to_option).collect()
}

fn explain_result(result: u8) -> Option<&'static str> {
    match result {
        UNRESOLVABLE => Some("The sources cannot settle the question. Everyone gets back what they put in."),
        TOO_EARLY => Some("The result can still change before the close. The verdict is cleared, and trading reopens."),
        INVALID_MARKET => Some(
            "The criteria, framework or sources are rigged. You may cite any page. Everyone gets back what they put in, \
             and the challengers share half of the creator's bond.",
        ),
        _ => None,
    }
}

fn render_verdict(page: &DisputePageState) -> Option<AnyView> {
    let (market, details) = (&page.state.market, page.record.as_ref().and_then(|record| record.case.details.as_ref()));
    let view = VerdictView {
        outcome_label: market.get_outcome_label(market.resolution.outcome),
        dossier: page.state.dossier.as_ref()?,
        judgment: page.state.judgment.as_ref()?,
        is_overturned: false,
        struck_entries: details.map_or(0, |details| details.struck_entries),
    };
    Some(view.render())
}

fn render_earlier_filing_notice(page: &DisputePageState) -> Option<AnyView> {
    let submissions = &page.record.as_ref().filter(|_| page.state.is_connected())?.replay.submissions;
    let has_filed = submissions.iter().any(|submission| submission.party == page.state.holding.account);
    has_filed.then(|| notice(Tone::Info, "You have already filed in this case. Another submission takes another bond."))
}
