//! What a market's resolution waits for, and the permissionless call that advances it.

use construe_protocol::judging::round::RoundKind;
use construe_protocol::market::{MarketStage, NextStep, RoundPhase, compute_round_pay, compute_winning_round_pay};
use leptos::prelude::*;

use super::evidence::format_round_name;
use crate::components::{Tone, button, description_list, icon, panel, status_badge, text_rows, time_with_countdown};
use crate::state::format::format_collateral;
use crate::state::market::MarketState;
use crate::state::route::Page;
use crate::wallet::{self, Action, format_payment, get_call_builder};

pub(super) fn render_next_step(state: &MarketState) -> Option<AnyView> {
    let Some(step) = state.next_step else { return render_pending_step(state) };
    let (market, snapshot) = (&state.market, &state.snapshot);
    let next_round_label = format!("Start round {}", market.resolution.round.saturating_add(1));
    let (label, explanation) = match step {
        NextStep::StartInvestigation if !state.has_rounds() => (
            "Start resolution",
            "Trading has closed. Anyone may pay for the research, and the judge then starts automatically.",
        ),
        NextStep::StartInvestigation if market.resolution.round == 0 => (
            "Start resolution",
            "Anyone may pay for the first round. Two researchers gather evidence, and three independent judges rule on it.",
        ),
        NextStep::StartInvestigation => (
            next_round_label.as_str(),
            "The last round named no winner. Anyone may pay for the next: new research, and five judges of whom three must agree.",
        ),
        NextStep::RetryJudgment if !state.has_rounds() => (
            "Ask the judge again",
            "The prepaid tries gave no verdict. The dossier is kept, and anyone may pay for another.",
        ),
        NextStep::RetryJudgment | NextStep::Advance if market.progress.is_paused => (
            "Retry the failed jobs",
            "A job failed, which decides nothing. The round keeps the answers that it has, and anyone may ask again for the rest.",
        ),
        NextStep::RetryJudgment | NextStep::Advance => (
            "Record the result",
            "A job has ended or run out of time. Anyone may record that, which starts the next step.",
        ),
        NextStep::AwaitOracle => (
            "Schedule the job",
            "The job waits for the oracle's funds, an executor or a model. Anyone may top up the funds in Settings.",
        ),
        // A claim also finalizes the market.
        NextStep::Finalize
            if state.result.is_some_and(|result| state.holding.compute_payout(market, result).total() > 0) =>
        {
            return None;
        }
        NextStep::Finalize => {
            ("Finalize", "The result can no longer change. Anyone may record it, and the first claim does so anyway.")
        }
    };
    let call = get_call_builder().take_next_step(market, step, snapshot);
    let fees = call.payments().iter().filter(|fee| !fee.amount.is_zero());
    let mut terms: Vec<_> = fees.map(|fee| format_payment(fee.kind, fee.amount)).collect();
    if step == NextStep::StartInvestigation && snapshot.bounty > 0 {
        terms.extend(list_reward_rows(state));
    }
    let action = Action::from_call(label, call).with_displayed_market(&state.market).with_rows(terms.clone());
    let button_class = if step == NextStep::Finalize { "wide" } else { "primary wide" };
    let step_button = button(button_class, label, move || wallet::review_and_sign(action.clone(), drop));
    Some(panel("Next step", view! { <p class="small">{explanation}</p>{text_rows(terms)}{step_button} }.into_any()))
}

fn list_reward_rows(state: &MarketState) -> Vec<(String, String)> {
    let bounty = state.snapshot.bounty;
    let rows: &[_] = match state.has_rounds() {
        true => &[
            ("Your reward, if it names the winner", compute_winning_round_pay(bounty, state.market.resolution.round)),
            ("Your reward otherwise", compute_round_pay(bounty)),
        ],
        false => &[("Bounty, if yours gives the verdict", bounty)],
    };
    rows.iter().map(|&(label, amount)| (label.to_owned(), format_collateral(amount))).collect()
}

fn render_pending_step(state: &MarketState) -> Option<AnyView> {
    let (market, progress) = (&state.market, &state.market.progress);
    let render_text = |text: &'static str| view! { <p class="small">{text}</p> }.into_any();
    let render_status = |tone, text: String| view! { <div role="status">{status_badge(tone, text)}</div> }.into_any();
    let render_time = |label: &str, time: u64| description_list(vec![(label, time_with_countdown(time))]);
    let render_dispute_link = |label: &'static str| {
        view! { <a class="button" href=Page::Dispute(market.id).to_href()>{icon("scales")}{label}</a> }.into_any()
    };
    let due_at = u64::from(progress.due_at);
    let content = match state.stage {
        MarketStage::Proposed => vec![
            render_text("If nobody disputes the verdict, it becomes the result."),
            render_time("Claims open", market.get_dispute_deadline()?),
            render_dispute_link("Dispute the verdict"),
        ],
        MarketStage::Disputed => vec![
            render_text("Payouts wait for the court, and for any vote that follows."),
            render_dispute_link("See the dispute"),
        ],
        MarketStage::Decided | MarketStage::Final => return None,
        MarketStage::Closed if market.resolution.round == 0 => vec![
            render_text("Trading has closed. Research waits, so that the sources have time to report."),
            render_time("Round 1 opens", due_at),
        ],
        MarketStage::Closed => vec![
            render_text("The last round named no winner. The next one waits for new evidence, and has five judges."),
            render_time(&format!("Round {} opens", market.resolution.round.saturating_add(1)), due_at),
        ],
        MarketStage::Trading if market.resolution.phase == RoundPhase::Idle => return None,
        _ if progress.is_paused => vec![
            render_status(Tone::Warn, "Paused after a failed job".to_owned()),
            render_text(
                "A failure decides nothing. The round keeps the answers that it has, and the timeout is extended.",
            ),
            render_time("Retry from", due_at),
        ],
        _ => vec![render_status(Tone::Busy, describe_running_jobs(state)), render_time("Due by", due_at)],
    };
    Some(panel("Next step", content.into_any()))
}

fn describe_running_jobs(state: &MarketState) -> String {
    let resolution = &state.market.resolution;
    let kind = if resolution.is_early { RoundKind::Early } else { RoundKind::Regular(resolution.round) };
    match (state.has_rounds(), state.stage == MarketStage::Judging || resolution.phase == RoundPhase::Judging) {
        (true, false) => format!("{}: researchers are reading the sources", format_round_name(kind)),
        (true, true) => format!("{}: judges are reading the evidence", format_round_name(kind)),
        (false, false) => "An agent is reading the sources".to_owned(),
        (false, true) => "The judge is reading the dossier".to_owned(),
    }
}
