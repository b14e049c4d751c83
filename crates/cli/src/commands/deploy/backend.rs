//! The flags that configure a deployment's oracle.

use alloy_primitives::{Address, U256};
use construe_client::native::deploy::{OperatorFees, OracleSettings};
use construe_protocol::deployment;

use crate::coins;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum BackendKind {
    /// Ritual's enclaves run the jobs
    Ritual,
    /// Executors that you name run the jobs, on any EVM chain
    Operator,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Back end")]
pub struct BackendArgs {
    #[arg(long, value_name = "KIND")]
    backend: BackendKind,
    /// Ritual: the oracle's initial float, in the chain's coin. It can never be withdrawn
    #[arg(long, value_name = "AMOUNT", value_parser = coins::parse)]
    #[arg(required_if_eq("backend", "ritual"), conflicts_with_all = ["executors", "models", "fees"])]
    pub float: Option<U256>,
    /// Operator: the cold key of an executor, whom users must trust; repeat for three or more
    #[arg(long = "executor", value_name = "ADDRESS", value_delimiter = ',', required_if_eq("backend", "operator"))]
    pub executors: Vec<Address>,
    /// Operator: a model that markets may use; repeat for several
    #[arg(long = "model", value_name = "ID", value_delimiter = ',', required_if_eq("backend", "operator"))]
    models: Vec<String>,
    /// Operator: what an executor earns for research, an inference and a snapshot, in the chain's coin
    #[arg(long, num_args = 3, action = clap::ArgAction::Set, value_names = ["RESEARCH", "INFERENCE", "SNAPSHOT"])]
    #[arg(value_parser = coins::parse, required_if_eq("backend", "operator"))]
    fees: Vec<U256>,
}

impl BackendArgs {
    pub fn to_backend(&self) -> deployment::Backend {
        match self.backend {
            BackendKind::Ritual => deployment::Backend::Ritual,
            BackendKind::Operator => deployment::Backend::Operator,
        }
    }

    pub fn list_models(&self) -> Vec<String> {
        crate::agents::trim_names(&self.models)
    }

    pub fn to_oracle(&self, deployer: Address) -> OracleSettings {
        let fee = |index: usize| self.fees[index].saturating_to();
        match self.backend {
            BackendKind::Ritual => OracleSettings::Ritual { keyholder: deployer },
            BackendKind::Operator => OracleSettings::Operator {
                executors: self.executors.clone(),
                models: self.list_models(),
                fees: OperatorFees { research: fee(0), inference: fee(1), snapshot: fee(2) },
            },
        }
    }
}
