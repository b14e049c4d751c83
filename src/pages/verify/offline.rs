//! `#/verify`: audits a saved bundle, with no deployment and no network.

use construe_client::transport::{Http, Request, Transport, TransportError};
use construe_protocol::bundle::MAX_BYTES;
use leptos::prelude::*;
use web_sys::{DragEvent, File};

use super::{render_note, render_report};
use crate::audit::{self, AuditError, AuditOutput};
use crate::components::{Tone, file_button, heading, notice, reactive_view, recorded_market_link, untrusted_text};
use crate::platform::browser::{FileError, read_file};
use crate::platform::remote::Remote;
use crate::state::route;

const EXAMPLE_BUNDLE_URL: &str = "recorded-market.json";

#[derive(Debug, thiserror::Error)]
enum BundleOpenError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("this is not a bundle: it is not UTF-8 text")]
    NotUtf8,
    #[error("the gateway that serves this site {0}")]
    Unreachable(#[from] TransportError),
    #[error(transparent)]
    Audit(#[from] AuditError),
}

pub fn render_offline_page() -> AnyView {
    audit::preload_bundle_audit();
    let selected_file = RwSignal::new(None::<File>);
    let on_select = Callback::new(move |file| {
        selected_file.set(Some(file));
        route::set_param("example", "");
    });
    let drop = move |event: DragEvent| {
        event.prevent_default();
        event
            .data_transfer()
            .and_then(|dropped| dropped.files()?.get(0))
            .into_iter()
            .for_each(|file| on_select.run(file));
    };
    let result = reactive_view(move || {
        let file = if route::get_param("example").is_empty() { Some(selected_file.get()?) } else { None };
        let label = file.as_ref().map_or_else(
            || "Recorded on a devnet: the figures are made up and the judge is simulated.".to_owned(),
            |file| format!("Opened {}.", file.name()),
        );
        let opened = Remote::once(move || load_and_audit(file.clone()));
        let report = opened.render(|finished| render_report(finished, ().into_any(), None));
        Some(view! { {notice(Tone::Info, untrusted_text(&label))} {report} }.into_any())
    });
    view! {
        <div class="stack verify">
            {heading("Check a bundle")}
            <div class="empty opener" on:dragover=|event: DragEvent| event.prevent_default() on:drop=drop>
                {render_note("Drop a market's bundle here. It is checked in this tab, and nothing is sent anywhere.")}
                <div class="row">
                    {file_button("Open a bundle", ".json,application/json", on_select)}
                    {recorded_market_link()}
                </div>
            </div>
            {result}
        </div>
    }
    .into_any()
}

async fn load_and_audit(file: Option<File>) -> Result<AuditOutput, BundleOpenError> {
    let bytes = match file {
        Some(file) => read_file(&file, MAX_BYTES).await?,
        None => Http::default().send(Request::get(EXAMPLE_BUNDLE_URL)).await?.body,
    };
    Ok(audit::audit_bundle(String::from_utf8(bytes).map_err(|_| BundleOpenError::NotUtf8)?, None).await?)
}
