//! Reduces each contract in `abi/` to its code hash and immutable offsets, which are all that the audit needs.
//! Embedding the bytecode would make the site a tenth larger.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use alloy_primitives::{hex, keccak256};
use serde_json::Value;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=abi");
    let mut files: Vec<_> = fs::read_dir("abi")?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>()?;
    files.sort();
    let mut builds = String::new();
    for file in files {
        let name = file.file_stem().unwrap_or_default().display();
        let artifact: Value = serde_json::from_slice(&fs::read(&file)?).expect("an artifact is JSON");
        let code =
            hex::decode(artifact["deployedBytecode"].as_str().expect("an artifact has code")).expect("code is hex");
        let mut immutables = String::new();
        for (immutable, offsets) in artifact["immutables"].as_object().ok_or("an artifact has no immutables")? {
            write!(immutables, "({immutable:?}, &{offsets}),")?;
        }
        let hash = keccak256(code).0;
        writeln!(builds, "Build {{ name: \"{name}\", hash: B256::new({hash:?}), immutables: &[{immutables}] }},")?;
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("builds.rs"), format!("&[{builds}]"))?)
}
