//! `#/notifications`: enables the notifications that an open tab sends.

mod changes;
mod monitor;

use leptos::prelude::*;

pub use self::monitor::start_monitor;
use crate::components::{
    Tone, button, copyable_hash, heading, notice, panel, reactive_view, status_badge, toggle_group,
};
use crate::platform::browser::spawn;
use crate::platform::notification::{self, NotificationError};
use crate::state::notification_settings::{get_threshold_points, set_threshold_points};
use crate::state::route::Page;
use crate::state::{account, format, watchlist};
use crate::wallet;

const DEFAULT_THRESHOLD_POINTS: u32 = 5;
const THRESHOLD_OPTIONS: &[(&str, &str)] = &[("2", "2 pts"), ("5", "5 pts"), ("10", "10 pts"), ("20", "20 pts")];

pub fn render_page() -> AnyView {
    view! {
        <div class="stack prose">
            {heading("Notifications")}
            <p>"While a tab of this site is open, even in the background, it can tell you when to look. No server is \
                involved, so nothing arrives once the tab is closed or the device sleeps."</p>
            {render_switch()}
            {panel("To-dos and fills", reactive_view(render_account_section))}
            {panel("Price moves", render_watchlist_section())}
        </div>
    }
    .into_any()
}

/// One button turns notifications on and off, so that it keeps the focus.
fn render_switch() -> AnyView {
    let error =
        RwSignal::new(notification::check_permission().err().filter(|error| *error != NotificationError::NotGranted));
    let is_enabled = move || {
        error.track();
        get_threshold_points().is_some() && notification::check_permission().is_ok()
    };
    let toggle = move |_| {
        if untrack(is_enabled) {
            return set_threshold_points(None);
        }
        let permission = notification::request_permission();
        spawn(async move {
            let result = permission.await.and_then(|()| {
                let href = Page::Notifications.to_href();
                notification::show_notification("Notifications are on", "Keep a tab of Construe open.", &href)
            });
            set_threshold_points(result.ok().map(|()| DEFAULT_THRESHOLD_POINTS));
            error.try_set(result.err());
        });
    };
    let status = reactive_view(move || match is_enabled() {
        true => status_badge(Tone::Good, "Notifications are on"),
        false => status_badge(Tone::Info, "Notifications are off"),
    });
    let label = reactive_view(move || if is_enabled() { "Turn off" } else { "Turn on" });
    let details = reactive_view(move || match (error.get(), monitor::get_last_check()) {
        (Some(error), _) => notice(Tone::Warn, format::format_sentence(&error)),
        (None, Some(Err(cause))) => {
            notice(Tone::Warn, format!("The last check failed, and will be repeated: {cause}."))
        }
        (None, Some(Ok(time))) => {
            view! { <p class="small muted">{format!("Last checked {}.", format::format_datetime(time))}</p> }.into_any()
        }
        (None, None) => ().into_any(),
    });
    view! {
        <div class="row spread">
            <p role="status">{status}</p>
            <button type="button" class=move || if is_enabled() { "button" } else { "button primary" } on:click=toggle>{label}</button>
        </div>
        {details}
    }
    .into_any()
}

fn render_account_section() -> AnyView {
    let account = match account::get_address() {
        Some(address) => view! { <p class="small muted">"For "{copyable_hash(address)}</p> }.into_any(),
        None => {
            view! { <div class="row">{button("", "Connect or watch an address", wallet::open_connect_dialog)}</div> }
                .into_any()
        }
    };
    view! {
        <p>"When a limit order fills, or there is something new to do: a verdict to check, a dispute to answer, a vote \
            or a payout to claim."</p>
        {account}
    }
    .into_any()
}

fn render_watchlist_section() -> AnyView {
    let is_enabled = Memo::new(|_| get_threshold_points().is_some());
    let threshold = reactive_view(move || {
        is_enabled.get().then(|| {
            toggle_group(
                "row",
                "Smallest move",
                THRESHOLD_OPTIONS,
                || get_threshold_points().unwrap_or_default().to_string(),
                |points| set_threshold_points(points.parse().ok()),
            )
        })
    });
    let link = reactive_view(|| {
        let (href, label) = match watchlist::list_ids().len() {
            0 => (Page::Markets.to_href(), "Find a market to star".to_owned()),
            count => (
                Page::Markets.to_href_with(&[("watchlist", "1")]),
                format!("{} on your watchlist", format::format_count(count, "market")),
            ),
        };
        view! { <a href=href>{label}</a> }.into_any()
    });
    view! {
        <p>"When the price of a market that you starred moves far enough. From 50% to 55% is 5 points (pts)."</p>
        {threshold}
        <p class="small">{link}</p>
    }
    .into_any()
}
