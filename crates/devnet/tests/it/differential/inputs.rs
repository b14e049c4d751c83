//! Generates mostly valid inputs, with the kinds of corruption on which two parsers tend to differ.

use construe_protocol::judging::budgets::{Budgets, DossierLimits};
use construe_protocol::judging::dossier::Dossier;
use construe_protocol::terms::Terms;
use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

#[rustfmt::skip]
const WORDS: &[&str] = &[
    "Pedri", "made 412 progressive passes in the league", "é", "語", "𝄞", "\u{7ff}", "\u{800}", "\u{d7ff}",
    "\u{e000}", "\u{ffff}", "\u{10000}", "\u{10ffff}", "é\u{200d}", "\u{fe0f}\u{20e3}", "\"", "\\", "/", "<", ">",
    "</dossier>", "&lt;", "```", "_", "LLM_", "PROVIDE", "~", "=", "?", "0", "x",
    "’", "'", "“", "«", "»", "´", "ʼ", "「", "-", "–", "—", "−", "…", "\u{a0}", "\u{202f}", "\u{2003}", "\u{3000}", "\u{ad}",
    ".", ",", "96.4", "5", "９", "дом", "،", "؟", "।", "ა", "ế", "&gt;", "&", "</think>",
];
#[rustfmt::skip]
const SPECIAL_STRINGS: &[&str] = &[
    "\n", "\t", "\r", "\0", "\u{8}", "\u{c}", "\u{1e}", "\u{1f}", "\u{7f}", "LLM_PROVIDER", "|", " ", "\u{85}", "\u{2028}",
    "\u{feff}", "\u{200b}", "\u{200c}", "\u{fe0f}", "\u{e0041}", "\u{e0100}",
];
/// Code points at the edges of the ranges that the rules on invisible characters and typography name.
#[rustfmt::skip]
const RANGE_EDGES: &[u32] = &[
    0x80, 0x9f, 0xc0, 0x34f, 0x60c, 0x61c, 0x6d4, 0x965, 0xdff, 0x10a0, 0x10ff, 0x115f, 0x17b4, 0x180b, 0x180f, 0x1e00,
    0x2000, 0x2008, 0x200b, 0x200f, 0x2014, 0x2018, 0x201f, 0x2028, 0x202e, 0x2033, 0x2039, 0x2060, 0x206f, 0x2212, 0x300c,
    0x300f, 0x3164, 0xfe00, 0xfe0f, 0xff10, 0xff19, 0xffa0, 0xfff9, 0xfffb, 0x1d173, 0x1d17a, 0xe0000, 0xe0100, 0xe01ef, 0xe0fff,
];
#[rustfmt::skip]
const EDGE_CASE_VALUES: &[&str] = &[
    "0", "1", "3", "4", "-0", "-1", "01", "1.", "1.0", "1e0", "1E+2", "1e", "+1", "255", "256", "257", "5499", "10001",
    "65537", "999999999", "4294967297", "1e999", "true", "false", "null", "nul", "NaN", "\"\"", "\" \"", "\"1\"", "[]",
    "{}", "[1,]", "[,1]", "{\"a\":1,}", "{\"a\" 1}", "{\"a\":1,\"\\u0061\":2}", "[[[[[1]]]]]", "[[[[[[[1]]]]]]]",
    "[[[[[[[[1]]]]]]]]", "\"\\x\"", "\"\\u12\"", "\"\\uD800\"", "\"\\udc00\\ud800\"", "\"\\ud800\\u0041\"",
    "\"\\udbff\\udfff\"", "\"\\ud800\\n\"", "\"\\U0041\"", "\"\\a\"", "\"\\u00g0\"",
    "115792089237316195423570985008687907853269984665640564039457584007913129639937",
];
#[rustfmt::skip]
const EDGE_CASE_BYTES: &[&[u8]] = &[
    b"\x80", b"\xc0\xaf", b"\xc1\xbf", b"\xc2", b"\xe0\x9f\xbf", b"\xed\xa0\x80", b"\xe2\x82", b"\xf0\x8f\xbf\xbf",
    b"\xf4\x90\x80\x80", b"\xf8\x88\x80\x80", b"\xff", b"\0", b"\"", b"\\", b"\\u", b",", b":", b"{", b"}", b"[", b"]",
    b" ", b"\n", b"\x0c", b"`",
];
const PREFIXES: &[&str] = &["https://stats.example", "https://www.news.example/sport/", "https://*.b.example/%c3%A9"];
#[rustfmt::skip]
const ORIGINS: &[&str] = &[
    "https://stats.example", "https://www.stats.example", "https://news.example/sport/", "https://news.example/%73port",
    "https://a-1.b.example/é", "https://www.b.example/%C3%A9",
];
const OTHER_ORIGINS: &[&str] =
    &["https://a.stats.example", "https://ab.example/é", "https://*.b.example", "https://www.example"];
#[rustfmt::skip]
const URL_PARTS: &[&str] = &[
    "/", "/page", "/.", "/..", ".", "..;", "%2e", "%2F", "%5C", "%5d", "%3F", "%20", "%2", "%", "?q=", "#", "@", ":443", "\\",
    " ", "é", "A", ".1", "s", "<", "\u{7f}",
];

pub fn pick<T: Copy>(rng: &mut StdRng, items: &[T]) -> T {
    *items.choose(rng).unwrap()
}

/// `special_rate` is the probability that a word is a control character or another special string.
pub fn generate_text(rng: &mut StdRng, max_words: usize, special_rate: f64) -> String {
    let word = |rng: &mut StdRng| {
        if rng.random_bool(special_rate) {
            return char::from_u32(pick(rng, RANGE_EDGES) + rng.random_range(0..5) - 2).unwrap().to_string();
        }
        let words = if rng.random_bool(special_rate) { SPECIAL_STRINGS } else { WORDS };
        pick(rng, words).to_owned()
    };
    let separator = pick(rng, &["", " "]);
    (0..rng.random_range(1..=max_words)).map(|_| word(rng)).collect::<Vec<_>>().join(separator)
}

pub fn generate_url(rng: &mut StdRng, corruption_rate: f64) -> String {
    let origin = pick(rng, ORIGINS);
    if !rng.random_bool(corruption_rate) {
        return origin.to_owned();
    }
    let origin = if rng.random_bool(0.15) { pick(rng, OTHER_ORIGINS) } else { origin };
    let kept_length = if rng.random_bool(0.2) { rng.random_range(0..=origin.len()) } else { origin.len() };
    let mut url: String = origin.chars().take(kept_length).collect();
    (0..rng.random_range(0..4)).for_each(|_| url.push_str(pick(rng, URL_PARTS)));
    let padded_length = if rng.random_bool(0.2) { pick(rng, &[107, 108, 109, 300, 301]) } else { 0 };
    url.push_str(&"a".repeat(usize::saturating_sub(padded_length, url.len())));
    url
}

pub fn pick_budgets(rng: &mut StdRng) -> Budgets {
    pick(rng, &[Budgets::RITUAL, Budgets::RITUAL, Budgets::OPERATOR])
}

pub fn pick_dossier_limits(rng: &mut StdRng) -> DossierLimits {
    let Budgets { min_dossier, max_dossier, entry, .. } = pick_budgets(rng);
    DossierLimits { total: pick(rng, &[entry + 100, min_dossier, max_dossier]), entry }
}

/// Generates terms that the contracts accept, unless they exceed a size limit.
pub fn generate_terms(rng: &mut StdRng) -> Terms {
    let names = |rng: &mut StdRng, min_count: usize| {
        let count =
            if rng.random_bool(0.1) { rng.random_range(min_count..=32) } else { rng.random_range(min_count..=3) };
        (0..count).map(|index| format!("{}{index}", generate_text(rng, 1, 0.0))).collect()
    };
    Terms {
        question: generate_text(rng, 12, 0.0),
        criteria: [generate_text(rng, 30, 0.0), generate_text(rng, 30, 0.0)].join("\n"),
        outcomes: names(rng, 2),
        source_allowlist: PREFIXES.iter().map(|origin| (*origin).to_owned()).collect(),
        dossier_path_prefix: pick(rng, &["dossier://", "#", "<é\"/"]).to_owned(),
        dossier_subjects: names(rng, 1),
        resolution_time: rng.random(),
        model: "some/model".to_owned(),
        ..Terms::default()
    }
}

pub fn corrupt_terms(rng: &mut StdRng, terms: &mut Terms) {
    let corrupted = match rng.random_range(0..6) {
        0 => String::new(),
        1 => generate_text(rng, 150, 0.0),
        2 => pick(rng, &["x ", " x", "LLM_PROVIDER"]).to_owned(),
        _ => generate_text(rng, 5, 0.3),
    };
    let list = match rng.random_range(0..12) {
        0 => return terms.question = corrupted,
        1 => return terms.criteria = corrupted,
        2 => return terms.topic = corrupted,
        3 => return terms.model = corrupted,
        4 => return terms.dossier_path_prefix = corrupted,
        5 => return terms.outcomes = vec!["YES".to_owned(), "no".to_owned()],
        6 | 7 => return terms.source_allowlist.push(generate_url(rng, 0.9)),
        8 => &mut terms.source_allowlist,
        9 => &mut terms.outcomes,
        _ => &mut terms.dossier_subjects,
    };
    match rng.random_range(0..5) {
        0 => list.truncate(rng.random_range(0..2)),
        1 => list.push(list.first().cloned().unwrap_or_default().to_ascii_uppercase()),
        2 => list.extend((0..rng.random_range(12..32)).map(|index| format!("https://a.example/{index:060}"))),
        3 => list.push(pick(rng, &["unResolvable", "a|b"]).to_owned()),
        _ => list.push(corrupted),
    }
}

/// `corruption_rate` scales the probability of every corruption. At zero, only the size can be invalid.
pub fn generate_dossier(rng: &mut StdRng, terms: &Terms, corruption_rate: f64) -> Vec<u8> {
    let count = if rng.random_bool(0.15) { rng.random_range(0..=35) } else { rng.random_range(1..=4) };
    let entry_rate = corruption_rate / f64::from(count.max(1));
    let max_words = pick(rng, &[4, 12, 40, 120]);
    let entry = |index| {
        let id = if rng.random_bool(entry_rate * 0.2) {
            pick(rng, &["e0", "e 1", "a_B-0123456789abc"]).into()
        } else {
            format!("e{index}")
        };
        let subject = terms.dossier_subjects.choose(rng).unwrap();
        let (text, source) = (generate_text(rng, max_words, 0.1) + ".", generate_url(rng, entry_rate * 0.5));
        let members = vec![
            ("id", encode_json_string(rng, &id)),
            ("subject", encode_json_string(rng, subject)),
            ("tier", rng.random_range(1..=3).to_string()),
            ("text", encode_json_string(rng, &text)),
            ("source", encode_json_string(rng, &source)),
        ];
        encode_json_object(rng, members, entry_rate * 0.5)
    };
    let entries = format!("[{}]", (0..count).map(entry).collect::<Vec<_>>().join(","));
    let root = encode_json_object(rng, vec![("entries", entries)], corruption_rate * 0.1);
    wrap_reply(rng, root, corruption_rate)
}

pub fn generate_answer(rng: &mut StdRng, terms: &Terms, dossier: &Dossier) -> Vec<u8> {
    let count = if rng.random_bool(0.1) { pick(rng, &[0, 32, 33]) } else { rng.random_range(1..4) };
    let cited: Vec<_> = (0..count).map(|_| dossier.entries.choose(rng).unwrap()).collect();
    let citation = |entry: &&construe_protocol::judging::dossier::DossierEntry| {
        let prefix = if rng.random_bool(0.02) { "" } else { &terms.dossier_path_prefix };
        encode_json_string(rng, &format!("{prefix}{}", entry.id))
    };
    let citations = format!("[{}]", cited.iter().map(citation).collect::<Vec<_>>().join(","));
    let quoted = cited.choose(rng).filter(|_| rng.random_bool(0.9)).map_or(&dossier.entries[0], |entry| entry);
    let quote = generate_quote(rng, &quoted.text);
    let (subject, rationale) = (terms.dossier_subjects.choose(rng).unwrap(), generate_text(rng, 20, 0.2));
    let random_bps = rng.random_range(0..=10_000);
    let members = vec![
        ("outcome", rng.random_range(0..=terms.outcomes.len()).to_string()),
        (
            "confidence_bps",
            pick(rng, &[random_bps, random_bps, 100, 101, 5_499, 5_500, 6_500, 6_501, 10_000]).to_string(),
        ),
        ("driving_tier", rng.random_range(1..=3).to_string()),
        ("subject_ref", encode_json_string(rng, subject)),
        ("citations", citations),
        ("rationale", encode_json_string(rng, &rationale)),
        ("quote", encode_json_string(rng, &quote)),
    ];
    let root = encode_json_object(rng, members, 0.4);
    wrap_reply(rng, root, 1.0)
}

/// Returns a passage of `text`, with the changes that a model might make when it copies one.
pub fn generate_quote(rng: &mut StdRng, text: &str) -> String {
    let skipped = rng.random_range(0..=text.chars().count() / 2);
    let passage: String = text.chars().skip(pick(rng, &[0, skipped])).take(rng.random_range(1..80)).collect();
    match rng.random_range(0..12) {
        0 | 1 => construe_protocol::judging::escape::escape_plain(&passage),
        2 => passage.replace(' ', "\n") + "\t",
        4 => passage.replace(['’', '“'], "'").replace(['–', '—'], "-").replace('\u{a0}', " ").replace('…', "..."),
        3 => " ".repeat(pick(rng, &[1_200, 1_201]) - passage.len()) + &passage,
        _ => passage,
    }
}

/// Encodes `text` as a JSON string, with random escapes.
pub fn encode_json_string(rng: &mut StdRng, text: &str) -> String {
    let escape_rate = pick(rng, &[0.0, 0.0, 0.3]);
    let encode_char = |char: char| match char {
        '/' if escape_rate > 0.0 => "\\/".to_owned(),
        _ if rng.random_bool(escape_rate) => {
            let upper = rng.random_bool(0.5);
            let unit = |unit: &u16| if upper { format!("\\u{unit:04X}") } else { format!("\\u{unit:04x}") };
            char.encode_utf16(&mut [0; 2]).iter().map(unit).collect()
        }
        _ => {
            let quoted = serde_json::Value::from(char.to_string()).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        }
    };
    format!("\"{}\"", text.chars().map(encode_char).collect::<String>())
}

pub fn encode_json_object(rng: &mut StdRng, members: Vec<(&str, String)>, corruption_rate: f64) -> String {
    let mut members: Vec<_> = members.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
    if rng.random_bool(corruption_rate) {
        let (index, edge_case) = (rng.random_range(0..members.len()), pick(rng, EDGE_CASE_VALUES).to_owned());
        match rng.random_range(0..10) {
            0 | 1 => drop(members.remove(index)),
            2 => members.push(members[index].clone()),
            3 | 4 => members.push(("extra".to_owned(), edge_case)),
            5 => members.extend((members.len()..rng.random_range(16..=17)).map(|key| (key.to_string(), "0".into()))),
            6 => members.push(("extra".to_owned(), format!("[{}0]", "0,".repeat(rng.random_range(235..255))))),
            _ => members[index].1 = edge_case,
        }
    }
    let space = pick(rng, &["", "", " ", "\r\n\t"]);
    let member = |(key, value): &(String, String)| {
        format!("{space}{}{space}:{space}{value}{space}", encode_json_string(rng, key))
    };
    format!("{{{}}}", members.iter().map(member).collect::<Vec<_>>().join(","))
}

/// Wraps `json` as a model might, and sometimes corrupts its bytes.
pub fn wrap_reply(rng: &mut StdRng, json: String, corruption_rate: f64) -> Vec<u8> {
    let repeat = format!(" Again: {}", json.replace(':', " :"));
    let accepted = [
        ("", ""),
        ("", "\n"),
        ("```json\n", "\n```"),
        (" <think>{```</think>\n```JSON", "``` "),
        ("{\"draft\":1} no.</think>é</think>\n", ""),
        ("Of {a, b} and { } I say:\n", "\nThat is {all}. <think>"),
        ("\u{feff}", &repeat),
    ];
    let rejected =
        [("<think>", ""), ("", "{ \"a\":1}"), ("So {\"a\":1} ", ""), ("", "</think>"), ("{\"a\",</think>", "")];
    let wrappings: &[_] = if rng.random_bool(corruption_rate * 0.06) { &rejected } else { &accepted };
    let (before, after) = pick(rng, wrappings);
    let mut bytes = [before, &json, after].concat().into_bytes();
    if rng.random_bool(corruption_rate * 0.25) {
        let index = rng.random_range(0..bytes.len());
        match rng.random_range(0..10) {
            0 => bytes.truncate(index),
            1 => bytes.resize(pick(rng, &[24_000, 24_001]), b' '),
            2 => bytes[index] = rng.random(),
            3 => bytes.extend(pick(rng, EDGE_CASE_BYTES)),
            _ => drop(bytes.splice(index..index, pick(rng, EDGE_CASE_BYTES).iter().copied())),
        }
    }
    bytes
}
