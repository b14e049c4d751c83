//! Reads through a node with the limits of a public one.

use alloy_primitives::{U64, U256};
use construe_client::audit::Auditor;
use construe_client::contracts::transactions::CallBuilder;
use construe_client::native::signer::Key;
use construe_client::rpc::{Call, Rpc, Transaction};
use construe_protocol::abi::Market;
use construe_protocol::audit::{CheckKind, CheckStatus};
use construe_protocol::deployment::Deployment;
use construe_protocol::framework::shipped::FOOTBALL_STATISTICS;
use construe_protocol::market::spec::{MarketSpec, ValidatedMarketSpec};
use construe_protocol::market::{OUTCOMES, TIMEOUT};
use serde_json::{Value, json};

use super::fixture::Fixture;
use super::proxy::Faults;
use crate::run::CommandOutput;

const LIFETIME: u64 = 86_400;
const STAKE: u128 = 10_u128.pow(18);

impl Fixture {
    /// Returns an ordinary market, and the one with the most outcomes and the longest text that is accepted.
    async fn build_ordinary_and_largest_specs(&self) -> [ValidatedMarketSpec; 2] {
        let limits = self
            .markets
            .get_snapshot()
            .await
            .unwrap()
            .to_deployment_limits(&self.devnet.deployment, &self.devnet.deployment.models);
        let sizes = FOOTBALL_STATISTICS.to_framework().part_sizes();
        let validate = |file| serde_json::from_value::<MarketSpec>(file).unwrap().validate(Some(sizes), &limits).ok();
        let ordinary = self.build_spec(LIFETIME, false).await;
        let largest = (1..=300).rev().find_map(|length| {
            let mut file = ordinary.clone();
            file["outcomes"] = (0..*OUTCOMES.end()).map(|index| format!("Player-{index}")).collect();
            file["dossierSubjects"] = json!(["Players"]);
            file["criteria"] = json!("x".repeat(length * 100));
            validate(file)
        });
        [validate(ordinary).unwrap(), largest.unwrap()]
    }

    /// Creates and trades in `market_count` markets, of which the newest fifth are the largest. `holder` gets a
    /// position in the newest `position_count`.
    async fn create_traded_markets(&self, market_count: u64, holder: &Key, position_count: u64) {
        let (deployment, specs) = (&self.devnet.deployment, self.build_ordinary_and_largest_specs().await);
        self.anvil.send_request::<Value>("anvil_impersonateAccount", json!([holder.address()])).await.unwrap();
        let send = async |transaction: Transaction| {
            let transaction = Transaction { gas: Some(U64::from(16_000_000)), ..transaction };
            let receipt: Value =
                self.anvil.send_request("eth_sendTransactionSync", json!([transaction])).await.unwrap();
            assert_eq!(receipt["status"], "0x1");
        };
        for id in 1..=market_count {
            let spec = &specs[usize::from(id > market_count * 4 / 5)];
            send(CallBuilder::new(deployment).create_market(spec).to_transaction().with_sender(self.creator.address()))
                .await;
            let (market_id, amount) = (U256::from(id), U256::from(STAKE));
            let buy =
                Market::buyCall { marketId: market_id, outcome: 0, amount, minShares: U256::ZERO, deadline: U256::MAX };
            let buyer = if id > market_count - position_count { holder.address() } else { self.creator.address() };
            send(Transaction::call(deployment.contracts.market, &buy).with_value(amount).with_sender(buyer)).await;
        }
    }
}

async fn assert_commands_work_within_public_limits(market_count: u64, position_count: u64) {
    let fixture = Fixture::start(1).await;
    let holder = fixture.create_funded_key(1).await;
    fixture.create_traded_markets(market_count, &holder, position_count).await;
    fixture.proxy.set_faults(Faults {
        max_batch_size: Some(10),
        max_calls_per_second: Some(10),
        max_call_gas: Some(10_000_000),
        max_response_bytes: Some(1_000_000),
        ..Faults::default()
    });
    let run = |arguments: &str| -> Value {
        let (started, call_count) = (std::time::Instant::now(), fixture.proxy.get_counts().answered_calls);
        let output = CommandOutput::capture(fixture.build_command(&holder, "state", arguments).arg("--json"));
        println!(
            "{arguments}: {} calls, {:.1?}",
            fixture.proxy.get_counts().answered_calls - call_count,
            started.elapsed()
        );
        serde_json::from_str(&output.expect_success()).unwrap()
    };
    let listed = run("market list");
    let listed_ids: Vec<_> = listed.as_array().unwrap().iter().map(|market| market["id"].as_u64().unwrap()).collect();
    assert_eq!(listed_ids, (1..=market_count).rev().collect::<Vec<_>>());
    assert!(fixture.proxy.get_counts().size_refusals > 0, "the markets exceed the node's limits");

    let checks = run(&format!("verify {market_count}"))["checks"].take();
    assert!(
        checks.as_array().unwrap().iter().any(|check| check["claim"] == "proofs" && check["status"] == "passed"),
        "{checks}"
    );
    assert!(run(&format!("market buy {market_count} Player-1 --spend 1"))["transaction"].is_string());

    // A market without a verdict refunds each deposit.
    let now = fixture.anvil.get_latest_header().await.unwrap().timestamp;
    fixture.skip_to(now + LIFETIME + 2 * u64::from(TIMEOUT)).await;
    let claimed = run("claim");
    assert_eq!(claimed["markets"].as_array().unwrap().len() as u64, position_count);
    assert_eq!(claimed["total"], (position_count + 1).to_string());
    assert!(fixture.proxy.get_counts().rate_limit_refusals > 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_hundred_markets_are_usable_within_public_limits() {
    assert_commands_work_within_public_limits(100, 5).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "takes minutes; `make soak` runs it"]
async fn soak_a_thousand_markets_are_usable_within_public_limits() {
    assert_commands_work_within_public_limits(1_000, 300).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn reads_adapt_to_the_node() {
    let fixture = Fixture::start(1).await;
    let key = fixture.create_funded_key(1).await;
    fixture.create_traded_markets(5, &key, 5).await;
    let (second, third) = (fixture.add_proxy().await, fixture.add_proxy().await);
    tokio::join!(
        assert_retry_after_is_honored_and_replies_are_kept(&fixture),
        assert_audit_fails_over_or_waits(&second),
        assert_second_audit_needs_few_calls(&third)
    );
    assert_unreadable_market_hides_no_other(&fixture, &key);
    assert_private_rpc_comes_first(&fixture, &key);
}

async fn assert_retry_after_is_honored_and_replies_are_kept(fixture: &Fixture) {
    let rpc = Rpc::new([&fixture.proxy.rpc_url]);
    fixture.proxy.set_faults(Faults {
        max_calls_per_second: Some(10),
        retry_after_seconds: Some(3),
        ..Faults::default()
    });
    let replies = rpc.send_batch(&vec![Call::new("eth_chainId", json!([])); 20]).await.unwrap();
    assert_eq!(replies, vec![Ok(json!("0x7a69")); 20]);
    let counts = fixture.proxy.get_counts();
    assert!(counts.rate_limit_refusals > 0 && (counts.early_requests, counts.answered_calls) == (0, 20), "{counts:?}");
}

impl Fixture {
    fn create_auditor(&self, other_urls: &[&String]) -> Auditor {
        let rpcs = [&self.proxy.rpc_url].iter().chain(other_urls).map(|url| url.to_string()).collect();
        Auditor::new(&Deployment { rpcs, ..self.devnet.deployment.clone() })
    }

    /// Asserts that market 1 is proven, and returns the number of calls that the proxy answered.
    async fn count_audit_calls(&self, auditor: &Auditor) -> usize {
        let call_count = self.proxy.get_counts().answered_calls;
        let report = auditor.audit_market(1).await.unwrap().report;
        assert!(report.find_signing_blocker().is_none());
        assert!(
            report.checks.iter().any(|check| (check.kind, check.status) == (CheckKind::Proofs, CheckStatus::Passed))
        );
        self.proxy.get_counts().answered_calls - call_count
    }
}

async fn assert_audit_fails_over_or_waits(fixture: &Fixture) {
    fixture.proxy.set_faults(Faults { max_calls_per_second: Some(0), ..Faults::default() });
    fixture.count_audit_calls(&fixture.create_auditor(&[&fixture.devnet.anvil])).await;
    assert!(fixture.proxy.get_counts().rate_limit_refusals <= 2, "{:?}", fixture.proxy.get_counts());

    // The first host serves no batches, and the second no RPC.
    fixture.proxy.set_faults(Faults { max_calls_per_second: Some(10), max_batch_size: Some(0), ..Faults::default() });
    fixture.count_audit_calls(&fixture.create_auditor(&[&fixture.proxy.model_url])).await;
}

async fn assert_second_audit_needs_few_calls(fixture: &Fixture) {
    fixture.proxy.set_faults(Faults { max_calls_per_second: Some(10), ..Faults::default() });
    let auditor = fixture.create_auditor(&[]);
    let mut call_counts = vec![fixture.count_audit_calls(&auditor).await];
    // An audit during which a block is mined requests its proofs again.
    while call_counts.last().is_some_and(|count| *count > 12) {
        assert!(call_counts.len() < 8, "{call_counts:?}");
        call_counts.push(fixture.count_audit_calls(&auditor).await);
    }
    assert!(call_counts.len() > 1, "only the first audit proves the contracts' code: {call_counts:?}");
}

fn assert_unreadable_market_hides_no_other(fixture: &Fixture, key: &Key) {
    fixture.proxy.set_faults(Faults { unreadable_market: Some(4), ..Faults::default() });
    let run = |arguments| CommandOutput::capture(&mut fixture.build_command(key, "state", arguments));
    let output = run("market list --json");
    let listed: Vec<Value> = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!(listed.iter().map(|market| market["id"].as_u64().unwrap()).collect::<Vec<_>>(), [5, 3, 2, 1]);
    assert!(output.exit_code == 1 && output.stderr.contains("omits part of the markets"), "{output:?}");
    let output = run("portfolio --json");
    let portfolio: Value = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!(portfolio["positions"].as_array().unwrap().len(), 4);
    assert!(output.exit_code == 1 && output.stderr.contains("could not return 1 of the positions"), "{output:?}");
    run("operate --once --budget 1 --market 3").expect_success();
    run("operate --once --budget 1 --market 4").assert_fails_with("omits part of the markets");
}

fn assert_private_rpc_comes_first(fixture: &Fixture, key: &Key) {
    fixture.proxy.set_faults(Faults::default());
    let mut command = fixture.build_command(key, "state", "market list");
    CommandOutput::capture(command.env("CONSTRUE_RPC", format!(" {}, ", fixture.devnet.anvil))).expect_success();
    assert_eq!(fixture.proxy.get_counts().answered_calls, 0);
}
