//! Messages for contract errors. Each gives the cause and, where there is one, the remedy.

use alloy_primitives::{U256, hex};
use alloy_sol_types::{Revert, SolError, sol};
use construe_client::contracts::v1;
use construe_client::rpc::RpcError;
use construe_protocol::abi::{
    Court, FrameworkRegistry, Hearings, Market, Prompts, Resolver, RitualOracle, RoundClerk, Vote,
};

use crate::state::format;

const MAX_REASON_CHARS: usize = 200;
const UNAUTHORIZED_PARTY: &str = "This account cannot take this step in the case.";

// Solady raises these from assembly, so no contract's ABI lists them.
sol! {
    error TransferFromFailed();
    error TransferFailed();
    error ETHTransferFailed();
}

/// Each `{kind}` placeholder takes the error's next argument.
const MESSAGE_TEMPLATES: &[([u8; 4], &str)] = &[
    (Market::SlippageExceeded::SELECTOR, "The price passed your limit. Check the new quote and try again."),
    (Market::DeadlinePassed::SELECTOR, "This quote expired on {time}. Check the new quote and try again."),
    (Market::TradingClosed::SELECTOR, "Trading closed on {time}."),
    (Market::UnknownMarket::SELECTOR, "There is no market {number} on this deployment."),
    (Market::AmountTooSmall::SELECTOR, "The amount is too small to be worth anything. Enter a larger one."),
    (Market::ReserveTooLow::SELECTOR, "The pool is too shallow for this amount. Enter a smaller one."),
    (Market::CashCapExceeded::SELECTOR, "A market holds at most {money}. Enter a smaller amount."),
    (Market::NotEnoughShares::SELECTOR, "You asked to sell {figure} shares but hold {figure}."),
    (Market::NotEnoughLiquidity::SELECTOR, "You asked to remove more liquidity than you have."),
    (Market::LiquidityLocked::SELECTOR, "This liquidity is locked until {time}."),
    (Market::LiquidityTooLow::SELECTOR, "{money} is too little liquidity. A market needs at least {money}."),
    (Market::WrongValue::SELECTOR, "Your credit in this market has changed. Check the new quote and try again."),
    (Market::NoLiquidity::SELECTOR, "No order in the book can fill this now. A limit order can wait for one."),
    (Market::PoolClosed::SELECTOR, "The pool stopped accepting liquidity on {time}."),
    (Market::EarlyRoundRunning::SELECTOR, "An early round is running. Liquidity can be added once it has ended."),
    (Market::InvalidPrice::SELECTOR, "A limit price must be from 0.01 to 0.99."),
    (
        Market::InvalidOrderSize::SELECTOR,
        "An order of {figure} shares is not allowed. Enter from {figure} to {figure}.",
    ),
    (Market::InvalidExpiry::SELECTOR, "An order can no longer expire on {time}. Choose another expiry."),
    (
        Market::TooManyOrders::SELECTOR,
        "You have {number} orders in this market, the most allowed. Cancel or collect one.",
    ),
    (Market::OrderWouldCross::SELECTOR, "This post-only order would now fill at once. Change its price."),
    (Market::UnknownOrder::SELECTOR, "Order {number} is no longer open. It may have been cancelled or collected."),
    (Market::NotEnoughCredit::SELECTOR, "You asked for {money} of credit, but only {money} is available."),
    (Market::InvalidCreditOffer::SELECTOR, "An offer of {money} of credit at {percent} is not allowed."),
    (
        Market::CreditPriceExceeded::SELECTOR,
        "The seller now asks {percent}, above your {percent}. Check the new offer.",
    ),
    (Market::TokenTookFee::SELECTOR, "This token takes a fee on transfers, so the market cannot accept it."),
    (TransferFromFailed::SELECTOR, "The token refused the payment. Check your balance and approval."),
    (TransferFailed::SELECTOR, "The token refused to pay this address. The money stays yours to claim."),
    (ETHTransferFailed::SELECTOR, "This address refused the payment. The money stays yours to claim."),
    (Market::AlreadyFinal::SELECTOR, "This market is already final. Claim instead."),
    (Market::NothingToClaim::SELECTOR, "There is nothing left to claim. It may have been paid to you already."),
    (Resolver::StillTrading::SELECTOR, "Resolution cannot start until trading closes on {time}."),
    (Resolver::ResolutionExpired::SELECTOR, "The time for a verdict ran out on {time}. Claim your refund instead."),
    (Resolver::AlreadyJudged::SELECTOR, "This market already has its verdict."),
    (v1::DossierAlreadyAccepted::SELECTOR, "Someone else's research has been accepted already, and the judge is next."),
    (Resolver::RoundNotOpen::SELECTOR, "This round cannot start until {time}."),
    (Resolver::RoundRunning::SELECTOR, "Someone else has started this round, so you need not pay for it."),
    (
        Resolver::EarlyRoundNotAllowed::SELECTOR,
        "An early ruling is not allowed, or the close is too near. Wait for the first round.",
    ),
    (Resolver::RetryPaused::SELECTOR, "The failed jobs cannot be retried until {time}."),
    (Market::TradingHalted::SELECTOR, "Trading is halted, because an early round has proposed a verdict."),
    (
        Market::NoModelAvailable::SELECTOR,
        "Buying is paused while the oracle has no model that could judge. Try again later.",
    ),
    (Resolver::NoRetryDue::SELECTOR, "Nothing is waiting to be run again."),
    (Resolver::WrongFee::SELECTOR, "The oracle's fee is not {native} but {native}. Reload and try again."),
    (Resolver::NoVerdictYet::SELECTOR, "There is no verdict yet. Without one, refunds open on {time}."),
    (Resolver::AnswerUnread::SELECTOR, "A job's answer has not been recorded. Do that first, on the market's page."),
    (Resolver::DisputeWindowOpen::SELECTOR, "The verdict can be disputed until {time}. Try again after that."),
    (Resolver::UnderDispute::SELECTOR, "The verdict is under dispute. Try again when the court has ruled."),
    (Court::TooLate::SELECTOR, "The time for this ended on {time}."),
    (Hearings::WrongStage::SELECTOR, "The case has moved on since this page was drawn."),
    (Hearings::UnauthorizedParty::SELECTOR, UNAUTHORIZED_PARTY),
    (v1::NotYourMove::SELECTOR, UNAUTHORIZED_PARTY),
    (Court::NoVerdict::SELECTOR, "Market {number} has no verdict to dispute."),
    (Court::BondTooLow::SELECTOR, "The bond has risen from {money} to {money}. Review the filing again."),
    (Hearings::SameAsVerdict::SELECTOR, "That result is the verdict's. An appeal or a new case must ask for another."),
    (Court::NoVoteDue::SELECTOR, "A vote cannot be called or closed now."),
    (Court::NothingOwed::SELECTOR, "The court owes nothing. It may have been paid already."),
    (Vote::NoVotingWeight::SELECTOR, "No voting weight was delegated here before {time}."),
    (Vote::CommitsClosed::SELECTOR, "Ballots closed on {time}."),
    (Vote::NotRevealTime::SELECTOR, "Votes can be revealed only from {time} to {time}."),
    (RitualOracle::NoExecutor::SELECTOR, "The oracle has no executor just now. Try again later."),
    (RitualOracle::NoSecret::SELECTOR, "The oracle has no model key for its executor. Its keyholder must lodge one."),
    (
        RoundClerk::ResolutionTimeOutOfRange::SELECTOR,
        "{time} cannot be the closing time. Choose from {time} to {time}.",
    ),
    (RoundClerk::PoolCloseOutOfRange::SELECTOR, "The pool cannot close on {time}. Choose from {time} to {time}."),
    (Resolver::UnknownModel::SELECTOR, "The oracle cannot run this model with this agent. Choose another."),
    (
        FrameworkRegistry::UnknownFramework::SELECTOR,
        "This framework is not registered on this deployment. Publish it first.",
    ),
    (Market::FeeTooHigh::SELECTOR, "A fee of {percent} is too high. The most is {percent}."),
    (Market::OddsTooLow::SELECTOR, "Opening odds of {percent} are too long. The least is {percent}."),
    (Prompts::OverBudget::SELECTOR, "The question and rules are {number} bytes too long for this framework."),
];

/// The message for the revert data `revert`.
pub(super) fn format_revert(revert: &[u8]) -> String {
    if let Ok(Revert { reason }) = Revert::abi_decode(revert) {
        return format!("The contract said: {}", reason.chars().take(MAX_REASON_CHARS).collect::<String>());
    }
    match MESSAGE_TEMPLATES.iter().find(|(selector, _)| revert.starts_with(selector)) {
        Some((_, template)) => fill_template(template, &revert[4..]),
        None if revert.is_empty() => "The contract refused the call and gave no reason.".to_owned(),
        None => format!("The contract refused the call with error 0x{}.", hex::encode(&revert[..revert.len().min(4)])),
    }
}

/// Whether `error` is the revert of a token transfer from the sender, as when the allowance is too low.
pub(super) fn is_transfer_failure(error: &RpcError) -> bool {
    matches!(error, RpcError::Reverted(data) if data.starts_with(&TransferFromFailed::SELECTOR))
}

fn fill_template(template: &str, arguments: &[u8]) -> String {
    let mut words = arguments.as_chunks::<32>().0.iter().copied().map(U256::from_be_bytes);
    let fill_placeholder = |piece: &str| {
        let Some((kind, rest)) = piece.split_once('}') else { return piece.to_owned() };
        let word = words.next().unwrap_or_default();
        let value = match kind {
            "time" => format::format_datetime(word.saturating_to()),
            "money" => format::format_collateral(word),
            "figure" => format::format_units(word),
            "native" => format::format_native_cost(word),
            "percent" => format::format_bps(word.saturating_to()),
            "skip" => String::new(),
            _ => word.to_string(),
        };
        value + rest
    };
    template.split('{').map(fill_placeholder).collect()
}

#[cfg(test)]
mod tests {
    use alloy_sol_types::SolValue;

    use super::*;

    #[test]
    fn formats_the_arguments_of_an_error() {
        let revert = [&Market::FeeTooHigh::SELECTOR[..], &(600_u64, 500_u64).abi_encode()].concat();
        assert_eq!(format_revert(&revert), "A fee of 6% is too high. The most is 5%.");
        assert_eq!(format_revert(&[1, 2, 3, 4, 5]), "The contract refused the call with error 0x01020304.");
        assert_eq!(format_revert(&Revert::from("paused").abi_encode()), "The contract said: paused");
    }
}
