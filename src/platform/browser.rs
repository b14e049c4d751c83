//! Wrappers for browser APIs.

use std::sync::OnceLock;
use std::time::Duration;

use construe_client::transport::sleep;
use futures::future::LocalBoxFuture;
use js_sys::{Array, Uint8Array};
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::{AddEventListenerOptions, Blob, BlobPropertyBag, Event, HtmlAnchorElement, HtmlElement, Url};

/// Runs `task` to completion, even if the page that spawned it is disposed.
pub fn spawn(task: impl Future<Output = ()> + 'static) {
    // Boxed first, so that the wasm holds one copy of the executor's code.
    wasm_bindgen_futures::spawn_local(Box::pin(task) as LocalBoxFuture<()>);
}

/// Adds a listener for `event` to the window. It is never removed.
pub fn add_window_listener(event: &str, handler: impl Fn(Event) + 'static) {
    let handler = Closure::<dyn Fn(Event)>::new(handler).into_js_value();
    let _ = window().add_event_listener_with_callback(event, handler.unchecked_ref());
}

pub fn add_window_listener_once(event: &str, handler: fn()) {
    let (handler, options) = (Closure::once_into_js(handler), AddEventListenerOptions::new());
    options.set_once(true);
    let _ = window().add_event_listener_with_callback_and_add_event_listener_options(
        event,
        handler.unchecked_ref(),
        &options,
    );
}

/// Sleeps for `duration`, and then until the tab is visible.
pub async fn sleep_until_visible(duration: Duration) {
    sleep(duration).await;
    while document().hidden() {
        sleep(Duration::from_millis(500)).await;
    }
}

/// Writes `text` to the clipboard. Returns false if the browser denies access, as it does over plain HTTP.
pub async fn copy_to_clipboard(text: &str) -> bool {
    let clipboard = window().navigator().clipboard();
    !clipboard.is_undefined() && wasm_bindgen_futures::JsFuture::from(clipboard.write_text(text)).await.is_ok()
}

pub fn download_file(name: &str, media_type: &str, bytes: &[u8]) {
    let options = BlobPropertyBag::new();
    options.set_type(media_type);
    let blob = Blob::new_with_u8_array_sequence_and_options(&Array::of1(&Uint8Array::from(bytes)), &options);
    let Ok(url) = blob.and_then(|blob| Url::create_object_url_with_blob(&blob)) else { return };
    let Ok(link) = document().create_element("a").map(JsCast::unchecked_into::<HtmlAnchorElement>) else { return };
    link.set_href(&url);
    link.set_download(name);
    link.click();
    spawn(async move {
        sleep(Duration::from_secs(60)).await;
        let _ = Url::revoke_object_url(&url);
    });
}

#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("it is larger than the limit of {0} bytes")]
    TooLarge(usize),
    #[error("the browser could not read it; if it is a folder, pack it first")]
    Unreadable,
}

pub async fn read_file(file: &web_sys::File, limit: usize) -> Result<Vec<u8>, FileError> {
    if file.size() > limit as f64 {
        return Err(FileError::TooLarge(limit));
    }
    let buffer = wasm_bindgen_futures::JsFuture::from(file.array_buffer()).await.map_err(|_| FileError::Unreadable)?;
    Ok(Uint8Array::new(&buffer).to_vec())
}

/// Focuses the element `id` after pending view updates have been rendered.
pub fn focus_element(id: &str) {
    let id = id.to_owned();
    spawn(async move {
        sleep(Duration::ZERO).await;
        if let Some(element) = document().get_element_by_id(&id) {
            let _ = element.unchecked_into::<HtmlElement>().focus();
        }
    });
}

pub fn get_current_url() -> String {
    location().href().unwrap_or_default()
}

/// The absolute URL of the route `href`.
pub fn to_absolute_url(href: &str) -> String {
    format!("{}{href}", get_current_url().split('#').next().unwrap_or_default())
}

/// Whether this page is inside another's frame, where that page could cover it and redirect the visitor's clicks.
pub fn is_framed() -> bool {
    !window().top().is_ok_and(|top| top == Some(window()))
}

pub fn reload_page() {
    let _ = location().reload();
}

/// Whether the viewport has the one-column layout. It is reactive.
pub fn is_narrow() -> bool {
    fn matches_narrow_query() -> bool {
        window().match_media("(max-width: 719px)").ok().flatten().is_some_and(|query| query.matches())
    }
    static NARROW: OnceLock<ArcRwSignal<bool>> = OnceLock::new();
    let narrow = NARROW.get_or_init(|| {
        add_window_listener("resize", |_| {
            NARROW
                .get()
                .filter(|narrow| narrow.get_untracked() != matches_narrow_query())
                .into_iter()
                .for_each(|narrow| narrow.set(matches_narrow_query()))
        });
        ArcRwSignal::new(matches_narrow_query())
    });
    narrow.get()
}
