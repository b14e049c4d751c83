//! Validates a spec against the rules of `Market.create`, before anything is signed.

use std::ops::RangeInclusive;

use alloy_primitives::U256;

use super::budget::find_longest_field;
use super::{MarketSpec, SourceError, count_remaining_characters, format_duration};
use crate::abi;
use crate::amount::{self, AmountError};
use crate::deployment::{Backend, RITUAL_CLI_TYPE, RITUAL_MODEL};
use crate::judging::budgets::{Budgets, count_fitting_characters};
use crate::judging::prompt::{PartSizes, TermsField, TermsValidationError, TextError, check_terms, format_iso_time};
use crate::market::amm::{self, Funding, QuoteError};
use crate::market::{
    AGENT_TOKENS, AGENT_TURNS, DISPUTE_WINDOW, LIFETIME, MAX_FEE_BPS, OUTCOMES, RESEARCH_DELAY, compute_creator_bond,
};
use crate::terms::{Schedule, Terms};

/// The parameters of a deployment that constrain a new market.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeploymentLimits<'a> {
    /// The oracle back end.
    pub backend: Backend,
    /// The models that an operator back end runs.
    pub models: &'a [String],
    /// The collateral's decimals.
    pub decimals: u8,
    /// In base units of the collateral.
    pub min_liquidity: u128,
    /// In base units of the collateral.
    pub bounty: u128,
    /// The chain's time, in Unix seconds.
    pub now: u64,
}

/// A spec that `Market.create` accepts, with its cost.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValidatedMarketSpec {
    /// The terms as stored.
    pub terms: Terms,
    /// One for each outcome.
    pub odds_bps: Vec<u16>,
    /// The initial pool.
    pub funding: Funding,
    /// In base units of the collateral.
    pub bounty: u128,
}

/// The field that a [`SpecError`] concerns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpecField {
    /// A text of the terms.
    Text(TermsField),
    /// `frameworkId`.
    Framework,
    /// `resolutionTime`.
    ResolutionTime,
    /// `disputeWindow`.
    DisputeWindow,
    /// `researchDelay`.
    ResearchDelay,
    /// `poolClosesAt`.
    PoolClosesAt,
    /// `cliType`.
    CliType,
    /// `maxTurns`.
    MaxTurns,
    /// `maxTokens`.
    MaxTokens,
    /// `feeBps`.
    Fee,
    /// `oddsBps`.
    Odds,
    /// `liquidity`.
    Liquidity,
}

/// A reason why a spec cannot be created.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SpecError {
    /// A text breaks a rule of the contracts.
    #[error(transparent)]
    Terms(TermsValidationError),
    /// The texts exceed the prompt budget that the framework leaves.
    #[error("The text is {} too long. Shorten the {field}.", format_character_count(*.excess_count))]
    TextTooLong {
        /// The longest field.
        field: TermsField,
        /// How many characters to delete.
        excess_count: u64,
    },
    /// One text exceeds the limit of its field.
    #[error("{} is {} too long.", .field.format_item_name(*.index), format_character_count(*.excess_count))]
    ItemTooLong {
        /// The field that holds it.
        field: TermsField,
        /// Its index in a list field, and zero otherwise.
        index: usize,
        /// How many characters to delete from its end.
        excess_count: u64,
    },
    /// A source cannot be parsed.
    #[error(transparent)]
    Source(SourceError),
    /// The registry does not list `frameworkId`.
    #[error("Choose a framework that is registered on this deployment.")]
    UnregisteredFramework,
    /// `resolutionTime` is out of range.
    #[error("Trading must close between 1 hour and 10 years from now, so not before {}.", format_iso_time(*.earliest))]
    ResolutionTime {
        /// The minimum, in Unix seconds.
        earliest: u32,
    },
    /// `disputeWindow` is out of range.
    #[error("The dispute window must be from 2 hours to 14 days.")]
    DisputeWindow,
    /// `researchDelay` has this value, which is out of range.
    #[error("The research delay must be from 1 hour to 14 days, not {}.", format_duration(*.0))]
    ResearchDelay(u32),
    /// `poolClosesAt` has this value, which is past or after `resolutionTime`.
    #[error("The pool must close in the future and no later than trading, not at {}.", format_iso_time(*.0))]
    PoolClosesAt(u32),
    /// `model` is not one of these.
    #[error("Name a model that this deployment runs: {}.", .0.join(", "))]
    Model(Vec<String>),
    /// `cliType` is not supported on Ritual.
    #[error("Ritual runs only agent type {RITUAL_CLI_TYPE}.")]
    CliType,
    /// `maxTurns` is out of range.
    #[error("The researcher's turn limit must be from {} to {}.", AGENT_TURNS.start(), AGENT_TURNS.end())]
    MaxTurns,
    /// `maxTokens` is out of range.
    #[error("The researcher's token limit must be from {} to {}.", AGENT_TOKENS.start(), AGENT_TOKENS.end())]
    MaxTokens,
    /// `feeBps` is out of range.
    #[error("The fee must be from 0% to {}%.", MAX_FEE_BPS / 100)]
    Fee,
    /// `oddsBps` and `outcomes` differ in length.
    #[error("There are {outcome_count} outcomes but {odds_count} opening odds.")]
    OddsCount {
        /// The length of `oddsBps`.
        odds_count: usize,
        /// The length of `outcomes`.
        outcome_count: usize,
    },
    /// No pool can open at `oddsBps`.
    #[error("Change the odds: {0}.")]
    Odds(QuoteError),
    /// `liquidity` cannot be parsed.
    #[error("The liquidity is not a valid amount. {0}")]
    Amount(AmountError),
    /// `liquidity` is out of range.
    #[error("The liquidity must be from {min} to {max}.")]
    Liquidity {
        /// In whole units.
        min: String,
        /// In whole units.
        max: String,
    },
}

impl SpecError {
    /// The field that must change.
    pub fn get_field(&self) -> SpecField {
        match self {
            Self::Terms(problem) => SpecField::Text(problem.field()),
            Self::TextTooLong { field, .. } | Self::ItemTooLong { field, .. } => SpecField::Text(*field),
            Self::Source(_) => SpecField::Text(TermsField::SourceAllowlist),
            Self::UnregisteredFramework => SpecField::Framework,
            Self::ResolutionTime { .. } => SpecField::ResolutionTime,
            Self::DisputeWindow => SpecField::DisputeWindow,
            Self::ResearchDelay(_) => SpecField::ResearchDelay,
            Self::PoolClosesAt(_) => SpecField::PoolClosesAt,
            Self::Model(_) => SpecField::Text(TermsField::Model),
            Self::CliType => SpecField::CliType,
            Self::MaxTurns => SpecField::MaxTurns,
            Self::MaxTokens => SpecField::MaxTokens,
            Self::Fee => SpecField::Fee,
            Self::OddsCount { .. } | Self::Odds(_) => SpecField::Odds,
            Self::Amount(_) | Self::Liquidity { .. } => SpecField::Liquidity,
        }
    }
}

impl DeploymentLimits<'_> {
    /// The models that a new market may name.
    pub fn list_models(&self) -> Vec<String> {
        if self.backend == Backend::Ritual { vec![RITUAL_MODEL.to_owned()] } else { self.models.to_vec() }
    }

    /// Whether a new market may name `model`.
    pub fn supports_model(&self, model: &str) -> bool {
        self.list_models().iter().any(|supported| supported == model)
    }

    /// Ritual's model if the deployment runs it, and otherwise the first that it lists.
    pub fn get_default_model(&self) -> Option<String> {
        if self.supports_model(RITUAL_MODEL) { Some(RITUAL_MODEL.to_owned()) } else { self.models.first().cloned() }
    }
}

impl MarketSpec {
    /// Returns every error. `framework` is the registry's entry for `framework_id`, or `None` if it has none.
    pub fn validate(
        &self,
        framework: Option<PartSizes>,
        limits: &DeploymentLimits,
    ) -> Result<ValidatedMarketSpec, Vec<SpecError>> {
        let terms = self.to_deployment_terms(limits);
        let mut errors = self.check_texts(&terms, framework.unwrap_or_default(), &limits.backend.budgets());
        errors.extend(framework.is_none().then_some(SpecError::UnregisteredFramework));
        errors.extend(check_ranges(&terms, limits));
        match self.quote_funding(limits) {
            Ok(funding) if errors.is_empty() => {
                return Ok(ValidatedMarketSpec { terms, odds_bps: self.get_odds(), funding, bounty: limits.bounty });
            }
            Ok(_) => {}
            Err(mut funding_errors) => {
                // Odds cannot be valid for an invalid number of outcomes, which has its own error.
                let has_valid_count = OUTCOMES.contains(&self.outcomes.len());
                funding_errors.retain(|error| has_valid_count || error.get_field() != SpecField::Odds);
                errors.extend(funding_errors);
            }
        }
        Err(errors)
    }

    /// The pool that these odds and this liquidity open.
    pub fn quote_funding(&self, limits: &DeploymentLimits) -> Result<Funding, Vec<SpecError>> {
        let liquidity = self.parse_liquidity(limits);
        match (self.open_pool(*liquidity.as_ref().unwrap_or(&0)), liquidity) {
            (Ok(funding), Ok(_)) => Ok(funding),
            (funding, liquidity) => Err(funding.err().into_iter().chain(liquidity.err()).collect()),
        }
    }

    /// Checks that `odds_bps` is empty, or has a valid value for each outcome and adds up to 100%.
    pub fn check_odds(&self) -> Result<(), SpecError> {
        self.open_pool(0).map(drop)
    }

    fn open_pool(&self, liquidity: u128) -> Result<Funding, SpecError> {
        let (odds_count, outcome_count) = (self.odds_bps.len(), self.outcomes.len());
        if odds_count != 0 && odds_count != outcome_count {
            return Err(SpecError::OddsCount { odds_count, outcome_count });
        }
        amm::quote_opening(liquidity, &self.get_odds()).map_err(SpecError::Odds)
    }

    /// Validates the texts of `terms`, which must be this spec's.
    ///
    /// Omits errors that only follow from another: an empty allowlist after an invalid source, and an invalid default
    /// subject after an invalid outcome.
    pub fn check_texts(&self, terms: &Terms, framework: PartSizes, budgets: &Budgets) -> Vec<SpecError> {
        let source_errors = self.parse_sources().errors;
        let mut problems = check_terms(terms, framework, budgets);
        let has_invalid_outcome = problems.iter().any(|problem| problem.field() == TermsField::Outcomes);
        problems.retain(|problem| match problem.field() {
            TermsField::SourceAllowlist => source_errors.is_empty(),
            TermsField::DossierSubjects => !has_invalid_outcome || self.get_listed_subjects().is_some(),
            _ => true,
        });
        let to_error = |problem| match problem {
            TermsValidationError::OverBudget { .. } => SpecError::TextTooLong {
                field: find_longest_field(terms),
                excess_count: count_remaining_characters(terms, framework, budgets).unsigned_abs(),
            },
            TermsValidationError::BadText { field, index, cause: TextError::TooLong { size, max } } => {
                let remaining_count =
                    count_fitting_characters(&field.get_items(terms)[index], max as i64 - size as i64);
                SpecError::ItemTooLong { field, index, excess_count: remaining_count.unsigned_abs() }
            }
            other => SpecError::Terms(other),
        };
        problems.into_iter().map(to_error).chain(source_errors.into_iter().map(SpecError::Source)).collect()
    }

    fn parse_liquidity(&self, limits: &DeploymentLimits) -> Result<u128, SpecError> {
        let amount = amount::parse(&self.liquidity, limits.decimals).map_err(SpecError::Amount)?.saturating_to();
        let format_units = |units: u128| amount::format_exact(U256::from(units), limits.decimals);
        (limits.min_liquidity..=amm::MAX_CASH).contains(&amount).then_some(amount).ok_or_else(|| SpecError::Liquidity {
            min: format_units(limits.min_liquidity),
            max: format_units(amm::MAX_CASH),
        })
    }
}

fn format_character_count(count: u64) -> String {
    format!("{count} character{}", if count == 1 { "" } else { "s" })
}

fn check_ranges(terms: &Terms, limits: &DeploymentLimits) -> impl Iterator<Item = SpecError> {
    let now = u32::try_from(limits.now).unwrap_or(u32::MAX);
    let closing = RangeInclusive::new(now.saturating_add(*LIFETIME.start()), now.saturating_add(*LIFETIME.end()));
    let is_ritual = limits.backend == Backend::Ritual;
    let Schedule { research_delay, pool_closes_at, .. } = terms.schedule.unwrap_or_default();
    let is_close_valid = closing.contains(&terms.resolution_time);
    let is_pool_close_valid = now < pool_closes_at && pool_closes_at <= terms.resolution_time;
    let rules = [
        (is_close_valid, SpecError::ResolutionTime { earliest: *closing.start() }),
        (DISPUTE_WINDOW.contains(&terms.dispute_window), SpecError::DisputeWindow),
        (RESEARCH_DELAY.contains(&research_delay), SpecError::ResearchDelay(research_delay)),
        // An invalid `resolutionTime` has its own error, and makes the default of `poolClosesAt` invalid too.
        (is_pool_close_valid || !is_close_valid, SpecError::PoolClosesAt(pool_closes_at)),
        (limits.supports_model(&terms.model), SpecError::Model(limits.list_models())),
        (!is_ritual || terms.cli_type == RITUAL_CLI_TYPE, SpecError::CliType),
        (AGENT_TURNS.contains(&terms.max_turns), SpecError::MaxTurns),
        (AGENT_TOKENS.contains(&terms.max_tokens), SpecError::MaxTokens),
        (terms.fee_bps <= MAX_FEE_BPS, SpecError::Fee),
    ];
    rules.into_iter().filter(|(is_valid, _)| !is_valid).map(|(_, error)| error)
}

impl ValidatedMarketSpec {
    /// The creator's bond, in base units of the collateral.
    pub fn get_bond(&self) -> u128 {
        compute_creator_bond(self.funding.amount)
    }

    /// Liquidity, bond and bounty together.
    pub fn get_total_cost(&self) -> u128 {
        (self.funding.amount + self.get_bond()).saturating_add(self.bounty)
    }

    /// Liquidity and bounty. The bond is excluded: it is lost only on a void, which refunds the liquidity.
    pub fn get_max_loss(&self) -> u128 {
        self.funding.amount.saturating_add(self.bounty)
    }

    /// The call that creates the market.
    pub fn to_create_call(&self) -> abi::Market::createCall {
        abi::Market::createCall {
            terms: (&self.terms).into(),
            oddsBps: self.odds_bps.clone(),
            amount: U256::from(self.funding.amount),
        }
    }
}
