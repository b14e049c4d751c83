//! Display text for a case's stage, rulings and payouts.

use std::collections::BTreeMap;

use construe_protocol::court::{
    Case, CaseEnding, CaseStage, CloseReason, FilingQuote, REVIEW_MAJORITY, REVIEW_PANEL_SEATS, Ruling,
};
use construe_protocol::judging::panel::{MIN_EXECUTORS, count_required_executors};
use construe_protocol::terms::UNRESOLVABLE;

use crate::state::format::{format_collateral, format_cost};

/// The claim of a two-party case, or the disputed market's entry in `questions`.
pub fn format_title(case: &Case, questions: &BTreeMap<u64, String>) -> String {
    if case.is_market_case() { format_market_title(case.market_id, questions) } else { case.claim.clone() }
}

pub fn format_market_title(market_id: u64, questions: &BTreeMap<u64, String>) -> String {
    questions.get(&market_id).cloned().unwrap_or_else(|| format!("Market {market_id}"))
}

pub fn get_ruling_label(ruling: Ruling) -> &'static str {
    match ruling {
        Ruling::None => "No ruling",
        Ruling::Claimant => "For the claimant",
        Ruling::Respondent => "For the respondent",
        Ruling::Inconclusive => "Inconclusive",
    }
}

pub fn format_status(case: &Case) -> String {
    let ruling_label = match (case.is_market_case(), case.ruling) {
        (true, _) if case.get_changed_result().is_some() => "Verdict overturned",
        (true, Ruling::Respondent) => "Verdict upheld",
        (true, Ruling::None) => "The verdict stands",
        (_, ruling) => get_ruling_label(ruling),
    };
    let label = match (case.stage, case.close_reason) {
        (CaseStage::None | CaseStage::Filed, _) => "Reading the filing",
        (CaseStage::AwaitingAnswer, _) if is_joinable(case) => "Open for evidence",
        (CaseStage::AwaitingAnswer, _) => "Awaiting an answer",
        (CaseStage::Answered, _) if is_joinable(case) => "The court is researching",
        (CaseStage::Answered | CaseStage::Appealed, _) => "Reading the exhibits",
        (CaseStage::Hearing, _) => "Before the panel of three",
        (CaseStage::AwaitingAppeal, _) if !case.appellant.is_zero() => "Appealed, open for evidence",
        (CaseStage::AwaitingAppeal, _) => return format!("{ruling_label}, open to appeal"),
        (CaseStage::Review, _) => "Before the panel of five",
        (CaseStage::Closed, CloseReason::Frivolous) => "Dismissed as frivolous",
        (CaseStage::Closed, CloseReason::Unreadable) => "Dismissed: an exhibit could not be read",
        (CaseStage::Closed, CloseReason::Unanswered) => "Closed unanswered",
        (CaseStage::Closed, CloseReason::Withdrawn) => "Withdrawn",
        (CaseStage::Closed, CloseReason::Outage | CloseReason::Abandoned) => {
            return format!("Timed out: {}", ruling_label.to_lowercase());
        }
        (CaseStage::Closed, CloseReason::None | CloseReason::Decided) => {
            return format!("Decided: {}", ruling_label.to_lowercase());
        }
    };
    label.to_owned()
}

/// What happens next in `case`, and which vote that needs. `None` once it is closed.
pub fn describe_next_step(case: &Case) -> Option<String> {
    let change = describe_review_majority(case.details.map_or(0, |details| details.executor_count));
    let step = match (case.stage, case.is_market_case()) {
        (CaseStage::Closed, _) => return None,
        (CaseStage::AwaitingAnswer, _) if is_joinable(case) => {
            "Anyone may join, for any result. Then three seats hear the case. "
        }
        (CaseStage::AwaitingAppeal, true) if !case.appellant.is_zero() => {
            "Anyone may join either side. Then five seats hear the case. "
        }
        (CaseStage::AwaitingAppeal, true) => "Without an appeal, the verdict stands. An appeal goes to five seats. ",
        (CaseStage::AwaitingAppeal, false) => "Without an appeal, this ruling is final. An appeal goes to five seats. ",
        (CaseStage::Appealed | CaseStage::Review, _) => "",
        (_, true) if case.details.is_some_and(|details| details.verdict_outcome == UNRESOLVABLE) => {
            "If all three seats name the same other result, five seats hear the case. "
        }
        (_, true) => "If all three seats reject the verdict, five seats hear the case. ",
        (_, false) => return Some("A ruling needs all three seats. Otherwise the case is inconclusive.".to_owned()),
    };
    Some(format!("{step}{change}"))
}

/// The vote that a change needs, on a deployment with `executor_count` trusted executors.
pub fn describe_review_majority(executor_count: u8) -> String {
    if executor_count < MIN_EXECUTORS {
        return "A change needs four of five seats.".to_owned();
    }
    let required_count = count_required_executors(REVIEW_MAJORITY, REVIEW_PANEL_SEATS, executor_count);
    format!(
        "A change needs {required_count} of the executors that hold the five seats, so that no single one can decide or veto."
    )
}

/// Whether anyone may join `case`, which excludes two-party cases and those of protocol 1.
pub fn is_joinable(case: &Case) -> bool {
    case.is_market_case() && case.details.is_some()
}

/// The payout of `quote` for each ending, as (label, amount) rows.
pub fn format_payout_rows(quote: &FilingQuote, is_market_case: bool) -> Vec<(String, String)> {
    let format_row = |&(ending, amount): &(CaseEnding, u128)| {
        let label = match (ending, is_market_case) {
            (CaseEnding::ClaimantWins, true) => "the result is changed",
            (CaseEnding::ClaimantWins, false) => "the claimant wins",
            (CaseEnding::RespondentWins, true) => "the verdict is upheld",
            (CaseEnding::RespondentWins, false) => "the respondent wins",
            (CaseEnding::FailedAppeal, true) => "it is upheld again on appeal",
            (CaseEnding::FailedAppeal, false) => "you win again on appeal",
            (CaseEnding::Inconclusive, _) => "the panel cannot agree",
            (CaseEnding::Outage, _) => "the oracle stays down",
            (CaseEnding::Abandoned, _) => "nobody retries failed jobs",
        };
        (format!("If {label}"), format_return(amount, quote.deposit))
    };
    quote.payouts.iter().map(format_row).collect()
}

/// An `amount` that is paid back on `deposit`. A whole deposit reads as it did when it was paid.
pub fn format_return(amount: u128, deposit: u128) -> String {
    match amount {
        0 => "0".to_owned(),
        _ if amount == deposit => format_cost(amount),
        _ => format_collateral(amount),
    }
}

/// The number of seats behind each of `votes`, most first: `3 for Yes, 2 for No`.
pub fn format_tally(votes: &[String]) -> String {
    let mut counts: Vec<(usize, &str)> = Vec::new();
    for vote in votes {
        if counts.iter().all(|(_, counted)| counted != vote) {
            let count = votes.iter().filter(|other| *other == vote).count();
            counts.insert(counts.partition_point(|(other, _)| *other >= count), (count, vote));
        }
    }
    counts.iter().map(|(count, vote)| format!("{count} {vote}")).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tally_leads_with_the_largest_group() {
        let votes = ["for the respondent", "for the claimant", "not counted", "for the claimant", "for the claimant"];
        let expected = "3 for the claimant, 1 for the respondent, 1 not counted";
        assert_eq!(format_tally(&votes.map(str::to_owned)), expected);
    }
}
