//! Deploys Construe with the same steps as a real deployment.

use alloy_primitives::{Address, U256};
use alloy_sol_types::SolValue;
use construe_client::native::deploy::{self, DeploySettings, OperatorFees, OracleSettings};
use construe_client::native::ritual_secret;
use construe_client::native::signer::Signer;
use construe_client::rpc::{Receipt, Rpc, Transaction};
use construe_protocol::abi::RitualOracle;
use construe_protocol::deployment::{self, Backend, Collateral, DemoAccount, Deployment};
use construe_protocol::version::Protocol;
use serde_json::json;

use crate::accounts::{self, DEMO, TRADERS};
use crate::ritual::{CHAIN_ID, Emulator, MODEL};
use crate::{DevnetError, DevnetOptions, OperatorOptions, SCRIPTED_MODEL, demo};

alloy_sol_types::sol!(DemoToken, "abi/DemoToken.json");
alloy_sol_types::sol!(DemoVotes, "abi/DemoVotes.json");

const OPERATOR_FEES: OperatorFees =
    OperatorFees { research: 10_u128.pow(16), inference: 10_u128.pow(15), snapshot: 10_u128.pow(15) };
const INITIAL_FLOAT: u128 = 2_000 * 10_u128.pow(18);
const EXECUTOR_BALANCE: u128 = 1_000 * 10_u128.pow(18);
/// `MIN_LIQUIDITY`, `BOUNTY` and `TOKENS_PER_ACCOUNT` are in whole coins of the collateral.
const MIN_LIQUIDITY: u128 = 10;
const BOUNTY: u128 = 1;
/// The bounty in RITUAL. A quarter of it must exceed a round's fee, which is 0.82 at the emulator's default prices.
const RITUAL_BOUNTY: u128 = 4;
const TOKENS_PER_ACCOUNT: u128 = 100_000;
/// Only the demo accounts hold votes, so that a visitor can reach a quorum.
const VOTES_PER_ACCOUNT: u128 = 1_000 * 10_u128.pow(18);

/// Returns the chain id and the symbol of the native coin.
pub fn get_chain_id_and_symbol(backend: Backend) -> (u64, &'static str) {
    match backend {
        Backend::Ritual => (CHAIN_ID, "RITUAL"),
        Backend::Operator => (31_337, "ETH"),
    }
}

pub async fn deploy_contracts(
    rpc: Rpc,
    url: &str,
    gateway: &str,
    backend: Backend,
    options: &DevnetOptions,
) -> Result<Deployment, DevnetError> {
    let (chain_id, native_symbol) = get_chain_id_and_symbol(backend);
    let deployer = Signer::connect(rpc.clone(), accounts::get_deployer_key(), chain_id).await?;
    let keyholder = Signer::connect(rpc.clone(), accounts::get_keyholder_key(), chain_id).await?;
    let collateral = match options.token_decimals {
        None => Collateral { token: None, symbol: native_symbol.to_owned(), decimals: 18 },
        Some(decimals) => {
            let token =
                deployer.create([&DemoToken::BYTECODE[..], &U256::from(decimals).abi_encode()].concat()).await?;
            Collateral { token: Some(token), symbol: rpc.call(token, &DemoToken::symbolCall {}).await?, decimals }
        }
    };
    let votes = deployer.create(DemoVotes::BYTECODE.clone()).await?;
    for to in DEMO {
        deployer.call(votes, &DemoVotes::mintCall { to, amount: U256::from(VOTES_PER_ACCOUNT) }).await?;
    }
    let unit = 10_u128.pow(collateral.decimals.into());
    let (executors, models) = match backend {
        Backend::Ritual => Default::default(),
        Backend::Operator => list_executors_and_models(&options.operator),
    };
    // anvil funds the first executor.
    for executor in executors.iter().skip(1) {
        let transfer = Transaction { to: Some(*executor), ..Transaction::default() };
        deployer.send(transfer.with_value(U256::from(EXECUTOR_BALANCE))).await?;
    }
    let bounty = if backend == Backend::Ritual && collateral.token.is_none() { RITUAL_BOUNTY } else { BOUNTY };
    let settings = DeploySettings {
        collateral: collateral.token,
        min_liquidity: MIN_LIQUIDITY * unit,
        bounty: bounty * unit,
        vote_token: Some(votes),
        oracle: match backend {
            Backend::Ritual => OracleSettings::Ritual { keyholder: keyholder.address() },
            Backend::Operator => {
                OracleSettings::Operator { executors: executors.clone(), models: models.clone(), fees: OPERATOR_FEES }
            }
        },
    };
    let contracts = deploy::deploy_contracts(&deployer, &settings).await?;
    deploy::register_shipped_frameworks(&deployer, contracts.registry).await?;
    if backend == Backend::Ritual {
        deployer
            .send(
                Transaction::call(contracts.oracle, &RitualOracle::topUpCall {}).with_value(U256::from(INITIAL_FLOAT)),
            )
            .await?;
        ritual_secret::store_missing_secrets(&keyholder, contracts.oracle).await?;
    }

    let to_demo_account = |(address, number)| DemoAccount { name: format!("Demo {number}"), address };
    Ok(Deployment {
        protocol: Protocol::CURRENT,
        id: "devnet".to_owned(),
        name: "Devnet".to_owned(),
        chain_id,
        rpcs: vec![url.to_owned()],
        gateways: vec![gateway.to_owned()],
        explorer: None,
        native_symbol: native_symbol.to_owned(),
        collateral,
        backend,
        contracts,
        executors,
        models,
        devnet: Some(deployment::Devnet {
            accounts: DEMO.into_iter().zip(1..).map(to_demo_account).collect(),
            source_mirror: format!("{url}/sources"),
            ipfs_api: url.to_owned(),
            simulated_judge: match backend {
                Backend::Ritual => options.executor.is_none(),
                Backend::Operator => options.operator.is_simulated,
            },
        }),
    })
}

fn list_executors_and_models(options: &OperatorOptions) -> (Vec<Address>, Vec<String>) {
    let mut models = vec![MODEL.to_owned(), SCRIPTED_MODEL.to_owned()];
    for model in &options.extra_models {
        if !models.contains(model) {
            models.push(model.clone());
        }
    }
    (accounts::list_executor_keys(options.executor_count).iter().map(|key| key.address()).collect(), models)
}

/// If the collateral is a token, mints it to every trading account and approves the market to spend it.
pub async fn distribute_tokens(
    anvil: &Rpc,
    emulator: Option<&Emulator>,
    deployment: &Deployment,
) -> Result<(), DevnetError> {
    let Collateral { token: Some(token), decimals, .. } = deployment.collateral else { return Ok(()) };
    let amount = U256::from(TOKENS_PER_ACCOUNT * 10_u128.pow(decimals.into()));
    let approve = DemoToken::approveCall { spender: deployment.contracts.market, amount };
    let fund = |to| [Transaction::call(token, &DemoToken::mintCall { to, amount }), Transaction::call(token, &approve)];
    let transactions =
        DEMO.into_iter().chain(TRADERS).flat_map(|account| fund(account).map(|call| call.with_sender(account)));
    if let Some(emulator) = emulator {
        return demo::mine_in_one_block(anvil, emulator, transactions.collect(), 0).await;
    }
    for transaction in transactions {
        anvil.send_request::<Receipt>("eth_sendTransactionSync", json!([transaction])).await?;
    }
    Ok(())
}
