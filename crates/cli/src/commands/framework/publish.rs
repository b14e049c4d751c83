//! `construe framework publish`

use std::path::PathBuf;

use construe_client::contracts::transactions::CallBuilder;
use construe_client::ipfs::gateways::Gateways;
use serde_json::json;

use super::{FrameworkCommandError, load_valid_framework};
use crate::output::{self, FormatArgs};
use crate::pin::PinArgs;
use crate::target::{SignerArgs, TargetArgs, create_registry_client};

#[derive(clap::Args)]
pub struct Args {
    /// The framework's directory, or a .tar or .tar.gz
    #[arg(value_name = "DIR|FILE")]
    source: PathBuf,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    pin: PinArgs,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    sender: SignerArgs,
}

impl Args {
    /// Idempotent: a framework that is already registered is only pinned.
    pub async fn run(self) -> Result<(), FrameworkCommandError> {
        let deployment = self.target.load_deployment().await?;
        let framework = load_valid_framework(&self.source, deployment.backend)?;
        let signer = match create_registry_client(&deployment).get_listing(framework.id()).await? {
            Some(listing) => {
                output::print_note(format_args!("already registered by {}", listing.author));
                None
            }
            None => Some(self.sender.connect_signer(&deployment).await?),
        };
        let service = self.pin.select_service()?;
        if let Some(service) = &service {
            service
                .pin_file(framework.tarball(), &Gateways::new(self.pin.gateways.iter().chain(&deployment.gateways)))
                .await?;
            output::print_note(format_args!("pinned {} and fetched it back", framework.cid()));
        }
        let transaction = match signer {
            Some(signer) => {
                Some(signer.execute_call(&CallBuilder::new(&deployment).register_framework(&framework)).await?)
            }
            None => None,
        };
        if !self.format.json {
            return Ok(output::print_text(framework.id())?);
        }
        Ok(output::print_json(&json!({
            "id": framework.id(),
            "cid": framework.cid().to_string(),
            "pinned": service.is_some(),
            "transaction": transaction.map(|receipt| receipt.transaction_hash),
        }))?)
    }
}
