//! `FrameworkRegistry.sol` and `protocol::framework` accept the same archives and read the same from them.

use alloy_primitives::{Address, B256, Bytes};
use alloy_sol_types::SolError;
use construe_client::contracts::frameworks::{Listing, Registry};
use construe_client::ipfs::gateways::Gateways;
use construe_client::native::signer::Signer;
use construe_client::rpc::{Rpc, RpcError, Transaction};
use construe_devnet::{Devnet, DevnetOptions, accounts};
use construe_protocol::abi::FrameworkRegistry::{InvisibleCharacter, partsCall, registerCall};
use construe_protocol::framework::Framework;
use construe_protocol::judging::invisible::find_invisible;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

const CASE_COUNT: usize = 700;
/// Registering is slow, so only this many accepted archives are read back.
const READ_BACK_COUNT: usize = 40;

type Files = Vec<(Vec<u8>, Vec<u8>)>;

#[rustfmt::skip]
const PATHS: &[&str] = &[
    "a", "A", "a/b", "a.b/c-d_e", "README.md", "judge.md", "judge.md.bak", "other.json", "", "/a", "a/", "a//b", ".a",
    "a/.b", "../a", "a~", "a b", "é", "a\\b", "THUMBS.DB", "x/desktop.ini", "__MACOSX/a", "thumbs.db2",
];
#[rustfmt::skip]
const SNIPPETS: &[&[u8]] = &[
    b"<", b">", b"\"", b"\\", b"\t", b"\n", b"\r", b"\0", b"\x7f", b"\x0c", b" ", b"LLM_PROVIDER", b"\xef\xbb\xbf",
    b"\xc3\xa9", b"\xf0\x9f\x8e\xb2", b"\xc2\x85", b"\xc3", b"\xc0\x80", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"```", b",",
];
#[rustfmt::skip]
const VALUES: &[&str] = &[
    "null", "true", "false", "1", "1e999", "[]", "{}", "\"\"", "\" \"", "\" a \"", "\"\\u00e9\\ud83c\\udfb2\"",
    "\"\\ud83c\"", "\"a\\nb\"", "\"\\u007f\"", "\"\\u00a0\"", "\"other.json\"", "\"judge.md\"", "\"manifest.json\"",
    "\"schemas\\/dossierV1.json\"", "[[[[[[[1]]]]]]]", "[[[[[[[[1]]]]]]]]",
];

/// A tar writer that validates nothing, and shares no code with the real one.
fn build_tar(files: &Files) -> Vec<u8> {
    let mut archive = Vec::new();
    for (path, text) in files {
        let mut header = [0_u8; 512];
        let size = format!("{:011o}", text.len());
        let fields = [(100, "0000644"), (108, "0000000"), (116, "0000000"), (124, &size), (136, "00000000000")];
        for (offset, field) in fields.into_iter().chain([(148, "        0"), (257, "ustar"), (263, "00")]) {
            header[offset..][..field.len()].copy_from_slice(field.as_bytes());
        }
        header[..path.len()].copy_from_slice(path);
        let checksum = format!("{:06o}\0", header.iter().map(|&byte| u32::from(byte)).sum::<u32>());
        header[148..155].copy_from_slice(checksum.as_bytes());
        archive.extend(header.iter().chain(text));
        archive.resize(archive.len().next_multiple_of(512), 0);
    }
    archive.resize(archive.len() + 1024, 0);
    archive
}

fn generate_manifest(rng: &mut StdRng) -> String {
    let mut fields = vec![("name", "\"n\"".to_owned()), ("version", "\"1\"".to_owned())];
    for _ in 0..rng.random_range(0..2) {
        let id = B256::from(rng.random::<[u8; 32]>()).to_string();
        let ids = [&id, &id[2..], &id.to_uppercase(), &id.replace('a', "A"), &id[..65], &B256::ZERO.to_string()];
        let (key, value) = match rng.random_range(0..4) {
            0 => ("parent", format!("{:?}", ids.choose(rng).unwrap())),
            1 => (*["name", "version"].choose(rng).unwrap(), format!("{:?}", "é".repeat(rng.random_range(15..34)))),
            _ => {
                let keys = ["name", "version", "parent", "dossierSchema", "p\\u0061rent", "n\\u0061me", "other"];
                (*keys.choose(rng).unwrap(), VALUES.choose(rng).unwrap().to_string())
            }
        };
        fields.retain(|(other, _)| *other != key || rng.random_bool(0.05));
        fields.push((key, value));
    }
    format!("{{{}}}\n", fields.iter().map(|(key, value)| format!("\"{key}\": {value}")).collect::<Vec<_>>().join(", "))
}

/// Generates a valid archive with at most one mutation, which may or may not invalidate it.
fn generate_archive(rng: &mut StdRng, case_index: usize) -> Vec<u8> {
    let mut files: Files = vec![
        ("investigator.md".into(), format!("Case {case_index}.\n").into()),
        ("judge.md".into(), "Weigh it.\n".into()),
        ("manifest.json".into(), generate_manifest(rng).into()),
        ("other.json".into(), "{}".into()),
        ("schemas/dossierV1.json".into(), "{ }".into()),
    ];
    let file_index = rng.random_range(0..files.len());
    match rng.random_range(0..20) {
        0..6 => {
            let text = &mut files[file_index].1;
            let offset = *[0, text.len(), rng.random_range(0..text.len())].choose(rng).unwrap();
            text.splice(offset..offset, SNIPPETS.choose(rng).unwrap().iter().copied());
        }
        6..10 => {
            let long = "p".repeat(rng.random_range(99..=100));
            files.push((if rng.random_bool(0.1) { &long } else { *PATHS.choose(rng).unwrap() }.into(), Vec::new()));
            files.sort();
        }
        10 => drop(files.remove(file_index)),
        11 => files.swap(file_index, 0),
        12 => files[file_index].1 = b" \n\t"[..rng.random_range(0..4)].into(),
        13 => {
            let (filler, size) = [(b'<', 16_383), (b'a', 17_919), (b'a', 511)].choose(rng).unwrap();
            files[rng.random_range(0..2)].1 =
                [format!("{case_index:03}").into_bytes(), vec![*filler; size - 2]].concat();
            files[file_index].1.extend(b"   ".iter().take(rng.random_range(0..3)));
        }
        _ => {}
    }
    let mut archive = build_tar(&files);
    match rng.random_range(0..12) {
        0 => {
            let offset = rng.random_range(0..archive.len());
            archive[offset] ^= 1 << rng.random_range(0..8);
        }
        1 => archive.resize(archive.len() - 1024 + [0, 512, 1023, 1025, 1536].choose(rng).unwrap(), 0),
        _ => {}
    }
    archive
}

async fn assert_read_back(signer: &Signer, address: Address, framework: &Framework, call: &registerCall) {
    signer.call(address, call).await.unwrap();
    let registry = Registry::new(signer.rpc().clone(), address, Gateways::new([""; 0]));
    let Listing { name, version, parent, sizes, .. } = registry.get_listing(framework.id()).await.unwrap().unwrap();
    let card = framework.metadata();
    assert_eq!((&name, &version, parent, sizes), (&card.name, &card.version, card.parent, framework.part_sizes()));
    let parts = signer.rpc().call(address, &partsCall { frameworkId: framework.id() }).await.unwrap();
    let texts = [framework.investigator(), framework.schema(), framework.judge()];
    assert_eq!([&parts.investigator[..], &parts.schema, &parts.judge], texts.map(str::as_bytes));
    assert_eq!(&registry.fetch_framework(framework.id()).await.unwrap(), framework);
}

#[tokio::test(flavor = "multi_thread")]
async fn both_sides_accept_the_same_archives() {
    let devnet = Devnet::start(DevnetOptions::default()).await.unwrap();
    let (address, anvil) = (devnet.deployment.contracts.registry, Rpc::new([&devnet.anvil]));
    let signer = Signer::connect(Rpc::new([&devnet.rpc]), accounts::get_deployer_key(), devnet.deployment.chain_id);
    let signer = signer.await.unwrap();

    let mut rng = StdRng::seed_from_u64(24_000);
    let mut accepted = Vec::new();
    for case_index in 0..CASE_COUNT {
        let call = registerCall {
            tarball: generate_archive(&mut rng, case_index).into(),
            uri: String::new(),
            metadata: Bytes::new(),
        };
        let on_chain = anvil.simulate_transaction(&Transaction::call(address, &call)).await;
        match (Framework::from_canonical(&call.tarball), on_chain) {
            (Ok(framework), Ok(id)) => {
                assert_eq!(id[..], framework.id()[..]);
                assert_eq!(find_invisible(framework.judge()), None, "case {case_index}");
                accepted.push((framework, call));
            }
            // Rust reads these too, because protocol 1's registry took them.
            (Ok(framework), Err(RpcError::Reverted(reason))) if reason.starts_with(&InvisibleCharacter::SELECTOR) => {
                let parts = [framework.investigator(), framework.schema(), framework.judge()];
                assert!(parts.into_iter().any(|part| find_invisible(part).is_some()), "case {case_index}");
            }
            // An empty revert would mean that the contract ran out of gas, not that it rejected the archive.
            (Err(_), Err(RpcError::Reverted(reason))) if !reason.is_empty() => {}
            (rust_result, solidity_result) => {
                panic!(
                    "case {case_index}: Rust {:?}, Solidity {solidity_result:?}",
                    rust_result.map(|framework| framework.id())
                )
            }
        }
    }
    assert!((CASE_COUNT / 4..CASE_COUNT * 3 / 4).contains(&accepted.len()), "{} accepted", accepted.len());

    accepted.sort_by_key(|(framework, _)| {
        (framework.metadata().name == "n" && framework.metadata().parent.is_none(), framework.id())
    });
    accepted.dedup_by_key(|(framework, _)| framework.id());
    for (framework, call) in accepted.iter().take(READ_BACK_COUNT) {
        assert_read_back(&signer, address, framework, call).await;
    }
    devnet.stop().await;
}
