//! The connected account's ballot: its weight, its commit and its reveal.

use std::rc::Rc;

use alloy_primitives::{B256, U256};
use construe_protocol::amount;
use construe_protocol::court::{Poll, VotePhase, secret};
use construe_protocol::terms::UNRESOLVABLE;
use leptos::prelude::*;

use super::dispute_state::DisputePageState;
use super::result_select::render_result_select;
use crate::components::market::rank_outcomes;
use crate::components::{Tone, button, notice, panel, reactive_view, status_badge, text_rows, untrusted_text};
use crate::platform::browser::spawn;
use crate::platform::remote::Loaded;
use crate::platform::storage;
use crate::state::chain::get_chain;
use crate::state::format::format_datetime;
use crate::wallet::{self, Action, SignError, get_call_builder};

/// The OpenZeppelin default, which nearly every voting token uses.
const WEIGHT_DECIMALS: u8 = 18;
const SECRET_VERSION: u32 = 1;

#[derive(Clone, Debug, thiserror::Error)]
enum BallotError {
    #[error(transparent)]
    Sign(#[from] SignError),
    #[error("This signature does not open your ballot. Use the wallet and the browser that sealed it.")]
    WrongSecret,
}

#[derive(Clone, Copy)]
enum BallotStep {
    Commit(u8),
    /// Recovers the committed outcome on a device that has no stored secret.
    Show,
    Reveal,
}

#[derive(Clone, Copy)]
struct BallotPanel {
    page: Loaded<DisputePageState>,
    error_message: RwSignal<String>,
    /// The secret that was last derived, in case the browser does not store it.
    derived_secret: RwSignal<Option<B256>>,
}

pub(super) fn format_weight(units: U256) -> String {
    amount::format(units, WEIGHT_DECIMALS)
}

pub(super) fn render_ballot_panel(page: Loaded<DisputePageState>, phase: VotePhase) -> AnyView {
    let ballot = BallotPanel { page, error_message: RwSignal::default(), derived_secret: RwSignal::default() };
    let form =
        (phase == VotePhase::Commit && !page.get().disputes.ballot.weight.is_zero()).then(|| ballot.render_form());
    let error = reactive_view(move || {
        Some(ballot.error_message.get())
            .filter(|text| !text.is_empty())
            .map(|text| notice(Tone::Bad, untrusted_text(&text)))
    });
    panel("Your ballot", view! { {reactive_view(move || ballot.render_status(phase))}{form}{error} }.into_any())
}

impl BallotPanel {
    fn render_form(self) -> AnyView {
        let (selected, is_submitted) = (RwSignal::new(String::new()), RwSignal::new(false));
        let market = &self.page.get().state.market;
        let outcomes = rank_outcomes(market).into_iter().map(|(outcome, _)| outcome as u8).chain([UNRESOLVABLE]);
        let options: Vec<_> =
            outcomes.map(|result| (result.to_string(), market.get_outcome_label(result).to_owned())).collect();
        let commit = move || match selected.read().parse() {
            Ok(result) => self.run_step(BallotStep::Commit(result)),
            Err(_) => is_submitted.set(true),
        };
        let select = render_result_select("Your vote", selected, &options, is_submitted);
        view! { {select}{button("primary wide", "Seal my vote", commit)} }.into_any()
    }

    fn render_status(self, phase: VotePhase) -> Option<AnyView> {
        let page = self.page.get();
        let (market, ballot, poll) = (&page.state.market, &page.disputes.ballot, page.disputes.poll.as_ref()?);
        if !page.state.is_connected() {
            return Some(button("wide", "Connect to vote", wallet::open_connect_dialog));
        }
        let reveal_reminder = format!(
            "Your vote counts only if you reveal it between {} and {}.",
            format_datetime(poll.commit_by.into()),
            format_datetime(poll.reveal_by.into())
        );
        let status = match (ballot.revealed, ballot.commitment, phase) {
            (Some(result), ..) => status_badge(Tone::Good, format!("Counted for {}", market.get_outcome_label(result))),
            _ if ballot.weight.is_zero() => notice(Tone::Info, explain_weight(poll)),
            (_, None, VotePhase::Commit) => notice(Tone::Info, reveal_reminder),
            (_, Some(_), VotePhase::Over) => notice(Tone::Info, "Your vote was not revealed, so it did not count."),
            (_, Some(_), _) => {
                let (label, show_button) = match self.find_known_secret(&page) {
                    Some((_, result)) => (format!("Sealed for {}", market.get_outcome_label(result)), None),
                    None => (
                        "Sealed".to_owned(),
                        Some(button("wide", "Show my vote", move || self.run_step(BallotStep::Show))),
                    ),
                };
                let reveal_button = (phase == VotePhase::Reveal)
                    .then(|| button("primary wide", "Reveal my vote", move || self.run_step(BallotStep::Reveal)));
                view! { {status_badge(Tone::Good, label)}{notice(Tone::Warn, reveal_reminder)}{reveal_button.or(show_button)} }
                    .into_any()
            }
            (_, None, _) => notice(Tone::Info, "You cast no ballot."),
        };
        Some(view! { {text_rows(vec![("Your weight".to_owned(), format_weight(ballot.weight))])}{status} }.into_any())
    }

    /// The secret that opens the committed ballot, and its outcome, if no signature is needed to find them.
    fn find_known_secret(self, page: &DisputePageState) -> Option<(B256, u8)> {
        let candidates = [self.derived_secret.get(), storage::load(&get_storage_key(page), SECRET_VERSION)];
        candidates.into_iter().flatten().find_map(|secret| Some((secret, recover_outcome(page, secret)?)))
    }

    fn run_step(self, step: BallotStep) {
        let page = self.page.get();
        let known_secret = self.find_known_secret(&page).map(|(secret, _)| secret);
        self.error_message.set(String::new());
        spawn(async move {
            if let Err(error) = self.take_step(page, step, known_secret).await {
                self.error_message.try_set(error.to_string());
            }
        });
    }

    async fn take_step(
        self,
        page: Rc<DisputePageState>,
        step: BallotStep,
        known_secret: Option<B256>,
    ) -> Result<(), BallotError> {
        let Some(poll) = &page.disputes.poll else { return Ok(()) };
        let (market, voter, builder) = (&page.state.market, page.state.holding.account, get_call_builder());
        let secret = match known_secret {
            Some(secret) => secret,
            None => derive_secret(&page).await?,
        };
        self.derived_secret.try_set(Some(secret));
        let get_committed_outcome = || recover_outcome(&page, secret).ok_or(BallotError::WrongSecret);
        let (action, outcome) = match step {
            BallotStep::Show => return get_committed_outcome().map(drop),
            BallotStep::Commit(outcome) => {
                // The secret is stored for wallets whose signatures are not deterministic.
                storage::save(&get_storage_key(&page), SECRET_VERSION, &secret);
                let call =
                    builder.commit_ballot(market.id, secret::compute_commitment(market.id, voter, outcome, secret));
                let note =
                    format!("Your vote counts only if you reveal it by {}.", format_datetime(poll.reveal_by.into()));
                (Action::from_call("Seal your vote", call).with_note(note), outcome)
            }
            BallotStep::Reveal => {
                let outcome = get_committed_outcome()?;
                (
                    Action::from_call("Reveal your vote", builder.reveal_ballot(market.id, voter, outcome, secret)),
                    outcome,
                )
            }
        };
        let action = action.with_row("Your vote", market.get_outcome_label(outcome)).with_displayed_market(market);
        wallet::review_and_sign(action, drop);
        Ok(())
    }
}

fn explain_weight(poll: &Poll) -> &'static str {
    match poll.moments.is_none() {
        true => "Only tokens that were delegated to you before the market was created can vote.",
        false => {
            "Your weight is the least that was delegated to you before the market was created and at 64 moments \
             since, so borrowed tokens cannot vote."
        }
    }
}

fn get_storage_key(page: &DisputePageState) -> String {
    get_chain().get_storage_key(&format!("ballot.{}.{}", page.state.market.id, page.state.holding.account))
}

fn recover_outcome(page: &DisputePageState, secret: B256) -> Option<u8> {
    let (poll, commitment) = (page.disputes.poll.as_ref()?, page.disputes.ballot.commitment?);
    secret::recover_outcome(poll, page.state.market.id, page.state.holding.account, secret, commitment)
}

/// Derives the secret from a signature, so that the same wallet reproduces it on any device.
async fn derive_secret(page: &DisputePageState) -> Result<B256, SignError> {
    let deployment = &get_chain().deployment;
    let message = secret::build_message(deployment.chain_id, deployment.contracts.vote, page.state.market.id);
    Ok(secret::hash_signature(&wallet::sign_message(page.state.holding.account, &message).await?))
}
