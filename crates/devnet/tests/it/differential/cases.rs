//! Whole market cases with generated texts and erratic executors. The audit replays each in Rust, and compares every
//! prompt, finding, tally and payout with what the contracts recorded.

use std::collections::BTreeSet;

use alloy_primitives::{Address, B256, U64, U256};
use alloy_sol_types::SolCall;
use construe_client::audit::Auditor;
use construe_client::contracts::court::CourtClient;
use construe_client::contracts::markets::MarketClient;
use construe_client::contracts::transactions::CallBuilder;
use construe_client::gas::MAX_TRANSACTION_GAS;
use construe_client::native::signer::Signer;
use construe_client::rpc::{Rpc, Transaction};
use construe_devnet::ritual::{Emulator, MODEL};
use construe_devnet::{Devnet, DevnetOptions, OperatorOptions, accounts};
use construe_protocol::abi::{Court, Hearings, Market, OperatorOracle, Resolver};
use construe_protocol::audit::{Grade, TrustAssessment, audit_bundle};
use construe_protocol::bundle::CaseFile;
use construe_protocol::court::{
    APPEAL_BOND_COUNT, CaseReplay, CaseStage, DisputedVerdict, Exhibit, INVALID_MARKET, Pleading, Role,
    find_disputed_verdict, get_void_result,
};
use construe_protocol::deployment::{Backend, Deployment};
use construe_protocol::framework::shipped::FOOTBALL_STATISTICS;
use construe_protocol::judging::prompt::sections::extract_section;
use construe_protocol::terms::{Schedule, Terms};
use futures::future::join_all;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use super::inputs::{self, pick};

const COIN: u128 = 10_u128.pow(18);
const DAY: u32 = 86_400;
/// `JobState.Running`.
const RUNNING: u8 = 2;
const QUOTE: &str = "Pedri created 71 chances";

struct CaseRunner {
    rpc: Rpc,
    deployment: Deployment,
    party: Signer,
    executors: Vec<Signer>,
    answered_job_count: u64,
    /// What follows the passage in most readings of a page.
    page_text: String,
    /// If set, the court's seats give only this many more answers, and no other job is erratic.
    seat_answer_limit: Option<usize>,
    rng: StdRng,
}

impl CaseRunner {
    async fn start(executor_count: usize) -> (Devnet<Option<Emulator>>, Self) {
        let operator = OperatorOptions { executor_count, ..OperatorOptions::default() };
        let options = DevnetOptions { operator, ..DevnetOptions::default() };
        let devnet = Devnet::start_on(Backend::Operator, options).await.unwrap();
        let (rpc, deployment) = (Rpc::new([&devnet.anvil]), devnet.deployment.clone());
        let connect = async |key| Signer::connect(rpc.clone(), key, deployment.chain_id).await.unwrap();
        let executors = join_all(accounts::list_executor_keys(executor_count).into_iter().map(&connect)).await;
        let party = connect(accounts::get_deployer_key()).await;
        let runner = Self {
            rpc,
            deployment,
            party,
            executors,
            answered_job_count: 0,
            page_text: String::new(),
            seat_answer_limit: None,
            rng: StdRng::seed_from_u64(1),
        };
        (devnet, runner)
    }

    fn create_court_client(&self) -> CourtClient {
        CourtClient::new(self.rpc.clone(), self.deployment.contracts.court_lens, self.deployment.protocol)
    }

    async fn send(&self, to: Address, call: &impl SolCall, value: u128) {
        self.party.send(Transaction::call(to, call).with_value(U256::from(value))).await.unwrap();
    }

    async fn skip_to(&self, time: u32) {
        let now = self.rpc.get_latest_header().await.unwrap().timestamp;
        let _: serde_json::Value =
            self.rpc.send_request("evm_mine", json!([u64::from(time).max(now + 1)])).await.unwrap();
    }

    /// Words, escapes and scripts without spaces, with sentence ends at random distances.
    fn generate_prose(&mut self, max_bytes: usize) -> String {
        let rng = &mut self.rng;
        let sentences = (0..rng.random_range(1..40))
            .map(|_| inputs::generate_text(rng, 60, 0.0) + pick(rng, &[". ", "? ", " ", "語"]));
        let text = construe_protocol::judging::escape::truncate_text(&sentences.collect::<String>(), max_bytes - 4);
        format!("Say {}", text.replace("LLM_", ""))
    }

    fn generate_pleading(&mut self, result: u8) -> Pleading {
        let host = if result == INVALID_MARKET { "elsewhere.example" } else { "stats.example" };
        let exhibit = Exhibit { url: format!("https://{host}/page"), passage: QUOTE.to_owned() };
        let challenged_entries = (0..3).filter(|_| self.rng.random_bool(0.3)).collect();
        Pleading {
            statement: self.generate_prose(4_000),
            exhibits: vec![exhibit; self.rng.random_range(0..=3)],
            challenged_entries,
        }
    }

    /// `None` fails the job. `favorite` is the number that most seats name.
    fn generate_answer(&mut self, prompt: &str, favorite: u8) -> Option<String> {
        if prompt.contains("<citation_prefix>") || prompt.contains("<schema>") {
            let entries = (1..=3).map(|number| json!({ "id": format!("e{number}"), "subject": "Pedri", "tier": 1, "text": format!("{QUOTE} in match <{number}>."), "source": "https://stats.example/page", "date": "2026-11-03" }));
            let citations = ["dossier://e1", "dossier://e2", "dossier://e3"];
            let verdict = json!({ "outcome": 1, "confidence_bps": 9_500, "driving_tier": 1, "subject_ref": "Pedri", "citations": citations, "rationale": "He \"leads\".", "quote": QUOTE });
            return Some(
                if prompt.starts_with('[') { verdict } else { json!({ "entries": entries.collect::<Vec<_>>() }) }
                    .to_string(),
            );
        }
        if let Some(limit) = self.seat_answer_limit
            && prompt.starts_with('[')
        {
            self.seat_answer_limit = Some(limit.checked_sub(1)?);
            return Some(json!({ "outcome": favorite, "quote": QUOTE }).to_string());
        }
        let fault = if self.seat_answer_limit.is_some() { 12 } else { self.rng.random_range(0..12) };
        let answer = match (fault, extract_section(prompt, "passage")) {
            (0, _) => return None,
            (1, _) => json!("No object."),
            (2, Ok(_)) => json!({ "status": "UNREADABLE" }),
            (3 | 4, Ok(_)) => json!({ "status": "ABSENT" }),
            (5, Ok(passage)) => json!({ "status": "FOUND", "excerpt": passage }),
            (_, Ok(passage)) => {
                json!({ "status": "FOUND", "excerpt": format!("{passage} {}", self.page_text) })
            }
            _ if prompt.contains("<passages>") => {
                json!({ "passages": (0..6).map(|_| self.rng.random_range(1..30)).collect::<Vec<_>>() })
            }
            (2, _) => json!({ "outcome": self.rng.random_range(0..4), "quote": "Not in the record" }),
            _ => json!({ "outcome": favorite, "quote": QUOTE }),
        };
        Some(answer.to_string())
    }

    /// Ends every job, including those that the answers lead to.
    async fn run_jobs(&mut self, favorite: u8) {
        let oracle = self.deployment.contracts.oracle;
        while self.answered_job_count < self.rpc.call(oracle, &OperatorOracle::jobCountCall {}).await.unwrap() {
            self.answered_job_count += 1;
            let job_id = self.answered_job_count;
            let job = self.rpc.call(oracle, &OperatorOracle::jobCall { jobId: job_id }).await.unwrap();
            assert_eq!(job.state, RUNNING);
            let prompt = self.rpc.call(job.client, &Hearings::requestOfCall { jobId: job_id }).await.unwrap().prompt;
            let transaction = match self.generate_answer(&prompt, favorite) {
                Some(text) => Transaction::call(
                    oracle,
                    &OperatorOracle::answerCall {
                        jobId: job_id,
                        text: text.into_bytes().into(),
                        model: MODEL.to_owned(),
                        report: B256::ZERO,
                    },
                ),
                None => {
                    Transaction::call(oracle, &OperatorOracle::failCall { jobId: job_id, reason: "an outage".into() })
                }
            };
            let executor = self.executors.iter().find(|executor| executor.address() == job.executor).unwrap();
            // An estimate leaves the callback no gas, because the oracle catches that call's failure.
            let transaction = Transaction { gas: Some(U64::from(MAX_TRANSACTION_GAS)), ..transaction };
            executor.send(transaction).await.unwrap();
        }
    }

    async fn create_verdict(&mut self, market_id: u64, is_early: bool) {
        let (contracts, now) = (self.deployment.contracts, self.rpc.get_latest_header().await.unwrap().timestamp);
        let resolution_time = now as u32 + 200 * DAY;
        let terms = Terms {
            question: "Is Pedri \"better\" than <Raphinha>?".to_owned(),
            criteria: self.generate_prose(4_000),
            outcomes: vec!["No".to_owned(), "Yes".to_owned()],
            framework_id: FOOTBALL_STATISTICS.to_framework().id(),
            source_allowlist: vec!["https://stats.example".to_owned(), "https://news.example/sport".to_owned()],
            dossier_path_prefix: "dossier://".to_owned(),
            dossier_subjects: vec!["Pedri".to_owned()],
            resolution_time,
            dispute_window: DAY,
            model: MODEL.to_owned(),
            cli_type: 6,
            max_turns: 50,
            max_tokens: 8_192,
            schedule: Some(Schedule { early_resolution: is_early, ..Schedule::with_defaults(now, resolution_time) }),
            ..Terms::default()
        };
        let snapshot =
            MarketClient::new(self.rpc.clone(), contracts.lens, self.deployment.protocol).get_snapshot().await.unwrap();
        let create =
            Market::createCall { terms: (&terms).into(), oddsBps: vec![5_000; 2], amount: U256::from(100 * COIN) };
        self.send(contracts.market, &create, 110 * COIN + snapshot.bounty).await;
        let (id, fee) = (U256::from(market_id), snapshot.investigation_fee);
        if is_early {
            self.send(
                contracts.resolver,
                &Resolver::startEarlyRoundCall { marketId: id },
                fee + snapshot.min_liquidity,
            )
            .await;
        } else {
            self.skip_to(resolution_time + DAY).await;
            self.send(contracts.resolver, &Resolver::startInvestigationCall { marketId: id }, fee).await;
        }
        self.run_jobs(1).await;
    }

    /// Runs a case to its close. The panel of three mostly names `favorites[0]`, and the panel of five `favorites[1]`.
    async fn run_case(&mut self, id: u64, is_early: bool, favorites: [u8; 2]) {
        let court = self.create_court_client();
        let (builder, fees) = (CallBuilder::new(&self.deployment), court.get_summary(None).await.unwrap().fees);
        let bond = court.get_market_disputes(id, None).await.unwrap().bond;
        for (index, result) in [0, 1, INVALID_MARKET, 0, get_void_result(is_early), 1, 0].into_iter().enumerate() {
            self.page_text = self.generate_prose(5_000);
            let pleading = self.generate_pleading(result);
            let call = match index {
                0 => builder.dispute_verdict(
                    id,
                    result,
                    &pleading,
                    bond,
                    fees.compute_pleading_fee(true, Role::Claimant, &pleading),
                ),
                _ => builder.join_case(
                    id,
                    result,
                    &pleading,
                    bond,
                    fees.compute_pleading_fee(true, Role::Respondent, &pleading),
                ),
            };
            self.party.execute_call(&call).await.unwrap();
            self.run_jobs(0).await;
        }
        for _ in 0..200 {
            let case = court.get_case(id).await.unwrap();
            let now = self.rpc.get_latest_header().await.unwrap().timestamp as u32;
            let call = match (case.stage, court.get_retry(&case, Some(self.party.address())).await.unwrap()) {
                (CaseStage::Closed, _) => return,
                (_, Some(retry)) => builder.retry_case(id, retry),
                (CaseStage::AwaitingAppeal, _) if case.appellant.is_zero() => {
                    let pleading = self.generate_pleading(0);
                    let fee = fees.compute_pleading_fee(true, Role::Appellant, &pleading);
                    builder.appeal_market_case(id, 0, &pleading, bond * u128::from(APPEAL_BOND_COUNT), fee)
                }
                (stage, _) => {
                    let is_waiting = matches!(stage, CaseStage::AwaitingAnswer | CaseStage::AwaitingAppeal);
                    self.skip_to(if is_waiting { case.deadline + 1 } else { now + 600 }).await;
                    builder.advance_case(id)
                }
            };
            self.party.execute_call(&call).await.unwrap();
            self.run_jobs(favorites[usize::from(!case.appellant.is_zero())]).await;
        }
        panic!("case {id} does not close");
    }
}

#[tokio::test]
async fn the_audit_replays_generated_market_cases() {
    let (devnet, mut runner) = CaseRunner::start(3).await;
    let mut results = BTreeSet::new();
    for (id, (is_early, favorites)) in (1..).zip([(false, [1, 3]), (true, [2, 2])]) {
        runner.create_verdict(id, is_early).await;
        runner.run_case(id, is_early, favorites).await;
        let audited = Auditor::new(&devnet.deployment).audit_market(id).await.unwrap();
        let mut comparisons = audited.report.checks.iter().flat_map(|check| &check.comparisons);
        assert_eq!(comparisons.find(|comparison| !comparison.is_match()), None, "market {id}");
        assert_eq!(audited.report.grade, Grade::Verified, "market {id}: {}", audited.report.format_summary());
        let CaseFile { case, log } = &audited.bundle.disputes.as_ref().unwrap().cases[0];
        results.insert(case.get_changed_result());

        let bundle = &audited.bundle;
        let (dossier, judgment) = find_disputed_verdict(&bundle.replay_rounds(), case).unwrap();
        let (terms, framework) = (bundle.terms.as_ref().unwrap(), FOOTBALL_STATISTICS.to_framework());
        let verdict = DisputedVerdict { terms, judge: framework.judge(), dossier: &dossier, judgment: &judgment };
        let replay =
            CaseReplay::from_log(bundle.rules, case, log, Some(verdict), &Backend::Operator.budgets()).unwrap();
        let weights = replay.submissions.iter().map(|submission| submission.reward_weight);
        let call = Court::listRewardSharesCall { marketId: U256::from(id), index: U256::ZERO };
        let shares = runner.rpc.call(runner.deployment.contracts.court, &call).await.unwrap();
        let mut expected: Vec<_> = weights.filter(|weight| *weight > 0).collect();
        let mut actual: Vec<_> = shares.iter().map(|share| share.weight).collect();
        expected.sort_unstable();
        actual.sort_unstable();
        assert_eq!(actual, expected, "the reward's shares in market {id}");
    }
    assert_eq!(results, [Some(INVALID_MARKET), Some(get_void_result(true))].into());
}

#[tokio::test]
async fn the_audit_follows_a_stage_that_a_late_answer_extended() {
    let (devnet, mut runner) = CaseRunner::start(1).await;
    runner.create_verdict(1, false).await;
    let (court, builder) = (runner.create_court_client(), CallBuilder::new(&devnet.deployment));
    let pleading = Pleading { statement: "The figure is wrong.".to_owned(), ..Pleading::default() };
    let fee = court.get_summary(None).await.unwrap().fees.compute_pleading_fee(true, Role::Claimant, &pleading);
    let bond = court.get_market_disputes(1, None).await.unwrap().bond;
    runner.party.execute_call(&builder.dispute_verdict(1, 0, &pleading, bond, fee)).await.unwrap();
    runner.seat_answer_limit = Some(0);
    runner.run_jobs(1).await;
    runner.skip_to(court.get_case(1).await.unwrap().deadline + 1).await;
    runner.party.execute_call(&builder.advance_case(1)).await.unwrap();
    runner.run_jobs(1).await;

    let stalled = court.get_case(1).await.unwrap();
    assert_eq!(stalled.stage, CaseStage::Hearing);
    runner.skip_to(stalled.deadline - DAY).await;
    runner.party.execute_call(&builder.advance_case(1)).await.unwrap();
    runner.seat_answer_limit = Some(1);
    runner.run_jobs(1).await;
    let extended_deadline = court.get_case(1).await.unwrap().deadline;
    assert!(extended_deadline > stalled.deadline + DAY);
    runner.skip_to(extended_deadline + 1).await;
    runner.party.execute_call(&builder.advance_case(1)).await.unwrap();

    let mut audited = Auditor::new(&devnet.deployment).audit_market(1).await.unwrap();
    assert_eq!(audited.report.grade, Grade::Verified, "{}", audited.report.format_summary());
    let CaseFile { case, log } = &mut audited.bundle.disputes.as_mut().unwrap().cases[0];
    assert_eq!(case.stage, CaseStage::Closed);
    log.last_mut().unwrap().entry.time = stalled.deadline + DAY;
    let report = audit_bundle(&audited.bundle, &TrustAssessment::for_file(), None);
    let mut comparisons = report.checks.iter().flat_map(|check| &check.comparisons);
    assert!(comparisons.any(|it| !it.is_match() && it.subject.contains("reached its deadline")));
}
