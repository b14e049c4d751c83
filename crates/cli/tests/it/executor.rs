//! `construe executor`, and how `resolve` and `market create` follow the changes that it makes.

use std::process::{Command, Stdio};

use alloy_primitives::{Address, U256};
use construe_client::native::signer::{KEY_VARIABLE, Key};
use construe_client::rpc::Rpc;
use construe_devnet::ritual::Emulator;
use construe_devnet::{Devnet, DevnetOptions, OperatorOptions, accounts, load_test};
use construe_protocol::abi::Resolver;
use construe_protocol::deployment::Backend;
use construe_protocol::framework::shipped::FOOTBALL_STATISTICS;
use serde_json::{Value, json};

use crate::mock_model::start_mock_model;
use crate::operations::daemon::Daemon;
use crate::run::{CommandOutput, create_command, wait_until};

/// The devnet's fees for the answers behind one verdict, in ETH.
const ROUND_PAY: &str = "0.023";

struct ExecutorFixture {
    devnet: Devnet<Option<Emulator>>,
    keys: Vec<Key>,
}

impl ExecutorFixture {
    async fn start(executor_count: usize) -> Self {
        let operator = OperatorOptions { executor_count, ..OperatorOptions::default() };
        let devnet = Devnet::start_on(Backend::Operator, DevnetOptions { operator, ..DevnetOptions::default() }).await;
        Self { devnet: devnet.unwrap(), keys: accounts::list_executor_keys(executor_count) }
    }

    fn build_command(&self, key: &Key, arguments: &[&str]) -> Command {
        let mut command = create_command();
        command.env(KEY_VARIABLE, key.to_bytes().to_string()).env("CONSTRUE_STATE", self.devnet.temp_directory());
        command.env("CONSTRUE_DEPLOYMENTS", format!("{}/deployments.json", self.devnet.rpc)).args(arguments);
        command
    }

    fn run_command(&self, key: &Key, arguments: &[&str]) -> CommandOutput {
        CommandOutput::capture(&mut self.build_command(key, arguments))
    }

    fn show_executors(&self) -> Value {
        serde_json::from_str(&self.run_command(&self.keys[0], &["executor", "show", "--json"]).expect_success())
            .unwrap()
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rotated_hot_key_answers_and_only_the_cold_key_withdraws() {
    let fixture = ExecutorFixture::start(1).await;
    let (cold_key, hot_key) = (&fixture.keys[0], &accounts::get_deployer_key());
    let deployment = &fixture.devnet.deployment;
    load_test::open_due_markets(deployment, 1).await.unwrap();
    fixture.run_command(cold_key, &["executor", "rotate-key", &hot_key.address().to_string()]).expect_success();
    let resolve = ["resolve", "--model-url", &format!("{}/scripted/0", fixture.devnet.rpc)];
    fixture.run_command(cold_key, &resolve).assert_fails_with("answers jobs with its hot key");

    let rpc = Rpc::new(&deployment.rpcs);
    let mut daemon = fixture.build_command(hot_key, &resolve).stderr(Stdio::null()).spawn().unwrap();
    let call = Resolver::resolutionCall { marketId: U256::ONE };
    wait_until(async || rpc.call(deployment.contracts.resolver, &call).await.ok().filter(|state| state.verdictAt != 0))
        .await;
    daemon.kill().and_then(|()| daemon.wait()).unwrap();
    let expected =
        json!([{ "coldKey": cold_key.address(), "hotKey": hot_key.address(), "isActive": true, "owed": ROUND_PAY }]);
    assert_eq!(fixture.show_executors()["executors"], expected);

    let to = Address::repeat_byte(7).to_string();
    fixture.run_command(hot_key, &["executor", "withdraw", &to]).assert_fails_with("is only a hot key");
    for (command, amount) in [(["executor", "withdraw", &to], ROUND_PAY), (["resolve", "--withdraw", &to], "0")] {
        assert_eq!(fixture.run_command(cold_key, &command).expect_success(), format!("sent {amount} ETH to {to}\n"));
    }
    let balance = rpc.get_balance(to.parse().unwrap()).await.unwrap();
    assert_eq!(balance, construe_protocol::amount::parse(ROUND_PAY, 18).unwrap());

    // The round's spare inferences were never opened.
    let unspent = fixture.show_executors()["unspentFees"].as_str().unwrap().to_owned();
    let share = |amount| fixture.run_command(cold_key, &["executor", "vote-share", amount]);
    share("1").assert_fails_with(&format!("at most the unspent fees, {unspent} ETH"));
    assert_eq!(share(&unspent).expect_success(), format!("1 of 1 required votes: {unspent} ETH is shared.\n"));
    let shown = fixture.show_executors();
    assert_eq!([&shown["unspentFees"], &shown["executors"][0]["owed"]], [&json!("0"), &json!(unspent)]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_majority_removes_an_executor_but_not_the_last_one() {
    let fixture = ExecutorFixture::start(3).await;
    let addresses: Vec<_> = fixture.keys.iter().map(|key| key.address().to_string()).collect();
    let run = |voter: usize, action, target: usize| {
        fixture.run_command(&fixture.keys[voter], &["executor", action, &addresses[target]])
    };
    run(0, "rotate-key", 1).assert_fails_with("is already a key of the executor");
    assert_eq!(run(0, "vote-remove", 2).expect_success(), "1 of 2 required votes: each counts for 7 days.\n");
    assert_eq!(
        run(1, "vote-remove", 2).expect_success(),
        format!("2 of 2 required votes: {} is removed.\n", addresses[2])
    );
    let table = fixture.run_command(&fixture.keys[0], &["executor", "show"]).expect_success();
    assert!(table.contains(&format!("{0}  {0}  removed  0 ETH", addresses[2])), "{table}");
    run(2, "vote-remove", 0).assert_fails_with("was removed");
    fixture
        .run_command(&fixture.keys[2], &["resolve", "--model-url", &fixture.devnet.rpc])
        .assert_fails_with("was removed");

    run(0, "vote-remove", 1).expect_success();
    run(1, "vote-remove", 1).expect_success();
    run(0, "vote-remove", 0).assert_fails_with("is the last active executor");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_market_can_name_a_model_once_a_majority_has_listed_it() {
    let fixture = ExecutorFixture::start(3).await;
    let vote = |voter: usize, model| fixture.run_command(&fixture.keys[voter], &["executor", "vote-model", model]);
    let mut spec = crate::market::build_spec(&json!(FOOTBALL_STATISTICS.to_framework().id()));
    spec["model"] = json!("new/model");
    let path = fixture.devnet.temp_directory().join("market.json");
    std::fs::write(&path, spec.to_string()).unwrap();
    let create = || fixture.run_command(&accounts::get_deployer_key(), &["market", "create", path.to_str().unwrap()]);

    vote(0, "new/model\u{200b}").assert_fails_with("printable ASCII");
    vote(0, " new/model\r\n").expect_success();
    create().assert_fails_with("model");
    assert_eq!(vote(1, "new/model").expect_success(), "2 of 2 required votes: new/model is listed.\n");
    create().expect_success();
    assert_eq!(fixture.show_executors()["models"][2], "new/model");
    vote(2, "new/model").assert_fails_with("is listed already");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_server_that_answers_under_any_name_does_not_pass_for_the_listed_model() {
    let fixture = ExecutorFixture::start(1).await;
    let catalog = json!({ "data": [{ "id": "small.gguf" }] });
    let routes = axum::Router::new().route("/models", axum::routing::get(async move || catalog.to_string()));
    let url = start_mock_model(routes).await;

    fixture
        .run_command(&fixture.keys[0], &["resolve", "--model-url", &url])
        .assert_fails_with("the model server does not list \"deepseek-ai/");

    fixture.run_command(&fixture.keys[0], &["executor", "vote-model", "small.gguf"]).expect_success();
    let daemon = Daemon::start(fixture.build_command(&fixture.keys[0], &["resolve", "--model-url", &url]));
    daemon.wait_for_line(1, "jobs on one listed model will fail").await;
}
