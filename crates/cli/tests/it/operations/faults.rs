//! Runs three executors, two operators and a watcher through a seeded sequence of faults.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use alloy_primitives::U256;
use construe_client::native::signer::Key;
use construe_devnet::accounts::list_executor_keys;
use construe_protocol::market::{Market, MarketStage, StepKind};
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use super::daemon::{Daemon, parse_json_lines};
use super::fixture::{Fixture, GWEI, WINNER, assert_has_no_secret, list_files};
use super::proxy::Faults;
use crate::run::wait_until;

const EXECUTOR_COUNT: usize = 3;
const TICK: Duration = Duration::from_millis(250);
const TICKS_PER_FAULT: u64 = 4;
/// After this many ticks without an effect, and each time that the wait has doubled, a fault is injected again on its
/// own. An earlier fault may be hiding it, and an offer that was priced during a fee spike passes the next one.
const MAX_OVERLAP_TICKS: u64 = 16;
/// Longer than the longest delay before a job is run again.
const RECOVERY_TIMEOUT: Duration = Duration::from_secs(600);
const MODEL_ERRORS: [(u16, &str); 3] =
    [(403, "Key limit exceeded"), (400, "Your credit balance is too low"), (503, "Overloaded")];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    Kill,
    Reorg,
    FeeSpike,
    RateLimit,
    RefusedSends,
    LostReplies,
    PausedMining,
    StaleNode,
    ModelOutage,
    DiskError,
}

const ALL_FAULTS: [Fault; 10] = {
    use Fault::*;
    [Kill, Reorg, FeeSpike, RateLimit, RefusedSends, LostReplies, PausedMining, StaleNode, ModelOutage, DiskError]
};

struct Simulation {
    fixture: Fixture,
    random: StdRng,
    /// The executors' keys, then the key that both operators share.
    keys: Vec<Key>,
    /// The executors, the operators and the watcher. Each has the state directory `state-INDEX`.
    daemons: Vec<Daemon>,
    /// Directories that are moved aside, with a file in their place.
    broken_directories: Vec<PathBuf>,
    /// The last block in which the test itself changed the chain. No reorganization removes it.
    checkpoint_block: u64,
    markets_per_batch: u64,
}

impl Simulation {
    async fn start(seed: u64, markets_per_batch: u64) -> Self {
        let (fixture, mut keys) = (Fixture::start(EXECUTOR_COUNT).await, list_executor_keys(EXECUTOR_COUNT));
        keys.push(fixture.create_funded_key(1).await);
        fs::create_dir_all(fixture.get_path("watch")).unwrap();
        let operate = "operate --budget 1000 --interval 1 --json";
        let commands =
            ["resolve", "resolve", "resolve", operate, operate, "watch --interval 1 --json --progress watch/progress"];
        let start_daemon = |(index, arguments): (usize, &str)| {
            let mut command =
                fixture.build_command(&keys[index.min(EXECUTOR_COUNT)], &format!("state-{index}"), arguments);
            command.env("CONSTRUE_LOG_FORMAT", "json");
            Daemon::start(command)
        };
        let (daemons, random) =
            (commands.into_iter().enumerate().map(start_daemon).collect(), StdRng::seed_from_u64(seed));
        Self { fixture, random, keys, daemons, broken_directories: Vec::new(), checkpoint_block: 0, markets_per_batch }
    }

    async fn get_head(&self) -> u64 {
        self.fixture.anvil.get_latest_header().await.unwrap().number
    }

    async fn inject_fault(&mut self, fault: Fault) {
        let (head, index) = (self.get_head().await, self.random.random_range(0..self.daemons.len()));
        let (depth, model_error) = (self.random.random_range(1..=3), MODEL_ERRORS.choose(&mut self.random).copied());
        let depth = head.saturating_sub(self.checkpoint_block).min(depth);
        match fault {
            Fault::Kill => self.daemons[index].restart(),
            Fault::Reorg if depth > 0 => self.reorganize(depth).await,
            Fault::DiskError if self.broken_directories.is_empty() => self.break_directories(),
            _ => {}
        }
        let faults = &mut self.fixture.proxy.lock_state().faults;
        match fault {
            Fault::FeeSpike => faults.next_base_fee = Some(10 * GWEI),
            Fault::RateLimit => (faults.max_calls_per_second, faults.max_batch_size) = (Some(10), Some(10)),
            Fault::RefusedSends => faults.refuses_sends = true,
            Fault::LostReplies => faults.loses_send_replies = true,
            Fault::PausedMining => faults.is_mining_paused = true,
            Fault::StaleNode => faults.stale_block = Some(head - depth),
            Fault::ModelOutage => faults.model_error = model_error,
            Fault::Kill | Fault::Reorg | Fault::DiskError => {}
        }
    }

    /// Replaces the latest `depth` blocks with empty ones, while anvil is mining no transaction.
    async fn reorganize(&self, depth: u64) {
        let set_paused =
            |is_paused| std::mem::replace(&mut self.fixture.proxy.lock_state().faults.is_mining_paused, is_paused);
        let (was_paused, anvil) = (set_paused(true), &self.fixture.anvil);
        wait_until(async || {
            let status: Value = anvil.send_request("txpool_status", json!([])).await.unwrap();
            (status["pending"] == "0x0").then_some(())
        })
        .await;
        anvil.send_request::<Value>("anvil_reorg", json!([depth, []])).await.unwrap();
        set_paused(was_paused);
    }

    /// Breaks every directory to which a daemon writes while it runs.
    fn break_directories(&mut self) {
        let list_children = |path: PathBuf| fs::read_dir(path).into_iter().flatten().map(|entry| entry.unwrap().path());
        let stores =
            (0..self.daemons.len()).flat_map(|index| list_children(self.fixture.get_path(&format!("state-{index}"))));
        let directories = stores.map(|path| if path.ends_with("transactions") { path } else { path.join("jobs") });
        for directory in directories.chain([self.fixture.get_path("watch")]) {
            if fs::rename(&directory, directory.with_extension("broken")).is_ok() {
                // A daemon may create the directory again before the file is written.
                let _ = fs::write(&directory, "");
                self.broken_directories.push(directory);
            }
        }
    }

    fn clear_faults(&mut self) {
        self.fixture.proxy.set_faults(Faults::default());
        for directory in self.broken_directories.drain(..) {
            let _ = fs::remove_file(&directory);
            if fs::rename(directory.with_extension("broken"), &directory).is_err() {
                fs::remove_dir_all(directory.with_extension("broken")).unwrap();
            }
        }
    }

    /// Restarts what has exited, as a service manager would, and skips the time in which nothing can happen. Returns
    /// the markets if all are final.
    async fn advance(&mut self) -> Option<Vec<Market>> {
        tokio::time::sleep(TICK).await;
        self.daemons.iter_mut().for_each(|daemon| _ = daemon.has_exited().then(|| daemon.restart()));
        let list = self.fixture.markets.list_all_markets().await.unwrap();
        let (now, unfinished) =
            (list.snapshot.timestamp, || list.markets.iter().filter(|market| !market.pool.is_final));
        let is_idle = |market: &Market| {
            market.get_next_step(now).is_none()
                && !matches!(market.get_stage(now), MarketStage::Researching | MarketStage::Judging)
        };
        let Some(deadline) = unfinished().map(|market| market.get_next_deadline(now).unwrap_or(now)).min() else {
            return Some(list.markets);
        };
        if unfinished().all(is_idle) {
            // The margin passes the deadlines of the whole batch.
            self.fixture.skip_to(deadline + 600).await;
            self.checkpoint_block = self.get_head().await;
        }
        None
    }

    async fn create_markets(&mut self) {
        for index in 0..self.markets_per_batch {
            self.fixture.create_market(index % 2 == 1).await;
        }
        self.checkpoint_block = self.get_head().await;
    }

    async fn run_ticks(&mut self, tick_count: u64) {
        for _ in 0..tick_count {
            if self.advance().await.is_some() {
                self.create_markets().await;
            }
        }
    }

    fn count_log_events(&self) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::new();
        for line in self.daemons.iter().flat_map(|daemon| parse_json_lines(&daemon.read_log())) {
            *counts.entry(line["event"].as_str().unwrap_or("other").to_owned()).or_default() += 1;
        }
        counts
    }

    /// Returns a count that grows when `fault` affects a daemon, or `None` for a fault that acts at once.
    fn count_effects(&self, fault: Fault) -> Option<usize> {
        let counts = self.fixture.proxy.get_counts();
        let count_lines = |event| self.daemons.iter().map(|daemon| daemon.read_log().matches(event).count()).sum();
        Some(match fault {
            Fault::Kill | Fault::Reorg => return None,
            Fault::FeeSpike => count_lines("fee_raise"),
            Fault::DiskError => count_lines("disk_error"),
            Fault::RateLimit => counts.rate_limit_refusals,
            Fault::RefusedSends => counts.refused_sends,
            Fault::LostReplies => counts.lost_replies,
            Fault::StaleNode => counts.stale_reads,
            Fault::ModelOutage => counts.refused_completions,
            Fault::PausedMining => self.fixture.proxy.lock_state().mempool.count_transactions(),
        })
    }

    /// Keeps `fault` in place until it has affected a daemon, so that no fault passes while all are idle.
    async fn run_fault(&mut self, fault: Fault) {
        while fault == Fault::Reorg && self.get_head().await == self.checkpoint_block {
            self.clear_faults();
            self.run_ticks(1).await;
        }
        let (started, mut initial_count) = (Instant::now(), self.count_effects(fault));
        self.inject_fault(fault).await;
        for tick in 1_u64.. {
            self.run_ticks(1).await;
            if tick >= TICKS_PER_FAULT && (initial_count.is_none() || self.count_effects(fault) > initial_count) {
                return;
            }
            assert!(started.elapsed() < RECOVERY_TIMEOUT, "{fault:?} has affected no daemon");
            if tick >= MAX_OVERLAP_TICKS && tick.is_power_of_two() {
                self.clear_faults();
                self.run_ticks(TICKS_PER_FAULT).await;
                initial_count = self.count_effects(fault);
                self.inject_fault(fault).await;
            }
        }
    }

    /// Injects each kind of fault once in every cycle, in random order, for at least one cycle. Faults overlap until
    /// they are cleared. Returns the number of cycles.
    async fn run_faults(&mut self, duration: Duration) -> usize {
        let (started, mut cycle_count) = (Instant::now(), 0);
        loop {
            cycle_count += 1;
            let mut faults = ALL_FAULTS;
            faults.shuffle(&mut self.random);
            for fault in faults {
                self.run_fault(fault).await;
                if self.random.random_bool(0.6) {
                    self.clear_faults();
                }
            }
            self.clear_faults();
            if started.elapsed() >= duration {
                return cycle_count;
            }
            // A quiet period, in which the clients' back-off ends.
            self.run_ticks(60).await;
        }
    }

    async fn wait_for_recovery(&mut self) -> Vec<Market> {
        let started = Instant::now();
        loop {
            let reports = parse_json_lines(&self.daemons.last().unwrap().read_stdout());
            assert!(reports.iter().all(|report| report["grade"] != "failed"), "a market has failed its audit");
            let has_report = |market: &Market| {
                let latest = reports.iter().rfind(|report| report["marketId"] == market.id);
                latest.is_some_and(|report| report["grade"] == "verified")
            };
            match self.advance().await {
                Some(markets) if markets.iter().all(has_report) => return markets,
                _ => assert!(started.elapsed() < RECOVERY_TIMEOUT, "the markets are not all final and reported"),
            }
        }
    }

    fn assert_outputs_are_clean(&self) {
        let state_files =
            (0..self.daemons.len()).flat_map(|index| list_files(&self.fixture.get_path(&format!("state-{index}"))));
        let mut outputs: Vec<_> = state_files.filter_map(|path| fs::read_to_string(path).ok()).collect();
        for daemon in &self.daemons {
            // A panic's message would not be JSON.
            parse_json_lines(&daemon.read_log());
            outputs.extend([daemon.read_log(), daemon.read_stdout()]);
        }
        for (output, key) in outputs.iter().flat_map(|output| self.keys.iter().map(move |key| (output, key))) {
            assert_has_no_secret(output, key);
        }
    }
}

async fn run_simulation(seed: u64, duration: Duration, markets_per_batch: u64) {
    let mut simulation = Simulation::start(seed, markets_per_batch).await;
    simulation.create_markets().await;
    let cycle_count = simulation.run_faults(duration).await;
    let markets = simulation.wait_for_recovery().await;
    simulation.daemons.iter_mut().for_each(Daemon::kill);

    let fixture = &simulation.fixture;
    let snapshot = fixture.markets.get_snapshot().await.unwrap();
    for market in &markets {
        let winner = market.terms.outcomes.iter().position(|outcome| outcome == WINNER).unwrap();
        assert_eq!(market.get_result(snapshot.timestamp), Some(winner as u8), "market {}", market.id);
        for (kind, expected_count) in
            [(StepKind::RoundStarted, 1), (StepKind::InvestigationStarted, 2), (StepKind::JudgmentRequested, 3)]
        {
            assert_eq!(fixture.count_steps(market.id, kind).await, expected_count, "{kind:?} of market {}", market.id);
        }
    }
    // Nobody withdraws, so these two contracts hold every fee.
    let (contracts, get_balance) =
        (fixture.devnet.deployment.contracts, async |account| fixture.anvil.get_balance(account).await.unwrap());
    let paid_fees = get_balance(contracts.oracle).await + get_balance(contracts.resolver).await;
    assert!(paid_fees <= U256::from(snapshot.investigation_fee) * U256::from(markets.len()), "{paid_fees}");
    simulation.assert_outputs_are_clean();

    let (market_count, event_counts) = (markets.len(), simulation.count_log_events());
    println!("seed {seed}: {market_count} markets; each fault {cycle_count} times; log events {event_counts:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn every_market_resolves_through_faults() {
    run_simulation(1, Duration::ZERO, 2).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "takes an hour; `make soak` runs it"]
async fn soak_every_market_resolves_through_faults() {
    let read_number = |name, default| std::env::var(name).map_or(default, |text| text.trim().parse().expect(name));
    let duration = Duration::from_secs(read_number("CONSTRUE_FAULT_SECONDS", 3_600));
    run_simulation(read_number("CONSTRUE_FAULT_SEED", 2), duration, 6).await;
}
