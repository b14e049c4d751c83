//! The form's inputs as typed, and their conversion to and from a [`MarketSpec`].

use alloy_primitives::{B256, U256};
use construe_protocol::amount;
use construe_protocol::market::OUTCOMES;
use construe_protocol::market::spec::{
    MarketSpec, SpecField, clean_line, clean_text, join_names, match_outcomes, parse_percent, split_lines, split_names,
    split_odds, split_outcomes,
};
use construe_protocol::terms::Schedule;
use js_sys::Date;
use leptos::prelude::*;

use crate::components::drafts::Texts;

pub const BINARY_KIND: &str = "binary";
pub const MULTIPLE_KIND: &str = "several";
const ODDS_KEY_PREFIX: &str = "odds:";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Input {
    Question,
    Criteria,
    Topic,
    Kind,
    Outcomes,
    Framework,
    Sources,
    Subjects,
    ClosingTime,
    /// The Unix time that `ClosingTime` was filled from. A local time is ambiguous when daylight saving ends.
    ClosingTimestamp,
    DisputeWindow,
    /// In seconds. Like the next two inputs, it is empty for the default.
    ResearchDelay,
    /// Seconds from the pool's close to `ClosingTime`, so that the pool's close follows a change of that time.
    PoolCloseOffset,
    EarlyResolution,
    Model,
    Prefix,
    CliType,
    MaxTurns,
    MaxTokens,
    Liquidity,
    Fee,
    YesOdds,
    /// The value of `Outcomes` when the odds were last edited.
    OddsOutcomes,
    /// The last default that was put in `Sources`. While the two are equal, a framework may replace it.
    SuggestedSources,
    SuggestedSubjects,
    SuggestedTopic,
    SuggestedModel,
    SuggestedCliType,
    SuggestedMaxTurns,
    SuggestedMaxTokens,
    SuggestedFramework,
    SuggestedClosingTime,
    /// The key of the kind of question that the user started from.
    QuestionKind,
    /// The id of the market that the draft was copied from.
    CopiedMarket,
}

/// Each input's key in a stored draft, in the order of [`Input`].
#[rustfmt::skip]
const KEYS: [&str; 34] = [
    "question", "criteria", "topic", "kind", "outcomes", "framework", "sources", "subjects", "closes", "closesExactly",
    "disputeWindow", "researchDelay", "poolCloseOffset", "earlyResolution",
    "model", "prefix", "cliType", "maxTurns", "maxTokens", "liquidity", "fee", "yesOdds",
    "oddsOutcomes", "suggestedSources", "suggestedSubjects", "suggestedTopic", "suggestedModel", "suggestedCliType",
    "suggestedMaxTurns", "suggestedMaxTokens", "suggestedFramework", "suggestedCloses", "questionKind", "copiedMarket",
];

/// An error message and the field that shows it.
pub type FieldError = (SpecField, String);

#[derive(Clone, Copy)]
pub struct Form {
    inputs: [RwSignal<String>; KEYS.len()],
    /// The typed percentages, keyed by the labels in `Input::OddsOutcomes`.
    odds: RwSignal<Texts>,
}

impl Form {
    pub fn new() -> Self {
        Self { inputs: KEYS.map(|_| RwSignal::default()), odds: RwSignal::default() }
    }

    pub fn get_signal(self, input: Input) -> RwSignal<String> {
        self.inputs[input as usize]
    }

    pub fn get(self, input: Input) -> String {
        self.get_signal(input).get()
    }

    pub fn set(self, input: Input, text: impl ToString) {
        self.get_signal(input).set(text.to_string());
    }

    pub fn to_texts(self) -> Texts {
        let mut texts = Texts::new();
        for (key, input) in KEYS.iter().zip(self.inputs) {
            texts.insert((*key).to_owned(), input.get());
        }
        for (label, odds) in self.odds.get() {
            texts.insert(format!("{ODDS_KEY_PREFIX}{label}"), odds);
        }
        texts
    }

    pub fn load_texts(self, texts: &Texts) {
        for (&key, input) in KEYS.iter().zip(self.inputs) {
            // A draft of release 1 has these two values under other keys.
            let fallback_key = match key {
                "yesOdds" => "odds:Yes",
                "oddsOutcomes" => "outcomes",
                _ => key,
            };
            input.set(texts.get(key).or(texts.get(fallback_key)).cloned().unwrap_or_default());
        }
        let mut odds = Texts::new();
        for (key, text) in texts {
            odds.extend(key.strip_prefix(ODDS_KEY_PREFIX).map(|label| (clean_line(label), text.clone())));
        }
        self.odds.set(odds);
    }

    /// `spec` must pass `check_odds`, since a binary market's form has an input for Yes only, and its pool must not
    /// close after its `resolution_time`.
    pub fn load_spec(self, spec: &MarketSpec) {
        let clean = |names: &[String]| names.iter().map(|name| clean_line(name)).collect::<Vec<_>>();
        let (outcomes, mut subjects) = (clean(&spec.outcomes), clean(&spec.dossier_subjects));
        subjects.retain(|subject| !subject.is_empty());
        let is_binary = outcomes == MarketSpec::default().outcomes;
        let outcomes_text = if is_binary { String::new() } else { outcomes.join("\n") };
        let yes_odds = spec.odds_bps.last().filter(|_| is_binary).map(|&bps| format_percent(bps));
        let research_delay = Some(spec.research_delay).filter(|&delay| delay != Schedule::DEFAULT_RESEARCH_DELAY);
        let pool_close_offset = spec.pool_closes_at.map(|time| spec.resolution_time.saturating_sub(time));
        let texts = [
            (Input::Question, clean_line(&spec.question)),
            (Input::Criteria, clean_text(&spec.criteria)),
            (Input::Topic, clean_line(&spec.topic)),
            (Input::Kind, if is_binary { BINARY_KIND } else { MULTIPLE_KIND }.to_owned()),
            (Input::Outcomes, outcomes_text.clone()),
            (Input::Framework, if spec.framework_id.is_zero() { String::new() } else { spec.framework_id.to_string() }),
            (Input::Sources, spec.source_allowlist.join("\n")),
            (Input::Subjects, join_names(&subjects)),
            (Input::ClosingTime, format_local_time(spec.resolution_time)),
            (Input::ClosingTimestamp, spec.resolution_time.to_string()),
            (Input::DisputeWindow, spec.dispute_window.to_string()),
            (Input::ResearchDelay, format_optional(research_delay)),
            (Input::PoolCloseOffset, format_optional(pool_close_offset)),
            (Input::EarlyResolution, format_optional(spec.early_resolution)),
            (Input::Model, spec.model.clone()),
            (Input::Prefix, spec.dossier_path_prefix.clone()),
            (Input::CliType, spec.cli_type.to_string()),
            (Input::MaxTurns, spec.max_turns.to_string()),
            (Input::MaxTokens, spec.max_tokens.to_string()),
            (Input::Liquidity, spec.liquidity.clone()),
            (Input::Fee, format_percent(spec.fee_bps)),
            (Input::YesOdds, yes_odds.unwrap_or_default()),
            (Input::OddsOutcomes, outcomes_text),
        ];
        self.load_texts(&Texts::new());
        for (input, text) in texts {
            self.get_signal(input).set(text);
        }
        if !is_binary {
            self.odds.write().extend(outcomes.into_iter().zip(spec.odds_bps.iter().map(|&bps| format_percent(bps))));
        }
    }

    pub fn set_closing_time(self, time: u32) {
        self.set(Input::ClosingTime, format_local_time(time));
        self.set(Input::ClosingTimestamp, time);
    }

    pub fn get_framework_id(self) -> Option<B256> {
        self.get(Input::Framework).parse().ok()
    }

    pub fn is_binary(self) -> bool {
        self.get(Input::Kind) != MULTIPLE_KIND
    }

    pub fn get_outcomes(self) -> Vec<String> {
        if self.is_binary() { MarketSpec::default().outcomes } else { split_outcomes(&self.get(Input::Outcomes)) }
    }

    /// The percentage typed for each outcome, or an empty string. It follows an outcome that is renamed or moved.
    pub fn get_typed_odds(self) -> Vec<String> {
        if self.is_binary() {
            return vec![String::new(), self.get(Input::YesOdds)];
        }
        let (old_labels, matches) = self.match_odds_to_outcomes();
        let odds = self.odds.read();
        matches
            .iter()
            .map(|index| index.and_then(|index| odds.get(&old_labels[index])).cloned().unwrap_or_default())
            .collect()
    }

    /// Sets the percentage of the outcome at `index`, in a market that is not binary.
    pub fn set_typed_odds(self, index: usize, text: String) {
        let mut typed = self.get_typed_odds();
        if let Some(slot) = typed.get_mut(index) {
            *slot = text;
        }
        let mut odds = Texts::new();
        odds.extend(self.get_outcomes().into_iter().zip(typed));
        self.odds.set(odds);
        self.set(Input::OddsOutcomes, self.get(Input::Outcomes));
    }

    /// One sentence for each outcome with typed odds that has been renamed or removed since.
    pub fn describe_odds_changes(self) -> Vec<String> {
        let ((old_labels, matches), labels) = (self.match_odds_to_outcomes(), self.get_outcomes());
        let describe = |(old_index, old_label): (usize, &String)| {
            let odds = self.odds.read().get(old_label).map(|text| text.trim().trim_end_matches('%').to_owned());
            let odds = odds.filter(|odds| !odds.is_empty() && !self.is_binary())?;
            match matches.iter().position(|index| *index == Some(old_index)).map(|index| &labels[index]) {
                Some(label) if label == old_label => None,
                Some(label) => Some(format!("{label} keeps the {odds}% that you gave {old_label}.")),
                None => Some(format!("{old_label} is no longer an outcome, so its {odds}% is not used.")),
            }
        };
        old_labels.iter().enumerate().filter_map(describe).collect()
    }

    /// The spec, and an error for each input that could not be parsed. The spec has a placeholder for those, so it
    /// must be neither signed nor exported while there is one.
    pub fn to_spec(self) -> (MarketSpec, Vec<FieldError>) {
        let mut errors = Vec::new();
        let mut parse_count = |input, field, label: &str| {
            let count = amount::parse(&self.get(input), 0).ok().and_then(|count| u32::try_from(count).ok());
            let is_narrow = matches!(field, SpecField::CliType | SpecField::MaxTurns);
            let count = count.filter(|&count| !is_narrow || count <= u16::MAX.into());
            errors.extend(count.is_none().then(|| (field, format!("{label}: enter a whole number within its range."))));
            count.unwrap_or_default()
        };
        let dispute_window = parse_count(Input::DisputeWindow, SpecField::DisputeWindow, "Dispute window");
        let cli_type = parse_count(Input::CliType, SpecField::CliType, "Agent type") as u16;
        let max_turns = parse_count(Input::MaxTurns, SpecField::MaxTurns, "Turn limit") as u16;
        let max_tokens = parse_count(Input::MaxTokens, SpecField::MaxTokens, "Token limit");

        let mut parse_bps = |text: &str, field, label: &str| {
            parse_percent(text).map_err(|error| errors.push((field, format!("{label}: {error}")))).ok()
        };
        let fee_bps = parse_bps(&self.get(Input::Fee), SpecField::Fee, "Trading fee").unwrap_or_default();
        let outcomes = self.get_outcomes();
        let mut typed_bps = Vec::new();
        for (label, text) in outcomes.iter().zip(self.get_typed_odds()) {
            let label = format!("Opening odds of {label}");
            typed_bps.push(if text.trim().is_empty() { None } else { parse_bps(&text, SpecField::Odds, &label) });
        }

        let resolution_time = self.parse_closing_time();
        if format_local_time(resolution_time) != self.get(Input::ClosingTime) {
            let message = match Date::parse(&self.get(Input::ClosingTime)) / 1000.0 == f64::from(resolution_time) {
                true => "Trading closes: this time does not exist in your time zone, because the clocks skip it.",
                false => "Trading closes: this time is out of range.",
            };
            errors.push((SpecField::ResolutionTime, message.to_owned()));
        }
        let pool_close_offset: Option<u32> = self.get(Input::PoolCloseOffset).parse().ok();
        if pool_close_offset.is_some_and(|offset| offset >= resolution_time) {
            errors.push((SpecField::PoolClosesAt, "Pool closes: choose when trading closes first.".to_owned()));
        }
        let spec = MarketSpec {
            question: clean_line(&self.get(Input::Question)),
            criteria: clean_text(&self.get(Input::Criteria)),
            topic: clean_line(&self.get(Input::Topic)),
            outcomes,
            framework_id: self.get_framework_id().unwrap_or_default(),
            source_allowlist: split_lines(&self.get(Input::Sources)),
            dossier_subjects: split_names(&self.get(Input::Subjects)),
            dossier_path_prefix: clean_line(&self.get(Input::Prefix)),
            resolution_time,
            dispute_window,
            research_delay: self.get(Input::ResearchDelay).parse().unwrap_or(Schedule::DEFAULT_RESEARCH_DELAY),
            pool_closes_at: pool_close_offset.map(|offset| resolution_time.saturating_sub(offset)),
            early_resolution: self.get(Input::EarlyResolution).parse().ok(),
            model: clean_line(&self.get(Input::Model)),
            cli_type,
            max_turns,
            max_tokens,
            fee_bps,
            odds_bps: split_odds(&typed_bps),
            liquidity: clean_line(&self.get(Input::Liquidity)),
            ..MarketSpec::default()
        };
        (spec, errors)
    }

    /// The labels that the odds are keyed by, and the index among them of each current outcome.
    fn match_odds_to_outcomes(self) -> (Vec<String>, Vec<Option<usize>>) {
        let (mut old_labels, labels) = (split_outcomes(&self.get(Input::OddsOutcomes)), self.get_outcomes());
        // Matching is cubic in the list's length, so an oversized list, which is invalid anyway, gets no odds.
        if old_labels.len().max(labels.len()) > 2 * OUTCOMES.end() {
            old_labels.clear();
        }
        let matches = match_outcomes(&old_labels, &labels);
        (old_labels, matches)
    }

    fn parse_closing_time(self) -> u32 {
        let typed = self.get(Input::ClosingTime);
        let timestamp = self.get(Input::ClosingTimestamp).parse().ok().filter(|&time| format_local_time(time) == typed);
        // An empty or partial date is NaN, which becomes zero.
        timestamp.unwrap_or_else(|| (Date::parse(&typed) / 1000.0) as u32)
    }
}

fn format_optional(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn format_percent(bps: u16) -> String {
    amount::format_exact(U256::from(bps), 2)
}

/// The value of a `datetime-local` input.
fn format_local_time(time: u32) -> String {
    if time == 0 {
        return String::new();
    }
    let offset = Date::new(&(f64::from(time) * 1000.0).into()).get_timezone_offset();
    let shifted = Date::new(&((f64::from(time) - offset * 60.0) * 1000.0).into());
    String::from(shifted.to_iso_string()).chars().take("2027-05-03T14:00".len()).collect()
}
