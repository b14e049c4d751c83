//! The actions that the user can take in a case.

use alloy_primitives::U256;
use construe_client::contracts::transactions::PaymentKind;
use construe_protocol::court::{CaseAction, CaseStage, FilingQuote, Role};
use leptos::prelude::*;

use super::case_state::CaseState;
use super::claim::format_fee_row;
use super::pleading::{PleadingDraft, PleadingForm, PleadingRules};
use crate::components::{Tone, button, case_labels, copy_button, notice, reactive_view, remount_view, text_rows};
use crate::platform::browser;
use crate::platform::remote::Loaded;
use crate::state::chain::get_chain;
use crate::state::format::{format_collateral, format_cost};
use crate::state::route::Page;
use crate::wallet::{self, Action, create_withdrawal_action, format_payment, get_call_builder};

/// The buttons for the actions that have no form on this page.
pub(super) fn render_buttons(state: &CaseState) -> Vec<AnyView> {
    let (case, builder) = (&state.record.case, get_call_builder());
    let render_dispute_link = |class: &'static str, label: &'static str| {
        view! { <a class=class href=Page::Dispute(case.market_id).to_href()>{label}</a> }.into_any()
    };
    let render_action = |step: &CaseAction| {
        let (label, action) = match step {
            CaseAction::Advance => {
                let action = Action::from_call("Move the case on", builder.advance_case(case.id));
                let button = render_action_button("primary wide", "Move the case on", action);
                let note = "The next step is due, and waits for anyone to send it. It costs only the network fee.";
                return Some(
                    view! { <div class="stack tight">{button}<p class="small muted">{note}</p></div> }.into_any(),
                );
            }
            CaseAction::Withdraw => {
                let action = Action::from_call("Withdraw the case", builder.withdraw_case(case.id));
                ("Withdraw the case", action.with_row("Yours to collect", format_cost(case.stake)))
            }
            CaseAction::Retry => {
                let call = builder.retry_case(case.id, state.retry.clone()?);
                ("Run the failed jobs again", Action::from_call("Run again", call))
            }
            CaseAction::Join => return Some(render_dispute_link("button primary wide", "Join the case")),
            CaseAction::Appeal if case_labels::is_joinable(case) => {
                return Some(render_dispute_link("button primary wide", "Appeal"));
            }
            CaseAction::Answer | CaseAction::Appeal => return None,
        };
        Some(render_action_button("wide", label, action))
    };
    let mut buttons: Vec<_> = state.actions.iter().filter_map(render_action).collect();
    buttons.extend(render_withdrawal(state));
    match (case.is_market_case(), case.stage) {
        (true, CaseStage::Closed) => buttons.push(render_dispute_link("button wide", "See the result and any vote")),
        (false, stage) if !case.answered && stage != CaseStage::Closed => buttons.push(match state.account {
            None => button("wide", "Connect to answer", wallet::open_connect_dialog),
            Some(_) => copy_button(
                "Copy the link for the respondent",
                browser::to_absolute_url(&Page::Case(case.id).to_href()),
            ),
        }),
        _ => {}
    }
    buttons
}

fn render_action_button(button_class: &str, label: &str, action: Action) -> AnyView {
    button(button_class, label, move || wallet::review_and_sign(action.clone(), drop))
}

/// The court keeps one balance for an account, so the button says where its amount comes from.
fn render_withdrawal(state: &CaseState) -> Option<AnyView> {
    let (account, balance) = (state.account.filter(|_| state.court_balance > 0)?, state.court_balance);
    let (button_class, origin) = match state.get_own_payout() {
        Some(payout) if payout > 0 => ("primary wide", "Your court balance, from all your cases and votes."),
        _ => ("wide", "Your court balance, from other cases and votes."),
    };
    let label = format!("Collect {}", format_collateral(balance));
    let collect = render_action_button(button_class, &label, create_withdrawal_action(account, balance));
    Some(view! { <div class="stack tight">{collect}<p class="small muted">{origin}</p></div> }.into_any())
}

/// The form for the answer or the appeal of a two-party case. `drafts` has one for each of those roles.
pub(super) fn render_pleading_form(state: Loaded<CaseState>, drafts: [(Role, PleadingDraft); 2]) -> AnyView {
    let role = Memo::new(move |_| {
        let state = state.get();
        state.actions.iter().filter(|_| !case_labels::is_joinable(&state.record.case)).find_map(|step| match step {
            CaseAction::Answer => Some(Role::Respondent),
            CaseAction::Appeal => Some(Role::Appellant),
            _ => None,
        })
    });
    reactive_view(move || {
        let role = role.get()?;
        let (_, draft) = drafts.into_iter().find(|(draft_role, _)| *draft_role == role)?;
        Some(remount_view(untrack(|| render_form(state, role, draft))))
    })
}

fn render_form(state: Loaded<CaseState>, role: Role, draft: PleadingDraft) -> AnyView {
    if get_chain().deployment.protocol.require_current().is_err() {
        return notice(Tone::Info, "This case runs protocol 1. Answer or appeal it on release 1's site.");
    }
    let (title, statement_label, submit_label) = match role {
        Role::Appellant => ("Appeal", "Grounds of appeal", "Review the appeal"),
        _ => ("Answer", "Statement", "Review the answer"),
    };
    let form = PleadingForm::new(draft, move || PleadingRules::TwoParty(role));
    view! {
        <section class="card stack" aria-label=title>
            <div class="row spread"><h2>{title}</h2><div class="row">{draft.storage.render_menu()}</div></div>
            {form.render_statement(statement_label)}
            {form.render_exhibits()}
            <div class="endings">{reactive_view(move || text_rows(PleadingTerms::new(&state.get(), role, form).rows))}</div>
            {form.render_errors(Vec::new)}
            {button("primary wide", submit_label, move || submit_pleading(&state.get(), role, form, draft))}
        </section>
    }
    .into_any()
}

struct PleadingTerms {
    deposit: u128,
    fee: u128,
    rows: Vec<(String, String)>,
}

impl PleadingTerms {
    fn new(CaseState { record, fees, account, .. }: &CaseState, role: Role, form: PleadingForm) -> Self {
        let case = &record.case;
        let side = if *account == Some(case.claimant) { Role::Claimant } else { Role::Respondent };
        let (kind, quote) = match role {
            Role::Appellant => {
                (PaymentKind::AppealBond, FilingQuote::for_two_party_appeal(case.to_payout_inputs(), side))
            }
            _ => (PaymentKind::Stake, FilingQuote::for_two_party_case(case.stake, side)),
        };
        let fee = fees.compute_pleading_fee(false, role, &form.get_pleading());
        let mut rows = vec![format_payment(kind, U256::from(quote.deposit)), format_fee_row(fee)];
        rows.extend(case_labels::format_payout_rows(&quote, false));
        Self { deposit: quote.deposit, fee, rows }
    }
}

fn submit_pleading(state: &CaseState, role: Role, form: PleadingForm, draft: PleadingDraft) {
    let Some(pleading) = form.submit() else { return };
    let (builder, case_id) = (get_call_builder(), state.record.case.id);
    let PleadingTerms { deposit, fee, rows } = PleadingTerms::new(state, role, form);
    let action = match role {
        Role::Appellant => Action::from_call("Appeal", builder.appeal_case(case_id, &pleading, deposit, fee)),
        _ => Action::from_call("Answer the case", builder.answer_case(case_id, &pleading, deposit, fee)),
    };
    let delete_draft = draft.prepare_deletion();
    wallet::review_and_sign(action.with_rows(rows), move |_| delete_draft());
}
