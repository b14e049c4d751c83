//! The form that files a two-party case.

use alloy_primitives::U256;
use construe_client::contracts::transactions::PaymentKind;
use construe_client::rpc::Receipt;
use construe_protocol::abi::Court::CaseFiled;
use construe_protocol::address::parse_address;
use construe_protocol::court::{Claim, FilingQuote, FilingValidationError, JobFees, Role};
use construe_protocol::deployment::{RITUAL_CLI_TYPE, RITUAL_MODEL};
use leptos::prelude::*;

use super::pleading::{PleadingDraft, PleadingForm, PleadingRules};
use crate::components::{Field, Tone, button, case_labels, notice, panel, reactive_view, text_rows};
use crate::platform::remote::Remote;
use crate::state::chain::get_chain;
use crate::state::court::get_court_client;
use crate::state::route::Page;
use crate::state::{account, format};
use crate::wallet::{self, Action, format_payment, get_call_builder};

/// The window whose option has an empty value, so that an untouched form saves no draft.
const DEFAULT_WINDOW: u32 = 259_200;
const WINDOW_OPTIONS: &[(&str, &str)] =
    &[("86400", "1 day"), ("", "3 days"), ("604800", "7 days"), ("1209600", "14 days")];

#[derive(Clone, Copy)]
struct FilingForm {
    text: RwSignal<String>,
    respondent: RwSignal<String>,
    stake: RwSignal<String>,
    window: RwSignal<String>,
    draft: PleadingDraft,
    pleading: PleadingForm,
}

pub(super) fn render_form() -> AnyView {
    if let Err(outdated) = get_chain().deployment.protocol.require_current() {
        return notice(Tone::Info, outdated.to_string());
    }
    let [text, respondent, stake, window] = Default::default();
    let fields = [("claim", text), ("respondent", respondent), ("stake", stake), ("window", window)];
    let draft = PleadingDraft::open("new", fields.map(|(key, field)| (key.to_owned(), field)).into());
    let pleading = PleadingForm::new(draft, || PleadingRules::TwoParty(Role::Claimant));
    let form = FilingForm { text, respondent, stake, window, draft, pleading };
    Remote::once(|| async { get_court_client().get_summary(None).await })
        .render_once(move |summary| form.render(summary.get().fees))
}

/// Navigates to the case that `receipt` created, if it created one.
pub(super) fn navigate_to_filed_case(receipt: &Receipt) {
    if let Some(filed) = receipt.find_event::<CaseFiled>(get_chain().deployment.contracts.court) {
        Page::Case(filed.caseId.saturating_to()).navigate();
    }
}

pub(super) fn format_fee_row(fee: u128) -> (String, String) {
    format_payment(PaymentKind::CourtFee, U256::from(fee))
}

impl FilingForm {
    fn render(self, fees: JobFees) -> AnyView {
        let field = |label, value: RwSignal<String>, problem: fn(Self) -> Option<String>| {
            Field::new(label, value)
                .error(move || problem(self).filter(|_| self.draft.is_submitted.get() || !value.read().is_empty()))
        };
        let claim = field("Claim", self.text, |form| {
            form.find_error(|problem| matches!(problem, FilingValidationError::Claim(_)))
        });
        let respondent = field("Respondent", self.respondent, |form| {
            let parse_error = parse_address(&form.respondent.read()).err().map(|error| error.to_string());
            parse_error.or_else(|| form.find_error(|problem| *problem == FilingValidationError::Respondent))
        });
        let stake = field("Stake", self.stake, |form| {
            let parse_error = format::parse_collateral(&form.stake.read()).err().map(|error| error.to_string());
            parse_error.or_else(|| form.find_error(|problem| *problem == FilingValidationError::Stake))
        });
        let terms = view! {
            {reactive_view(move || text_rows(self.get_preview_rows(fees)))}
            <p class="small muted">"Your stake comes back whole if the case is dismissed or never answered."</p>
            {self.pleading.render_errors(move || self.list_errors().iter().map(ToString::to_string).collect())}
            {button("primary wide", "Review the filing", move || self.submit(fees))}
        };
        view! {
            <div class="split">
                <div class="stack">
                    <div class="row spread"><h2>"A claim against one address"</h2><div class="row">{self.draft.storage.render_menu()}</div></div>
                    {claim.hint("One statement that the evidence can prove or disprove.").render_textarea(2)}
                    {respondent.placeholder("0x…").render_text()}
                    {stake.hint("The respondent must match it to answer.").render_amount(&get_chain().deployment.collateral.symbol)}
                    {Field::new("Time to answer, and to appeal", self.window).render_select(WINDOW_OPTIONS)}
                    {self.pleading.render_statement("Statement")}
                    {self.pleading.render_exhibits()}
                </div>
                <div class="sticky-side">{panel("What you pay and get", terms.into_any())}</div>
            </div>
        }
        .into_any()
    }

    fn to_claim(self) -> Claim {
        Claim {
            text: self.text.read().trim().to_owned(),
            respondent: parse_address(&self.respondent.read()).unwrap_or_default(),
            stake: format::parse_collateral(&self.stake.read()).unwrap_or_default().saturating_to(),
            window: self.window.read().parse().unwrap_or(DEFAULT_WINDOW),
            model: get_chain().deployment.models.first().map_or(RITUAL_MODEL, String::as_str).to_owned(),
            cli_type: RITUAL_CLI_TYPE,
        }
    }

    fn list_errors(self) -> Vec<FilingValidationError> {
        self.to_claim().find_errors(account::get_address().unwrap_or_default())
    }

    fn find_error(self, predicate: fn(&FilingValidationError) -> bool) -> Option<String> {
        self.list_errors().into_iter().find(predicate).map(|error| error.to_string())
    }

    fn get_fee(self, fees: JobFees) -> u128 {
        let mut pleading = self.pleading.get_pleading();
        // The preview counts the exhibit that the form requires.
        pleading.exhibits.resize_with(pleading.exhibits.len().max(1), Default::default);
        fees.compute_pleading_fee(false, Role::Claimant, &pleading)
    }

    /// The form's preview. A stake that the contract would reject has no amounts to show.
    fn get_preview_rows(self, fees: JobFees) -> Vec<(String, String)> {
        let is_valid = self.find_error(|problem| *problem == FilingValidationError::Stake).is_none();
        let (stake, fee) = (self.to_claim().stake, format_fee_row(self.get_fee(fees)));
        match is_valid {
            true => [vec![format_payment(PaymentKind::Stake, U256::from(stake)), fee], get_payout_rows(stake)].concat(),
            false => vec![fee],
        }
    }

    fn submit(self, fees: JobFees) {
        let Some(pleading) = self.pleading.submit().filter(|_| self.list_errors().is_empty()) else { return };
        let claim = self.to_claim();
        let call = get_call_builder().file_case(&claim, &pleading, self.get_fee(fees));
        let payout_rows = get_payout_rows(call.get_collateral_amount().saturating_to());
        let action = Action::from_call("File the case", call)
            .with_row("Against", claim.respondent.to_string())
            .with_rows(payout_rows)
            .with_note("What you file is public and permanent.");
        let delete_draft = self.draft.prepare_deletion();
        wallet::review_and_sign(action, move |receipt| {
            delete_draft();
            navigate_to_filed_case(&receipt);
        });
    }
}

fn get_payout_rows(stake: u128) -> Vec<(String, String)> {
    case_labels::format_payout_rows(&FilingQuote::for_two_party_case(stake, Role::Claimant), false)
}
