//! The editors for the RPC host and gateway lists, with a health check for each host.

use construe_client::ipfs::gateways::{GatewayError, Gateways};
use construe_client::rpc::{Rpc, RpcError};
use construe_client::transport::{get_url_host, is_same_hostname, now};
use leptos::prelude::*;

use crate::components::{Field, Tone, reactive_view, status_badge, untrusted_text};
use crate::platform::browser::{self, spawn};
use crate::platform::remote::Remote;
use crate::state::chain::get_chain;
use crate::state::deployments::Endpoints;

const HEALTH_POLL_SECONDS: u32 = 15;
const FALLBACK_NOTE: &str =
    "Fallback only. It has the same host name as one above, so it does not raise the trust level.";

#[derive(Clone, Copy, PartialEq)]
pub enum HostKind {
    Rpc,
    Gateway,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum HostError {
    #[error("Enter a web address, such as https://node.example.")]
    InvalidUrl,
    #[error("That host is in the list already.")]
    Duplicate,
    #[error("It is on chain {0}, which is not this deployment's.")]
    WrongChain(u64),
    #[error("{0}.")]
    Rpc(#[from] RpcError),
    #[error("It {0}.")]
    Gateway(#[from] GatewayError),
    #[error("This browser will not keep settings for this site.")]
    StorageUnavailable,
}

impl HostKind {
    fn get_urls(self) -> &'static [String] {
        let deployment = &get_chain().deployment;
        if self == Self::Rpc { &deployment.rpcs } else { &deployment.gateways }
    }

    /// Stores `urls` and reloads, so that no data from the previous hosts stays displayed.
    fn save_urls(self, urls: Vec<String>) -> Result<(), HostError> {
        let list = |kind: Self| if kind == self { urls.clone() } else { kind.get_urls().to_vec() };
        let endpoints = Endpoints { rpcs: list(Self::Rpc), gateways: list(Self::Gateway) };
        endpoints.save(&get_chain().deployment).then(browser::reload_page).ok_or(HostError::StorageUnavailable)
    }

    async fn check_health(self, url: String) -> Result<String, HostError> {
        let started = now();
        let block = match self {
            Self::Gateway => Gateways::new([url]).probe_all().await.remove(0).map(|()| String::new())?,
            Self::Rpc => {
                let rpc = Rpc::new([url]);
                match futures::try_join!(rpc.get_chain_id(), rpc.get_latest_header())? {
                    (id, head) if id == get_chain().deployment.chain_id => format!(", block {}", head.number),
                    (id, _) => return Err(HostError::WrongChain(id)),
                }
            }
        };
        Ok(format!("{} ms{block}", now().saturating_sub(started).as_millis()))
    }

    async fn add_host(self, input: &str) -> Result<(), HostError> {
        let url = normalize_url(input)?;
        if self.get_urls().iter().any(|listed| listed.trim_end_matches('/') == url) {
            return Err(HostError::Duplicate);
        }
        self.check_health(url.clone()).await?;
        self.save_urls([self.get_urls(), &[url]].concat())
    }
}

/// Normalizes `input` to an HTTP or HTTPS URL. The default scheme is `https`.
pub fn normalize_url(input: &str) -> Result<String, HostError> {
    let input = input.trim();
    let absolute_url = if input.contains("://") { input.to_owned() } else { format!("https://{input}") };
    let url = web_sys::Url::new(&absolute_url).ok().filter(|_| !input.contains(' ')).ok_or(HostError::InvalidUrl)?;
    let is_web = matches!(url.protocol().as_str(), "https:" | "http:");
    is_web.then(|| url.href().trim_end_matches('/').to_owned()).ok_or(HostError::InvalidUrl)
}

pub fn render_editor(kind: HostKind, label: &'static str, hint: &'static str) -> AnyView {
    let (input, error, is_busy) =
        (RwSignal::new(String::new()), RwSignal::new(None::<HostError>), RwSignal::new(false));
    let add = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        is_busy.set(true);
        spawn(async move {
            error.try_set(kind.add_host(&input.get_untracked()).await.err());
            is_busy.try_set(false);
        });
    };
    let field = Field::new(label, input).hint(hint).error(move || error.get().map(|error| error.to_string()));
    let rows: Vec<_> = (0..kind.get_urls().len()).map(|index| render_row(kind, index, error)).collect();
    view! {
        <ul class="list hosts">{rows}</ul>
        <form class="with-button" on:submit=add>
            {field.placeholder("https://").render_text()}
            <button class="button">{reactive_view(move || if is_busy.get() { "Testing" } else { "Add" })}</button>
        </form>
    }
    .into_any()
}

fn render_row(kind: HostKind, index: usize, error: RwSignal<Option<HostError>>) -> AnyView {
    let url = &kind.get_urls()[index];
    let health = Remote::polled(HEALTH_POLL_SECONDS, move || kind.check_health(url.clone()));
    let state = reactive_view(move || {
        let (text, detail) = match (health.get_error(), health.get()) {
            (Some(cause), _) => (status_badge(Tone::Bad, "Failing"), cause),
            (None, Some(detail)) => (status_badge(Tone::Good, "Working"), detail.to_string()),
            (None, None) => (status_badge(Tone::Busy, "Testing"), String::new()),
        };
        view! { <p class="row small muted">{text}{untrusted_text(&detail)}</p> }.into_any()
    });
    let button = |text: &'static str, edit: fn(&mut Vec<String>, usize)| {
        let click = move |_| {
            let mut urls = kind.get_urls().to_vec();
            edit(&mut urls, index);
            error.set(kind.save_urls(urls).err());
        };
        let label = format!("{text}: {}", get_url_host(url));
        view! { <button class="button quiet" aria-label=label on:click=click>{text}</button> }.into_any()
    };
    let promote =
        (kind == HostKind::Rpc && index > 0).then(|| button("Use first", |urls, index| urls[..=index].rotate_right(1)));
    // Frameworks are also stored on chain, so one RPC host is required and no gateway is.
    let remove = (kind == HostKind::Gateway || kind.get_urls().len() > 1)
        .then(|| button("Remove", |urls, index| drop(urls.remove(index))));
    let has_same_name = |earlier: &String| is_same_hostname(get_url_host(earlier), get_url_host(url));
    let fallback_note = (kind == HostKind::Rpc && kind.get_urls()[..index].iter().any(has_same_name))
        .then(|| view! { <p class="field-note prose">{FALLBACK_NOTE}</p> }.into_any());
    view! {
        <li class="row spread">
            <div><p class="mono">{untrusted_text(url)}</p>{state}{fallback_note}</div>
            <div class="row">{promote}{remove}</div>
        </li>
    }
    .into_any()
}
