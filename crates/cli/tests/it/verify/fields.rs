//! Corrupts and removes each field of a valid bundle in turn.

use construe_protocol::audit::{AuditReport, CheckKind, CheckStatus, Grade, TrustAssessment, audit_bundle};
use construe_protocol::bundle::{Bundle, CaseFile, JournalRecord, ResolutionDocument};
use construe_protocol::court::compute_log_head_hash;
use construe_protocol::ipfs::sha256;
use construe_protocol::market::StepKind::*;
use construe_protocol::market::{Step, StepKind, compute_journal_head};
use serde_json::Value;

use super::{list_checks_with_status, read_recorded_bundle};

/// Returns the JSON pointer of every descendant of `value`, whose own pointer is `path`.
fn list_pointers(value: &Value, path: &str) -> Vec<String> {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(key, child)| (format!("{path}/{key}"), child)).collect(),
        Value::Array(items) => items.iter().zip(0..).map(|(child, index)| (format!("{path}/{index}"), child)).collect(),
        _ => Vec::new(),
    };
    let all = children.into_iter().flat_map(|(path, child)| [list_pointers(child, &path), vec![path]].concat());
    all.filter(|pointer| pointer != "/construeBundle").collect()
}

fn audit_json(bundle: &Value) -> AuditReport {
    audit_bundle(&Bundle::parse(bundle.to_string().as_bytes()).unwrap(), &TrustAssessment::for_file(), None)
}

/// Returns `value` with a minimal change that keeps it well formed.
fn corrupt_value(pointer: &str, value: &Value) -> Option<Value> {
    Some(match value {
        Value::Bool(flag) => (!flag).into(),
        Value::Number(number) => (number.as_u64().unwrap() ^ 1).into(),
        Value::String(_) if pointer.ends_with("/backend") => "operator".into(),
        Value::String(_) if pointer.ends_with("/kind") => "dossierDiscarded".into(),
        Value::String(word) if pointer.starts_with("/disputes") && !word.starts_with("0x") => {
            let other = match pointer.rsplit('/').next().unwrap() {
                "act" => ["asked", "ruled"],
                "duty" => ["screen", "seat"],
                "stage" => ["hearing", "review"],
                "ending" => ["withdrawn", "outage"],
                "vote" => ["none", "failed"],
                "ruling" | "firstRuling" => ["claimant", "respondent"],
                _ => ["1", "2"],
            };
            other[usize::from(word == other[0])].into()
        }
        Value::String(hex) if hex.starts_with("0x") => {
            format!("{}{}", &hex[..hex.len() - 1], u8::from(!hex.ends_with('1'))).into()
        }
        Value::String(text) => format!("{text} ").into(),
        _ => return None,
    })
}

/// Returns the check that must fail when the field at `pointer` is corrupted.
fn get_expected_check(pointer: &str, bundle: &Value) -> CheckKind {
    match pointer.split('/').skip(1).collect::<Vec<_>>()[..] {
        ["resolution", ..] | ["state", "isFinal"] => CheckKind::Document,
        ["deployment", "chainId" | "backend"] | ["deployment", "contracts", "lens" | "courtLens"] => {
            CheckKind::Document
        }
        ["deployment" | "code", ..] => CheckKind::Code,
        // Only a chain can confirm deadlines and pending court steps. In a file, the document hash covers them.
        ["disputes", "cases", _, "case", "deadline" | "stage"] => CheckKind::Document,
        ["disputes", "cases", ..] => CheckKind::Disputes,
        ["disputes", ..] => CheckKind::Document,
        ["marketId"] => CheckKind::Binding,
        ["terms", ..] | ["state", "terms"] => CheckKind::Terms,
        ["framework", _] => CheckKind::Framework,
        ["journal", index, "text"] => {
            let kind = bundle.pointer(&format!("/journal/{index}/step/kind")).unwrap().as_str().unwrap();
            if kind.starts_with("dossier") { CheckKind::Dossier } else { CheckKind::Journal }
        }
        ["journal", ..] | ["state", "journalHead" | "steps"] => CheckKind::Journal,
        ["state", "verdictAt" | "outcome" | "confidenceBps"] => CheckKind::Rounds,
        ["state", "result"] => CheckKind::Payout,
        _ => panic!("no check is known to cover {pointer}"),
    }
}

pub fn corrupt_each_field(valid: &Value, root_pointer: &str) {
    assert_eq!(audit_json(valid).grade, Grade::Consistent);
    let mut corrupted_count = 0;
    for pointer in list_pointers(valid.pointer(root_pointer).unwrap(), root_pointer) {
        let mut bundle = valid.clone();
        let field = bundle.pointer_mut(&pointer).unwrap();
        let Some(corrupted) = corrupt_value(&pointer, field) else { continue };
        *field = corrupted;
        let report = audit_json(&bundle);
        // A dispute state that refers to a missing vote record is identical to one whose vote was removed.
        if pointer == "/disputes/docket/vote" {
            assert_eq!(report.grade, Grade::Incomplete);
            continue;
        }
        let failed = list_checks_with_status(&report, CheckStatus::Failed);
        assert!(failed.contains(&get_expected_check(&pointer, valid)), "{pointer}: {failed:?}");
        assert_eq!(report.grade, Grade::Mismatch, "{pointer}");
        corrupted_count += 1;
    }
    assert!(corrupted_count > 100);
}

/// Asserts that a case is a mismatch if its verdict's time is before or after that of every round.
pub fn assert_case_needs_its_verdict(valid: &Value) {
    for verdict_at in [0, u32::MAX] {
        let mut bundle = valid.clone();
        *bundle.pointer_mut("/disputes/cases/0/case/details/verdictAt").unwrap() = verdict_at.into();
        let failed = list_checks_with_status(&audit_json(&bundle), CheckStatus::Failed);
        assert!(failed.contains(&CheckKind::Disputes), "{verdict_at}: {failed:?}");
    }
}

pub fn assert_substitute_model_in_court_gives_a_warning(valid: &Value) {
    let mut bundle = Bundle::parse(valid.to_string().as_bytes()).unwrap();
    let CaseFile { case, log } = &mut bundle.disputes.as_mut().unwrap().cases[0];
    log.iter_mut().rfind(|record| !record.entry.model.is_empty()).unwrap().entry.model = "successor".to_owned();
    case.log_head_hash = compute_log_head_hash(log.iter().map(|record| &record.entry));
    bundle.resolution = ResolutionDocument::from_bundle(&bundle);
    let report = audit_bundle(&bundle, &TrustAssessment::for_file(), None);
    assert!(report.grade == Grade::Warned && report.warnings[0].contains("successor answered"), "{report:#?}");
}

pub fn remove_each_field(valid: &Value, root_pointer: &str) {
    let mut unexpected = Vec::new();
    for pointer in list_pointers(valid.pointer(root_pointer).unwrap(), root_pointer) {
        let mut bundle = valid.clone();
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        match bundle.pointer_mut(parent).unwrap() {
            Value::Object(fields) => drop(fields.remove(key)),
            Value::Array(steps) if parent == "/journal" || parent.starts_with("/disputes/cases") => {
                drop(steps.remove(key.parse().unwrap()))
            }
            // Removing an outcome or a source changes the list; it does not make an input missing.
            _ => continue,
        }
        let report = audit_json(&bundle);
        let failed = list_checks_with_status(&report, CheckStatus::Failed);
        if report.grade != Grade::Incomplete || !failed.is_empty() {
            unexpected.push((pointer, report.grade, failed));
        }
    }
    assert_eq!(unexpected, []);
}

#[test]
fn each_corrupted_field_fails_its_own_check() {
    corrupt_each_field(&serde_json::from_str(&read_recorded_bundle()).unwrap(), "");
}

#[test]
fn each_removed_field_gives_unknown_and_never_failed() {
    remove_each_field(&serde_json::from_str(&read_recorded_bundle()).unwrap(), "");
}

/// Applies `forge` to the last step of `kind`, as an attacker who controls the node and makes every hash consistent.
fn audit_forged_step(kind: StepKind, forge: impl Fn(&mut JournalRecord)) -> AuditReport {
    let mut bundle = Bundle::parse(read_recorded_bundle().as_bytes()).unwrap();
    let journal = bundle.journal.as_mut().unwrap();
    let record = journal.iter_mut().rfind(|record| record.step.kind == kind).unwrap();
    forge(record);
    record.step.text_hash = record.text.as_ref().map(|text| sha256(text.as_bytes())).unwrap_or_default();
    bundle.state.as_mut().unwrap().journal_head = compute_journal_head(journal.iter().map(|record| &record.step));
    audit_bundle(&bundle, &TrustAssessment::for_file(), None)
}

fn assert_fails_only_in_replay(report: &AuditReport, expected: CheckKind, label: &str) {
    let failed = list_checks_with_status(report, CheckStatus::Failed);
    assert!(failed.contains(&expected) && !failed.contains(&CheckKind::Journal), "{label}: {failed:?}");
}

#[test]
fn a_forged_text_with_consistent_hashes_fails_the_replay() {
    let cases = [
        (DossierAccepted, ".example/", ".example.evil.example/", CheckKind::Sources),
        (DossierAccepted, "\"text\":\"", "\"text\":\"Not so: ", CheckKind::Prompt),
        (DossierAccepted, "\"text\":\"", "\"text\":\"Not so: ", CheckKind::Rounds),
        (VerdictAccepted, "dossier://e", "dossier://x", CheckKind::Citations),
        (VerdictAccepted, "\"quote\":\"", "\"quote\":\"invented ", CheckKind::Citations),
        (VerdictAccepted, "\"outcome\":1", "\"outcome\":0", CheckKind::Harness),
        (VerdictAccepted, "\"outcome\":1", "\"outcome\":0", CheckKind::Rounds),
    ];
    for (kind, from, to, expected) in cases {
        let report =
            audit_forged_step(kind, |record| record.text = record.text.take().map(|it| it.replacen(from, to, 1)));
        assert_fails_only_in_replay(&report, expected, to);
    }
}

#[test]
fn a_forged_step_with_consistent_hashes_fails_the_replay() {
    type Forgery = fn(&mut Step);
    let cases: [(&str, StepKind, Forgery, CheckKind); 9] = [
        ("start before the delay", RoundStarted, |step| step.time -= 30 * 86_400, CheckKind::Rounds),
        ("skipped round", RoundStarted, |step| step.attempt += 1, CheckKind::Rounds),
        ("executor count", RoundStarted, |step| step.code = 3, CheckKind::Rounds),
        ("research seed", InvestigationStarted, |step| step.seed += 1, CheckKind::Binding),
        ("size limit", DossiersMerged, |step| step.seed -= 1, CheckKind::Rounds),
        ("merged dossier", DossiersMerged, |step| step.digest = !step.digest, CheckKind::Rounds),
        ("another seat's prompt", JudgmentRequested, |step| step.seat = Some(0), CheckKind::Prompt),
        ("seat counted twice", VerdictAccepted, |step| step.seat = step.seat.map(|it| (it + 1) % 3), CheckKind::Rounds),
        ("winner", RoundEnded, |step| step.code ^= 1, CheckKind::Rounds),
    ];
    for (label, kind, forge, expected) in cases {
        assert_fails_only_in_replay(&audit_forged_step(kind, |record| forge(&mut record.step)), expected, label);
    }
}

#[test]
fn a_model_that_took_over_on_ritual_gives_a_warning() {
    let report = audit_forged_step(VerdictAccepted, |record| record.step.model = "successor".to_owned());
    assert_eq!(report.grade, Grade::Warned);
    assert!(report.warnings[0].contains("successor answered"), "{:?}", report.warnings);
}
