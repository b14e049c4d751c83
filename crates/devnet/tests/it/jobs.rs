//! Async calls made directly by a user's transaction.

use alloy_primitives::{B256, Bytes, U256};
use alloy_sol_types::{SolCall, SolError, SolValue};
use construe_client::rpc::{RpcError, Transaction};
use construe_devnet::accounts::DEMO;
use construe_devnet::ritual::services::Capability::{Agent, Llm};
use construe_devnet::ritual::system::{AsyncJobTracker, DELIVERY, RitualWallet, TRACKER, WALLET};
use construe_devnet::ritual::{ChainConfig, InjectedFault};
use serde_json::json;

use crate::probe::RitualProbe::{deliveredByCall, deliveredCall, deliveredJobIdCall, jobIdCall, setRefusingCall};
use crate::probe::{COIN, DEPOSIT, GWEI, Probe, decode_agent_result, decode_completion};

/// The base fee, and 1,048,576 tokens at the output rate.
const LLM_RESERVE: u128 = 500 * GWEI + 1_048_576 * 21_584 * GWEI / 10;
const AGENT_PHASE1_FEE: u128 = 18 * COIN / 1_000;
const AGENT_PHASE2_FEE: u128 = 12_075 * COIN / 100_000;
const CALLBACK_GAS_RESERVE: u128 = 3_000_000 * GWEI;
/// Includes 0.35 gwei for each of 10,240 result bytes.
const AGENT_PHASE2_RESERVE: u128 = AGENT_PHASE2_FEE + 3_584 * GWEI + CALLBACK_GAS_RESERVE;

async fn is_locked(probe: &Probe) -> bool {
    let pending = AsyncJobTracker::hasPendingJobForTxOriginCall { txOrigin: probe.user.address() };
    probe.rpc.call(TRACKER, &pending).await.unwrap()
}

#[tokio::test]
async fn a_transaction_is_held_then_replayed_with_its_result_and_charged_by_the_token() {
    let probe = Probe::start().await;
    probe.inject_fault(Llm, InjectedFault::Late(3_600)).await;
    let hash = probe.submit(&[probe.create_llm_request("hello").to_call()]).await.unwrap();

    probe.advance_time(0).await;
    assert_eq!(probe.rpc.get_receipt(hash).await.unwrap(), None);
    assert_eq!(probe.read(jobIdCall {}).await, B256::ZERO, "the simulation keeps nothing");
    assert_eq!(probe.get_balances().await, (DEPOSIT - LLM_RESERVE, LLM_RESERVE));
    let job = probe.rpc.call(TRACKER, &AsyncJobTracker::getJobCall { jobId: hash }).await.unwrap()._0;
    assert_eq!((job.caller, job.txOrigin), (probe.address, probe.user.address()));

    probe.advance_time(3_600).await;
    probe.user.wait(hash).await.unwrap();
    assert_eq!(probe.read(jobIdCall {}).await, hash);
    assert_eq!(decode_completion(&probe.get_output().await), Ok(("hello (seed Some(7))".into(), "stop".into())));
    // 35 bytes of messages and 20 of answer, at four bytes to the token.
    assert_eq!(
        probe.get_balances().await,
        (DEPOSIT - (500 * GWEI + 9 * 10_792 * GWEI / 10 + 5 * 21_584 * GWEI / 10), 0)
    );
    let removed_job = probe.rpc.call(TRACKER, &AsyncJobTracker::getJobCall { jobId: hash }).await;
    assert_eq!(
        removed_job.err(),
        Some(RpcError::Reverted(AsyncJobTracker::UnknownJob { jobId: hash }.abi_encode().into()))
    );
}

#[tokio::test]
async fn llm_reserves_and_fees_follow_the_registry_and_an_unpriced_model_is_rejected() {
    let probe = Probe::start().await;
    let config = ChainConfig {
        llm_base_fee: 1,
        llm_input_rate: 1_000,
        llm_output_rate: 10_u64.pow(12),
        ..ChainConfig::default()
    };
    probe.configure(config).await;
    probe.inject_fault(Llm, InjectedFault::Late(3_600)).await;
    probe.submit(&[probe.create_llm_request("hello").to_call()]).await.unwrap();
    assert_eq!(probe.get_balances().await.1, 1 + 1_048_576 * 1_000 * GWEI);
    probe.advance_time(3_600).await;
    assert_eq!(probe.get_balances().await, (DEPOSIT - (1 + 9 * 1_000 + 5 * 1_000 * GWEI), 0));

    probe.configure(ChainConfig { llm_input_rate: 0, ..config }).await;
    let error = probe.submit(&[probe.create_llm_request("hello").to_call()]).await.unwrap_err().to_string();
    assert!(error.contains("has no LLM pricing"), "{error}");
}

#[tokio::test]
async fn a_held_sender_cannot_replace_its_transaction_and_its_next_one_waits() {
    let probe = Probe::start().await;
    let user = probe.user.address();
    let nonce: U256 = probe.rpc.send_request("eth_getTransactionCount", json!([user, "latest"])).await.unwrap();
    probe.inject_fault(Llm, InjectedFault::Late(3_600)).await;
    let held = probe.submit(&[probe.create_llm_request("hello").to_call()]).await.unwrap();
    assert!(is_locked(&probe).await);

    let cancel = json!([{ "from": user, "to": user, "nonce": nonce }]);
    let error = probe.rpc.send_request::<B256>("eth_sendTransaction", cancel).await.unwrap_err();
    assert!(error.message_contains_any(&["is locked"]), "{error}");
    let next = probe.user.submit(Transaction { to: Some(DEMO[0]), ..Transaction::default() }).await.unwrap();
    probe.advance_time(0).await;
    assert_eq!(probe.rpc.get_receipt(next).await.unwrap(), None);

    probe.advance_time(3_600).await;
    let (held, next) = (probe.user.wait(held).await.unwrap(), probe.user.wait(next).await.unwrap());
    assert!(held.block_number < next.block_number);
    assert!(!is_locked(&probe).await);
}

#[tokio::test]
async fn a_job_with_no_result_expires_free_and_unlocks_its_sender() {
    let probe = Probe::start().await;
    probe.inject_fault(Llm, InjectedFault::Never).await;
    let hash = probe.submit(&[probe.create_llm_request("hello").to_call()]).await.unwrap();
    probe.advance_time(30).await;
    assert!(is_locked(&probe).await);
    let early_expiry = probe.rpc.call(WALLET, &RitualWallet::expireCall { jobId: hash }).await;
    assert_eq!(
        early_expiry.err(),
        Some(RpcError::Reverted(RitualWallet::EscrowNotExpired { jobId: hash }.abi_encode().into()))
    );

    probe.advance_time(300).await;
    assert!(!is_locked(&probe).await);
    assert_eq!(probe.get_balances().await.1, LLM_RESERVE, "the escrow does not release itself");
    probe.expire_escrow(hash).await;
    assert_eq!(probe.get_balances().await, (DEPOSIT, 0));
    assert_eq!(probe.rpc.get_receipt(hash).await.unwrap(), None);
}

#[tokio::test]
async fn a_replay_that_reverts_loses_its_result() {
    let probe = Probe::start().await;
    probe.inject_fault(Llm, InjectedFault::Late(3_600)).await;
    let hash = probe.submit(&[probe.create_llm_request("hello").to_call()]).await.unwrap();
    probe.connect_second_user().await.call(probe.address, &setRefusingCall { value: true }).await.unwrap();
    probe.advance_time(3_600).await;

    assert!(!probe.rpc.get_receipt(hash).await.unwrap().unwrap().is_success());
    assert_eq!(probe.get_balances().await, (DEPOSIT, 0));
}

#[tokio::test]
async fn llm_failures_settle_as_outputs() {
    let probe = Probe::start().await;
    let outcome = async |call| {
        probe.submit(&[call]).await.unwrap();
        probe.advance_time(0).await;
        decode_completion(&probe.get_output().await)
    };
    assert!(outcome(probe.create_llm_request("").with(7, "not JSON").to_call()).await.unwrap_err().contains("line 1"));
    assert_eq!(probe.get_balances().await, (DEPOSIT - COIN / 100, 0));
    assert_eq!(
        outcome(probe.create_llm_request("hello").with(12, 500).to_call()).await,
        Ok((String::new(), "length".into()))
    );
    probe.inject_fault(Llm, InjectedFault::Text("x".repeat(51_200))).await;
    assert!(outcome(probe.create_llm_request("hello").to_call()).await.unwrap_err().contains("the limit is 51200"));
}

#[tokio::test]
async fn another_sponsor_pays_only_within_its_allowance_and_a_finite_one_loses_the_whole_reserve() {
    let probe = Probe::start().await;
    let (sponsor, call) =
        (probe.user.address(), probe.create_llm_request("hello").with(1, probe.user.address()).to_call());
    let deposit = Transaction::call(WALLET, &RitualWallet::depositCall {}).with_value(U256::from(DEPOSIT));
    probe.user.send(deposit).await.unwrap();
    let error = probe.submit(std::slice::from_ref(&call)).await.unwrap_err().to_string();
    assert!(error.contains("can spend only 0"), "{error}");

    for (allowed, left) in [(U256::from(3 * COIN), U256::from(3 * COIN - LLM_RESERVE)), (U256::MAX, U256::MAX)] {
        probe.user.call(WALLET, &RitualWallet::approveCall::new((probe.address, allowed))).await.unwrap();
        probe.user.wait(probe.submit(std::slice::from_ref(&call)).await.unwrap()).await.unwrap();
        let allowance = RitualWallet::allowanceCall::new((sponsor, probe.address));
        assert_eq!(probe.rpc.call(WALLET, &allowance).await.unwrap(), left);
    }
}

#[tokio::test]
async fn an_agent_works_after_the_replay_and_calls_back_with_its_secrets_substituted() {
    let probe = Probe::start().await;
    probe.inject_fault(Agent, InjectedFault::Late(3_600)).await;
    let hash = probe.submit(&[probe.create_agent_request("runs on LLM_PROVIDER").await.to_call()]).await.unwrap();
    probe.advance_time(0).await;

    probe.user.wait(hash).await.unwrap();
    assert_eq!(<(String,)>::abi_decode_params(&probe.get_output().await).unwrap().0, hash.to_string());
    assert!(!is_locked(&probe).await);
    assert_eq!(probe.read(deliveredCall {}).await, Bytes::new());
    assert_eq!(probe.get_balances().await, (DEPOSIT - AGENT_PHASE1_FEE - AGENT_PHASE2_RESERVE, AGENT_PHASE2_RESERVE));

    probe.advance_time(3_600).await;
    assert_eq!((probe.read(deliveredJobIdCall {}).await, probe.read(deliveredByCall {}).await), (hash, DELIVERY));
    assert_eq!(decode_agent_result(&probe.read(deliveredCall {}).await), Ok("runs on ritual".into()));
    let (available, reserved) = probe.get_balances().await;
    let variable_cost = DEPOSIT - AGENT_PHASE1_FEE - AGENT_PHASE2_FEE - available;
    assert_eq!(reserved, 0);
    assert!((1..CALLBACK_GAS_RESERVE / 10).contains(&variable_cost), "{variable_cost}");
}

#[tokio::test]
async fn a_callback_can_deliver_malformed_bytes_or_an_error_or_time_out() {
    let probe = Probe::start().await;
    let call = probe.create_agent_request("hello").await.to_call();
    let delivered = async |fault| {
        probe.inject_fault(Agent, fault).await;
        let hash = probe.submit(std::slice::from_ref(&call)).await.unwrap();
        probe.advance_time(3_600).await;
        (probe.read(deliveredJobIdCall {}).await == hash).then_some(probe.read(deliveredCall {}).await)
    };
    assert_eq!(delivered(InjectedFault::Never).await, None);
    assert_eq!(delivered(InjectedFault::Bytes([1, 2].into())).await, Some([1, 2].into()));
    assert_eq!(decode_agent_result(&delivered(InjectedFault::Text("junk".into())).await.unwrap()), Ok("junk".into()));
    assert_eq!(decode_agent_result(&delivered(InjectedFault::Error("no".into())).await.unwrap()), Err("no".into()));

    assert_eq!(
        probe.get_balances().await.1,
        AGENT_PHASE2_RESERVE,
        "only the missing callback's phase 2 stays reserved"
    );
    let too_long = delivered(InjectedFault::Text("x".repeat(9_569))).await.unwrap();
    assert!(decode_agent_result(&too_long).unwrap_err().contains("the limit is 10240"));
}

#[tokio::test]
async fn a_callback_that_reverts_is_not_made_again() {
    let probe = Probe::start().await;
    probe.inject_fault(Agent, InjectedFault::Late(3_600)).await;
    probe.user.wait(probe.submit(&[probe.create_agent_request("hello").await.to_call()]).await.unwrap()).await.unwrap();
    for value in [true, false] {
        probe.user.call(probe.address, &setRefusingCall { value }).await.unwrap();
        probe.advance_time(3_600).await;
    }
    assert_eq!((probe.read(deliveredCall {}).await, probe.get_balances().await.1), (Bytes::new(), 0));
}
