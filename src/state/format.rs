//! Formats amounts, dates and durations for display.

use alloy_primitives::U256;
use alloy_primitives::ruint::UintTryFrom;
use construe_protocol::amount::{self, AmountError};
use construe_protocol::deployment::Collateral;
use construe_protocol::market::amm::{BPS, mul_div_down};
use js_sys::Date;

use crate::state::chain::get_chain;

const NATIVE_DECIMALS: u8 = 18;
const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

fn get_collateral() -> &'static Collateral {
    &get_chain().deployment.collateral
}

/// Collateral or shares without a unit, rounded down: `187.25`.
pub fn format_units<T>(units: T) -> String
where
    U256: UintTryFrom<T>,
{
    amount::format(U256::from(units), get_collateral().decimals)
}

/// Collateral that is held or received, rounded down: `187.25 USDC`.
pub fn format_collateral<T>(units: T) -> String
where
    U256: UintTryFrom<T>,
{
    format!("{} {}", format_units(units), get_collateral().symbol)
}

/// Collateral that is paid, rounded up.
pub fn format_cost<T>(units: T) -> String
where
    U256: UintTryFrom<T>,
{
    format!("{} {}", amount::format_up(U256::from(units), get_collateral().decimals), get_collateral().symbol)
}

/// `12.3K USDC`.
pub fn format_volume<T>(units: T) -> String
where
    U256: UintTryFrom<T>,
{
    format!("{} {}", amount::format_compact(U256::from(units), get_collateral().decimals), get_collateral().symbol)
}

/// A fee in the native currency, rounded up.
pub fn format_native_cost(wei: U256) -> String {
    format!("{} {}", amount::format_up(wei, NATIVE_DECIMALS), get_chain().deployment.native_symbol)
}

/// A balance in the native currency, rounded down.
pub fn format_native_balance(wei: U256) -> String {
    format!("{} {}", amount::format(wei, NATIVE_DECIMALS), get_chain().deployment.native_symbol)
}

pub fn parse_collateral(text: &str) -> Result<U256, AmountError> {
    amount::parse(text, get_collateral().decimals)
}

/// A `price` between 0 and 1 as a probability. It is never `0%` or `100%`.
pub fn format_probability(price: f64) -> String {
    match (price * 100.0).round() as u32 {
        0 => "<1%".to_owned(),
        100.. => ">99%".to_owned(),
        rounded => format!("{rounded}%"),
    }
}

/// The price of one of `shares` that cost `amount` in all: `0.534`.
pub fn format_average_price(amount: u128, shares: u128) -> String {
    amount::format(U256::from(mul_div_down(amount, BPS.into(), shares)), 4)
}

/// A `price` between 0 and 1, in the format of [`format_average_price`].
pub fn format_share_price(price: f64) -> String {
    amount::format(U256::from((price * f64::from(BPS)).round() as u32), 4)
}

/// `bps` as an exact percentage: `2%`, `0.25%`.
pub fn format_bps(bps: u32) -> String {
    format!("{}%", amount::format_exact(U256::from(bps), 2))
}

/// A `fraction` between 0 and 1 as a CSS percentage. Integer formatting keeps float formatting out of the wasm.
pub fn format_css_percent(fraction: f64) -> String {
    format_bps((fraction * 10_000.0) as u32)
}

/// The message of `error`, capitalized and with a full stop.
pub fn format_sentence(error: &dyn std::error::Error) -> String {
    let mut text = error.to_string();
    if let Some(first) = text.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    text + "."
}

/// `1 market`, `2 markets`.
pub fn format_count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first and last characters of a hash, an address or a CID.
pub fn abbreviate_hash(text: &str) -> String {
    match (text.get(..6), text.get(text.len().saturating_sub(4)..)) {
        (Some(start), Some(end)) if text.len() > 12 => format!("{start}…{end}"),
        _ => text.to_owned(),
    }
}

/// A duration in its largest unit: `45 s`, `12 min`, `30 h`, `3 days`.
pub fn format_duration(seconds: u64) -> String {
    match seconds {
        0..60 => format!("{seconds} s"),
        60..7_200 => format!("{} min", seconds / 60),
        7_200..172_800 => format!("{} h", seconds / 3_600),
        _ => format!("{} days", seconds / 86_400),
    }
}

/// `in 3 days`, `2 h ago`.
pub fn format_relative_time(time: u64, now: u64) -> String {
    match time.checked_sub(now) {
        Some(remaining) => format!("in {}", format_duration(remaining)),
        None => format!("{} ago", format_duration(now - time)),
    }
}

/// `5 May` in local time, with the year if it is not this one.
pub fn format_date(time: u64) -> String {
    let date = to_js_date(time);
    let day = format!("{} {}", date.get_date(), MONTHS[date.get_month() as usize % 12]);
    match date.get_full_year() {
        year if year == Date::new_0().get_full_year() => day,
        year => format!("{day} {year}"),
    }
}

/// `5 May, 14:00` in local time.
pub fn format_datetime(time: u64) -> String {
    let date = to_js_date(time);
    format!("{}, {:02}:{:02}", format_date(time), date.get_hours(), date.get_minutes())
}

/// `2027-05-05T12:00:00Z`.
pub fn format_utc(time: u64) -> String {
    String::from(to_js_date(time).to_iso_string()).replace(".000", "")
}

/// `time` is clamped, because it comes from an RPC node and `Date` throws past the year 275,760.
fn to_js_date(time: u64) -> Date {
    Date::new(&(f64::from(u32::try_from(time).unwrap_or(u32::MAX)) * 1000.0).into())
}
