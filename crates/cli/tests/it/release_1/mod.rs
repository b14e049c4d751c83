//! A holder's commands on the chain that release 1 wrote.

mod daemons;

use std::fs::File;
use std::process::Stdio;

use alloy_primitives::{Address, B256, Bytes, U256, hex};
use alloy_sol_types::{SolCall, SolError};
use construe_client::contracts::court::{CaseFilter, CourtClient};
use construe_client::contracts::markets::MarketClient;
use construe_client::contracts::transactions::CallBuilder;
use construe_client::contracts::v1;
use construe_client::native::signer::Key;
use construe_client::rpc::{Block, Rpc, RpcError, Transaction};
use construe_devnet::{Devnet, DevnetOptions};
use construe_protocol::abi::Market::sellCall;
use construe_protocol::abi::RitualOracle;
use construe_protocol::court::Role;
use construe_protocol::deployment::Deployment;
use construe_protocol::market::MarketStage;
use construe_protocol::version::Protocol;
use flate2::read::GzDecoder;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use crate::framework::Workspace;
use crate::trade::{Trader, parse_units};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/release-1");
/// The keys of anvil's default accounts 1 and 4, which are public.
const DEMO_1_KEY: &str = "0x59c6995e998f97a5a0044966f0945389dc9e86dae88c7a8412f4603b6b78690d";
const CASE_2_CLAIMANT_KEY: &str = "0x47e179ec197488593b187f80a00eb0da91f1b9d0b13f8733639f19c30a34926a";
/// Without it anvil continues at today's date, which would change the markets' stages.
const LAST_BLOCK_TIMESTAMP: &str = "1799407540";
const CASE_2_APPEAL_DEADLINE: u64 = 1_799_641_338;
/// Markets 3 and 4 pay winnings, and market 5 a refund.
const DEMO_1_CLAIMABLE: &str = "327.007634871966387259";

struct ReleaseChain {
    deployment: Deployment,
    rpc: Rpc,
    workspace: Workspace,
    _anvil: Child,
}

impl ReleaseChain {
    async fn start() -> Self {
        Self::load(FIXTURES, LAST_BLOCK_TIMESTAMP).await
    }

    /// Starts the chain whose state and deployment are in `directory`.
    async fn load(directory: &str, timestamp: &str) -> Self {
        let [listed]: [Deployment; 1] =
            serde_json::from_reader(File::open(format!("{directory}/deployments.json")).unwrap()).unwrap();
        let workspace = Workspace::new();
        let state = GzDecoder::new(File::open(format!("{directory}/anvil-state.json.gz")).unwrap());
        let state_path = workspace.write_file("state.json", std::io::read_to_string(state).unwrap());
        let mut anvil = Command::new("anvil")
            .args([
                "--load-state",
                &state_path,
                "--chain-id",
                &listed.chain_id.to_string(),
                "--hardfork",
                "shanghai",
                "--port",
                "0",
            ])
            .args(["--timestamp", timestamp])
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(anvil.stdout.take().unwrap()).lines();
        let url = loop {
            if let Some(address) = lines.next_line().await.unwrap().unwrap().strip_prefix("Listening on ") {
                break format!("http://{address}");
            }
        };
        tokio::spawn(async move { tokio::io::copy(&mut lines.into_inner(), &mut tokio::io::sink()).await });

        let rpc = Rpc::new([&url]);
        let deployment = Deployment { id: "old".to_owned(), rpcs: vec![url], ..listed };
        rpc.send_request::<Value>("evm_mine", json!([])).await.unwrap();
        Self { deployment, rpc, workspace, _anvil: anvil }
    }

    fn create_trader(&self, key: &str, deployments: &[&Deployment]) -> Trader {
        let key: Key = key.parse().unwrap();
        let list = json!(deployments).to_string();
        Trader { deployments: self.workspace.write_file(&format!("{}.json", key.address()), list), key }
    }

    /// Runs a command that sends transactions, and asserts that the trader receives exactly its JSON's `amount_key`.
    async fn assert_paid(&self, trader: &Trader, arguments: &str, amount_key: &str) -> Value {
        let mut expected = self.rpc.get_balance(trader.key.address()).await.unwrap();
        let output = trader.read_json(arguments);
        expected += U256::from(parse_units(&output[amount_key], 18));
        let hashes = output.get("transactions").cloned().unwrap_or_else(|| json!([output["transaction"]]));
        for hash in serde_json::from_value::<Vec<B256>>(hashes).unwrap() {
            let receipt = self.rpc.get_receipt(hash).await.unwrap().unwrap();
            expected -= receipt.effective_gas_price * U256::from(receipt.gas_used);
        }
        assert_eq!(self.rpc.get_balance(trader.key.address()).await.unwrap(), expected, "{output}");
        output
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_holder_sells_starts_a_resolution_claims_and_withdraws_from_the_court() {
    let chain = ReleaseChain::start().await;
    let holder = chain.create_trader(DEMO_1_KEY, &[&chain.deployment]);
    let sale = chain.assert_paid(&holder, "market sell 2 No --shares all", "cash").await;
    assert_eq!([&sale["shares"], &sale["proceeds"]], ["177.890588775793807124", "106.269960508478947737"]);
    let sent: Value = chain.rpc.send_request("eth_getTransactionByHash", json!([sale["transaction"]])).await.unwrap();
    let call = sellCall::abi_decode(&hex::decode(sent["input"].as_str().unwrap()).unwrap()).unwrap();
    assert_eq!(call.minProceeds, U256::from(parse_units(&sale["proceeds"], 18) * 99 / 100), "the default slippage");
    assert_eq!(holder.read_json("market book 13 C++"), json!({ "bids": [], "asks": [] }));
    for arguments in [
        "order place 2 No --side buy --price 0.1 --shares 10",
        "market buy 13 C++ --no --spend 1",
        "market split 2 --spend 1",
    ] {
        holder.run_command(arguments).assert_fails_with("protocol 2, but this deployment runs protocol 1");
    }
    let quote = holder.read_json("market quote 13 c++ --spend 10");
    assert_eq!(holder.read_json("market buy 13 C++ --spend 10")["shares"], quote["shares"]);

    holder.run_command("operate --market 10 --budget 10 --once").expect_success();
    let page = MarketClient::new(chain.rpc.clone(), chain.deployment.contracts.lens, chain.deployment.protocol)
        .get_market(10, None)
        .await
        .unwrap();
    assert_eq!(page.market.get_stage(page.snapshot.timestamp), MarketStage::Researching);

    holder.run_command("claim 3 15").assert_fails_with("market 15 has no final result");
    let claim = chain.assert_paid(&holder, "claim 3", "total").await;
    assert_eq!(claim["markets"], json!([{ "marketId": "3", "amount": "83.400170613613534751" }]));
    assert_eq!(chain.assert_paid(&holder, "claim", "total").await["total"], "243.607464258352852508");
    assert_eq!(holder.read_json("claim")["transactions"], json!([]));

    let claimant = chain.create_trader(CASE_2_CLAIMANT_KEY, &[&chain.deployment]);
    chain.rpc.send_request::<Value>("evm_mine", json!([CASE_2_APPEAL_DEADLINE + 1])).await.unwrap();
    let advance = CallBuilder::new(&chain.deployment).advance_case(2);
    let transaction = advance.to_transaction().with_sender(holder.key.address());
    chain.rpc.send_request::<Value>("eth_sendTransactionSync", json!([transaction])).await.unwrap();
    let expected = claimant.read_json("portfolio")["deployments"][0].take();
    let claim = chain.assert_paid(&claimant, "claim", "total").await;
    assert_eq!([&claim["court"], &expected["court"]], ["100", "100"]);
    assert_eq!((&claim["total"], claim["transactions"].as_array().unwrap().len()), (&expected["claimable"], 2));
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_is_signed_after_an_audit_mismatch() {
    let chain = ReleaseChain::start().await;
    let holder = chain.create_trader(DEMO_1_KEY, &[&chain.deployment]);
    let get_nonce = async || chain.rpc.get_nonce(holder.key.address(), Block::Pending).await.unwrap();
    let (initial_nonce, harness) = (get_nonce().await, chain.deployment.contracts.harness);
    let modified_code = format!("{}00", chain.rpc.get_code(harness).await.unwrap());
    chain.rpc.send_request::<Value>("anvil_setCode", json!([harness, modified_code])).await.unwrap();
    chain.rpc.send_request::<Value>("evm_mine", json!([])).await.unwrap();
    for arguments in ["market sell 2 No --shares all", "market buy 2 No --spend 1", "claim", "claim 3"] {
        holder.run_command(arguments).assert_fails_with("are not Construe's contracts; nothing was signed");
    }
    assert_eq!(get_nonce().await, initial_nonce);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_portfolio_covers_every_deployment_and_reports_those_that_fail() {
    let chain = ReleaseChain::start().await;
    let devnet = Devnet::start(DevnetOptions { token_decimals: Some(6), ..DevnetOptions::default() }).await.unwrap();
    let holder = chain.create_trader(DEMO_1_KEY, &[&devnet.deployment, &chain.deployment]);
    let portfolio = holder.read_json("portfolio");
    let [current, old] = [0, 1].map(|index| &portfolio["deployments"][index]);
    assert_eq!([&current["balance"], &current["claimable"], &old["claimable"]], ["100000", "0", DEMO_1_CLAIMABLE]);
    let positions = portfolio["positions"].as_array().unwrap();
    assert_eq!(
        positions.iter().map(|position| position["marketId"].clone()).collect::<Vec<_>>(),
        ["8", "6", "5", "4", "3", "2"]
    );
    assert!(positions.iter().all(|position| position["deployment"] == "old"));
    assert_eq!(positions[4]["shares"], json!({ "No": "0", "Yes": "83.400170613613534751" }));
    assert_eq!(positions[4]["profit"], "33.400170613613534751");
    let text = holder.run_command("portfolio").expect_success();
    assert!(
        text.contains("(old), protocol 1, in RITUAL\n") && text.contains("Erling Haaland? [83.40 Yes]\n"),
        "{text}"
    );

    assert_eq!(holder.read_json(&format!("portfolio --deployment {}", devnet.deployment.id))["positions"], json!([]));
    assert_eq!(holder.read_json(&format!("portfolio {}", Address::repeat_byte(7)))["positions"], json!([]));
    assert_eq!(holder.run_command(&format!("portfolio {}", holder.key.address()).replace('C', "c")).exit_code, 2);
    holder.run_command("claim").assert_fails_with("choose a deployment with --deployment");

    let not_rpc = Deployment { rpcs: vec![devnet.gateway.clone()], ..devnet.deployment.clone() };
    let wrong_chain = Deployment { id: "other".to_owned(), chain_id: 1, ..chain.deployment.clone() };
    let output =
        chain.create_trader(DEMO_1_KEY, &[&not_rpc, &wrong_chain, &chain.deployment]).run_command("portfolio --json");
    assert!(output.exit_code == 1 && output.stderr.contains(r#""other": the RPC host is on chain 784"#), "{output:?}");
    let partial: Value = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!(partial["positions"], portfolio["positions"]);
    assert!(partial["deployments"][0]["error"].is_string() && partial["deployments"][0]["claimable"].is_null());
    devnet.stop().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn renamed_functions_are_called_by_their_released_selectors() {
    let chain = ReleaseChain::start().await;
    let (rpc, Deployment { protocol, contracts, .. }) = (&chain.rpc, chain.deployment.clone());
    let markets = MarketClient::new(rpc.clone(), contracts.lens, protocol).list_all_markets().await.unwrap();
    assert_eq!(markets.markets.len(), 15);
    let court = CourtClient::new(rpc.clone(), contracts.court_lens, protocol);
    assert_eq!(
        court.get_summary(None).await.unwrap().case_count,
        court.list_cases(CaseFilter::All, 0).await.unwrap().total
    );

    let (oracle, block) = (contracts.oracle, Block::Latest);
    let available = v1::call_contract(rpc, protocol, oracle, &RitualOracle::availableBalanceCall {}, block).await;
    let reserved = v1::call_contract(rpc, protocol, oracle, &RitualOracle::reservedBalanceCall {}, block).await;
    assert!(available.unwrap() > reserved.unwrap());
    let refresh = RitualOracle::refreshJobCall { jobId: 1 };
    assert_eq!(v1::call_contract(rpc, protocol, oracle, &refresh, block).await.unwrap().client, contracts.resolver);
    let unmapped = v1::call_contract(rpc, Protocol::CURRENT, oracle, &refresh, block).await;
    assert_eq!(unmapped.err(), Some(RpcError::Reverted(Bytes::new())));

    let caller = Address::repeat_byte(7);
    alloy_sol_types::sol! {
        function plead(uint256 caseId, address party, uint8 role, address pleading, uint256 exhibitCount);
    }
    let appeal = pleadCall {
        caseId: U256::from(2),
        party: caller,
        role: Role::Appellant as u8,
        pleading: Address::ZERO,
        exhibitCount: U256::ZERO,
    };
    let result =
        rpc.simulate_transaction(&Transaction::call(contracts.hearings, &appeal).with_sender(contracts.court)).await;
    assert_eq!(result, Err(RpcError::Reverted(v1::NotYourMove { caller }.abi_encode().into())));
}
