//! The daemons on the state that those of release 1 left.

use std::fs;
use std::path::Path;

use construe_client::contracts::markets::MarketClient;
use construe_client::native::signer::KEY_VARIABLE;
use construe_devnet::accounts::list_executor_keys;
use construe_protocol::deployment::Deployment;
use construe_protocol::market::StepKind;
use serde_json::{Value, json};

use super::{DEMO_1_KEY, FIXTURES, ReleaseChain};
use crate::mock_model::start_mock_model;
use crate::operations::daemon::Daemon;
use crate::operations::fixture::list_files;
use crate::run::{create_command, wait_until};

const OPERATOR_TIMESTAMP: &str = "1799464680";

#[tokio::test(flavor = "multi_thread")]
async fn watch_resumes_without_reporting_a_market_again() {
    let chain = ReleaseChain::start().await;
    let watcher = chain.create_trader(DEMO_1_KEY, &[&Deployment { gateways: Vec::new(), ..chain.deployment.clone() }]);
    let mut progress: Value = serde_json::from_slice(&fs::read(format!("{FIXTURES}/watch.json")).unwrap()).unwrap();
    let watch = |progress: &Value| {
        let path = chain.workspace.write_file("watch.json", progress.to_string());
        watcher.run_command(&format!("watch --once --progress {path}")).expect_success()
    };
    assert_eq!(watch(&progress), "");

    // As if release 1 had last seen market 3 before its finalization.
    progress["markets"]["3"]["stage"]["isFinal"] = json!(false);
    let output = watch(&progress);
    assert!(output.starts_with("Market 3 ") && output.lines().count() == 1, "{output}");
}

#[tokio::test(flavor = "multi_thread")]
async fn resolve_sends_the_answer_that_was_saved_and_not_sent() {
    let directory = format!("{FIXTURES}/operator");
    let chain = ReleaseChain::load(&directory, OPERATOR_TIMESTAMP).await;
    let mut saved = Value::Null;
    for source in list_files(&Path::new(&directory).join("state")) {
        let (name, bytes) = (source.strip_prefix(&directory).unwrap().to_str().unwrap(), fs::read(&source).unwrap());
        fs::create_dir_all(Path::new(&chain.workspace.path(name)).parent().unwrap()).unwrap();
        chain.workspace.write_file(name, &bytes);
        if name.ends_with("result.json") {
            saved = serde_json::from_slice(&bytes).unwrap();
        }
    }

    // This model could not write a dossier.
    let model_url = start_mock_model(axum::Router::new()).await;

    let mut command = create_command();
    command.env(KEY_VARIABLE, list_executor_keys(1)[0].to_bytes().to_string());
    command.env("CONSTRUE_DEPLOYMENTS", chain.create_trader(DEMO_1_KEY, &[&chain.deployment]).deployments);
    command.args(["resolve", "--state", &chain.workspace.path("state"), "--model-url", &model_url]);
    let _daemon = Daemon::start(command);

    let markets = MarketClient::new(chain.rpc.clone(), chain.deployment.contracts.lens, chain.deployment.protocol);
    let entry = wait_until(async || markets.get_market(1, None).await.unwrap().journal.get(1).cloned()).await;
    assert_eq!(entry.step.kind, StepKind::DossierAccepted);
    assert_eq!(&entry.text[..], saved["text"].as_str().unwrap().as_bytes());
}
