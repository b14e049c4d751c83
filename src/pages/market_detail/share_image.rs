//! Draws a market's question, price and chart as a PNG. An image cannot check itself, so it shows no audit result.

use construe_protocol::market::{Market, MarketStage};
use leptos::prelude::document;
use wasm_bindgen::{JsCast, JsValue};

use super::chart::{Plot, get_price_time_label};
use crate::components::market::{format_stage, get_probability_caption};
use crate::components::replace_bidi_controls;
use crate::platform::canvas::{CanvasContext, CanvasElement};
use crate::state::chain::get_chain;
use crate::state::format;
use crate::state::market::MarketState;

/// The size that link previews use.
const WIDTH: f64 = 1200.0;
const HEIGHT: f64 = 630.0;
const MARGIN: f64 = 64.0;
const PRICE_WIDTH: f64 = 380.0;
const PLOT_LEFT: f64 = 490.0;
const PLOT_WIDTH: f64 = 580.0;
const PLOT_TOP: f64 = 300.0;
const PLOT_HEIGHT: f64 = 200.0;
/// The question's font sizes, each with its maximum line count. The first in which it fits is used.
const QUESTION_SIZES: [(u32, usize); 3] = [(56, 2), (42, 3), (30, 5)];

// The light theme of `tokens.css`.
const PAPER: &str = "#faf8f4";
const INK: &str = "#1b1a17";
const MUTED: &str = "#635f56";
const LINE: &str = "#e4e0d6";
const SERIES_COLORS: [&str; 4] = ["#1d5fbf", "#b4480b", "#86339b", "#0c6b78"];

struct Canvas(CanvasContext);

/// Returns a `data:` URL.
pub(super) fn draw_image(state: &MarketState) -> Result<String, JsValue> {
    let element: CanvasElement = document().create_element("canvas")?.unchecked_into();
    element.set_width(WIDTH);
    element.set_height(HEIGHT);
    let canvas = Canvas(element.get_context("2d").ok_or(JsValue::NULL)?);
    canvas.0.set_fill_style(PAPER);
    canvas.0.fill_rect(0.0, 0.0, WIDTH, HEIGHT);
    let plot = Plot::new(&state.market);
    canvas.draw_question(&state.market.terms.question);
    canvas.draw_prices(state, &plot);
    canvas.draw_plot(&plot);
    canvas.draw_footer(&state.market);
    element.to_data_url()
}

impl Canvas {
    fn set_serif_font(&self, size: u32, color: &str) {
        self.0.set_font(&format!("500 {size}px 'Source Serif', Georgia, serif"));
        self.0.set_fill_style(color);
    }

    fn set_sans_font(&self, weight: u32, size: u32, color: &str) {
        self.0.set_font(&format!("{weight} {size}px Inter, system-ui, sans-serif"));
        self.0.set_fill_style(color);
    }

    fn wrap_text(&self, text: &str, max_width: f64, max_line_count: usize) -> Vec<String> {
        let fits = |line: &str| self.0.measure_text(line).width() <= max_width;
        wrap_text(&replace_bidi_controls(text), max_line_count, &fits)
    }

    /// Draws `text` on one line, truncated to `max_width`.
    fn draw_text(&self, text: &str, x: f64, y: f64, max_width: f64) {
        self.0.fill_text(&self.wrap_text(text, max_width, 1).concat(), x, y);
    }

    fn draw_question(&self, question: &str) {
        let (mut lines, mut line_height) = (Vec::new(), 0.0);
        for (size, max_line_count) in QUESTION_SIZES {
            self.set_serif_font(size, INK);
            (lines, line_height) =
                (self.wrap_text(question, WIDTH - 2.0 * MARGIN, max_line_count), f64::from(size) * 1.2);
            if lines.last().is_none_or(|line| !line.ends_with('…')) {
                break;
            }
        }
        for (line, number) in lines.iter().zip(1..) {
            self.0.fill_text(line, MARGIN, 52.0 + line_height * f64::from(number));
        }
    }

    fn draw_prices(&self, state: &MarketState, plot: &Plot) {
        let (market, (_, prices)) = (&state.market, plot.get_point_at(1.0));
        if market.is_binary() {
            self.set_sans_font(600, 120, SERIES_COLORS[0]);
            self.draw_text(&format::format_probability(prices[0]), MARGIN, PLOT_TOP + 90.0, PRICE_WIDTH);
            self.set_sans_font(400, 32, INK);
            self.draw_text(get_probability_caption(market, plot.outcomes[0]), MARGIN, PLOT_TOP + 140.0, PRICE_WIDTH);
        } else {
            for (series, (outcome, price)) in plot.outcomes.iter().zip(prices).enumerate() {
                let y = PLOT_TOP + 14.0 + 44.0 * series as f64;
                self.set_sans_font(600, 30, SERIES_COLORS[series]);
                self.draw_text(&format::format_probability(*price), MARGIN, y, PRICE_WIDTH);
                self.set_sans_font(400, 28, INK);
                self.draw_text(&market.terms.outcomes[*outcome], MARGIN + 96.0, y, PRICE_WIDTH - 96.0);
            }
        }
        self.set_sans_font(400, 24, MUTED);
        self.draw_text(get_price_time_label(state).unwrap_or_default(), MARGIN, PLOT_TOP + 186.0, PRICE_WIDTH);
        let status = match state.stage {
            MarketStage::Trading => format!("Closes {}", format::format_date(market.pool.closes_at.into())),
            stage => format_stage(market, stage),
        };
        self.set_sans_font(600, 26, INK);
        self.draw_text(&status, MARGIN, PLOT_TOP + PLOT_HEIGHT + 32.0, PRICE_WIDTH);
    }

    fn draw_plot(&self, plot: &Plot) {
        let (context, (low, high)) = (&self.0, plot.get_y_bounds());
        for (level, fraction) in [(high, 0.0), (low.midpoint(high), 0.5), (low, 1.0)] {
            let y = PLOT_TOP + PLOT_HEIGHT * fraction;
            context.set_fill_style(LINE);
            context.fill_rect(PLOT_LEFT, y, PLOT_WIDTH, 2.0);
            self.set_sans_font(400, 20, MUTED);
            self.draw_text(&format!("{level}%"), PLOT_LEFT + PLOT_WIDTH + 12.0, y + 8.0, WIDTH);
        }
        let [start, end] = plot.format_dates();
        self.draw_text(&start, PLOT_LEFT, PLOT_TOP + PLOT_HEIGHT + 32.0, WIDTH);
        context.set_text_align("right");
        self.draw_text(&end, PLOT_LEFT + PLOT_WIDTH, PLOT_TOP + PLOT_HEIGHT + 32.0, WIDTH);
        context.set_text_align("left");
        context.set_line_width(5.0);
        context.set_line_join("round");
        for series in (0..plot.outcomes.len()).rev() {
            context.begin_path();
            let mut previous_y = None;
            for (x, y) in plot.list_coordinates(series) {
                let (x, y) = (PLOT_LEFT + PLOT_WIDTH * x, PLOT_TOP + PLOT_HEIGHT * (1.0 - y));
                context.line_to(x, previous_y.replace(y).unwrap_or(y));
                context.line_to(x, y);
            }
            context.set_stroke_style(SERIES_COLORS[series]);
            context.stroke();
        }
    }

    fn draw_footer(&self, market: &Market) {
        let (chain, y) = (get_chain(), HEIGHT - 36.0);
        self.set_serif_font(32, INK);
        self.draw_text("Construe", MARGIN, y, WIDTH);
        let network = if chain.deployment.devnet.is_some() { "Play money" } else { &chain.deployment.name };
        let time = &format::format_utc(chain.now_untracked())[..16].replace('T', " ");
        let volume = format::format_volume(market.pool.volume);
        self.set_sans_font(400, 22, MUTED);
        self.0.set_text_align("right");
        let caption = format!("{network} · Market {} · {volume} volume · {time} UTC", market.id);
        self.draw_text(&caption, WIDTH - MARGIN, y, WIDTH - 2.0 * MARGIN - 160.0);
    }
}

/// Breaks `text` between words, or inside a word that alone does not fit. Text past `max_line_count` becomes `…`.
fn wrap_text(text: &str, max_line_count: usize, fits: &dyn Fn(&str) -> bool) -> Vec<String> {
    let (mut lines, mut line) = (Vec::new(), String::new());
    for character in text.split_whitespace().flat_map(|word| word.chars().chain([' '])) {
        line.push(character);
        if character == ' ' || fits(&line) {
            continue;
        }
        if lines.len() + 1 >= max_line_count {
            while line.pop().is_some() && !fits(&format!("{line}…")) {}
            line = format!("{}…", line.trim_end());
            break;
        }
        let rest = line.split_off(line.rfind(' ').map_or(line.len() - character.len_utf8(), |index| index + 1));
        lines.push(line.trim_end().to_owned());
        line = rest;
    }
    lines.push(line.trim_end().to_owned());
    lines
}

#[cfg(test)]
mod tests {
    use super::wrap_text;

    #[test]
    fn text_wraps_between_words_and_marks_a_truncation() {
        let cases: [(&str, &[&str]); 5] = [
            ("Is it\n good?", &["Is it", "good?"]),
            ("12345678 abc", &["12345678", "abc"]),
            ("東京は今年最も暑い都市か", &["東京は今年最も暑", "い都市か"]),
            ("one two three four five", &["one two", "three f…"]),
            ("", &[""]),
        ];
        for (text, expected) in cases {
            assert_eq!(wrap_text(text, 2, &|line| line.chars().count() <= 8), expected);
        }
    }
}
