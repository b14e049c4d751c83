//! The Construe site: a static page that reads the chain and checks what it reads.

pub mod audit;
pub mod components;
pub mod pages;
pub mod platform;
pub mod shell;
pub mod state;
pub mod wallet;

use construe_protocol::deployment::Deployment;
use leptos::prelude::*;

use crate::platform::{browser, router};
use crate::shell::lazy_chunk;
use crate::state::deployments::DeploymentError;
use crate::state::{account, chain, deployments, frameworks, notification_settings, route, watchlist};

pub fn start() {
    std::panic::set_hook(Box::new(|panic| leptos::logging::error!("{panic}")));
    lazy_chunk::register_loaders();
    if audit::serve_if_worker() {
        return;
    }
    browser::spawn(async {
        let selected = load_deployment().await;
        if let Some(skeleton) = document().get_element_by_id("boot") {
            skeleton.remove();
        }
        mount_to_body(move || {
            route::initialize_router();
            lazy_chunk::prefetch_on_input();
            let deployment_error = selected.map(|(deployment, code)| chain::initialize_chain(deployment, code)).err();
            if deployment_error.is_none() {
                account::initialize_account();
                wallet::initialize_wallet();
                frameworks::initialize_frameworks();
                watchlist::initialize_watchlist();
                notification_settings::initialize_notification_settings();
            }
            shell::render_shell(deployment_error)
        });
    });
}

/// Returns the deployment that the URL names, and the code of its protocol.
async fn load_deployment() -> Result<(Deployment, chain::ProtocolCode), DeploymentError> {
    let listed = deployments::fetch_deployments().await?;
    let get_requested_id = || router::get_query_param(&router::read_fragment().1, "on");
    loop {
        let id = get_requested_id();
        let deployment = deployments::select_deployment(listed, &id)?;
        let code = lazy_chunk::load_protocol_code(&deployment).await?;
        // The fragment can change while the chunk loads, before the router listens for that.
        if id == get_requested_id() {
            return Ok((deployment, code));
        }
    }
}
