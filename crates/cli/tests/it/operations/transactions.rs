//! The transaction manager under paused mining, fee spikes, refusals, stale nodes and reorganizations.

use alloy_primitives::{Address, U256};
use construe_client::native::signer::{Key, SendLimits, Signer, SignerError};
use construe_client::rpc::{Rpc, Transaction};
use construe_protocol::amount;
use serde_json::{Value, json};

use super::daemon::Daemon;
use super::fixture::{Fixture, GWEI, WINNER, assert_has_no_secret, list_files};
use super::proxy::Faults;
use crate::run::{CommandOutput, wait_until};

const PAYEE: Address = Address::repeat_byte(0x77);

fn build_transfer(wei: u64) -> Transaction {
    Transaction { to: Some(PAYEE), value: U256::from(wei), ..Transaction::default() }
}

impl Fixture {
    fn start_operator(&self, key: &Key, state_name: &str, flags: &str) -> Daemon {
        Daemon::start(self.build_command(key, state_name, &format!("operate --interval 1 {flags}")))
    }

    async fn connect_through_proxy(&self, key: &Key) -> Signer {
        let signer = Signer::connect(Rpc::new([&self.proxy.rpc_url]), key.clone(), self.devnet.deployment.chain_id);
        signer.await.unwrap().with_directory(self.get_path("records")).await.unwrap()
    }

    async fn wait_for_held_transaction(&self) {
        wait_until(async || self.proxy.lock_state().mempool.get_highest_fee()).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn operate_pays_once_for_each_step() {
    let fixture = Fixture::start(1).await;
    let (first_id, second_id) = (fixture.create_due_market().await, fixture.create_due_market().await);
    let second_fixture = fixture.add_proxy().await;
    tokio::join!(
        assert_restarts_and_a_stale_node_pay_once(&fixture, first_id),
        assert_refused_sends_leave_the_budget_whole(&second_fixture, second_id)
    );
}

async fn assert_restarts_and_a_stale_node_pay_once(fixture: &Fixture, id: u64) {
    let key = fixture.create_funded_key(1).await;
    let due_block = fixture.anvil.get_latest_header().await.unwrap().number;
    let flags = format!("--budget 5 --market {id}");
    fixture.proxy.set_faults(Faults { is_mining_paused: true, ..Faults::default() });
    let mut operator = fixture.start_operator(&key, "first", &flags);
    fixture.wait_for_held_transaction().await;
    for restart_count in 1..=5 {
        operator.restart();
        operator.wait_for_line(restart_count, "waiting for the pending transaction").await;
    }
    let run_once =
        || CommandOutput::capture(&mut fixture.build_command(&key, "second", &format!("operate --once {flags}")));
    run_once().assert_fails_with("another transaction of this key has nonce 0");
    assert_eq!(fixture.proxy.lock_state().mempool.count_transactions(), 1);

    // The run that signed the transaction is gone, so only its record can raise the fee.
    fixture.proxy.set_faults(Faults { base_fee: Some(10 * GWEI), ..Faults::default() });
    operator.wait_for_line(1, "is stuck, and is replaced").await;
    wait_until(async || (fixture.get_nonce(&key).await == 1).then_some(())).await;
    wait_until(async || list_files(&fixture.get_path("first")).is_empty().then_some(())).await;
    drop(operator);

    fixture.proxy.set_faults(Faults { stale_block: Some(due_block), ..Faults::default() });
    assert_eq!(run_once().exit_code, 1);
    assert_eq!(fixture.get_nonce(&key).await, 1);
}

async fn assert_refused_sends_leave_the_budget_whole(fixture: &Fixture, id: u64) {
    let key = fixture.create_funded_key(2).await;
    let fee = U256::from(fixture.markets.get_snapshot().await.unwrap().investigation_fee);
    let budget = amount::format_exact(fee + fee / U256::from(2), 18);
    fixture.proxy.set_faults(Faults { refuses_sends: true, ..Faults::default() });
    let operator = fixture.start_operator(&key, "state", &format!("--budget {budget} --market {id}"));
    assert_has_no_secret(&operator.wait_for_line(1, "request limit reached for key [redacted]").await, &key);

    fixture.proxy.set_faults(Faults::default());
    wait_until(async || operator.read_stdout().starts_with(&format!("market {id}: started")).then_some(())).await;
    assert_eq!(fixture.get_nonce(&key).await, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_trade_that_is_run_again_after_a_kill_is_paid_once() {
    let fixture = Fixture::start(1).await;
    let (key, id) = (fixture.create_funded_key(1).await, fixture.create_market(false).await);
    let build_buy = || fixture.build_command(&key, "state", &format!("market buy {id} {WINNER} --spend 0.1"));
    fixture.proxy.set_faults(Faults { is_mining_paused: true, ..Faults::default() });
    let mut buyer = Daemon::start(build_buy());
    fixture.wait_for_held_transaction().await;
    // The second run computes another deadline.
    fixture.skip_to(fixture.anvil.get_latest_header().await.unwrap().timestamp + 60).await;
    buyer.restart();
    buyer.wait_for_line(1, "waiting for the pending transaction").await;
    fixture.proxy.set_faults(Faults::default());
    buyer.wait_for_line(1, "an interrupted run made a trade of this kind").await;
    assert_eq!(fixture.get_nonce(&key).await, 1);

    CommandOutput::capture(&mut build_buy()).expect_success();
    assert_eq!(fixture.get_nonce(&key).await, 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn each_transfer_is_mined_exactly_once() {
    let fixture = Fixture::start(1).await;
    let key = fixture.create_funded_key(1).await;
    let signer = fixture.connect_through_proxy(&key).await;
    assert_lost_reply_is_not_resent(&fixture, &signer).await;
    assert_fee_stays_under_each_cap(&fixture, &signer).await;
    assert_only_an_abandoned_transaction_is_adopted(&fixture, &key).await;
    assert_replacement_is_reported(&fixture, &signer).await;
    assert_nonce_gap_is_filled(&fixture, &signer).await;
    assert_damaged_record_is_replaced(&fixture, &key).await;
    // Each scenario pays its own decimal digit.
    assert_eq!(fixture.anvil.get_balance(PAYEE).await.unwrap(), U256::from(110_312));
    assert_eq!(list_files(&fixture.get_path("records")), [] as [std::path::PathBuf; 0]);
}

async fn assert_lost_reply_is_not_resent(fixture: &Fixture, signer: &Signer) {
    let first_block = fixture.anvil.get_latest_header().await.unwrap().number;
    fixture.proxy.set_faults(Faults { loses_send_replies: true, ..Faults::default() });
    signer.send(build_transfer(1)).await.unwrap();

    // A stale node reports a nonce that is used, so the next one is tried.
    fixture.proxy.set_faults(Faults { stale_block: Some(first_block), ..Faults::default() });
    let transfer = Transaction { gas: Some(alloy_primitives::U64::from(30_000)), ..build_transfer(1) };
    let mut pending = signer.start_transaction(transfer, SendLimits::default()).await.unwrap();
    assert_eq!(pending.nonce(), 1);
    fixture.proxy.set_faults(Faults::default());
    signer.confirm_transaction(&mut pending).await.unwrap();
}

async fn assert_fee_stays_under_each_cap(fixture: &Fixture, signer: &Signer) {
    let capped = signer.clone().with_max_fee_per_gas(Some(5 * GWEI));
    fixture.proxy.set_faults(Faults { base_fee: Some(6 * GWEI), ..Faults::default() });
    assert!(matches!(capped.send(build_transfer(10)).await, Err(SignerError::BaseFeeAboveCap { .. })));
    let limits = SendLimits { max_cost: Some(U256::from(21_000 * GWEI)), nonce: None };
    assert!(matches!(signer.start_transaction(build_transfer(10), limits).await, Err(SignerError::OverBudget { .. })));

    fixture.proxy.set_faults(Faults { next_base_fee: Some(10 * GWEI), ..Faults::default() });
    let end_spike = async {
        let get_fee = || fixture.proxy.lock_state().mempool.get_highest_fee();
        assert_eq!(wait_until(async || get_fee().filter(|fee| *fee > 2 * GWEI)).await, 5 * GWEI);
        fixture.proxy.set_faults(Faults::default());
    };
    tokio::join!(capped.send(build_transfer(10)), end_spike).0.unwrap();
}

async fn assert_only_an_abandoned_transaction_is_adopted(fixture: &Fixture, key: &Key) {
    fixture.proxy.set_faults(Faults { is_mining_paused: true, ..Faults::default() });
    let start = async || {
        let signer = fixture.connect_through_proxy(key).await;
        signer.start_transaction(build_transfer(100), SendLimits::default()).await.unwrap()
    };
    let (first, second) = (start().await, start().await);
    let first_nonce = first.nonce();
    drop(first);
    let (adopted, third) = (start().await, start().await);
    assert_eq!([adopted.nonce(), second.nonce(), third.nonce()], [0, 1, 2].map(|offset| first_nonce + offset));

    // The node drops all three, and a later run broadcasts them again.
    drop((adopted, second, third));
    fixture.proxy.lock_state().mempool.take_minable(0);
    fixture.proxy.set_faults(Faults::default());
    fixture.connect_through_proxy(key).await.confirm_recorded_transactions().await.unwrap();
}

async fn assert_replacement_is_reported(fixture: &Fixture, signer: &Signer) {
    fixture.proxy.set_faults(Faults { is_mining_paused: true, ..Faults::default() });
    let mut pending = signer.start_transaction(build_transfer(1_000), SendLimits::default()).await.unwrap();
    let wallet = Signer::connect(fixture.anvil.clone(), signer.key().clone(), fixture.devnet.deployment.chain_id);
    wallet.await.unwrap().send(build_transfer(0)).await.unwrap();
    fixture.proxy.set_faults(Faults::default());
    assert!(matches!(signer.confirm_transaction(&mut pending).await, Err(SignerError::Replaced(_))));
}

async fn assert_nonce_gap_is_filled(fixture: &Fixture, signer: &Signer) {
    let snapshot_id: Value = fixture.anvil.send_request("evm_snapshot", json!([])).await.unwrap();
    signer.send(build_transfer(1_000)).await.unwrap();
    fixture.proxy.set_faults(Faults { is_mining_paused: true, ..Faults::default() });
    let mut pending = signer.start_transaction(build_transfer(10_000), SendLimits::default()).await.unwrap();
    fixture.anvil.send_request::<Value>("evm_revert", json!([snapshot_id])).await.unwrap();
    fixture.proxy.set_faults(Faults::default());
    assert!(signer.confirm_transaction(&mut pending).await.unwrap().is_success());
}

async fn assert_damaged_record_is_replaced(fixture: &Fixture, key: &Key) {
    fixture.proxy.set_faults(Faults { is_mining_paused: true, ..Faults::default() });
    let signer = fixture.connect_through_proxy(key).await;
    drop(signer.start_transaction(build_transfer(0), SendLimits::default()).await.unwrap());
    fixture.proxy.lock_state().mempool.take_minable(0);
    list_files(&fixture.get_path("records")).iter().for_each(|path| std::fs::write(path, r#"{"format":"tr"#).unwrap());
    fixture.proxy.set_faults(Faults::default());
    fixture.connect_through_proxy(key).await.send(build_transfer(100_000)).await.unwrap();
}
