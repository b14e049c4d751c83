//! `market quote`, `market buy`, `market sell`, `portfolio` and `claim` on a protocol 2 devnet.

use alloy_primitives::U256;
use construe_client::contracts::markets::{MarketClient, MarketPage};
use construe_client::native::signer::{Key, Signer};
use construe_client::rpc::Rpc;
use construe_devnet::{Devnet, DevnetOptions, accounts};
use construe_protocol::amount;
use construe_protocol::framework::shipped;
use serde_json::{Value, json};

use crate::framework::Workspace;
use crate::market::{build_spec, mintCall, run_on_devnet};
use crate::run::{CommandOutput, create_command};

/// Runs the CLI with one list of deployments and one key.
pub struct Trader {
    pub deployments: String,
    pub key: Key,
}

impl Trader {
    /// `arguments` are separated by single spaces.
    pub fn run_command(&self, arguments: &str) -> CommandOutput {
        let mut command = create_command();
        command.env("CONSTRUE_DEPLOYMENTS", &self.deployments);
        command.env("CONSTRUE_PRIVATE_KEY", self.key.to_bytes().to_string());
        CommandOutput::capture(command.args(arguments.split(' ')))
    }

    #[track_caller]
    pub fn read_json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run_command(&format!("{arguments} --json")).expect_success()).unwrap()
    }
}

/// The base units of a decimal string in the CLI's JSON.
#[track_caller]
pub fn parse_units(value: &Value, decimals: u8) -> u128 {
    amount::parse(value.as_str().unwrap(), decimals).unwrap().to()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_trader_buys_sells_and_claims_exact_amounts_of_a_token() {
    const DECIMALS: u8 = 6;
    let devnet =
        Devnet::start(DevnetOptions { token_decimals: Some(DECIMALS), ..DevnetOptions::default() }).await.unwrap();
    let (deployment, rpc) = (&devnet.deployment, Rpc::new([&devnet.rpc]));
    let trader = Trader { deployments: format!("{}/deployments.json", devnet.rpc), key: accounts::get_keyholder_key() };
    let account = trader.key.address();
    let minter = Signer::connect(rpc.clone(), accounts::get_deployer_key(), deployment.chain_id).await.unwrap();
    for (to, amount) in [(minter.address(), 5_000_000_000_u64), (account, 500_000_000)] {
        minter.call(deployment.collateral.token.unwrap(), &mintCall { to, amount: U256::from(amount) }).await.unwrap();
    }
    let mut market_spec = build_spec(&json!(shipped::GENERAL.to_framework().id()));
    market_spec["outcomes"] = json!(["No", "Yes"]);
    market_spec["oddsBps"] = json!([5_000, 5_000]);
    (market_spec["feeBps"], market_spec["liquidity"]) = (json!(200), json!(1_000));
    let workspace = Workspace::new();
    run_on_devnet(&devnet, &["market", "create", &workspace.write_file("market.json", market_spec.to_string())])
        .expect_success();
    let markets = MarketClient::new(rpc.clone(), deployment.contracts.lens, deployment.protocol);
    let read_page = async || markets.get_market(1, Some(account)).await.unwrap();

    let quote = trader.read_json("market quote 1 Yes --spend 100");
    assert_eq!([&quote["shares"], &quote["fee"], &quote["priceImpactPercent"]], ["187.253187", "2", "4.67"]);
    assert!(quote["averagePrice"].as_str().unwrap().starts_with("0.534036"), "{quote}");
    assert_eq!(trader.read_json("market quote 1 yES --spend 100,00"), quote);

    for (arguments, cause) in [
        ("market buy 1 Maybe --spend 1", r#"outcomes, which are ["No", "Yes"]"#),
        ("market buy 2 Yes --spend 1", "there is no market 2"),
        ("market buy 1 Yes --spend 1,000", "invalid --spend: This could mean two amounts"),
        ("market buy 1 Yes --spend -5", "cannot be negative"),
        ("market buy 1 Yes --spend 0", "too small"),
        ("market buy 1 Yes --spend 0.0000001", "at most 6 decimal places"),
        ("market buy 1 Yes --spend 501", "balance and credit are 500;"),
        ("market sell 1 Yes --shares all", r#"holds no shares of "Yes""#),
        ("claim 1", "market 1 has no final result"),
    ] {
        trader.run_command(arguments).assert_fails_with(cause);
    }
    assert_eq!(trader.run_command("market buy 1 Yes --spend 1 --slippage 21").exit_code, 2);
    assert_eq!(trader.run_command("claim").expect_success(), "nothing to claim\n");
    assert_eq!(trader.read_json("portfolio")["positions"], json!([]));

    let bought = trader.read_json("market buy 1 Yes --spend 100 --slippage 0");
    assert!(bought["shares"] == quote["shares"] && bought["transaction"].is_string(), "{bought}");
    let MarketPage { holding, balances, .. } = read_page().await;
    assert_eq!((holding.shares, balances.collateral, balances.allowance), (vec![0, 187_253_187], 400_000_000, 0));
    let position = trader.read_json("portfolio")["positions"][0].take();
    assert_eq!(
        [&position["deployment"], &position["marketId"], &position["cost"]],
        [deployment.id.as_str(), "1", "100"]
    );
    assert_eq!(position["shares"], json!({ "No": "0", "Yes": "187.253187" }));
    trader.run_command("market sell 1 Yes --shares 187.253188").assert_fails_with("holds 187.253187 shares");

    // Another buyer raises the price, so the proceeds exceed the deposit and the excess becomes credit.
    run_on_devnet(&devnet, &["market", "buy", "1", "Yes", "--spend", "900"]).expect_success();
    let partial_sale = trader.read_json("market sell 1 Yes --shares 50");
    assert_eq!([&partial_sale["cash"], &partial_sale["credit"]], [&partial_sale["proceeds"], &json!("0")]);
    assert_eq!(read_page().await.balances.collateral, 400_000_000 + parse_units(&partial_sale["cash"], DECIMALS));
    let final_sale = trader.read_json("market sell 1 Yes --shares ALL");
    let MarketPage { holding, balances, .. } = read_page().await;
    assert_eq!((&final_sale["shares"], holding.shares), (&json!("137.253187"), vec![0, 0]));
    assert_eq!((balances.collateral, holding.credit), (500_000_000, parse_units(&final_sale["credit"], DECIMALS)));
    assert!(holding.credit > 0);

    // A buy spends the credit first, and the timeout refunds only the cash.
    trader.run_command("market buy 1 No --spend 200").expect_success();
    let (page, deposit) = (read_page().await, 200_000_000 - holding.credit);
    assert_eq!(page.balances.collateral, 500_000_000 - deposit);
    devnet.emulator.skip_to(page.market.get_verdict_deadline() + 1).await.unwrap();
    trader.run_command("market sell 1 No --shares all").assert_fails_with("trading in market 1 closed at");
    let claim = trader.read_json("claim 1 1");
    assert_eq!(claim["markets"], json!([{ "marketId": "1", "amount": claim["total"] }]));
    assert_eq!((parse_units(&claim["total"], DECIMALS), read_page().await.balances.collateral), (deposit, 500_000_000));
    trader.run_command("claim 1").assert_fails_with("has nothing to claim from markets [1]");
    devnet.stop().await;
}
