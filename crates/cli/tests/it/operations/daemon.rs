//! A running `construe` process whose output goes to files.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command};

use serde_json::Value;
use tempfile::TempDir;

use crate::run::wait_until;

/// Dropping it kills the process with SIGKILL.
pub struct Daemon {
    command: Command,
    child: Child,
    output_directory: TempDir,
}

impl Daemon {
    pub fn start(mut command: Command) -> Self {
        let output_directory = TempDir::new().unwrap();
        let open = |name| File::options().create(true).append(true).open(output_directory.path().join(name)).unwrap();
        let child = command.stdout(open("stdout")).stderr(open("stderr")).spawn().unwrap();
        Self { command, child, output_directory }
    }

    pub fn kill(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }

    /// Kills the process and starts it again. The output of all runs accumulates.
    pub fn restart(&mut self) {
        self.kill();
        self.child = self.command.spawn().unwrap();
    }

    pub fn has_exited(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub fn read_stdout(&self) -> String {
        read_complete_lines(&self.output_directory.path().join("stdout"))
    }

    pub fn read_log(&self) -> String {
        read_complete_lines(&self.output_directory.path().join("stderr"))
    }

    /// Waits for the log's `count`-th line that contains `pattern`, and returns it.
    pub async fn wait_for_line(&self, count: usize, pattern: &str) -> String {
        wait_until(async || {
            self.read_log().lines().filter(|line| line.contains(pattern)).nth(count - 1).map(str::to_owned)
        })
        .await
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!("{:?}\n{}{}", self.command.get_args().next(), self.read_stdout(), self.read_log());
        }
    }
}

pub fn parse_json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).expect(line)).collect()
}

fn read_complete_lines(path: &Path) -> String {
    let bytes = fs::read(path).unwrap();
    String::from_utf8_lossy(&bytes[..bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |index| index + 1)]).into()
}
