//! Fetches a case, and what the connected account can do in it.

use std::rc::Rc;

use alloy_primitives::Address;
use construe_client::contracts::court::CaseRetry;
use construe_protocol::court::{Case, CaseAction, JobFees};

use crate::state::chain::get_chain;
use crate::state::court::{CaseRecord, CourtLoadError, get_court_client};

#[derive(PartialEq)]
pub(super) struct CaseState {
    pub record: Rc<CaseRecord>,
    pub account: Option<Address>,
    pub actions: Vec<CaseAction>,
    /// The account's own failed jobs, and the court's.
    pub retry: Option<CaseRetry>,
    pub fees: JobFees,
    /// What the court owes the account, from this case and any other.
    pub court_balance: u128,
}

impl CaseState {
    pub async fn fetch(id: u64, account: Option<Address>) -> Result<Self, CourtLoadError> {
        let court = get_court_client();
        let (case, summary) = futures::try_join!(court.get_case(id), court.get_summary(account))?;
        get_chain().observe_block_time(summary.timestamp);
        let record = CaseRecord::fetch(&case).await?;
        let retry = court.get_retry(&case, account).await?;
        let own_case = Case { retry_fee: retry.as_ref().map(|retry| retry.fee), ..record.case.clone() };
        // No action is offered if the replay disagrees with the record.
        let actions =
            if record.is_consistent() { own_case.list_actions(account, summary.timestamp) } else { Vec::new() };
        Ok(Self { record, account, actions, retry, fees: summary.fees, court_balance: summary.owed })
    }

    /// What the closed case paid the account. `None` if it is open, or the account is no party to it.
    pub fn get_own_payout(&self) -> Option<u128> {
        self.record.replay.get_party_payout(&self.record.case, self.account?)
    }
}
