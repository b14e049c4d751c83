//! Calls that a contract schedules through the emulated Scheduler.

use alloy_primitives::{Address, B256, U256, keccak256};
use alloy_sol_types::{SolCall, SolError, SolValue};
use construe_client::rpc::{Receipt, RpcError, Transaction};
use construe_devnet::ritual::services::Capability;
use construe_devnet::ritual::system::Scheduler::scheduleCall as Schedule;
use construe_devnet::ritual::system::{RitualWallet, SCHEDULER, Scheduler, WALLET};
use construe_devnet::ritual::{ChainConfig, InjectedFault, JobIdScheme};

use crate::probe::RitualProbe::{deliveredCall, deliveredJobIdCall, jobIdCall, returnedCall};
use crate::probe::{COIN, DEPOSIT, GWEI, Probe, decode_agent_result, decode_completion, set_base_fee, to_steps};

/// A schedule of one run, 20 blocks from now, in which the probe makes `calls`.
async fn create_schedule(probe: &Probe, calls: &[(Address, Vec<u8>)]) -> Schedule {
    Schedule {
        data: to_steps(calls).abi_encode().into(),
        gas: 25_000_000,
        startBlock: probe.rpc.get_latest_header().await.unwrap().number as u32 + 20,
        numCalls: 1,
        frequency: 1,
        ttl: 500,
        maxFee: U256::from(GWEI),
        maxPriorityFee: U256::ZERO,
        value: U256::ZERO,
        sponsor: probe.address,
    }
}

async fn create_llm_schedule(probe: &Probe) -> Schedule {
    create_schedule(probe, &[probe.create_llm_request("hello").to_call()]).await
}

async fn call_scheduler(probe: &Probe, call: impl SolCall) -> Receipt {
    probe.user.wait(probe.submit(&[(SCHEDULER, call.abi_encode())]).await.unwrap()).await.unwrap()
}

fn derive_job_id(scheduling: &Receipt, call_id: u64, index: u64) -> B256 {
    keccak256((scheduling.transaction_hash, U256::from(call_id), U256::from(index)).abi_encode_packed())
}

async fn count_active_calls(probe: &Probe) -> usize {
    probe.rpc.call(SCHEDULER, &Scheduler::upcomingCall {}).await.unwrap().len()
}

/// Asserts that the last transaction in which the probe ran is `last_transaction`, and that nothing is pending.
async fn assert_no_run_after(probe: &Probe, last_transaction: &Receipt) {
    probe.advance_time(3_600).await;
    let state = (probe.read(jobIdCall {}).await, count_active_calls(probe).await, probe.get_balances().await.1);
    assert_eq!(state, (last_transaction.transaction_hash, 0, 0));
}

#[tokio::test]
async fn a_scheduled_llm_call_is_replayed_with_its_result() {
    let probe = Probe::start().await;
    call_scheduler(&probe, create_llm_schedule(&probe).await).await;
    probe.advance_time(0).await;
    assert_eq!(decode_completion(&probe.get_output().await).unwrap().0, "hello (seed Some(7))");
}

#[tokio::test]
async fn a_job_id_is_derived_from_the_scheduling_transaction_or_is_the_hash_of_the_run() {
    let probe = Probe::start().await;
    let agent_call = [probe.create_agent_request("hello").await.to_call()];
    let recurring = Schedule { numCalls: 2, frequency: 20, ..create_schedule(&probe, &agent_call).await };
    let scheduling = call_scheduler(&probe, recurring).await;
    probe.advance_time(0).await;
    assert_eq!(probe.read(deliveredJobIdCall {}).await, derive_job_id(&scheduling, 0, 1));
    assert_ne!(probe.read(jobIdCall {}).await, derive_job_id(&scheduling, 0, 1), "0x0830 during the run");
    assert_eq!(decode_agent_result(&probe.read(deliveredCall {}).await), Ok("hello".into()));

    probe.configure(ChainConfig { job_id_scheme: JobIdScheme::TransactionHash, ..ChainConfig::default() }).await;
    let scheduling = call_scheduler(&probe, create_schedule(&probe, &agent_call).await).await;
    probe.advance_time(0).await;
    let job_id = probe.read(deliveredJobIdCall {}).await;
    assert_eq!(job_id, probe.read(jobIdCall {}).await, "0x0830 during the run");
    assert!(![scheduling.transaction_hash, derive_job_id(&scheduling, 1, 0)].contains(&job_id));
    assert_eq!((count_active_calls(&probe).await, probe.get_balances().await.1), (0, 0));
}

#[tokio::test]
async fn all_rent_is_charged_when_scheduling_at_the_current_rate_and_never_refunded() {
    let probe = Probe::start().await;
    for (call_id, rent_per_block) in [(0, 10_u64.pow(13)), (1, 10_u64.pow(16))] {
        probe.configure(ChainConfig { rent_per_block, ..ChainConfig::default() }).await;
        let (balance, schedule) = (probe.get_balances().await.0, create_schedule(&probe, &[]).await);
        let expiry_block = u64::from(schedule.startBlock + schedule.ttl);
        let block_count = expiry_block - call_scheduler(&probe, schedule).await.block_number;
        call_scheduler(&probe, Scheduler::cancelCall { callId: U256::from(call_id) }).await;
        assert_eq!(probe.get_balances().await, (balance - u128::from(block_count * rent_per_block), 0));
    }
}

#[tokio::test]
async fn a_run_pays_for_the_gas_that_it_uses() {
    let probe = Probe::start().await;
    call_scheduler(&probe, Schedule { maxPriorityFee: U256::from(GWEI), ..create_schedule(&probe, &[]).await }).await;
    let balance = probe.get_balances().await.0;
    probe.advance_time(0).await;
    let cost = balance - probe.get_balances().await.0;
    assert!(cost % GWEI == 0 && (1..1_000_000).contains(&(cost / GWEI)), "{cost}");
}

#[tokio::test]
async fn a_base_fee_above_the_maximum_fee_defers_a_run_until_its_ttl_ends() {
    let probe = Probe::start().await;
    // The base fee takes over 50 blocks to fall to the schedule's 1 gwei.
    let scheduling = call_scheduler(&probe, Schedule { ttl: 5, ..create_schedule(&probe, &[]).await }).await;
    set_base_fee(&probe.devnet, 1_000 * GWEI).await;
    assert_no_run_after(&probe, &scheduling).await;

    call_scheduler(&probe, create_schedule(&probe, &[]).await).await;
    set_base_fee(&probe.devnet, 1_000 * GWEI).await;
    probe.advance_time(0).await;
    assert!(probe.read(returnedCall {}).await != U256::ONE.abi_encode(), "the run replaces the returned call id");
}

#[tokio::test]
async fn a_cancelled_or_rejected_run_is_not_executed() {
    let probe = Probe::start().await;
    call_scheduler(&probe, create_llm_schedule(&probe).await).await;
    let cancellation = call_scheduler(&probe, Scheduler::cancelCall { callId: U256::ZERO }).await;
    assert_no_run_after(&probe, &cancellation).await;

    let invalid_call = probe.create_llm_request("hello").with(4, 501).to_call();
    let scheduling = call_scheduler(&probe, create_schedule(&probe, &[invalid_call]).await).await;
    assert_no_run_after(&probe, &scheduling).await;
    assert!(probe.get_last_drop_reason().await.contains("ttl is 501"));
}

#[tokio::test]
async fn a_run_without_a_result_within_its_ttl_is_not_executed() {
    let probe = Probe::start().await;
    probe.inject_fault(Capability::Llm, InjectedFault::Never).await;
    let scheduling = call_scheduler(&probe, create_llm_schedule(&probe).await).await;
    probe.advance_time(3_600).await;
    probe.expire_escrow(derive_job_id(&scheduling, 0, 0)).await;
    assert_no_run_after(&probe, &scheduling).await;

    probe.inject_fault(Capability::Llm, InjectedFault::Late(60)).await;
    let scheduling = call_scheduler(&probe, Schedule { ttl: 1, ..create_llm_schedule(&probe).await }).await;
    let balance = probe.get_balances().await.0;
    assert_no_run_after(&probe, &scheduling).await;
    assert_eq!(probe.get_balances().await.0, balance);
}

#[tokio::test]
async fn a_run_is_evicted_if_its_sponsor_withdraws_before_the_replay() {
    let probe = Probe::start().await;
    let sponsor = probe.user.address();
    let deposit = Transaction::call(WALLET, &RitualWallet::depositCall {}).with_value(U256::from(DEPOSIT));
    probe.user.send(deposit).await.unwrap();
    probe.user.call(WALLET, &RitualWallet::approveCall::new((probe.address, U256::MAX))).await.unwrap();
    probe.inject_fault(Capability::Llm, InjectedFault::Late(60)).await;
    let scheduling = call_scheduler(&probe, Schedule { sponsor, ..create_llm_schedule(&probe).await }).await;
    probe.advance_time(0).await;

    let amount = probe.rpc.call(WALLET, &RitualWallet::availableBalanceCall::new((sponsor,))).await.unwrap();
    probe.user.call(WALLET, &RitualWallet::withdrawCall { amount }).await.unwrap();
    assert_no_run_after(&probe, &scheduling).await;
}

#[tokio::test]
async fn an_invalid_call_to_the_scheduler_reverts() {
    let probe = Probe::start().await;
    let (valid, user) = (create_schedule(&probe, &[]).await, probe.user.address());
    let from_probe = |call: Schedule| Transaction::call(SCHEDULER, &call).with_sender(probe.address);
    let cancel = Transaction::call(SCHEDULER, &Scheduler::cancelCall { callId: U256::ONE });
    let run = Transaction::call(SCHEDULER, &Scheduler::runCall { callId: U256::ONE });
    for (transaction, selector) in [
        (from_probe(valid.clone()).with_sender(user), Scheduler::CallerIsNotAContract::SELECTOR),
        (from_probe(Schedule { startBlock: 1, ..valid.clone() }), Scheduler::StartNotInFuture::SELECTOR),
        (from_probe(Schedule { frequency: 0, ..valid.clone() }), Scheduler::NothingToRun::SELECTOR),
        (from_probe(Schedule { gas: 0, ..valid.clone() }), Scheduler::NothingToRun::SELECTOR),
        (from_probe(Schedule { ttl: 501, ..valid.clone() }), Scheduler::TtlTooLong::SELECTOR),
        (from_probe(Schedule { numCalls: 257, ..valid.clone() }), Scheduler::ScheduleTooLong::SELECTOR),
        (from_probe(Schedule { data: vec![0; 12_289].into(), ..valid.clone() }), Scheduler::DataTooLarge::SELECTOR),
        (from_probe(Schedule { maxFee: U256::from(6), ..valid.clone() }), Scheduler::MaxFeeTooLow::SELECTOR),
        (from_probe(Schedule { sponsor: Address::ZERO, ..valid.clone() }), Scheduler::ZeroSponsor::SELECTOR),
        (
            from_probe(Schedule { maxFee: U256::from(COIN), ..valid.clone() }),
            Scheduler::InsufficientSponsorFunds::SELECTOR,
        ),
        (cancel.with_sender(user), Scheduler::NotCallOwner::SELECTOR),
        (run.with_sender(user), Scheduler::NotSystem::SELECTOR),
        (Transaction::call(WALLET, &RitualWallet::depositCall {}), RitualWallet::ZeroDeposit::SELECTOR),
    ] {
        let result = probe.rpc.simulate_transaction(&transaction).await;
        assert!(matches!(&result, Err(RpcError::Reverted(data)) if data.starts_with(&selector)), "{result:?}");
    }
}
