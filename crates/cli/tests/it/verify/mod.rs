//! The audit, on a saved bundle and on a devnet behind malicious, lagging and limited nodes.

mod fields;
mod network;
mod nodes;

use construe_protocol::audit::{AuditReport, CheckKind, CheckStatus};
use construe_protocol::ipfs::{sha256, to_raw_cid};
use serde_json::Value;

use crate::run::run_construe;

const RECORDED_BUNDLE_PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../public/recorded-market.json");

fn list_checks_with_status(report: &AuditReport, status: CheckStatus) -> Vec<CheckKind> {
    report.checks.iter().filter(|check| check.status == status).map(|check| check.kind).collect()
}

fn read_recorded_bundle() -> String {
    std::fs::read_to_string(RECORDED_BUNDLE_PATH).unwrap()
}

fn verify_text(text: impl AsRef<[u8]>, flags: &[&str]) -> crate::run::CommandOutput {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    run_construe([&["verify", "--bundle", file.path().to_str().unwrap()], flags].concat())
}

#[test]
fn the_recorded_market_matches_this_build_and_is_not_graded_verified() {
    let output = verify_text(read_recorded_bundle(), &["--json"]);
    let report: Value = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!(report["grade"], "consistent", "if a contract has changed, run scripts/record-market.sh");
    assert!(read_recorded_bundle().contains(r#""construeBundle": 2"#), "the example is of the current protocol");
    assert!(output.exit_code == 0 && report["trust"] == "file" && report["anchor"].is_null());
    assert_eq!(report["bundleCid"], to_raw_cid(sha256(read_recorded_bundle().as_bytes())).to_string());
    assert!(!verify_text(read_recorded_bundle(), &[]).expect_success().contains("Verified"));
}

#[test]
fn a_reformatted_bundle_gives_the_same_checks_under_the_cid_of_its_bytes() {
    let mut expected: Value = serde_json::from_str(&verify_text(read_recorded_bundle(), &["--json"]).stdout).unwrap();
    let reordered = serde_json::from_str::<Value>(&read_recorded_bundle()).unwrap().to_string();
    for saved in
        [format!("\u{feff}{}", read_recorded_bundle()), read_recorded_bundle().replace('\n', "\r\n"), reordered]
    {
        expected["bundleCid"] = to_raw_cid(sha256(saved.as_bytes())).to_string().into();
        assert_eq!(serde_json::from_str::<Value>(&verify_text(saved, &["--json"]).stdout).unwrap(), expected);
    }
}

#[test]
fn content_that_no_check_covers_fails_the_audit() {
    for (anchor, addition, path) in [
        (r#""resolution": {"#, r#""note": "Really No","#, "resolution.note"),
        (r#""resolution": {"#, r#""outcome_name": "No","#, "resolution.outcome_name (repeated)"),
        (r#""step": {"#, r#""verdict": {"a": 1},"#, "journal.0.step.verdict"),
        ("{", r#""none": "No","#, "none"),
        ("{", r#""terms": null,"#, "terms (repeated)"),
        ("{", r#""executors": [],"#, "executors"),
    ] {
        let edited = read_recorded_bundle().replacen(anchor, &format!("{anchor}{addition}"), 1);
        let output = verify_text(&edited, &[]);
        assert!(output.exit_code == 1 && output.stdout.contains(&format!("found    {path}\n")), "{output:?}");
        assert!(output.stdout.contains(&format!("Bundle {}", to_raw_cid(sha256(edited.as_bytes())))), "{output:?}");
    }
}

#[test]
fn a_terminal_escape_in_a_bundle_is_printed_as_text() {
    let mut bundle: Value = serde_json::from_str(&read_recorded_bundle()).unwrap();
    bundle["terms"]["question"] = "Who?\u{9b}2J".into();
    let output = verify_text(bundle.to_string(), &[]);
    assert!(output.stdout.contains("Who?\\u009b2J"), "{output:?}");
}

#[test]
fn a_failed_or_incomplete_audit_exits_1_with_the_cause() {
    let mut bundle: Value = serde_json::from_str(&read_recorded_bundle()).unwrap();
    let framework = bundle["framework"].take();
    let output = verify_text(bundle.to_string(), &[]);
    assert!(output.exit_code == 1 && output.stdout.contains("needs the framework's archive"), "{output:?}");
    assert!(output.stderr.contains("no check failed"), "{output:?}");

    bundle["framework"] = framework;
    bundle["terms"]["question"] = "Who?\nPassed   Market terms".into();
    let output = verify_text(bundle.to_string(), &[]);
    assert!(output.exit_code == 1 && output.stdout.contains("\nFailed   Market terms\n"), "{output:?}");
    assert!(!output.stdout.contains("\nPassed   Market terms"), "{output:?}");
}

#[test]
fn a_file_that_is_not_a_bundle_is_rejected() {
    for item in [r#"{"a":0}"#, "[0]", "0"] {
        let items = vec![item; 15_000_000 / (item.len() + 1)].join(",");
        verify_text(format!(r#"{{"construeBundle":2,"journal":[{items}]}}"#), &[]).assert_fails_with("MiB of memory");
    }
    verify_text("<html>", &[]).assert_fails_with("not JSON");
    verify_text("[".repeat(100_000), &[]).assert_fails_with("not JSON");
    verify_text("{}", &[]).assert_fails_with("no \"construeBundle\" version");
    verify_text(r#"{"construeBundle": 3}"#, &[]).assert_fails_with("has format 3");
    assert_eq!(run_construe(["verify"]).exit_code, 2);
    assert_eq!(run_construe(["verify", "1", "--bundle", RECORDED_BUNDLE_PATH]).exit_code, 2);
}
