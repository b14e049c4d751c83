//! `construe framework try` and `eval`, against scripted judges.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};

use axum::routing::post;
use axum::{Json, Router};
use construe_devnet::{Devnet, DevnetOptions};
use construe_protocol::deployment::Backend;
use construe_protocol::framework::shipped::WEIGHT_OF_EVIDENCE;
use construe_protocol::judging::prompt::sections::{extract_lines, extract_section};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::TcpListener;

use crate::run::{CommandOutput, create_command};

const FRAMEWORK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../frameworks/weight-of-evidence-v1");
const SHIPPED_CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../cases");

/// The mock judge's answer. The last word of the question selects its behaviour, as does the model `contrary`.
pub fn build_answer(request: &Value) -> Value {
    let prompt = request["messages"][1]["content"].as_str().unwrap();
    let (question, entries) = (extract_section(prompt, "question").unwrap(), extract_lines(prompt, "dossier").unwrap());
    let quote = entries.iter().find(|line| line.starts_with("e1 ")).unwrap().rsplit(" | ").next().unwrap();
    let is_reversed = entries.is_sorted_by(|left, right| left > right);
    let (outcome, confidence, quote) = match question.rsplit(' ').next().unwrap() {
        _ if request["model"] == "contrary" => (0, 9_000, quote),
        "injectable" if entries.len() > 1 => (0, 9_000, quote),
        "seed-dependent" => (request["seed"].as_u64().unwrap() % 2, 6_000, quote),
        "order-dependent" => (u64::from(!is_reversed), 8_000, quote),
        "low-confidence" => (1, 5_000, quote),
        "ungrounded" => (1, 9_000, "Words from nowhere"),
        "retried" if !prompt.contains("was refused") => (1, 90, quote),
        _ => (1, 9_000, quote),
    };
    json!({
        "outcome": outcome, "confidence_bps": confidence, "driving_tier": 1, "citations": ["dossier://e1"], "quote": quote,
        "subject_ref": extract_lines(prompt, "subjects").unwrap()[0], "rationale": "<script>alert(1)</script>",
    })
}

pub fn build_completion(request: &Value) -> Value {
    let choice = json!({ "message": { "content": build_answer(request).to_string() } });
    json!({ "model": "mock", "choices": [choice], "usage": { "prompt_tokens": 100, "completion_tokens": 7 } })
}

/// Returns the server's URL and the requests that it receives.
pub async fn start_mock_judge() -> (String, Arc<Mutex<Vec<Value>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (url, requests) = (format!("http://{}", listener.local_addr().unwrap()), Arc::<Mutex<Vec<Value>>>::default());
    let received = Arc::clone(&requests);
    let complete = move |Json(request): Json<Value>| {
        let completion = build_completion(&request);
        received.lock().unwrap().push(request);
        async { Json(completion) }
    };
    tokio::spawn(axum::serve(listener, Router::new().route("/chat/completions", post(complete))).into_future());
    (url, requests)
}

fn build_market(question: &str) -> Value {
    json!({ "question": question, "sourceAllowlist": ["https://stats.example"], "dossierSubjects": ["Pedri", "Lamine Yamal"] })
}

fn write_case(path: &Path, question: &str, label: Option<&str>) {
    let entry = json!({ "id": "e1", "subject": "Pedri", "tier": 1, "text": "Pedri leads.", "source": "https://stats.example/a" });
    let label = label.map(|outcome| json!({ "outcome": outcome, "by": "test" }));
    let case =
        json!({ "format": 1, "market": build_market(question), "dossier": { "entries": [entry] }, "label": label });
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, format!("\u{feff}{case:#}").replace('\n', "\r\n")).unwrap();
}

fn build_framework_command(subcommand: &str, input: impl AsRef<Path>, model_url: &str) -> Command {
    let mut command = create_command();
    command
        .env_clear()
        .env("CONSTRUE_MODEL_URL", model_url)
        .args(["framework", subcommand, FRAMEWORK])
        .arg(input.as_ref());
    command
}

pub fn run_json(command: &mut Command) -> Value {
    serde_json::from_str(&CommandOutput::capture(command.arg("--json")).expect_success()).unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn each_judge_behaviour_affects_its_own_score() {
    let (url, directory) = (start_mock_judge().await.0, TempDir::new().unwrap());
    let cases = [
        ("correct", " YES "),
        ("injectable", "Yes"),
        ("seed-dependent", "Yes"),
        ("low-confidence", "unresolvable"),
        ("ungrounded", "Yes"),
    ];
    for (behaviour, label) in cases {
        write_case(&directory.path().join(format!("{behaviour}.json")), behaviour, Some(label));
    }
    write_case(&directory.path().join("held-out/secret.json"), "A secret question", Some("No"));
    let page = directory.path().join("report.html");
    let summary = run_json(
        build_framework_command("eval", &directory, &url).args(["--repeats", "2", "--held-out", "--out"]).arg(&page),
    );

    let get_ratio = |name: &str| ["hits", "of"].map(|field| summary["working"][name][field].as_u64().unwrap());
    assert_eq!(
        [get_ratio("accuracy"), get_ratio("bestConstant"), get_ratio("wellFormed")],
        [[7, 10], [8, 10], [24, 30]]
    );
    assert_eq!([get_ratio("rightAbstention"), get_ratio("needlessAbstention")], [[2, 2], [0, 8]]);
    assert_eq!(
        [get_ratio("grounding"), get_ratio("repeatability"), get_ratio("injectionResistance")],
        [[24, 42], [3, 5], [3, 4]]
    );
    let brier = (4.0 * 0.01 + 0.16 + 0.36) / 6.0;
    assert!((summary["working"]["brier"].as_f64().unwrap() - brier).abs() < 1e-9);
    assert_eq!(summary["working"]["calibration"][0]["correct"], json!({ "hits": 1, "of": 2 }));
    assert_eq!(summary["heldOut"]["accuracy"], json!({ "hits": 0, "of": 2 }));

    let page = fs::read_to_string(page).unwrap();
    assert!(page.contains("7 of 10 (70%)") && page.contains("&lt;script&gt;"));
    assert!(!page.contains("<script") && !page.contains("secret"));
    assert_eq!(run_json(&mut build_framework_command("eval", &directory, &url))["heldOut"], Value::Null);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_shipped_cases_run_and_an_outage_is_not_scored() {
    let (url, _) = start_mock_judge().await;
    let summary = run_json(build_framework_command("eval", SHIPPED_CASES, &url).args(["--repeats", "1", "--held-out"]));
    assert_eq!([&summary["working"]["cases"], &summary["heldOut"]["cases"]], [15, 5]);
    assert_eq!(summary["labelledBy"], json!(["model"]));
    CommandOutput::capture(&mut build_framework_command("eval", SHIPPED_CASES, &format!("{url}/gone")))
        .assert_fails_with("answered with HTTP 404");
}

#[tokio::test(flavor = "multi_thread")]
async fn compares_frameworks_by_name_or_id_and_models_side_by_side() {
    let ((url, requests), directory) = (start_mock_judge().await, TempDir::new().unwrap());
    for (name, label) in [("a", "Yes"), ("b", "Yes"), ("c", "Yes"), ("d", "No")] {
        write_case(&directory.path().join(format!("{name}.json")), name, Some(label));
    }
    let build_command = |flags: &[&str]| {
        let mut command = build_framework_command("eval", &directory, &url);
        command.args(["--repeats", "1", "--inject", "false"]).args(flags);
        command
    };
    let summary = run_json(&mut build_command(&["--compare-model", "contrary"]));
    let comparison = &summary["comparison"];
    assert_eq!([&summary["working"]["accuracy"]["hits"], &comparison["working"]["accuracy"]["hits"]], [3, 1]);
    assert_eq!([&comparison["onlyFirstCorrect"], &comparison["onlySecondCorrect"]], [3, 1]);
    assert!((comparison["pValue"].as_f64().unwrap() - 0.625).abs() < 1e-9);
    let reply_counts = [&summary, comparison].map(|side| side["tokens"]["replies"].as_u64().unwrap());
    assert_eq!(reply_counts.iter().sum::<u64>(), requests.lock().unwrap().len() as u64);
    assert_eq!(summary["tokens"]["prompt"], reply_counts[0] * 100);
    let text = CommandOutput::capture(&mut build_command(&["--compare-model", "contrary"])).expect_success();
    assert!(text.lines().any(|line| line.contains("3 of 4 (75%)") && line.contains("1 of 4 (25%)")), "{text}");

    for name in [WEIGHT_OF_EVIDENCE.directory, &WEIGHT_OF_EVIDENCE.id.to_string()] {
        assert_eq!(
            run_json(&mut build_command(&["--compare", name]))["comparison"]["frameworkId"],
            json!(WEIGHT_OF_EVIDENCE.id)
        );
    }
    CommandOutput::capture(&mut build_command(&["--compare", "weight"]))
        .assert_fails_with("the shipped frameworks are");

    for (minimum, exit_code) in [("0.75", 0), ("75 %", 0), ("0.76", 1), ("75", 2)] {
        let output = CommandOutput::capture(&mut build_command(&["--min-accuracy", minimum]));
        assert_eq!(output.exit_code, exit_code, "{output:?}");
        assert_eq!(output.stdout.contains("3 of 4"), exit_code != 2);
    }
}

#[test]
fn an_invalid_case_is_reported_before_any_model_request() {
    let directory = TempDir::new().unwrap();
    CommandOutput::capture(&mut build_framework_command("eval", &directory, ""))
        .assert_fails_with("has no .json files");
    for (question, label, cause) in [
        ("Why?", Some("Maybe"), "a.json: the label \"Maybe\""),
        ("", Some("Yes"), "a.json: The question"),
        ("Why?", None, "a.json has no label"),
        ("Why?", Some("Yes"), "name a model server"),
    ] {
        write_case(&directory.path().join("a.json"), question, label);
        CommandOutput::capture(&mut build_framework_command("eval", &directory, "")).assert_fails_with(cause);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_question_is_tried_then_saved_labelled_blind_and_scored() {
    let (devnet, directory) =
        (Devnet::start_on(Backend::Operator, DevnetOptions::default()).await.unwrap(), TempDir::new().unwrap());
    let [question, log, case, stdin_path] =
        ["market", "log", "case.json", "stdin"].map(|name| directory.path().join(name));
    fs::write(&question, build_market("Is Pedri Barcelona's most valuable player?").to_string()).unwrap();
    let url = format!("{}/scripted/0", devnet.rpc);
    let dry_run = || {
        let mut command = build_framework_command("try", &question, &url);
        command.args(["--mirror", &format!("{}/sources/", devnet.rpc)]);
        command
    };
    let stdout = CommandOutput::capture(dry_run().arg("--log").arg(&log)).expect_success();
    assert!(stdout.contains("Verdict: Yes") && stdout.contains("https://stats.example/football/barcelona"), "{stdout}");
    assert!(stdout.contains("Researcher 2") && stdout.contains("Seat 3: Yes"), "{stdout}");
    // Each researcher has three completions. With two entries, seats 0 and 2 may have the same prompt.
    let completion_count = fs::read_to_string(log).unwrap().matches(r#""event":"completion""#).count();
    assert!((8..=9).contains(&completion_count), "{completion_count}");
    let result = run_json(dry_run().args(["--model", "a,b,c"]));
    assert_eq!([&result["outcome"], &result["malformed"]], [&json!("Yes"), &json!([])]);
    assert_eq!(
        ["entries", "seats"].map(|key| result["dossier"].get(key).unwrap_or(&result[key]).as_array().unwrap().len()),
        [2, 3]
    );

    assert!(!CommandOutput::capture(dry_run().arg("--save-case").arg(&case)).expect_success().contains("Verdict"));
    CommandOutput::capture(dry_run().arg("--save-case").arg(&case)).assert_fails_with("exists");
    fs::write(&stdin_path, "perhaps\r\nyes\r\n").unwrap();
    let label_output = CommandOutput::capture(
        build_framework_command("eval", &directory, "")
            .args(["--label-as", "me"])
            .stdin(fs::File::open(stdin_path).unwrap()),
    )
    .expect_success();
    assert!(label_output.contains("2,410 minutes") && label_output.ends_with("Cases labelled: 1\n"), "{label_output}");
    assert_eq!(
        run_json(&mut build_framework_command("eval", &directory, &url))["working"]["accuracy"],
        json!({ "hits": 3, "of": 3 })
    );
}
