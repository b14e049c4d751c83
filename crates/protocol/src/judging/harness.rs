//! Validates a judge's answer and converts it to a verdict. Mirrors `Harness.readVerdict`.

use std::fmt;

use alloy_primitives::{B256, keccak256};
use alloy_sol_types::SolValue;
use serde::{Deserialize, Serialize};

use crate::judging::dossier::{Dossier, MAX_ENTRIES};
use crate::judging::json::{self, JsonError, Value, impl_error_codes};
use crate::judging::rules::{CURRENT, Rules};
use crate::terms::{Terms, UNRESOLVABLE};

/// An answer with a lower confidence names no outcome.
pub const CONFIDENCE_FLOOR_BPS: u16 = 5_500;
/// The maximum confidence of a verdict whose driving tier is opinion.
pub const OPINION_CAP_BPS: u16 = 6_500;
const CERTAIN_BPS: u16 = 10_000;
const OPINION_TIER: u8 = 3;

/// A judge's answer after the harness rules.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    /// An index into the market's outcomes, or [`UNRESOLVABLE`].
    pub outcome: u8,
    /// The confidence after the tier cap, in basis points.
    pub confidence_bps: u16,
    /// The evidence tier that decided the verdict, from 1 to 3.
    pub driving_tier: u8,
    /// The outcome in the judge's answer, before the confidence floor.
    pub judged_outcome: u8,
    /// The confidence in the judge's answer, before the tier cap.
    pub judged_confidence_bps: u16,
    /// An index into the market's subjects.
    pub subject: u8,
    /// Indexes into the dossier's entries, in the order cited.
    pub citations: Vec<u16>,
    /// Keccak-256 of the rationale.
    pub rationale_hash: B256,
}

/// A verdict with its rationale and quote.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Judgment {
    /// The verdict that the chain records.
    pub verdict: Verdict,
    /// The judge's reasoning.
    pub rationale: String,
    /// The verified quote. Empty if it is in no cited entry, which only an unresolvable answer allows.
    pub quote: String,
    /// The first cited entry that holds the quote. [`Rules::find_quote`] gives the passage.
    pub quoted_entry: Option<u16>,
}

/// Why a judge's answer is rejected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum VerdictError {
    /// The reply is not acceptable JSON.
    #[error("The judge's answer {0}.")]
    Json(#[from] JsonError),
    /// `outcome` is missing or out of range.
    #[error("The judge did not give the number of an outcome.")]
    BadOutcome,
    /// `confidence_bps` is missing or out of range.
    #[error("The judge did not give a confidence from 0 to {CERTAIN_BPS}.")]
    BadConfidence,
    /// `driving_tier` is not 1, 2 or 3.
    #[error("The judge did not give a driving tier of 1, 2 or 3.")]
    BadTier,
    /// `subject_ref` is not in the market's terms.
    #[error("The judge did not name one of the market's subjects.")]
    UnlistedSubject,
    /// `rationale` is missing or blank.
    #[error("The judge gave no rationale.")]
    NoRationale,
    /// `citations` is missing or empty.
    #[error("The judge cited no evidence.")]
    NoCitations,
    /// There are more than [`MAX_ENTRIES`] citations.
    #[error("The judge gave more than {MAX_ENTRIES} citations.")]
    TooManyCitations,
    /// A citation matches no dossier entry.
    #[error("The judge cited an entry that is not in the dossier.")]
    UnknownCitation,
    /// A decisive answer's `quote` is in no cited entry.
    #[error("The judge's quote is not in any entry that it cited.")]
    QuoteNotFound,
    /// A decisive answer's confidence looks like a percentage.
    #[error("The judge gave a confidence of 100 or less, which is not in basis points.")]
    WrongConfidenceScale,
}

impl_error_codes!(VerdictError: BadOutcome, BadConfidence, BadTier, UnlistedSubject, NoRationale, NoCitations,
    TooManyCitations, UnknownCitation, QuoteNotFound, WrongConfidenceScale);

/// An adjustment that the harness made to the judge's answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VerdictAdjustment {
    /// The confidence was below [`CONFIDENCE_FLOOR_BPS`], so the outcome became unresolvable.
    BelowFloor {
        /// The outcome that the judge chose.
        label: String,
        /// The judge's confidence.
        confidence_bps: u16,
    },
    /// The confidence was lowered to [`OPINION_CAP_BPS`].
    OpinionCapped {
        /// The judge's confidence.
        confidence_bps: u16,
    },
}

impl fmt::Display for VerdictAdjustment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BelowFloor { label, confidence_bps } => write!(
                f,
                "The judge said {label} at {}. Under {}, that names no outcome.",
                format_percent(*confidence_bps),
                format_percent(CONFIDENCE_FLOOR_BPS)
            ),
            Self::OpinionCapped { confidence_bps } => write!(
                f,
                "The judge was {} sure, but relied on opinion (tier 3), which caps confidence at {}.",
                format_percent(*confidence_bps),
                format_percent(OPINION_CAP_BPS)
            ),
        }
    }
}

/// Does not round, so that 54.99% is not displayed as the 55% threshold.
fn format_percent(bps: u16) -> String {
    let exact = format!("{}.{:02}", bps / 100, bps % 100);
    format!("{}%", exact.trim_end_matches('0').trim_end_matches('.'))
}

impl Verdict {
    /// Computes `keccak256(abi.encode(verdict))`, which the journal records.
    pub fn compute_digest(&self) -> B256 {
        let fields = (
            u16::from(self.outcome),
            self.confidence_bps,
            u16::from(self.driving_tier),
            u16::from(self.judged_outcome),
            self.judged_confidence_bps,
            u16::from(self.subject),
            self.citations.as_slice(),
            self.rationale_hash,
        );
        keccak256(fields.abi_encode())
    }

    /// Returns the adjustments that the harness made to the judge's answer.
    pub fn list_adjustments(&self, terms: &Terms) -> Vec<VerdictAdjustment> {
        let confidence_bps = self.judged_confidence_bps;
        let overruled = terms.outcomes.get(usize::from(self.judged_outcome)).filter(|_| self.outcome == UNRESOLVABLE);
        let floor = overruled.map(|label| VerdictAdjustment::BelowFloor { label: label.clone(), confidence_bps });
        let cap = (self.confidence_bps < confidence_bps).then_some(VerdictAdjustment::OpinionCapped { confidence_bps });
        floor.into_iter().chain(cap).collect()
    }
}

/// [`Rules::read_verdict`] under the current protocol.
pub fn read_verdict(terms: &Terms, dossier: &Dossier, answer: &[u8]) -> Result<Judgment, VerdictError> {
    CURRENT.read_verdict(terms, dossier, answer)
}

impl Rules {
    /// Parses and validates a judge's `answer`, with the same result as the chain.
    pub fn read_verdict(&self, terms: &Terms, dossier: &Dossier, answer: &[u8]) -> Result<Judgment, VerdictError> {
        let answer = self.parse_reply(answer)?.root;
        let judged_outcome = read_outcome(terms, answer.get("outcome")).ok_or(VerdictError::BadOutcome)?;
        let confidence = answer.get("confidence_bps").as_integer::<u16>().filter(|bps| *bps <= CERTAIN_BPS);
        let judged_confidence_bps = confidence.ok_or(VerdictError::BadConfidence)?;
        if judged_confidence_bps < self.min_decisive_confidence_bps && judged_outcome != UNRESOLVABLE {
            return Err(VerdictError::WrongConfidenceScale);
        }
        let tier = answer.get("driving_tier").as_integer().filter(|tier| (1..=OPINION_TIER).contains(tier));
        let driving_tier = tier.ok_or(VerdictError::BadTier)?;
        let subject = terms.dossier_subjects.iter().position(|subject| subject == answer.get("subject_ref").as_str());
        let subject = subject.and_then(|index| u8::try_from(index).ok()).ok_or(VerdictError::UnlistedSubject)?;
        let rationale = answer.get("rationale").as_str();
        if rationale.trim_matches(json::WHITESPACE).is_empty() {
            return Err(VerdictError::NoRationale);
        }

        let citations = resolve_citations(terms, dossier, answer.get("citations").as_array())?;
        let quote = answer.get("quote").as_str();
        let contains_quote =
            |index: &u16| (self.find_quote)(quote, &dossier.entries[usize::from(*index)].text).is_some();
        let quoted_entry = citations.iter().copied().find(contains_quote);
        if quoted_entry.is_none() && judged_outcome != UNRESOLVABLE {
            return Err(VerdictError::QuoteNotFound);
        }

        let cap = if driving_tier == OPINION_TIER { OPINION_CAP_BPS } else { CERTAIN_BPS };
        let verdict = Verdict {
            outcome: if judged_confidence_bps < CONFIDENCE_FLOOR_BPS { UNRESOLVABLE } else { judged_outcome },
            confidence_bps: judged_confidence_bps.min(cap),
            driving_tier,
            judged_outcome,
            judged_confidence_bps,
            subject,
            citations,
            rationale_hash: keccak256(rationale),
        };
        let quote = quoted_entry.map(|_| (self.clean_line)(quote)).unwrap_or_default();
        Ok(Judgment { verdict, rationale: rationale.to_owned(), quote, quoted_entry })
    }
}

/// With N outcomes, a judge writes N for unresolvable.
fn read_outcome(terms: &Terms, value: &Value) -> Option<u8> {
    let outcome = value.as_integer::<u8>().filter(|outcome| usize::from(*outcome) <= terms.outcomes.len())?;
    Some(if usize::from(outcome) == terms.outcomes.len() { UNRESOLVABLE } else { outcome })
}

/// Returns the index of each cited entry once, in the order first cited.
fn resolve_citations(terms: &Terms, dossier: &Dossier, citations: &[Value]) -> Result<Vec<u16>, VerdictError> {
    if citations.is_empty() {
        return Err(VerdictError::NoCitations);
    }
    if citations.len() > MAX_ENTRIES {
        return Err(VerdictError::TooManyCitations);
    }
    let mut cited = Vec::new();
    for citation in citations {
        let id = citation.as_str().strip_prefix(&terms.dossier_path_prefix);
        let matched = dossier.entries.iter().zip(0..=u16::MAX).find(|(entry, _)| Some(entry.id.as_str()) == id);
        let (_, index) = matched.ok_or(VerdictError::UnknownCitation)?;
        if !cited.contains(&index) {
            cited.push(index);
        }
    }
    Ok(cited)
}
