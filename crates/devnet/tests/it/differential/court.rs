//! The court's stateless rules: filings, replies and tallies.

use std::collections::BTreeSet;

use alloy_primitives::{Address, Bytes, U256};
use alloy_sol_types::{SolError, SolValue, sol};
use construe_protocol::abi::{CourtRules, Filings};
use construe_protocol::court::{
    CaseDetails, CheckResult, Exhibit, FilingKind, FilingValidationError, LineKind, MIN_PASSAGE_BYTES, Pleading,
    RecordLine, Role, Ruling, replies,
};
use construe_protocol::judging::escape;
use construe_protocol::judging::panel::Vote;
use construe_protocol::judging::rules::CURRENT;
use rand::RngExt;
use rand::rngs::StdRng;

use super::inputs::{self, pick};
use super::judging::get_text_error_code;
use super::{ChainFixture, generate_cases};

sol! {
    #[derive(Debug, PartialEq)]
    struct FiledExhibit { bytes url; bytes passage; uint8 entryNumber; bool isUnlisted; }
}

/// Each case here takes several calls, so only every `CASE_STEP`th one runs.
const CASE_STEP: usize = 4;

fn to_bytes(text: &str) -> Bytes {
    Bytes::copy_from_slice(text.as_bytes())
}

/// `members` are JSON values.
fn generate_reply(rng: &mut StdRng, members: Vec<(&str, String)>) -> Bytes {
    let object = inputs::encode_json_object(rng, members, 0.2);
    inputs::wrap_reply(rng, object, 0.5).into()
}

fn encode_strings<'a>(rng: &mut StdRng, members: &[(&'a str, &str)]) -> Vec<(&'a str, String)> {
    members.iter().map(|(key, text)| (*key, inputs::encode_json_string(rng, text))).collect()
}

fn generate_details(rng: &mut StdRng) -> CaseDetails {
    let is_early = rng.random_bool(0.3);
    CaseDetails {
        verdict_outcome: pick(rng, if is_early { &[0, 1] } else { &[0, 1, 255] }),
        is_early,
        outcome_count: 2,
        executor_count: rng.random_range(0..7),
        has_invalid_claim: rng.random(),
        ..CaseDetails::default()
    }
}

fn to_params(is_market_case: bool, details: &CaseDetails) -> CourtRules::CaseParams {
    CourtRules::CaseParams {
        marketId: is_market_case.into(),
        stake: Default::default(),
        window: 0,
        verdictAt: 0,
        verdictOutcome: details.verdict_outcome,
        isEarly: details.is_early,
        outcomeCount: details.outcome_count,
        executorCount: details.executor_count,
        respondent: Address::ZERO,
        claimedOutcome: 0,
    }
}

#[tokio::test]
async fn the_court_agrees_on_filings() {
    let chain = ChainFixture::start().await;
    let (filings, mut accepted) = (chain.contracts.filings.unwrap(), BTreeSet::new());
    let params = Filings::CaseParams::abi_decode(&to_params(false, &CaseDetails::default()).abi_encode()).unwrap();
    for (seed, mut rng) in generate_cases().step_by(CASE_STEP) {
        let rng = &mut rng;
        let (role, count) =
            (pick(rng, &[Role::Claimant, Role::Respondent, Role::Appellant]), pick(rng, &[0, 1, 1, 1, 1, 3, 4]));
        let exhibit =
            |_| Exhibit { url: inputs::generate_url(rng, 0.3), passage: inputs::generate_text(rng, 30, 0.02) };
        let exhibits = (0..count).map(exhibit).collect();
        let statement = inputs::generate_text(rng, 50, 0.01) + &"x".repeat(pick(rng, &[0, 3_800]));
        let pleading =
            Pleading { exhibits, statement, challenged_entries: vec![0; usize::from(rng.random_bool(0.05))] };
        let error = pleading.find_errors(FilingKind::TwoParty(role)).into_iter().next();
        accepted.insert(error.is_none());

        let encoded = construe_protocol::abi::Court::Pleading::from(&pleading).abi_encode();
        let call = Filings::storePleadingCall {
            params: params.clone(),
            role: role as u8,
            result: 0,
            pleading: Filings::Pleading::abi_decode(&encoded).unwrap(),
        };
        assert_eq!(chain.call(filings, &call).await.err(), error.map(encode_revert_data), "case {seed}");
    }
    assert_eq!(accepted.len(), 2, "both results are covered");
}

#[tokio::test]
async fn the_court_agrees_on_replies() {
    let chain = ChainFixture::start().await;
    let rules = chain.contracts.court_rules;
    let (mut codes, mut findings) = (BTreeSet::new(), BTreeSet::new());
    for (seed, mut rng) in generate_cases().step_by(CASE_STEP) {
        let rng = &mut rng;
        let word_count = pick(rng, &[60, 60, 900]);
        let page = inputs::generate_text(rng, word_count, 0.2);
        let (passage, status) =
            (inputs::generate_quote(rng, &page), pick(rng, &["FOUND", "found", "Found", "ABSENT", "unreadable", ""]));
        let members = encode_strings(rng, &[("status", status), ("excerpt", &page)]);
        let answer = generate_reply(rng, members);
        let (finding, excerpt) = replies::parse_snapshot(&answer, &passage);
        let reading = chain.call(rules, &CourtRules::readSnapshotCall { answer }).await.unwrap();
        let check = CourtRules::containsPassageCall { passage: to_bytes(&passage), excerpt: reading.excerpt };
        let is_refused = reading.checkResult == CheckResult::Passed as u8 && !chain.call(rules, &check).await.unwrap();
        let actual = if is_refused {
            (CheckResult::Malformed as u8, Bytes::new())
        } else {
            (reading.checkResult, check.excerpt)
        };
        assert_eq!(actual, (finding as u8, to_bytes(&excerpt)), "snapshot {seed}");
        findings.insert(finding as u8);

        let decision = pick(rng, &["ADMIT", "dismiss", "DISMISS\0", "Dismissed", ""]);
        let members = encode_strings(rng, &[("decision", decision)]);
        let answer = generate_reply(rng, members);
        let expected = replies::parse_screening(&CURRENT, &answer).0 as u8;
        assert_eq!(chain.call(rules, &CourtRules::readScreeningCall { answer }).await, Ok(expected), "case {seed}");

        let list = pick(rng, &["[]", "[3, 1,255]", "[1,0]", "[256]", "[\"1\"]", "[1.0]", "1", "{\"a\":1}"]);
        let answer = generate_reply(rng, vec![("passages", list.to_owned())]);
        let expected = replies::parse_ranking(&answer);
        let actual = chain.call(rules, &CourtRules::readRankingCall { answer }).await.unwrap();
        assert_eq!(
            (actual.checkResult == CheckResult::Passed as u8).then(|| actual.ranking.to_vec()),
            expected,
            "ranking {seed}"
        );

        let (id, url) = (pick(rng, &["e1", "e2", "No-Evidence"]), inputs::generate_url(rng, 0.3));
        let members = encode_strings(rng, &[("id", id), ("source", &url), ("text", &passage)]);
        let entries = vec![inputs::encode_json_object(rng, members, 0.1); pick(rng, &[0, 1, 9])].join(",");
        let answer = generate_reply(rng, vec![("entries", format!("[{entries}]"))]);
        let to_filed = |Exhibit { url, passage }| FiledExhibit {
            url: to_bytes(&url),
            passage: to_bytes(&passage),
            entryNumber: 0,
            isUnlisted: false,
        };
        let expected = replies::parse_research(&answer).map(|exhibits| exhibits.into_iter().map(to_filed).collect());
        let actual = chain.call(rules, &CourtRules::readResearchCall { answer }).await.unwrap();
        assert_eq!(Vec::<FiledExhibit>::abi_decode(&actual.encodedFindings).ok(), expected, "research {seed}");

        let (is_market_case, details, text) =
            (rng.random::<bool>(), generate_details(rng), escape::truncate_text(&page, 500));
        let label = pick(rng, &["CLAIMANT", "respondent", "Inconclusive", "CLAIMANT", "CLAIMANT ", "NO RULING"]);
        let quote = inputs::generate_quote(rng, &text);
        let mut members = encode_strings(rng, &[("ruling", label), ("reasons", &text), ("quote", &quote)]);
        members.push(("outcome", pick(rng, &["0", "1", "2", "3", "3", "4", "255", "259", "\"1\""]).to_owned()));
        let answer = generate_reply(rng, members);
        let lines = [RecordLine {
            label: String::new(),
            text,
            kind: LineKind::Evidence,
            is_start_cut: false,
            is_end_cut: false,
        }];
        let opinion = replies::parse_opinion(&answer, is_market_case.then_some(&details), &lines);
        let call = CourtRules::readVoteCall {
            answer,
            params: to_params(is_market_case, &details),
            hasInvalidClaim: details.has_invalid_claim,
        };
        let actual = chain.call(rules, &call).await.unwrap();
        let search = CourtRules::containsQuoteCall { quote: actual.quote, text: to_bytes(&lines[0].text) };
        let is_quoted = search.quote.is_empty() || chain.call(rules, &search).await.unwrap();
        assert_eq!(if is_quoted { actual.vote } else { replies::UNQUOTED_VOTE }, opinion.get_code(), "vote {seed}");
        if !is_market_case && opinion.ruling != Ruling::None {
            assert_eq!(actual.reasons, to_bytes(&escape::truncate_text(&opinion.reasons, 400)), "reasons {seed}");
        }
        codes.insert(opinion.get_code());
    }
    assert!(codes.len() >= 7 && findings.len() == 4, "every kind of result is covered: {codes:?} {findings:?}");
}

#[tokio::test]
async fn the_court_agrees_on_tallies() {
    let chain = ChainFixture::start().await;
    let mut rulings = BTreeSet::new();
    for (seed, mut rng) in generate_cases().step_by(2) {
        let rng = &mut rng;
        let (is_market_case, details, is_complete) =
            (rng.random_bool(0.7), generate_details(rng), rng.random_bool(0.7));
        let choices = if is_market_case { [0, 1, 253, if details.is_early { 254 } else { 255 }] } else { [1, 2, 3, 1] };
        let (favorite, seat_count) = (pick(rng, &choices), pick(rng, &[3, 5]));
        let generate_vote = |seat: u8| {
            let outcome = if rng.random() { favorite } else { pick(rng, &choices) };
            Vote {
                outcome: rng.random_bool(0.9).then_some(outcome),
                executor: Address::with_last_byte(1 + seat % details.executor_count.max(1)),
            }
        };
        let votes: Vec<_> = (0..seat_count).map(generate_vote).collect();
        let standing = pick(rng, &[Ruling::None, Ruling::Respondent, Ruling::Inconclusive]);
        let (ruling, result) = replies::tally_votes(&votes, is_market_case, &details, standing, is_complete);

        let to_abi = |vote: &Vote| CourtRules::SeatVote {
            isCast: vote.outcome.is_some(),
            outcome: vote.outcome.unwrap_or(0),
            executor: vote.executor,
        };
        let call = CourtRules::tallyVotesCall {
            votes: votes.iter().map(to_abi).collect(),
            params: to_params(is_market_case, &details),
            standing: standing as u8,
            isComplete: is_complete,
        };
        let actual = chain.call(chain.contracts.court_rules, &call).await.unwrap();
        assert_eq!((actual.ruling, actual.result), (ruling as u8, result), "case {seed}");
        rulings.insert(ruling as u8);
    }
    assert_eq!(rulings.len(), 4, "every ruling is covered");
}

fn encode_revert_data(problem: FilingValidationError) -> Vec<u8> {
    let to_u256 = U256::from::<usize>;
    let encode_bad_filing = |field, index, error| {
        Filings::BadFiling { field, index: to_u256(index), cause: get_text_error_code(error) }.abi_encode()
    };
    match problem {
        FilingValidationError::Statement(error) => encode_bad_filing(1, 0, error),
        FilingValidationError::UrlText(index, error) => encode_bad_filing(2, index, error),
        FilingValidationError::Passage(index, error) => encode_bad_filing(3, index, error),
        FilingValidationError::Url(index, _) => Filings::BadExhibitUrl { index: to_u256(index) }.abi_encode(),
        FilingValidationError::PassageTooShort(index) => {
            Filings::PassageTooShort { index: to_u256(index), min: to_u256(MIN_PASSAGE_BYTES) }.abi_encode()
        }
        FilingValidationError::TooManyChallenges(count) => {
            Filings::TooManyChallenges { count: to_u256(count), max: U256::ZERO }.abi_encode()
        }
        FilingValidationError::ExhibitCount { count, allowed } => {
            let (min, max) = allowed.into_inner();
            Filings::BadExhibitCount { count: to_u256(count), min: to_u256(min), max: to_u256(max) }.abi_encode()
        }
        other => panic!("{other:?} does not apply to a two-party pleading"),
    }
}
