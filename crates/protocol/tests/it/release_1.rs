//! Files stored with release 1 load without loss.

use construe_protocol::audit::{CheckKind, CheckStatus, Grade, TrustAssessment, audit_bundle, build_transcript};
use construe_protocol::bundle::Bundle;
use construe_protocol::deployment::Deployment;
use construe_protocol::framework::{Framework, shipped};
use construe_protocol::judging::budgets::Budgets;
use construe_protocol::version::Protocol;

fn read_fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../tests/fixtures/release-1/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn bundles_keep_their_checks_and_their_bytes() {
    use CheckKind::*;
    for market_id in [3, 4, 5, 15] {
        let file = read_fixture(&format!("bundle-{market_id}.json"));
        let bundle = Bundle::parse(&file).unwrap();
        assert_eq!((bundle.rules.protocol, bundle.to_json().as_bytes()), (Protocol::V1, &file[..]));

        let report = audit_bundle(&bundle, &TrustAssessment::for_file(), None);
        assert_eq!(report.grade, Grade::Consistent, "market {market_id}: {report:?}");
        for kind in [Framework, Terms, Journal, Binding, Dossier, Schema, Sources, Prompt, Harness, Document, Code] {
            assert_eq!(report.get_status(kind), Some(CheckStatus::Passed), "market {market_id}: {kind:?}");
        }
        assert_eq!(report.get_status(Disputes), (market_id == 15).then_some(CheckStatus::Passed));
        assert!(build_transcript(&bundle)[0].prompt.as_ref().unwrap().contains("3 opinion. Give 1 to 13 entries."));
    }
}

#[test]
fn a_bundle_cannot_claim_another_protocol() {
    let file = String::from_utf8(read_fixture("bundle-3.json")).unwrap();
    let bundle = Bundle::parse(file.replace(r#""construeBundle": 1"#, r#""construeBundle": 2"#).as_bytes()).unwrap();
    let report = audit_bundle(&bundle, &TrustAssessment::for_file(), None);
    assert!(report.grade <= Grade::Incomplete, "{:?}", report.grade);
    assert_ne!(report.get_status(CheckKind::Code), Some(CheckStatus::Passed));
}

#[test]
fn a_deployment_without_a_version_is_protocol_1() {
    let deployments: Vec<Deployment> = serde_json::from_slice(&read_fixture("deployments.json")).unwrap();
    let message = deployments[0].protocol.require_current().unwrap_err().to_string();
    assert_eq!(message, "This deployment runs protocol 1. New markets and new cases need protocol 2.");
}

#[test]
fn a_framework_archive_keeps_its_id() {
    let framework = Framework::from_canonical(&read_fixture("weight-of-evidence-v1.tar")).unwrap();
    assert_eq!((framework.id(), framework.find_errors(&Budgets::RITUAL)), (shipped::GENERAL.id, Vec::new()));
}
