//! `construe dispute`, against the demo's verdicts.

use std::path::Path;

use construe_client::contracts::court::CourtClient;
use construe_client::rpc::Rpc;
use construe_devnet::{Devnet, DevnetOptions};
use serde_json::{Value, json};

use crate::market::run_on_devnet;
use crate::run::CommandOutput;

/// The demo market whose verdict, No, cites the invented entry e1 and the true entry e2.
pub const INVENTED_MARKET_ID: u64 = 19;
const APPEALABLE_MARKET_ID: u64 = 15;
const EARLY_MARKET_ID: u64 = 17;
const MAX_OPERATE_ROUNDS: usize = 5;
const PAGE_URL: &str = "https://stats.example/cities/libraries";
const PASSAGE: &str = "Oodi: 2.9 million visits a year";

pub fn run_dispute(devnet: &Devnet, directory: &Path, market_id: u64, file: &str, flags: &[&str]) -> CommandOutput {
    let path = directory.join("case.json");
    std::fs::write(&path, file).unwrap();
    run_on_devnet(devnet, &[&["dispute", &market_id.to_string(), path.to_str().unwrap()], flags].concat())
}

pub fn create_court_client(devnet: &Devnet) -> CourtClient {
    CourtClient::new(Rpc::new([&devnet.rpc]), devnet.deployment.contracts.court_lens, devnet.deployment.protocol)
}

/// A valid file, with `key` set to `value`.
fn build_file(key: &str, value: Value) -> String {
    let mut file = json!({
        "result": "Yes",
        "statement": "The entry is invented.\n\nThe page puts Oodi first.",
        "exhibits": [{ "url": PAGE_URL, "passage": PASSAGE }],
        "challengedEntries": ["e1"],
    });
    file[key] = value;
    file.to_string()
}

#[tokio::test(flavor = "multi_thread")]
async fn it_refuses_bad_files_and_opens_joins_and_appeals_with_good_ones() {
    let devnet = Devnet::start(DevnetOptions { demo_markets: true, ..DevnetOptions::default() }).await.unwrap();
    let (directory, court) = (tempfile::tempdir().unwrap(), create_court_client(&devnet));
    let run = |market_id, file: &str, flags: &[&str]| run_dispute(&devnet, directory.path(), market_id, file, flags);
    let run_json = |market_id, file: &str, flags: &[&str]| -> Value {
        serde_json::from_str(&run(market_id, file, &[flags, &["--json"]].concat()).expect_success()).unwrap()
    };
    let build_exhibits = |url: &str, passage: &str| json!([{ "url": url, "passage": passage }]);
    for (key, value, cause) in [
        ("result", json!("Maybe"), r#"accepts ["No", "Yes", "Unresolvable", "Invalid market"]"#),
        ("result", json!("Too early"), "accepts"),
        ("result", json!(1), "result must be a label"),
        ("result", json!("No"), "is the verdict itself"),
        ("statement", json!(" "), "The statement is empty"),
        ("statement", json!("x".repeat(4_001)), "4001 bytes"),
        ("exhibit", json!([]), "unknown field `exhibit`"),
        ("exhibits", json!([{ "url": PAGE_URL }]), "missing field `passage`"),
        ("exhibits", build_exhibits("https://other.example/a", PASSAGE), "not from one of this market's sources"),
        ("exhibits", build_exhibits(PAGE_URL, "Oodi is the best library there is"), "exhibit 1 is not on"),
        ("challengedEntries", json!([1]), "a list of entry ids"),
        ("challengedEntries", json!(["e9"]), r#"can be challenged are ["e1", "e2"]"#),
        ("challengedEntries", json!(["e2"]), "the challenged entry e2 is on"),
    ] {
        run(INVENTED_MARKET_ID, &build_file(key, value), &[]).assert_fails_with(cause);
    }
    let clean_file = build_file("result", json!("Yes"));
    run(1, &clean_file, &[]).assert_fails_with("market 1 has no verdict");
    run(3, &clean_file, &[]).assert_fails_with("the dispute window of market 3 closed");

    let preview = run_json(INVENTED_MARKET_ID, &clean_file, &["--dry-run"]);
    let typed_file = json!({
        "outcome": " yes ",
        "statement": ["The entry is invented.\r\n", "The page puts Oodi first."],
        "exhibits": build_exhibits("Stats.example/cities/libraries?utm_source=mail#end", " Oodi: 2.9 million\r\nvisits a year"),
        "challengedEntries": "E1, e1",
    });
    let typed_file = format!("\u{feff}{typed_file:#}").replace('\n', "\r\n");
    assert_eq!(run_json(INVENTED_MARKET_ID, &typed_file, &["--dry-run"]), preview);
    assert_eq!(court.list_market_cases(INVENTED_MARKET_ID).await.unwrap(), []);

    let opened = run_json(INVENTED_MARKET_ID, &typed_file, &[]);
    let joined = run_json(INVENTED_MARKET_ID, r#"{"result": "No", "statement": "It stands."}"#, &[]);
    devnet.emulator.run_until_idle().await.unwrap();
    let [case] = &court.list_market_cases(INVENTED_MARKET_ID).await.unwrap()[..] else { panic!("expected one case") };
    assert_eq!([&opened["action"], &joined["action"]], ["open", "join"]);
    assert_eq!([&opened["caseId"], &joined["caseId"]], [&json!(case.id.to_string()); 2]);
    assert_eq!([&opened["bond"], &preview["bond"]], [&json!(devnet.deployment.collateral.format_exact(case.stake)); 2]);
    assert_eq!(case.details.map(|details| (details.submission_count, details.struck_entries)), Some((2, 0b1)));

    let appeal_file = r#"{"result": "Yes", "statement": "The panel overlooked his dribbles."}"#;
    run(APPEALABLE_MARKET_ID, appeal_file, &[]).assert_fails_with("pass --appeal");
    assert!(run(APPEALABLE_MARKET_ID, appeal_file, &["--appeal"]).expect_success().starts_with("appealed case 1 "));
    assert!(!court.get_case(1).await.unwrap().appellant.is_zero());

    let early = run_json(EARLY_MARKET_ID, r#"{"result": "too early", "statement": "It may yet close again."}"#, &[]);
    assert_eq!((&early["result"], &early["action"]), (&json!("Too early"), &json!("open")));
}

#[tokio::test(flavor = "multi_thread")]
async fn operate_moves_a_filed_case_on_to_its_ruling() {
    let devnet = Devnet::start(DevnetOptions { demo_markets: true, ..DevnetOptions::default() }).await.unwrap();
    let (directory, court) = (tempfile::tempdir().unwrap(), create_court_client(&devnet));
    run_dispute(&devnet, directory.path(), INVENTED_MARKET_ID, &build_file("result", json!("Yes")), &[])
        .expect_success();
    let case = court.list_market_cases(INVENTED_MARKET_ID).await.unwrap().remove(0);
    devnet.emulator.skip_to(case.get_next_deadline().unwrap()).await.unwrap();
    let market_id = INVENTED_MARKET_ID.to_string();
    // A job's callback can leave work for the next round.
    for _ in 0..MAX_OPERATE_ROUNDS {
        run_on_devnet(&devnet, &["operate", "--once", "--budget", "10", "--market", &market_id]).expect_success();
        devnet.emulator.run_until_idle().await.unwrap();
    }
    assert_eq!(court.get_case(case.id).await.unwrap().get_changed_result(), Some(1));
}
