//! The progress of one list of calls on one host. A retry sends only the calls that still lack a reply.

use std::time::Duration;

use super::host::Host;
use super::{Call, Reply, RpcError, has_error};
use crate::transport::sleep;

/// The pause after a rate limit without `Retry-After`. It doubles while no call is answered.
const FIRST_PAUSE_MS: u64 = 1_000;
/// How many times in a row a rate limit is waited for. Without `Retry-After`, the pauses add up to 15 seconds.
const MAX_PAUSE_COUNT: u32 = 4;
/// The delay before each retry of the calls for whose block the host is not ready.
const LAG_DELAYS_MS: [u64; 2] = [250, 1_000];

pub(super) struct Exchange<'a> {
    host: &'a Host,
    calls: &'a [Call],
    replies: Vec<Option<Reply>>,
    waits_for_rate_limit: bool,
    pause_count: u32,
    lag_retry_count: usize,
    lag_delay_ms: u64,
}

impl<'a> Exchange<'a> {
    pub fn new(host: &'a Host, calls: &'a [Call], waits_for_rate_limit: bool) -> Self {
        let replies = vec![None; calls.len()];
        Self { host, calls, replies, waits_for_rate_limit, pause_count: 0, lag_retry_count: 0, lag_delay_ms: 0 }
    }

    /// How long [`Self::advance`] would wait before it sends anything.
    pub fn get_delay_ms(&self) -> u64 {
        self.host.pacer.get_remaining_pause_ms().max(self.lag_delay_ms)
    }

    /// Sends one round of requests. Returns the outcome once it is final for this host.
    pub async fn advance(&mut self) -> Option<Result<Vec<Reply>, RpcError>> {
        if self.lag_delay_ms > 0 {
            sleep(Duration::from_millis(std::mem::take(&mut self.lag_delay_ms))).await;
        }
        let missing_count = self.count_missing_replies();
        if missing_count > 0 {
            let result = self.host.send_round(self.calls, &mut self.replies, FIRST_PAUSE_MS << self.pause_count).await;
            let has_progress = self.count_missing_replies() < missing_count;
            match result {
                Err(error) if !error.is_rate_limit() => return Some(Err(error)),
                _ if has_progress => self.pause_count = 0,
                Err(_) if self.waits_for_rate_limit && self.pause_count < MAX_PAUSE_COUNT => self.pause_count += 1,
                Err(error) => return Some(Err(error)),
                // The batch size has shrunk.
                Ok(()) => {}
            }
        }
        if self.count_missing_replies() == 0
            && let Some(delay_ms) = LAG_DELAYS_MS.get(self.lag_retry_count)
        {
            self.lag_retry_count += 1;
            for reply in &mut self.replies {
                if reply.take_if(|reply| has_error(reply, RpcError::is_transient)).is_some() {
                    self.lag_delay_ms = *delay_ms;
                }
            }
        }
        (self.count_missing_replies() == 0).then(|| Ok(self.replies.drain(..).flatten().collect()))
    }

    fn count_missing_replies(&self) -> usize {
        self.replies.iter().filter(|reply| reply.is_none()).count()
    }
}
