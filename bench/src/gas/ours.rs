//! Measures Construe's gas, on the Ritual back end.

use std::iter::repeat_n;

use alloy_primitives::U256;
use construe_client::contracts::markets::MarketClient;
use construe_client::native::deploy::{self, DeploySettings};
use construe_client::native::ritual_secret;
use construe_client::native::signer::Signer;
use construe_client::rpc::Transaction;
use construe_devnet::accounts;
use construe_devnet::ritual::InjectedFault;
use construe_devnet::ritual::services::Capability;
use construe_protocol::abi::{Market, Resolver, RitualOracle};
use construe_protocol::deployment::{Contracts, RITUAL_CLI_TYPE, RITUAL_MODEL};
use construe_protocol::framework::shipped::GENERAL;
use construe_protocol::market::LIQUIDITY_LOCK;
use construe_protocol::market::amm;
use construe_protocol::terms::{Schedule, Terms};
use construe_protocol::version::Protocol;

use super::{
    FEE_BPS, FUNDING, GasFixture, LATER_BUY_COUNT, MARKET_COUNT, OUTCOME_COUNTS, PROCEEDS, STAKE, Samples,
    measure_call_gas,
};
use crate::error::BenchError;

const TEXT_BYTES: usize = 300;
const LIFETIME: u32 = 7 * 86_400;
const DISPUTE_WINDOW: u32 = 86_400;
/// Longer than a tick of the chart, so that each later buy and each sale also pays for a point of history.
const TRADE_INTERVAL_SECONDS: u64 = 3_600;
const DOSSIER: &str = r#"{"entries":[{"id":"e1","subject":"Pedri","tier":1,"text":"Pedri created 71 chances.",
    "source":"https://stats.example/pedri"}]}"#;
const ANSWER: &str = r#"{"outcome":1,"confidence_bps":8000,"driving_tier":1,"subject_ref":"Pedri",
    "citations":["dossier://e1"],"rationale":"He leads the squad.","quote":"created 71 chances"}"#;

pub async fn measure_gas(fixture: &GasFixture) -> Result<Samples, BenchError> {
    let contracts = deploy_contracts(fixture).await?;
    let mut samples = Samples::default();
    for outcomes in OUTCOME_COUNTS {
        for _ in 0..MARKET_COUNT {
            let mut record = |action: &str, gas: u64| samples.add(action, outcomes, gas);
            measure_market_lifecycle(fixture, contracts, outcomes, &mut record).await?;
        }
    }
    Ok(samples)
}

async fn deploy_contracts(fixture: &GasFixture) -> Result<Contracts, BenchError> {
    let deployer = &fixture.funder;
    let chain_id = fixture.devnet.deployment.chain_id;
    let keyholder = Signer::connect(deployer.rpc().clone(), accounts::get_keyholder_key(), chain_id).await?;
    let settings = DeploySettings {
        collateral: Some(fixture.weth),
        min_liquidity: STAKE.to(),
        bounty: 10_u128.pow(18),
        oracle: deploy::OracleSettings::Ritual { keyholder: keyholder.address() },
        vote_token: None,
    };
    let contracts = deploy::deploy_contracts(deployer, &settings).await?;
    deploy::register_shipped_frameworks(deployer, contracts.registry).await?;
    deployer.send(Transaction::call(contracts.oracle, &RitualOracle::topUpCall {}).with_value(STAKE)).await?;
    ritual_secret::store_missing_secrets(&keyholder, contracts.oracle)
        .await
        .map_err(construe_devnet::DevnetError::from)?;
    fixture.approve(deployer, contracts.market).await?;
    fixture.approve(&fixture.repeat_trader, contracts.market).await?;
    Ok(contracts)
}

async fn measure_market_lifecycle(
    fixture: &GasFixture,
    contracts: Contracts,
    outcomes: u8,
    record: &mut impl FnMut(&str, u64),
) -> Result<(), BenchError> {
    let (creator, market) = (&fixture.funder, contracts.market);
    let repeat_trader = &fixture.repeat_trader;
    let markets = MarketClient::new(creator.rpc().clone(), contracts.lens, Protocol::CURRENT);
    let before = markets.get_snapshot().await?;
    let (id, deadline) = (before.market_count + 1, U256::from(before.timestamp + u64::from(LIFETIME)));
    let market_id = U256::from(id);
    let terms = build_terms(outcomes, before.timestamp as u32 + LIFETIME);
    let create = Market::createCall { terms: (&terms).into(), oddsBps: amm::get_even_odds(outcomes), amount: FUNDING };
    record("create", measure_call_gas(creator, market, &create).await?);

    let (trader, provider) = (fixture.create_trader().await?, fixture.create_trader().await?);
    fixture.approve(&trader, market).await?;
    fixture.approve(&provider, market).await?;
    let buy = Market::buyCall { marketId: market_id, outcome: 1, amount: STAKE, minShares: U256::ONE, deadline };
    record("buy.first", measure_call_gas(repeat_trader, market, &buy).await?);
    record("buy.repeat", measure_call_gas(repeat_trader, market, &buy).await?);
    record("buy.newcomer", measure_call_gas(&trader, market, &buy).await?);
    for _ in 0..LATER_BUY_COUNT {
        fixture.advance_time(TRADE_INTERVAL_SECONDS).await?;
        record("buy.later", measure_call_gas(&trader, market, &buy).await?);
    }
    fixture.advance_time(TRADE_INTERVAL_SECONDS).await?;
    let price = markets.get_market(id, None).await?.market.get_prices()[1];
    let shares = U256::from((f64::from(PROCEEDS) / price) as u128);
    let sell = Market::sellCall { marketId: market_id, outcome: 1, shares, minProceeds: U256::ONE, deadline };
    record("sell", measure_call_gas(&trader, market, &sell).await?);

    let unbounded = vec![U256::ZERO; outcomes.into()];
    let add = Market::addLiquidityCall {
        marketId: market_id,
        amount: STAKE,
        minLiquidity: U256::ONE,
        minShares: unbounded.clone(),
        deadline,
    };
    record("liquidity.add", measure_call_gas(&provider, market, &add).await?);
    fixture.advance_time(LIQUIDITY_LOCK.into()).await?;
    let liquidity = U256::from(markets.get_market(id, Some(provider.address())).await?.holding.liquidity);
    let remove = Market::removeLiquidityCall { marketId: market_id, liquidity, minShares: unbounded, deadline };
    record("liquidity.remove", measure_call_gas(&provider, market, &remove).await?);

    fixture.advance_time(u64::from(LIFETIME + Schedule::DEFAULT_RESEARCH_DELAY)).await?;
    for (capability, text) in repeat_n((Capability::Agent, DOSSIER), 2).chain(repeat_n((Capability::Llm, ANSWER), 3)) {
        fixture.devnet.emulator.lock_builder().await.inject_fault(capability, InjectedFault::Text(text.to_owned()));
    }
    let start = Transaction::call(contracts.resolver, &Resolver::startInvestigationCall { marketId: market_id });
    record("resolve.start", creator.send(start.with_value(U256::from(before.investigation_fee))).await?.gas_used);
    fixture.advance_time(u64::from(DISPUTE_WINDOW) * 2).await?;
    record("finalize", measure_call_gas(creator, market, &Market::finalizeCall { marketId: market_id }).await?);
    let claim = Market::claimCall { account: trader.address(), marketIds: vec![market_id] };
    record("claim", measure_call_gas(&trader, market, &claim).await?);
    Ok(())
}

/// Returns terms whose strings total exactly `TEXT_BYTES`.
fn build_terms(outcomes: u8, resolution_time: u32) -> Terms {
    let labels = (0..outcomes).map(|outcome| format!("P{outcome}")).collect();
    let mut terms = Terms {
        question: "Is Pedri Barcelona's most valuable player this season?".to_owned(),
        criteria: String::new(),
        topic: "Football".to_owned(),
        outcomes: if outcomes == 2 { vec!["No".to_owned(), "Yes".to_owned()] } else { labels },
        framework_id: GENERAL.to_framework().id(),
        source_allowlist: vec!["https://stats.example".to_owned(), "https://analysis.example".to_owned()],
        dossier_path_prefix: "dossier://".to_owned(),
        dossier_subjects: vec!["Pedri".to_owned(), "Raphinha".to_owned()],
        resolution_time,
        dispute_window: DISPUTE_WINDOW,
        fee_bps: FEE_BPS,
        model: RITUAL_MODEL.to_owned(),
        cli_type: RITUAL_CLI_TYPE,
        max_turns: 50,
        max_tokens: 8_192,
        schedule: Some(Schedule { pool_closes_at: resolution_time, ..Schedule::with_defaults(0, resolution_time) }),
    };
    let lists = [&terms.outcomes, &terms.source_allowlist, &terms.dossier_subjects].into_iter().flatten();
    let singles = [&terms.question, &terms.topic, &terms.dossier_path_prefix, &terms.model];
    let used: usize = lists.chain(singles).map(String::len).sum();
    let criteria = "League and cup matches count, up to the closing date. ".chars().cycle();
    terms.criteria = criteria.take(TEXT_BYTES - used - 1).chain(['.']).collect();
    terms
}
