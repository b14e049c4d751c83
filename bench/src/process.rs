//! Runs the programs that the benchmarks measure.

use std::ffi::OsStr;
use std::process::Stdio;

use serde_json::Value;
use tokio::process::Command;

use crate::error::BenchError;
use crate::row::Row;

/// Runs a script of `bench/browser` with `config`, and returns its rows.
pub async fn run_script(name: &str, config: &Value) -> Result<Vec<Row>, BenchError> {
    Ok(serde_json::from_slice(&run_program("node", &[&format!("bench/browser/{name}"), &config.to_string()]).await?)?)
}

/// Runs `program`, and returns its standard output if it succeeds.
pub async fn run_program(program: impl AsRef<OsStr>, arguments: &[&str]) -> Result<Vec<u8>, BenchError> {
    let program = program.as_ref();
    let child = Command::new(program)
        .args(arguments)
        .stdout(Stdio::piped())
        .spawn()
        .map_err(BenchError::map_io_error(program))?;
    let output = child.wait_with_output().await.map_err(BenchError::map_io_error(program))?;
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(BenchError::Unexpected("a child process exited with an error"))
    }
}
