//! `construe watch`, on a verdict whose evidence is not on its page.

use std::path::Path;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::StatusCode;
use axum::routing::post;
use construe_devnet::{Devnet, DevnetOptions};
use construe_protocol::terms::UNRESOLVABLE;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::dispute::{INVENTED_MARKET_ID, create_court_client, run_dispute};
use crate::market::run_on_devnet;
use crate::run::CommandOutput;

const WEBHOOK_PATH: &str = "/hooks/secret-token";

async fn start_demo() -> Devnet {
    Devnet::start(DevnetOptions { demo_markets: true, ..DevnetOptions::default() }).await.unwrap()
}

fn run_watch(devnet: &Devnet, progress: &Path, flags: &[&str]) -> CommandOutput {
    run_on_devnet(devnet, &[&["watch", "--once", "--json", "--progress", progress.to_str().unwrap()], flags].concat())
}

fn run_watch_once(devnet: &Devnet, progress: &Path, flags: &[&str]) -> (i32, Vec<Value>) {
    let output = run_watch(devnet, progress, flags);
    (output.exit_code, output.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
}

/// Returns the `case` of the market with the invented entry, which is reported last.
fn watch_for_case(devnet: &Devnet, progress: &Path, spend_limit: &str) -> Value {
    run_watch_once(devnet, progress, &["--spend-limit", spend_limit]).1.pop().unwrap()["case"].take()
}

#[tokio::test(flavor = "multi_thread")]
async fn it_reports_each_verdict_once_and_challenges_an_invented_entry_within_its_limit() {
    let (devnet, directory) = (start_demo().await, tempfile::tempdir().unwrap());
    let [keyless, low_limit, funded, late] =
        ["keyless", "low-limit", "funded", "late"].map(|name| directory.path().join(name));
    let (exit_code, mut lines) = run_watch_once(&devnet, &keyless, &[]);
    assert_eq!(lines.iter().map(|line| &line["marketId"]).collect::<Vec<_>>(), [3, 4, 5, 6, 7, 8, 15, 16, 17, 19]);
    let flagged = lines.pop().unwrap();
    assert!(lines.iter().all(|line| line["grade"] == "verified" && line["case"].is_null()), "{lines:#?}");
    assert_eq!(lines[0]["evidence"][0]["status"], "onPage");
    assert_eq!((exit_code, &flagged["evidence"][0]["status"]), (1, &json!("notOnPage")), "{flagged:#}");
    assert_eq!(flagged["case"]["challengedEntries"], json!(["e1"]));
    assert_eq!(run_watch_once(&devnet, &keyless, &[]), (0, vec![]), "a restart repeats nothing");
    run_dispute(&devnet, directory.path(), INVENTED_MARKET_ID, &flagged["case"].to_string(), &["--dry-run"])
        .expect_success();

    let court = create_court_client(&devnet);
    let refusal = watch_for_case(&devnet, &low_limit, "1");
    assert!(refusal["notFiled"].as_str().unwrap().contains("1 RITUAL of the spending limit is left"));
    assert_eq!(court.list_market_cases(INVENTED_MARKET_ID).await.unwrap(), []);

    let (_, lines) = run_watch_once(&devnet, &funded, &["--spend-limit", "500", "--max-fee-per-gas", "0.000000001"]);
    assert!(lines.last().unwrap()["case"]["notFiled"].as_str().unwrap().contains("above the cap"), "{lines:#?}");
    // As after a kill between the record of a filing and its broadcast.
    let interrupt_filing = || {
        let mut progress: Value = serde_json::from_slice(&std::fs::read(&funded).unwrap()).unwrap();
        progress["filings"] = json!({ INVENTED_MARKET_ID.to_string(): "0x1" });
        progress["unconfirmedFilings"] = json!([INVENTED_MARKET_ID]);
        progress["markets"].as_object_mut().unwrap().remove(&INVENTED_MARKET_ID.to_string());
        std::fs::write(&funded, progress.to_string()).unwrap();
    };
    interrupt_filing();
    assert!(watch_for_case(&devnet, &funded, "500")["transaction"].is_string());
    // As after a kill that follows the broadcast.
    interrupt_filing();
    assert!(watch_for_case(&devnet, &funded, "500")["notFiled"].as_str().unwrap().contains("already filed"));
    assert_eq!(run_watch_once(&devnet, &funded, &["--spend-limit", "500"]), (0, vec![]));
    devnet.emulator.run_until_idle().await.unwrap();
    let cases = court.list_market_cases(INVENTED_MARKET_ID).await.unwrap();
    let findings: Vec<_> =
        cases.iter().map(|case| (case.claimed_outcome, case.details.unwrap().struck_entries)).collect();
    assert_eq!(findings, [(UNRESOLVABLE, 0b1)]);
    assert!(watch_for_case(&devnet, &late, "500")["notFiled"].as_str().unwrap().contains("already struck"));
}

#[tokio::test(flavor = "multi_thread")]
async fn it_joins_an_open_case_and_posts_its_alert_until_the_webhook_accepts_it() {
    let (devnet, directory) = (start_demo().await, tempfile::tempdir().unwrap());
    let weak_file = r#"{"result": "Yes", "statement": "I disagree."}"#;
    run_dispute(&devnet, directory.path(), INVENTED_MARKET_ID, weak_file, &[]).expect_success();
    let bodies = Arc::new(Mutex::new(Vec::<Value>::new()));
    let received_bodies = bodies.clone();
    let receive = move |body: String| {
        let mut bodies = received_bodies.lock().unwrap();
        bodies.push(serde_json::from_str(&body).unwrap());
        std::future::ready(if bodies.len() == 1 { StatusCode::BAD_GATEWAY } else { StatusCode::NO_CONTENT })
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}{WEBHOOK_PATH}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().route(WEBHOOK_PATH, post(receive))).into_future());

    let (progress, flags) = (directory.path().join("progress"), ["--spend-limit", "500", "--webhook", &url]);
    let failed = run_watch(&devnet, &progress, &flags);
    assert!(failed.exit_code == 1 && failed.stderr.contains("responded with HTTP 502"), "{failed:?}");
    let invalid = run_watch(&devnet, &progress, &["--webhook", WEBHOOK_PATH]);
    let written_text = format!("{failed:?}{invalid:?}{}", std::fs::read_to_string(&progress).unwrap());
    assert!(!written_text.contains("secret-token"), "{written_text}");
    invalid.assert_fails_with("--webhook must be an http or https URL");
    for _ in 0..2 {
        assert_eq!(run_watch_once(&devnet, &progress, &flags), (0, vec![]));
    }
    let bodies = bodies.lock().unwrap().clone();
    assert_eq!((bodies.len(), &bodies[1]), (2, &bodies[0]));
    assert_eq!(bodies[0]["report"]["marketId"], INVENTED_MARKET_ID);
    assert!(
        bodies[0]["text"].as_str().unwrap().contains("Entries not on their pages: 1 of 2. Disputed in transaction")
    );

    devnet.emulator.run_until_idle().await.unwrap();
    let cases = create_court_client(&devnet).list_market_cases(INVENTED_MARKET_ID).await.unwrap();
    let findings: Vec<_> =
        cases.iter().map(|case| case.details.map(|it| (it.submission_count, it.struck_entries))).collect();
    assert_eq!(findings, [Some((2, 0b1))]);
}
