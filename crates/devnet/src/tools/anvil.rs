use std::path::Path;

use construe_protocol::deployment::Backend;
use tokio::process::Command;

use super::{ServerProcess, ToolError, parse_listen_url};
use crate::contracts::get_chain_id_and_symbol;

const PROGRAM: &str = "anvil";
const READY_PREFIX: &str = "Listening on";

pub struct Anvil {
    pub daemon: ServerProcess,
    pub url: String,
}

impl Anvil {
    /// Starts a chain on a free port. For the Ritual back end it mines only on request, in FIFO order. For the operator
    /// back end it has anvil's default rules and limits.
    pub async fn start(directory: &Path, genesis_time: u64, backend: Backend) -> Result<Self, ToolError> {
        let mut command = Command::new(PROGRAM);
        match backend {
            Backend::Ritual => command.args(["--no-mining", "--order", "fifo"]).args([
                "--hardfork",
                "shanghai",
                "--code-size-limit",
                "24576",
                "--gas-limit",
                "100000000",
            ]),
            // Empty blocks keep the chain's time moving between transactions.
            Backend::Operator => command.args(["--mixed-mining", "--block-time", "2"]),
        };
        command
            .args(["--host", "127.0.0.1", "--port", "0", "--no-cors"])
            .args([
                "--chain-id",
                &get_chain_id_and_symbol(backend).0.to_string(),
                "--timestamp",
                &genesis_time.to_string(),
            ])
            // Without pruning, anvil writes old states to the home directory and leaves them there if killed.
            .args(["--prune-history", "512", "--balance", "100000", "--base-fee", "100000000", "--color", "never"]);
        let (daemon, banner) = ServerProcess::start(PROGRAM, &mut command, directory, READY_PREFIX).await?;
        Ok(Self { daemon, url: parse_listen_url(PROGRAM, &banner, READY_PREFIX)? })
    }
}
