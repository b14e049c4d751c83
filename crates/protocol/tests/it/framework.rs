//! Packing, opening and checking frameworks.

use std::io::Write;

use alloy_primitives::keccak256;
use construe_protocol::deployment::Backend;
use construe_protocol::framework::{
    Draft, Framework, FrameworkErrorKind, ImportError, MANIFEST, MAX_IMPORT_BYTES, shipped,
};
use construe_protocol::judging::budgets::Budgets;
use construe_protocol::judging::dossier::Dossier;
use construe_protocol::judging::prompt::RoundPrompt;
use construe_protocol::judging::prompt::build_initial_judge_messages;
use construe_protocol::judging::rules::CURRENT;
use construe_protocol::market::spec::find_authoring_errors;
use construe_protocol::terms::Terms;
use flate2::write::GzEncoder;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use tar::{EntryType, Header};

const SCHEMA: &str = "schemas/dossierV1.json";

fn list_template_files() -> Vec<(String, String)> {
    shipped::TEMPLATE.to_draft().files().clone().into_iter().collect()
}

fn build_draft_with_file(path: &str, bytes: impl AsRef<[u8]>) -> Draft {
    let mut draft: Draft = list_template_files().into_iter().filter(|(other, _)| other != path).collect();
    draft.add_file(path, bytes.as_ref());
    draft
}

fn build_draft_with_edit(path: &str, from: &str, to: &str) -> Draft {
    build_draft_with_file(path, shipped::TEMPLATE.to_draft().files()[path].replacen(from, to, 1))
}

#[track_caller]
fn assert_single_error(draft: &Draft, expected_prefix: &str) {
    let errors: Vec<String> = draft.find_errors(&Budgets::RITUAL).iter().map(ToString::to_string).collect();
    assert!(errors.len() == 1 && errors[0].starts_with(expected_prefix), "{expected_prefix}: {errors:?}");
}

#[test]
fn a_prompt_hash_is_the_hash_of_the_whole_messages() {
    let dossier =
        br#"{"entries":[{"id":"e1","subject":"A","tier":1,"text":"\"x\" < y","source":"https://a.example/b"}]}"#;
    let (dossier, framework) = (Dossier::parse(dossier).unwrap(), shipped::GENERAL.to_framework());
    for length in 0..300 {
        let terms = Terms { question: "é".repeat(length), ..Terms::default() };
        let messages = build_initial_judge_messages(&terms, framework.judge(), &dossier);
        assert_eq!(
            framework.create_round_hasher(RoundPrompt::new(&CURRENT, &terms, &dossier, None)).compute_hash(0, None),
            keccak256(messages)
        );
    }
}

/// Builds an archive as GNU tar would, with times and modes.
fn build_gnu_tar(entries: impl IntoIterator<Item = (String, EntryType, String)>) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (path, kind, text) in entries {
        let mut header = Header::new_gnu();
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.set_entry_type(kind);
        header.set_size(text.len() as u64);
        header.set_mode(0o755);
        header.set_mtime(1_700_000_000);
        header.set_cksum();
        builder.append(&header, text.as_bytes()).unwrap();
    }
    builder.into_inner().unwrap()
}

fn iter_regular_entries(prefix: &str) -> impl Iterator<Item = (String, EntryType, String)> {
    list_template_files()
        .into_iter()
        .rev()
        .map(move |(path, text)| (format!("{prefix}{path}"), EntryType::Regular, text))
}

fn compress_gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_shipped_framework_is_valid() {
    for shipped in shipped::READY.into_iter().chain([shipped::TEMPLATE]) {
        assert_eq!(shipped.to_draft().find_errors(&Budgets::RITUAL), [], "{}", shipped.directory);
        let limit = Budgets::RITUAL.get_market_limit(shipped.to_framework().part_sizes());
        assert!(limit >= 3_400, "{} leaves only {limit} bytes for a market", shipped.directory);
        assert_eq!(shipped.to_framework().id(), shipped.id, "{} has changed", shipped.directory);
        assert_eq!(Framework::from_canonical(shipped.to_framework().tarball()), Ok(shipped.to_framework()));
    }
}

#[test]
fn ignored_files_boms_and_line_endings_do_not_change_the_id() {
    let ignored_paths =
        [".DS_Store", "schemas/._dossierV1.json", "Thumbs.db", "__MACOSX/x", ".git/HEAD", ".env", "judge.md~"];
    let mut rng = StdRng::seed_from_u64(1);
    for _ in 0..50 {
        let mut saved: Vec<(String, Vec<u8>)> = ignored_paths.map(|path| (path.to_owned(), vec![0xff, 0])).into();
        for (path, text) in list_template_files() {
            let (bom, line_ending) =
                (["", "\u{feff}"][rng.random_range(0..2)], ["\n", "\r\n", "\r"][rng.random_range(0..3)]);
            saved.push((path, format!("{bom}{}", text.replace('\n', line_ending)).into()));
        }
        saved.shuffle(&mut rng);
        assert_eq!(saved.into_iter().collect::<Draft>().pack(), Ok(shipped::TEMPLATE.to_framework()));
    }
}

#[test]
fn non_canonical_archives_repack_to_the_same_id() {
    for prefix in ["", "./", "my framework/", "./repo/frameworks/mine/"] {
        let extras = [(format!("{prefix}schemas/"), EntryType::Directory), ("._mine".to_owned(), EntryType::Regular)];
        let tar = build_gnu_tar(
            extras.into_iter().map(|(path, kind)| (path, kind, String::new())).chain(iter_regular_entries(prefix)),
        );
        assert!(Framework::from_canonical(&tar).is_err());
        for archive in [compress_gzip(&tar), tar] {
            assert_eq!(Draft::import(&archive).unwrap().pack(), Ok(shipped::TEMPLATE.to_framework()), "{prefix}");
        }
    }
}

#[test]
fn a_framework_in_a_subdirectory_is_imported_and_other_nesting_is_named() {
    let create_entry = |path: &str| (path.to_owned(), EntryType::Regular, "{}".to_owned());
    let neighbours = ["repo/README.md", "repo/manifest.json", "repo/logo.png"].map(create_entry);
    let repository = build_gnu_tar(neighbours.into_iter().chain(iter_regular_entries("repo/frameworks/mine/")));
    assert_eq!(Draft::import(&repository).unwrap().pack(), Ok(shipped::TEMPLATE.to_framework()));
    for (archive, expected) in [
        (
            build_gnu_tar(iter_regular_entries("a/").chain(iter_regular_entries("b/"))),
            r#"2 frameworks, such as "a/" and "b/""#,
        ),
        (build_gnu_tar([create_entry("out/mine.tar.gz")]), r#"another archive, "out/mine.tar.gz""#),
        (build_gnu_tar([create_entry("notes.md")]), "no framework"),
        (build_gnu_tar([]), "no framework"),
    ] {
        let message = Draft::import(&archive).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn defaults_that_no_market_can_use_are_reported_at_their_line() {
    for shipped in shipped::READY.into_iter().chain([shipped::TEMPLATE]) {
        assert_eq!(find_authoring_errors(&shipped.to_draft(), Backend::Ritual), []);
    }
    let many_sources: Vec<_> = (0..33).map(|index| format!("https://s{index}.example")).collect();
    for (from, to, expected) in [
        (r#""maxTurns": 50"#, r#""maxTurns": 5"#, "turn limit must be from 10"),
        (r#""maxTokens": 8192"#, r#""maxTokens": 100"#, "token limit must be from 4096"),
        (r#""cliType": 6"#, r#""cliType": 1"#, "only agent type 6"),
        (r#""topic": """#, &format!(r#""topic": "{}""#, "a".repeat(33)), "The topic is 1 character too long"),
        (r#""subjects": []"#, r#""subjects": ["A", "a"]"#, "Subject 2 is listed twice"),
        (r#""sources": []"#, &format!(r#""sources": {many_sources:?}"#), "1 to 32 sources, not 33"),
        (r#""sources": []"#, r#""sources": ["Reuters"]"#, "given sources of the form"),
    ] {
        let errors = find_authoring_errors(&build_draft_with_edit(MANIFEST, from, to), Backend::Ritual);
        assert!(errors.len() == 1 && errors[0].to_string().contains(expected), "{expected}: {errors:?}");
        assert!(errors[0].line.is_some());
    }
}

#[test]
fn links_and_invalid_paths_are_rejected_by_name() {
    let cases = [
        ("notes.md", EntryType::Symlink, "is a link"),
        ("notes.md", EntryType::Link, "is a link"),
        ("../notes.md", EntryType::Regular, "is not a usable path"),
        ("/notes.md", EntryType::Regular, "is not a usable path"),
        ("my notes.md", EntryType::Regular, "is not a usable path"),
        ("judge.md", EntryType::Regular, "appears twice"),
        ("Judge.md", EntryType::Regular, "appears twice"),
        ("judge.md/notes", EntryType::Regular, "appears twice"),
    ];
    for (path, kind, cause) in cases {
        let draft =
            Draft::import(&build_gnu_tar(iter_regular_entries("").chain([(path.to_owned(), kind, String::new())])))
                .unwrap();
        assert_single_error(&draft, &format!("{path}: {cause}"));
        assert_eq!(draft.build_tarball(), None, "{path}");
    }
}

#[test]
fn corrupt_and_oversized_archives_are_rejected() {
    let tar = build_gnu_tar(iter_regular_entries(""));
    let zipped = compress_gzip(&tar);
    assert!(matches!(Draft::import(&compress_gzip(&vec![0; MAX_IMPORT_BYTES + 1])), Err(ImportError::TooLarge)));
    assert!(matches!(Draft::import(&zipped[..zipped.len() - 4]), Err(ImportError::Gzip(_))));
    for corrupt in [&tar[..700], &[], b"PK\x03\x04", &[b'x'; 2048]] {
        assert!(matches!(Draft::import(corrupt), Err(ImportError::NotTar)));
    }
    let oversized_draft: Draft = (0..10_000).map(|number| (format!("{number}.md"), "")).collect();
    assert_eq!(oversized_draft.rejections(), [FrameworkErrorKind::TooManyFiles.into()]);
}

#[test]
fn no_changed_byte_keeps_the_id_or_panics() {
    let original = shipped::TEMPLATE.to_framework();
    let mut rng = StdRng::seed_from_u64(2);
    for _ in 0..2_000 {
        let mut tarball = original.tarball().to_vec();
        let offset = rng.random_range(0..tarball.len());
        tarball[offset] ^= rng.random_range(1..=255);
        if let Ok(changed) = Framework::from_canonical(&tarball) {
            assert!(changed.id() != original.id() && changed.files() != original.files(), "byte {offset}");
        }
        let _ = Draft::import(&tarball).map(|draft| draft.find_errors(&Budgets::RITUAL));
    }
}

#[test]
fn errors_name_their_file_and_line() {
    let cases = [
        (build_draft_with_file("judge.md", b"a\nb\xe9\n"), "judge.md:2: is not UTF-8"),
        (build_draft_with_file("judge.md", "a\r\n\r\n\u{1b}"), "judge.md:3: has the control character U+001B"),
        (build_draft_with_file("judge.md", "a\nb\u{e0041}"), "judge.md:2: has the invisible character U+E0041"),
        (build_draft_with_file("judge.md", " \n"), "judge.md: is empty"),
        (build_draft_with_file("judge.md", "\"".repeat(2_460)), "judge.md: takes 4920 bytes in the prompt, 2 more"),
        (build_draft_with_file("investigator.md", "<".repeat(1_500)), "investigator.md: takes 6000 bytes"),
        (
            build_draft_with_file("investigator.md", "a\nLLM_PROVIDER"),
            "investigator.md:2: must not contain LLM_PROVIDER",
        ),
        (build_draft_with_file("notes.md", "a".repeat(16_000)), "the archive is 24576 bytes"),
        (
            build_draft_with_edit(MANIFEST, "\"1.0.0\",", "\"1.0.0\""),
            "manifest.json:5: is not valid JSON: expected `,` or `}`",
        ),
        (build_draft_with_edit(MANIFEST, "\"1.0.0\"", "1"), "manifest.json:4: \"version\" must be a string"),
        (build_draft_with_edit(MANIFEST, "null", "\"0x12\""), "manifest.json:5: \"parent\" must be null"),
        (build_draft_with_edit(MANIFEST, "\"format\": 1", "\"format\": 2"), "manifest.json:2: \"format\" must be 1"),
        (
            build_draft_with_edit(MANIFEST, "\"temperature\": 0", "\"temperature\": 0.7"),
            "manifest.json:8: \"sampling\"",
        ),
        (build_draft_with_edit(MANIFEST, "\"judge.md\"", "\"other.md\""), "manifest.json:9: \"roles\""),
        (build_draft_with_edit(MANIFEST, ", \"quote\"]", "]"), "manifest.json:11: \"outputSchema\""),
        (build_draft_with_edit(MANIFEST, "\"subjects\"", "\"subject\""), "manifest.json:27: unknown field `subject`"),
        (build_draft_with_edit(MANIFEST, "[]", "[\"http://a.example\"]"), "manifest.json:24: \"defaults\""),
        (build_draft_with_edit(MANIFEST, "dossierV1", "gone"), "schemas/gone.json: is missing"),
        (
            build_draft_with_edit(SCHEMA, "\"minLength\"", "\"pattern\""),
            "schemas/dossierV1.json:25: unknown field `pattern`",
        ),
        (
            build_draft_with_edit(SCHEMA, "\"source\"]", "\"date\"]"),
            "schemas/dossierV1.json:12: no dossier has a field \"date\"",
        ),
    ];
    for (draft, expected_prefix) in &cases {
        assert_single_error(draft, expected_prefix);
    }
}

#[test]
fn the_operator_back_end_has_a_larger_budget() {
    let draft = build_draft_with_file("judge.md", "a".repeat(4_919));
    assert_single_error(&draft, "judge.md: takes 4919 bytes");
    assert_eq!(draft.find_errors(&Budgets::OPERATOR), []);
    assert_eq!(build_draft_with_file("judge.md", "a".repeat(4_918)).find_errors(&Budgets::RITUAL), []);
}

#[test]
fn a_fork_differs_only_by_naming_its_parent() {
    for parent in
        [shipped::TEMPLATE.to_framework(), build_draft_with_edit(MANIFEST, "  \"parent\": null,\n", "").pack().unwrap()]
    {
        let fork = parent.fork().pack().unwrap();
        assert_eq!(fork.metadata().parent, Some(parent.id()));
        assert_eq!((fork.parse_manifest(), fork.judge()), (parent.parse_manifest(), parent.judge()));
    }
}
