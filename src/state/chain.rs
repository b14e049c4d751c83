//! The open deployment, its RPC client and its clock.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use construe_client::contracts::markets::MarketClient;
use construe_client::rpc::{BlockSummary, Rpc};
use construe_client::transport;
use construe_protocol::deployment::Deployment;
use construe_protocol::judging::rules::Rules;
use construe_protocol::market::{LensDecoder, get_trade_deadline};
use leptos::prelude::*;

use crate::platform::browser::{sleep_until_visible, spawn};
use crate::platform::remote::{self, Remote};

const HEAD_POLL_SECONDS: u32 = 12;

/// The code that depends on a deployment's protocol.
pub(crate) type ProtocolCode = (&'static Rules, &'static LensDecoder);

static CHAIN: OnceLock<Chain> = OnceLock::new();

pub struct Chain {
    pub deployment: Deployment,
    pub rpc: Rpc,
    pub markets: MarketClient,
    pub head: Remote<BlockSummary>,
    rules: &'static Rules,
    now: RwSignal<u64>,
    /// Chain time minus device time, in seconds. The device clock only measures the time since the last block.
    clock_offset: AtomicI64,
}

/// The open deployment. Panics if there is none, so only pages that require a deployment may call it.
pub fn get_chain() -> &'static Chain {
    try_get_chain().expect("no deployment is open, and this page requires one")
}

pub fn try_get_chain() -> Option<&'static Chain> {
    CHAIN.get()
}

impl Chain {
    /// Chain time in seconds. It is reactive, and changes every second.
    pub fn now(&self) -> u64 {
        self.now.get()
    }

    pub fn now_untracked(&self) -> u64 {
        self.now.get_untracked()
    }

    /// Advances the clock to a block's `timestamp`, if the clock is behind it.
    pub fn observe_block_time(&self, timestamp: u64) {
        if timestamp > self.now_untracked() {
            self.set_clock(timestamp);
        }
    }

    fn set_clock(&self, timestamp: u64) {
        self.clock_offset.store(timestamp.cast_signed().saturating_sub_unsigned(get_device_time()), Relaxed);
        self.update_clock();
    }

    fn update_clock(&self) {
        self.now.set(get_device_time().saturating_add_signed(self.clock_offset.load(Relaxed)));
    }

    /// The deadline for a trade signed now.
    pub fn get_trade_deadline(&self) -> u64 {
        get_trade_deadline(self.now_untracked(), get_device_time())
    }

    /// The rules of the deployment's protocol.
    pub fn get_rules(&self) -> &'static Rules {
        self.rules
    }

    /// A storage key that no other deployment shares.
    pub fn get_storage_key(&self, name: &str) -> String {
        format!("{name}.{}.{}", self.deployment.chain_id, self.deployment.contracts.market)
    }
}

pub(crate) fn initialize_chain(deployment: Deployment, (rules, lens_decoder): ProtocolCode) {
    let rpc = Rpc::with_transport(Arc::new(remote::CountingTransport::default()), deployment.rpcs.clone());
    let markets = MarketClient::with_decoder(rpc.clone(), deployment.contracts.lens, deployment.protocol, lens_decoder);
    let now = RwSignal::new(get_device_time());
    let head = Remote::polled(HEAD_POLL_SECONDS, || async { get_chain().rpc.get_latest_header().await });
    let chain =
        CHAIN.get_or_init(|| Chain { deployment, rpc, markets, head, rules, now, clock_offset: AtomicI64::new(0) });

    Effect::new(move || head.get().into_iter().for_each(|head| chain.set_clock(head.timestamp)));
    spawn(async move {
        loop {
            sleep_until_visible(Duration::from_secs(1)).await;
            chain.update_clock();
        }
    });
    spawn(remote::run_poll_loop());
}

fn get_device_time() -> u64 {
    transport::now().as_secs()
}
