//! The token vote that may follow a market's case: the call, the tally and the close.

use alloy_primitives::U256;
use construe_client::contracts::transactions::PaymentKind;
use construe_protocol::court::{VoteCallWindow, VotePhase, VoteStage};
use leptos::prelude::*;

use super::ballot::{format_weight, render_ballot_panel};
use super::dispute_state::DisputePageState;
use super::messages::{MessageDraft, render_messages};
use crate::components::{
    Tone, button, case_labels, description_list, notice, panel, reactive_view, remount_view, text_rows,
    time_with_countdown, untrusted_text,
};
use crate::platform::remote::Loaded;
use crate::state::format::format_datetime;
use crate::wallet::{self, Action, format_payment, get_call_builder};

pub(super) fn render_vote(page: Loaded<DisputePageState>, draft: MessageDraft) -> AnyView {
    let step = Memo::new(move |_| (page.get().phase, page.get().vote_call));
    reactive_view(move || {
        let (phase, call) = step.get();
        remount_view(untrack(|| match (phase, call) {
            (Some(phase), _) => render_poll(page, phase, draft),
            (_, Some(VoteCallWindow::OpenUntil(deadline))) => render_call_form(page, deadline, draft),
            (_, Some(VoteCallWindow::OpensAt(start))) => {
                notice(Tone::Info, format!("A vote on the result can be called from {}.", format_datetime(start)))
            }
            _ => ().into_any(),
        }))
    })
}

fn render_call_form(page: Loaded<DisputePageState>, deadline: u64, draft: MessageDraft) -> AnyView {
    let bond = page.get().disputes.state.get_vote_bond();
    let terms = vec![
        format_payment(PaymentKind::Bond, U256::from(bond)),
        ("If two thirds and the quorum change the result".to_owned(), case_labels::format_return(bond, bond)),
        ("Otherwise, a tie or silence included".to_owned(), "0".to_owned()),
    ];
    let terms_view = text_rows(terms.clone());
    let form = draft.render_form("primary", "Review the call", move |message| {
        let market = &page.get().state.market;
        Action::from_call("Call a vote", get_call_builder().call_vote(market.id, message, bond))
            .with_displayed_market(market)
            .with_rows(terms.clone())
    });
    let content = view! {
        <p class="small muted">"Holders of the vote token can overrule the court, once. If nobody calls a vote, the result is final."</p>
        {description_list(vec![("Call by", time_with_countdown(deadline))])}
        {terms_view}
        {form}
    };
    view! { <div class="prose">{panel("Call a vote", content.into_any())}</div> }.into_any()
}

fn render_poll(page: Loaded<DisputePageState>, phase: VotePhase, draft: MessageDraft) -> AnyView {
    let id = page.get().state.market.id;
    let message_count = Memo::new(move |_| page.get().disputes.poll.as_ref().map_or(0, |poll| poll.message_count));
    let message_form = (phase == VotePhase::Commit).then(|| {
        draft.render_form("", "Post", move |text| {
            Action::from_call("Post a message", get_call_builder().post_message(id, text))
                .with_note("It is public and permanent.")
        })
    });
    view! {
        <div class="split terms-first">
            {render_ballot_panel(page, phase)}
            <section class="stack" aria-label="Vote">
                <h2>"The vote"</h2>
                {reactive_view(move || render_tally(&page.get(), phase))}
                {render_messages(id, message_count)}
                {message_form}
            </section>
        </div>
    }
    .into_any()
}

fn render_tally(page: &DisputePageState, phase: VotePhase) -> Option<AnyView> {
    let (market, poll) = (&page.state.market, page.disputes.poll.as_ref()?);
    let carried_outcome = poll.get_carried_outcome().filter(|_| phase == VotePhase::Over);
    let format_result_row = |label: &str, result| (label.to_owned(), market.get_outcome_label(result).to_owned());
    let mut rows = vec![format_result_row("The result that stands", carried_outcome.unwrap_or(poll.standing_outcome))];
    rows.extend(carried_outcome.map(|_| format_result_row("Before the vote", poll.standing_outcome)));
    let requirement = format!("two thirds of revealed weight, and at least {}", format_weight(poll.quorum));
    rows.push(("A change needs".to_owned(), requirement));
    let tallies = poll.iter_tallies().filter(|(_, weight)| !weight.is_zero());
    rows.extend(
        tallies.map(|(result, weight)| {
            (format!("Revealed for {}", market.get_outcome_label(result)), format_weight(weight))
        }),
    );
    let ending = (phase == VotePhase::Over).then(|| {
        let text = carried_outcome.map_or("The vote failed, and the result stands".to_owned(), |result| {
            format!("The vote carried: {}", market.get_outcome_label(result))
        });
        let action =
            Action::from_call("Close the vote", get_call_builder().close_vote(market.id)).with_displayed_market(market);
        let close_button = (page.disputes.state.vote == VoteStage::Called)
            .then(|| button("primary", "Close the vote", move || wallet::review_and_sign(action.clone(), drop)));
        view! { <div class="row spread" role="status"><strong>{untrusted_text(&text)}</strong>{close_button}</div> }
            .into_any()
    });
    let dates = description_list(vec![
        ("Ballots close", time_with_countdown(poll.commit_by.into())),
        ("Reveals close", time_with_countdown(poll.reveal_by.into())),
    ]);
    Some(view! { {ending} {dates} {text_rows(rows)} }.into_any())
}
