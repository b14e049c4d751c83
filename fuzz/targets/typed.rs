//! Parses the input as user text (an amount, a source, an IPFS path and a market's JSON) and as packed terms.
#![no_main]

use construe_protocol::amount;
use construe_protocol::ipfs::IpfsPath;
use construe_protocol::judging::allowlist;
use construe_protocol::judging::budgets::Budgets;
use construe_protocol::judging::prompt::{PartSizes, check_terms};
use construe_protocol::market::spec::{MarketSpec, parse_sources};
use construe_protocol::terms::Terms;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Ok(terms) = Terms::unpack(input) {
        assert_eq!(terms.pack(), input);
    }
    let Ok(text) = std::str::from_utf8(input) else { return };
    for decimals in [0, 6, 18] {
        if let Ok(units) = amount::parse(text, decimals) {
            amount::format_compact(units, decimals);
            amount::format_up(units, decimals);
        }
    }
    let source = allowlist::normalize_url(text);
    if allowlist::check_prefix(&source).is_ok() {
        assert!(allowlist::is_url_allowed(std::slice::from_ref(&source), &allowlist::get_base_url(&source)));
    }
    assert!(parse_sources(text).prefixes.iter().all(|prefix| allowlist::check_prefix(prefix).is_ok()));
    let _ = text.parse::<IpfsPath>().map(|path| path.to_url_path());
    if let Ok(spec) = serde_json::from_str::<MarketSpec>(text) {
        spec.get_odds();
        check_terms(&spec.terms(), PartSizes::measure("", "", ""), &Budgets::RITUAL);
    }
});
