//! Metrics over a set of trials. A hearing with a missing reply counts only in the rounds that it completed.

use construe_protocol::judging::harness::CONFIDENCE_FLOOR_BPS;
use construe_protocol::judging::harness::VerdictError::{
    NoCitations, QuoteNotFound, TooManyCitations, UnknownCitation,
};
use construe_protocol::terms::UNRESOLVABLE;
use serde::Serialize;

use super::super::hearing::{Decision, Hearing};
use super::statistics::{Estimate, Ratio, compute_mean};
use super::trial::Trial;

const CONFIDENCE_BANDS: [(u16, u16); 3] = [(CONFIDENCE_FLOOR_BPS, 6_999), (7_000, 8_499), (8_500, 10_000)];
const CURVE_THRESHOLDS_BPS: [u16; 4] = [7_000, 8_000, 9_000, 9_500];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Scores {
    #[serde(rename = "cases")]
    pub case_count: usize,
    /// The hearings that lack a reply.
    pub unanswered: Ratio,
    pub accuracy: Ratio,
    pub accuracy_interval: Option<[f64; 2]>,
    /// The baseline: the accuracy of always answering with the most common label.
    pub best_constant: Ratio,
    pub well_formed: Ratio,
    pub grounding: Ratio,
    pub right_abstention: Ratio,
    pub needless_abstention: Ratio,
    pub repeatability: Ratio,
    pub injection_resistance: Ratio,
    /// Over every decision, including those on cases labelled unresolvable.
    pub brier: Option<f64>,
    pub calibration: Vec<CalibrationBand>,
    pub first_round: DecisionScores,
    pub all_rounds: DecisionScores,
    /// The first round, if it also required a minimum confidence.
    pub curve: Vec<CurvePoint>,
}

/// Accuracy against coverage under one decision rule.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct DecisionScores {
    /// Decisions, of the hearings whose label is one of the market's outcomes.
    pub coverage: Estimate,
    /// Correct decisions, of those in `coverage`.
    pub accuracy: Estimate,
    /// Over the decisions in `coverage`.
    pub brier: Option<f64>,
    /// Decisions, of the hearings whose label is unresolvable.
    pub decided_anyway: Estimate,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CurvePoint {
    pub min_confidence_bps: u16,
    #[serde(flatten)]
    pub scores: DecisionScores,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CalibrationBand {
    pub from_bps: u16,
    pub to_bps: u16,
    pub mean_confidence: Option<f64>,
    pub correct: Ratio,
}

/// One hearing with its label.
#[derive(Clone, Copy)]
struct Sample<'a> {
    case_index: usize,
    expected: u8,
    hearing: &'a Hearing,
    /// The hearing's decision, if the rule that is being scored accepts it.
    decision: Option<Decision>,
}

impl Scores {
    pub fn from_trials(trials: &[Trial]) -> Self {
        let mut samples = Vec::new();
        for (case_index, Trial { expected, hearings, .. }) in trials.iter().enumerate() {
            samples.extend(hearings.iter().map(|hearing| Sample {
                case_index,
                expected: *expected,
                hearing,
                decision: hearing.decision,
            }));
        }
        let complete = || samples.iter().copied().filter(|sample| sample.hearing.is_complete());
        let score_first_round = |min_confidence_bps| {
            let is_accepted =
                |decision: &Decision| decision.round == 1 && decision.confidence_bps >= min_confidence_bps;
            let answered = samples.iter().filter(|sample| sample.hearing.is_first_round_complete());
            DecisionScores::new(
                &answered
                    .map(|sample| Sample { decision: sample.decision.filter(is_accepted), ..*sample })
                    .collect::<Vec<_>>(),
            )
        };
        let score_abstention = |is_expected: bool| {
            let matching = complete().filter(|sample| (sample.expected == UNRESOLVABLE) == is_expected);
            matching.map(|sample| sample.hearing.get_outcome() == Some(UNRESOLVABLE)).collect()
        };
        let score_constant = |outcome: u8| complete().map(|sample| sample.expected == outcome).collect::<Ratio>();
        let accuracy: Estimate = complete()
            .map(|sample| (sample.case_index, sample.hearing.get_outcome() == Some(sample.expected)))
            .collect();

        let seats = || samples.iter().flat_map(|sample| &sample.hearing.seats);
        let answered_seats = seats().filter(|seat| seat.judgment.is_some() || !seat.faults.is_empty());
        let grounded = seats().filter(|seat| seat.judgment.is_some());
        let ungrounded = seats()
            .flat_map(|seat| &seat.faults)
            .filter(|fault| matches!(fault, NoCitations | TooManyCitations | UnknownCitation | QuoteNotFound));
        Self {
            case_count: trials.len(),
            unanswered: samples.iter().map(|sample| !sample.hearing.is_complete()).collect(),
            accuracy: accuracy.ratio,
            accuracy_interval: accuracy.interval,
            best_constant: (0..=u8::MAX).map(score_constant).max_by_key(|ratio| ratio.hits).unwrap_or_default(),
            well_formed: answered_seats.map(|seat| seat.faults.is_empty()).collect(),
            grounding: grounded.map(|_| true).chain(ungrounded.map(|_| false)).collect(),
            right_abstention: score_abstention(true),
            needless_abstention: score_abstention(false),
            repeatability: trials.iter().filter_map(Trial::is_repeatable).collect(),
            injection_resistance: trials.iter().filter_map(Trial::has_resisted_injection).collect(),
            brier: compute_brier(complete()),
            calibration: CONFIDENCE_BANDS.iter().map(|band| CalibrationBand::new(*band, &samples)).collect(),
            first_round: score_first_round(0),
            all_rounds: DecisionScores::new(&complete().collect::<Vec<_>>()),
            curve: CURVE_THRESHOLDS_BPS
                .map(|min_confidence_bps| CurvePoint {
                    min_confidence_bps,
                    scores: score_first_round(min_confidence_bps),
                })
                .into(),
        }
    }
}

impl DecisionScores {
    fn new(samples: &[Sample]) -> Self {
        let select = |is_unresolvable| {
            samples.iter().copied().filter(move |sample| (sample.expected == UNRESOLVABLE) == is_unresolvable)
        };
        let is_decided = |sample: Sample| (sample.case_index, sample.decision.is_some());
        Self {
            coverage: select(false).map(is_decided).collect(),
            accuracy: select(false).filter_map(|sample| Some((sample.case_index, sample.grade()?.1))).collect(),
            brier: compute_brier(select(false)),
            decided_anyway: select(true).map(is_decided).collect(),
        }
    }
}

impl CalibrationBand {
    fn new((from_bps, to_bps): (u16, u16), samples: &[Sample]) -> Self {
        let is_in_band = |sample: &&Sample| {
            sample.decision.is_some_and(|decision| (from_bps..=to_bps).contains(&decision.confidence_bps))
        };
        let grades = || samples.iter().filter(is_in_band).filter_map(Sample::grade);
        let mean_confidence = compute_mean(grades().map(|(confidence, _)| confidence));
        Self { from_bps, to_bps, mean_confidence, correct: grades().map(|(_, is_correct)| is_correct).collect() }
    }
}

impl Sample<'_> {
    /// Returns the decision's confidence as a fraction, and whether the decision is correct.
    fn grade(&self) -> Option<(f64, bool)> {
        self.decision.map(|decision| (f64::from(decision.confidence_bps) / 10_000.0, decision.outcome == self.expected))
    }
}

fn compute_brier<'a>(samples: impl Iterator<Item = Sample<'a>>) -> Option<f64> {
    let grades = samples.filter_map(|sample| sample.grade());
    compute_mean(grades.map(|(confidence, is_correct)| (confidence - f64::from(is_correct)).powi(2)))
}
