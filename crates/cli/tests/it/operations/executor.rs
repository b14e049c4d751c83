//! `construe resolve` under billing errors, fee spikes and disk errors, and what it reports meanwhile.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use construe_client::ipfs::gateways::Gateways;
use construe_client::transport::{Http, Request, Transport};
use construe_devnet::accounts::get_executor_key;
use construe_protocol::abi::OperatorOracle;
use construe_protocol::ipfs::to_raw_cid;
use serde_json::{Value, json};

use super::daemon::{Daemon, parse_json_lines};
use super::fixture::{Fixture, GWEI, assert_has_no_secret, list_files};
use super::proxy::Faults;
use crate::run::wait_until;

impl Fixture {
    fn start_executor(&self, flags: &str) -> Daemon {
        Daemon::start(self.build_command(&get_executor_key(), "state", &format!("resolve {flags}")))
    }

    async fn wait_for_verdict(&self, id: u64) {
        let ruling = wait_until(async || self.read_market(id).await.market.get_latest_ruling()).await;
        assert_eq!(ruling, 0);
    }
}

async fn fetch_text(url: &str) -> (u16, String) {
    let response = Http::default().send(Request::get(url)).await.unwrap();
    (response.status, String::from_utf8(response.body).unwrap())
}

#[tokio::test(flavor = "multi_thread")]
async fn no_outage_loses_an_answer() {
    let fixture = Fixture::start(1).await;
    assert_billing_error_and_fee_spike_only_delay(&fixture).await;
    fixture.proxy.set_faults(Faults::default());
    assert_disk_errors_are_survived(&fixture).await;
}

async fn assert_billing_error_and_fee_spike_only_delay(fixture: &Fixture) {
    let key = get_executor_key();
    let (id, first_nonce) = (fixture.create_researching_market().await, fixture.get_nonce(&key).await);
    for model_error in [(403, "Key limit exceeded"), (400, "Your credit balance is too low"), (400, "Konto gesperrt")] {
        fixture.proxy.set_faults(Faults { model_error: Some(model_error), ..Faults::default() });
        let line = fixture.start_executor("").wait_for_line(1, model_error.1).await;
        assert!(line.contains("held up"), "{line}");
        assert_has_no_secret(&line, &key);
    }
    assert_eq!(fixture.get_nonce(&key).await, first_nonce, "no job has failed on chain");

    fixture.proxy.set_faults(Faults { next_base_fee: Some(10 * GWEI), ..Faults::default() });
    let executor = fixture.start_executor("--log-format json --metrics-port 0");
    let answered: Value = serde_json::from_str(&executor.wait_for_line(1, "job_answered").await).unwrap();
    assert_eq!(answered["market"], id);
    let job_id = answered["job"].as_u64().unwrap();
    let report_call = OperatorOracle::reportOfCall { jobId: job_id };
    let digest = fixture.anvil.call(fixture.devnet.deployment.contracts.oracle, &report_call).await.unwrap();
    Gateways::new([&fixture.devnet.gateway]).fetch_file(&to_raw_cid(digest).into()).await.unwrap();
    fixture.wait_for_verdict(id).await;

    let log = parse_json_lines(&executor.read_log());
    assert!(log.iter().all(|line| line["time"].as_str().unwrap().ends_with('Z') && line["level"].is_string()));
    assert!(log.iter().any(|line| line["event"] == "fee_raise"));
    let metrics_url = log[0]["message"].as_str().unwrap().strip_prefix("Metrics are at ").unwrap();
    assert!(metrics_url.starts_with("http://127.0.0.1:"));
    assert_eq!(fetch_text(&metrics_url.replace("metrics", "health")).await, (200, "ok\n".to_owned()));
    let (_, metrics) = fetch_text(metrics_url).await;
    for name in ["prompt_tokens", "completion_tokens", "gas_used", "fee_wei"] {
        assert!(answered[name].as_u64().unwrap() > 0, "{answered}");
        let sample = format!("\nconstrue_job_{name}{{job_id=\"{job_id}\",market=\"{id}\"}} {}\n", answered[name]);
        assert!(metrics.contains(&sample), "{sample}{metrics}");
    }
    for path in list_files(&fixture.get_path("state")).iter().filter(|path| path.to_str().unwrap().contains("/jobs/")) {
        assert_has_no_secret(&fs::read_to_string(path).unwrap_or_default(), &key);
        assert!(fs::metadata(path).map_or(0, |metadata| metadata.permissions().mode()) & 0o077 == 0, "{path:?}");
    }
}

async fn assert_disk_errors_are_survived(fixture: &Fixture) {
    let key = get_executor_key();
    let set_balance = async |wei: &str| {
        fixture.anvil.send_request::<Value>("anvil_setBalance", json!([key.address(), wei])).await.unwrap();
    };
    let id = fixture.create_researching_market().await;
    set_balance("0x0").await;
    fixture.start_executor("").wait_for_line(1, "held up").await;
    let files = list_files(&fixture.get_path("state"));
    let results: Vec<_> = files.iter().filter(|path| path.ends_with("result.json")).collect();
    results.iter().for_each(|path| fs::write(path, r#"{"format":"answer/1","te"#).unwrap());
    set_balance("0xffffffffffffffff").await;
    let executor = fixture.start_executor("");
    executor.wait_for_line(1, "result.json is unreadable").await;
    fixture.wait_for_verdict(id).await;
    drop(executor);

    // A file in place of a directory stops even root from writing.
    for directory in [results[0].ancestors().nth(2).unwrap(), &fixture.get_path("state/transactions")] {
        fs::remove_dir_all(directory).and_then(|()| fs::write(directory, "")).unwrap();
    }
    let (id, executor) = (fixture.create_researching_market().await, fixture.start_executor(""));
    fixture.wait_for_verdict(id).await;
    let log = executor.read_log();
    assert!(log.contains("cannot write") && !log.contains("held up"), "{log}");
}
