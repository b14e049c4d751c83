//! The parts of a market's page that are hidden when it opens. Their code is in the `later` chunk.

use leptos::prelude::*;

use super::{activity, credit, holders, liquidity, reports, share};
use crate::components::lazy::render_lazily;
use crate::platform::lazy_chunk::define_lazy_loader;
use crate::platform::remote::Loaded;
use crate::state::market::MarketState;

type SectionRenderer = fn(Loaded<MarketState>) -> AnyView;

pub(super) struct LazySections {
    pub render_activity: SectionRenderer,
    pub render_credit: SectionRenderer,
    pub render_holders: SectionRenderer,
    pub render_liquidity: SectionRenderer,
    pub render_reports: SectionRenderer,
    render_share_dialog: fn(Loaded<MarketState>, RwSignal<bool>) -> AnyView,
}

static SECTIONS: LazySections = LazySections {
    render_activity: activity::render_activity,
    render_credit: credit::render_credit,
    render_holders: holders::render_holders,
    render_liquidity: liquidity::render_liquidity,
    render_reports: |state| reports::render_reports(state).into_any(),
    render_share_dialog: share::render_dialog,
};

define_lazy_loader!(
    later,
    fn load_sections() -> &'static LazySections {
        &SECTIONS
    }
);

pub(super) fn render_section(select: fn(&LazySections) -> SectionRenderer, state: Loaded<MarketState>) -> AnyView {
    render_lazily(load_sections(), move |sections| select(sections)(state))
}

pub(super) fn render_share_dialog(state: Loaded<MarketState>, is_open: RwSignal<bool>) -> AnyView {
    render_lazily(load_sections(), move |sections| (sections.render_share_dialog)(state, is_open))
}
