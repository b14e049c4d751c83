//! The shell's entries into the lazy wasm chunks. `market` is a market's page, and `later` is the rest of the code that
//! the list does not need. Each is fetched on the first input event, or when a view needs it.

use construe_protocol::audit::COURT_AUDIT;
use construe_protocol::deployment::Deployment;
use construe_protocol::judging::rules;
use construe_protocol::market::CURRENT_LENS_DECODER;
use construe_protocol::releases::{get_lens_decoder, get_rules};
use construe_protocol::version::Protocol;
use futures::future::LocalBoxFuture;
use leptos::prelude::*;

use super::time_skip;
use crate::audit::{self, BundleSummary, LazyAuditExports};
use crate::components::lazy::render_lazily;
use crate::components::{Tone, button, notice, reactive_view};
use crate::platform::browser::{self, spawn};
use crate::platform::lazy_chunk::{define_lazy_loader, has_load_failed, report_load, set_request_handler};
use crate::state::chain::ProtocolCode;
use crate::state::deployments::DeploymentError;
use crate::state::route::Page;
use crate::{pages, wallet};

pub(crate) struct LazyExports {
    pub render_page: fn(&Page) -> AnyView,
    pub render_todo_count: fn() -> AnyView,
    /// Also starts the background tasks, which last as long as the overlays.
    pub render_overlays: fn() -> AnyView,
    pub skip_to_next_deadline: fn() -> LocalBoxFuture<'static, String>,
    audit: LazyAuditExports,
}

static LAZY_EXPORTS: LazyExports = LazyExports {
    render_page: pages::render_page,
    render_todo_count: pages::portfolio::render_todo_count,
    render_overlays: || {
        pages::portfolio::notifications::start_monitor();
        wallet::render_overlays()
    },
    skip_to_next_deadline: || Box::pin(time_skip::skip_and_report()),
    audit: LazyAuditExports {
        audit_bundle: BundleSummary::audit_json,
        describe_bundle: BundleSummary::from_bundle,
        court: &COURT_AUDIT,
        get_rules,
        get_lens_decoder,
    },
};

thread_local! {
    static LOADED_EXPORTS: ArcRwSignal<Option<&'static LazyExports>> = ArcRwSignal::default();
}

define_lazy_loader!(
    later,
    fn fetch_chunk() -> &'static LazyExports {
        &LAZY_EXPORTS
    }
);
define_lazy_loader!(
    market,
    fn fetch_market_chunk() -> fn(&Page) -> AnyView {
        pages::render_market_page
    }
);

/// Registers the entry points through which lower layers load the chunk. They must not refer to [`LAZY_EXPORTS`]
/// directly, which would link it into the first chunk.
pub(crate) fn register_loaders() {
    set_request_handler(spawn_load);
    audit::set_lazy_loader(|| {
        Box::pin(async { fetch_chunk().await.map(|exports| &exports.audit).map_err(audit::to_audit_error) })
    });
}

/// Loads the chunk. [`render_load_error`] displays an error, and the next call retries.
pub(crate) async fn load_chunk() -> Option<&'static LazyExports> {
    let exports = report_load(fetch_chunk().await);
    if untrack(get_loaded_exports).is_none() {
        LOADED_EXPORTS.with(|loaded| loaded.set(exports));
    }
    exports
}

/// Loads the chunk if `deployment` runs an older protocol, whose code is not in the first chunk.
pub(crate) async fn load_protocol_code(deployment: &Deployment) -> Result<ProtocolCode, DeploymentError> {
    match deployment.protocol {
        Protocol::CURRENT => Ok((&rules::CURRENT, &CURRENT_LENS_DECODER)),
        older => match fetch_chunk().await {
            Ok(exports) => Ok(((exports.audit.get_rules)(older), (exports.audit.get_lens_decoder)(older))),
            Err(_) => Err(DeploymentError::DecoderUnavailable(older)),
        },
    }
}

pub(crate) fn spawn_load() {
    spawn(async {
        load_chunk().await;
    });
}

/// Prefetches the chunks on the first pointer or key event, which precedes the click that needs it.
pub(crate) fn prefetch_on_input() {
    for event in ["pointermove", "pointerdown", "keydown"] {
        browser::add_window_listener_once(event, || {
            spawn(async { drop(futures::join!(fetch_market_chunk(), fetch_chunk())) })
        });
    }
}

pub(crate) fn get_loaded_exports() -> Option<&'static LazyExports> {
    LOADED_EXPORTS.with(ArcRwSignal::get)
}

/// Renders a skeleton until the chunk of `page` has loaded.
pub(crate) fn render_lazy_page(page: Page) -> AnyView {
    if matches!(page, Page::Market(_) | Page::Embed(_)) {
        return render_lazily(fetch_market_chunk(), move |render_page| render_page(&page));
    }
    spawn_load();
    render_lazily(fetch_chunk(), move |exports| (exports.render_page)(&page))
}

/// Offers a reload after a failed load: a gateway that serves a newer release no longer has this release's chunk.
pub(crate) fn render_load_error() -> AnyView {
    let message = || {
        let reload = button("", "Reload", browser::reload_page);
        view! { <div class="row spread"><p>"The rest of Construe could not be loaded from this gateway."</p>{reload}</div> }
    };
    reactive_view(move || has_load_failed().then(|| notice(Tone::Bad, message())))
}
