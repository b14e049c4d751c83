//! The messages to a vote's voters, and the form that posts one.

use construe_client::contracts::court::{CourtReadError, VoteMessage};
use construe_protocol::court::check_message;
use leptos::prelude::*;

use super::form_draft::FormDraft;
use crate::components::{Field, button, copyable_hash, reactive_view, untrusted_text};
use crate::platform::remote::Remote;
use crate::state::court::get_court_client;
use crate::state::format::format_datetime;
use crate::wallet::{self, Action};

const PAGE_MESSAGE_COUNT: u32 = 20;

#[derive(Clone, Copy)]
pub(super) struct MessageDraft {
    text: RwSignal<String>,
    storage: FormDraft,
}

impl MessageDraft {
    pub fn open(market_id: u64) -> Self {
        let text = RwSignal::default();
        Self { text, storage: FormDraft::bind(&format!("message.{market_id}"), vec![("text".to_owned(), text)]) }
    }

    pub fn render_form(
        self,
        button_class: &str,
        label: &str,
        create_action: impl Fn(String) -> Action + 'static,
    ) -> AnyView {
        let (text, is_submitted) = (self.text, RwSignal::new(false));
        let get_error = move || check_message(text.read().trim()).err().map(|error| format!("The message {error}."));
        let field = Field::new("Message to voters", text)
            .error(move || get_error().filter(|_| is_submitted.get() || !text.read().is_empty()));
        let submit = move || {
            is_submitted.set(get_error().is_some());
            if get_error().is_none() {
                let (action, delete_draft) =
                    (create_action(text.read().trim().to_owned()), self.storage.prepare_deletion());
                wallet::review_and_sign(action, move |_| delete_draft());
            }
        };
        view! { {field.render_textarea(3)}<div class="row">{button(button_class, label, submit)}</div> }.into_any()
    }
}

/// One page of the vote's `message_count` messages, oldest first. It opens on the newest.
pub(super) fn render_messages(market_id: u64, message_count: Memo<u32>) -> AnyView {
    // `None` follows the newest messages.
    let selected_end = RwSignal::new(None::<u32>);
    let get_range = move || {
        let end = selected_end.get().unwrap_or_else(|| message_count.get());
        (end.saturating_sub(PAGE_MESSAGE_COUNT), end)
    };
    let list = Remote::once(move || fetch_messages(market_id, get_range())).render(|messages| {
        view! { <ul class="list" aria-label="Messages">{messages.iter().map(render_message).collect::<Vec<_>>()}</ul> }
            .into_any()
    });
    let pager = reactive_view(move || {
        let ((start, end), count) = (get_range(), message_count.get());
        let older = (start > 0).then(|| button("", "Older messages", move || selected_end.set(Some(start))));
        let next_end = Some(end + PAGE_MESSAGE_COUNT).filter(|next_end| *next_end < count);
        let newer = (end < count).then(|| button("", "Newer messages", move || selected_end.set(next_end)));
        let position = format!("Messages {} to {end} of {count}", start + 1);
        (count > PAGE_MESSAGE_COUNT).then(|| {
            view! { <div class="row">{older}{newer}<span class="small muted">{position}</span></div> }.into_any()
        })
    });
    view! { {pager}{list} }.into_any()
}

async fn fetch_messages(market_id: u64, (start, end): (u32, u32)) -> Result<Vec<VoteMessage>, CourtReadError> {
    let mut messages = get_court_client().list_messages(market_id, start.into()).await?;
    messages.truncate((end - start) as usize);
    Ok(messages)
}

fn render_message(VoteMessage { author, time, text }: &VoteMessage) -> AnyView {
    view! { <li><p class="prose">{untrusted_text(text)}</p><p class="byline">{copyable_hash(author)}{format_datetime((*time).into())}</p></li> }
        .into_any()
}
