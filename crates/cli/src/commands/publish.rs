//! `construe publish`

use std::path::PathBuf;

use construe_client::ipfs::gateways::Gateways;
use construe_client::ipfs::site::{Site, SiteError};
use construe_client::transport::Http;
use construe_protocol::deployment::parse_deployments;
use construe_protocol::ipfs::IpfsPath;
use serde_json::{Value, json};

use crate::input::{self, InputError};
use crate::output::{self, FormatArgs, OutputError};
use crate::pin::{MissingPinataKeyError, PinArgs};

const LIST_NAME: &str = "deployments.json";

#[derive(clap::Args)]
#[command(mut_arg("gateways", |gateways| gateways.required(true)))]
pub struct Args {
    /// A built site: a directory, or the CID of a release, which is fetched through the gateways
    #[arg(value_name = "DIR|CID", default_value = "dist")]
    site: PathBuf,
    /// Publish this list in place of the site's own deployments.json
    #[arg(long, value_name = "FILE")]
    deployments: Option<PathBuf>,
    #[command(flatten)]
    format: FormatArgs,
    #[command(flatten)]
    pin: PinArgs,
}

#[derive(Debug, thiserror::Error)]
pub enum PublishCommandError {
    #[error("the site has no valid {LIST_NAME} ({0}); pass a list with --deployments")]
    InvalidSiteList(serde_json::Error),
    #[error("{0} is not a list of deployments: {1}")]
    InvalidList(PathBuf, serde_json::Error),
    #[error(transparent)]
    Site(#[from] SiteError),
    #[error(transparent)]
    Deployments(#[from] InputError),
    #[error(transparent)]
    Key(#[from] MissingPinataKeyError),
    #[error(transparent)]
    Output(#[from] OutputError),
}

impl Args {
    pub async fn run(self) -> Result<(), PublishCommandError> {
        let service = self.pin.select_service()?.expect("--gateway is required, and requires a service");
        let gateways = Gateways::new(&self.pin.gateways);
        let mut site = self.load_site(&gateways).await?;
        let deployments = if let Some(path) = &self.deployments {
            // Untyped, so that fields of a later release are kept. The output has no BOM.
            let list = format!("{:#}\n", input::read_json::<Value>(path)?).into_bytes();
            let deployments =
                parse_deployments(&list).map_err(|cause| PublishCommandError::InvalidList(path.clone(), cause))?;
            site.insert_file(LIST_NAME, list);
            deployments
        } else {
            parse_deployments(site.get_file(LIST_NAME).unwrap_or_default())
                .map_err(PublishCommandError::InvalidSiteList)?
        };
        let ids: Vec<_> = deployments.iter().map(|deployment| deployment.id.as_str()).collect();
        match ids[..] {
            [] => output::print_note("The site lists no deployment, so it will show only its setup page."),
            _ => output::print_note(format_args!("The site lists: {}", ids.join(", "))),
        }

        let (files, bytes) = (site.files().len(), site.files().map(|(_, bytes)| bytes.len()).sum::<usize>());
        output::print_note(format_args!("Uploading {files} files, {bytes} bytes"));
        let cid = site.upload(&Http::default(), &service).await?;
        let report_progress = |name: &str| output::print_note(format_args!("Fetched back {name}"));
        site.verify_upload(cid, &gateways, report_progress).await?;

        if self.format.json {
            return Ok(output::print_json(&json!({ "cid": cid.to_string(), "files": files, "bytes": bytes }))?);
        }
        Ok(output::print_text(cid)?)
    }

    async fn load_site(&self, gateways: &Gateways) -> Result<Site, SiteError> {
        match self.site.to_string_lossy().parse() {
            Ok(IpfsPath { root, names }) if names.is_empty() && !self.site.is_dir() => {
                output::print_note(format_args!("Fetching {root}"));
                Site::fetch(root, gateways).await
            }
            _ => Site::read_directory(&self.site),
        }
    }
}
