//! What `dispute` and `watch` need to file against a market's verdict.

use construe_client::contracts::court::{CourtClient, CourtReadError};
use construe_client::contracts::markets::{MarketClient, MarketPage, MarketReadError};
use construe_client::contracts::transactions::{CallBuilder, ContractCall};
use construe_client::rpc::Rpc;
use construe_protocol::court::{CaseStage, FilingWindow, JobFees, Pleading};
use construe_protocol::deployment::Deployment;
use construe_protocol::judging::prompt::format_iso_time;
use construe_protocol::version::OutdatedProtocolError;

#[derive(Debug, thiserror::Error)]
pub enum FilingContextError {
    #[error("market {0} has no verdict to dispute")]
    NoVerdict(u64),
    #[error("the dispute window of market {market_id} closed at {}", format_iso_time(*.closed_at))]
    WindowClosed { market_id: u64, closed_at: u32 },
    #[error("case {0}, against this verdict, has closed")]
    CaseClosed(u64),
    #[error("case {0}, against this verdict, takes no submissions at its present stage")]
    CaseNotOpen(u64),
    #[error(transparent)]
    Protocol(#[from] OutdatedProtocolError),
    #[error(transparent)]
    Market(#[from] MarketReadError),
    #[error(transparent)]
    Court(#[from] CourtReadError),
}

/// A verdict that accepts a submission now, and that submission's price.
pub struct FilingContext {
    pub page: MarketPage,
    pub window: FilingWindow,
    /// Bit N is set if the open case has struck dossier entry N.
    pub struck_entries: u32,
    bond: u128,
    fees: JobFees,
    builder: CallBuilder,
}

impl FilingContext {
    pub async fn fetch(rpc: &Rpc, deployment: &Deployment, market_id: u64) -> Result<Self, FilingContextError> {
        deployment.protocol.require_current()?;
        let markets = MarketClient::new(rpc.clone(), deployment.contracts.lens, deployment.protocol);
        let court = CourtClient::new(rpc.clone(), deployment.contracts.court_lens, deployment.protocol);
        let page = markets.get_market(market_id, None).await?;
        let deadline = page.market.get_dispute_deadline().ok_or(FilingContextError::NoVerdict(market_id))?;
        let (summary, disputes, mut cases) = futures::try_join!(
            court.get_summary(None),
            court.get_market_disputes(market_id, None),
            court.list_market_cases(market_id)
        )?;
        let case = cases.pop().filter(|_| disputes.state.has_case());
        let window = FilingWindow::find(&page.market, case.as_ref(), summary.timestamp).ok_or(match &case {
            None => FilingContextError::WindowClosed { market_id, closed_at: deadline.try_into().unwrap_or(u32::MAX) },
            Some(case) if case.stage == CaseStage::Closed => FilingContextError::CaseClosed(case.id),
            Some(case) => FilingContextError::CaseNotOpen(case.id),
        })?;
        let struck_entries = case.and_then(|case| case.details).map_or(0, |details| details.struck_entries);
        let builder = CallBuilder::new(deployment);
        Ok(Self { page, window, struck_entries, bond: disputes.bond, fees: summary.fees, builder })
    }

    /// The collateral that a submission deposits.
    pub fn get_deposit(&self) -> u128 {
        self.window.get_deposit(self.bond)
    }

    /// The court's fee for `pleading`, in the native coin.
    pub fn compute_fee(&self, pleading: &Pleading) -> u128 {
        self.fees.compute_pleading_fee(true, self.window.role, pleading)
    }

    pub fn build_call(&self, result: u8, pleading: &Pleading) -> ContractCall {
        let (market_id, fee) = (self.page.market.id, self.compute_fee(pleading));
        self.builder.file_submission(market_id, &self.window, (result, pleading), self.bond, fee)
    }
}
