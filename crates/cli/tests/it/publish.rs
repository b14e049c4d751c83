use std::fs;
use std::path::Path;

use construe_devnet::{Devnet, DevnetOptions};
use construe_protocol::ipfs::{sha256, to_raw_cid};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::run::{CommandOutput, run_construe};

pub fn create_site() -> TempDir {
    let site = TempDir::new().unwrap();
    fs::create_dir(site.path().join("fonts")).unwrap();
    // A file of several chunks, and names that sort before and after the subdirectory's files.
    let wasm = (0..700_000_u32).map(|index| (index % 251) as u8).collect::<Vec<_>>();
    for (name, bytes) in [
        ("index.html", b"<h1>Construe</h1>".as_slice()),
        ("deployments.json", b"[]"),
        ("app.wasm", &wasm),
        ("fonts/a.woff2", b"a"),
        ("fonts/empty", b""),
        ("fonts.css", b"b"),
    ] {
        fs::write(site.path().join(name), bytes).unwrap();
    }
    site
}

fn run_publish(site: &Path, node: &Devnet, gateway: &Devnet) -> CommandOutput {
    run_construe(["publish", site.to_str().unwrap(), "--kubo", &node.rpc, "--gateway", &gateway.gateway])
}

#[tokio::test(flavor = "multi_thread")]
async fn the_same_files_get_the_same_cid_and_hidden_files_are_excluded() {
    let devnet = Devnet::start(DevnetOptions::default()).await.unwrap();
    let (first, second) = (create_site(), create_site());
    fs::write(second.path().join(".env"), "KEY=1").unwrap();
    let cid = run_publish(first.path(), &devnet, &devnet).expect_success();
    assert_eq!(run_publish(second.path(), &devnet, &devnet).expect_success(), cid);

    let page = run_construe(["ipfs", "cat", &format!("{}/index.html", cid.trim()), "--gateway", &devnet.gateway]);
    assert_eq!(page.expect_success(), "<h1>Construe</h1>");
    fs::write(second.path().join("fonts/a.woff2"), "b").unwrap();
    assert_ne!(run_publish(second.path(), &devnet, &devnet).expect_success(), cid);
}

#[tokio::test(flavor = "multi_thread")]
async fn no_cid_is_printed_for_a_site_that_is_invalid_or_not_served() {
    let (devnet, other_devnet) =
        tokio::try_join!(Devnet::start(DevnetOptions::default()), Devnet::start(DevnetOptions::default())).unwrap();
    let site = create_site();
    run_publish(site.path(), &devnet, &other_devnet).assert_fails_with("could not be fetched back");
    run_publish(&site.path().join("fonts"), &devnet, &devnet).assert_fails_with("has no index.html");

    fs::write(site.path().join("deployments.json"), "{}").unwrap();
    run_publish(site.path(), &devnet, &devnet).assert_fails_with("deployments.json");
    std::os::unix::fs::symlink("index.html", site.path().join("link")).unwrap();
    run_publish(site.path(), &devnet, &devnet).assert_fails_with("not a regular file");
    assert_eq!(run_construe(["publish", "--kubo", &devnet.rpc]).exit_code, 2);
    assert_eq!(run_construe(["publish", "--gateway", &devnet.gateway]).exit_code, 2);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_release_gets_the_operators_deployments_by_cid_or_by_directory() {
    let (devnet, site, workspace) =
        (Devnet::start(DevnetOptions::default()).await.unwrap(), create_site(), TempDir::new().unwrap());
    let release_cid = run_publish(site.path(), &devnet, &devnet).expect_success();
    let (list_path, mut list) = (workspace.path().join("mine.json"), json!([devnet.deployment]));
    list[0]["fromALaterRelease"] = json!(true);
    fs::write(&list_path, format!("\u{feff}{list}\r\n")).unwrap();
    let republish = |source: &str| {
        let flags = ["--kubo", &devnet.rpc, "--gateway", &devnet.gateway, "--deployments", list_path.to_str().unwrap()];
        run_construe([&["publish", source][..], &flags].concat())
    };
    let cid = republish(site.path().to_str().unwrap()).expect_success();
    for source in [release_cid.clone(), format!("ipfs://{}/", release_cid.trim()), format!("/ipfs/{}", cid.trim())] {
        assert_eq!(republish(&source).expect_success(), cid, "{source}");
    }
    let served =
        run_construe(["ipfs", "cat", &format!("{}/deployments.json", cid.trim()), "--gateway", &devnet.gateway]);
    assert_eq!(serde_json::from_str::<Value>(&served.expect_success()).unwrap(), list);
    assert_eq!(fs::read(site.path().join("deployments.json")).unwrap(), b"[]");

    republish("bafkqaaa").assert_fails_with("has no index.html");
    republish(&to_raw_cid(sha256(b"unpinned")).to_string()).assert_fails_with("cannot fetch");
    fs::write(&list_path, "[{}]").unwrap();
    republish(&release_cid).assert_fails_with("is not a list of deployments");
}
