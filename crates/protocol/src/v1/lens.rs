//! Converts the replies of protocol 1's `Lens` to the current types. A field that protocol 1 lacks gets its default.

use alloy_primitives::Address;

use super::abi::Lens;
use crate::market::amm::mul_div_down;
use crate::market::lens::build_lens_decoder;
use crate::market::{
    Balances, ChainSnapshot, DisputeStatus, Holding, JournalEntry, LensDecoder, Market, MarketError, NextStep, Pool,
    Progress, Resolution, RoundPhase, Step, StepKind, TIMEOUT,
};
use crate::terms::Terms;

/// Indexed by the value that protocol 1 stores.
const STEP_KINDS: [StepKind; 9] = [
    StepKind::InvestigationStarted,
    StepKind::InvestigationFailed,
    StepKind::DossierRejected,
    StepKind::DossierAccepted,
    StepKind::JudgmentRequested,
    StepKind::JudgmentFailed,
    StepKind::VerdictMalformed,
    StepKind::DossierDiscarded,
    StepKind::VerdictAccepted,
];

/// The decoder of protocol 1.
pub static LENS_DECODER: LensDecoder = build_lens_decoder!(Lens, to_market, to_holding);

/// The judge jobs that starting an investigation pays for.
const PREPAID_TRIES: u8 = 3;

fn to_market(view: Lens::MarketView, state: &Lens::Snapshot) -> Result<Market, MarketError> {
    let market = Market {
        id: view.id,
        terms: Terms::unpack(&view.terms)?,
        reserves: view.reserves.iter().map(|reserve| reserve.saturating_to()).collect(),
        history: Vec::new(),
        progress: to_progress(&view, state),
        resolution: to_resolution(&view),
        pool: view.pool.into(),
        dispute_status: view.disputeStatus.into(),
    };
    market.validate_with_history(&view.history)
}

fn get_phase(view: &Lens::MarketView) -> RoundPhase {
    match view.jobState {
        _ if view.resolution.verdictAt != 0 => RoundPhase::Idle,
        _ if !view.resolution.dossier.is_zero() => RoundPhase::Judging,
        0 => RoundPhase::Idle,
        _ => RoundPhase::Research,
    }
}

/// `jobState` is 0 without a job, 1 while it waits, 2 while it runs, and more once it has ended.
fn to_progress(view: &Lens::MarketView, state: &Lens::Snapshot) -> Progress {
    if view.resolution.verdictAt != 0 {
        return Progress::default();
    }
    let (next_step, due_at) = match view.jobState {
        0 if get_phase(view) == RoundPhase::Idle => (NextStep::StartInvestigation, view.pool.closesAt),
        0 if view.resolution.tryCount >= PREPAID_TRIES => (NextStep::RetryJudgment, 0),
        1 => (NextStep::AwaitOracle, 0),
        2 => (NextStep::Advance, view.jobDeadline.saturating_add(1)),
        _ => (NextStep::Advance, 0),
    };
    let timeout_at = view.pool.closesAt.saturating_add(TIMEOUT);
    let has_unread_result = view.resolution.judgeJob != 0 && view.jobState > 2;
    Progress {
        next_step: Some(next_step),
        due_at,
        fee: state.retryFee.saturating_to(),
        timeout_at,
        early_at: None,
        is_paused: next_step == NextStep::RetryJudgment,
        has_unread_result,
        is_decided: false,
    }
}

impl From<Lens::Pool> for Pool {
    fn from(pool: Lens::Pool) -> Self {
        Self {
            reserve0: pool.reserve0.to(),
            reserve1: pool.reserve1.to(),
            cash: pool.cash.to(),
            tick: pool.tick,
            closes_at: pool.closesAt,
            tick_minutes: pool.tickMinutes,
            points: pool.points,
            fee_bps: pool.feeBps,
            outcomes: pool.outcomes,
            fees: pool.fees.to(),
            volume: pool.volume.to(),
            terms: pool.terms,
            liquidity: pool.liquidity.to(),
            creator: pool.creator,
            created_at: pool.createdAt,
            dispute_window: pool.disputeWindow,
            is_final: pool.isFinal,
            result: pool.result,
            is_halted: false,
            // Protocol 1 stores no such flag: every void forfeits the bond.
            forfeits_bond: false,
            fee_share_bps: 0,
            rewards: pool.rewards.to(),
        }
    }
}

fn to_resolution(view: &Lens::MarketView) -> Resolution {
    let resolution = &view.resolution;
    Resolution {
        journal_head: resolution.journalHead,
        dossier: resolution.dossier,
        verdict_at: resolution.verdictAt,
        outcome: resolution.outcome,
        confidence_bps: resolution.confidenceBps,
        steps: resolution.steps,
        round: 0,
        is_early: false,
        phase: get_phase(view),
    }
}

impl From<Lens::DisputeStatus> for DisputeStatus {
    fn from(status: Lens::DisputeStatus) -> Self {
        let Lens::DisputeStatus { disputed, changed, outcome, cases } = status;
        Self { disputed, changed_outcome: changed.then_some(outcome), case_count: cases }
    }
}

impl TryFrom<Lens::JournalEntry> for JournalEntry {
    type Error = MarketError;

    fn try_from(Lens::JournalEntry { step, text }: Lens::JournalEntry) -> Result<Self, MarketError> {
        let step = Step {
            kind: *STEP_KINDS.get(usize::from(step.kind)).ok_or(MarketError::UnknownStep(step.kind))?,
            code: step.code,
            attempt: step.attempt,
            seat: None,
            time: step.time,
            job_id: step.jobId,
            seed: step.seed,
            actor: step.actor,
            text: step.text,
            text_hash: step.textHash,
            digest: step.digest,
            workload_id: step.workloadId,
            model: String::new(),
        };
        Ok(Self { step, text })
    }
}

impl From<Lens::Snapshot> for ChainSnapshot {
    fn from(state: Lens::Snapshot) -> Self {
        Self {
            block_number: state.blockNumber,
            timestamp: state.timestamp,
            market_count: state.marketCount,
            min_liquidity: state.minLiquidity.saturating_to(),
            bounty: state.bounty.saturating_to(),
            investigation_fee: state.investigationFee.saturating_to(),
            is_model_available: true,
        }
    }
}

impl From<Lens::Balances> for Balances {
    fn from(funds: Lens::Balances) -> Self {
        Self {
            native: funds.native.saturating_to(),
            collateral: funds.collateral.saturating_to(),
            allowance: funds.allowance.saturating_to(),
        }
    }
}

fn to_holding(account: Address, holding: Lens::Holding, view: &Lens::MarketView, state: &Lens::Snapshot) -> Holding {
    let Progress { timeout_at, has_unread_result, .. } = to_progress(view, state);
    let has_timed_out = view.resolution.verdictAt == 0 && state.timestamp > timeout_at.into() && !has_unread_result;
    let bounty_winner = if has_timed_out { view.pool.creator } else { view.starter };
    let net: u128 = holding.net.unsigned_abs().saturating_to();
    Holding {
        account,
        deposit: if holding.net.is_negative() { 0 } else { net },
        credit: if holding.net.is_negative() { net } else { 0 },
        shares: holding.shares.iter().map(|shares| shares.saturating_to()).collect(),
        claimed: holding.claimed,
        liquidity: holding.liquidity.saturating_to(),
        initial_liquidity: holding.initialLiquidity.saturating_to(),
        unlocks_at: holding.unlocksAt,
        fees: holding.fees.saturating_to(),
        rewards: mul_div_down(view.pool.rewards.to(), holding.liquidity.saturating_to(), view.pool.liquidity.to()),
        award: if bounty_winner == account && !account.is_zero() { state.bounty.saturating_to() } else { 0 },
        locked_liquidity: holding.initialLiquidity.saturating_to(),
        ..Holding::default()
    }
}
