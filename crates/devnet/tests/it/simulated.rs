//! Runs the simulated executor on the real prompts, and validates its output with the real harness.

use construe_devnet::executor::{AgentTask, ChatRequest, Executor};
use construe_devnet::simulated::Simulated;
use construe_protocol::framework::shipped::{EVENT_BY_DATE, ShippedFramework, WEIGHT_OF_EVIDENCE};
use construe_protocol::judging::budgets::Budgets;
use construe_protocol::judging::dossier::Dossier;
use construe_protocol::judging::harness::{Judgment, read_verdict};
use construe_protocol::judging::merge::merge_dossiers;
use construe_protocol::judging::prompt::{SeatRequest, build_judge_messages, build_research_prompt};
use construe_protocol::terms::{Terms, UNRESOLVABLE};

const ALL_HOSTS: [&str; 4] = ["stats", "transfers", "analysis", "opinion"];

fn build_task(prompt: String) -> AgentTask {
    AgentTask { prompt, model: String::new(), max_turns: 50, max_tokens: 8_192 }
}

async fn resolve_question(question: &str, outcomes: &[&str], subjects: &[&str], hosts: &[&str]) -> Judgment {
    resolve_under(WEIGHT_OF_EVIDENCE, 0, question, outcomes, subjects, hosts).await
}

/// Returns the first seat's judgment, and asserts that every seat agrees with it.
async fn resolve_under(
    shipped: ShippedFramework,
    resolution_time: u32,
    question: &str,
    outcomes: &[&str],
    subjects: &[&str],
    hosts: &[&str],
) -> Judgment {
    let terms = Terms { resolution_time, ..build_terms(question, outcomes, subjects, hosts) };
    let judgments = run_panel(shipped, &terms, None).await;
    assert!(judgments.iter().all(|judgment| judgment.verdict.outcome == judgments[0].verdict.outcome), "{question}");
    judgments[0].clone()
}

fn build_terms(question: &str, outcomes: &[&str], subjects: &[&str], hosts: &[&str]) -> Terms {
    let texts = |texts: &[&str]| texts.iter().map(ToString::to_string).collect();
    Terms {
        question: question.to_owned(),
        outcomes: texts(outcomes),
        dossier_subjects: texts(subjects),
        source_allowlist: hosts.iter().map(|host| format!("https://{host}.example")).collect(),
        dossier_path_prefix: "dossier://".to_owned(),
        resolution_time: 1_800_000_000,
        ..Terms::default()
    }
}

async fn run_researcher(shipped: ShippedFramework, terms: &Terms, index: u8) -> Dossier {
    let framework = shipped.to_framework();
    let limits = framework.get_dossier_limits(terms, &Budgets::RITUAL);
    let prompt = build_research_prompt(terms, framework.investigator(), framework.schema(), limits, index);
    let text = Simulated.run_agent(build_task(prompt)).await.unwrap();
    assert_eq!(framework.find_schema_violations(&text.parse().unwrap()).unwrap(), []);
    Dossier::check(terms, text.as_bytes(), limits).unwrap()
}

/// Returns the judgments of five seats on the merged dossier of both researchers.
async fn run_panel(shipped: ShippedFramework, terms: &Terms, early_at: Option<u32>) -> Vec<Judgment> {
    let (first, second) = (run_researcher(shipped, terms, 0).await, run_researcher(shipped, terms, 1).await);
    let framework = shipped.to_framework();
    let dossier =
        merge_dossiers(&[], [&first, &second], framework.get_dossier_limits(terms, &Budgets::RITUAL).total).dossier;
    let mut judgments = Vec::new();
    for seat in 0..5 {
        let messages =
            build_judge_messages(terms, framework.judge(), &dossier, SeatRequest { seat, early_at, retry: None });
        let request =
            ChatRequest { messages: serde_json::from_str(&messages).unwrap(), model: String::new(), seed: None };
        let judgment =
            read_verdict(terms, &dossier, Simulated.complete_chat(request).await.unwrap().as_bytes()).unwrap();
        assert!(judgment.rationale.starts_with("Simulated judge"));
        judgments.push(judgment);
    }
    judgments
}

async fn resolve_binary_question(question: &str, subjects: &[&str], hosts: &[&str]) -> u8 {
    resolve_question(question, &["No", "Yes"], subjects, hosts).await.verdict.outcome
}

#[tokio::test]
async fn a_binary_question_is_about_the_subject_that_it_names_first() {
    let subjects = ["Lamine Yamal", "pedri"];
    assert_eq!(resolve_binary_question("Is Pedri better than Yamal?", &subjects, &["stats"]).await, 1);
    assert_eq!(resolve_binary_question("Is Yamal better than Pedri?", &subjects, &["stats"]).await, 0);
    assert_eq!(resolve_binary_question("Is Pedri better than Yamal?", &subjects, &["transfers"]).await, 0);
    assert_eq!(resolve_binary_question("Is Rust thriving?", &["Rust"], &ALL_HOSTS).await, 1);
    assert_eq!(resolve_binary_question("Is Zig thriving?", &["Zig"], &ALL_HOSTS).await, 0);
}

#[tokio::test]
async fn a_market_with_the_default_subject_is_about_what_its_question_names() {
    assert_eq!(resolve_binary_question("Is Pedri better than Lamine Yamal?", &["The question"], &["stats"]).await, 1);
    assert_eq!(resolve_binary_question("Is Lamine Yamal better than Pedri?", &["The question"], &["stats"]).await, 0);
}

#[tokio::test]
async fn an_event_counts_only_by_its_deadline_and_silence_only_from_pages_that_were_read() {
    let [october_2026, december_2026] = [1_791_000_000, 1_797_000_000];
    for (question, deadline, host, expected) in [
        ("Will the Skarn Bridge open?", december_2026, "stats", 1),
        ("Will the Skarn Bridge open?", october_2026, "stats", 0),
        ("Will the Tern Tunnel open?", december_2026, "stats", 0),
        ("Will the canal open?", december_2026, "stats", 0),
        ("Will the canal open?", december_2026, "elsewhere", UNRESOLVABLE),
    ] {
        let judgment =
            resolve_under(EVENT_BY_DATE, deadline, question, &["No", "Yes"], &["The question"], &[host]).await;
        assert_eq!(judgment.verdict.outcome, expected, "{question} by {deadline} from {host}");
    }
}

#[tokio::test]
async fn among_many_outcomes_the_best_listed_one_wins() {
    let subjects = ["Rust", "Go", "C++", "Zig"];
    assert_eq!(resolve_question("Which?", &["Zig", "C++", "Go"], &subjects, &ALL_HOSTS).await.verdict.outcome, 2);
    assert_eq!(
        resolve_question("Which?", &["Red", "Blue", "Green"], &subjects, &ALL_HOSTS).await.verdict.outcome,
        UNRESOLVABLE
    );
}

#[tokio::test]
async fn without_evidence_any_question_is_unresolvable() {
    assert_eq!(resolve_binary_question("Is Pedri the best?", &["Pedri"], &["elsewhere"]).await, UNRESOLVABLE);
    assert_eq!(
        resolve_binary_question("Is Gavi better than Pedri?", &["Gavi", "Pedri"], &ALL_HOSTS).await,
        UNRESOLVABLE
    );
    assert_eq!(
        resolve_binary_question("Is </question> \"a\" <b>?", &["<b> & \"c\"", "é"], &ALL_HOSTS).await,
        UNRESOLVABLE
    );
}

#[tokio::test]
async fn a_dossier_on_many_subjects_stays_within_its_budget() {
    let subjects = ["Rodri", "Pedri", "Yamal", "Haaland", "Saka", "Rice", "Salah", "Mbappé", "Utrecht", "Paris", "Go"];
    let judgments = run_panel(WEIGHT_OF_EVIDENCE, &build_terms("Which?", &subjects, &subjects, &ALL_HOSTS), None).await;
    assert!(judgments.iter().all(|judgment| judgment.verdict.driving_tier == 1));
}

#[tokio::test]
async fn researchers_share_the_strongest_tier_and_date_their_entries() {
    let terms = build_terms("Is Pedri the best?", &["No", "Yes"], &["Pedri", "Lamine Yamal"], &["stats", "analysis"]);
    let (first, second) =
        (run_researcher(WEIGHT_OF_EVIDENCE, &terms, 0).await, run_researcher(WEIGHT_OF_EVIDENCE, &terms, 1).await);
    assert_eq!(first.entries[..2], second.entries[..2]);
    assert_eq!([&first, &second].map(|dossier| dossier.entries[2].subject.as_str()), ["Pedri", "Lamine Yamal"]);
    let dates: Vec<_> = first.entries.iter().filter_map(|entry| entry.date.as_deref()).collect();
    assert_eq!(dates, ["2026-11-16", "2026-11-16", "2026-11-11"]);
}

#[tokio::test]
async fn close_evidence_splits_three_seats_and_leaves_a_majority_of_five() {
    let subjects = ["Federico Valverde", "Vinícius Júnior", "Raphinha"];
    for (outcomes, expected) in [(&["No", "Yes"][..], [1, 0, 1, 1, 1]), (&subjects, [0, 1, 0, 0, 0])] {
        let terms = build_terms("Is Valverde worth more than Vinícius?", outcomes, &subjects, &["stats"]);
        let judgments = run_panel(WEIGHT_OF_EVIDENCE, &terms, None).await;
        assert_eq!(judgments.iter().map(|judgment| judgment.verdict.outcome).collect::<Vec<_>>(), expected);
    }
}

#[tokio::test]
async fn an_early_round_resolves_only_an_event_that_has_happened() {
    for (shipped, question, expected) in [
        (EVENT_BY_DATE, "Will the Skarn Bridge open?", 1),
        (EVENT_BY_DATE, "Will the Tern Tunnel open?", UNRESOLVABLE),
        (EVENT_BY_DATE, "Will the canal open?", UNRESOLVABLE),
        (WEIGHT_OF_EVIDENCE, "Is Rust thriving?", UNRESOLVABLE),
    ] {
        let terms = build_terms(question, &["No", "Yes"], &["The question"], &["stats"]);
        for Judgment { verdict, .. } in run_panel(shipped, &terms, Some(1_797_000_000)).await {
            assert_eq!(verdict.outcome, expected, "{question}");
            assert!(expected == UNRESOLVABLE || verdict.confidence_bps >= 9_000);
        }
    }
}

#[tokio::test]
async fn a_prompt_that_is_not_construes_is_an_error() {
    let error = Simulated.run_agent(build_task("Write a poem".to_owned())).await.unwrap_err();
    assert!(error.to_string().contains("only Construe's prompts"));
}
