//! Runs anvil and Kubo as child processes that listen on loopback only.

mod anvil;
mod kubo;

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

pub use anvil::Anvil;
pub use kubo::Kubo;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

const START_TIMEOUT: Duration = Duration::from_secs(60);

/// A failure to start or run anvil or Kubo.
#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    /// The named program is not on `PATH`.
    #[error("`{0}` is not on PATH. The devnet needs Foundry's `anvil` and Kubo's `ipfs`; `make dev` installs both")]
    NotFound(&'static str),
    /// The program could not be spawned.
    #[error("cannot run `{program}`: {source}")]
    Io {
        /// The program's name.
        program: &'static str,
        /// The cause.
        source: io::Error,
    },
    /// The program exited, or did not print its listen address.
    #[error("`{program}` stopped: {log}")]
    Stopped {
        /// The program's name.
        program: &'static str,
        /// Its exit status and standard error, or the line that was missing.
        log: String,
    },
    /// The named program did not become ready before the timeout.
    #[error("`{0}` was not ready within {secs} s", secs = START_TIMEOUT.as_secs())]
    StartTimeout(&'static str),
    /// A log or configuration file could not be read or written.
    #[error("cannot access {path}: {source}")]
    File {
        /// The file's path.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
}

impl ToolError {
    fn map_spawn_error(program: &'static str) -> impl Fn(io::Error) -> Self {
        move |source| match source.kind() {
            io::ErrorKind::NotFound => Self::NotFound(program),
            _ => Self::Io { program, source },
        }
    }

    fn map_file_error(path: &Path) -> impl Fn(io::Error) -> Self {
        move |source| Self::File { path: path.to_owned(), source }
    }
}

/// A server process that is killed on drop. Its state is disposable, so it needs no graceful shutdown.
pub struct ServerProcess {
    program: &'static str,
    child: Child,
    log_path: PathBuf,
}

impl ServerProcess {
    /// Starts a server, and returns its output up to and including the first line that starts with `ready_prefix`.
    async fn start(
        program: &'static str,
        command: &mut Command,
        directory: &Path,
        ready_prefix: &str,
    ) -> Result<(Self, String), ToolError> {
        let log = directory.join(program).with_extension("log");
        let log_file = std::fs::File::create(&log).map_err(ToolError::map_file_error(&log))?;
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(log_file).kill_on_drop(true);
        let mut child = command.spawn().map_err(ToolError::map_spawn_error(program))?;
        let mut output = BufReader::new(child.stdout.take().expect("standard output was piped"));
        let mut daemon = Self { program, child, log_path: log };

        let mut banner = String::new();
        let read_banner = async {
            while !banner.lines().last().is_some_and(|line| line.starts_with(ready_prefix)) {
                if output.read_line(&mut banner).await.unwrap_or(0) == 0 {
                    return Err(daemon.wait_for_exit().await);
                }
            }
            Ok(())
        };
        tokio::time::timeout(START_TIMEOUT, read_banner).await.map_err(|_| ToolError::StartTimeout(program))??;
        // A full pipe would stall the server.
        tokio::spawn(async move { tokio::io::copy(&mut output, &mut tokio::io::sink()).await });
        Ok((daemon, banner))
    }

    /// Waits for the server to exit, and returns an error with its exit status and standard error.
    pub async fn wait_for_exit(&mut self) -> ToolError {
        let status = self.child.wait().await.map_or_else(|error| error.to_string(), |status| status.to_string());
        let stderr = std::fs::read_to_string(&self.log_path).unwrap_or_default();
        ToolError::Stopped { program: self.program, log: format!("{status}\n{stderr}").trim().to_owned() }
    }

    pub async fn kill(&mut self) {
        // Fails only if the process has already exited.
        let _ = self.child.kill().await;
    }
}

/// Returns `http://127.0.0.1:PORT` for the port on the line of `banner` that starts with `label`.
fn parse_listen_url(program: &'static str, banner: &str, label: &str) -> Result<String, ToolError> {
    let port = banner.lines().find(|line| line.starts_with(label)).and_then(|line| line.rsplit([':', '/']).next());
    let port = port.ok_or_else(|| ToolError::Stopped {
        program,
        log: format!("its output has no line that starts with \"{label}\""),
    })?;
    Ok(format!("http://127.0.0.1:{port}"))
}
