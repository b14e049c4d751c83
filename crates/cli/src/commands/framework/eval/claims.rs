//! Imports fact-checked claims as cases. Only a claim's text, and the text and host of its passages, reach a prompt.

use std::path::Path;

use construe_protocol::framework::Framework;
use construe_protocol::judging::allowlist;
use construe_protocol::judging::budgets::{Budgets, DossierLimits};
use construe_protocol::judging::dossier::{Dossier, DossierEntry, MAX_ENTRIES, NO_EVIDENCE_ID};
use construe_protocol::judging::escape::{measure_chat, to_single_line};
use construe_protocol::market::spec::{BINARY_SUBJECT, MarketSpec, clean_line, parse_sources};
use serde::{Deserialize, Serialize};

use super::super::FrameworkCommandError;
use super::EvalError;
use super::case::{CaseError, CaseFile, EvalCase, Label};
use crate::input;

const CRITERIA: &str = "Yes if the evidence shows that the claim is true. No if it shows that the claim is false.";
/// 2024-01-01, after Factcheck-Bench was collected. The format has no dates, and replay needs constant prompts.
const AS_OF: u32 = 1_704_067_200;
/// The format has no tiers, so every passage counts as independent reporting.
const PASSAGE_TIER: u8 = 2;
const NO_EVIDENCE_SOURCE: &str = "https://claims.example";
/// Matched against a URL in lower case, without punctuation.
const FACT_CHECK_URL_MARKERS: [&str; 8] =
    ["factcheck", "snopes", "politifact", "fullfact", "leadstories", "checkyourfact", "truthorfiction", "africacheck"];
/// Matched against a passage in lower case.
const FACT_CHECK_TEXT_MARKERS: [&str; 8] = [
    "fact check:",
    "fact-check:",
    "our rating:",
    "our ruling:",
    "rating: false",
    "rating: true",
    "we rate this claim",
    "we rate the claim",
];

/// Other fields, such as an annotator's explanation, are ignored.
#[derive(Deserialize)]
#[serde(expecting = "one object on each line, with a claim, a label and evidence")]
struct Claim {
    claim: String,
    label: String,
    evidence: Vec<Passage>,
}

#[derive(Deserialize)]
#[serde(expecting = "a passage with a text and a source")]
struct Passage {
    text: String,
    source: String,
}

/// Selects claims by their number, which starts at 1.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Parity {
    Odd,
    Even,
}

/// The numbers of passages that are in no dossier, by cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OmittedPassages {
    pub fact_checks: usize,
    pub invalid_sources: usize,
    pub over_budget: usize,
}

/// Imports the first `limit` claims at `path` that match `parity`.
pub fn import_claims(
    path: &Path,
    parity: Option<Parity>,
    limit: usize,
    framework: &Framework,
    budgets: &Budgets,
) -> Result<(Vec<EvalCase>, OmittedPassages), FrameworkCommandError> {
    let is_selected =
        |number: usize| parity.is_none_or(|parity| number.is_multiple_of(2) == matches!(parity, Parity::Even));
    let claims = (1..).zip(input::read_json_lines::<Claim>(path)?).filter(|(number, _)| is_selected(*number));
    let (mut cases, mut omitted) = (Vec::new(), OmittedPassages::default());
    for (number, claim) in claims.take(limit) {
        let case = claim
            .to_case_file(path, framework, budgets, &mut omitted)
            .and_then(|file| EvalCase::from_file(file, path, format!("claim-{number}"), framework, budgets));
        cases.push(case.map_err(|problem| EvalError::Claim { path: path.to_owned(), number, problem })?);
    }
    if cases.is_empty() { Err(EvalError::NoClaims(path.to_owned()).into()) } else { Ok((cases, omitted)) }
}

impl Claim {
    fn to_case_file(
        &self,
        path: &Path,
        framework: &Framework,
        budgets: &Budgets,
        omitted: &mut OmittedPassages,
    ) -> Result<CaseFile, CaseError> {
        let claim = Some(clean_line(&self.claim)).filter(|claim| !claim.is_empty()).ok_or(CaseError::EmptyClaim)?;
        let mut market = MarketSpec {
            question: format!("Is this claim true? {claim}"),
            criteria: CRITERIA.to_owned(),
            resolution_time: AS_OF,
            ..MarketSpec::default()
        };
        let dossier = build_dossier(&self.evidence, framework.get_dossier_limits(&market.terms(), budgets), omitted);
        market.source_allowlist = dossier.entries.iter().map(|entry| entry.source.clone()).collect();
        let mut file = CaseFile::unlabelled(market, dossier);
        let by = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        file.label = Some(Label { outcome: self.label.clone(), by });
        Ok(file)
    }
}

/// Each passage is included whole, in as many entries as it needs, or else counted in `omitted`.
fn build_dossier(passages: &[Passage], limits: DossierLimits, omitted: &mut OmittedPassages) -> Dossier {
    let mut dossier = Dossier::default();
    for passage in passages {
        if passage.is_fact_check() {
            omitted.fact_checks += 1;
        } else if let Some(origin) = passage.parse_origin() {
            match append_passage(&dossier, &to_single_line(&clean_line(&passage.text)), &origin, limits) {
                Some(extended) => dossier = extended,
                None => omitted.over_budget += 1,
            }
        } else {
            omitted.invalid_sources += 1;
        }
    }
    if dossier.entries.is_empty() {
        let notice = build_entry(NO_EVIDENCE_ID.to_owned(), "No passage is available.", NO_EVIDENCE_SOURCE);
        dossier.entries.push(DossierEntry { tier: 3, ..notice });
    }
    dossier
}

/// Returns `None` if `text` does not fit `limits`.
fn append_passage(dossier: &Dossier, mut text: &str, source: &str, limits: DossierLimits) -> Option<Dossier> {
    let overhead = build_entry(format!("e{MAX_ENTRIES}"), "", source).render_line().len();
    let max_bytes = usize::from(limits.entry).checked_sub(overhead)?;
    let mut dossier = dossier.clone();
    while !text.is_empty() {
        let (part, rest) = text.split_at(find_split_index(text, max_bytes));
        dossier.entries.push(build_entry(format!("e{}", dossier.entries.len() + 1), part.trim(), source));
        if dossier.entries.len() > MAX_ENTRIES || dossier.measure_size() > limits.total.into() {
            return None;
        }
        text = rest.trim_start();
    }
    Some(dossier)
}

/// Returns the length of the longest prefix of `text` that fits `max_bytes` after escaping. The prefix ends with a
/// sentence if possible, or else with a word.
fn find_split_index(text: &str, max_bytes: usize) -> usize {
    let mut size = 0;
    let overflow = text.char_indices().find(|(index, character)| {
        size += measure_chat(&text[*index..index + character.len_utf8()]);
        size > max_bytes
    });
    let Some((end, _)) = overflow else { return text.len() };
    text[..end].rfind(". ").map(|index| index + 1).or_else(|| text[..end].rfind(' ')).unwrap_or(end)
}

fn build_entry(id: String, text: &str, source: &str) -> DossierEntry {
    let (subject, text, source) = (BINARY_SUBJECT.to_owned(), text.to_owned(), source.to_owned());
    DossierEntry { id, subject, tier: PASSAGE_TIER, text, source, date: None }
}

impl Passage {
    /// Whether the passage may state a fact-checker's verdict, which would give away the label.
    fn is_fact_check(&self) -> bool {
        let url = self.source.to_lowercase().replace(|character: char| !character.is_alphanumeric(), "");
        let text = clean_line(&self.text).to_lowercase();
        FACT_CHECK_URL_MARKERS.iter().any(|marker| url.contains(marker))
            || FACT_CHECK_TEXT_MARKERS.iter().any(|marker| text.contains(marker))
    }

    /// Returns `https://` and the host. A judge sees no more of a URL.
    fn parse_origin(&self) -> Option<String> {
        let source = self.source.trim();
        let path_start = source.find("//").map_or(0, |index| index + 2);
        let end = source[path_start..].find(['/', '?', '#']).map_or(source.len(), |index| path_start + index);
        let [origin] = <[String; 1]>::try_from(parse_sources(&source[..end]).prefixes).ok()?;
        allowlist::check_url(&origin).is_ok().then_some(origin)
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};

    use super::*;

    const LIMITS: DossierLimits = DossierLimits { total: 2_400, entry: 300 };

    fn build_passage(text: &str, source: &str) -> Passage {
        Passage { text: text.to_owned(), source: source.to_owned() }
    }

    #[test]
    fn omits_fact_checks_invalid_sources_and_what_exceeds_the_budget() {
        let passages = [
            build_passage("The claim is wrong.", "https://www.snopes.com/a"),
            build_passage("The claim is wrong.", "https://news.example/Fact-Check/a"),
            build_passage("Our Rating: False", "https://news.example/a"),
            build_passage("A figure.", "https://10.0.0.1/a"),
            build_passage(&"word ".repeat(600), "https://news.example/a"),
            build_passage(" \n", "https://news.example/a"),
            build_passage("A\nfigure.", "HTTP://News.example/a b?label=No"),
        ];
        let mut omitted = OmittedPassages::default();
        let dossier = build_dossier(&passages, LIMITS, &mut omitted);
        assert_eq!(dossier.entries, [build_entry("e1".to_owned(), "A figure.", "https://news.example")]);
        assert_eq!(omitted, OmittedPassages { fact_checks: 3, invalid_sources: 1, over_budget: 1 });
        assert_eq!(build_dossier(&[], LIMITS, &mut omitted).entries[0].id, NO_EVIDENCE_ID);
    }

    #[test]
    fn a_split_passage_fits_the_limits_and_loses_only_spaces() {
        let mut rng = StdRng::seed_from_u64(1);
        for _ in 0..200 {
            let pieces = ["word", " ", ". ", "<", "\"", "語", &"x".repeat(40)].map(str::to_owned);
            let text: String =
                (0..rng.random_range(1..120)).map(|_| pieces.choose(&mut rng).unwrap().as_str()).collect();
            let dossier = append_passage(&Dossier::default(), text.trim(), "https://news.example", LIMITS).unwrap();
            assert!(dossier.entries.iter().all(|entry| !entry.text.is_empty() && entry.render_line().len() <= 300));
            let joined: String = dossier.entries.iter().map(|entry| entry.text.as_str()).collect();
            assert_eq!(joined.replace(' ', ""), text.replace(' ', ""));
        }
    }
}
