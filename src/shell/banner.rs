//! The devnet's banner.

use leptos::prelude::*;

use super::lazy_chunk;
use crate::components::{icon, reactive_view};
use crate::platform::browser::spawn;
use crate::state::chain::try_get_chain;

pub(super) fn render_devnet_banner() -> Option<AnyView> {
    let devnet = try_get_chain()?.deployment.devnet.as_ref()?;
    let judge = if devnet.simulated_judge { " The judge is simulated." } else { "" };
    let (is_busy, status_message) = (RwSignal::new(false), RwSignal::new(String::new()));
    let skip = move |_| {
        is_busy.set(true);
        spawn(async move {
            if let Some(exports) = lazy_chunk::load_chunk().await {
                status_message.set(format!(" {}", (exports.skip_to_next_deadline)().await));
            }
            is_busy.set(false);
        });
    };
    let banner = view! {
        <aside class="banner" aria-label="Play money">
            <div class="page-width">
                <p>
                    <strong>"Play money."</strong>{judge}" Demo figures are made up."
                    <span role="status">{reactive_view(move || status_message.get())}</span>
                </p>
                <button class="button quiet" disabled=move || is_busy.get() on:click=skip>{icon("skip")}"Skip to next deadline"</button>
            </div>
        </aside>
    };
    Some(banner.into_any())
}
