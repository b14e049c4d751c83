//! Publishing a framework and opening a market under it, on a devnet.

use alloy_primitives::U256;
use construe_client::contracts::markets::MarketClient;
use construe_client::native::signer::Signer;
use construe_client::rpc::Rpc;
use construe_client::transport::now;
use construe_devnet::{Devnet, DevnetOptions, accounts};
use construe_protocol::framework::shipped;
use construe_protocol::judging::prompt::format_iso_time;
use serde_json::{Value, json};

use crate::framework::Workspace;
use crate::run::{CommandOutput, create_command, run_construe};

alloy_sol_types::sol!(function mint(address to, uint256 amount););

pub fn run_on_devnet(devnet: &Devnet, arguments: &[&str]) -> CommandOutput {
    let mut command = create_command();
    command.env("CONSTRUE_DEPLOYMENTS", format!("{}/deployments.json", devnet.rpc));
    command.env("CONSTRUE_PRIVATE_KEY", accounts::get_deployer_key().to_bytes().to_string());
    CommandOutput::capture(command.args(arguments))
}

fn run_json(devnet: &Devnet, arguments: &[&str]) -> Value {
    serde_json::from_str(&run_on_devnet(devnet, &[arguments, &["--json"]].concat()).expect_success()).unwrap()
}

pub fn build_spec(framework_id: &Value) -> Value {
    json!({
        "question": "Who is Barcelona's most valuable player?",
        "criteria": "League play only.\r\nprices     2J",
        "outcomes": ["Pedri", "Lamine Yamal", "Raphinha"],
        "frameworkId": framework_id,
        "sourceAllowlist": ["https://stats.example"],
        "dossierSubjects": ["Pedri", "Lamine Yamal", "Raphinha"],
        "resolutionTime": now().as_secs() + 86_400,
        "oddsBps": [5_000, 3_000, 2_000],
        "liquidity": "120,50",
    })
}

#[tokio::test(flavor = "multi_thread")]
async fn a_new_framework_judges_a_new_market() {
    let devnet = Devnet::start(DevnetOptions::default()).await.unwrap();
    let workspace = Workspace::new();
    let directory = workspace.path("mine");
    let id = run_json(&devnet, &["framework", "check", &directory])["id"].clone();
    let file = workspace.write_file("market.json", build_spec(&id).to_string());
    run_on_devnet(&devnet, &["market", "create", &file]).assert_fails_with("Choose a framework that is registered");

    let not_kubo = format!("{}/elsewhere", devnet.rpc);
    run_on_devnet(&devnet, &["framework", "publish", &directory, "--kubo", &not_kubo])
        .assert_fails_with("nothing was registered");
    let published = run_json(&devnet, &["framework", "publish", &directory, "--kubo", &devnet.rpc]);
    assert!(published["id"] == id && published["pinned"] == true && published["transaction"].is_string());
    assert_eq!(run_json(&devnet, &["framework", "publish", &directory])["transaction"], Value::Null);
    run_on_devnet(&devnet, &["framework", "new", &workspace.path("fork"), "--from", id.as_str().unwrap()])
        .expect_success();

    assert_eq!(run_json(&devnet, &["market", "create", &file, "--dry-run"])["bond"], "12.05");
    assert_eq!(run_json(&devnet, &["market", "list"]), json!([]));
    assert_eq!(run_on_devnet(&devnet, &["market", "create", &file]).expect_success(), "1\n");

    let market = run_json(&devnet, &["market", "show", "1"]);
    assert_eq!([&market["frameworkId"], &market["cash"], &market["stage"]], [&id, &json!("120.5"), &json!("trading")]);
    assert_eq!(run_json(&devnet, &["market", "list", "--open"])[0]["question"], market["question"]);
    let stdout = run_on_devnet(&devnet, &["market", "show", "1"]).expect_success();
    assert!(stdout.contains("\nprices     Pedri 50.0%\n           Lamine Yamal 30.0%\n"), "{stdout}");
    assert!(stdout.contains("only.\n           prices     2J\n"), "{stdout}");
    run_on_devnet(&devnet, &["market", "show", "2"]).assert_fails_with("there is no market 2");

    let copy = run_on_devnet(&devnet, &["market", "show", "1", "--spec"]).expect_success();
    let with_liquidity = |amount: &str| workspace.write_file("copy.json", copy.replace("\"liquidity\": \"\"", amount));
    run_on_devnet(&devnet, &["market", "create", &with_liquidity("\"liquidity\": 999999")])
        .assert_fails_with("the account holds");
    assert_eq!(
        run_on_devnet(&devnet, &["market", "create", &with_liquidity("\"liquidity\": 100")]).expect_success(),
        "2\n"
    );

    let mut deployments = json!([devnet.deployment, devnet.deployment]);
    deployments[1]["id"] = json!("rival");
    let list = workspace.write_file("deployments.json", deployments.to_string());
    run_construe(["market", "list", "--deployments", &list]).assert_fails_with("choose a deployment with --deployment");
    run_construe(["market", "list", "--deployments", &list, "--deployment", "other"])
        .assert_fails_with("no deployment \"other\"");
    run_construe(["market", "list", "--deployments", &list, "--deployment", "rival"]).expect_success();
    devnet.stop().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_token_is_approved_for_exactly_the_cost() {
    let devnet = Devnet::start(DevnetOptions { token_decimals: Some(6), ..DevnetOptions::default() }).await.unwrap();
    let (deployment, account) = (&devnet.deployment, accounts::get_deployer_key().address());
    let signer =
        Signer::connect(Rpc::new([&devnet.rpc]), accounts::get_deployer_key(), deployment.chain_id).await.unwrap();
    let token = deployment.collateral.token.unwrap();
    signer.call(token, &mintCall { to: account, amount: U256::from(500_000_000) }).await.unwrap();
    let markets = MarketClient::new(signer.rpc().clone(), deployment.contracts.lens, deployment.protocol);
    let (before, bounty) = (markets.get_balances(account).await.unwrap(), markets.get_snapshot().await.unwrap().bounty);

    let workspace = Workspace::new();
    let file =
        workspace.write_file("market.json", build_spec(&json!(shipped::GENERAL.to_framework().id())).to_string());
    assert_eq!(run_json(&devnet, &["market", "create", &file])["id"], 1);
    let after = markets.get_balances(account).await.unwrap();
    assert_eq!((before.collateral - after.collateral, after.allowance), (132_550_000 + bounty, 0));
    devnet.stop().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn create_prints_the_normalized_terms_and_stores_them() {
    let devnet = Devnet::start(DevnetOptions::default()).await.unwrap();
    let workspace = Workspace::new();
    let mut pasted = json!({
        "question": " Is Pedri fit? ",
        "frameworkId": shipped::GENERAL.id,
        "sourceAllowlist": ["Stats.Example/x,b.example", "(http://c.example/quote?id=7).", "@news-agencies"],
        "resolutionTime": format_iso_time(u32::try_from(now().as_secs()).unwrap() + 86_400).replace('Z', ".999Z"),
        "liquidity": "２５０",
    });
    let file = workspace.write_file("market.json", format!("\u{feff}{pasted:#}").replace('\n', "\r\n"));
    let stderr = run_on_devnet(&devnet, &["market", "create", &file, "--dry-run"]).stderr;
    for expected in
        ["source   https://b.example\n", "subject  The question\n", "warning: A source cannot include ?id=7"]
    {
        assert!(stderr.contains(expected), "{expected}: {stderr}");
    }
    let report = run_json(&devnet, &["market", "create", &file]);
    let stored: Value =
        serde_json::from_str(&run_on_devnet(&devnet, &["market", "show", "1", "--spec"]).expect_success()).unwrap();
    assert_eq!([&stored["question"], &report["liquidity"]], ["Is Pedri fit?", "250"]);
    assert_eq!(stored["sourceAllowlist"], report["terms"]["sourceAllowlist"]);
    let expected = ["https://stats.example/x", "https://b.example", "https://c.example/quote", "https://apnews.com"];
    assert_eq!(stored["sourceAllowlist"].as_array().unwrap()[..4], expected);

    pasted["sourceAllowlist"] = json!(["@news"]);
    let file = workspace.write_file("market.json", pasted.to_string());
    run_on_devnet(&devnet, &["market", "create", &file]).assert_fails_with("There is no source list @news.");
    devnet.stop().await;
}
