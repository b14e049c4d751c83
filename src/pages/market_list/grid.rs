//! The card grid. The first screen is rendered immediately and the rest a frame later, to keep input latency low.

use std::time::Duration;

use construe_client::transport::sleep;
use leptos::prelude::*;

use super::card::render_card;
use super::query::Cards;
use crate::components::reactive_view;
use crate::platform::browser::spawn;
use crate::state::catalogue::{self, MarketRevision};

const FIRST_SCREEN_CARD_COUNT: usize = 9;

pub(super) fn render_grid(cards: impl Fn() -> Cards + Copy + Send + Sync + 'static) -> AnyView {
    let (first, rest) = (RwSignal::new(Cards::new()), RwSignal::new(Cards::new()));
    let show = move |part: RwSignal<Cards>, cards: Cards| {
        if part.try_get_untracked().is_some_and(|rendered| rendered != cards) {
            part.set(cards);
        }
    };
    let update_cards = move || {
        let mut current_cards = cards();
        if current_cards.len() <= FIRST_SCREEN_CARD_COUNT {
            show(rest, Cards::new());
        }
        current_cards.truncate(FIRST_SCREEN_CARD_COUNT);
        show(first, current_cards);
        run_after_next_frame(move || {
            if !rest.is_disposed() {
                show(rest, untrack(cards).into_iter().skip(FIRST_SCREEN_CARD_COUNT).collect());
            }
        });
    };
    Effect::new(update_cards);
    view! { <div class="cards">{render_cards(first)}{render_cards(rest)}</div> }.into_any()
}

fn render_cards(cards: RwSignal<Cards>) -> AnyView {
    let render_group = |revisions: &Vec<MarketRevision>| {
        render_card(&revisions.iter().filter_map(catalogue::get_entry).collect::<Vec<_>>())
    };
    reactive_view(move || cards.read().iter().map(render_group).collect::<Vec<_>>())
}

fn run_after_next_frame(task: impl FnOnce() + 'static) {
    request_animation_frame(|| {
        spawn(async {
            sleep(Duration::ZERO).await;
            task();
        });
    });
}
