//! The deployments in `deployments.json`, and the user's endpoint overrides.

use std::sync::OnceLock;

use construe_client::transport::{Http, Request, Transport, TransportError};
use construe_protocol::deployment::{Deployment, parse_deployments};
use construe_protocol::version::Protocol;
use serde::{Deserialize, Serialize};

use crate::platform::storage;

const ENDPOINTS_VERSION: u32 = 1;

static DEPLOYMENTS: OnceLock<Vec<Deployment>> = OnceLock::new();

#[derive(Clone, Debug, thiserror::Error)]
pub enum DeploymentError {
    #[error("The gateway that serves this site {0}.")]
    Unreachable(#[from] TransportError),
    #[error("This site's deployments.json could not be fetched (HTTP {0}).")]
    HttpStatus(u16),
    #[error("This site's deployments.json is not valid: {0}.")]
    Invalid(String),
    #[error("This copy of the site lists no deployment.")]
    EmptyList,
    #[error("The link is for the deployment {0:?}, which this copy of the site does not list.")]
    UnknownId(String),
    #[error("The part of Construe that reads protocol {0} could not be loaded from this gateway.")]
    DecoderUnavailable(Protocol),
}

/// The user's hosts for one deployment. Contract addresses cannot be overridden.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Endpoints {
    pub rpcs: Vec<String>,
    pub gateways: Vec<String>,
}

impl Endpoints {
    /// Takes effect on the next page load. Returns false if the browser did not store them.
    pub fn save(&self, deployment: &Deployment) -> bool {
        storage::save(&Self::get_storage_key(deployment), ENDPOINTS_VERSION, self)
    }

    pub fn remove(deployment: &Deployment) {
        storage::remove(&Self::get_storage_key(deployment));
    }

    fn get_storage_key(deployment: &Deployment) -> String {
        format!("endpoints.{}", deployment.id)
    }
}

/// The deployments in `deployments.json`, without endpoint overrides.
pub fn list_deployments() -> &'static [Deployment] {
    DEPLOYMENTS.get().map_or(&[], Vec::as_slice)
}

pub(crate) async fn fetch_deployments() -> Result<&'static [Deployment], DeploymentError> {
    let response = Http::default().send(Request::get("deployments.json")).await?;
    if !response.is_success() {
        return Err(DeploymentError::HttpStatus(response.status));
    }
    let deployments = parse_deployments(&response.body);
    let deployments = deployments.map_err(|cause| DeploymentError::Invalid(cause.to_string()))?;
    Ok(DEPLOYMENTS.get_or_init(|| deployments))
}

/// The deployment that a route's `on` parameter names, which is the first if `id` is empty.
///
/// An unknown `id` never falls back to another deployment, where the same market id is a different market.
pub(crate) fn find_deployment<'a>(listed: &'a [Deployment], id: &str) -> Result<&'a Deployment, DeploymentError> {
    match id {
        "" => listed.first().ok_or(DeploymentError::EmptyList),
        id => listed.iter().find(|listed| listed.id == id).ok_or_else(|| DeploymentError::UnknownId(id.to_owned())),
    }
}

pub(crate) fn select_deployment(listed: &[Deployment], id: &str) -> Result<Deployment, DeploymentError> {
    find_deployment(listed, id).map(apply_endpoints)
}

/// `deployment` with the user's own hosts, if any are stored for it.
pub(crate) fn apply_endpoints(deployment: &Deployment) -> Deployment {
    match storage::load(&Endpoints::get_storage_key(deployment), ENDPOINTS_VERSION) {
        Some(Endpoints { rpcs, gateways }) => Deployment { rpcs, gateways, ..deployment.clone() },
        None => deployment.clone(),
    }
}

/// The name of `deployment`, followed by its id if another listed deployment has the same name.
pub(crate) fn format_name(Deployment { id, name, .. }: &Deployment) -> String {
    let is_shared = list_deployments().iter().any(|other| other.name == *name && other.id != *id);
    if is_shared { format!("{name} ({id})") } else { name.clone() }
}
