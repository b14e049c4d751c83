//! Limit orders, No on one outcome, complete sets and credit offers on a devnet.

use alloy_primitives::{Address, U256};
use construe_client::native::signer::{Key, Signer};
use construe_client::rpc::Rpc;
use construe_devnet::{Devnet, DevnetOptions, accounts};
use construe_protocol::abi::IERC20::balanceOfCall;
use construe_protocol::framework::shipped;
use serde_json::{Value, json};

use crate::framework::Workspace;
use crate::market::{build_spec, mintCall, run_on_devnet};
use crate::trade::{Trader, parse_units};

const DECIMALS: u8 = 6;
const UNIT: u128 = 1_000_000;
const INITIAL_BALANCE: u128 = 5_000 * UNIT;

/// A devnet with market 1, whose outcomes Pedri, Lamine Yamal and Raphinha open at 50%, 30% and 20%.
struct Fixture {
    devnet: Devnet,
    maker: Trader,
    taker: Trader,
}

impl Fixture {
    async fn start() -> Self {
        let options = DevnetOptions { token_decimals: Some(DECIMALS), ..DevnetOptions::default() };
        let devnet = Devnet::start(options).await.unwrap();
        let create_trader = |key: Key| Trader { deployments: format!("{}/deployments.json", devnet.rpc), key };
        let [maker, taker] = [accounts::get_keyholder_key(), accounts::get_deployer_key()].map(create_trader);
        let minter =
            Signer::connect(Rpc::new([&devnet.rpc]), taker.key.clone(), devnet.deployment.chain_id).await.unwrap();
        for to in [maker.key.address(), taker.key.address()] {
            let mint = mintCall { to, amount: U256::from(INITIAL_BALANCE) };
            minter.call(devnet.deployment.collateral.token.unwrap(), &mint).await.unwrap();
        }
        let mut market_spec = build_spec(&json!(shipped::GENERAL.to_framework().id()));
        (market_spec["feeBps"], market_spec["liquidity"]) = (json!(200), json!(1_000));
        let workspace = Workspace::new();
        run_on_devnet(&devnet, &["market", "create", &workspace.write_file("market.json", market_spec.to_string())])
            .expect_success();
        Self { devnet, maker, taker }
    }

    async fn get_balance(&self, owner: Address) -> u128 {
        let token = self.devnet.deployment.collateral.token.unwrap();
        Rpc::new([&self.devnet.rpc]).call(token, &balanceOfCall { owner }).await.unwrap().to()
    }

    async fn get_maker_spending(&self) -> i128 {
        INITIAL_BALANCE.cast_signed() - self.get_balance(self.maker.key.address()).await.cast_signed()
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn orders_are_placed_filled_collected_and_cancelled_with_exact_amounts() {
    let fixture = Fixture::start().await;
    let Fixture { maker, taker, .. } = &fixture;
    for (arguments, cause) in [
        ("--side buy --price 0.405 --shares 10", "invalid --price"),
        ("--side buy --price -0.4 --shares 10", "invalid --price"),
        ("--side buy --price 0.4 --shares 1,000", "invalid --shares: This could mean two amounts"),
        ("--side buy --price 0.4 --shares 0.001", "at least"),
        ("--side buy --price 0.4 --shares 20000", "which has 5000"),
        ("--side buy --price 0.6 --shares 10 --post-only", "fill at once"),
        ("--side buy --price 0.4 --shares 10 --expires soon", "invalid --expires"),
        ("--side sell --price 0.6 --shares 10", r#"holds no shares of "Pedri""#),
    ] {
        maker.run_command(&format!("order place 1 Pedri {arguments}")).assert_fails_with(cause);
    }
    maker.run_command("order cancel 1 7").assert_fails_with("has no order 7 in market 1");
    assert_eq!(maker.run_command("order list").expect_success(), "no orders\n");

    let first = maker.read_json("order place 1 pedri --side BUY --price 0,49 --shares 200");
    let second = maker.read_json("order place 1 Pedri --no --side buy --price 45c --shares 100 --expires 3h");
    assert!(second["expiresAt"].as_str().unwrap().ends_with(":00:00Z"), "{second}");
    assert_eq!(fixture.get_maker_spending().await, 143_000_000);
    let level = |price: &str, shares: &str| json!([{ "price": price, "shares": shares }]);
    assert_eq!(
        taker.read_json("market book 1 Pedri"),
        json!({ "bids": level("0.49", "200"), "asks": level("0.55", "100") })
    );
    assert_eq!(
        taker.read_json("market book 1 Pedri --no"),
        json!({ "bids": level("0.45", "100"), "asks": level("0.51", "200") })
    );
    assert_eq!(taker.read_json("market book 1 Raphinha"), json!({ "bids": [], "asks": [] }));
    assert_eq!(taker.read_json("market book 1 Pedri --with-pool")["asks"][0]["price"], "0.51");

    // The pool sells No up to 0.51, and the maker's bid on Yes fills the rest.
    let quote = taker.read_json("market quote 1 Pedri --no --spend 60");
    assert_eq!(taker.read_json("market buy 1 Pedri --no --spend 60 --slippage 0")["shares"], quote["shares"]);
    let listed = maker.read_json("order list 1")["orders"][0].take();
    let [open, filled] = ["shares", "filledShares"].map(|key| parse_units(&listed[key], DECIMALS));
    assert!(listed["orderId"] == first["orderId"] && open > 0 && filled > 0 && open + filled == 200 * UNIT, "{listed}");
    let position = maker.read_json("portfolio")["positions"][0].take();
    assert_eq!([&position["shares"]["Pedri"], &position["sharesInOrders"]["Pedri"]], [&listed["filledShares"]; 2]);

    // A sale collects the shares that it needs.
    let resting_sale = maker.read_json("order place 1 Pedri --side sell --price 0.7 --shares all");
    assert_eq!(resting_sale["shares"], listed["filledShares"]);
    maker.run_command("market sell 1 Pedri --shares all").assert_fails_with("outside its open orders");
    assert_eq!(maker.run_command("order collect 1").expect_success(), "nothing to cancel or collect\n");

    let cancelled = maker.read_json(&format!("order cancel 1 {}", first["orderId"].as_str().unwrap()));
    assert_eq!(parse_units(&cancelled["cash"], DECIMALS), open / 100 * 49);
    maker.run_command("order cancel 1 all --keep-funds").expect_success();
    assert_eq!(maker.read_json("order list"), json!({ "orders": [] }));
    assert_eq!(maker.read_json("order collect 1")["cash"], "45");
    assert_eq!(fixture.get_maker_spending().await, (filled / 100 * 49).cast_signed());

    let crossed = maker.read_json("order place 1 Raphinha --side buy --price 0.5 --shares 10");
    assert_eq!((&crossed["orderId"], &crossed["filledShares"]), (&Value::Null, &json!("10")));
    fixture.devnet.stop().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn sets_split_and_merge_credit_is_sold_and_a_void_refunds_another_address() {
    let fixture = Fixture::start().await;
    let Fixture { maker, taker, devnet } = &fixture;
    assert_eq!(maker.read_json("market split 1 --spend 40")["shares"], "40");
    maker.run_command("market merge 1 --shares 41").assert_fails_with("holds 40 complete sets");
    assert_eq!(maker.read_json("market merge 1 --shares all")["cash"], "40");

    maker.run_command("market buy 1 Raphinha --spend 50").expect_success();
    taker.run_command("market buy 1 Raphinha --spend 500").expect_success();
    assert!(parse_units(&maker.read_json("market sell 1 Raphinha --shares all")["credit"], DECIMALS) > 20 * UNIT);
    maker.run_command("credit offer 1 --amount 20 --price 90%").expect_success();
    let seller = maker.key.address();
    assert_eq!(
        taker.read_json("credit list 1"),
        json!({ "offers": [{ "seller": seller, "amount": "20", "price": "0.9" }] })
    );
    taker
        .run_command(&format!("credit buy 1 {seller} --amount 15 --max-price 0.85"))
        .assert_fails_with("price is 0.9,");
    assert_eq!(taker.read_json(&format!("credit buy 1 {seller} --amount 15 --max-price 0.9"))["cost"], "13.5");
    assert_eq!(fixture.get_maker_spending().await, -13_500_000);
    assert_eq!(maker.read_json("credit cancel 1")["amount"], "5");
    assert_eq!(taker.run_command("credit list 1").expect_success(), "no offers\n");

    // The timeout refunds an open order's deposit, which is its escrow less the credit that it spent.
    maker.run_command("order place 1 Pedri --side buy --price 0.1 --shares 4000").expect_success();
    let deposit = (fixture.get_maker_spending().await + 13_500_000).cast_unsigned();
    let now = construe_client::transport::now().as_secs();
    devnet.emulator.skip_to(now + 100 * 86_400).await.unwrap();
    let recipient = Address::repeat_byte(7);
    maker.run_command(&format!("claim --to {recipient}")).expect_success();
    assert!(deposit > 0 && fixture.get_balance(recipient).await == deposit);
    fixture.devnet.stop().await;
}
