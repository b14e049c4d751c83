//! Fetches audit inputs and audits them. If the RPC host supports batches and the frameworks are cached, any number of
//! markets takes one round trip.

mod archives;
mod batch;
mod cross_check;
mod disputes;
pub mod guard;
mod proofs;
mod snapshot;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use alloy_primitives::{Address, B256};
use construe_protocol::audit::{
    AuditReport, COURT_AUDIT, CourtAudit, CrossCheckResult, DisplayedState, FrameworkCache, StateProofs,
    TrustAssessment, TrustLevel, audit_contracts, audit_with_cache,
};
use construe_protocol::bundle::{
    Bundle, DeploymentIdentity, DisputeRecord, Fingerprint, JournalRecord, MarketState, ResolutionDocument,
};
use construe_protocol::deployment::{Backend, Deployment};
use construe_protocol::judging::rules::Rules;
use construe_protocol::market::LensDecoder;
use construe_protocol::releases::{get_lens_decoder, get_rules};
use futures::future::join_all;

use self::archives::{ArchiveFetcher, FetchedArchive};
use self::snapshot::HostInputs;
use crate::contracts::markets::{MarketPage, MarketReadError};
use crate::ipfs::gateways::Gateways;
use crate::rpc::{Rpc, RpcError};
use crate::shared_cache::SharedCache;
use crate::transport::{Http, Transport, sleep};

/// The maximum number of markets per request, within public nodes' limits on batches and proofs.
pub const MARKETS_PER_BATCH: usize = 24;
/// Long enough for a lagging node to catch up, or for a reorganization to finish.
const REFETCH_DELAY: Duration = Duration::from_secs(1);

/// Why an audit's inputs cannot be fetched.
#[derive(Clone, Debug, thiserror::Error)]
pub enum AuditFetchError {
    /// The RPC host serves a different chain.
    #[error("{host} is on chain {found}, not chain {expected}")]
    WrongChain {
        /// The host's name and port.
        host: String,
        /// The deployment's chain id.
        expected: u64,
        /// The host's chain id.
        found: u64,
    },
    /// The market cannot be read.
    #[error(transparent)]
    Market(#[from] MarketReadError),
    /// An RPC request failed.
    #[error(transparent)]
    Rpc(#[from] RpcError),
}

/// A market to audit.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct AuditRequest {
    /// The market's id.
    pub id: u64,
    /// What a page has rendered for the market, if anything.
    #[serde(rename = "shown")]
    pub displayed: Option<DisplayedState>,
}

/// The inputs and the result of one market's audit.
#[derive(Clone, Debug)]
pub struct AuditedMarket {
    /// The inputs.
    pub bundle: Bundle,
    /// The result.
    pub report: AuditReport,
}

/// One host's code for every contract, in the order of `DeploymentIdentity::list_contracts`.
#[derive(Debug, Default)]
struct DeployedCode {
    hashes: Vec<B256>,
    fingerprints: BTreeMap<String, Fingerprint>,
    /// The most nodes that have agreed on a block whose proofs show `hashes`, including this host.
    confirmation_count: AtomicUsize,
}

/// Audits the markets and contracts of one deployment.
pub struct Auditor {
    rules: &'static Rules,
    lens_decoder: &'static LensDecoder,
    court: Option<&'static CourtAudit>,
    origin: DeploymentIdentity,
    executors: Option<Vec<Address>>,
    rpc: Rpc,
    archives: ArchiveFetcher,
    /// Keyed by host. Code is immutable, so it is refetched only after a mismatch.
    code_cache: SharedCache<String, Arc<DeployedCode>>,
}

struct AuditInputs {
    assessment: TrustAssessment,
    code: Arc<DeployedCode>,
    markets: Vec<Result<MarketInputs, MarketReadError>>,
}

struct MarketInputs {
    page: MarketPage,
    /// `None` if the court's record could not be read.
    disputes: Option<DisputeRecord>,
}

impl Auditor {
    /// Creates an auditor that uses the default HTTP transport.
    pub fn new(deployment: &Deployment) -> Self {
        Self::with_transport(Arc::new(Http::default()), deployment)
    }

    /// Creates an auditor that sends its requests through `transport`.
    pub fn with_transport(transport: Arc<dyn Transport>, deployment: &Deployment) -> Self {
        let protocol = deployment.protocol;
        Self::with_rules(transport, deployment, get_rules(protocol), get_lens_decoder(protocol), Some(&COURT_AUDIT))
    }

    /// Like [`Self::with_transport`], for a caller that links the court and older protocols only when it needs them.
    pub fn with_rules(
        transport: Arc<dyn Transport>,
        deployment: &Deployment,
        rules: &'static Rules,
        lens_decoder: &'static LensDecoder,
        court: Option<&'static CourtAudit>,
    ) -> Self {
        let rpc = Rpc::with_transport(transport.clone(), &deployment.rpcs);
        let gateways = Gateways::with_transport(transport, &deployment.gateways);
        let archives = ArchiveFetcher::new(rpc.clone(), deployment.contracts.registry, gateways);
        let executors = (deployment.backend == Backend::Operator).then(|| deployment.executors.clone());
        Self {
            rules,
            lens_decoder,
            court,
            origin: deployment.into(),
            executors,
            rpc,
            archives,
            code_cache: SharedCache::default(),
        }
    }

    /// Whether it can audit the court. If not, the checks of a disputed market are unknown.
    pub fn has_court(&self) -> bool {
        self.court.is_some()
    }

    /// Audits market `id` in one round trip, fetching the framework from the chain.
    pub async fn audit_market(&self, id: u64) -> Result<AuditedMarket, AuditFetchError> {
        let (requests, lens) = ([AuditRequest { id, displayed: None }], self.origin.contracts.lens);
        let (inputs, ()) =
            futures::join!(self.fetch_inputs(&requests, None), self.archives.prefetch_for_market(lens, id));
        Ok(self.audit_inputs(&requests, inputs?, BTreeMap::new()).await.remove(0)?)
    }

    /// Audits each of `requests` at one block. The `wallet` node is cross-checked but cannot raise the trust level.
    pub async fn audit_markets(
        &self,
        requests: &[AuditRequest],
        wallet: Option<&Rpc>,
    ) -> Result<Vec<Result<AuditedMarket, MarketReadError>>, AuditFetchError> {
        let expected =
            requests.iter().filter_map(|request| Some(request.displayed.as_ref()?.terms.framework_id)).collect();
        let (inputs, archives) =
            futures::join!(self.fetch_inputs(requests, wallet), self.archives.fetch_archives(expected));
        Ok(self.audit_inputs(requests, inputs?, archives).await)
    }

    async fn audit_inputs(
        &self,
        requests: &[AuditRequest],
        AuditInputs { assessment, code, markets }: AuditInputs,
        mut archives: BTreeMap<B256, FetchedArchive>,
    ) -> Vec<Result<AuditedMarket, MarketReadError>> {
        let framework_ids = markets.iter().flatten().map(|market_inputs| market_inputs.page.market.terms.framework_id);
        let others = framework_ids.filter(|id| !archives.contains_key(id)).collect();
        archives.extend(self.archives.fetch_archives(others).await);

        let mut cache = FrameworkCache::default();
        let audit_one = |(market_inputs, request): (Result<MarketInputs, MarketReadError>, &AuditRequest)| {
            let (mut bundle, mut assessment) = (self.build_base_bundle(&code), assessment.clone());
            let MarketInputs { page: MarketPage { market, journal, .. }, disputes } = match market_inputs {
                Ok(market_inputs) => market_inputs,
                // Counterfeit contracts explain an unreadable market better than the read error does.
                Err(error) => {
                    let report = self.clear_cache_on_mismatch(audit_contracts(&bundle, &assessment));
                    return if report.is_mismatch() { Ok(AuditedMarket { bundle, report }) } else { Err(error) };
                }
            };
            let fetched = archives.get(&market.terms.framework_id).cloned().unwrap_or_default();
            assessment.warnings.extend(fetched.warnings);
            bundle.framework = fetched.archive;
            bundle.market_id = Some(request.id);
            bundle.state = Some(MarketState::from(&market));
            bundle.journal = Some(journal.iter().map(JournalRecord::from).collect());
            bundle.disputes = disputes;
            bundle.terms = Some(market.terms);
            bundle.resolution = ResolutionDocument::from_bundle(&bundle);
            let report = audit_with_cache(&mut cache, &bundle, &assessment, request.displayed.as_ref(), self.court);
            Ok(AuditedMarket { report: self.clear_cache_on_mismatch(report), bundle })
        };
        markets.into_iter().zip(requests).map(audit_one).collect()
    }

    /// Audits only the deployment's code.
    pub async fn audit_deployment(&self, wallet: Option<&Rpc>) -> Result<AuditReport, AuditFetchError> {
        let AuditInputs { assessment, code, .. } = self.fetch_inputs(&[], wallet).await?;
        Ok(self.clear_cache_on_mismatch(audit_contracts(&self.build_base_bundle(&code), &assessment)))
    }

    fn build_base_bundle(&self, code: &DeployedCode) -> Bundle {
        let (executors, code) = (self.executors.clone(), Some(code.fingerprints.clone()));
        Bundle { rules: self.rules, deployment: Some(self.origin), executors, code, ..Bundle::default() }
    }

    /// Clears the code cache if `report` is a mismatch, forcing a refetch.
    fn clear_cache_on_mismatch(&self, report: AuditReport) -> AuditReport {
        if report.is_mismatch() {
            self.code_cache.clear();
        }
        report
    }

    /// Retries once if the result could be explained by a lagging node or a reorganization.
    async fn fetch_inputs(
        &self,
        requests: &[AuditRequest],
        wallet: Option<&Rpc>,
    ) -> Result<AuditInputs, AuditFetchError> {
        let first = self.fetch_inputs_once(requests, wallet).await?;
        let is_lagging = |(market_inputs, request): (&Result<MarketInputs, MarketReadError>, &AuditRequest)| match (
            market_inputs,
            &request.displayed,
        ) {
            (Ok(market_inputs), Some(displayed)) => {
                displayed.is_ahead_of(&MarketState::from(&market_inputs.page.market))
            }
            (market_inputs, displayed) => market_inputs.is_err() && displayed.is_some(),
        };
        let is_suspect = first.assessment.has_host_disagreement() || !first.assessment.warnings.is_empty();
        if !is_suspect && !first.markets.iter().zip(requests).any(is_lagging) {
            return Ok(first);
        }
        sleep(REFETCH_DELAY).await;
        Ok(self.fetch_inputs_once(requests, wallet).await.unwrap_or(first))
    }

    async fn fetch_inputs_once(
        &self,
        requests: &[AuditRequest],
        wallet: Option<&Rpc>,
    ) -> Result<AuditInputs, AuditFetchError> {
        let hosts = self.rpc.split_by_host();
        let mut errors: Vec<AuditFetchError> = Vec::new();
        // The first pass leaves a rate-limited host for the next one. The second waits for it.
        for attempt in 0..2 * hosts.len() {
            let (index, is_first_pass) = (attempt % hosts.len(), attempt < hosts.len());
            if !is_first_pass && !matches!(&errors[index], AuditFetchError::Rpc(error) if error.is_rate_limit()) {
                continue;
            }
            let host = &if is_first_pass { hosts[index].to_fail_fast() } else { hosts[index].clone() };
            match self.read_host(host, requests, hosts.len() + usize::from(wallet.is_some())).await {
                Ok(HostInputs { snapshot, code, markets }) => {
                    self.rpc.set_preferred_host(host);
                    let others = hosts[index + 1..].iter().map(|other| (other, false));
                    let mut pending = Vec::new();
                    for (other, is_wallet) in others.chain(wallet.map(|wallet| (wallet, true))) {
                        pending.push(self.cross_check(other, is_wallet, &snapshot));
                    }
                    let cross_checks = join_all(pending).await;
                    let assessment = TrustAssessment::new(&snapshot, &cross_checks);
                    if assessment.trust != TrustLevel::Contradicted
                        && matches!(snapshot.proofs, StateProofs::Available(..))
                    {
                        let agreeing =
                            cross_checks.iter().filter(|check| matches!(check.result, CrossCheckResult::SameBlock));
                        code.confirmation_count.fetch_max(1 + agreeing.count(), Relaxed);
                    }
                    return Ok(AuditInputs { assessment, code, markets });
                }
                Err(error) => errors.push(error),
            }
        }
        Err(errors.into_iter().next().unwrap_or(RpcError::NoHosts.into()))
    }
}
