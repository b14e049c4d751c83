//! Reads from the chain what a judge needs to check a round's dossier.

use alloy_primitives::{Bytes, U256};
use construe_client::contracts::markets::MarketClient;
use construe_protocol::abi::OperatorOracle::OpenJob;
use construe_protocol::abi::Resolver;
use construe_protocol::deployment::Deployment;
use construe_protocol::judging::dossier::DossierEntry;
use construe_protocol::market::StepKind;
use construe_protocol::version::Protocol;

use super::job::INFERENCE;
use super::{Daemon, DaemonError};
use crate::RoundEvidence;

/// Seconds after a dossier is merged for which a page that is down fails the job. Without a limit, a researcher could
/// block a market by citing a page that is always down.
const MAX_OUTAGE: u64 = 3 * 86_400;

impl Daemon {
    /// Returns `None` unless `job` is a seat of a round.
    pub(super) async fn fetch_evidence(&self, job: &OpenJob) -> Result<Option<RoundEvidence>, DaemonError> {
        let Deployment { contracts, protocol, .. } = self.deployment;
        if protocol == Protocol::V1 || job.client != contracts.resolver || job.kind != INFERENCE {
            return Ok(None);
        }
        let market_id: U256 = self.rpc().call(job.client, &Resolver::getJobMarketCall { jobId: job.id }).await?;
        let evidence = self.rpc().call(job.client, &Resolver::getEvidenceCall { marketId: market_id }).await?;
        let markets = MarketClient::new(self.rpc().clone(), contracts.lens, protocol);
        let page = markets.get_market(market_id.saturating_to(), None).await?;
        let merge = page.journal.iter().rfind(|entry| entry.step.kind == StepKind::DossiersMerged);
        Ok(Some(RoundEvidence {
            entries: evidence._0.iter().map(to_entry).collect(),
            sources: page.market.terms.source_allowlist,
            ignores_outages: merge
                .is_some_and(|entry| page.snapshot.timestamp > u64::from(entry.step.time) + MAX_OUTAGE),
        }))
    }
}

fn to_entry(entry: &Resolver::DossierEntry) -> DossierEntry {
    let decode = |bytes: &Bytes| String::from_utf8_lossy(bytes).into_owned();
    DossierEntry {
        id: decode(&entry.id),
        subject: decode(&entry.subject),
        tier: entry.tier.saturating_to(),
        text: decode(&entry.text),
        source: decode(&entry.source),
        date: Some(decode(&entry.date)).filter(|date| !date.is_empty()),
    }
}
