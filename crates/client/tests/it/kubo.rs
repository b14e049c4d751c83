//! Reads every file and directory layout that Kubo can write, using a real Kubo.

use std::process::Command;

use construe_protocol::ipfs::{IpfsError, IpfsPath, read_file_from_car};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

pub struct Kubo(tempfile::TempDir);

impl Kubo {
    pub fn new() -> Self {
        let kubo = Self(tempfile::tempdir().unwrap());
        kubo.run_command("init --profile test");
        kubo
    }

    fn run_command(&self, arguments: &str) -> Vec<u8> {
        let mut command = Command::new("ipfs");
        command.current_dir(&self.0).env("IPFS_PATH", self.0.path().join("repo")).env("IPFS_TELEMETRY", "off");
        let output = command.args(arguments.split_whitespace()).output().expect("Kubo is on PATH");
        assert!(output.status.success(), "ipfs {arguments}: {}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }

    pub fn write_file(&self, name: &str, content: &[u8]) {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    /// Runs `ipfs add` with `arguments`, and returns the root and its CAR.
    pub fn add_and_export(&self, arguments: &str) -> (IpfsPath, Vec<u8>) {
        let root = String::from_utf8(self.run_command(&format!("add --quieter --pin=false {arguments}"))).unwrap();
        (root.parse().unwrap(), self.run_command(&format!("dag export {root}")))
    }
}

pub fn generate_bytes(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    StdRng::seed_from_u64(3).fill_bytes(&mut bytes);
    bytes
}

#[test]
fn every_file_layout_reads_back() {
    let kubo = Kubo::new();
    let files = [
        ("empty", vec![]),
        ("tiny", generate_bytes(9)),
        ("mid", generate_bytes(3_000)),
        ("big", generate_bytes(600_000)),
    ];
    let layouts = [
        ("empty", ""),
        ("empty", "--cid-version=1"),
        ("empty", "--trickle"),
        ("tiny", "--inline"),
        ("tiny", "--mode=0644 --mtime=1700000000"),
        ("mid", "--chunker=size-16 --inline --cid-version=1"),
        ("mid", "--chunker=size-100 --max-file-links=2"),
        ("mid", "--chunker=size-64 --max-file-links=3 --trickle"),
        ("mid", "--chunker=size-64 --max-file-links=3 --trickle --raw-leaves"),
        ("big", ""),
        ("big", "--cid-version=1 --chunker=size-1048576"),
        ("big", "--chunker=rabin-16384-65536-131072"),
        ("big", "--chunker=buzhash --raw-leaves"),
    ];
    for (name, options) in layouts {
        let content = &files.iter().find(|file| file.0 == name).unwrap().1;
        kubo.write_file(name, content);
        let (root, car) = kubo.add_and_export(&format!("{options} {name}"));
        assert!(read_file_from_car(&car, &root).as_ref() == Ok(content), "{name} {options}");
    }
}

#[test]
fn every_directory_layout_finds_every_name() {
    let kubo = Kubo::new();
    let names: Vec<_> = (0..120).map(|n| format!("nested/Ibérica {n}%.txt")).collect();
    for name in &names {
        kubo.write_file(&format!("site/{name}"), name.as_bytes());
    }
    let sharded =
        |fanout: u32| format!("--max-directory-links=4 --max-hamt-fanout={fanout} --inline --inline-limit=40");
    for options in ["--cid-version=0".to_owned(), sharded(8), sharded(256), sharded(1024)] {
        let (root, car) = kubo.add_and_export(&format!("--recursive {options} site"));
        let cat = |name: &str| read_file_from_car(&car, &format!("{}/{name}", root.root).parse().unwrap());
        for name in &names {
            assert_eq!(cat(name).as_deref(), Ok(name.as_bytes()), "{options}");
        }
        assert_eq!(cat("nested/other"), Err(IpfsError::NotFound("other".into())));
        assert_eq!(cat("nested"), Err(IpfsError::IsDirectory));
    }
}
