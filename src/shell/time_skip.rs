//! Advances a devnet's clock.

use construe_client::contracts::court::MarketDisputes;
use construe_client::contracts::markets::MarketReadError;
use construe_protocol::court::Case;
use leptos::prelude::untrack;
use serde_json::{Value, json};

use crate::platform::remote;
use crate::state::chain::get_chain;
use crate::state::court::{CourtLoadError, get_court_client};
use crate::state::format;
use crate::state::route::{self, Page};

/// Skips to the next deadline, and returns a status message.
pub(crate) async fn skip_and_report() -> String {
    match skip_to_next_deadline().await {
        Ok(Some(time)) => format!("Skipped to {}.", format::format_datetime(time)),
        Ok(None) => "No deadline lies ahead.".to_owned(),
        Err(error) => format!("Could not skip: {error}."),
    }
}

/// Skips to the next deadline of the displayed market or case, or else to the earliest of any market.
async fn skip_to_next_deadline() -> Result<Option<u64>, CourtLoadError> {
    let (page, now) = (untrack(route::get_current_page), get_chain().markets.get_snapshot().await?.timestamp);
    let deadlines: Vec<_> = match (&page, page.get_market_id()) {
        (Page::Case(id), _) => {
            get_court_client().get_case_with_log(*id).await?.0.get_next_deadline().into_iter().collect()
        }
        (_, Some(id)) => {
            let market = get_chain().markets.get_market(id, None).await?.market;
            market.get_next_deadline(now).into_iter().chain(fetch_court_deadlines(id).await?).collect()
        }
        _ => get_chain()
            .markets
            .list_all_markets()
            .await?
            .markets
            .iter()
            .filter_map(|market| market.get_next_deadline(now))
            .collect(),
    };
    let next = deadlines.into_iter().filter(|deadline| *deadline > now).min();
    if let Some(time) = next {
        get_chain().rpc.send_request::<Value>("construe_skipTo", json!([time])).await.map_err(MarketReadError::from)?;
        remote::refresh_all().await;
    }
    Ok(next)
}

async fn fetch_court_deadlines(market_id: u64) -> Result<Vec<u64>, CourtLoadError> {
    let MarketDisputes { state: docket, poll, .. } = get_court_client().get_market_disputes(market_id, None).await?;
    let mut deadlines: Vec<_> =
        get_court_client().list_market_cases(market_id).await?.iter().filter_map(Case::get_next_deadline).collect();
    deadlines.extend(docket.get_vote_window().into_iter().flat_map(|(first, last)| [first, last + 1]));
    deadlines.extend(poll.iter().flat_map(|poll| [poll.commit_by, poll.reveal_by]).map(|last| u64::from(last) + 1));
    Ok(deadlines)
}
