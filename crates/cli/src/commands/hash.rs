//! `construe hash`: recomputes the contracts' commitments offline.

use std::path::PathBuf;

use alloy_primitives::{B256, U256};
use construe_protocol::market::spec;
use construe_protocol::terms::compute_request_binding;
use serde::Deserialize;

use crate::input::{self, InputError};
use crate::output::{self, FormatArgs, OutputError};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    hash: HashCommand,
}

#[derive(clap::Subcommand)]
enum HashCommand {
    /// Print the request binding that `startInvestigation` emits for a market
    Binding {
        /// A market's JSON. Only question, frameworkId and sourceAllowlist are read
        #[arg(value_name = "MARKET.json")]
        market: PathBuf,
        /// The market's id
        #[arg(long, value_name = "N", value_parser = parse_market_id)]
        market_id: U256,
        #[command(flatten)]
        format: FormatArgs,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object with question, frameworkId and sourceAllowlist")]
struct BindingFields {
    question: String,
    #[serde(deserialize_with = "spec::parse_framework_id")]
    framework_id: B256,
    source_allowlist: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum HashCommandError {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Output(#[from] OutputError),
    #[error("a market id must be a non-negative integer below 2^256")]
    InvalidMarketId,
}

impl Args {
    pub fn run(self) -> Result<(), HashCommandError> {
        let HashCommand::Binding { market, market_id, format } = self.hash;
        let BindingFields { question, framework_id, source_allowlist } = input::read_json(&market)?;
        let binding = compute_request_binding(market_id, framework_id, &question, &source_allowlist);
        if format.json {
            output::print_json(&serde_json::json!({ "requestBinding": binding }))?;
        } else {
            output::print_text(binding)?;
        }
        Ok(())
    }
}

/// Rejects an empty string, such as an unset shell variable, which `U256::from_str` parses as zero.
fn parse_market_id(text: &str) -> Result<U256, HashCommandError> {
    text.trim().parse().ok().filter(|_| !text.trim().is_empty()).ok_or(HashCommandError::InvalidMarketId)
}
