use alloy_primitives::{Address, U256};
use alloy_sol_types::SolCall;
use construe_client::contracts::markets::ChainSnapshot;
use construe_client::contracts::transactions::{CallBuilder, ContractCall};
use construe_client::rpc::Rpc;
use construe_protocol::abi::{Court, Market};
use construe_protocol::court::{Claim, Pleading};
use construe_protocol::deployment::Deployment;
use construe_protocol::market::amm;
use construe_protocol::market::{self, Holding, NextStep, Order, Progress, Side};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::{Map, json};

use crate::mock::{MockTransport, build_error, build_result};

const TOKEN: Address = Address::repeat_byte(0xee);
const CONTRACT_NAMES: &str = "registry market resolver harness prompts oracle lens court hearings clerk courtRules \
                              courtPrompts vote courtLens";

fn create_builder(token: Option<Address>) -> CallBuilder {
    let addresses = (1..).map(|index| json!(Address::with_last_byte(index)));
    let contracts: Map<_, _> = CONTRACT_NAMES.split(' ').map(str::to_owned).zip(addresses).collect();
    let deployment = json!({
        "id": "test", "name": "Test", "chainId": 1, "rpcs": [], "gateways": [], "nativeSymbol": "ETH",
        "collateral": {"token": token, "symbol": "TEST", "decimals": 18}, "backend": "operator", "contracts": contracts,
    });
    CallBuilder::new(&serde_json::from_value::<Deployment>(deployment).unwrap())
}

fn create_pleading() -> Pleading {
    Pleading { statement: "The page says so.".to_owned(), ..Pleading::default() }
}

/// Asserts that `call` takes `collateral` and `fee`, by value or by allowance as `token` requires.
fn assert_takes(call: &ContractCall, token: Option<Address>, collateral: U256, fee: u128) {
    let (by_value, by_allowance) = if token.is_some() { (U256::ZERO, collateral) } else { (collateral, U256::ZERO) };
    assert_eq!(call.get_collateral_amount(), collateral, "{call:?}");
    assert_eq!(call.to_transaction().value, by_value + U256::from(fee), "{call:?}");
    assert_eq!(call.build_approval().map_or(U256::ZERO, |approval| approval.amount), by_allowance, "{call:?}");
}

#[test]
fn payments_equal_the_amounts_decoded_from_the_calldata() {
    let mut rng = StdRng::seed_from_u64(5);
    for token in [None, Some(TOKEN)].into_iter().cycle().take(400) {
        let builder = create_builder(token);
        let (amount, fee) = (rng.random::<u128>() >> rng.random_range(0..128), u128::from(rng.random::<u64>()));

        let call = builder.file_case(&Claim { stake: amount, ..Claim::default() }, &create_pleading(), fee);
        let stake = Court::fileCall::abi_decode(call.calldata()).unwrap().claim.stake;
        assert_takes(&call, token, U256::from(stake), fee);

        let call = builder.dispute_verdict(1, 0, &create_pleading(), amount, fee);
        let bond = Court::disputeAttestationCall::abi_decode(call.calldata()).unwrap().evidence.maxBond;
        assert_takes(&call, token, U256::from(bond), fee);

        let trade = amm::quote_buy(&[10_u128.pow(21); 2], 200, 1, rng.random_range(1_000..10_u128.pow(21))).unwrap();
        let holding = Holding { credit: rng.random_range(0..10_u128.pow(21)), ..Holding::default() };
        let call =
            builder.place_order(1, &Order { side: Side::Buy, outcome: 1, is_no: false, trade }, &holding, 100, 0);
        let spent = Market::buyCall::abi_decode(call.calldata()).unwrap().amount;
        assert_takes(&call, token, spent.saturating_sub(U256::from(holding.credit)), 0);
    }
}

#[test]
fn each_resolution_step_has_its_contract_function_and_fee() {
    let snapshot = ChainSnapshot { investigation_fee: 7, ..ChainSnapshot::default() };
    let paused = market::Market { progress: Progress { fee: 3, ..Progress::default() }, ..market::Market::default() };
    let (market, resolver) = (Address::with_last_byte(2), Address::with_last_byte(3));
    for (step, target, signature, fee) in [
        (NextStep::StartInvestigation, resolver, "startInvestigation(uint256)", 7),
        (NextStep::RetryJudgment, resolver, "retryJudgment(uint256)", 3),
        (NextStep::Advance, resolver, "advance(uint256)", 0),
        (NextStep::AwaitOracle, resolver, "advance(uint256)", 0),
        (NextStep::Finalize, market, "finalize(uint256)", 0),
    ] {
        let call = create_builder(Some(TOKEN)).take_next_step(&paused, step, &snapshot);
        assert_eq!((call.target(), call.signature()), (target, signature));
        assert_takes(&call, Some(TOKEN), U256::ZERO, fee);
    }
}

#[tokio::test]
async fn an_allowance_is_reset_only_for_a_token_that_rejects_a_direct_change() {
    let call = create_builder(Some(TOKEN)).call_vote(1, "Vote.".to_owned(), 80);
    for (allowance, rejects_change, expected) in
        [(80_u8, true, &[][..]), (0, true, &[80_u8]), (5, false, &[80]), (5, true, &[0, 80])]
    {
        let node = MockTransport::from_call_handler(move |request| match rejects_change {
            true => build_error(request, 3, "execution reverted"),
            false => build_result(request, json!("0x")),
        });
        let rpc = Rpc::with_transport(node, ["https://node.example"]);
        let approvals = call.plan_approvals(&rpc, Address::ZERO, U256::from(allowance)).await;
        let amounts: Vec<u8> = approvals.iter().map(|approval| approval.amount.to()).collect();
        assert_eq!(amounts, expected, "allowance {allowance}");
    }
}
