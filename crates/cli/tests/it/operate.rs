//! `construe operate`, on the demo markets.

use alloy_primitives::{Address, U256};
use alloy_sol_types::SolCall;
use construe_client::contracts::court::CourtClient;
use construe_client::contracts::markets::MarketClient;
use construe_client::rpc::{Rpc, Transaction};
use construe_devnet::ritual::services::Capability;
use construe_devnet::ritual::system::{RitualWallet, TRACKER, WALLET};
use construe_devnet::ritual::{ChainConfig, InjectedFault};
use construe_devnet::{Devnet, DevnetOptions, accounts};
use construe_protocol::abi::{Court, RitualOracle};
use construe_protocol::market::{Market, MarketStage};
use construe_protocol::version::Protocol;
use serde_json::{Value, json};

use crate::dispute::{INVENTED_MARKET_ID, create_court_client, run_dispute};
use crate::market::run_on_devnet;
use crate::run::{CommandOutput, run_construe};

const COIN: u128 = 10_u128.pow(18);
/// The demo market that is closed and whose research has not started.
const DUE_MARKET_ID: u64 = 10;

async fn start_demo_devnet() -> Devnet {
    Devnet::start(DevnetOptions { demo_markets: true, ..DevnetOptions::default() }).await.unwrap()
}

fn run_round(devnet: &Devnet, budget: &str, flags: &[&str]) -> CommandOutput {
    run_on_devnet(devnet, &[&["operate", "--once", "--json", "--budget", budget], flags].concat())
}

fn parse_actions(stdout: &str) -> Vec<Value> {
    stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Runs one round on the due market, and returns the actions taken.
fn process_due_market(devnet: &Devnet, flags: &[&str]) -> Vec<Value> {
    let stdout =
        run_round(devnet, "100", &[&["--market", &DUE_MARKET_ID.to_string()], flags].concat()).expect_success();
    parse_actions(&stdout).into_iter().map(|action| action["done"].clone()).collect()
}

async fn read_due_market(devnet: &Devnet) -> (Market, u64) {
    let page = MarketClient::new(Rpc::new([&devnet.rpc]), devnet.deployment.contracts.lens, devnet.deployment.protocol)
        .get_market(DUE_MARKET_ID, None)
        .await
        .unwrap();
    (page.market, page.snapshot.timestamp)
}

async fn skip_to_deadline(devnet: &Devnet) {
    devnet.emulator.run_until_idle().await.unwrap();
    let (market, now) = read_due_market(devnet).await;
    devnet.emulator.skip_to(market.get_next_deadline(now).unwrap()).await.unwrap();
}

async fn get_balance(devnet: &Devnet, account: Address) -> U256 {
    Rpc::new([&devnet.rpc]).get_balance(account).await.unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn it_finalizes_a_market_after_a_lost_job_and_pins_the_bundle() {
    let devnet = start_demo_devnet().await;
    devnet.emulator.lock_builder().await.inject_fault(Capability::Agent, InjectedFault::Never);
    assert_eq!(process_due_market(&devnet, &[]), ["started research"]);
    assert_eq!(process_due_market(&devnet, &[]), [""; 0], "a running job needs nothing");

    skip_to_deadline(&devnet).await;
    let actions = process_due_market(&devnet, &[]);
    assert!(actions[0].as_str().unwrap().starts_with("ended the lapsed job"), "{actions:?}");
    assert_eq!(actions[1], "released a lapsed escrow");
    let reserved = RitualWallet::reservedBalanceCall::new((devnet.deployment.contracts.oracle,));
    assert_eq!(Rpc::new([&devnet.rpc]).call(WALLET, &reserved).await.unwrap(), U256::ZERO);
    assert_eq!(process_due_market(&devnet, &[]), [""; 0], "the retry waits for its pause");
    skip_to_deadline(&devnet).await;
    assert_eq!(process_due_market(&devnet, &[]), ["recorded a job that ended or lapsed"], "the retry is prepaid");

    skip_to_deadline(&devnet).await;
    assert_eq!(process_due_market(&devnet, &[]), ["finalized"]);
    let (market, now) = read_due_market(&devnet).await;
    assert_eq!((market.get_stage(now), market.get_result(now)), (MarketStage::Final, Some(1)));
    assert_eq!(process_due_market(&devnet, &[]), ["claimed the bounty"]);

    let pinned = parse_actions(&run_round(&devnet, "0", &["--market", "10", "--kubo", &devnet.rpc]).expect_success());
    let bundle = run_construe(["ipfs", "cat", pinned[0]["proof"].as_str().unwrap(), "--gateway", &devnet.gateway]);
    assert_eq!(serde_json::from_str::<Value>(&bundle.expect_success()).unwrap()["marketId"], DUE_MARKET_ID);
}

#[tokio::test(flavor = "multi_thread")]
async fn it_updates_the_oracles_gas_price_and_pays_the_new_fee() {
    let devnet = start_demo_devnet().await;
    let (anvil, contracts) = (Rpc::new([&devnet.anvil]), devnet.deployment.contracts);
    let mut builder = devnet.emulator.lock_builder().await;
    anvil
        .send_request::<Value>("anvil_setNextBlockBaseFeePerGas", json!([U256::from(100_000_000_000_u64)]))
        .await
        .unwrap();
    builder.configure(ChainConfig::default()).await.unwrap();
    drop(builder);

    assert_eq!(process_due_market(&devnet, &[]), ["updated the gas price", "started research"]);
    let snapshot = MarketClient::new(anvil, contracts.lens, Protocol::CURRENT).get_snapshot().await.unwrap();
    assert!(snapshot.investigation_fee > 41 * COIN / 100, "{}", snapshot.investigation_fee);
}

#[tokio::test(flavor = "multi_thread")]
async fn it_stays_within_its_budget_and_its_limit_on_top_ups() {
    let (devnet, operator) = (start_demo_devnet().await, accounts::get_deployer_key().address());
    let rpc = Rpc::new([&devnet.rpc]);
    let before = get_balance(&devnet, operator).await;
    run_round(&devnet, "0.01", &[]).assert_fails_with("the remaining --budget does not cover");
    assert_eq!(get_balance(&devnet, operator).await, before);

    // This pays for market 9's prepaid retry, and not for market 10's round.
    let fee = MarketClient::new(rpc.clone(), devnet.deployment.contracts.lens, devnet.deployment.protocol)
        .get_snapshot()
        .await
        .unwrap()
        .investigation_fee;
    let budget = fee / 2;
    let partial = run_round(&devnet, &construe_protocol::amount::format_exact(U256::from(budget), 18), &[]);
    assert_eq!((partial.exit_code, parse_actions(&partial.stdout).len()), (1, 1), "{partial:?}");
    assert!((U256::ONE..U256::from(budget)).contains(&(before - get_balance(&devnet, operator).await)));

    devnet.emulator.run_until_idle().await.unwrap();
    let float =
        async || rpc.call(devnet.deployment.contracts.oracle, &RitualOracle::availableBalanceCall {}).await.unwrap();
    let (before, idle) = (float().await, ["--market", "1", "--float", "9000"]);
    assert_eq!(run_round(&devnet, "100", &idle).expect_success(), "", "there is no top-up without --max-top-up");
    run_round(&devnet, "100", &[&idle[..], &["--max-top-up", "7"]].concat()).expect_success();
    assert_eq!(float().await - before, U256::from(7 * COIN));
}

#[tokio::test(flavor = "multi_thread")]
async fn it_ends_an_abandoned_dispute_but_sends_nothing_while_its_key_is_locked() {
    let devnet = start_demo_devnet().await;
    let (rpc, contracts) = (Rpc::new([&devnet.rpc]), devnet.deployment.contracts);
    let court = CourtClient::new(rpc.clone(), contracts.court_lens, Protocol::CURRENT);
    let process_after = async |deadline: u32| {
        devnet.emulator.skip_to(u64::from(deadline) + 1).await.unwrap();
        let stdout = run_round(&devnet, "1", &["--market", "15"]).expect_success();
        parse_actions(&stdout)
            .iter()
            .map(|action| [action["subject"].clone(), action["done"].clone()])
            .collect::<Vec<_>>()
    };
    assert_eq!(process_after(court.get_case_with_log(1).await.unwrap().0.deadline).await, [["case 1", "moved on"]]);

    let dispute_state = court.get_market_disputes(15, None).await.unwrap().state;
    devnet.emulator.skip_to(dispute_state.get_vote_window().unwrap().0).await.unwrap();
    let call = Transaction::call(contracts.court, &Court::callVoteCall::new((U256::from(15), "Look again.".into())));
    let call = call.with_sender(accounts::DEMO[0]).with_value(U256::from(dispute_state.get_vote_bond()));
    rpc.send_request::<Value>("eth_sendTransaction", json!([call])).await.unwrap();
    let poll = court.get_market_disputes(15, None).await.unwrap().poll.unwrap();
    assert!(process_after(poll.commit_by).await.is_empty());
    assert_eq!(process_after(poll.reveal_by).await, [["market 15", "closed the vote"]]);
    assert_eq!(process_after(0).await, [["market 15", "finalized"]]);

    // Tracker code that returns `true` for every call.
    let always_locked = json!([TRACKER, "0x60015f5260205ff3"]);
    Rpc::new([&devnet.anvil]).send_request::<Value>("anvil_setCode", always_locked).await.unwrap();
    run_round(&devnet, "100", &[]).assert_fails_with("is locked by an async job");
    assert_eq!(read_due_market(&devnet).await.0.resolution.round, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn it_pays_only_for_steps_that_change_something_while_no_model_is_listed() {
    let (devnet, directory) = (start_demo_devnet().await, tempfile::tempdir().unwrap());
    let configure = async |config| devnet.emulator.lock_builder().await.configure(config).await.unwrap();
    let process_case = || run_round(&devnet, "100", &["--market", &INVENTED_MARKET_ID.to_string()]).stdout;
    let filing = r#"{"result": "Yes", "statement": "I disagree."}"#;
    run_dispute(&devnet, directory.path(), INVENTED_MARKET_ID, filing, &[]).expect_success();
    let case = create_court_client(&devnet).list_market_cases(INVENTED_MARKET_ID).await.unwrap().remove(0);
    let delisted = ChainConfig { model_listed: false, ..ChainConfig::default() };
    configure(delisted).await;
    devnet.emulator.skip_to(u64::from(case.deadline) + 1).await.unwrap();
    assert!(process_case().contains("moved on"));
    assert_eq!(process_case(), "");
    configure(ChainConfig { substitute_listed: true, ..delisted }).await;
    assert!(process_case().contains("booked the waiting job"));

    configure(delisted).await;
    assert!(process_due_market(&devnet, &[]).contains(&json!("started research")));
    let closes_at = u64::from(read_due_market(&devnet).await.0.pool.closes_at);
    for (day, is_extended) in [(28, true), (56, true), (84, true), (85, false)] {
        devnet.emulator.skip_to(closes_at + day * 86_400).await.unwrap();
        let output = run_round(&devnet, "100", &["--market", &DUE_MARKET_ID.to_string()]);
        assert_eq!(output.stdout.contains("booked its waiting job"), is_extended, "day {day}: {output:?}");
    }
}
