//! Runs a panel on a fixed dossier, with the Resolver's rules for retries, validation and the tally.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use alloy_primitives::Address;
use construe_agent::{AgentError, TokenUsage};
use construe_protocol::framework::Framework;
use construe_protocol::judging::dossier::Dossier;
use construe_protocol::judging::harness::{Judgment, Verdict, VerdictError};
use construe_protocol::judging::prompt::build_judge_messages;
use construe_protocol::judging::round::RoundKind;
use construe_protocol::judging::seat::SeatAnswers;
use construe_protocol::terms::{Terms, UNRESOLVABLE};
use futures::future::try_join_all;
use serde::Serialize;
use serde_json::{Value, json};

use super::replies::{JudgePrompt, PromptId, ReplySource};

/// Used where a reply has no `usage`. English prose averages about this.
const BYTES_PER_TOKEN: usize = 4;

/// The answers of one seat.
#[derive(Clone, Debug, Default)]
pub struct Seat {
    /// One entry for each answer that the harness rejected.
    pub faults: Vec<VerdictError>,
    pub judgment: Option<Judgment>,
    /// Whether the reply to its latest prompt is missing.
    pub is_unanswered: bool,
}

/// The result of a round whose seats agreed on one of the market's outcomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decision {
    pub round: u8,
    pub outcome: u8,
    pub confidence_bps: u16,
}

/// The rounds of one panel on one dossier.
#[derive(Clone, Debug, Default)]
pub struct Hearing {
    /// A seat reads the same prompt in every round, so it appears once.
    pub seats: Vec<Seat>,
    pub decision: Option<Decision>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TokenCounts {
    /// The number of distinct prompts that have a reply.
    pub replies: usize,
    pub prompt: u64,
    pub completion: u64,
    /// The number of replies without a `usage`, whose tokens were estimated from their size.
    pub estimated_replies: usize,
}

pub struct PanelRunner<'a> {
    source: &'a ReplySource<'a>,
    framework: &'a Framework,
    /// Seat `s` uses `models[s % models.len()]`. If it is empty, every seat uses the model of the terms.
    models: &'a [String],
    used_replies: RefCell<HashMap<PromptId, ReplyRecord>>,
}

struct ReplyRecord {
    usage: TokenUsage,
    is_estimated: bool,
    model: Option<String>,
}

impl<'a> PanelRunner<'a> {
    pub fn new(source: &'a ReplySource<'a>, framework: &'a Framework, models: &'a [String]) -> Self {
        Self { source, framework, models, used_replies: RefCell::default() }
    }

    /// Runs rounds 1 to `last_round`, until one has a winner or a reply is missing. `repeat_index` selects the seeds.
    pub async fn run_hearing(
        &self,
        terms: &Terms,
        dossier: &Dossier,
        repeat_index: u8,
        last_round: u8,
    ) -> Result<Hearing, AgentError> {
        let mut hearing = Hearing::default();
        for round in 1..=last_round {
            let kind = RoundKind::Regular(round);
            if !hearing.can_have_winner(kind) {
                continue;
            }
            let new_seats = (0..kind.get_seat_count()).skip(hearing.seats.len());
            hearing
                .seats
                .extend(try_join_all(new_seats.map(|seat| self.run_seat(terms, dossier, repeat_index, seat))).await?);
            if !hearing.is_complete() {
                break;
            }
            let verdicts: Vec<_> = hearing.seats.iter().map(Seat::get_verdict).collect();
            if let Some(winner) = kind.tally(&verdicts) {
                hearing.decision =
                    Some(Decision { round, outcome: winner.outcome, confidence_bps: winner.confidence_bps });
                break;
            }
        }
        Ok(hearing)
    }

    async fn run_seat(&self, terms: &Terms, dossier: &Dossier, repeat_index: u8, seat: u8) -> Result<Seat, AgentError> {
        let (mut answers, mut is_unanswered) = (SeatAnswers::default(), false);
        while !is_unanswered && let Some(request) = answers.get_next_request(seat) {
            let prompt = JudgePrompt {
                messages: build_judge_messages(terms, self.framework.judge(), dossier, request),
                model: select_model(self.models, terms, seat).to_owned(),
                seat,
                seed: answers.compute_seed(seat, repeat_index),
                repeat_index,
            };
            match self.get_answer(&prompt).await? {
                Some(answer) => answers.add_answer(terms, dossier, &answer),
                None => is_unanswered = true,
            }
        }
        Ok(Seat { faults: answers.faults, judgment: answers.judgment, is_unanswered })
    }

    async fn get_answer(&self, prompt: &JudgePrompt) -> Result<Option<String>, AgentError> {
        let Some(reply) = self.source.get_reply(prompt).await? else { return Ok(None) };
        let usage = reply.usage.unwrap_or_else(|| TokenUsage {
            prompt_tokens: estimate_tokens(&prompt.messages),
            completion_tokens: estimate_tokens(&reply.text),
        });
        let record = ReplyRecord { usage, is_estimated: reply.usage.is_none(), model: reply.model };
        self.used_replies.borrow_mut().insert(prompt.compute_id(), record);
        Ok(Some(reply.text))
    }

    pub fn count_tokens(&self) -> TokenCounts {
        let records = self.used_replies.borrow();
        let total = records.values().fold(TokenUsage::default(), |total, record| total + record.usage);
        TokenCounts {
            replies: records.len(),
            prompt: total.prompt_tokens,
            completion: total.completion_tokens,
            estimated_replies: records.values().filter(|record| record.is_estimated).count(),
        }
    }

    /// Returns the models that offline replies name as their authors.
    pub fn list_reply_models(&self) -> BTreeSet<String> {
        self.used_replies.borrow().values().filter_map(|record| record.model.clone()).collect()
    }
}

/// Returns the model of `seat`, or of the researcher with that index.
pub fn select_model<'a>(models: &'a [String], terms: &'a Terms, seat: u8) -> &'a str {
    models.iter().cycle().nth(seat.into()).unwrap_or(&terms.model)
}

pub fn estimate_tokens(text: &str) -> u64 {
    text.len().div_ceil(BYTES_PER_TOKEN) as u64
}

pub fn format_confidence(confidence_bps: u16) -> String {
    format!("{}%", f64::from(confidence_bps) / 100.0)
}

impl Seat {
    pub fn get_verdict(&self) -> Option<&Verdict> {
        self.judgment.as_ref().map(|judgment| &judgment.verdict)
    }

    pub fn get_outcome(&self) -> Option<u8> {
        self.get_verdict().map(|verdict| verdict.outcome)
    }

    /// Returns a headline, followed by the rejected answers, the rationale, the quote and the harness's adjustments.
    pub fn format_lines(&self, terms: &Terms) -> Vec<String> {
        let mut lines = vec![match self.get_verdict() {
            Some(verdict) => {
                format!("{} at {}", terms.get_outcome_label(verdict.outcome), format_confidence(verdict.confidence_bps))
            }
            None if self.is_unanswered => "unanswered".to_owned(),
            None => "no valid answer".to_owned(),
        }];
        lines.extend(self.faults.iter().map(|fault| format!("Refused: {fault}")));
        if let Some(Judgment { verdict, rationale, quote, .. }) = &self.judgment {
            lines.extend([rationale.clone(), format!("Quote: {quote}")]);
            lines.extend(verdict.list_adjustments(terms).iter().map(ToString::to_string));
        }
        lines
    }

    pub fn to_json(&self, terms: &Terms) -> Value {
        json!({
            "outcome": self.get_outcome().map(|outcome| terms.get_outcome_label(outcome)),
            "judgment": self.judgment,
            "malformed": self.faults.iter().map(ToString::to_string).collect::<Vec<_>>(),
            "unanswered": self.is_unanswered,
        })
    }
}

impl Hearing {
    /// Whether every prompt has a reply.
    pub fn is_complete(&self) -> bool {
        self.seats.iter().all(|seat| !seat.is_unanswered)
    }

    pub fn get_first_round_seats(&self) -> &[Seat] {
        &self.seats[..self.seats.len().min(RoundKind::Regular(1).get_seat_count().into())]
    }

    pub fn is_first_round_complete(&self) -> bool {
        self.get_first_round_seats().iter().all(|seat| !seat.is_unanswered)
    }

    pub fn has_valid_answer(&self) -> bool {
        self.seats.iter().any(|seat| seat.judgment.is_some())
    }

    /// Returns the result after the last round. `None` if a reply is missing or the harness rejected every answer,
    /// since neither is an abstention.
    pub fn get_outcome(&self) -> Option<u8> {
        let outcome = self.decision.map_or(UNRESOLVABLE, |decision| decision.outcome);
        (self.is_complete() && self.has_valid_answer()).then_some(outcome)
    }

    /// Whether the seats that have not been asked could complete a majority in a round of this `kind`.
    fn can_have_winner(&self, kind: RoundKind) -> bool {
        let seat_indexes = 0..kind.get_seat_count();
        let get_verdict = |index| self.seats.get(usize::from(index)).and_then(Seat::get_verdict);
        let seats: Vec<_> = seat_indexes.clone().map(|index| (get_verdict(index), Address::ZERO)).collect();
        kind.is_winner_possible(&seats, &seat_indexes.skip(self.seats.len()).collect::<Vec<_>>(), 0)
    }
}
