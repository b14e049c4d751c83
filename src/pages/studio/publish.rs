//! Registering a draft, after an optional pin.

use construe_client::ipfs::gateways::Gateways;
use construe_client::ipfs::pinning::PinningService;
use construe_protocol::framework::Framework;
use leptos::prelude::*;

use super::StudioState;
use crate::components::{Field, Tone, button, dialog, notice, reactive_view, remount_view, untrusted_text};
use crate::platform::storage;
use crate::platform::task::TaskSlot;
use crate::state::chain::{get_chain, try_get_chain};
use crate::state::pinning::KUBO_API;
use crate::state::route::{self, Page};
use crate::state::{account, frameworks};
use crate::wallet::{self, Action};

const PERMANENCE_NOTICE: &str = "Permanent. An edit makes a new framework.";
const PIN_OPTIONS: [(&str, &str); 3] = [("", "No pin"), ("kubo", "My Kubo node"), ("pinata", "Pinata")];

#[derive(Clone, Copy)]
struct PinForm {
    service: RwSignal<String>,
    kubo_api: RwSignal<String>,
    /// Never stored, and dropped when the dialog closes.
    pinata_key: RwSignal<String>,
    gateway: RwSignal<String>,
    progress: RwSignal<Option<(Tone, String)>>,
}

pub(super) fn render_publish_button(studio: StudioState) -> AnyView {
    let publishing = RwSignal::new(None::<Framework>);
    let open = move || match account::get_address() {
        Some(_) => publishing.set(studio.validation.read().draft.pack().ok()),
        None => wallet::open_connect_dialog(),
    };
    let action = reactive_view(move || {
        let checked = studio.validation.read();
        let Some(id) = checked.id.filter(|_| checked.errors.is_empty()) else {
            return render_disabled_button("Fix the problems to publish");
        };
        match try_get_chain().map(|_| frameworks::find_listing(id)) {
            None => render_disabled_button("Publishing needs a deployment"),
            Some(Some(_)) => {
                view! { <a class="button wide" href=Page::Framework(id).to_href()>"Published. Open it"</a> }.into_any()
            }
            Some(None) => button("primary wide", "Publish", move || untrack(open)),
        }
    });
    let close = move || drop(publishing.try_set(None));
    let form = reactive_view(move || {
        publishing.get().map(|framework| untrack(|| dialog("Publish", close, render_form(framework, close))))
    });
    view! { {action} {form} }.into_any()
}

fn render_disabled_button(reason: &'static str) -> AnyView {
    view! { <button type="button" class="button wide" disabled>{reason}</button> }.into_any()
}

fn render_form(framework: Framework, close: impl Fn() + Copy + Send + Sync + 'static) -> AnyView {
    let devnet_api = get_chain().deployment.devnet.as_ref().map(|devnet| devnet.ipfs_api.clone());
    let pinning = PinForm {
        service: RwSignal::default(),
        kubo_api: RwSignal::new(devnet_api.or_else(|| storage::load(KUBO_API.0, KUBO_API.1)).unwrap_or_default()),
        pinata_key: RwSignal::default(),
        gateway: RwSignal::default(),
        progress: RwSignal::default(),
    };
    let task = TaskSlot::default();
    // A pin that is still pending must not block, or later report on, another choice.
    Effect::new(move || {
        pinning.service.track();
        task.cancel();
        pinning.progress.set(None);
    });
    let submit = move || {
        let framework = framework.clone();
        task.start(Box::pin(async move {
            if pinning.pin_framework(&framework).await {
                let is_pinned = !pinning.service.get_untracked().is_empty();
                close();
                register_framework(&framework, is_pinned);
            }
        }));
    };
    view! {
        <p>{PERMANENCE_NOTICE}" The chain stores every file for anyone to read, so a pin only adds a copy on IPFS."</p>
        {Field::new("Pin", pinning.service).render_select(&PIN_OPTIONS)}
        {reactive_view(move || pinning.render_fields())}
        {reactive_view(move || pinning.progress.get().map(|(tone, text)| notice(tone, untrusted_text(&text))))}
        {button("primary wide", "Continue", submit)}
    }
    .into_any()
}

impl PinForm {
    fn render_fields(self) -> Option<AnyView> {
        let account = match self.service.get().as_str() {
            "kubo" => Field::new("Kubo RPC address", self.kubo_api)
                .placeholder("http://127.0.0.1:5001")
                .hint("The node must allow this site's origin. Never allow an origin that other sites share.")
                .render_with_type("url"),
            "pinata" => Field::new("Pinata key (JWT)", self.pinata_key)
                .hint("Sent only to Pinata, and never saved.")
                .render_with_type("password"),
            _ => return None,
        };
        let gateway = Field::new("Extra gateway", self.gateway)
            .hint("Optional. The pin is fetched back through this or the usual gateways.");
        Some(remount_view(view! { {account} {gateway.render_with_type("url")} }.into_any()))
    }

    /// Returns true if no pin was requested, or if the pin was verified.
    async fn pin_framework(self, framework: &Framework) -> bool {
        let (api, jwt) = (self.kubo_api.get_untracked(), self.pinata_key.get_untracked());
        let service = match self.service.get_untracked().as_str() {
            "kubo" if api.trim().starts_with("http") => PinningService::Kubo { api: api.clone() },
            "kubo" => {
                return self
                    .set_status(Tone::Bad, "Enter the node's address, starting with http:// or https://.".to_owned());
            }
            "pinata" if !jwt.trim().is_empty() => PinningService::Pinata { jwt },
            "pinata" => return self.set_status(Tone::Bad, "Enter a Pinata key that may write files.".to_owned()),
            _ => return true,
        };
        self.set_status(Tone::Busy, "Pinning, then fetching it back".to_owned());
        let extra = self.gateway.get_untracked();
        let gateways =
            get_chain().deployment.gateways.iter().chain(Some(&extra).filter(|extra| !extra.trim().is_empty()));
        if let Err(cause) = service.pin_file(framework.tarball(), &Gateways::new(gateways)).await {
            return self.set_status(Tone::Bad, format!("Nothing was registered: {cause}."));
        }
        if matches!(service, PinningService::Kubo { .. }) && get_chain().deployment.devnet.is_none() {
            storage::save(KUBO_API.0, KUBO_API.1, &api);
        }
        true
    }

    fn set_status(self, tone: Tone, text: String) -> bool {
        self.progress.try_set(Some((tone, text)));
        false
    }
}

fn register_framework(framework: &Framework, is_pinned: bool) {
    let (id, card) = (framework.id(), framework.metadata());
    let action = Action::from_call("Publish framework", wallet::get_call_builder().register_framework(framework))
        .with_row("Framework", format!("{} {}", card.name, card.version))
        .with_row("Id", id.to_string())
        .with_row("Stored on chain", format!("{} bytes", framework.tarball().len()))
        .with_row("Pin", if is_pinned { "Fetched back and checked" } else { "None" })
        .with_note(PERMANENCE_NOTICE);
    wallet::review_and_sign(action, move |_| {
        if untrack(route::get_current_page) == Page::Studio {
            Page::Framework(id).navigate();
        }
    });
}
