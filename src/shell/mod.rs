//! The header, banner and footer, and the selection of the page for the current route.

mod banner;
mod frame;
mod header;
pub(crate) mod lazy_chunk;
mod theme;
mod time_skip;

use leptos::prelude::*;

use crate::components::{Tone, heading, notice, reactive_view, recorded_market_link, remount_view, untrusted_text};
use crate::pages;
use crate::platform::browser;
use crate::state::deployments::DeploymentError;
use crate::state::route::{self, Page};

pub(crate) fn render_shell(deployment_error: Option<DeploymentError>) -> AnyView {
    if browser::is_framed() {
        return frame::render_framed_page(deployment_error);
    }
    let has_deployment = deployment_error.is_none();
    let page = reactive_view(move || {
        let page = route::get_current_page();
        remount_view(untrack(|| match &deployment_error {
            Some(cause) if page.needs_deployment() => render_deployment_error(cause),
            _ if page == Page::Markets => pages::market_list::render_page(),
            _ => lazy_chunk::render_lazy_page(page),
        }))
    });
    let overlays = reactive_view(move || {
        lazy_chunk::get_loaded_exports().filter(|_| has_deployment).map(|exports| untrack(exports.render_overlays))
    });
    view! {
        <div class="shell">
            {header::render_header()}
            {banner::render_devnet_banner()}
            <main id="main" class="page-width" tabindex="-1">{lazy_chunk::render_load_error()}{page}</main>
            {render_footer()}
            {overlays}
        </div>
    }
    .into_any()
}

fn render_footer() -> AnyView {
    let link =
        |page: Page, label: &'static str| view! { <a class="button quiet" href=page.to_href()>{label}</a> }.into_any();
    view! {
        <footer class="colophon">
            <div class="page-width row">
                <p class="small muted">"No server stands behind this page. Your browser reads the chain and checks it."</p>
                <nav class="row" aria-label="More">
                    {link(Page::About, "About")}{link(Page::Notifications, "Notifications")}{link(Page::VerifyFile, "Check a bundle")}{link(Page::Settings, "Settings")}
                </nav>
                {theme::render_theme_toggle()}
            </div>
        </footer>
    }
    .into_any()
}

fn render_deployment_error(cause: &DeploymentError) -> AnyView {
    view! {
        <div class="stack prose">
            {heading("No deployment is open")}
            {notice(Tone::Warn, untrusted_text(&cause.to_string()))}
            <p>"To try Construe with play money, run this in a copy of its source, and open the address that it prints:"</p>
            <pre>"make dev"</pre>
            <p>"To serve a deployment of your own, add it to the site's "<code>"deployments.json"</code>"."</p>
            <div class="row"><button class="button" on:click=|_| browser::reload_page()>"Retry"</button>{recorded_market_link()}</div>
        </div>
    }
    .into_any()
}
