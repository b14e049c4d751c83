//! `construe devnet` as a process: how it starts, fails and stops.

use std::io::{BufRead, BufReader};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::run::{CommandOutput, create_command, run_construe};

fn build_devnet_command(temp_directory: &Path) -> Command {
    let mut command = create_command();
    command.env("TMPDIR", temp_directory).args(["devnet", "--json", "--empty"]);
    command
}

fn is_empty(directory: &Path) -> bool {
    directory.read_dir().unwrap().next().is_none()
}

#[test]
fn a_signal_stops_every_server_and_removes_its_files() {
    for signal in ["-INT", "-TERM"] {
        let temp_directory = TempDir::new().unwrap();
        let mut child =
            build_devnet_command(temp_directory.path()).args(["--port", "0"]).stdout(Stdio::piped()).spawn().unwrap();
        let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let ready: Value = serde_json::from_str(&line).unwrap();
        let servers = ["rpc", "gateway", "anvil"].map(|name| ready[name].as_str().unwrap().replace("http://", ""));
        assert!(servers.iter().all(|server| server.starts_with("127.0.0.1:") && TcpStream::connect(server).is_ok()));

        assert!(Command::new("sh").args(["-c", &format!("kill {signal} {}", child.id())]).status().unwrap().success());
        assert!(child.wait().unwrap().success(), "{signal}");
        assert!(servers.iter().all(|server| TcpStream::connect(server).is_err()), "{signal}");
        assert!(is_empty(temp_directory.path()), "{signal}");
    }
}

#[test]
fn a_failed_start_reports_its_cause_and_leaves_no_files() {
    let temp_directory = TempDir::new().unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port().to_string();
    CommandOutput::capture(build_devnet_command(temp_directory.path()).args(["--port", &port]))
        .assert_fails_with(&format!("cannot listen on port {port}"));
    CommandOutput::capture(build_devnet_command(temp_directory.path()).args(["--port", "0", "--site", "src"]))
        .assert_fails_with("src has no index.html");

    // anvil is already running when Kubo is found to be missing.
    let tools = TempDir::new().unwrap();
    CommandOutput::capture(build_devnet_command(temp_directory.path()).args(["--port", "0"]).env("PATH", tools.path()))
        .assert_fails_with("is not on PATH");
    let search_path = std::env::var_os("PATH").unwrap();
    let anvil = std::env::split_paths(&search_path).map(|directory| directory.join("anvil")).find(|path| path.exists());
    std::os::unix::fs::symlink(anvil.unwrap(), tools.path().join("anvil")).unwrap();
    CommandOutput::capture(build_devnet_command(temp_directory.path()).args(["--port", "0"]).env("PATH", tools.path()))
        .assert_fails_with("`ipfs` is not on PATH");

    assert!(is_empty(temp_directory.path()));
    assert_eq!(run_construe(["devnet", "--token", "2"]).exit_code, 2);
}
