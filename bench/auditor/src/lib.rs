//! Two auditors for the benchmark: the checks that the peer also makes, built from the site's code, and the site's full
//! audit. Each returns the ids of the markets that pass.

use std::collections::BTreeMap;

use alloy_primitives::{Address, B256, Bytes, U256};
use construe_client::audit::{AuditRequest, Auditor, MARKETS_PER_BATCH};
use construe_client::contracts::markets::{MarketClient, MarketPage};
use construe_client::rpc::{Block, Rpc};
use construe_protocol::abi::Lens;
use construe_protocol::audit::Grade;
use construe_protocol::deployment::Deployment;
use construe_protocol::framework::Framework;
use construe_protocol::ipfs::sha256;
use construe_protocol::judging::dossier::Dossier;
use construe_protocol::judging::merge::merge_dossiers;
use construe_protocol::judging::prompt::RoundPrompt;
use construe_protocol::judging::rules::CURRENT;
use construe_protocol::market::StepKind::{DossierAccepted, DossiersMerged, InvestigationStarted, JudgmentRequested};
use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt, stream};
use wasm_bindgen::prelude::*;

const MAX_CONCURRENT_REQUESTS: usize = 6;

/// Fetched data that has not been checked.
#[wasm_bindgen]
pub struct AuditInputs {
    pages: Vec<MarketPage>,
    tarballs: BTreeMap<B256, Bytes>,
}

#[wasm_bindgen(js_name = gather)]
pub async fn fetch_inputs(deployment: String, count: u32) -> Result<AuditInputs, JsError> {
    let deployment: Deployment = serde_json::from_str(&deployment)?;
    let (rpc, lens) = (Rpc::new(&deployment.rpcs), deployment.contracts.lens);
    let (markets, ids) =
        (MarketClient::new(rpc.clone(), lens, deployment.protocol), Vec::from_iter(1..=u64::from(count)));
    let fetch_batch = async |ids: &[u64]| {
        let calls: Vec<_> = ids.iter().map(|id| markets.build_page_call(*id, Address::ZERO, Block::Latest)).collect();
        let mut pages = Vec::new();
        for (id, reply) in ids.iter().zip(rpc.send_batch(&calls).await?) {
            pages.push(markets.complete_page(markets.decode_page(*id, Address::ZERO, reply)?).await?);
        }
        Ok::<_, JsError>(pages)
    };
    let fetch_tarball =
        async |id: u64| Ok::<_, JsError>(rpc.call(lens, &Lens::frameworkOfCall { marketId: U256::from(id) }).await?);
    let pages =
        stream::iter(ids.chunks(MARKETS_PER_BATCH)).map(fetch_batch).buffered(MAX_CONCURRENT_REQUESTS).try_concat();
    let (first, pages): (_, Vec<_>) = futures::try_join!(fetch_tarball(1), pages)?;

    let mut tarballs = BTreeMap::from([(pages[0].market.terms.framework_id, first)]);
    let references = pages.iter().map(|page| (page.market.terms.framework_id, page.market.id));
    let others: BTreeMap<_, _> = references.filter(|(framework, _)| !tarballs.contains_key(framework)).collect();
    let fetched = try_join_all(others.values().map(|id| fetch_tarball(*id))).await?;
    tarballs.extend(others.into_keys().zip(fetched));
    Ok(AuditInputs { pages, tarballs })
}

/// Checks the framework id, both dossiers' hashes, the request binding and every seat's prompt hash, in one round.
#[wasm_bindgen(js_name = check)]
pub fn check_markets(AuditInputs { pages, tarballs }: &AuditInputs) -> Vec<u32> {
    let parsed = tarballs.values().filter_map(|tarball| Framework::from_canonical(tarball).ok());
    let frameworks: BTreeMap<_, _> = parsed.map(|framework| (framework.id(), framework)).collect();
    let check_market = |MarketPage { market, journal, .. }: &MarketPage| {
        let list_steps = |kind| journal.iter().filter(move |entry| entry.step.kind == kind);
        let (terms, mut dossiers) = (&market.terms, [None, None]);
        for entry in list_steps(DossierAccepted).filter(|entry| sha256(&entry.text) == entry.step.text_hash) {
            *dossiers.get_mut(usize::from(entry.step.seat?))? = Dossier::parse(&entry.text).ok();
        }
        let [Some(first), Some(second)] = &dossiers else { return None };
        let merged =
            merge_dossiers(&[], [first, second], list_steps(DossiersMerged).next()?.step.seed.try_into().ok()?);
        let prompt = RoundPrompt::new(&CURRENT, terms, &merged.dossier, None);
        let hasher = frameworks.get(&terms.framework_id)?.create_round_hasher(prompt);
        let is_valid = terms.compute_request_binding(market.id) == list_steps(InvestigationStarted).next()?.step.digest
            && list_steps(JudgmentRequested)
                .all(|entry| hasher.compute_hash(entry.step.seat.unwrap_or(0), None) == entry.step.digest);
        is_valid.then_some(market.id as u32)
    };
    pages.iter().filter_map(check_market).collect()
}

/// Changes one letter of a market's question, so that the benchmark can assert that both auditors detect it.
#[wasm_bindgen(js_name = spoil)]
pub fn corrupt_question(inputs: &mut AuditInputs, index: usize) {
    inputs.pages[index].market.terms.question.replace_range(..1, "i");
}

#[wasm_bindgen(js_name = auditInFull)]
pub async fn audit_in_full(deployment: String, first_id: u32, count: u32) -> Result<Vec<u32>, JsError> {
    let auditor = Auditor::new(&serde_json::from_str(&deployment)?);
    let requests: Vec<_> =
        (first_id..first_id + count).map(|id| AuditRequest { id: id.into(), displayed: None }).collect();
    let audited = match count {
        1 => vec![Ok(auditor.audit_market(first_id.into()).await?)],
        _ => {
            let batches =
                stream::iter(requests.chunks(MARKETS_PER_BATCH)).map(|batch| auditor.audit_markets(batch, None));
            batches.buffered(2).try_concat().await?
        }
    };
    let verified = audited.into_iter().flatten().filter(|audited| audited.report.grade == Grade::Verified);
    Ok(verified.filter_map(|audited| audited.bundle.market_id).map(|id| id as u32).collect())
}
