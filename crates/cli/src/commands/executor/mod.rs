//! `construe executor`: show an operator deployment's executors, and act with one's cold key.

mod session;
mod show;

use alloy_primitives::{Address, U256};
use construe_client::contracts::executors::{ExecutorKeyError, NotOperatorError};
use construe_client::native::signer::SignerError;
use construe_client::rpc::RpcError;
use construe_protocol::address::parse_address;

pub use self::session::ExecutorSession;
use crate::coins;
use crate::output::{FormatArgs, OutputError};
use crate::target::{SignerArgs, TargetArgs, TargetError};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print the executors, their keys and pay, the unspent fees and the listed models
    Show {
        #[command(flatten)]
        format: FormatArgs,
        #[command(flatten)]
        target: TargetArgs,
    },
    /// Replace the hot key, with which `construe resolve` answers jobs
    RotateKey {
        /// The address of the new hot key
        #[arg(value_name = "ADDRESS", value_parser = parse_address)]
        hot_key: Address,
        #[command(flatten)]
        cold_key: ColdKeyArgs,
    },
    /// Vote to remove an executor for good
    VoteRemove {
        /// The executor's cold key
        #[arg(value_name = "ADDRESS", value_parser = parse_address)]
        executor: Address,
        #[command(flatten)]
        cold_key: ColdKeyArgs,
    },
    /// Vote to list a model for good
    VoteModel {
        /// The name that markets and answers may then use
        #[arg(value_name = "NAME")]
        model: String,
        #[command(flatten)]
        cold_key: ColdKeyArgs,
    },
    /// Vote to credit unspent fees in equal parts to the active executors
    VoteShare {
        /// In whole coins. Leave the fees of running rounds and cases, from which their answers are paid
        #[arg(value_name = "AMOUNT", value_parser = coins::parse)]
        amount: U256,
        #[command(flatten)]
        cold_key: ColdKeyArgs,
    },
    /// Send the executor's pay to an address
    Withdraw {
        /// The recipient
        #[arg(value_name = "ADDRESS", value_parser = parse_address)]
        to: Address,
        #[command(flatten)]
        cold_key: ColdKeyArgs,
    },
}

#[derive(clap::Args)]
struct ColdKeyArgs {
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    sender: SignerArgs,
}

#[derive(Debug, thiserror::Error)]
pub enum ExecutorCommandError {
    #[error("the deployment {0:?} runs protocol 1, whose keys, executors and models cannot change")]
    Immutable(String),
    #[error("{address} is already a key of the executor {executor}")]
    KeyInUse { address: Address, executor: Address },
    #[error("the zero address cannot be a key or a recipient")]
    ZeroAddress,
    #[error("{0} is the last active executor, and cannot be removed")]
    LastExecutor(Address),
    #[error("the model {0:?} is listed already")]
    ModelAlreadyListed(String),
    #[error("a model's name must be 1 to {max_bytes} printable ASCII characters with no spaces; found {model:?}")]
    InvalidModelName { model: String, max_bytes: usize },
    #[error("the amount must be above 0 and at most the unspent fees, {0}")]
    AmountOutOfRange(String),
    #[error(transparent)]
    NotOperator(#[from] NotOperatorError),
    #[error(transparent)]
    Key(#[from] ExecutorKeyError),
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(transparent)]
    Rpc(#[from] RpcError),
    #[error(transparent)]
    Signer(#[from] SignerError),
    #[error(transparent)]
    Output(#[from] OutputError),
}

impl Args {
    pub async fn run(self) -> Result<(), ExecutorCommandError> {
        match self.command {
            Command::Show { format, target } => show::print_executors(&target.load_deployment().await?, format).await,
            Command::RotateKey { hot_key, cold_key } => cold_key.open_session().await?.rotate_key(hot_key).await,
            Command::VoteRemove { executor, cold_key } => cold_key.open_session().await?.vote_to_remove(executor).await,
            Command::VoteModel { model, cold_key } => cold_key.open_session().await?.vote_to_list(model.trim()).await,
            Command::VoteShare { amount, cold_key } => cold_key.open_session().await?.vote_to_share(amount).await,
            Command::Withdraw { to, cold_key } => cold_key.open_session().await?.withdraw(to).await,
        }
    }
}

impl ColdKeyArgs {
    async fn open_session(&self) -> Result<ExecutorSession, ExecutorCommandError> {
        let deployment = self.target.load_deployment().await?;
        ExecutorSession::open(&deployment, self.sender.connect_signer(&deployment).await?).await
    }
}
