//! The flags that select a pinning service.

use construe_client::ipfs::pinning::PinningService;

const PINATA_VARIABLE: &str = "PINATA_JWT";

#[derive(clap::Args)]
#[command(next_help_heading = "Pinning")]
pub struct PinArgs {
    /// Pin on the Kubo node with this RPC address
    #[arg(long, value_name = "URL", group = "service")]
    kubo: Option<String>,
    /// Pin with Pinata, using the key in PINATA_JWT
    #[arg(long, group = "service")]
    pinata: bool,
    /// A gateway to fetch the pin back from; repeat for several
    #[arg(long = "gateway", value_name = "URL", value_delimiter = ',', requires = "service")]
    pub gateways: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
#[error("set {PINATA_VARIABLE} to a Pinata key that may upload files")]
pub struct MissingPinataKeyError;

impl PinArgs {
    pub fn select_service(&self) -> Result<Option<PinningService>, MissingPinataKeyError> {
        if self.pinata {
            return Ok(Some(PinningService::Pinata {
                jwt: std::env::var(PINATA_VARIABLE).map_err(|_| MissingPinataKeyError)?,
            }));
        }
        Ok(self.kubo.clone().map(|api| PinningService::Kubo { api }))
    }
}
