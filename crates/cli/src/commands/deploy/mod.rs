//! `construe deploy`

mod backend;
mod checks;
mod files;
mod incentives;

use std::io;
use std::path::PathBuf;

use alloy_primitives::{Address, U256};
use construe_client::contracts::transactions::CallBuilder;
use construe_client::native::deploy::{DeployError, DeploySettings, DeploymentPlan, register_shipped_frameworks};
use construe_client::native::ritual_secret::{SecretError, store_missing_secrets};
use construe_client::native::signer::{Signer, SignerError};
use construe_client::rpc::{Rpc, RpcError};
use construe_protocol::abi::RitualOracle;
use construe_protocol::amount::{self, AmountError};
use construe_protocol::deployment::{Backend, Collateral, Deployment, RITUAL_MODEL};
use construe_protocol::market::amm::{BPS, MAX_CASH, MIN_ODDS_BPS, MIN_RESERVE};
use construe_protocol::version::Protocol;

use self::files::DeploymentFiles;
use crate::coins;
use crate::input::InputError;
use crate::output::{self, FormatArgs, OutputError};
use crate::target::SignerArgs;

/// The `Market` constructor rejects a lower value, and would do so halfway through a deployment.
const MIN_LIQUIDITY: u128 = MIN_RESERVE * BPS as u128 / MIN_ODDS_BPS as u128;

#[derive(clap::Args)]
pub struct Args {
    /// A short key for links and commands, such as "ritual"
    #[arg(long, value_parser = parse_id)]
    id: String,
    /// The name that the site shows [default: the id]
    #[arg(long)]
    name: Option<String>,
    /// The chain that the RPCs must serve
    #[arg(long, value_name = "N")]
    chain_id: u64,
    /// An RPC for the site's visitors; repeat for several. It is published, so it must contain no API key
    #[arg(long = "public-rpc", value_name = "URL", required = true, value_delimiter = ',', value_parser = parse_url)]
    public_rpcs: Vec<String>,
    /// An RPC to deploy through, which is not saved [default: the public ones]
    #[arg(long, value_name = "URL", env = "CONSTRUE_DEPLOY_RPC", hide_env_values = true)]
    rpc: Option<String>,
    /// An IPFS gateway for the site's visitors; repeat for several
    #[arg(long = "gateway", value_name = "URL", value_delimiter = ',', value_parser = parse_url)]
    gateways: Vec<String>,
    /// The chain's block explorer
    #[arg(long, value_name = "URL", value_parser = parse_url)]
    explorer: Option<String>,
    /// The symbol of the chain's native coin; required for the operator back end
    #[arg(long, value_name = "SYMBOL", required = false, required_if_eq("backend", "operator"))]
    #[arg(default_value_if("backend", "ritual", "RITUAL"))]
    native_symbol: String,
    /// The ERC-20 that markets trade in [default: the chain's native coin]
    #[arg(long, value_name = "ADDRESS")]
    token: Option<Address>,
    /// An ERC20Votes token with a timestamp clock, whose holders may vote after the court [default: no votes]
    #[arg(long, value_name = "ADDRESS")]
    vote_token: Option<Address>,
    /// The minimum liquidity of a new market, in the collateral
    #[arg(long, value_name = "AMOUNT")]
    min_liquidity: String,
    /// What a creator prepays for those who start its rounds, in the collateral. A quarter should exceed a round's fee
    #[arg(long, value_name = "AMOUNT")]
    bounty: String,
    /// The deployments file to add the deployment to
    #[arg(long, value_name = "FILE", default_value = "public/deployments.json")]
    out: PathBuf,
    /// Run the checks and print the deployment, but send and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    backend: backend::BackendArgs,
    #[command(flatten)]
    sender: SignerArgs,
}

#[derive(Debug, thiserror::Error)]
pub enum DeployCommandError {
    #[error("{path} lists a deployment {id:?} already; choose another --id")]
    DuplicateId { id: String, path: PathBuf },
    #[error(
        "{0} records an unfinished deployment with another key, chain, settings or build. Repeat that command, or delete the file to start over"
    )]
    PlanMismatch(PathBuf),
    #[error(
        "{0}. It recorded an unfinished deployment. Delete it to start over; the contracts created so far hold no funds"
    )]
    CorruptProgress(InputError),
    #[error("the nonce reserved for {name} was used by another transaction. Delete {progress} to start over")]
    NonceSpent { name: &'static str, progress: PathBuf },
    #[error("the public RPC {host} is on chain {found}, which differs from --chain-id")]
    ChainIdMismatch { host: String, found: u64 },
    #[error("the Ritual back end requires Ritual mainnet, chain 784, but --chain-id is {0}")]
    NotRitual(u64),
    #[error("this chain has no {name} at {address}, which the Ritual oracle requires")]
    NoSystemContract { name: &'static str, address: Address },
    #[error("Ritual's model registry does not list {RITUAL_MODEL}, the model that every market names")]
    ModelNotListed,
    #[error("failed to read the Scheduler's rent, on which the oracle's fees depend: {0}")]
    UnreadableRent(RpcError),
    #[error("{address} is not an ERC-20 token: {cause}")]
    NotAToken { address: Address, cause: RpcError },
    #[error("the {0} constructor reverted. It requires 1 to 16 distinct executors and 1 to 16 models")]
    InvalidOracleSettings(&'static str),
    #[error("--vote-token must be an ERC20Votes token whose CLOCK_MODE() is \"mode=timestamp\"")]
    InvalidVoteToken,
    #[error("{flag}: {cause}")]
    Amount { flag: &'static str, cause: AmountError },
    #[error("{flag} must be from {min} to {max}")]
    AmountOutOfRange { flag: &'static str, min: String, max: String },
    #[error("--bounty must exceed a round's fee of {round_fee}; above {threshold}, every round is worth starting")]
    BountyTooLow { round_fee: String, threshold: String },
    #[error(
        "a quarter of --bounty and a twentieth of --min-liquidity total {min_reward}, which must exceed the largest \
         court fee of {court_fee}, or a successful challenger can lose money"
    )]
    RewardTooLow { min_reward: String, court_fee: String },
    #[error("{0} has a pending transaction; run this command again when it is mined")]
    PendingTransaction(Address),
    #[error("insufficient balance: {deployer} holds {balance}, and the deployment may cost up to {max_cost}")]
    InsufficientBalance { deployer: Address, balance: String, max_cost: String },
    #[error("cannot write {path}: {cause}")]
    Write { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Read(#[from] InputError),
    #[error(transparent)]
    Rpc(#[from] RpcError),
    #[error(transparent)]
    Send(#[from] SignerError),
    #[error(transparent)]
    Create(#[from] DeployError),
    #[error(transparent)]
    Secret(#[from] SecretError),
    #[error(transparent)]
    Output(#[from] OutputError),
}

impl Args {
    /// Each step reads the chain first, so repeating the command completes an interrupted deployment.
    pub async fn run(self) -> Result<(), DeployCommandError> {
        let files = DeploymentFiles::open(&self.out, &self.id)?;
        let signer = self.connect_signer().await?;
        let is_ritual = self.backend.to_backend() == Backend::Ritual;
        if is_ritual {
            checks::check_ritual_chain(signer.rpc(), self.chain_id).await?;
        }
        let collateral = checks::fetch_collateral(signer.rpc(), self.token, &self.native_symbol).await?;
        let settings = DeploySettings {
            collateral: self.token,
            min_liquidity: parse_amount_flag("--min-liquidity", &self.min_liquidity, MIN_LIQUIDITY, &collateral)?,
            bounty: parse_amount_flag("--bounty", &self.bounty, 0, &collateral)?,
            oracle: self.backend.to_oracle(signer.address()),
            vote_token: self.vote_token,
        };

        if !self.dry_run {
            signer.confirm_recorded_transactions().await?;
        }
        let nonce = checks::get_confirmed_nonce(&signer).await?;
        let first_nonce = files.load_first_nonce(self.chain_id, signer.address(), &settings)?.unwrap_or(nonce);
        let plan = DeploymentPlan::new(signer.address(), first_nonce, &settings);
        let sent_count = plan.creations.len().min(nonce.saturating_sub(first_nonce) as usize);
        let (completed, remaining) = plan.creations.split_at(sent_count);
        for creation in completed {
            if signer.rpc().get_code(creation.address).await?.is_empty() {
                return Err(DeployCommandError::NonceSpent { name: creation.name, progress: files.progress_path });
            }
            output::print_note(format_args!("{} is at {} already", creation.name, creation.address));
        }
        let oracle = plan.contracts.oracle;
        for creation in remaining.iter().filter(|creation| [oracle, plan.contracts.vote].contains(&creation.address)) {
            checks::simulate_constructor(&signer, creation).await?;
        }
        // A rise in Ritual's prices must not keep an interrupted deployment from finishing.
        if completed.is_empty() {
            incentives::check_bounty(signer.rpc(), &settings, &self.native_symbol).await?;
        }
        incentives::warn_if_too_few_executors(&settings);
        let float_balance =
            if is_ritual && remaining.is_empty() { get_float_balance(signer.rpc(), oracle).await? } else { U256::ZERO };
        let top_up = self.backend.float.unwrap_or_default().saturating_sub(float_balance);
        let max_cost =
            coins::format_cost(checks::check_balance(&signer, remaining, top_up).await?, &self.native_symbol);
        output::print_note(format_args!(
            "The checks passed. Deploying from {} takes at most about {max_cost}.",
            signer.address()
        ));

        let deployment = self.build_deployment(collateral, &plan);
        if self.dry_run {
            return Ok(output::print_json(&deployment)?);
        }
        files.save_progress(self.chain_id, first_nonce, &plan)?;
        for creation in remaining {
            output::print_note(format_args!("Deploying {} at {}", creation.name, creation.address));
            creation.send(&signer).await?;
        }
        output::print_note("Registering the shipped frameworks");
        register_shipped_frameworks(&signer, plan.contracts.registry).await?;
        if is_ritual {
            output::print_note("Storing the keyholder's secret with each agent executor");
            store_missing_secrets(&signer, oracle).await?;
        }
        if !top_up.is_zero() {
            output::print_note(format_args!("Adding {} to the float", coins::format_cost(top_up, &self.native_symbol)));
            signer.execute_call(&CallBuilder::new(&deployment).top_up_oracle(top_up)).await?;
        }
        files.save_deployment(&deployment)?;

        if self.format.json {
            return Ok(output::print_json(&deployment)?);
        }
        Ok(output::print_text(format_args!(
            "Added {} to {list}. Publish a site for it with `construe publish --deployments {list}`.",
            self.id,
            list = self.out.display()
        ))?)
    }

    async fn connect_signer(&self) -> Result<Signer, DeployCommandError> {
        let public = Rpc::new(&self.public_rpcs);
        for node in public.split_by_host() {
            let found = node.get_chain_id().await?;
            if found != self.chain_id {
                return Err(DeployCommandError::ChainIdMismatch { host: node.host().to_owned(), found });
            }
        }
        let rpc = self.rpc.as_ref().map_or(public, |url| Rpc::new([url]));
        Ok(self.sender.connect_through(rpc, self.chain_id).await?)
    }

    fn build_deployment(&self, collateral: Collateral, plan: &DeploymentPlan) -> Deployment {
        Deployment {
            protocol: Protocol::CURRENT,
            id: self.id.clone(),
            name: self.name.clone().unwrap_or_else(|| self.id.clone()),
            chain_id: self.chain_id,
            rpcs: self.public_rpcs.clone(),
            gateways: self.gateways.clone(),
            explorer: self.explorer.clone(),
            native_symbol: self.native_symbol.clone(),
            collateral,
            backend: self.backend.to_backend(),
            contracts: plan.contracts,
            executors: self.backend.executors.clone(),
            models: self.backend.list_models(),
            devnet: None,
        }
    }
}

async fn get_float_balance(rpc: &Rpc, oracle: Address) -> Result<U256, RpcError> {
    let available = rpc.call(oracle, &RitualOracle::availableBalanceCall {}).await?;
    Ok(available.saturating_add(rpc.call(oracle, &RitualOracle::reservedBalanceCall {}).await?))
}

fn parse_amount_flag(
    flag: &'static str,
    text: &str,
    min: u128,
    collateral: &Collateral,
) -> Result<u128, DeployCommandError> {
    let units = amount::parse(text, collateral.decimals).map_err(|cause| DeployCommandError::Amount { flag, cause })?;
    u128::try_from(units).ok().filter(|units| (min..=MAX_CASH).contains(units)).ok_or_else(|| {
        let [min, max] = [min, MAX_CASH].map(|units| amount::format_exact(U256::from(units), collateral.decimals));
        DeployCommandError::AmountOutOfRange { flag, min, max }
    })
}

#[derive(Debug, thiserror::Error)]
enum FlagError {
    #[error("an id is 1 to 32 lower-case letters, digits and hyphens")]
    InvalidId,
    #[error("a public URL must start with https:// or http://, and contain no user name or password")]
    InvalidUrl,
}

fn parse_id(text: &str) -> Result<String, FlagError> {
    let has_valid_characters =
        text.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-');
    if has_valid_characters && (1..=32).contains(&text.len()) { Ok(text.to_owned()) } else { Err(FlagError::InvalidId) }
}

fn parse_url(text: &str) -> Result<String, FlagError> {
    let url = text.trim();
    let is_http = url.starts_with("https://") || url.starts_with("http://");
    if is_http && !url.contains('@') { Ok(url.to_owned()) } else { Err(FlagError::InvalidUrl) }
}
