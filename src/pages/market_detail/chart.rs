//! The price chart. A range input overlays the plot, for keyboard and screen reader access.

use construe_protocol::market::{Market, MarketStage};
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Element, PointerEvent};

use crate::components::market::{get_probability_caption, rank_outcomes};
use crate::components::{build_line_path, reactive_view, toggle_group, untrusted_text};
use crate::platform::remote::Loaded;
use crate::state::chain::get_chain;
use crate::state::market::MarketState;
use crate::state::{format, route};

const RANGES: &[(&str, &str)] = &[("1d", "1D"), ("1w", "1W"), ("", "All")];
const SERIES_CLASSES: [&str; 4] = ["yes", "no", "third", "fourth"];
const SLIDER_STEPS: f64 = 100.0;

pub(super) struct Plot {
    start: u64,
    end: u64,
    /// The plotted outcomes.
    pub outcomes: Vec<usize>,
    /// (time, price of each plotted outcome) pairs, from `start`.
    points: Vec<(u64, Vec<f64>)>,
}

impl Plot {
    pub fn new(market: &Market) -> Self {
        let created_at = u64::from(market.pool.created_at);
        let now = get_chain().head.get().map_or(0, |head| head.timestamp).max(get_chain().now_untracked());
        let end = now.min(market.pool.closes_at.into()).max(created_at + 1);
        let start = match route::get_param("range").as_str() {
            "1d" => end.saturating_sub(86_400),
            "1w" => end.saturating_sub(7 * 86_400),
            _ => 0,
        };
        let (start, series_count) = (start.max(created_at), if market.is_binary() { 1 } else { SERIES_CLASSES.len() });
        let outcomes: Vec<usize> =
            rank_outcomes(market).into_iter().take(series_count).map(|(outcome, _)| outcome).collect();
        let select_prices = |prices: &[f64]| outcomes.iter().map(|outcome| prices[*outcome]).collect();
        let first = market.history.iter().rposition(|point| u64::from(point.time) <= start).unwrap_or(0);
        let history = market.history[first..]
            .iter()
            .map(|point| (u64::from(point.time).clamp(start, end), select_prices(&point.prices)));
        let points = history.chain([(end, select_prices(&market.get_prices()))]).collect();
        Self { start, end, outcomes, points }
    }

    /// The time at `fraction` of the width, and the prices at that time.
    pub fn get_point_at(&self, fraction: f64) -> (u64, &[f64]) {
        let time = self.start + ((self.end - self.start) as f64 * fraction) as u64;
        let point = self.points.iter().rev().find(|(since, _)| *since <= time).unwrap_or(&self.points[0]);
        (time, &point.1)
    }

    /// The y-axis bounds in percent: multiples of 10, and at least 20 apart so that small moves are not magnified.
    pub fn get_y_bounds(&self) -> (u32, u32) {
        let prices = || self.points.iter().flat_map(|(_, prices)| prices.iter().map(|price| (price * 100.0) as u32));
        let low = prices().min().unwrap_or(0).saturating_sub(3) / 10 * 10;
        let high = (prices().max().unwrap_or(100) + 4).next_multiple_of(10).min(100);
        let span = high.saturating_sub(low).clamp(20, 100);
        (low.min(100 - span), low.min(100 - span) + span)
    }

    /// The points of the line of `outcomes[series]`, between 0 and 1 with y upwards.
    pub fn list_coordinates(&self, series: usize) -> Vec<(f64, f64)> {
        let (low, high) = self.get_y_bounds();
        let to_coordinates = |(time, prices): &(u64, Vec<f64>)| {
            let height = (prices[series] * 100.0 - f64::from(low)) / f64::from(high - low);
            ((time - self.start) as f64 / (self.end - self.start) as f64, height)
        };
        self.points.iter().map(to_coordinates).collect()
    }

    /// The labels of the x-axis's two ends.
    pub fn format_dates(&self) -> [String; 2] {
        [self.start, self.end].map(if self.end - self.start > 3 * 86_400 {
            format::format_date
        } else {
            format::format_datetime
        })
    }
}

pub(super) fn render_chart(state: Loaded<MarketState>) -> AnyView {
    let (cursor_position, is_table_open) = (RwSignal::new(None::<f64>), RwSignal::new(false));
    let plot = move || Plot::new(&state.get().market);
    let hover = move |event: PointerEvent| {
        let Some(area) = event.current_target().map(|area| area.unchecked_into::<Element>().get_bounding_client_rect())
        else {
            return;
        };
        cursor_position.set(Some(((f64::from(event.client_x()) - area.left()) / area.width()).clamp(0.0, 1.0)));
    };
    let slide = move |event| {
        cursor_position.set(event_target_value(&event).parse::<u32>().ok().map(|step| f64::from(step) / SLIDER_STEPS))
    };
    let aria_value_text = move || {
        let plot = plot();
        let (time, prices) = plot.get_point_at(cursor_position.get().unwrap_or(1.0));
        format!(
            "{} {} on {}",
            state.get().market.terms.outcomes[plot.outcomes[0]],
            format::format_probability(prices[0]),
            format::format_datetime(time)
        )
    };
    let cursor = reactive_view(move || {
        cursor_position.get().map(|fraction| {
            view! { <div class="cursor" style=("left", format::format_css_percent(fraction))></div> }.into_any()
        })
    });
    view! {
        <section class="chart" aria-label="Price history">
            <div class="chart-head">
                {reactive_view(move || render_readout(&state.get(), &plot(), cursor_position.get()))}
                {toggle_group("ranges", "Period", RANGES, || route::get_param("range"), |range| route::set_param("range", range))}
            </div>
            <div class="plot" on:pointermove=hover on:pointerleave=move |_: PointerEvent| cursor_position.set(None)>
                {reactive_view(move || render_lines(&plot()))}
                {cursor}
                <input type="range" max="100" value="100" aria-label="Time" aria-valuetext=aria_value_text on:input=slide on:blur=move |_| cursor_position.set(None) />
            </div>
            {reactive_view(move || render_legend(&state.get().market, &plot(), cursor_position.get()))}
            <details on:toggle=move |_| is_table_open.set(true)>
                <summary>"Show as a table"</summary>
                {reactive_view(move || is_table_open.get().then(|| render_table(&state.get().market, &plot())))}
            </details>
        </section>
    }
    .into_any()
}

/// When the chart's last price was set. `None` while it is current.
pub(super) fn get_price_time_label(state: &MarketState) -> Option<&'static str> {
    match state.stage {
        MarketStage::Trading if state.orders.is_pool_open => None,
        MarketStage::Trading => Some("When the pool closed"),
        _ if state.market.pool.is_halted => Some("When trading halted"),
        _ => Some("At the close"),
    }
}

/// The chart without its controls.
pub(super) fn render_static_chart(state: &MarketState) -> AnyView {
    let plot = Plot::new(&state.market);
    view! { {render_readout(state, &plot, None)}<div class="plot">{render_lines(&plot)}</div>{render_legend(&state.market, &plot, None)} }
        .into_any()
}

fn render_readout(state: &MarketState, plot: &Plot, cursor_position: Option<f64>) -> AnyView {
    let (market, (time, prices)) = (&state.market, plot.get_point_at(cursor_position.unwrap_or(1.0)));
    let time_label = match cursor_position {
        Some(_) => format::format_datetime(time),
        None => get_price_time_label(state).unwrap_or("Now").to_owned(),
    };
    let caption = get_probability_caption(market, plot.outcomes[0]);
    view! {
        <div>
            <p><span class="chance toned yes">{format::format_probability(prices[0])}</span>" "{untrusted_text(caption)}</p>
            <p class="small muted">{time_label}</p>
        </div>
    }
    .into_any()
}

fn render_legend(market: &Market, plot: &Plot, cursor_position: Option<f64>) -> Option<AnyView> {
    let key = |((outcome, price), tone): ((&usize, &f64), &str)| {
        let (label, chance) = (untrusted_text(&market.terms.outcomes[*outcome]), format::format_probability(*price));
        view! { <span class=format!("key {tone}")>{label}" "<strong>{chance}</strong></span> }.into_any()
    };
    let keys =
        plot.outcomes.iter().zip(plot.get_point_at(cursor_position.unwrap_or(1.0)).1).zip(SERIES_CLASSES).map(key);
    (!market.is_binary()).then(|| view! { <p class="keys">{keys.collect::<Vec<_>>()}</p> }.into_any())
}

fn render_lines(plot: &Plot) -> AnyView {
    let (low, high) = plot.get_y_bounds();
    let line = |(series, tone): (usize, &'static str)| {
        let path = build_line_path(plot.list_coordinates(series), true);
        let shade = (plot.outcomes.len() == 1)
            .then(|| view! { <path class="shade yes" d=format!("{path}V1000H0z") /> }.into_any());
        view! { {shade}<path class=tone d=path /> }.into_any()
    };
    let label = |text: String| view! { <span>{text}</span> }.into_any();
    let [start, end] = plot.format_dates();
    view! {
        <div class="levels" aria-hidden="true">{[high, low.midpoint(high), low].map(|level| label(format!("{level}%"))).into_iter().collect::<Vec<_>>()}</div>
        <svg viewBox="0 0 1000 1000" preserveAspectRatio="none" aria-hidden="true">{(0..plot.outcomes.len()).zip(SERIES_CLASSES).rev().map(line).collect::<Vec<_>>()}</svg>
        <div class="dates" aria-hidden="true">{label(start)}{label(end)}</div>
    }
    .into_any()
}

fn render_table(market: &Market, plot: &Plot) -> AnyView {
    let columns: Vec<&str> = ["Time"]
        .into_iter()
        .chain(plot.outcomes.iter().map(|outcome| market.terms.outcomes[*outcome].as_str()))
        .collect();
    let row = |(time, prices): &(u64, Vec<f64>)| {
        [format::format_datetime(*time)]
            .into_iter()
            .chain(prices.iter().map(|price| format::format_probability(*price)))
            .map(IntoAny::into_any)
            .collect()
    };
    let table = crate::components::table(&columns, plot.points.iter().rev().map(row).collect());
    view! { <div class="scroller" tabindex="0" role="group" aria-label="Prices">{table}</div> }.into_any()
}
