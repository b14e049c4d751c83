//! Deploys the contracts.

use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::{SolCall, SolValue};
use construe_protocol::abi::{
    Briefs, CaseRecords, Clerk, Court, CourtLens, CourtPrompts, CourtRules, Filings, FrameworkRegistry, Harness,
    Hearings, Lens, Market, MarketAccounts, MarketOrders, OperatorOracle, Prompts, Resolver, RitualOracle, RoundClerk,
    Vote,
};
use construe_protocol::deployment::Contracts;
use construe_protocol::framework::shipped::READY;

use crate::contracts::frameworks::build_register_call;
use crate::native::signer::{Signer, SignerError};
use crate::rpc::{Block, RpcError};

/// The immutable parameters of a deployment.
#[derive(Clone, Debug)]
pub struct DeploySettings {
    /// The collateral token, or `None` for the native coin.
    pub collateral: Option<Address>,
    /// The minimum initial liquidity of a market, in collateral.
    pub min_liquidity: u128,
    /// What a creator prepays for the starters of its rounds, in collateral.
    pub bounty: u128,
    /// The oracle back end.
    pub oracle: OracleSettings,
    /// An `IVotes` token with a timestamp clock. Without one, the court's ruling is final.
    pub vote_token: Option<Address>,
}

/// The oracle contract to deploy, and its parameters.
#[derive(Clone, Debug)]
pub enum OracleSettings {
    /// `RitualOracle`.
    Ritual {
        /// The account whose secrets Ritual's agent uses by default.
        keyholder: Address,
    },
    /// `OperatorOracle`. `Deployment` must list the same executors, in the same order, and the same models.
    Operator {
        /// The accounts that may submit results.
        executors: Vec<Address>,
        /// The models that a market may name.
        models: Vec<String>,
        /// The price of each job type.
        fees: OperatorFees,
    },
}

/// The price of each job type, in the native coin.
#[derive(Clone, Copy, Debug)]
pub struct OperatorFees {
    /// A research job.
    pub research: u128,
    /// A judge, screening or seat job.
    pub inference: u128,
    /// A job that reads an exhibit.
    pub snapshot: u128,
}

/// Why a deployment failed.
#[derive(Debug, thiserror::Error)]
pub enum DeployError {
    /// A contract was created at an unexpected address.
    #[error("{name} was deployed at {found}, not at {expected}: another transaction used the deployer's nonce")]
    NonceTaken {
        /// The contract's name.
        name: &'static str,
        /// The planned address.
        expected: Address,
        /// The actual address.
        found: Address,
    },
    /// A creation transaction failed.
    #[error("cannot deploy {name}: {source}")]
    Creation {
        /// The contract's name.
        name: &'static str,
        /// The cause.
        source: SignerError,
    },
    /// An RPC request failed.
    #[error(transparent)]
    Rpc(#[from] RpcError),
}

/// One contract to deploy.
#[derive(Clone, Debug)]
pub struct ContractCreation {
    /// The contract's name.
    pub name: &'static str,
    /// The precomputed address.
    pub address: Address,
    /// The creation code, followed by the constructor arguments.
    pub code: Bytes,
}

/// Every contract to deploy. Constructors refer to each other, so all addresses are precomputed.
#[derive(Clone, Debug)]
pub struct DeploymentPlan {
    /// The precomputed addresses.
    pub contracts: Contracts,
    /// The creations, in nonce order.
    pub creations: Vec<ContractCreation>,
}

impl DeploymentPlan {
    /// Plans a deployment by `deployer`, using consecutive nonces from `first_nonce`.
    pub fn new(deployer: Address, first_nonce: u64, settings: &DeploySettings) -> Self {
        let addresses = |first: u64| std::array::from_fn(|index| deployer.create(first + index as u64));
        let [registry, harness, prompts, oracle, round_clerk, market, resolver] = addresses(first_nonce);
        let [filings, briefs, case_records, court_rules, court_prompts, clerk, vote] = addresses(first_nonce + 7);
        let [hearings, court, court_lens, lens, market_orders, market_accounts, _] = addresses(first_nonce + 14);
        let model_oracle =
            if matches!(settings.oracle, OracleSettings::Ritual { .. }) { oracle } else { Address::ZERO };
        let creation = |name, address, bytecode: &Bytes, arguments: Vec<u8>| ContractCreation {
            name,
            address,
            code: [bytecode, &arguments[..]].concat().into(),
        };
        let collateral = settings.collateral.unwrap_or_default();
        let (min_liquidity, bounty) = (U256::from(settings.min_liquidity), U256::from(settings.bounty));

        let creations = vec![
            creation("FrameworkRegistry", registry, &FrameworkRegistry::BYTECODE, Vec::new()),
            creation("Harness", harness, &Harness::BYTECODE, Vec::new()),
            creation("Prompts", prompts, &Prompts::BYTECODE, Vec::new()),
            match &settings.oracle {
                OracleSettings::Ritual { keyholder } => creation(
                    "RitualOracle",
                    oracle,
                    &RitualOracle::BYTECODE,
                    (resolver, hearings, keyholder).abi_encode(),
                ),
                OracleSettings::Operator {
                    executors,
                    models,
                    fees: OperatorFees { research, inference, snapshot },
                } => {
                    let arguments = (resolver, hearings, &executors[..], &models[..], (research, inference, snapshot));
                    creation("OperatorOracle", oracle, &OperatorOracle::BYTECODE, arguments.abi_encode_params())
                }
            },
            creation(
                "RoundClerk",
                round_clerk,
                &RoundClerk::BYTECODE,
                (market, registry, prompts, harness, oracle).abi_encode(),
            ),
            creation(
                "Market",
                market,
                &Market::BYTECODE,
                (
                    collateral,
                    resolver,
                    round_clerk,
                    model_oracle,
                    [market_orders, market_accounts],
                    min_liquidity,
                    bounty,
                )
                    .abi_encode(),
            ),
            creation("Resolver", resolver, &Resolver::BYTECODE, (market, round_clerk, oracle, court).abi_encode()),
            creation("Filings", filings, &Filings::BYTECODE, (market, oracle).abi_encode()),
            creation("Briefs", briefs, &Briefs::BYTECODE, (market, registry).abi_encode()),
            creation("CaseRecords", case_records, &CaseRecords::BYTECODE, clerk.abi_encode()),
            creation("CourtRules", court_rules, &CourtRules::BYTECODE, Vec::new()),
            creation("CourtPrompts", court_prompts, &CourtPrompts::BYTECODE, (briefs, case_records).abi_encode()),
            creation("Clerk", clerk, &Clerk::BYTECODE, (hearings, filings, court_rules, court_prompts).abi_encode()),
            creation(
                "Vote",
                vote,
                &Vote::BYTECODE,
                (court, market, settings.vote_token.unwrap_or_default()).abi_encode(),
            ),
            creation("Hearings", hearings, &Hearings::BYTECODE, (court, oracle, clerk).abi_encode()),
            creation("Court", court, &Court::BYTECODE, (market, hearings, filings, vote).abi_encode()),
            creation("CourtLens", court_lens, &CourtLens::BYTECODE, (court, hearings, vote, case_records).abi_encode()),
            creation("Lens", lens, &Lens::BYTECODE, market.abi_encode()),
            creation(
                "MarketOrders",
                market_orders,
                &MarketOrders::BYTECODE,
                (collateral, resolver, model_oracle).abi_encode(),
            ),
            creation(
                "MarketAccounts",
                market_accounts,
                &MarketAccounts::BYTECODE,
                (collateral, resolver, round_clerk, model_oracle).abi_encode(),
            ),
        ];
        Self {
            contracts: Contracts {
                registry,
                market,
                market_orders: Some(market_orders),
                market_accounts: Some(market_accounts),
                resolver,
                round_clerk: Some(round_clerk),
                harness,
                prompts,
                oracle,
                lens,
                court,
                hearings,
                clerk,
                filings: Some(filings),
                briefs: Some(briefs),
                case_records: Some(case_records),
                court_rules,
                court_prompts,
                vote,
                court_lens,
            },
            creations,
        }
    }
}

impl ContractCreation {
    /// Sends the creation transaction, and checks the resulting address.
    pub async fn send(&self, signer: &Signer) -> Result<(), DeployError> {
        let (name, expected) = (self.name, self.address);
        let found = signer.create(self.code.clone()).await.map_err(|source| DeployError::Creation { name, source })?;
        if found == expected { Ok(()) } else { Err(DeployError::NonceTaken { name, expected, found }) }
    }
}

/// Deploys every contract. No other transaction may be sent from `signer` meanwhile.
pub async fn deploy_contracts(signer: &Signer, settings: &DeploySettings) -> Result<Contracts, DeployError> {
    let first_nonce = signer.rpc().get_nonce(signer.address(), Block::Pending).await?;
    let plan = DeploymentPlan::new(signer.address(), first_nonce, settings);
    for creation in &plan.creations {
        creation.send(signer).await?;
    }
    Ok(plan.contracts)
}

/// Registers each shipped framework that the registry lacks.
pub async fn register_shipped_frameworks(signer: &Signer, registry: Address) -> Result<(), SignerError> {
    for framework in READY.map(|shipped| shipped.to_framework()) {
        if !signer.rpc().call(registry, &FrameworkRegistry::isRegisteredCall::new((framework.id(),))).await? {
            signer.call(registry, &build_register_call(&framework)).await?;
        }
    }
    Ok(())
}
