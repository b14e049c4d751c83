//! These scenarios share one devnet, because starting it takes longer than any of them.

use std::sync::Arc;

use alloy_primitives::{B256, U256};
use construe_client::audit::{AuditFetchError, AuditRequest, Auditor};
use construe_client::contracts::markets::{MarketClient, MarketPage, MarketReadError};
use construe_devnet::{Devnet, DevnetOptions};
use construe_protocol::audit::CheckKind::{self, *};
use construe_protocol::audit::{AuditReport, CheckStatus, DisplayedState, Grade, TrustLevel, list_court_values};
use construe_protocol::deployment::Deployment;
use serde_json::{Value, json};

use super::network::MockNetwork;
use super::{fields, list_checks_with_status};
use crate::run::run_construe;

const TRADING: u64 = 1;
const FINAL: u64 = 3;
/// Its first answer was malformed, and it can still be disputed.
const PROPOSED: u64 = 8;
const DISPUTED: u64 = 15;

#[tokio::test(flavor = "multi_thread")]
async fn a_devnet_is_audited_through_every_kind_of_node() {
    let devnet = Devnet::start(DevnetOptions { demo_markets: true, ..DevnetOptions::default() }).await.unwrap();
    assert_saved_bundle_is_reproducible(&devnet).await;
    let _no_blocks = devnet.emulator.lock_builder().await;
    let network = MockNetwork::new(&devnet);
    assert_batch_takes_one_request(&network).await;
    assert_disputed_market_takes_two_requests(&network).await;
    assert_changed_case_is_read_again(&network).await;
    assert_trust_levels(&network).await;
    assert_case_is_replayed_and_proven(&network).await;
    assert_forged_responses_fail(&network).await;
    assert_wallet_rpc_only_lowers_trust(&network).await;
    assert_displayed_state_is_checked(&network).await;
    assert_substituted_contracts_fail(&network).await;
}

async fn audit_market(network: &Arc<MockNetwork>, id: u64, rpcs: &[&str], gateways: &[&str]) -> AuditReport {
    let mut audited = network
        .create_auditor(rpcs, gateways)
        .audit_markets(&[AuditRequest { id, displayed: None }], None)
        .await
        .unwrap();
    audited.remove(0).unwrap().report
}

async fn read_market_page(network: &Arc<MockNetwork>, id: u64) -> MarketPage {
    MarketClient::new(network.create_rpc("a"), network.deployment.contracts.lens, network.deployment.protocol)
        .get_market(id, None)
        .await
        .unwrap()
}

async fn assert_saved_bundle_is_reproducible(devnet: &Devnet) {
    let (file, list) = (tempfile::NamedTempFile::new().unwrap(), format!("{}/deployments.json", devnet.rpc));
    let path = file.path().to_str().unwrap();
    let output = run_construe(["verify", "8", "--json", "--out", path, "--deployments", &list]).expect_success();
    let output: Value = serde_json::from_str(&output).unwrap();
    assert!(output["grade"] == "verified" && output["trust"] == "singleSource", "{output}");
    run_construe(["verify", "99", "--deployments", &list]).assert_fails_with("there is no market 99");

    devnet.emulator.skip_to(construe_client::transport::now().as_secs() + 600).await.unwrap();
    let later = MockNetwork::new(devnet).create_auditor(&["no-proofs.a"], &[]).audit_market(PROPOSED).await.unwrap();
    assert_ne!(output["anchor"]["block"], later.report.source.unwrap().block);
    assert_eq!(output["bundleCid"], later.bundle.compute_cid().to_string());
    let saved = std::fs::read_to_string(path).unwrap();
    assert_eq!(saved, later.bundle.to_json());
    fields::corrupt_each_field(&serde_json::from_str(&saved).unwrap(), "");
    fields::remove_each_field(&serde_json::from_str(&saved).unwrap(), "");
}

async fn assert_batch_takes_one_request(network: &Arc<MockNetwork>) {
    let requests = [99].into_iter().chain(1..=14).map(|id| AuditRequest { id, displayed: None }).collect::<Vec<_>>();
    network.posted_hosts.lock().unwrap().clear();
    let mut audited = network.create_auditor(&["a"], &["gateway"]).audit_markets(&requests, None).await.unwrap();
    assert_eq!(*network.posted_hosts.lock().unwrap(), ["a"]);
    assert!(matches!(audited.remove(0), Err(MarketReadError::UnknownMarket(99))));
    for audited in audited {
        let report = audited.unwrap().report;
        assert_eq!(
            (report.grade, list_checks_with_status(&report, CheckStatus::Unknown)),
            (Grade::Verified, vec![Hosts]),
            "{report:#?}"
        );
    }
}

async fn assert_disputed_market_takes_two_requests(network: &Arc<MockNetwork>) {
    for host in ["a", "block-per-request.a"] {
        network.posted_hosts.lock().unwrap().clear();
        let report = audit_market(network, DISPUTED, &[host], &["gateway"]).await;
        assert_eq!(*network.posted_hosts.lock().unwrap(), [host, host]);
        let unknown = list_checks_with_status(&report, CheckStatus::Unknown);
        assert_eq!((report.grade, unknown), (Grade::Verified, vec![Hosts]));
    }
    for host in ["moving.a", "no-proofs.a"] {
        assert_eq!(audit_market(network, DISPUTED, &[host], &["gateway"]).await.grade, Grade::Verified, "{host}");
    }
}

async fn assert_changed_case_is_read_again(network: &Arc<MockNetwork>) {
    let (contracts, auditor) = (&network.deployment.contracts, network.create_auditor(&["a"], &[]));
    let before = auditor.audit_market(DISPUTED).await.unwrap().bundle.disputes.unwrap();
    let values = list_court_values(contracts, DISPUTED, &before);
    // The case's fourth slot has the claimant's address, and then the deadline.
    let stored = values.iter().filter(|value| value.address == contracts.hearings).nth(3).unwrap();
    let changed = B256::from(U256::from_be_bytes(stored.value.0) + (U256::ONE << 160));
    *network.pending_write.lock().unwrap() = Some(json!([stored.address, stored.location.slot(), changed]));

    let requests = [AuditRequest { id: DISPUTED, displayed: None }];
    let after = auditor.audit_markets(&requests, None).await.unwrap().remove(0).unwrap();
    assert_eq!((after.report.grade, after.report.get_status(Proofs)), (Grade::Verified, Some(CheckStatus::Passed)));
    assert_eq!(after.bundle.disputes.unwrap().cases[0].case.deadline, before.cases[0].case.deadline + 1);
}

async fn assert_trust_levels(network: &Arc<MockNetwork>) {
    let cases: [(&[&str], TrustLevel, &[CheckKind]); 11] = [
        (&["a", "b"], TrustLevel::Proven, &[]),
        (&["no-batches.a", "no-batches.b"], TrustLevel::Proven, &[]),
        (&["moving.a", "b"], TrustLevel::Proven, &[]),
        (&["down", "other-chain.a", "b", "c"], TrustLevel::Proven, &[]),
        (&["racing.a", "b"], TrustLevel::CrossChecked, &[Proofs]),
        (&["no-proofs.no-batches.a", "no-proofs.no-batches.b"], TrustLevel::CrossChecked, &[Proofs]),
        (&["no-proofs.no-batches.a"], TrustLevel::SingleSource, &[Proofs, Hosts]),
        (&["a:1", "A:2"], TrustLevel::SingleSource, &[Hosts]),
        (&["a", "a"], TrustLevel::SingleSource, &[Hosts]),
        (&["a", "down"], TrustLevel::SingleSource, &[Hosts]),
        (&["a", "other-chain.b"], TrustLevel::SingleSource, &[Hosts]),
    ];
    for (rpcs, trust, unknown) in cases {
        let report = audit_market(network, FINAL, rpcs, &["down"]).await;
        let actual = (report.grade, report.trust, list_checks_with_status(&report, CheckStatus::Unknown));
        assert_eq!(actual, (Grade::Verified, trust, unknown.to_vec()), "{rpcs:?}");
    }
    let wrong_chain = network.create_auditor(&["other-chain.a"], &[]).audit_market(FINAL).await;
    assert!(matches!(wrong_chain, Err(AuditFetchError::WrongChain { found: 1, .. })));
}

async fn assert_case_is_replayed_and_proven(network: &Arc<MockNetwork>) {
    let audited = network.create_auditor(&["a", "b"], &[]).audit_market(DISPUTED).await.unwrap();
    assert_eq!(
        (audited.report.trust, audited.report.get_status(Disputes)),
        (TrustLevel::Proven, Some(CheckStatus::Passed))
    );
    assert_eq!(audited.report.grade, Grade::Verified, "{:#?}", audited.report);
    assert_eq!(audit_market(network, DISPUTED, &["no-proofs.a", "b"], &[]).await.trust, TrustLevel::CrossChecked);
    assert_eq!(
        list_checks_with_status(&audit_market(network, DISPUTED, &["hidden-cases.a"], &[]).await, CheckStatus::Failed),
        [Proofs]
    );

    let bundle = serde_json::from_str(&audited.bundle.to_json()).unwrap();
    fields::corrupt_each_field(&bundle, "/disputes");
    fields::remove_each_field(&bundle, "/disputes");
    fields::assert_substitute_model_in_court_gives_a_warning(&bundle);
    fields::assert_case_needs_its_verdict(&bundle);
}

async fn assert_forged_responses_fail(network: &Arc<MockNetwork>) {
    let cases: [(u64, &[&str], &[CheckKind]); 8] = [
        (FINAL, &["bad-question.a"], &[Terms, Binding, Prompt]),
        (FINAL, &["bad-dossier.a"], &[Dossier, Prompt]),
        (FINAL, &["bad-framework.a"], &[Framework]),
        (FINAL, &["bad-proof.a"], &[Proofs]),
        (FINAL, &["bad-code.a"], &[Code, Proofs]),
        (TRADING, &["forged-terms.a"], &[Proofs]),
        (TRADING, &["forged-terms.no-proofs.a", "b"], &[Hosts]),
        (TRADING, &["forged-terms.no-proofs.far-ahead.a", "b"], &[Hosts]),
    ];
    for (id, rpcs, expected) in cases {
        let report = audit_market(network, id, rpcs, &[]).await;
        let failed = list_checks_with_status(&report, CheckStatus::Failed);
        assert!(report.grade == Grade::Mismatch && failed.starts_with(expected), "{rpcs:?}: {failed:?}");
    }

    for (rpc, gateway, warning) in
        [("a", "tampering", "sent a changed framework"), ("bad-header.a", "g", "do not lead")]
    {
        let report = audit_market(network, FINAL, &[rpc], &[gateway]).await;
        assert!(report.grade == Grade::Warned && report.warnings[0].contains(warning), "{report:#?}");
    }
    assert_eq!(audit_market(network, FINAL, &["bad-framework.a"], &["tampering", "g"]).await.grade, Grade::Verified);
    for (gateways, grade) in [(&["g"][..], Grade::Verified), (&[], Grade::Mismatch)] {
        assert_eq!(
            network.create_auditor(&["bad-framework.a"], gateways).audit_market(FINAL).await.unwrap().report.grade,
            grade
        );
    }
}

async fn assert_wallet_rpc_only_lowers_trust(network: &Arc<MockNetwork>) {
    let (requests, wallet) = ([AuditRequest { id: TRADING, displayed: None }], network.create_rpc("wallet"));
    for (rpc, trust) in [("a", TrustLevel::SingleSource), ("forged-terms.no-proofs.a", TrustLevel::Contradicted)] {
        let mut audited = network.create_auditor(&[rpc], &[]).audit_markets(&requests, Some(&wallet)).await.unwrap();
        assert_eq!(audited.remove(0).unwrap().report.trust, trust);
    }
}

async fn assert_displayed_state_is_checked(network: &Arc<MockNetwork>) {
    let before_the_verdict = |page: &mut MarketPage| {
        page.journal.pop();
        let resolution = &mut page.market.resolution;
        (resolution.steps, resolution.verdict_at) = (resolution.steps - 1, 0);
    };
    type Change = fn(&mut MarketPage);
    let cases: [(Change, CheckStatus); 8] = [
        (|_| {}, CheckStatus::Passed),
        (before_the_verdict, CheckStatus::Passed),
        (|page| page.market.terms.criteria.push('!'), CheckStatus::Failed),
        (|page| page.journal[1].text = "{}".into(), CheckStatus::Failed),
        (|page| page.market.resolution.outcome ^= 1, CheckStatus::Failed),
        (|page| page.market.resolution.verdict_at -= 1, CheckStatus::Failed),
        (|page| page.market.dispute_status.changed_outcome = Some(255), CheckStatus::Failed),
        (|page| page.market.pool.is_final = true, CheckStatus::Unknown),
    ];
    let (original, auditor) = (read_market_page(network, PROPOSED).await, network.create_auditor(&["a"], &[]));
    for (index, (change, status)) in cases.into_iter().enumerate() {
        let mut page = original.clone();
        change(&mut page);
        let requests =
            [AuditRequest { id: PROPOSED, displayed: Some(DisplayedState::new(&page.market, Some(&page.journal))) }];
        let report = auditor.audit_markets(&requests, None).await.unwrap().remove(0).unwrap().report;
        assert_eq!(report.get_status(Page), Some(status), "case {index}");
        assert_eq!(report.grade == Grade::Verified, status == CheckStatus::Passed, "case {index}");
    }
}

async fn assert_substituted_contracts_fail(network: &Arc<MockNetwork>) {
    let (anvil, original) = (network.create_rpc("a"), &network.deployment);
    let list_failed_checks = async |deployment: Deployment| {
        let deployment = Deployment { rpcs: vec!["http://a".into()], ..deployment };
        list_checks_with_status(
            &Auditor::with_transport(network.clone(), &deployment).audit_deployment(None).await.unwrap(),
            CheckStatus::Failed,
        )
    };
    assert_eq!(list_failed_checks(original.clone()).await, []);

    // The correct code at an address that the other contracts do not use.
    let mut substituted = original.clone();
    substituted.contracts.harness = original.contracts.harness.create(1);
    let code = anvil.get_code(original.contracts.harness).await.unwrap();
    anvil.send_request::<Value>("anvil_setCode", json!([substituted.contracts.harness, code])).await.unwrap();
    network.mine_block().await;
    assert_eq!(list_failed_checks(substituted).await, [Code]);

    let mut empty = original.clone();
    empty.contracts.lens = original.contracts.lens.create(2);
    assert_eq!(list_failed_checks(empty).await, [Code]);

    // One of several copies of an immutable holds another contract's address.
    let code = anvil.get_code(original.contracts.resolver).await.unwrap().to_string();
    let (market, prompts) = (format!("{:x}", original.contracts.market), format!("{:x}", original.contracts.prompts));
    let (before, after) = code.rsplit_once(&market).unwrap();
    let forged = json!([original.contracts.resolver, format!("{before}{prompts}{after}")]);
    anvil.send_request::<Value>("anvil_setCode", forged).await.unwrap();
    network.mine_block().await;
    assert_eq!(list_failed_checks(original.clone()).await, [Code]);
}
