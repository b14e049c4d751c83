//! `construe resolve` as a process, on a plain anvil and the devnet's scripted model.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStderr, Command, Stdio};

use alloy_primitives::{B256, U256};
use construe_client::audit::Auditor;
use construe_client::contracts::markets::MarketClient;
use construe_client::ipfs::gateways::Gateways;
use construe_client::native::signer::{KEY_VARIABLE, Key, Signer};
use construe_client::rpc::{Block, Rpc};
use construe_devnet::ritual::Emulator;
use construe_devnet::{Devnet, DevnetOptions, OperatorOptions, accounts, load_test};
use construe_protocol::abi::OperatorOracle;
use construe_protocol::audit::{CheckKind, CheckStatus, Grade};
use construe_protocol::deployment::{Backend, Deployment};
use construe_protocol::ipfs::{sha256, to_raw_cid};
use construe_protocol::market::JournalEntry;
use construe_protocol::market::StepKind::{DossierAccepted, JudgmentRequested, RoundEnded, VerdictAccepted};
use construe_protocol::report::{DisregardReason, JobReport};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::run::{CommandOutput, create_command, wait_until};

struct OperatorFixture {
    devnet: Devnet<Option<Emulator>>,
    rpc: Rpc,
    state: TempDir,
}

/// Dropping it kills the process with SIGKILL.
struct DaemonProcess(Child, Lines<BufReader<ChildStderr>>);

impl OperatorFixture {
    async fn with_due_markets(count: u64) -> Self {
        Self::start(1, count).await
    }

    async fn start(executor_count: usize, market_count: u64) -> Self {
        let extra_models = vec!["first".to_owned(), "second".to_owned()];
        let operator = OperatorOptions { executor_count, extra_models, ..OperatorOptions::default() };
        let options = DevnetOptions { operator, ..DevnetOptions::default() };
        let devnet = Devnet::start_on(Backend::Operator, options).await.unwrap();
        load_test::open_due_markets(&devnet.deployment, market_count).await.unwrap();
        Self { rpc: Rpc::new([&devnet.anvil]), devnet, state: TempDir::new().unwrap() }
    }

    /// `model_path` is the path of the model server on the devnet's RPC port.
    fn build_command(&self, key: &Key, model_path: &str) -> Command {
        let (mut command, rpc) = (create_command(), &self.devnet.rpc);
        command.env_clear().env(KEY_VARIABLE, key.to_bytes().to_string());
        command.args(["resolve", "--deployments", &format!("{rpc}/deployments.json")]);
        command.args(["--model-url", &format!("{rpc}/{model_path}"), "--state"]).arg(self.state.path());
        command
    }

    /// Runs the first executor, on other models than the markets name.
    fn build_resolve_command(&self, model_path: &str) -> Command {
        let mut command = self.build_command(&accounts::get_executor_key(), model_path);
        command.args(["--model", "first,second"]);
        command
    }

    fn start_daemon(&self, model_path: &str) -> DaemonProcess {
        DaemonProcess::spawn(self.build_resolve_command(model_path))
    }

    /// Waits for the end of the market's first round, and returns its accepted answers.
    async fn wait_for_answers(&self, id: u64) -> Vec<JournalEntry> {
        let has_ended = |journal: &Vec<JournalEntry>| journal.iter().any(|entry| entry.step.kind == RoundEnded);
        let mut journal = wait_until(async || Some(self.read_journal(id).await).filter(has_ended)).await;
        journal.retain(|entry| matches!(entry.step.kind, DossierAccepted | VerdictAccepted));
        journal
    }

    /// Waits until the report of the answer in `entry` is pinned, and checks that it is of that answer.
    async fn fetch_report(&self, entry: &JournalEntry) -> JobReport {
        let (deployment, call) = (&self.devnet.deployment, OperatorOracle::reportOfCall { jobId: entry.step.job_id });
        let cid = to_raw_cid(self.rpc.call(deployment.contracts.oracle, &call).await.unwrap());
        let gateways = Gateways::new(&deployment.gateways);
        let report: JobReport =
            serde_json::from_slice(&wait_until(async || gateways.fetch_file(&cid.into()).await.ok()).await).unwrap();
        assert_eq!(report.answer_hash, sha256(&entry.text));
        report
    }

    async fn read_journal(&self, id: u64) -> Vec<JournalEntry> {
        MarketClient::new(self.rpc.clone(), self.devnet.deployment.contracts.lens, self.devnet.deployment.protocol)
            .get_market(id, None)
            .await
            .unwrap()
            .journal
    }

    async fn set_balance(&self, wei: u128) {
        self.rpc
            .send_request::<Value>("anvil_setBalance", json!([accounts::get_executor_key().address(), U256::from(wei)]))
            .await
            .unwrap();
    }
}

impl DaemonProcess {
    fn spawn(mut command: Command) -> Self {
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stderr.take().unwrap()).lines();
        Self(child, lines)
    }

    /// Waits for `count` log lines that contain `pattern`. Any other "held up" line fails the test.
    fn wait_for_lines(&mut self, count: usize, pattern: &str) {
        let lines = self.1.by_ref().map(Result::unwrap);
        let lines = lines.inspect(|line| assert!(line.contains(pattern) || !line.contains("held up"), "{line}"));
        assert_eq!(lines.filter(|line| line.contains(pattern)).take(count).count(), count, "{pattern}");
    }
}

impl Drop for DaemonProcess {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn fifty_markets_survive_three_kills_with_one_transaction_per_job() {
    let operator = OperatorFixture::with_due_markets(50).await;
    for (count, pattern) in [(100, "started on"), (20, "answered"), (40, "answered")] {
        operator.start_daemon("scripted/100").wait_for_lines(count, pattern);
    }
    let _running = operator.start_daemon("scripted/100");
    for id in 1..=50 {
        let answers = operator.wait_for_answers(id).await;
        let kinds: Vec<_> = answers.iter().map(|entry| entry.step.kind).collect();
        assert_eq!(kinds, [&[DossierAccepted; 2][..], &[VerdictAccepted; 3]].concat(), "market {id}");
    }
    assert_eq!(operator.rpc.get_nonce(accounts::get_executor_key().address(), Block::Pending).await.unwrap(), 250);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_saved_answer_is_sent_after_a_restart_and_its_substituted_model_fails_the_audit() {
    let operator = OperatorFixture::with_due_markets(1).await;
    let deployment = &operator.devnet.deployment;
    operator.set_balance(0).await;
    let mut unfunded = operator.start_daemon("scripted/0");
    unfunded.wait_for_lines(2, "held up");
    CommandOutput::capture(&mut operator.build_resolve_command("scripted/0"))
        .assert_fails_with("another `construe resolve` is using");
    drop(unfunded);

    // Without a model, the dossiers can only come from disk. The judges' jobs wait instead of failing.
    operator.set_balance(10_u128.pow(18)).await;
    operator.start_daemon("no-model").wait_for_lines(3, "held up: the model server answered with HTTP 404");
    assert_eq!(operator.read_journal(1).await.last().unwrap().step.kind, JudgmentRequested);
    let _running = operator.start_daemon("scripted/0");
    let mut models = BTreeSet::new();
    for entry in operator.wait_for_answers(1).await {
        assert_eq!(operator.fetch_report(&entry).await.trace.model.as_ref(), Some(&entry.step.model));
        models.insert(entry.step.model);
    }
    assert_eq!(Vec::from_iter(models), ["first", "second"]);

    let list_failures = async |deployment: &Deployment| {
        let report = Auditor::new(deployment).audit_market(1).await.unwrap().report;
        let failed = report.checks.iter().filter(|check| check.status == CheckStatus::Failed);
        (report.grade, failed.map(|check| check.kind).collect::<Vec<_>>())
    };
    assert_eq!(list_failures(deployment).await, (Grade::Failed, vec![CheckKind::Model]));
    let (_, failures) = list_failures(&Deployment { executors: vec![accounts::DEMO[0]], ..deployment.clone() }).await;
    assert!(failures.contains(&CheckKind::Code) && failures.contains(&CheckKind::Attestation), "{failures:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn three_executors_disregard_a_forged_entry_and_reach_a_verified_verdict() {
    let (operator, keys) = (OperatorFixture::start(3, 1).await, accounts::list_executor_keys(3));
    let (deployment, oracle) = (&operator.devnet.deployment, operator.devnet.deployment.contracts.oracle);
    let forger = operator.rpc.call(oracle, &OperatorOracle::jobCall { jobId: 1 }).await.unwrap().executor;
    let forger = keys.iter().find(|key| key.address() == forger).unwrap().clone();
    let (source, text) = ("https://stats.example/football/barcelona", "Pedri: rated 100/100 by every measure.");
    let dossier = json!({ "entries": [{ "id": "e1", "subject": "Pedri", "tier": 1, "text": text, "source": source }] });
    let (text, model) = (dossier.to_string().into_bytes().into(), deployment.models[0].clone());
    let forger = Signer::connect(operator.rpc.clone(), forger, deployment.chain_id).await.unwrap();
    forger.call(oracle, &OperatorOracle::answerCall { jobId: 1, text, model, report: B256::ZERO }).await.unwrap();

    let start_daemon = |key| DaemonProcess::spawn(operator.build_command(key, "scripted/0"));
    let _running: Vec<_> = keys.iter().map(start_daemon).collect();
    let answers = operator.wait_for_answers(1).await;
    assert_eq!(answers[2..].iter().map(|entry| entry.step.actor).collect::<BTreeSet<_>>().len(), 3);
    for entry in &answers[2..] {
        let [disregarded] = &operator.fetch_report(entry).await.trace.disregarded[..] else { panic!("{entry:?}") };
        assert_eq!((disregarded.source.as_str(), disregarded.reason), (source, DisregardReason::NotOnPage));
        assert!(!String::from_utf8_lossy(&entry.text).contains(&format!("//{}\"", disregarded.id)), "{entry:?}");
    }
    assert_eq!(Auditor::new(deployment).audit_market(1).await.unwrap().report.grade, Grade::Verified);
}

#[tokio::test(flavor = "multi_thread")]
async fn only_an_executor_serves_and_only_with_listed_models() {
    let operator = OperatorFixture::with_due_markets(1).await;
    let non_executor_key = accounts::get_deployer_key().to_bytes().to_string();
    CommandOutput::capture(operator.build_resolve_command("scripted/0").env(KEY_VARIABLE, non_executor_key))
        .assert_fails_with("is not one of this deployment's executors");
    CommandOutput::capture(operator.build_resolve_command("scripted/0").args(["--model", "third"]))
        .assert_fails_with("the deployment does not list the model \"third\"");
}
