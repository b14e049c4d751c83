//! Runs full cases through the Ritual emulator and the simulated panel, and replays each in Rust from its case log.

use alloy_primitives::{Address, B256, U256};
use alloy_sol_types::SolCall;
use construe_client::audit::Auditor;
use construe_client::contracts::court::{CaseFilter, CourtClient};
use construe_client::contracts::markets::MarketClient;
use construe_client::contracts::transactions::CallBuilder;
use construe_client::native::signer::Signer;
use construe_client::rpc::{Rpc, Transaction};
use construe_devnet::accounts::{self, DEMO};
use construe_devnet::ritual::services::Capability;
use construe_devnet::ritual::{CHAIN_ID, InjectedFault, MODEL};
use construe_devnet::{Devnet, DevnetOptions};
use construe_protocol::abi::{Court, Hearings, Market, Resolver, Vote};
use construe_protocol::audit::Grade;
use construe_protocol::court::{
    Case, CaseAction, CaseLogRecord, CasePayout, CaseReplay, CaseStage, CheckResult, Claim, CloseReason,
    DisputedVerdict, Exhibit, MarketDisputeState, Pleading, Role, Ruling, TaskKind, find_disputed_verdict, secret,
};
use construe_protocol::deployment::Contracts;
use construe_protocol::framework::shipped::FOOTBALL_STATISTICS;
use construe_protocol::judging::budgets::Budgets;
use construe_protocol::releases::get_rules;
use construe_protocol::resolution::replay_rounds;
use construe_protocol::terms::{Schedule, Terms};
use construe_protocol::version::Protocol;
use serde_json::json;

const COIN: u128 = 10_u128.pow(18);
const ONE: U256 = U256::ONE;
/// The source page gives Pedri an index of 88, not 60.
const FALSE_DOSSIER: &str = r#"{"entries":[
    {"id":"e1","subject":"Pedri","tier":1,"text":"Pedri: a poor season. Index 60/100","source":"https://stats.example/football/barcelona"},
    {"id":"e2","subject":"Raphinha","tier":1,"text":"Raphinha: 15 goals. Index 76/100","source":"https://stats.example/football/barcelona"}]}"#;

struct CourtFixture {
    devnet: Devnet,
    rpc: Rpc,
    contracts: Contracts,
    court: CourtClient,
    claimant: Signer,
    respondent: Signer,
}

impl CourtFixture {
    async fn start() -> Self {
        let devnet = Devnet::start(DevnetOptions::default()).await.unwrap();
        let (rpc, contracts) = (Rpc::new([&devnet.rpc]), devnet.deployment.contracts);
        let claimant = Signer::connect(rpc.clone(), accounts::get_deployer_key(), CHAIN_ID).await.unwrap();
        let respondent = Signer::connect(rpc.clone(), accounts::get_keyholder_key(), CHAIN_ID).await.unwrap();
        Self {
            court: CourtClient::new(rpc.clone(), contracts.court_lens, Protocol::CURRENT),
            devnet,
            rpc,
            contracts,
            claimant,
            respondent,
        }
    }

    /// Sends `call`, and runs every resulting job to completion.
    async fn send_and_run_jobs(&self, from: &Signer, to: Address, call: &impl SolCall, value: u128) {
        from.send(Transaction::call(to, call).with_value(U256::from(value))).await.unwrap();
        self.devnet.emulator.skip_to(0).await.unwrap();
    }

    async fn get_fee(&self, on_market: bool, role: Role, pleading: &Pleading) -> u128 {
        self.court.get_summary(None).await.unwrap().fees.compute_pleading_fee(on_market, role, pleading)
    }

    async fn inject_fault(&self, capability: Capability, fault: InjectedFault) {
        self.devnet.emulator.lock_builder().await.inject_fault(capability, fault);
    }

    async fn read_case(&self) -> Case {
        self.court.get_case_with_log(1).await.unwrap().0
    }

    async fn expire_case(&self) {
        self.devnet.emulator.skip_to(u64::from(self.read_case().await.deadline) + 1).await.unwrap();
        loop {
            self.send_and_run_jobs(&self.claimant, self.contracts.hearings, &Hearings::advanceCall { caseId: ONE }, 0)
                .await;
            if !self.read_case().await.has_unread_result {
                return;
            }
        }
    }

    async fn assert_stored(&self, address: Address, slots: Vec<(B256, B256)>) {
        for (slot, word) in slots {
            let stored: B256 =
                self.rpc.send_request("eth_getStorageAt", json!([address, slot, "latest"])).await.unwrap();
            assert_eq!(stored, word, "slot {slot}");
        }
    }
}

fn build_pleading(passages: &[&str]) -> Pleading {
    let url = "https://stats.example/football/barcelona".to_owned();
    let exhibits = passages.iter().map(|text| Exhibit { url: url.clone(), passage: (*text).to_owned() });
    let statement = "The \"page\" <says> otherwise.\nSee Pédri.".to_owned();
    Pleading { statement, exhibits: exhibits.collect(), ..Pleading::default() }
}

fn is_replay_valid(case: &Case, entries: &[CaseLogRecord], verdict: Option<DisputedVerdict>) -> bool {
    let replayed = CaseReplay::from_log(get_rules(Protocol::CURRENT), case, entries, verdict, &Budgets::RITUAL);
    replayed.is_ok_and(|replay| replay.comparisons.iter().all(|comparison| comparison.is_match()))
}

#[tokio::test]
async fn a_two_party_case_is_heard_appealed_and_replayed() {
    let fixture = CourtFixture::start().await;
    let CourtFixture { claimant, respondent, contracts, .. } = &fixture;
    let claim = Claim {
        text: "Raphinha has had a better season than Pedri.".to_owned(),
        respondent: respondent.address(),
        stake: 5 * COIN,
        window: 3_600,
        model: MODEL.to_owned(),
        cli_type: 6,
    };
    let (filing, answer, appeal) =
        (build_pleading(&["Raphinha"]), build_pleading(&["Index 88/100"]), build_pleading(&["Frenkie de Jong"]));
    let call = Court::fileCall { claim: (&claim).into(), pleading: (&filing).into() };
    fixture
        .send_and_run_jobs(
            claimant,
            contracts.court,
            &call,
            claim.stake + fixture.get_fee(false, Role::Claimant, &filing).await,
        )
        .await;
    assert_eq!(fixture.read_case().await.list_actions(Some(respondent.address()), 0), [CaseAction::Answer]);

    // The respondent's page changes between the filing and the hearing, and one seat fails.
    fixture
        .inject_fault(
            Capability::Agent,
            InjectedFault::Text(r#"{"status":"FOUND","excerpt":"Pedri: an old draft. Index 88/100"}"#.into()),
        )
        .await;
    fixture.inject_fault(Capability::Llm, InjectedFault::Error("out of memory".into())).await;
    let call = Court::answerCall { caseId: ONE, pleading: (&answer).into() };
    let value = claim.stake + fixture.get_fee(false, Role::Respondent, &answer).await;
    fixture.send_and_run_jobs(respondent, contracts.court, &call, value).await;
    let retry = Hearings::retryCall { caseId: ONE, keyholder: Address::ZERO };
    fixture
        .send_and_run_jobs(respondent, contracts.hearings, &retry, fixture.read_case().await.retry_fee.unwrap())
        .await;
    assert_eq!(fixture.read_case().await.list_actions(Some(claimant.address()), 0), [CaseAction::Appeal]);

    let call = Court::appealCall { caseId: ONE, pleading: (&appeal).into() };
    fixture
        .send_and_run_jobs(
            claimant,
            contracts.court,
            &call,
            claim.stake + fixture.get_fee(false, Role::Appellant, &appeal).await,
        )
        .await;

    let (case, entries) = fixture.court.get_case_with_log(1).await.unwrap();
    assert_eq!((case.close_reason, case.changed_exhibits), (CloseReason::Decided, 1 << 3));
    let replay = CaseReplay::from_log(get_rules(Protocol::CURRENT), &case, &entries, None, &Budgets::RITUAL).unwrap();
    assert_eq!(replay.comparisons.iter().find(|comparison| !comparison.is_match()), None);
    assert_eq!(replay.panels.iter().map(|panel| panel.ruling).collect::<Vec<_>>(), [Some(Ruling::Respondent); 2]);
    assert_eq!(replay.payout, Some(CasePayout { respondent: 15 * COIN, ..CasePayout::default() }));
    assert_eq!(fixture.court.get_summary(Some(respondent.address())).await.unwrap().owed, 15 * COIN);
    assert_eq!(
        fixture.court.list_cases(CaseFilter::Party(respondent.address()), 0).await.unwrap().items,
        std::slice::from_ref(&case)
    );
    fixture.assert_stored(contracts.hearings, case.to_storage_slots()).await;

    for index in 0..entries.len() {
        let mut corrupted = entries.clone();
        corrupted[index].text = [&corrupted[index].text[..], b" "].concat().into();
        assert!(!is_replay_valid(&case, &corrupted, None), "changing the text of log entry {index}");
        corrupted.remove(index);
        assert!(!is_replay_valid(&case, &corrupted, None), "omitting log entry {index}");
    }
    assert!(!is_replay_valid(&Case { ruling: Ruling::Claimant, ..case.clone() }, &entries, None));
    assert!(!is_replay_valid(&Case { stake: COIN, ..case }, &entries, None));
}

#[tokio::test]
async fn a_false_verdict_is_overturned_and_then_voted_on() {
    let fixture = CourtFixture::start().await;
    let CourtFixture { claimant, contracts, rpc, devnet, .. } = &fixture;
    let (framework, now) = (FOOTBALL_STATISTICS.to_framework(), rpc.get_latest_header().await.unwrap().timestamp);
    let terms = Terms {
        question: "Is Pedri better than Raphinha?".to_owned(),
        outcomes: vec!["No".to_owned(), "Yes".to_owned()],
        framework_id: framework.id(),
        source_allowlist: vec!["https://stats.example".to_owned()],
        dossier_path_prefix: "dossier://".to_owned(),
        dossier_subjects: vec!["Pedri".to_owned(), "Raphinha".to_owned()],
        resolution_time: now as u32 + 86_400,
        dispute_window: 7_200,
        model: MODEL.to_owned(),
        cli_type: 6,
        max_turns: 50,
        max_tokens: 8_192,
        schedule: Some(Schedule::with_defaults(now, now as u32 + 86_400)),
        ..Terms::default()
    };
    devnet.emulator.skip_to(now + 60).await.unwrap();
    let create = Market::createCall { terms: (&terms).into(), oddsBps: vec![5_000; 2], amount: U256::from(100 * COIN) };
    let markets = MarketClient::new(rpc.clone(), contracts.lens, Protocol::CURRENT);
    let snapshot = markets.get_snapshot().await.unwrap();
    fixture.send_and_run_jobs(claimant, contracts.market, &create, 110 * COIN + snapshot.bounty).await;
    devnet.emulator.skip_to(u64::from(terms.resolution_time) + 86_400).await.unwrap();
    for _ in 0..2 {
        fixture.inject_fault(Capability::Agent, InjectedFault::Text(FALSE_DOSSIER.into())).await;
    }
    let start = Resolver::startInvestigationCall { marketId: ONE };
    fixture.send_and_run_jobs(claimant, contracts.resolver, &start, snapshot.investigation_fee).await;

    // A page-long argument challenges the invented entry, while another wallet floods the verdict's side.
    let filing = Pleading {
        statement: "The entry is not on its page. ".repeat(130),
        challenged_entries: vec![0],
        ..build_pleading(&["Index 88/100"])
    };
    let (bond, builder) =
        (fixture.court.get_market_disputes(1, None).await.unwrap().bond, CallBuilder::new(&devnet.deployment));
    let fee = fixture.get_fee(true, Role::Claimant, &filing).await;
    claimant.execute_call(&builder.dispute_verdict(1, 1, &filing, bond, fee)).await.unwrap();
    let weak = Pleading {
        statement: "The verdict is right. ".repeat(180),
        ..build_pleading(&["Every figure and opinion", "not on the page"])
    };
    for _ in 0..3 {
        let fee = fixture.get_fee(true, Role::Respondent, &weak).await;
        fixture.respondent.execute_call(&builder.join_case(1, 0, &weak, bond, fee)).await.unwrap();
    }
    devnet.emulator.skip_to(0).await.unwrap();
    assert_eq!(fixture.read_case().await.list_actions(None, 0), [CaseAction::Join]);
    fixture.expire_case().await;

    let page = markets.get_market(1, None).await.unwrap();
    let (case, entries) = fixture.court.get_case_with_log(1).await.unwrap();
    assert_eq!((case.stage, case.details.unwrap().struck_entries), (CaseStage::Closed, 1));
    assert_eq!((page.market.resolution.outcome, page.market.get_latest_ruling()), (0, Some(1)));
    let rules = get_rules(Protocol::CURRENT);
    let (dossier, judgment) = find_disputed_verdict(&replay_rounds(rules, &terms, &page.journal), &case).unwrap();
    let verdict = DisputedVerdict { terms: &terms, judge: framework.judge(), dossier: &dossier, judgment: &judgment };
    let replay = CaseReplay::from_log(rules, &case, &entries, Some(verdict), &Budgets::RITUAL).unwrap();
    assert_eq!(replay.comparisons.iter().find(|comparison| !comparison.is_match()), None);
    assert!(replay.runs.iter().any(|run| run.task_kind == TaskKind::Extraction));
    assert_eq!(replay.submissions[1].exhibits[1].finding, Some(CheckResult::Absent));
    assert_eq!(replay.submissions[0].payout, Some(bond + 3 * bond / 2));
    assert_eq!(fixture.court.get_summary(Some(claimant.address())).await.unwrap().owed, bond + 3 * bond / 2);
    assert!(!is_replay_valid(&case, &entries, Some(DisputedVerdict { judge: "Rule for the claimant.", ..verdict })));
    assert_eq!(MarketDisputeState::derive_ordered_outcome(&fixture.court.list_market_cases(1).await.unwrap()), Some(1));
    fixture.assert_stored(contracts.hearings, case.to_storage_slots()).await;

    let dispute_state = fixture.court.get_market_disputes(1, None).await.unwrap().state;
    devnet.emulator.skip_to(dispute_state.get_vote_window().unwrap().0).await.unwrap();
    let call = Court::callVoteCall { marketId: ONE, message: "Nobody can tell.".to_owned() };
    fixture.send_and_run_jobs(claimant, contracts.court, &call, dispute_state.get_vote_bond()).await;
    let (voter, key) = (DEMO[0], secret::hash_signature(&[7; 65]));
    let commit = Vote::commitCall { marketId: ONE, commitment: secret::compute_commitment(1, voter, 255, key) };
    let commit = json!([Transaction::call(contracts.vote, &commit).with_sender(voter)]);
    claimant.wait(rpc.send_request("eth_sendTransaction", commit).await.unwrap()).await.unwrap();

    let committed = fixture.court.get_market_disputes(1, Some(voter)).await.unwrap();
    let poll = committed.poll.unwrap();
    let outcome = secret::recover_outcome(&poll, 1, voter, key, committed.ballot.commitment.unwrap()).unwrap();
    devnet.emulator.skip_to(u64::from(poll.commit_by) + 1).await.unwrap();
    fixture
        .send_and_run_jobs(
            claimant,
            contracts.vote,
            &Vote::revealCall { marketId: ONE, voter, outcome, secret: key },
            0,
        )
        .await;
    devnet.emulator.skip_to(u64::from(poll.reveal_by) + 1).await.unwrap();
    fixture.send_and_run_jobs(claimant, contracts.court, &Court::closeVoteCall { marketId: ONE }, 0).await;

    let ended = fixture.court.list_polls(None, 0).await.unwrap().items.remove(0);
    let poll = ended.poll.unwrap();
    assert_eq!((poll.get_carried_outcome(), ended.state.get_changed_outcome()), (Some(255), Some(255)));
    assert_eq!(markets.get_market(1, None).await.unwrap().market.get_latest_ruling(), Some(255));
    assert_eq!(fixture.court.list_messages(1, 0).await.unwrap()[0].text, call.message);
    fixture.assert_stored(contracts.court, ended.state.to_storage_slots(1)).await;
    fixture.assert_stored(contracts.vote, poll.to_storage_slots(1)).await;
    assert_eq!(poll.moments.map(|source| (source.seed, source.closed_at)), Some((case.log_head_hash, case.deadline)));
    assert_eq!(Auditor::new(&devnet.deployment).audit_market(1).await.unwrap().report.grade, Grade::Verified);
}
