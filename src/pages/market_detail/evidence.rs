//! The latest merged dossier, by tier.

use construe_protocol::judging::allowlist;
use construe_protocol::judging::dossier::DossierEntry;
use construe_protocol::judging::merge::EntryOrigin;
use construe_protocol::judging::round::RoundKind;
use construe_protocol::market::MarketStage;
use leptos::prelude::*;

use crate::components::{empty_state_view, source_link, untrusted_text};
use crate::platform::browser;
use crate::state::chain::get_chain;
use crate::state::market::MarketState;
use crate::state::route::{self, Page};

/// `Round 2`, or `Early round`.
pub(super) fn format_round_name(kind: RoundKind) -> String {
    match kind {
        RoundKind::Early => "Early round".to_owned(),
        RoundKind::Regular(number) => format!("Round {number}"),
    }
}

pub(super) fn get_tier_name(tier: u8) -> &'static str {
    match tier {
        1 => "Measurement",
        2 => "Independent analysis",
        _ => "Opinion",
    }
}

/// Opens the evidence tab and focuses the entry at `index`.
pub(super) fn focus_entry(index: usize) {
    route::set_param("tab", "evidence");
    browser::focus_element(&format!("entry-{index}"));
}

pub(super) fn render_evidence(state: &MarketState) -> AnyView {
    let Some(dossier) = &state.dossier else {
        let sources =
            view! { <button class="button" on:click=|_| route::set_param("tab", "rules")>"See the sources"</button> };
        return empty_state_view(
            "There is no evidence yet. It is gathered from the market's sources when the resolution starts.",
            sources.into_any(),
        );
    };
    let tier = |tier: u8| {
        let entries = dossier.entries.iter().enumerate().filter(|(_, entry)| entry.tier == tier);
        let entries: Vec<_> = entries.map(|(index, item)| render_entry(state, index, item)).collect();
        (!entries.is_empty()).then(|| {
            view! { <div><h3 class="eyebrow">{format!("Tier {tier} · {}", get_tier_name(tier))}</h3><ul class="list dossier">{entries}</ul></div> }.into_any()
        })
    };
    let caption = state.get_evidence_round().filter(|_| state.has_rounds()).map(|round| {
        let name = format_round_name(round.kind);
        view! { <p class="small muted prose">{format!("{name}: what two independent researchers found, merged without duplicates.")}</p> }.into_any()
    });
    view! { <div class="stack loose">{caption}{(1..=3).filter_map(tier).collect::<Vec<_>>()}</div> }.into_any()
}

fn render_entry(state: &MarketState, index: usize, entry: &DossierEntry) -> AnyView {
    let round = state.get_evidence_round();
    let seats = round.map_or(&[][..], |round| &round.seats);
    let judgments = seats.iter().filter_map(|seat| seat.judgment.as_ref());
    let citing: Vec<_> = judgments.filter(|judgment| judgment.verdict.citations.contains(&(index as u16))).collect();
    let text =
        match citing.iter().find_map(|judgment| (get_chain().get_rules().find_quote)(&judgment.quote, &entry.text)) {
            Some(passage) => {
                let (before, quoted, after) =
                    (&entry.text[..passage.start], &entry.text[passage.clone()], &entry.text[passage.end..]);
                view! { {untrusted_text(before)}<mark>{untrusted_text(quoted)}</mark>{untrusted_text(after)} }
                    .into_any()
            }
            None => untrusted_text(&entry.text),
        };
    let cited = (!citing.is_empty()).then(|| {
        let label = if state.has_rounds() {
            format!("Cited by {} of {}", citing.len(), seats.len())
        } else {
            "Cited".to_owned()
        };
        view! { <strong class="toned accent">{label}</strong> }.into_any()
    });
    let provenance = round
        .filter(|_| state.has_rounds())
        .and_then(|round| round.merged.as_ref()?.origins.get(index))
        .map(|origin| {
            let date = entry.date.as_ref().map_or("Undated".to_owned(), |date| format!("Dated {date}"));
            view! { {untrusted_text(&date)}<span>{describe_origin(origin)}</span> }.into_any()
        });
    let dispute_link = matches!(state.stage, MarketStage::Proposed | MarketStage::Disputed).then(|| {
        let href = Page::Dispute(state.market.id).to_href_with(&[("entry", &index.to_string())]);
        view! { <a class="button" href=href aria-label=format!("Dispute entry {}", entry.id)>"Dispute"</a> }.into_any()
    });
    view! {
        <li id=format!("entry-{index}") tabindex="-1">
            <p class="prose">{text}</p>
            <p class="byline"><code>{entry.id.clone()}</code>{untrusted_text(&entry.subject)}{source_link(&entry.source, allowlist::get_host(&entry.source))}{provenance}{cited}{dispute_link}</p>
        </li>
    }
    .into_any()
}

fn describe_origin(origin: &EntryOrigin) -> &'static str {
    match origin.researchers {
        [true, true] => "Found by both researchers",
        [true, false] => "Found by researcher 1",
        [false, true] => "Found by researcher 2",
        [false, false] => "Cited in an earlier round",
    }
}
