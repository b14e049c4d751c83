use std::path::Path;
use std::{fs, io};

use serde_json::{Value, json};
use tokio::process::Command;

use super::{ServerProcess, ToolError, parse_listen_url};

const PROGRAM: &str = "ipfs";

/// An offline Kubo node with its own repository.
pub struct Kubo {
    pub daemon: ServerProcess,
    pub gateway: String,
    /// The URL of the full admin RPC, which must not be exposed to web pages.
    pub api: String,
}

impl Kubo {
    pub async fn start(directory: &Path, gateway_port: u16) -> Result<Self, ToolError> {
        run_command(create_ipfs_command(directory).args(["init", "--profile", "test", "--empty-repo"])).await?;
        let config = directory.join("ipfs/config");
        set_gateway_port(&config, gateway_port).map_err(ToolError::map_file_error(&config))?;

        let mut command = create_ipfs_command(directory);
        command.args(["daemon", "--offline"]);
        let (daemon, banner) = ServerProcess::start(PROGRAM, &mut command, directory, "Daemon is ready").await?;
        Ok(Self {
            daemon,
            gateway: parse_listen_url(PROGRAM, &banner, "Gateway server listening")?,
            api: parse_listen_url(PROGRAM, &banner, "RPC API server listening")?,
        })
    }
}

fn create_ipfs_command(directory: &Path) -> Command {
    let mut command = Command::new(PROGRAM);
    command.env("IPFS_PATH", directory.join("ipfs")).env("IPFS_TELEMETRY", "off").kill_on_drop(true);
    command
}

async fn run_command(command: &mut Command) -> Result<String, ToolError> {
    let output = command.output().await.map_err(ToolError::map_spawn_error(PROGRAM))?;
    let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
    if !output.status.success() {
        return Err(ToolError::Stopped { program: PROGRAM, log: text(&output.stderr) });
    }
    Ok(text(&output.stdout))
}

fn set_gateway_port(path: &Path, port: u16) -> io::Result<()> {
    let mut config: Value = serde_json::from_slice(&fs::read(path)?)?;
    config["Addresses"]["Gateway"] = json!(format!("/ip4/127.0.0.1/tcp/{port}"));
    fs::write(path, config.to_string())
}
