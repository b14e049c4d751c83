//! Checks that a deployment's rounds and challenges are worth starting, and that no single executor controls them.

use alloy_primitives::U256;
use alloy_sol_types::SolValue;
use construe_client::native::deploy::{DeploySettings, OracleSettings};
use construe_client::rpc::{Rpc, RpcError, Transaction, decode_call_result};
use construe_protocol::abi::RitualOracle;
use construe_protocol::abi::fee_probe::FeeProbe;
use construe_protocol::amount;
use construe_protocol::court::{Exhibit, JobFees, MAX_CHALLENGED_ENTRIES, MAX_EXHIBITS, Pleading, Role};
use construe_protocol::deployment::MIN_INDEPENDENT_EXECUTORS;
use serde_json::json;

use super::DeployCommandError;
use crate::coins::NATIVE_DECIMALS;
use crate::output;

/// The jobs that the starter of a round prepays, as in `Resolver.investigationFee`.
const RESEARCH_JOBS: u8 = 2;
const INFERENCE_JOBS: u8 = 6;
/// The starter of each round is paid this fraction of the bounty.
const BOUNTY_DIVISOR: u8 = 4;
/// A challenger's reward can take this fraction of a market's initial liquidity, which is half of the creator's bond.
const LIQUIDITY_DIVISOR: u8 = 20;

/// Fails if the whole bounty does not exceed a round's fee, or the smallest reward the largest court fee, and warns if one
/// round's share does not exceed its fee. A token's price is unknown, so a bounty in one always gets a warning.
pub async fn check_bounty(rpc: &Rpc, settings: &DeploySettings, symbol: &str) -> Result<(), DeployCommandError> {
    let fees = match &settings.oracle {
        OracleSettings::Operator { fees, executors, .. } => JobFees {
            research: fees.research,
            inference: fees.inference,
            snapshot: fees.snapshot,
            executor_count: executors.len(),
        },
        OracleSettings::Ritual { .. } => fetch_ritual_fees(rpc).await?,
    };
    let round_fee =
        U256::from(fees.research) * U256::from(RESEARCH_JOBS) + U256::from(fees.inference) * U256::from(INFERENCE_JOBS);
    let largest_pleading = Pleading {
        exhibits: vec![Exhibit::default(); MAX_EXHIBITS],
        challenged_entries: vec![0; MAX_CHALLENGED_ENTRIES],
        ..Pleading::default()
    };
    let court_fee = U256::from(fees.compute_pleading_fee(true, Role::Claimant, &largest_pleading));
    let min_reward = U256::from(
        settings.bounty / u128::from(BOUNTY_DIVISOR) + settings.min_liquidity / u128::from(LIQUIDITY_DIVISOR),
    );
    let format = |wei| format!("{} {symbol}", amount::format_exact(wei, NATIVE_DECIMALS));
    let threshold = format(round_fee * U256::from(BOUNTY_DIVISOR));
    if settings.collateral.is_some() {
        output::print_note(format_args!(
            "warning: --bounty is in a token, so it was not compared with a round's fee of {}. Unless it is worth more \
             than {threshold}, starting a round loses money. A quarter of it and a twentieth of --min-liquidity must \
             together be worth more than {}, the largest court fee, or a successful challenger can lose money.",
            format(round_fee),
            format(court_fee)
        ));
    } else if U256::from(settings.bounty) <= round_fee {
        return Err(DeployCommandError::BountyTooLow { round_fee: format(round_fee), threshold });
    } else if min_reward <= court_fee {
        return Err(DeployCommandError::RewardTooLow { min_reward: format(min_reward), court_fee: format(court_fee) });
    } else if U256::from(settings.bounty / u128::from(BOUNTY_DIVISOR)) <= round_fee {
        output::print_note(format_args!(
            "warning: a round costs up to {}, and pays its starter only a quarter of the bounty unless it names the \
             winner. Set --bounty above {threshold}, so that every round is worth starting.",
            format(round_fee)
        ));
    }
    Ok(())
}

pub fn warn_if_too_few_executors(settings: &DeploySettings) {
    if let OracleSettings::Operator { executors, .. } = &settings.oracle
        && executors.len() < MIN_INDEPENDENT_EXECUTORS
    {
        output::print_note(format_args!(
            "warning: with fewer than {MIN_INDEPENDENT_EXECUTORS} executors, a single one can decide or block a result, \
             and the site says so. None can be added later."
        ));
    }
}

/// Returns the fees that a `RitualOracle` would charge now.
async fn fetch_ritual_fees(rpc: &Rpc) -> Result<JobFees, RpcError> {
    let base_fee = rpc.get_latest_header().await?.base_fee_per_gas;
    let data = [&FeeProbe::BYTECODE[..], &base_fee.abi_encode()].concat().into();
    let reply = rpc.simulate_transaction(&Transaction { data, ..Transaction::default() }).await;
    let fees = decode_call_result::<RitualOracle::feesCall>(reply.map(|output| json!(output)))?;
    let [research, inference, snapshot] = [fees.research, fees.inference, fees.snapshot].map(|fee| fee.saturating_to());
    Ok(JobFees { research, inference, snapshot, executor_count: 0 })
}
