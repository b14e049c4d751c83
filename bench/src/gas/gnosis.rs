//! The peer: Conditional Tokens and its fixed-product market maker, from their published bytecode.

use std::path::Path;

use alloy_primitives::{Address, B256, Bytes, U256, keccak256};
use alloy_sol_types::{SolValue, sol};
use construe_client::native::signer::Signer;
use serde::Deserialize;

use super::{
    FEE_BPS, FUNDING, GasFixture, LATER_BUY_COUNT, MARKET_COUNT, OUTCOME_COUNTS, PROCEEDS, STAKE, Samples,
    measure_call_gas,
};
use crate::error::BenchError;

sol! {
    interface Tokens {
        function prepareCondition(address oracle, bytes32 questionId, uint256 outcomes) external;
        function setApprovalForAll(address operator, bool approved) external;
        function reportPayouts(bytes32 questionId, uint256[] payouts) external;
        function redeemPositions(address collateral, bytes32 parent, bytes32 conditionId, uint256[] indexSets) external;
    }

    interface Factory {
        event FixedProductMarketMakerCreation(
            address indexed creator, address maker, address tokens, address collateral, bytes32[] conditionIds, uint256 fee
        );
        function create2FixedProductMarketMaker(
            uint256 salt, address tokens, address collateral, bytes32[] conditionIds, uint256 fee, uint256 funds,
            uint256[] hint
        ) external;
    }

    interface Maker {
        function buy(uint256 amount, uint256 outcome, uint256 minShares) external;
        function sell(uint256 proceeds, uint256 outcome, uint256 maxShares) external;
        function addFunding(uint256 amount, uint256[] hint) external;
        function removeFunding(uint256 liquidity) external;
        function balanceOf(address provider) external view returns (uint256);
    }
}

pub async fn deploy_artifact(signer: &Signer, artifacts: &Path, name: &str) -> Result<Address, BenchError> {
    #[derive(Deserialize)]
    struct Artifact {
        bytecode: Bytes,
    }
    let path = artifacts.join(format!("{name}.json"));
    let artifact: Artifact = serde_json::from_slice(&std::fs::read(&path).map_err(BenchError::map_io_error(path))?)?;
    Ok(signer.create(artifact.bytecode).await?)
}

pub async fn measure_gas(fixture: &GasFixture, artifacts: &Path) -> Result<Samples, BenchError> {
    let tokens = deploy_artifact(&fixture.funder, artifacts, "ConditionalTokens").await?;
    let factory = deploy_artifact(&fixture.funder, artifacts, "FPMMDeterministicFactory").await?;
    fixture.approve(&fixture.funder, factory).await?;

    let mut samples = Samples::default();
    for outcomes in OUTCOME_COUNTS {
        for index in 0..MARKET_COUNT {
            let question = keccak256([outcomes, index as u8]);
            let mut record = |action: &str, gas: u64| samples.add(action, outcomes, gas);
            measure_market_lifecycle(fixture, [tokens, factory], question, outcomes, &mut record).await?;
        }
    }
    Ok(samples)
}

async fn measure_market_lifecycle(
    fixture: &GasFixture,
    [tokens, factory]: [Address; 2],
    question: B256,
    outcomes: u8,
    record: &mut impl FnMut(&str, u64),
) -> Result<(), BenchError> {
    let (creator, count) = (&fixture.funder, U256::from(outcomes));
    let condition = keccak256((creator.address(), question, count).abi_encode_packed());
    let prepare = Tokens::prepareConditionCall { oracle: creator.address(), questionId: question, outcomes: count };
    let prepared = measure_call_gas(creator, tokens, &prepare).await?;
    let create = Factory::create2FixedProductMarketMakerCall {
        salt: question.into(),
        tokens,
        collateral: fixture.weth,
        conditionIds: vec![condition],
        fee: U256::from(u64::from(FEE_BPS) * 10_u64.pow(14)),
        funds: FUNDING,
        hint: Vec::new(),
    };
    let created = creator.call(factory, &create).await?;
    record("create", prepared + created.gas_used);
    let maker = created
        .find_event::<Factory::FixedProductMarketMakerCreation>(factory)
        .ok_or(BenchError::Unexpected("the peer's factory emitted no creation event"))?
        .maker;

    let (trader, provider) = (fixture.create_trader().await?, fixture.create_trader().await?);
    fixture.approve(&trader, maker).await?;
    fixture.approve(&provider, maker).await?;
    trader.call(tokens, &Tokens::setApprovalForAllCall { operator: maker, approved: true }).await?;
    let buy = Maker::buyCall { amount: STAKE, outcome: U256::ONE, minShares: U256::ONE };
    fixture.approve(&fixture.repeat_trader, maker).await?;
    record("buy.first", measure_call_gas(&fixture.repeat_trader, maker, &buy).await?);
    record("buy.repeat", measure_call_gas(&fixture.repeat_trader, maker, &buy).await?);
    record("buy.newcomer", measure_call_gas(&trader, maker, &buy).await?);
    for _ in 0..LATER_BUY_COUNT {
        record("buy.later", measure_call_gas(&trader, maker, &buy).await?);
    }
    let sell = Maker::sellCall { proceeds: PROCEEDS, outcome: U256::ONE, maxShares: U256::MAX };
    record("sell", measure_call_gas(&trader, maker, &sell).await?);

    record(
        "liquidity.add",
        measure_call_gas(&provider, maker, &Maker::addFundingCall { amount: STAKE, hint: Vec::new() }).await?,
    );
    let liquidity = provider.rpc().call(maker, &Maker::balanceOfCall { provider: provider.address() }).await?;
    record("liquidity.remove", measure_call_gas(&provider, maker, &Maker::removeFundingCall { liquidity }).await?);

    let payouts = (0..outcomes).map(|outcome| U256::from(outcome == 1)).collect();
    record(
        "finalize",
        measure_call_gas(creator, tokens, &Tokens::reportPayoutsCall { questionId: question, payouts }).await?,
    );
    let redeem = Tokens::redeemPositionsCall {
        collateral: fixture.weth,
        parent: B256::ZERO,
        conditionId: condition,
        indexSets: vec![U256::from(0b10)],
    };
    record("claim", measure_call_gas(&trader, tokens, &redeem).await?);
    Ok(())
}
