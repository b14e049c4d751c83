//! Actions that claim payouts from markets and from the court.

use alloy_primitives::Address;
use construe_client::contracts::page_size::PageSize;
use construe_protocol::market::Payout;

use super::{Action, get_call_builder, review_and_sign};
use crate::platform::browser::spawn;
use crate::state::account;
use crate::state::chain::get_chain;
use crate::state::format::{self, format_collateral};

const COURT_BALANCE_LABEL: &str = "Stakes and bonds";

pub fn sum_claims(claims: &[(u64, Payout)]) -> u128 {
    claims.iter().map(|(_, payout)| payout.total()).fold(0, u128::saturating_add)
}

pub fn format_claim_rows(claims: &[(u64, Payout)]) -> Vec<(String, String)> {
    let row = |label: &str, part: fn(&Payout) -> u128| {
        let sum = claims.iter().map(|(_, payout)| part(payout)).fold(0, u128::saturating_add);
        (sum > 0).then(|| (label.to_owned(), format_collateral(sum)))
    };
    let rows = [
        row("Winnings", |payout| payout.winnings),
        row("Refund", |payout| payout.refund),
        row("Credit", |payout| payout.credit),
        row("Orders", |payout| payout.orders),
        row("Liquidity", |payout| payout.liquidity),
        row("Trading fees", |payout| payout.fees),
        row("Part of lost bonds", |payout| payout.rewards),
        row("Creator's bond", |payout| payout.bond),
        row("Rewards and returned bonds", |payout| payout.bounty),
    ];
    rows.into_iter().flatten().collect()
}

/// Any account may send it. The payout goes to `account`.
pub fn create_claim_action(account: Address, claims: &[(u64, Payout)]) -> Action {
    create_combined_action(account, claims, 0)
}

/// Reviews and signs the payment of `court_balance` to `account`, and of as many of `claims` as the node can estimate
/// in one transaction.
pub fn claim_everything(account: Address, claims: &[(u64, Payout)], court_balance: u128) {
    let claims = claims.to_vec();
    spawn(async move {
        let build_claim = |count: usize| {
            let market_ids = claims[..count].iter().map(|(id, _)| *id);
            get_call_builder().claim_payouts(account, market_ids).to_transaction().with_sender(account)
        };
        let count = PageSize::default().fit_to_gas_limit(&get_chain().rpc, claims.len(), build_claim).await;
        review_claims(account, &claims[..count], court_balance);
    });
}

/// It takes one transaction, except in protocol 1, whose court cannot claim from markets.
fn review_claims(account: Address, claims: &[(u64, Payout)], court_balance: u128) {
    let withdraw = move || review_and_sign(create_withdrawal_action(account, court_balance), drop);
    if claims.is_empty() {
        withdraw();
    } else if court_balance > 0 && get_chain().deployment.protocol.require_current().is_err() {
        review_and_sign(create_claim_action(account, claims), move |_| withdraw());
    } else {
        review_and_sign(create_combined_action(account, claims, court_balance), drop);
    }
}

fn create_combined_action(account: Address, claims: &[(u64, Payout)], court_balance: u128) -> Action {
    let (builder, market_ids) = (get_call_builder(), claims.iter().map(|(id, _)| *id));
    let call = if court_balance > 0 {
        builder.claim_all(account, market_ids)
    } else {
        builder.claim_payouts(account, market_ids)
    };
    let title = if claims.len() == 1 { "Claim".to_owned() } else { format!("Claim from {} markets", claims.len()) };
    let payee = match leptos::prelude::untrack(account::get_address) == Some(account) {
        true => "You receive".to_owned(),
        false => format!("{} receives", format::abbreviate_hash(&account.to_string())),
    };
    let mut rows = format_claim_rows(claims);
    rows.extend((court_balance > 0).then(|| (COURT_BALANCE_LABEL.to_owned(), format_collateral(court_balance))));
    rows.push((payee, format_collateral(sum_claims(claims).saturating_add(court_balance))));
    let action = Action::from_call(title, call).with_rows(rows);
    claims.iter().fold(action, |action, (id, _)| action.with_audited_market(*id))
}

/// Any account may send it. The payout goes to `account`.
pub fn create_withdrawal_action(account: Address, owed: u128) -> Action {
    Action::from_call("Collect from the court", get_call_builder().withdraw_from_court(account))
        .with_row(COURT_BALANCE_LABEL, format_collateral(owed))
        .with_row("Paid to", format::abbreviate_hash(&account.to_string()))
}
