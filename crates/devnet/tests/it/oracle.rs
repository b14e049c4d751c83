//! `RitualOracle` against the emulator, under every configuration that Ritual's sources allow.

use alloy_primitives::{Bytes, U256};
use alloy_sol_types::{SolCall, SolValue};
use construe_client::contracts::markets::MarketClient;
use construe_client::native::signer::Signer;
use construe_client::rpc::{Rpc, Transaction};
use construe_devnet::load_test::open_due_markets;
use construe_devnet::ritual::services::Capability;
use construe_devnet::ritual::system::{RitualWallet, WALLET};
use construe_devnet::ritual::wire::StorageRef;
use construe_devnet::ritual::{CHAIN_ID, ChainConfig, InjectedFault, JobIdScheme, SUBSTITUTE_MODEL};
use construe_devnet::{Devnet, DevnetOptions, accounts};
use construe_protocol::abi::{Resolver, RitualOracle};
use serde_json::{Value, json};

use crate::probe::{COIN, GWEI, Probe, set_base_fee};

/// Values of `JobState` and `Failure`.
const WAITING: u8 = 1;
const RUNNING: u8 = 2;
const ERRORED: u8 = 2;
/// Seconds by which a test delays research, which is less than the job's timeout.
const RESEARCH_DELAY: u64 = 1_800;

struct OracleFixture<'a> {
    devnet: &'a Devnet,
    rpc: Rpc,
}

async fn start_devnet() -> Devnet {
    Devnet::start(DevnetOptions::default()).await.unwrap()
}

impl<'a> OracleFixture<'a> {
    fn new(devnet: &'a Devnet) -> Self {
        Self { devnet, rpc: Rpc::new([&devnet.rpc]) }
    }

    async fn configure(&self, config: ChainConfig) {
        self.devnet.emulator.lock_builder().await.configure(config).await.unwrap();
    }

    /// Creates a market, pays for its research and runs until the emulator is idle. Returns the market's id.
    async fn start_market(&self, research_fault: Option<InjectedFault>) -> u64 {
        if let Some(fault) = research_fault {
            self.devnet.emulator.lock_builder().await.inject_fault(Capability::Agent, fault);
        }
        let market_id = *open_due_markets(&self.devnet.deployment, 1).await.unwrap().start();
        self.devnet.emulator.run_until_idle().await.unwrap();
        market_id
    }

    async fn deliver_delayed_research(&self) {
        self.devnet
            .emulator
            .skip_to(self.rpc.get_latest_header().await.unwrap().timestamp + RESEARCH_DELAY)
            .await
            .unwrap();
    }

    async fn has_verdict(&self, market_id: u64) -> bool {
        let call = Resolver::resolutionCall { marketId: U256::from(market_id) };
        self.rpc.call(self.devnet.deployment.contracts.resolver, &call).await.unwrap().verdictAt != 0
    }

    async fn get_job(&self, job_id: u64) -> RitualOracle::Job {
        self.rpc.call(self.devnet.deployment.contracts.oracle, &RitualOracle::jobCall { jobId: job_id }).await.unwrap()
    }

    async fn get_last_job_id(&self) -> u64 {
        self.rpc.call(self.devnet.deployment.contracts.oracle, &RitualOracle::jobCountCall {}).await.unwrap()
    }

    async fn get_float(&self) -> u128 {
        let call = RitualWallet::availableBalanceCall::new((self.devnet.deployment.contracts.oracle,));
        self.rpc.call(WALLET, &call).await.unwrap().to()
    }

    /// The fees of a start and of a retry, as the app and the CLI read them.
    async fn get_displayed_fees(&self) -> (u128, u128) {
        let snapshot =
            MarketClient::new(self.rpc.clone(), self.devnet.deployment.contracts.lens, self.devnet.deployment.protocol)
                .get_snapshot()
                .await
                .unwrap();
        let fees = self.rpc.call(self.devnet.deployment.contracts.oracle, &RitualOracle::feesCall {}).await.unwrap();
        (snapshot.investigation_fee, fees.inference.to())
    }

    async fn connect_signer(&self) -> Signer {
        Signer::connect(self.rpc.clone(), accounts::get_deployer_key(), CHAIN_ID).await.unwrap()
    }
}

#[tokio::test]
async fn a_market_gets_a_verdict_under_both_job_id_schemes_with_and_without_the_executor_index() {
    let devnet = start_devnet().await;
    let fixture = OracleFixture::new(&devnet);
    for job_id_scheme in [JobIdScheme::Derived, JobIdScheme::TransactionHash] {
        for index_finalized in [true, false] {
            let config = ChainConfig { job_id_scheme, index_finalized, ..ChainConfig::default() };
            fixture.configure(config).await;
            assert!(fixture.has_verdict(fixture.start_market(None).await).await, "{config:?}");
        }
    }
}

#[tokio::test]
async fn another_accounts_job_cannot_deliver_a_result_to_the_oracle() {
    let probe = Probe::start().await;
    let fixture = OracleFixture::new(&probe.devnet);
    fixture.start_market(Some(InjectedFault::Late(RESEARCH_DELAY))).await;

    let mut request = probe.create_agent_request("a forged dossier").await;
    request.envelope.target = probe.devnet.deployment.contracts.oracle;
    let balance = probe.get_balances().await.0;
    probe.user.wait(probe.submit(&[request.to_call()]).await.unwrap()).await.unwrap();
    probe.advance_time(0).await;
    let (available, reserved) = probe.get_balances().await;
    assert!(reserved == 0 && balance - available > COIN / 10, "the callback was made and paid for");
    assert_eq!(fixture.get_job(1).await.state, RUNNING);
}

#[tokio::test]
async fn an_agent_result_with_success_and_an_error_or_no_text_fails_its_job() {
    let devnet = start_devnet().await;
    let fixture = OracleFixture::new(&devnet);
    for (error, text) in [("context overflow", r#"{"entries":[]}"#), ("", "")] {
        let job_id = fixture.get_last_job_id().await + 1;
        let empty_ref = StorageRef::default;
        let result = (true, error, text, empty_ref(), empty_ref(), Vec::<StorageRef>::new()).abi_encode_params();
        fixture.start_market(Some(InjectedFault::Bytes(Bytes::from(result)))).await;
        assert_eq!(fixture.get_job(job_id).await.failure, ERRORED, "{error:?}, {text:?}");
    }
}

#[tokio::test]
async fn fees_follow_rent_and_token_rates_and_cover_the_cost() {
    let devnet = start_devnet().await;
    let (fixture, default) = (OracleFixture::new(&devnet), ChainConfig::default());
    for (config, expected_cents) in [
        (default, (82, 7)),
        (ChainConfig { rent_per_block: 10_u64.pow(16), ..default }, (4_088, 508)),
        (ChainConfig { llm_input_rate: 10_u64.pow(14), llm_output_rate: 10_u64.pow(14), ..default }, (1_174, 189)),
    ] {
        fixture.configure(config).await;
        let cent = COIN / 100;
        assert_eq!(fixture.get_displayed_fees().await, (expected_cents.0 * cent, expected_cents.1 * cent));

        let float = fixture.get_float().await;
        assert!(fixture.has_verdict(fixture.start_market(None).await).await, "{config:?}");
        let unused_tries = 3 * expected_cents.1 * cent;
        assert!(fixture.get_float().await >= float + unused_tries, "{config:?}");
    }
}

#[tokio::test]
async fn jobs_wait_for_a_listed_model_and_then_run_on_the_substitute_at_its_prices() {
    let devnet = start_devnet().await;
    let (fixture, oracle) = (OracleFixture::new(&devnet), devnet.deployment.contracts.oracle);
    let is_available = async || fixture.rpc.call(oracle, &RitualOracle::isAvailableCall {}).await.unwrap();
    let market_id = fixture.start_market(Some(InjectedFault::Late(RESEARCH_DELAY))).await;
    let delisted = ChainConfig { model_listed: false, ..ChainConfig::default() };
    fixture.configure(delisted).await;
    fixture.deliver_delayed_research().await;
    let last_job_id = fixture.get_last_job_id().await;
    assert_eq!((is_available().await, fixture.get_job(last_job_id).await.state), (false, WAITING));

    fixture.configure(ChainConfig { substitute_listed: true, ..delisted }).await;
    let fees = fixture.rpc.call(oracle, &RitualOracle::feesCall {}).await.unwrap();
    assert_eq!((is_available().await, fees.inference), (true, U256::from(COIN / 10)));
    fixture.connect_signer().await.call(oracle, &RitualOracle::scheduleWaitingJobsCall {}).await.unwrap();
    devnet.emulator.run_until_idle().await.unwrap();
    assert!(fixture.has_verdict(market_id).await);
    let model = fixture.rpc.call(oracle, &RitualOracle::modelOfCall { jobId: last_job_id }).await.unwrap();
    assert_eq!(model, SUBSTITUTE_MODEL);
}

#[tokio::test]
async fn the_float_pays_for_a_price_rise_after_the_fee_was_paid() {
    let devnet = start_devnet().await;
    let fixture = OracleFixture::new(&devnet);
    let market_id = fixture.start_market(Some(InjectedFault::Late(RESEARCH_DELAY))).await;
    let config =
        ChainConfig { rent_per_block: 10_u64.pow(16), llm_output_rate: 10_u64.pow(14), ..ChainConfig::default() };
    fixture.configure(config).await;
    fixture.deliver_delayed_research().await;

    assert!(fixture.has_verdict(market_id).await);
    let earmarked = fixture.rpc.call(devnet.deployment.contracts.oracle, &RitualOracle::reservedBalanceCall {}).await;
    assert_eq!(earmarked.unwrap(), U256::ZERO);
}

#[tokio::test]
async fn a_paid_job_that_the_float_cannot_cover_after_a_price_rise_waits_for_a_top_up() {
    let devnet = start_devnet().await;
    let fixture = OracleFixture::new(&devnet);
    let market_id = fixture.start_market(Some(InjectedFault::Late(RESEARCH_DELAY))).await;
    // The escrow becomes 2,097 RITUAL, and the float is 2,000.
    fixture.configure(ChainConfig { llm_output_rate: 2 * 10_u64.pow(15), ..ChainConfig::default() }).await;
    fixture.deliver_delayed_research().await;
    assert_eq!(fixture.get_job(fixture.get_last_job_id().await).await.state, WAITING);

    let top_up = Transaction::call(devnet.deployment.contracts.oracle, &RitualOracle::topUpCall {});
    fixture.connect_signer().await.send(top_up.with_value(U256::from(5_000 * COIN))).await.unwrap();
    devnet.emulator.run_until_idle().await.unwrap();
    assert!(fixture.has_verdict(market_id).await);
}

#[tokio::test]
async fn the_displayed_fee_is_accepted_and_jobs_run_at_a_high_base_fee() {
    let devnet = start_devnet().await;
    let fixture = OracleFixture::new(&devnet);
    let initial_fees = fixture.get_displayed_fees().await;
    set_base_fee(&devnet, 500 * GWEI).await;
    for _ in 0..2 {
        assert!(fixture.has_verdict(fixture.start_market(None).await).await);
        assert!(fixture.get_displayed_fees().await > initial_fees);
        set_base_fee(&devnet, 500 * GWEI).await;
    }

    set_base_fee(&devnet, 7).await;
    let update = RitualOracle::updateGasPriceCall {};
    let receipt = fixture.connect_signer().await.call(devnet.deployment.contracts.oracle, &update).await.unwrap();
    assert_eq!(fixture.get_displayed_fees().await, initial_fees);

    let sent: Value =
        fixture.rpc.send_request("eth_getTransactionByHash", json!([receipt.transaction_hash])).await.unwrap();
    assert_eq!(sent["maxFeePerGas"], json!(U256::from(20 * GWEI)), "Ritual's minimum");
}
