//! `construe ipfs`: reads a file from a CAR or from gateways, and prints it only if it is complete and verified.

use std::path::PathBuf;

use construe_client::ipfs::gateways::{FetchError, Gateways};
use construe_protocol::ipfs::{IpfsError, IpfsPath, MAX_FILE_BYTES, read_file_from_car};

use crate::input::{self, InputError};
use crate::output::{self, OutputError};

const MAX_CAR_BYTES: usize = 2 * MAX_FILE_BYTES;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print a file's bytes, or nothing if any block is invalid or missing
    Cat {
        #[arg(value_name = "CID[/path]")]
        path: String,
        #[command(flatten)]
        source: BlockSource,
    },
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct BlockSource {
    /// Read the blocks from a CARv1 file
    #[arg(long, value_name = "FILE")]
    car: Option<PathBuf>,
    /// Fetch the blocks from a gateway; repeat the flag to query several concurrently
    #[arg(long, value_name = "URL")]
    gateway: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum IpfsCommandError {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Output(#[from] OutputError),
    #[error(transparent)]
    Content(#[from] IpfsError),
    #[error(transparent)]
    Fetch(#[from] FetchError),
}

impl Args {
    pub async fn run(self) -> Result<(), IpfsCommandError> {
        let Command::Cat { path, source } = self.command;
        let path: IpfsPath = path.parse()?;
        let file = match source.car {
            Some(car) => read_file_from_car(&input::read_bytes(&car, MAX_CAR_BYTES)?, &path)?,
            None => Gateways::new(source.gateway).fetch_file(&path).await?,
        };
        Ok(output::write_bytes(&file)?)
    }
}
