//! Parses the input as model output: a dossier, a zero byte, and a judge's answer.
#![no_main]

use std::sync::LazyLock;

use construe_protocol::bundle::Bundle;
use construe_protocol::judging::budgets::Budgets;
use construe_protocol::judging::dossier::Dossier;
use construe_protocol::judging::harness::read_verdict;
use construe_protocol::judging::prompt::build_initial_judge_messages;
use construe_protocol::judging::quotation;
use construe_protocol::terms::Terms;

static TERMS: LazyLock<Terms> =
    LazyLock::new(|| Bundle::parse(include_bytes!("../../public/recorded-market.json")).unwrap().terms.unwrap());

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut parts = input.splitn(2, |byte| *byte == 0);
    let Ok(dossier) = Dossier::check(&TERMS, parts.next().unwrap(), Budgets::RITUAL.get_dossier_limits(&TERMS, 0))
    else {
        return;
    };
    serde_json::from_str::<serde_json::Value>(&build_initial_judge_messages(&TERMS, "", &dossier))
        .expect("messages are JSON");
    let Ok(judgment) = read_verdict(&TERMS, &dossier, parts.next().unwrap_or_default()) else { return };
    if let Some(entry) = judgment.quoted_entry {
        let text = &dossier.entries[usize::from(entry)].text;
        assert!(quotation::find_quote(&judgment.quote, text).is_some_and(|passage| text.get(passage).is_some()));
    }
});
