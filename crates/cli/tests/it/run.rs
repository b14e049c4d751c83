//! Runs the `construe` binary as a user would.

use std::ffi::OsStr;
use std::process::Command;
use std::time::Duration;

#[derive(Debug)]
pub struct CommandOutput {
    pub exit_code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn create_command() -> Command {
    Command::new(env!("CARGO_BIN_EXE_construe"))
}

pub fn run_construe(arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> CommandOutput {
    CommandOutput::capture(create_command().args(arguments))
}

/// Polls until `poll` returns a value.
pub async fn wait_until<T>(poll: impl AsyncFn() -> Option<T>) -> T {
    for _ in 0..1_200 {
        if let Some(value) = poll().await {
            return value;
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    panic!("timed out after two minutes");
}

impl CommandOutput {
    pub fn capture(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { exit_code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    /// Asserts that the exit code is 0, and returns standard output.
    #[track_caller]
    pub fn expect_success(self) -> String {
        assert_eq!(self.exit_code, 0, "{self:?}");
        self.stdout
    }

    /// Asserts that the exit code is 1, standard output is empty, and standard error contains `cause`.
    #[track_caller]
    pub fn assert_fails_with(self, cause: &str) {
        assert!(self.exit_code == 1 && self.stdout.is_empty() && self.stderr.contains(cause), "{cause}: {self:?}");
    }
}
