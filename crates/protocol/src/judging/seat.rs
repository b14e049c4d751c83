//! The Resolver's retry rule for one seat, for programs that run a panel off chain.

use crate::judging::dossier::Dossier;
use crate::judging::harness::{Judgment, Verdict, VerdictError, read_verdict};
use crate::judging::prompt::{Retry, SeatRequest};
use crate::judging::round::MAX_MALFORMED;
use crate::judging::rules::CURRENT;
use crate::terms::Terms;

/// The answers that one seat has given so far.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SeatAnswers {
    /// One entry for each answer that the harness rejected.
    pub faults: Vec<VerdictError>,
    /// The answer that the harness accepted.
    pub judgment: Option<Judgment>,
}

impl SeatAnswers {
    /// Returns the next request to `seat`, or `None` after an accepted answer or [`MAX_MALFORMED`] rejected ones.
    pub fn get_next_request(&self, seat: u8) -> Option<SeatRequest> {
        let retry = self.faults.iter().fold(None, |retry, fault| Some(Retry::after(retry, *fault)));
        let is_open = self.judgment.is_none() && self.faults.len() < MAX_MALFORMED.into();
        is_open.then_some(SeatRequest { seat, early_at: None, retry })
    }

    /// Computes the seed of the next request to `seat`. Each `repeat_index` has its own seeds.
    pub fn compute_seed(&self, seat: u8, repeat_index: u8) -> u64 {
        let job_index = u64::from(seat) * u64::from(MAX_MALFORMED) + self.faults.len() as u64;
        (CURRENT.get_judge_seed)(u64::from(repeat_index) + 1, job_index)
    }

    /// Runs the harness on `answer`, and records its result.
    pub fn add_answer(&mut self, terms: &Terms, dossier: &Dossier, answer: &str) {
        match read_verdict(terms, dossier, answer.as_bytes()) {
            Ok(judgment) => self.judgment = Some(judgment),
            Err(fault) => self.faults.push(fault),
        }
    }

    /// Returns the verdict of the accepted answer.
    pub fn get_verdict(&self) -> Option<&Verdict> {
        self.judgment.as_ref().map(|judgment| &judgment.verdict)
    }
}
