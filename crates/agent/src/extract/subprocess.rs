//! Runs each extraction in a subprocess, where a parser's panic, stack overflow, loop or allocation fails one page.
//!
//! The worker reads one line of JSON headers and then the body from standard input, and writes its result as JSON.

use std::io::{self, BufRead, Read, Write};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::thread::available_parallelism;
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use tokio::sync::Semaphore;

use super::{ContentHeaders, Document, ExtractError, extract_document};

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_WORKERS: usize = 8;

/// Converts response bodies to text. Clones share one limit on concurrent subprocesses.
#[derive(Clone)]
pub struct Extractor(Option<Arc<WorkerCommand>>);

struct WorkerCommand {
    program: PathBuf,
    arguments: Vec<String>,
    permits: Semaphore,
}

impl Extractor {
    /// Runs `program` with `arguments` for each body. That command must call [`run_worker`].
    pub fn with_worker(program: PathBuf, arguments: &[&str]) -> Self {
        let permits = Semaphore::new(available_parallelism().map_or(1, usize::from).clamp(2, MAX_WORKERS));
        let arguments = arguments.iter().map(|argument| (*argument).to_owned()).collect();
        Self(Some(Arc::new(WorkerCommand { program, arguments, permits })))
    }

    /// Extracts on the calling thread, with no isolation. Use it for trusted input only.
    pub fn in_process() -> Self {
        Self(None)
    }

    pub(crate) async fn extract(&self, headers: &ContentHeaders, body: Vec<u8>) -> Result<Document, ExtractError> {
        let Some(worker) = &self.0 else { return extract_document(headers, body) };
        let _permit = worker.permits.acquire().await;
        let result = tokio::time::timeout(TIMEOUT, worker.run(headers, &body)).await;
        result.map_err(|_| ExtractError::Timeout(TIMEOUT.as_secs()))?
    }
}

impl WorkerCommand {
    async fn run(&self, headers: &ContentHeaders, body: &[u8]) -> Result<Document, ExtractError> {
        let to_spawn_error = |error: io::Error| ExtractError::Spawn(error.to_string());
        let mut command = Command::new(&self.program);
        // The environment holds the operator's keys.
        command.args(&self.arguments).env_clear().kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(to_spawn_error)?;
        let stdin = child.stdin.take();
        let write_input = async {
            let mut stdin = stdin.ok_or(io::ErrorKind::BrokenPipe)?;
            stdin.write_all(format!("{}\n", serde_json::json!(headers)).as_bytes()).await?;
            stdin.write_all(body).await
        };
        // A failed write means that the worker has exited, which its output shows.
        let (_, output): (io::Result<()>, _) = tokio::join!(write_input, child.wait_with_output());
        let output = output.map_err(to_spawn_error)?;
        serde_json::from_slice(&output.stdout).map_err(|_| ExtractError::Crashed(output.status.to_string()))?
    }
}

/// Limits this process's resources, and converts the body on standard input. See [`Extractor::with_worker`].
pub fn run_worker() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    limit_resources()?;
    let (mut stdin, mut header_line, mut body) = (io::stdin().lock(), String::new(), Vec::new());
    stdin.read_line(&mut header_line)?;
    stdin.read_to_end(&mut body)?;
    let result = extract_document(&serde_json::from_str(&header_line)?, body);
    let mut stdout = io::stdout().lock();
    stdout.write_all(&serde_json::to_vec(&result)?)?;
    stdout.flush()
}

#[cfg(target_os = "linux")]
fn limit_resources() -> io::Result<()> {
    use rlimit::Resource;
    const MAX_MEMORY_BYTES: u64 = 1 << 30;
    // The CPU limit ends a worker whose parent was killed.
    let limits = [(Resource::DATA, MAX_MEMORY_BYTES), (Resource::CPU, 2 * TIMEOUT.as_secs()), (Resource::CORE, 0)];
    limits.into_iter().try_for_each(|(resource, limit)| {
        let limit = limit.min(resource.get()?.0);
        resource.set(limit, limit)
    })
}
