//! The client for the open deployment's court, and the replayed record of a case.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use construe_client::contracts::court::{CourtClient, CourtReadError};
use construe_client::contracts::frameworks::RegistryError;
use construe_client::contracts::markets::{MarketClient, MarketReadError};
use construe_protocol::court::{Case, CaseReplay, DisputedVerdict, ReplayError, find_disputed_verdict};
use construe_protocol::judging::dossier::Dossier;
use construe_protocol::judging::harness::Judgment;
use construe_protocol::market::Market;
use construe_protocol::releases;
use construe_protocol::resolution::replay_rounds;
use futures::future::try_join_all;

use crate::state::chain::get_chain;
use crate::state::frameworks;

thread_local! {
    /// A log can be long, so it is fetched and replayed again only when its case changes.
    static LAST_RECORD: RefCell<Option<Rc<CaseRecord>>> = const { RefCell::new(None) };
    static QUESTIONS: RefCell<BTreeMap<u64, String>> = const { RefCell::new(BTreeMap::new()) };
}

#[derive(Debug, thiserror::Error)]
pub enum CourtLoadError {
    #[error(transparent)]
    Court(#[from] CourtReadError),
    #[error(transparent)]
    Market(#[from] MarketReadError),
    #[error(transparent)]
    Framework(#[from] RegistryError),
    #[error("the node's record of this case cannot be right: {0}")]
    Replay(#[from] ReplayError),
}

/// A case, and what its log shows.
#[derive(PartialEq)]
pub struct CaseRecord {
    pub case: Case,
    pub replay: CaseReplay,
    /// The disputed market, as it was when the log was fetched.
    pub market: Option<Market>,
    /// The verdict that the case is against. A market that was reopened has a later one.
    pub verdict: Option<(Dossier, Judgment)>,
}

impl CaseRecord {
    /// Fetches and replays the log of `case`, unless it is unchanged since the last call.
    pub async fn fetch(case: &Case) -> Result<Rc<Self>, CourtLoadError> {
        let cached = LAST_RECORD.with_borrow(Clone::clone);
        if let Some(record) = cached.filter(|record| record.case == *case && record.is_consistent()) {
            return Ok(record);
        }
        let (case, log) = get_court_client().get_case_with_log(case.id).await?;
        let deployment = &get_chain().deployment;
        let rules = releases::get_rules(deployment.protocol);
        let (mut market, mut verdict, mut judge) = (None, None, String::new());
        if case.is_market_case() {
            let page = get_chain().markets.get_market(case.market_id, None).await?;
            let framework = frameworks::get_registry().fetch_framework(page.market.terms.framework_id).await?;
            framework.judge().clone_into(&mut judge);
            verdict = find_disputed_verdict(&replay_rounds(rules, &page.market.terms, &page.journal), &case);
            market = Some(page.market);
        }
        let disputed = market.as_ref().zip(verdict.as_ref()).map(|(market, (dossier, judgment))| DisputedVerdict {
            terms: &market.terms,
            judge: &judge,
            dossier,
            judgment,
        });
        let replay = CaseReplay::from_log(rules, &case, &log, disputed, &deployment.backend.budgets())?;
        let record = Rc::new(Self { case, replay, market, verdict });
        LAST_RECORD.set(Some(record.clone()));
        Ok(record)
    }

    /// Whether every recomputed value equals the recorded one.
    pub fn is_consistent(&self) -> bool {
        self.replay.comparisons.iter().all(|comparison| comparison.is_match())
    }

    /// The outcome of the verdict that the case is against. `None` in a two-party case.
    pub fn get_verdict_outcome(&self) -> Option<u8> {
        let recorded = self.case.details.as_ref().map(|details| details.verdict_outcome);
        self.market.as_ref().map(|market| recorded.unwrap_or(market.resolution.outcome))
    }
}

pub fn get_court_client() -> CourtClient {
    CourtClient::new(
        get_chain().rpc.clone(),
        get_chain().deployment.contracts.court_lens,
        get_chain().deployment.protocol,
    )
}

/// Like [`read_questions`] on the open deployment, but fetches each question once per tab.
pub async fn fetch_questions(market_ids: BTreeSet<u64>) -> Result<BTreeMap<u64, String>, MarketReadError> {
    let is_missing = |id: &u64| !QUESTIONS.with_borrow(|questions| questions.contains_key(id));
    let fetched = read_questions(&get_chain().markets, market_ids.iter().copied().filter(is_missing).collect()).await?;
    Ok(QUESTIONS.with_borrow_mut(|questions| {
        questions.extend(fetched);
        market_ids.iter().filter_map(|id| Some((*id, questions.get(id)?.clone()))).collect()
    }))
}

/// Fetches the question of each of `market_ids`. The id zero, of a two-party case, is skipped.
pub async fn read_questions(
    markets: &MarketClient,
    market_ids: BTreeSet<u64>,
) -> Result<Vec<(u64, String)>, MarketReadError> {
    let lists = market_ids.into_iter().filter(|id| *id != 0).map(|id| markets.list_markets(Some(id), 1));
    let markets = try_join_all(lists).await?.into_iter().flat_map(|list| list.markets);
    Ok(markets.map(|market| (market.id, market.terms.question)).collect())
}
