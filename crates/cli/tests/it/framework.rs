//! `construe framework` and `construe hash`, without a chain.

use std::fs;
use std::process::Command;

use construe_protocol::framework::shipped;
use construe_protocol::ipfs::{sha256, to_raw_cid};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::run::run_construe;

/// A temporary directory in which `framework new` has created the framework `mine`.
pub struct Workspace(TempDir);

impl Workspace {
    pub fn new() -> Self {
        let workspace = Self(tempfile::tempdir().unwrap());
        run_construe(["framework", "new", &workspace.path("mine")]).expect_success();
        workspace
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).display().to_string()
    }

    pub fn write_file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    fn pack_framework(&self, source: &str, out: &str) -> String {
        run_construe(["framework", "pack", &self.path(source), "--out", &self.path(out)])
            .expect_success()
            .trim()
            .to_owned()
    }

    fn check_framework(&self, source: &str) -> (i32, Value) {
        let output = run_construe(["framework", "check", &self.path(source), "--json"]);
        (output.exit_code, serde_json::from_str(&output.stdout).unwrap())
    }

    fn run_tar(&self, arguments: &[&str]) -> Vec<u8> {
        let output = Command::new("tar").current_dir(&self.0).args(arguments).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
        output.stdout
    }
}

#[test]
fn pack_prints_the_hash_of_an_archive_that_tar_reads() {
    let workspace = Workspace::new();
    let id = workspace.pack_framework("mine", "mine.tar");
    let digest = sha256(&fs::read(workspace.path("mine.tar")).unwrap());
    assert_eq!(id, digest.to_string());
    assert_eq!(
        workspace.run_tar(&["-xOf", "mine.tar", "judge.md"]),
        shipped::TEMPLATE.to_framework().judge().as_bytes()
    );

    let files = ["investigator.md", "judge.md", "manifest.json", "schemas/dossierV1.json"];
    let report = json!({"id": id, "cid": to_raw_cid(digest).to_string(), "files": files, "problems": []});
    assert_eq!(
        [workspace.check_framework("mine"), workspace.check_framework("mine.tar")],
        [(0, report.clone()), (0, report)]
    );
}

#[test]
fn the_id_ignores_crlf_bom_os_files_and_the_output_archive() {
    let workspace = Workspace::new();
    let id = workspace.pack_framework("mine", "mine/mine.tar");
    workspace.write_file(
        "mine/judge.md",
        format!("\u{feff}{}", shipped::TEMPLATE.to_framework().judge().replace('\n', "\r\n")),
    );
    workspace.write_file("mine/.env", "KEY=secret");
    workspace.write_file("mine/schemas/Thumbs.db", [0xff, 0]);
    assert_eq!(workspace.pack_framework("mine", "mine/mine.tar"), id);
}

#[test]
fn a_non_canonical_archive_reports_its_own_hash_and_repacks() {
    let workspace = Workspace::new();
    let id = workspace.pack_framework("mine", "mine.tar");
    workspace.run_tar(&["-czf", "foreign.tar.gz", "mine"]);
    let (code, report) = workspace.check_framework("foreign.tar.gz");
    assert_eq!(report["id"], json!(sha256(&fs::read(workspace.path("foreign.tar.gz")).unwrap())));
    assert_eq!((code, &report["repackedId"]), (1, &json!(id)));
    assert!(report["problems"][0].as_str().unwrap().contains("repack it"));
    assert_eq!(workspace.pack_framework("foreign.tar.gz", "again.tar"), id);
}

#[cfg(unix)]
#[test]
fn a_symlink_is_rejected_by_name_and_nothing_is_written() {
    let workspace = Workspace::new();
    std::os::unix::fs::symlink(workspace.write_file("private.md", "private"), workspace.path("mine/notes.md")).unwrap();
    let out = workspace.write_file("mine.tar", "earlier");
    run_construe(["framework", "pack", &workspace.path("mine"), "--out", &out])
        .assert_fails_with("notes.md: is a link");
    assert_eq!(fs::read(out).unwrap(), b"earlier");
    let (code, report) = workspace.check_framework("mine");
    assert_eq!((code, &report["id"]), (1, &Value::Null));
}

#[test]
fn new_forks_and_never_overwrites() {
    let workspace = Workspace::new();
    run_construe(["framework", "new", &workspace.path("mine")]).assert_fails_with("is not empty");
    run_construe([
        "framework",
        "new",
        &workspace.path("fork"),
        "--from",
        "weight-of-evidence-v1",
        "--name",
        "A \"fork\"",
    ])
    .expect_success();
    let manifest: Value = serde_json::from_slice(&fs::read(workspace.path("fork/manifest.json")).unwrap()).unwrap();
    assert_eq!(
        [&manifest["name"], &manifest["parent"]],
        [&json!("A \"fork\""), &json!(shipped::GENERAL.to_framework().id())]
    );
    assert_eq!(workspace.check_framework("fork").0, 0);
}

#[test]
fn the_binding_is_solidity_abi_encoding_of_three_fields() {
    let workspace = Workspace::new();
    let market = json!({
        "question": "Is Mbappé worth it?",
        "frameworkId": format!("0x{}", "AB".repeat(32)),
        "sourceAllowlist": ["https://a.example", "https://b.example/x"],
        "anything": {"else": true},
    });
    let file = workspace.write_file("market.json", format!("\u{feff}{market:#}\r\n"));
    // From `cast keccak $(cast abi-encode 'f(uint256,bytes32,string,string[])' ...)`.
    let expected = "0x5ba86c7cdc6bbe2674f58d2dc4391e4473a2f810c5c02c655033a69ccd4fdec3\n";
    assert_eq!(run_construe(["hash", "binding", &file, "--market-id", "7"]).expect_success(), expected);

    assert_eq!(run_construe(["hash", "binding", &file, "--market-id", ""]).exit_code, 2);
    assert_eq!(run_construe(["hash", "binding", &file]).exit_code, 2);
    let file = workspace.write_file("market.json", r#"{"question": "q", "sourceAllowlist": []}"#);
    run_construe(["hash", "binding", &file, "--market-id", "7"]).assert_fails_with("missing field `frameworkId`");
}
