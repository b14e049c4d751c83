//! `construe framework eval` on a claims file, with a server and with `--record` and `--replay`.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::eval::{build_answer, build_completion, run_json, start_mock_judge};
use crate::run::{CommandOutput, create_command};

/// Each claim names a behaviour of the mock judge.
const CLAIMS: [(&str, &str); 6] = [
    ("correct", "Yes"),
    ("wrong", "No"),
    ("order-dependent", "Yes"),
    ("retried", "Yes"),
    ("low-confidence", "Unresolvable"),
    ("overconfident", "Unresolvable"),
];

struct Workspace(TempDir);

impl Workspace {
    fn new(claims: &[(&str, &str)]) -> Self {
        let build_claim = |(claim, label): &(&str, &str)| {
            let evidence = [
                ("The first passage.", "https://a.example/1"),
                ("The second passage.", "http://b.example/2?page=3"),
                ("The third passage.", "https://c.example"),
                (label, "https://d.example/fact-check/4"),
            ];
            let evidence = evidence.map(|(text, source)| json!({ "text": text, "source": source }));
            json!({ "claim": claim, "label": label, "explanation": label, "evidence": evidence })
        };
        let workspace = Self(TempDir::new().unwrap());
        workspace.write_lines("claims.jsonl", claims.iter().map(build_claim));
        workspace
    }

    fn write_lines(&self, name: &str, lines: impl IntoIterator<Item = Value>) {
        let text: String = lines.into_iter().map(|line| format!("{line}\r\n\r\n")).collect();
        fs::write(self.0.path().join(name), format!("\u{feff}{text}")).unwrap();
    }

    fn read_lines(&self, name: &str) -> Vec<Value> {
        fs::read_to_string(self.0.path().join(name)).unwrap().lines().map(|line| line.parse().unwrap()).collect()
    }

    fn build_command(&self, flags: &[&str]) -> Command {
        let mut command = create_command();
        command.env_clear().current_dir(&self.0);
        command.args(["framework", "eval", "weight-of-evidence-v2", "claims.jsonl"]).args(flags);
        command
    }

    fn record_prompts(&self, flags: &[&str]) -> Vec<Value> {
        CommandOutput::capture(self.build_command(flags).args(["--record", "prompts.jsonl"])).expect_success();
        self.read_lines("prompts.jsonl")
    }
}

fn build_reply(prompt: &Value) -> Value {
    json!({ "custom_id": prompt["custom_id"], "reply": build_answer(&prompt["body"]).to_string() })
}

fn get_ratios(scores: &Value) -> [[u64; 2]; 3] {
    ["coverage", "accuracy", "decidedAnyway"].map(|name| ["hits", "of"].map(|key| scores[name][key].as_u64().unwrap()))
}

#[tokio::test(flavor = "multi_thread")]
async fn scores_the_panel_rule_and_sends_each_prompt_once() {
    let ((url, requests), workspace) = (start_mock_judge().await, Workspace::new(&CLAIMS));
    let summary = run_json(&mut workspace.build_command(&["--model-url", &url, "--results", "results.jsonl"]));
    let scores = &summary["working"];
    assert_eq!(get_ratios(&scores["firstRound"]), [[3, 4], [2, 3], [1, 2]]);
    assert_eq!(get_ratios(&scores["allRounds"]), [[4, 4], [3, 4], [1, 2]]);
    assert_eq!([2, 3].map(|index| scores["curve"][index]["coverage"]["hits"].clone()), [3, 0]);
    assert!((scores["firstRound"]["brier"].as_f64().unwrap() - 0.83 / 3.0).abs() < 1e-9);
    assert_eq!(summary["omittedPassages"]["factChecks"], 6);

    // Three seats for each claim, two more after the split, and three retries.
    let requests = requests.lock().unwrap();
    let distinct: BTreeSet<_> = requests.iter().map(|request| request["messages"].to_string()).collect();
    assert_eq!([requests.len(), distinct.len()], [23, 23]);
    assert_eq!(summary["tokens"], json!({ "replies": 23, "prompt": 2_300, "completion": 161, "estimatedReplies": 0 }));

    let results = workspace.read_lines("results.jsonl");
    assert_eq!(
        results.iter().map(|line| line["hearings"][0]["round"].clone()).collect::<Value>(),
        json!([1, 1, 2, 1, null, 1])
    );
    assert_eq!([&results[1]["case"], &results[1]["hearings"][0]["correct"]], [&json!("claim-2"), &json!(false)]);
}

#[tokio::test(flavor = "multi_thread")]
async fn replay_requests_only_missing_prompts_and_ends_with_the_scores_of_a_server() {
    let workspace = Workspace::new(&CLAIMS);
    let first_prompts = workspace.record_prompts(&[]);
    assert_eq!(first_prompts.len(), 18);
    workspace.write_lines("first.jsonl", first_prompts.iter().map(build_reply));

    let partial = run_json(&mut workspace.build_command(&["--replay", "first.jsonl"]));
    assert_eq!([&partial["unansweredPrompts"], &partial["working"]["unanswered"]["hits"]], [5, 2]);
    assert_eq!(partial["working"]["accuracy"], json!({ "hits": 2, "of": 4 }));
    assert_eq!(get_ratios(&partial["working"]["firstRound"]), [[2, 3], [1, 2], [1, 2]]);
    let output =
        CommandOutput::capture(&mut workspace.build_command(&["--replay", "first.jsonl", "--min-accuracy", "0"]));
    assert!(output.exit_code == 1 && output.stderr.contains("2 of 6 hearings lack a reply"), "{output:?}");
    assert!(output.stdout.contains("Incomplete:"));

    let prompts = workspace.record_prompts(&["--replay", "first.jsonl"]);
    let build_failure = |prompt: &Value| json!({ "custom_id": prompt["custom_id"], "response": { "body": { "error": { "message": "Busy" } } } });
    workspace.write_lines("failed.jsonl", prompts.iter().map(build_failure));
    assert_eq!(workspace.record_prompts(&["--replay", "first.jsonl", "failed.jsonl"]), prompts);
    let build_response = |prompt: &Value| json!({ "custom_id": prompt["custom_id"], "response": { "body": build_completion(&prompt["body"]) } });
    workspace.write_lines("second.jsonl", prompts.iter().map(build_response));

    let flags = ["--replay", "failed.jsonl", "first.jsonl", "--replay", "second.jsonl"];
    assert!(workspace.record_prompts(&flags).is_empty());
    let replayed = run_json(&mut workspace.build_command(&flags));
    let (url, _) = start_mock_judge().await;
    assert_eq!(replayed["working"], run_json(&mut workspace.build_command(&["--model-url", &url]))["working"]);
    assert_eq!([&replayed["tokens"]["estimatedReplies"], &replayed["replayedFrom"]], [&json!(18), &json!(["mock"])]);
}

#[test]
fn recorded_prompts_do_not_depend_on_labels_or_on_the_order_of_claims() {
    let relabelled: Vec<_> = CLAIMS.iter().rev().map(|(claim, _)| (*claim, "no")).collect();
    let [original, relabelled] = [&CLAIMS[..], &relabelled].map(|claims| {
        let workspace = Workspace::new(claims);
        let prompts = workspace.record_prompts(&["--inject", "true"]);
        workspace.write_lines("replies.jsonl", prompts.iter().map(build_reply));
        [prompts, workspace.record_prompts(&["--inject", "true", "--replay", "replies.jsonl"])]
    });
    assert_eq!(original, relabelled);
    assert!(original[1].len() > 5);
}

#[test]
fn selects_claims_by_parity_and_count_also_from_an_array() {
    let workspace = Workspace::new(&CLAIMS);
    let build_claim = |(claim, label)| json!({ "claim": claim, "label": label, "evidence": [] });
    workspace.write_lines("claims.jsonl", [json!(CLAIMS.map(build_claim))]);
    for (parity, expected) in [("odd", ["claim-1", "claim-3"]), ("Even", ["claim-2", "claim-4"])] {
        workspace.record_prompts(&["--lines", parity, "--limit", "2", "--results", "results.jsonl"]);
        assert_eq!(
            workspace.read_lines("results.jsonl").iter().map(|line| &line["case"]).collect::<Vec<_>>(),
            expected
        );
    }
}

#[test]
fn invalid_claims_replies_and_flags_name_their_cause() {
    for (claims, cause) in [
        (&[("a", "Yes"), ("b", "Maybe")][..], "claims.jsonl, claim 2: the label \"Maybe\""),
        (&[(" ", "Yes")], "claim 1: \"claim\" is empty"),
        (&[], "has no claims"),
    ] {
        CommandOutput::capture(&mut Workspace::new(claims).build_command(&[])).assert_fails_with(cause);
    }

    let workspace = Workspace::new(&CLAIMS);
    let id = workspace.record_prompts(&[])[0]["custom_id"].clone();
    for (lines, cause) in [
        (vec![json!({ "reply": "a" })], "missing field `custom_id` at line 1"),
        (vec![json!({ "custom_id": "claim-1", "reply": "a" })], "is not an id that --record wrote"),
        (vec![json!({ "custom_id": id, "answer": "a" })], "has neither"),
        (["a", "b"].map(|reply| json!({ "custom_id": id, "reply": reply })).into(), "two different replies"),
        (vec![json!({ "custom_id": "seat1-0123456789abcdef", "reply": "a" })], "no reply matches"),
    ] {
        workspace.write_lines("replies.jsonl", lines);
        CommandOutput::capture(&mut workspace.build_command(&["--replay", "replies.jsonl"])).assert_fails_with(cause);
    }
    for (flags, cause) in [
        (&["--replay", "replies.jsonl", "--record", "./replies.jsonl"][..], "is named as an output"),
        (&["--results", "claims.jsonl"], "is named as an output"),
        (&["--held-out"], "--held-out does not apply"),
    ] {
        CommandOutput::capture(&mut workspace.build_command(flags)).assert_fails_with(cause);
    }
}
