//! System notifications. Some browsers have no `Notification`, and those on Android throw from its constructor.

use js_sys::{Function, Object, Promise, Reflect};
use leptos::prelude::window;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use super::router::navigate_to;

#[wasm_bindgen]
extern "C" {
    type Notification;

    #[wasm_bindgen(constructor, catch)]
    fn new(title: &str, options: &Object) -> Result<Notification, JsValue>;

    #[wasm_bindgen(static_method_of = Notification, getter = permission, catch)]
    fn get_permission() -> Result<String, JsValue>;

    #[wasm_bindgen(static_method_of = Notification, js_name = requestPermission, catch)]
    fn request_permission() -> Result<Promise, JsValue>;

    #[wasm_bindgen(method, setter = onclick)]
    fn set_click_handler(this: &Notification, handler: &Function);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotificationError {
    #[error("this browser cannot show notifications from a tab; most phones cannot")]
    Unsupported,
    #[error("notifications are blocked for this site; allow them in the browser's site settings")]
    Denied,
    #[error("the browser has not been given permission to show notifications")]
    NotGranted,
}

/// Checks the permission without prompting.
pub fn check_permission() -> Result<(), NotificationError> {
    match Notification::get_permission().as_deref() {
        Ok("granted") => Ok(()),
        Ok("denied") => Err(NotificationError::Denied),
        Ok(_) => Err(NotificationError::NotGranted),
        Err(_) => Err(NotificationError::Unsupported),
    }
}

/// Prompts for the permission. The prompt opens during this call, which browsers allow only in an input handler.
pub fn request_permission() -> impl Future<Output = Result<(), NotificationError>> {
    let prompt = Notification::request_permission();
    async {
        let settled = JsFuture::from(prompt.map_err(|_| NotificationError::Unsupported)?).await;
        settled.map_err(|_| NotificationError::Unsupported).and_then(|_| check_permission())
    }
}

/// Shows a plain-text notification. A click on it focuses this tab and opens the route `href`.
pub fn show_notification(title: &str, body: &str, href: &str) -> Result<(), NotificationError> {
    let options = Object::new();
    // Notifications with the same tag replace each other, so several tabs show an event once.
    for (key, value) in [("body", body), ("tag", &format!("{href} {title} {body}"))] {
        let _ = Reflect::set(&options, &key.into(), &value.into());
    }
    let notification = Notification::new(title, &options).map_err(|_| NotificationError::Unsupported)?;
    let href = href.to_owned();
    let open_route = Closure::<dyn Fn()>::new(move || {
        let _ = window().focus();
        navigate_to(&href);
    });
    notification.set_click_handler(open_route.into_js_value().unchecked_ref());
    Ok(())
}
