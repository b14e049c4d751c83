//! Signal handling, so that a long-running command can clean up before it exits.

use std::io;

use tokio::signal::unix::{SignalKind, signal};

#[derive(Debug, thiserror::Error)]
#[error("cannot listen for signals: {0}")]
pub struct SignalError(#[from] io::Error);

/// Installs the signal handlers immediately. The future completes at the first SIGINT, SIGTERM or SIGHUP.
pub fn listen_for_signals() -> Result<impl Future<Output = ()>, SignalError> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}
