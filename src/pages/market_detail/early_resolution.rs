//! The request for a ruling before the close.

use construe_protocol::deployment::MIN_INDEPENDENT_EXECUTORS;
use construe_protocol::judging::round::EARLY_CONFIDENCE_BPS;
use construe_protocol::market::{MarketStage, RoundPhase};
use leptos::prelude::*;

use crate::components::{button, description_list, panel, time_with_countdown};
use crate::state::chain::get_chain;
use crate::state::format::{self, format_collateral};
use crate::state::market::MarketState;
use crate::wallet::{self, Action, get_call_builder};

const TITLE: &str = "Early resolution";

pub(super) fn render_early_resolution(state: &MarketState) -> Option<AnyView> {
    let market = &state.market;
    if !state.can_start_early_round {
        let is_idle = state.stage == MarketStage::Trading && market.resolution.phase == RoundPhase::Idle;
        let opens_at =
            market.progress.early_at.filter(|&time| is_idle && u64::from(time) > state.snapshot.timestamp)?;
        let rows = description_list(vec![("Next request", time_with_countdown(opens_at.into()))]);
        return Some(panel(
            TITLE,
            view! { <p class="small">"The last request came too early, so trading goes on."</p>{rows} }.into_any(),
        ));
    }
    let action = create_action(state);
    let content = view! {
        <p><strong>"Already decided? Ask for a ruling."</strong></p>
        <p class="small muted">{format!(
            "If the result can no longer change, you need not wait for the close. It takes a bond of {}, which you lose if you ask too early.",
            format::format_cost(state.snapshot.min_liquidity)
        )}</p>
        {button("wide", "Ask for a ruling", move || wallet::review_and_sign(action.clone(), drop))}
    };
    Some(panel(TITLE, content.into_any()))
}

fn create_action(MarketState { market, snapshot, .. }: &MarketState) -> Action {
    let (bond, fee) = (snapshot.min_liquidity, snapshot.investigation_fee);
    let call = get_call_builder().start_early_round(market.id, fee, bond);
    let agreement = format!("Bond returned, plus a reward of {}", format_collateral(snapshot.bounty));
    let note = format!(
        "All three judges must agree, each at least {} confident, that the result can no longer change. Their verdict halts trading and can be disputed. A returned bond is paid with the result. A lost one goes to the liquidity providers, or to the challenger.",
        format::format_bps(EARLY_CONFIDENCE_BPS.into())
    );
    let disagreement = match get_chain().deployment.executors.len() >= MIN_INDEPENDENT_EXECUTORS {
        true => "Bond lost, unless two of three or more executors name one outcome",
        false => "Bond lost",
    };
    Action::from_call("Ask for a ruling", call)
        .with_displayed_market(market)
        .with_row("If the verdict stands", agreement)
        .with_row("If the judges do not agree", disagreement)
        .with_row("If a dispute finds it too early", "Bond lost")
        .with_row("If an outage lasts past the close", "Bond returned")
        .with_note(note)
}
