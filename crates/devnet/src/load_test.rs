//! A load-test fixture for an operator's executor: many markets that are due at the same time.

use std::ops::RangeInclusive;

use alloy_primitives::{B256, U64, U256};
use construe_client::native::signer::{Signer, SignerError};
use construe_client::rpc::{Rpc, Transaction};
use construe_protocol::abi::{Market, Resolver};
use construe_protocol::deployment::Deployment;
use construe_protocol::framework::shipped::FOOTBALL_STATISTICS;
use construe_protocol::market::LIFETIME;
use construe_protocol::market::spec::MarketSpec;
use construe_protocol::terms::{Schedule, Terms};
use serde_json::{Value, json};

use crate::accounts;

const GAS_LIMIT: u64 = 4_000_000;

/// Creates `count` markets, closes them, starts their first rounds and returns their ids. The devnet's collateral must be
/// its native coin.
pub async fn open_due_markets(deployment: &Deployment, count: u64) -> Result<RangeInclusive<u64>, SignerError> {
    let (rpc, contracts) = (Rpc::new(&deployment.rpcs), deployment.contracts);
    let signer = Signer::connect(rpc.clone(), accounts::get_deployer_key(), deployment.chain_id).await?;
    let existing_count: u64 = rpc.call(contracts.market, &Market::marketCountCall {}).await?.saturating_to();
    let ids = existing_count + 1..=existing_count + count;
    let resolution_time =
        u32::try_from(rpc.get_latest_header().await?.timestamp).unwrap_or_default() + 2 * LIFETIME.start();
    let amount = rpc.call(contracts.market, &Market::MIN_LIQUIDITYCall {}).await?;
    let cost = amount + amount / U256::from(10) + rpc.call(contracts.market, &Market::BOUNTYCall {}).await?;
    let terms = Terms {
        framework_id: FOOTBALL_STATISTICS.to_framework().id(),
        source_allowlist: vec!["https://stats.example".to_owned()],
        dossier_subjects: vec!["Pedri".to_owned(), "Lamine Yamal".to_owned()],
        resolution_time,
        schedule: Some(Schedule { pool_closes_at: resolution_time, ..Schedule::with_defaults(0, resolution_time) }),
        ..MarketSpec::default().terms()
    };
    let create = |id| {
        let terms =
            Terms { question: format!("Is Pedri Barcelona's most valuable player? (Copy {id})"), ..terms.clone() };
        let call = Market::createCall { terms: (&terms).into(), oddsBps: vec![5_000; 2], amount };
        Transaction::call(contracts.market, &call).with_value(cost)
    };
    send_all(&signer, ids.clone().map(create).collect()).await?;

    rpc.send_request::<Value>("construe_skipTo", json!([terms.get_first_round_time()])).await?;
    let fee = rpc.call(contracts.resolver, &Resolver::investigationFeeCall {}).await?;
    let start =
        |id| Transaction::call(contracts.resolver, &Resolver::startInvestigationCall { marketId: U256::from(id) });
    send_all(&signer, ids.clone().map(|id| start(id).with_value(fee)).collect()).await?;
    Ok(ids)
}

async fn send_all(signer: &Signer, transactions: Vec<Transaction>) -> Result<(), SignerError> {
    let mut hashes = Vec::<B256>::new();
    for transaction in transactions {
        hashes.push(signer.submit(Transaction { gas: Some(U64::from(GAS_LIMIT)), ..transaction }).await?);
    }
    for hash in hashes {
        signer.wait(hash).await?;
    }
    Ok(())
}
