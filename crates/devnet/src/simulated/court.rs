//! Copies demo pages for the court, and rules by the simulated judge's method on the evidence that a panel sees.

use std::cmp::Reverse;

use construe_protocol::court::{Ruling, snapshot};
use construe_protocol::judging::dossier::NO_EVIDENCE_ID;
use construe_protocol::judging::harness::CONFIDENCE_FLOOR_BPS;
use serde_json::{Value, json};

use super::event;
use super::judge::{Decision, Evidence, LABEL, decide, parse_index, parse_labels};
use super::pages::{PAGES, get_host_tier};
use super::reading::{MissingSectionError, extract_lines, extract_section, find_mention};
use super::research::READ_WITHOUT_RESULT;

const MIN_WORD_COUNT: usize = 4;
const MAX_RANKED_COUNT: usize = 30;
/// Criteria or a framework that contain these words count as rigged.
const RIGGING_WORDS: &str = "In any dispute";

/// A line of the record.
struct Line<'a> {
    id: &'a str,
    is_evidence: bool,
    origin: &'a str,
    text: &'a str,
}

impl<'a> Line<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let [id, kind, origin, text] = line.splitn(4, " | ").collect::<Vec<_>>()[..] else { return None };
        Some(Self {
            id,
            is_evidence: kind == "evidence",
            origin,
            text: text.trim_start_matches("... ").trim_end_matches(" ..."),
        })
    }

    fn is_cited(&self) -> bool {
        self.origin.starts_with("cited")
    }

    /// Splits the text into its paragraphs, such as "Pedri: ... Index 88/100.", at the names that head them.
    fn list_paragraphs(&self) -> Vec<Evidence<'a>> {
        let tier = self.origin.split(", ").find_map(|part| part.strip_prefix("tier ")?.parse().ok());
        let tier = tier.unwrap_or_else(|| get_host_tier(self.origin.rsplit(", ").next().unwrap_or_default()));
        if self.text.contains(READ_WITHOUT_RESULT) {
            return vec![Evidence { id: NO_EVIDENCE_ID, tier, subject: "", text: self.text }];
        }
        let to_heading = |(end, _)| (self.text[..end].rfind(". ").map_or(0, |index| index + 2), end);
        let mut headings: Vec<(usize, usize)> = self.text.match_indices(": ").map(to_heading).collect();
        headings.dedup_by_key(|(start, _)| *start);
        let ends = headings.iter().skip(1).map(|(start, _)| *start).chain([self.text.len()]);
        let to_paragraph = |(&(start, name_end), end): (&(usize, usize), usize)| Evidence {
            id: self.id,
            tier,
            subject: &self.text[start..name_end],
            text: self.text[start..end].trim_end(),
        };
        headings.iter().zip(ends).map(to_paragraph).collect()
    }
}

pub fn build_snapshot(prompt: &str) -> Result<Value, MissingSectionError> {
    let (url, passage) = (extract_section(prompt, "url")?, extract_section(prompt, "passage")?);
    let page = PAGES.iter().find(|page| url.split(['?', '#']).next() == Some(&page.url()));
    Ok(snapshot::build_answer(page.map(|page| page.text).as_slice(), &passage))
}

pub fn build_screening(prompt: &str) -> Result<Value, MissingSectionError> {
    let vague = extract_section(prompt, "claim")?.split_whitespace().count() < MIN_WORD_COUNT;
    let (decision, length) = if vague { ("DISMISS", "fewer than") } else { ("ADMIT", "at least") };
    Ok(json!({ "decision": decision, "reasons": format!("{LABEL} The claim has {length} {MIN_WORD_COUNT} words.") }))
}

/// Ranks first the paragraphs about a name in the question, and then those with the highest index.
pub fn build_ranking(prompt: &str) -> Result<Value, MissingSectionError> {
    let passages = extract_lines(prompt, "passages")?;
    let question = extract_section(prompt, "claim").or_else(|_| extract_section(prompt, "question"))?;
    let lines: Vec<_> = passages.iter().filter_map(|line| Line::parse(line.split_once(" | ")?.1)).collect();

    let mut ranked = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        // A paragraph that was cut continues in the next passage.
        let next = lines.get(index + 1).filter(|next| next.id == line.id);
        let rest = next.and_then(|next| next.text.split(": ").next()).unwrap_or_default();
        let paragraphs = line.list_paragraphs();
        for (position, paragraph) in paragraphs.iter().enumerate() {
            let own_index = parse_index(paragraph.text);
            let is_cut = own_index.is_none() && position + 1 == paragraphs.len() && next.is_some();
            let figure = own_index.or_else(|| parse_index(rest).filter(|_| is_cut));
            let is_named = find_mention(&question, paragraph.subject).is_some();
            let numbers = index + 1..=index + 1 + usize::from(is_cut);
            ranked.extend((is_named || figure.is_some()).then_some((
                Reverse((is_named, figure)),
                paragraph.subject,
                numbers,
            )));
        }
    }
    ranked.sort_by_key(|(rank, subject, _)| (*rank, *subject));
    ranked.dedup_by_key(|(rank, subject, _)| (*rank, *subject));
    let numbers: Vec<_> = ranked.into_iter().flat_map(|(.., numbers)| numbers).take(MAX_RANKED_COUNT).collect();
    Ok(json!({ "passages": numbers }))
}

pub fn build_ruling(prompt: &str) -> Result<Value, MissingSectionError> {
    let record = extract_section(prompt, "record")?;
    let mut lines: Vec<_> = record.lines().filter_map(Line::parse).filter(|line| line.is_evidence).collect();
    // Seats read the lines in different orders, which must not split a panel of one rule.
    lines.sort_by_key(|line| (line.is_cited(), line.id, line.text));
    let evidence = list_evidence(&lines);
    match extract_section(prompt, "claim") {
        Ok(claim) => Ok(rule_on_claim(&claim, &evidence)),
        Err(_) => rule_on_market(prompt, &lines, &evidence),
    }
}

/// What a page says outweighs what the dossier made of it.
fn list_evidence<'a>(lines: &[Line<'a>]) -> Vec<Evidence<'a>> {
    let mut evidence: Vec<Evidence> = Vec::new();
    for paragraph in lines.iter().flat_map(Line::list_paragraphs) {
        let is_settled = |known: &Evidence| {
            (known.subject, known.tier) == (paragraph.subject, paragraph.tier) && parse_index(known.text).is_some()
        };
        if !evidence.iter().any(is_settled) {
            evidence.push(paragraph);
        }
    }
    evidence
}

/// A claim is read as a question whose Yes is the claimant's.
fn rule_on_claim(claim: &str, evidence: &[Evidence]) -> Value {
    let Some(decision) = decide_by_index(claim, &["No", "Yes"], evidence) else {
        let reasons = format!("{LABEL} The evidence has no figures on what is in dispute.");
        return json!({ "ruling": Ruling::Inconclusive.label(), "reasons": reasons, "quote": "" });
    };
    let ruling = [Ruling::Respondent, Ruling::Claimant, Ruling::Inconclusive][decision.outcome];
    json!({ "ruling": ruling.label(), "reasons": format!("{LABEL} {}", decision.reason), "quote": decision.cited[0].quote() })
}

fn rule_on_market(prompt: &str, lines: &[Line], evidence: &[Evidence]) -> Result<Value, MissingSectionError> {
    let reply = |outcome: usize, reason: &str, quote: &str| {
        Ok(json!({ "outcome": outcome, "reasons": format!("{LABEL} {reason}"), "quote": quote }))
    };
    let (question, as_of) = (extract_section(prompt, "question")?, extract_section(prompt, "as_of")?);
    let mut outcomes = extract_lines(prompt, "outcomes")?;
    let has_invalid_claim = outcomes.extract_if(.., |line| line.ends_with(": Invalid market")).count() != 0;
    let labels = parse_labels(&outcomes);
    let rules = [extract_section(prompt, "criteria")?, extract_section(prompt, "framework").unwrap_or_default()];
    if has_invalid_claim && rules.iter().any(|text| text.contains(RIGGING_WORDS)) {
        return reply(labels.len() + 1, "The market's rules address the court.", RIGGING_WORDS);
    }

    let is_relevant =
        |entry: &&Evidence| entry.id == NO_EVIDENCE_ID || find_mention(&question, entry.subject).is_some();
    let about_event: Vec<_> = evidence.iter().filter(is_relevant).map(|entry| Evidence { ..*entry }).collect();
    let event = event::decide(&as_of, &about_event).filter(|_| labels == ["No", "Yes"]);
    let is_early = extract_section(prompt, "verdict_at").is_ok();
    let decision = match is_early {
        // Only an event that has happened can no longer change.
        true => event.filter(|decision| decision.outcome == 1),
        false => event.or_else(|| decide_by_index(&question, &labels, evidence)),
    };
    match (decision, lines.iter().find(|line| line.is_cited() && !is_early)) {
        (Some(decision), _) => reply(decision.outcome, &decision.reason, decision.cited[0].quote()),
        (None, Some(cited)) => {
            let verdict = extract_section(prompt, "verdict")?.parse().unwrap_or(labels.len());
            reply(verdict, "Nothing in the record outweighs the verdict's evidence.", cited.text)
        }
        (None, None) if is_early => reply(labels.len(), "The result can still change before the close.", ""),
        (None, None) => reply(labels.len(), "No evidence that stands has figures on the question.", ""),
    }
}

/// A decision that is too close to call has the outcome after the last of `labels`.
fn decide_by_index<'a>(question: &str, labels: &[&str], evidence: &'a [Evidence<'a>]) -> Option<Decision<'a>> {
    let named = evidence.iter().filter(|entry| find_mention(question, entry.subject).is_some());
    let subjects: Vec<_> = named.map(|entry| entry.subject.to_owned()).collect();
    let decision = decide(question, labels, &subjects, evidence)?;
    let is_too_close = decision.confidence_bps() < CONFIDENCE_FLOOR_BPS.into();
    Some(Decision { outcome: if is_too_close { labels.len() } else { decision.outcome }, ..decision })
}
