//! Starts the demo markets' rounds.

use alloy_primitives::U256;
use construe_client::contracts::markets::MarketClient;
use construe_client::contracts::transactions::CallBuilder;
use construe_protocol::judging::round::RESEARCHER_COUNT;

use super::HistorySeeder;
use super::cases::build_invented_dossier;
use super::markets::{DAY, DemoMarket, DemoScenario};
use super::trading::SimulatedPool;
use crate::DevnetError;
use crate::ritual::InjectedFault;
use crate::ritual::services::Capability;

/// The research delay of a market that has closed, in hours.
pub const RESEARCH_DELAY: i64 = 1;
/// The hours from the close to each round. Each wait is an hour longer than the contract's, since a round takes time.
const ROUND_OFFSETS: [i64; 3] = [RESEARCH_DELAY, RESEARCH_DELAY + DAY + 1, RESEARCH_DELAY + 4 * DAY + 2];

impl DemoMarket {
    /// The hour of the last regular round.
    pub fn get_verdict_hour(&self) -> i64 {
        self.closes - ROUND_OFFSETS[self.round_count - 1]
    }

    pub fn has_round_at(&self, hour: i64) -> bool {
        match self.scenario {
            DemoScenario::Unresolved => false,
            DemoScenario::JudgedEarly(start) => hour == start,
            _ => ROUND_OFFSETS[..self.round_count].contains(&(self.closes - hour)),
        }
    }
}

impl HistorySeeder<'_> {
    /// Starts the next round of `pool`'s market with its scenario's fault, and runs the jobs that are due.
    pub(super) async fn run_round(&mut self, pool: &SimulatedPool, hour: i64) -> Result<(), DevnetError> {
        let fault = match pool.market.scenario {
            DemoScenario::Researching => Some((Capability::Agent, InjectedFault::Late(600))),
            DemoScenario::ResearchFails => {
                Some((Capability::Agent, InjectedFault::Error("Simulated fault: out of turns".into())))
            }
            DemoScenario::JudgedOnRetry => {
                Some((Capability::Llm, InjectedFault::Text("Simulated fault: not JSON.".into())))
            }
            DemoScenario::JudgedOnInventedEntry => {
                Some((Capability::Agent, InjectedFault::Text(build_invented_dossier())))
            }
            _ => None,
        };
        let job_count = if pool.market.scenario == DemoScenario::JudgedOnInventedEntry { RESEARCHER_COUNT } else { 1 };
        for (capability, fault) in fault.into_iter().cycle().take(job_count.into()) {
            self.emulator.lock_builder().await.inject_fault(capability, fault);
        }
        let markets = MarketClient::new(self.anvil.clone(), self.deployment.contracts.lens, self.deployment.protocol);
        let (snapshot, builder) = (markets.get_snapshot().await?, CallBuilder::new(self.deployment));
        let call = match pool.market.scenario {
            DemoScenario::JudgedEarly(_) => {
                builder.start_early_round(pool.id, snapshot.investigation_fee, snapshot.min_liquidity)
            }
            _ => builder.start_investigation(pool.id, U256::from(snapshot.investigation_fee)),
        };
        self.submit_and_run_jobs(pool.creator(), &call, hour).await
    }
}
