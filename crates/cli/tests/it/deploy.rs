//! `construe deploy`, through the emulator.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use alloy_primitives::{Address, U256};
use construe_client::contracts::markets::MarketClient;
use construe_client::native::signer::Key;
use construe_client::rpc::{Block, Rpc};
use construe_client::transport::now;
use construe_devnet::ritual::system::SCHEDULER;
use construe_devnet::{Devnet, DevnetOptions, accounts};
use construe_protocol::abi::RitualOracle;
use construe_protocol::deployment::Deployment;
use construe_protocol::framework::shipped::FOOTBALL_STATISTICS;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::run::{CommandOutput, create_command};

const DEFAULT_FLAGS: [(&str, &str); 6] = [
    ("--backend", "ritual"),
    ("--id", "mine"),
    ("--chain-id", "784"),
    ("--min-liquidity", "70"),
    ("--bounty", "4,5"),
    ("--float", "40"),
];

fn build_deploy_command(devnet: &Devnet, list_path: &Path, overrides: &[(&str, &str)]) -> Command {
    let mut command = create_command();
    command.env("CONSTRUE_PRIVATE_KEY", accounts::get_keyholder_key().to_bytes().to_string());
    command.args(["deploy", "--public-rpc", &devnet.rpc, "--gateway", &devnet.gateway, "--out"]).arg(list_path);
    let defaults = DEFAULT_FLAGS.iter().filter(|(flag, _)| overrides.iter().all(|(changed, _)| changed != flag));
    command.args(defaults.chain(overrides).flat_map(|(flag, value)| [flag, value]));
    command
}

async fn get_nonce(devnet: &Devnet) -> u64 {
    Rpc::new([&devnet.rpc]).get_nonce(accounts::get_keyholder_key().address(), Block::Latest).await.unwrap()
}

/// Runs `deploy`, and kills it once `transaction_count` of its transactions are mined.
async fn kill_after_transactions(devnet: &Devnet, mut deploy: Command, transaction_count: u64) {
    let target_nonce = get_nonce(devnet).await + transaction_count;
    // The command cannot send a transaction while the builder is locked.
    let mut builder = devnet.emulator.lock_builder().await;
    let mut child = deploy.stderr(Stdio::null()).spawn().unwrap();
    while get_nonce(devnet).await < target_nonce {
        assert_eq!(child.try_wait().unwrap(), None, "the command exited before it was killed");
        tokio::time::sleep(Duration::from_millis(10)).await;
        drop(builder);
        builder = devnet.emulator.lock_builder().await;
    }
    child.kill().unwrap();
    child.wait().unwrap();
}

#[tokio::test(flavor = "multi_thread")]
async fn a_killed_deployment_resumes_and_then_resolves_a_market() {
    let (devnet, directory) = (Devnet::start(DevnetOptions::default()).await.unwrap(), TempDir::new().unwrap());
    let list = directory.path().join("deployments.json");
    let mut existing = json!(devnet.deployment);
    existing["fromALaterRelease"] = json!(true);
    fs::write(&list, json!([existing]).to_string()).unwrap();
    let planned = CommandOutput::capture(build_deploy_command(&devnet, &list, &[]).arg("--dry-run")).expect_success();
    let planned: Deployment = serde_json::from_str(&planned).unwrap();
    for (bounty, has_warning) in [("1", true), ("3.28", true), ("3.29", false)] {
        let mut command = build_deploy_command(&devnet, &list, &[("--bounty", bounty)]);
        let output = CommandOutput::capture(command.arg("--dry-run"));
        assert_eq!((output.exit_code, output.stderr.contains("above 3.28 RITUAL")), (0, has_warning), "{output:?}");
    }

    let progress = directory.path().join("deployments.mine.pending");
    fs::write(&progress, r#"{"version":1,"chai"#).unwrap();
    CommandOutput::capture(&mut build_deploy_command(&devnet, &list, &[])).assert_fails_with("Delete it to start over");
    fs::remove_file(progress).unwrap();
    kill_after_transactions(&devnet, build_deploy_command(&devnet, &list, &[]), 3).await;
    CommandOutput::capture(&mut build_deploy_command(&devnet, &list, &[("--bounty", "5")]))
        .assert_fails_with("records an unfinished deployment");
    kill_after_transactions(&devnet, build_deploy_command(&devnet, &list, &[]), 7).await;
    CommandOutput::capture(&mut build_deploy_command(&devnet, &list, &[])).expect_success();

    let listed: Value = serde_json::from_slice(&fs::read(&list).unwrap()).unwrap();
    assert_eq!(listed, json!([existing, planned]));
    assert_eq!(directory.path().read_dir().unwrap().count(), 1, "no working file is left");
    let float = Rpc::new([&devnet.rpc]).call(planned.contracts.oracle, &RitualOracle::availableBalanceCall {}).await;
    assert_eq!(float.unwrap(), U256::from(40 * 10_u128.pow(18)));
    CommandOutput::capture(&mut build_deploy_command(&devnet, &list, &[]))
        .assert_fails_with("lists a deployment \"mine\" already");

    let run_on_deployment = |arguments: &[&str]| {
        let mut command = create_command();
        command.env("CONSTRUE_PRIVATE_KEY", accounts::get_deployer_key().to_bytes().to_string());
        CommandOutput::capture(command.args(arguments).args(["--deployment", "mine", "--deployments"]).arg(&list))
            .expect_success()
    };
    let (market, resolution_time) = (directory.path().join("market.json"), now().as_secs() + 86_400);
    let mut spec = crate::market::build_spec(&json!(FOOTBALL_STATISTICS.to_framework().id()));
    (spec["resolutionTime"], spec["criteria"]) = (json!(resolution_time), json!(""));
    fs::write(&market, spec.to_string()).unwrap();
    run_on_deployment(&["market", "create", market.to_str().unwrap()]);
    devnet.emulator.skip_to(resolution_time + 86_400).await.unwrap();
    run_on_deployment(&["operate", "--once", "--budget", "5"]);
    devnet.emulator.run_until_idle().await.unwrap();
    let judged = MarketClient::new(Rpc::new([&devnet.rpc]), planned.contracts.lens, planned.protocol)
        .get_market(1, None)
        .await
        .unwrap();
    assert_eq!(judged.market.get_latest_ruling(), Some(0));
    run_on_deployment(&["verify", "1"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_operator_back_end_lists_its_executors_and_trades_in_a_token() {
    let devnet = Devnet::start(DevnetOptions { token_decimals: Some(6), ..DevnetOptions::default() }).await.unwrap();
    let directory = TempDir::new().unwrap();
    let token = devnet.deployment.collateral.token.unwrap().to_string();
    let deploy = |executors: &[Address]| {
        let mut command = create_command();
        command.env("CONSTRUE_PRIVATE_KEY", accounts::get_keyholder_key().to_bytes().to_string());
        command.args("deploy --json --id mine --backend operator --chain-id 784 --native-symbol ETH".split(' '));
        command.args("--min-liquidity 10 --bounty 1 --model small --fees 0.1 0.01 0.02".split(' '));
        command.args(executors.iter().map(|executor| format!("--executor={executor}")));
        CommandOutput::capture(
            command
                .args(["--token", &token, "--public-rpc", &devnet.rpc, "--out"])
                .arg(directory.path().join("public/list")),
        )
    };
    let before = get_nonce(&devnet).await;
    assert_eq!(deploy(&[]).exit_code, 2);
    deploy(&[accounts::DEMO[0]; 2]).assert_fails_with("distinct executors");
    assert_eq!(get_nonce(&devnet).await, before);

    let output = deploy(&accounts::DEMO[..2]);
    for warning in ["a round's fee of 0.26 ETH", "fewer than 3 executors"] {
        assert!(output.stderr.contains(warning), "{output:?}");
    }
    let deployment: Deployment = serde_json::from_str(&output.expect_success()).unwrap();
    assert_eq!(
        (&deployment.collateral, &deployment.executors[..]),
        (&devnet.deployment.collateral, &accounts::DEMO[..2])
    );
    let snapshot = MarketClient::new(Rpc::new([&devnet.rpc]), deployment.contracts.lens, deployment.protocol)
        .get_snapshot()
        .await
        .unwrap();
    assert_eq!(snapshot.min_liquidity, 10_000_000);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_failed_check_sends_no_transaction() {
    let (devnet, directory) = (Devnet::start(DevnetOptions::default()).await.unwrap(), TempDir::new().unwrap());
    let (list, before) = (directory.path().join("deployments.json"), get_nonce(&devnet).await);
    for (change, cause) in [
        (("--chain-id", "1"), "is on chain 784"),
        (("--float", "100000"), "the deployment may cost up to"),
        (("--token", "0x0000000000000000000000000000000000000bad"), "is not an ERC-20 token"),
        (("--min-liquidity", "0"), "--min-liquidity must be from"),
        (("--bounty", "1,000"), "--bounty: This could mean two amounts"),
        (("--min-liquidity", "10"), "total 1.6250 RITUAL, which must exceed the largest court fee of 3.4 RITUAL"),
        (("--bounty", "0.82"), "--bounty must exceed a round's fee of 0.82 RITUAL"),
    ] {
        CommandOutput::capture(&mut build_deploy_command(&devnet, &list, &[change])).assert_fails_with(cause);
    }
    let mut unfunded = build_deploy_command(&devnet, &list, &[("--float", "0")]);
    CommandOutput::capture(unfunded.env("CONSTRUE_PRIVATE_KEY", Key::random().to_bytes().to_string()))
        .assert_fails_with("holds 0");
    let file = tempfile::NamedTempFile::new().unwrap();
    CommandOutput::capture(&mut build_deploy_command(&devnet, &file.path().join("list.json"), &[]))
        .assert_fails_with("cannot write");
    assert_eq!(
        CommandOutput::capture(&mut build_deploy_command(
            &devnet,
            &list,
            &[("--explorer", "https://me:key@x.example")]
        ))
        .exit_code,
        2
    );

    let builder = devnet.emulator.lock_builder().await;
    let anvil = Rpc::new([&devnet.anvil]);
    // PUSH0 PUSH0 REVERT
    anvil.send_request::<Value>("anvil_setCode", json!([SCHEDULER, "0x5f5ffd"])).await.unwrap();
    CommandOutput::capture(&mut build_deploy_command(&devnet, &list, &[]))
        .assert_fails_with("failed to read the Scheduler's rent");
    anvil.send_request::<Value>("anvil_setCode", json!([SCHEDULER, "0x"])).await.unwrap();
    CommandOutput::capture(&mut build_deploy_command(&devnet, &list, &[]))
        .assert_fails_with("this chain has no Scheduler");
    drop(builder);
    assert_eq!((get_nonce(&devnet).await, directory.path().read_dir().unwrap().count()), (before, 0));
}
