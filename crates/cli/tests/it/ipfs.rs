//! `construe ipfs cat` on the CAR files of the IPFS gateway conformance suite.

use alloy_primitives::b256;
use construe_protocol::ipfs::{read_file_from_car, sha256};

use crate::run::{CommandOutput, run_construe};

const HELLO: &str = "hello world\n";
const ASCII: &str = "hello application/vnd.ipld.car\n";

/// A CAR's file name and root CID.
#[derive(Clone, Copy)]
struct CarFixture(&'static str, &'static str);

const TWO_FILES: CarFixture =
    CarFixture("subdir-with-two-single-block-files", "bafybeietjm63oynimmv5yyqay33nui4y4wx6u3peezwetxgiwvfmelutzu");
const MIXED: CarFixture =
    CarFixture("subdir-with-mixed-block-files", "bafybeidh6k2vzukelqtrjsmd4p52cpmltd2ufqrdtdg6yigi73in672fwu");
const DUPLICATES: CarFixture =
    CarFixture("dir-with-duplicate-files", "bafybeihchr7vmgjaasntayyatmp5sv6xza57iy2h4xj7g46bpjij6yhrmy");
const HAMT: CarFixture = CarFixture(
    "single-layer-hamt-with-multi-block-files",
    "bafybeidbclfqleg2uojchspzd4bob56dqetqjsj27gy2cq3klkkgxtpn4i",
);
const MISSING_BLOCK: CarFixture =
    CarFixture("file-3k-and-3-blocks-missing-block", "QmYhmPjhFjYFyaoiuNzYv8WGavpSRDwdHWe5B4M5du5Rtk");
const PERCENT: CarFixture =
    CarFixture("dir-with-percent-encoded-filename", "bafybeig675grnxcmshiuzdaz2xalm6ef4thxxds6o6ypakpghm5kghpc34");
const SYMLINK: CarFixture = CarFixture("symlink", "QmWvY6FaqFMS89YAQ9NAPjVP4WZKA1qbHbicc9HeSKQTgt");

impl CarFixture {
    fn get_path(self) -> String {
        let directory = std::env::var("CONSTRUE_FIXTURES").expect("CONSTRUE_FIXTURES is set to the fixtures directory");
        format!("{directory}/car/{}.car", self.0)
    }

    fn cat(self, path: &str) -> CommandOutput {
        run_construe(["ipfs", "cat", &format!("{}/{path}", self.1), "--car", &self.get_path()])
    }
}

#[test]
#[ignore = "needs CONSTRUE_FIXTURES"]
fn every_file_has_its_stated_content() {
    for (car, directory) in [(TWO_FILES, "subdir/"), (MIXED, "subdir/"), (DUPLICATES, "")] {
        assert_eq!(car.cat(&format!("{directory}hello.txt")).expect_success(), HELLO);
        assert_eq!(car.cat(&format!("{directory}ascii.txt")).expect_success(), ASCII);
    }
    assert_eq!(DUPLICATES.cat("ascii-copy.txt").expect_success(), ASCII);
    assert_eq!(SYMLINK.cat("foo").expect_success(), "content\n");
    let name = "Portugal%2C+España=Peninsula Ibérica.txt";
    assert_eq!(PERCENT.cat(name).expect_success(), "hello from a percent encoded filename\n");

    let multiblock = b256!("998785f13287a9aabc2d7048e4c2905d502ff13ef40f2d135f163b5a762701c5");
    for (car, path) in [(MIXED, "subdir/multiblock.txt"), (DUPLICATES, "multiblock.txt"), (HAMT, "8.txt")] {
        assert_eq!(sha256(car.cat(path).expect_success().as_bytes()), multiblock);
    }
    let car = std::fs::read(HAMT.get_path()).unwrap();
    for number in 1..=1000 {
        let file = read_file_from_car(&car, &format!("{}/{number}.txt", HAMT.1).parse().unwrap());
        assert_eq!(file.map(|file| sha256(&file)), Ok(multiblock), "{number}");
    }
}

#[test]
#[ignore = "needs CONSTRUE_FIXTURES"]
fn an_incomplete_file_or_a_directory_prints_nothing() {
    MISSING_BLOCK.cat("").assert_fails_with("block QmSNLTo6Wv9dfroVaw7MFYjLqf9ho7PKrgsjdzYDtv8h1W is missing");
    HAMT.cat("1001.txt").assert_fails_with("no entry named \"1001.txt\"");
    HAMT.cat("00").assert_fails_with("no entry named \"00\"");
    MIXED.cat("subdir").assert_fails_with("is a directory");
    SYMLINK.cat("bar").assert_fails_with("symbolic link to \"foo\"");
    SYMLINK.cat("foo/bar").assert_fails_with("not a directory");
    CarFixture(SYMLINK.0, MIXED.1).cat("").assert_fails_with("is missing");
}

#[test]
#[ignore = "needs CONSTRUE_FIXTURES"]
fn a_truncated_or_corrupted_car_never_yields_other_bytes() {
    let (car, path) = (std::fs::read(TWO_FILES.get_path()).unwrap(), format!("{}/subdir/hello.txt", TWO_FILES.1));
    let path = path.parse().unwrap();
    for offset in 0..car.len() {
        assert!(read_file_from_car(&car[..offset], &path).is_err(), "cut at {offset}");
        let mut corrupted = car.clone();
        corrupted[offset] ^= 1;
        assert!(
            read_file_from_car(&corrupted, &path).ok().is_none_or(|file| file == HELLO.as_bytes()),
            "changed at {offset}"
        );
    }
}

#[test]
fn invalid_input_is_reported_with_its_cause() {
    run_construe(["ipfs", "cat", "Qm123", "--car", "Cargo.toml"]).assert_fails_with("\"Qm123\" is not a CID");
    run_construe(["ipfs", "cat", HAMT.1, "--car", "Cargo.toml"]).assert_fails_with("not a CARv1 file");
    run_construe(["ipfs", "cat", HAMT.1, "--car", "absent.car"]).assert_fails_with("cannot read absent.car");
    assert_eq!(run_construe(["ipfs", "cat", HAMT.1]).exit_code, 2);
}
