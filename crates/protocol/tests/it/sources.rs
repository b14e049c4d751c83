//! Parsing pasted sources.

use construe_protocol::framework::{Draft, MANIFEST, shipped};
use construe_protocol::judging::allowlist::check_prefix;
use construe_protocol::judging::source_lists::SOURCE_LISTS;
use construe_protocol::market::spec::{SourceWarning, parse_sources};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

#[test]
fn pasted_sources_normalize_without_a_warning() {
    let cases = [
        ("bbc.com/sport,", "bbc.com/sport"),
        ("a.example/x,b.example", "a.example/x b.example"),
        (
            "a.example;b.example/y;https://c.example\r\n\r\nd.example e.example",
            "a.example b.example/y c.example d.example e.example",
        ),
        ("a.example/x、b.example。", "a.example/x b.example"),
        ("HTTP://WWW.Example.ORG:80/La-Liga.", "www.example.org/La-Liga"),
        ("https://a.example:443/x/* //b.example.", "a.example/x b.example"),
        (
            "(https://a.example/news/); <b.example>, \"c.example\", [d.example]",
            "a.example/news/ b.example c.example d.example",
        ),
        (
            "The Wire (https://a.example), [B News](https://b.example/x) and Stats: c.example",
            "a.example b.example/x c.example",
        ),
        ("- a.example\n2. b.example\n• c.example or d.example", "a.example b.example c.example d.example"),
        ("(a.example/wiki/Mercury_(planet)).", "a.example/wiki/Mercury_(planet)"),
        ("a.example/wiki/Apple_Inc. a.example/wiki/Iran.", "a.example/wiki/Apple_Inc. a.example/wiki/Iran"),
        ("a.example/x?utm_source=y&fbclid=1#top b.example#:~:text=z", "a.example/x b.example"),
        ("a.example/Mbappé a.example/Mbapp%c3%a9", "a.example/Mbapp%C3%A9"),
        (
            "Bücher.example 例え。テスト/語 ｅｘａｍｐｌｅ．ｏｒｇ",
            "xn--bcher-kva.example xn--r8jz45g.xn--zckzah/%E8%AA%9E example.org",
        ),
        ("*.A.example, * b.example", "*.a.example b.example"),
        ("www.a.example a.example/ https://A.example", "www.a.example"),
        ("\u{feff}a.example\u{a0}b.example\u{200b}", "a.example b.example"),
    ];
    for (text, expected) in cases {
        let parsed = parse_sources(text);
        let expected: Vec<String> = expected.split(' ').map(|prefix| format!("https://{prefix}")).collect();
        assert_eq!((parsed.prefixes, parsed.warnings, parsed.errors), (expected, vec![], vec![]), "{text}");
    }
}

#[test]
fn removing_a_content_selector_warns() {
    let cases = [
        ("a.example/explore?search=WTI&utm_medium=x,", "?search=WTI"),
        ("a.example/explore#/market/3", "#/market/3"),
        ("a.example/explore/Metal.XAU%2fUSD", "/Metal.XAU%2FUSD"),
    ];
    for (text, removed) in cases {
        let (parsed, prefix) = (parse_sources(text), "https://a.example/explore".to_owned());
        assert_eq!(parsed.prefixes, std::slice::from_ref(&prefix));
        assert_eq!(parsed.warnings, [SourceWarning::Truncated { prefix, removed: removed.to_owned() }]);
    }
}

#[test]
fn a_comma_inside_a_path_is_kept_with_a_warning() {
    for url in ["https://a.example/wiki/Washington,_D.C.", "https://a.example/0,1518,00.html"] {
        let parsed = parse_sources(url);
        assert_eq!(parsed.prefixes, [url]);
        assert_eq!(parsed.warnings, [SourceWarning::ContainsSeparator(url.to_owned())]);
    }
}

#[test]
fn each_error_quotes_the_source() {
    let cases = [
        ("a.example, Associated Press", "\"Associated Press\" is not a web address"),
        ("reuters a.example", "\"reuters\" is not a web address"),
        ("a.example/my report.pdf", "\"report.pdf\" is not a web address"),
        ("192.0.2.1", "\"192.0.2.1\" is not a web address"),
        ("@news", "no source list @news. The lists are @news-agencies,"),
        ("ftp://a.example", "ftp://a.example does not start with https://"),
        ("a.example:8443", "a.example:8443 needs"),
        ("https://a.example@b.example", "a.example@b.example needs"),
        ("a.example/x/../y", "a.example/x/../y has a dot segment"),
        ("cafe\u{301}.example", "Write it in Punycode"),
        (&"a.example ".repeat(2_000), "20000 bytes"),
    ];
    for (text, expected) in cases {
        let errors = parse_sources(text).errors;
        assert!(errors.len() == 1 && errors[0].to_string().contains(expected), "{expected}: {errors:?}");
    }
}

#[test]
fn each_list_expands_to_valid_prefixes_of_at_most_300_bytes() {
    for list in SOURCE_LISTS {
        let prefixes = parse_sources(&format!("{}, {}", list.name.to_uppercase(), list.name)).prefixes;
        assert_eq!(prefixes, list.to_prefixes().collect::<Vec<_>>());
        assert!(prefixes.iter().all(|prefix| check_prefix(prefix).is_ok()));
        assert!(prefixes.iter().map(|prefix| prefix.len() + 1).sum::<usize>() <= 300, "{}", list.name);
    }
    assert!(parse_sources("a.example/x,@news-agencies").prefixes.contains(&"https://reuters.com".to_owned()));
}

#[test]
fn a_manifest_may_name_a_list_in_its_defaults() {
    let is_valid = |name: &str| {
        let mut files = shipped::TEMPLATE.to_draft().files().clone();
        let manifest = files[MANIFEST].replace("\"sources\": []", &format!("\"sources\": [\"{name}\"]"));
        files.insert(MANIFEST.to_owned(), manifest);
        let framework = files.iter().collect::<Draft>().pack();
        framework.is_ok_and(|framework| {
            framework.find_errors(&construe_protocol::judging::budgets::Budgets::RITUAL).is_empty()
        })
    };
    assert!(is_valid("@news-agencies") && !is_valid("@unknown"));
}

#[test]
fn random_input_gives_only_valid_prefixes() {
    let mut rng = StdRng::seed_from_u64(9);
    let fragments: Vec<&str> =
        "a.example|https://|www.|/|/wiki/|x|é|語|%|%2F|.|..|,|;|、| |\n|(|)|]|?|#|@sport|*|:|\"".split('|').collect();
    let mut prefix_count = 0;
    for _ in 0..20_000 {
        let text: String =
            (0..rng.random_range(1..9)).map(|_| fragments[rng.random_range(0..fragments.len())]).collect();
        for prefix in parse_sources(&format!("a.example{text}")).prefixes {
            assert!(prefix.is_ascii() && check_prefix(&prefix).is_ok(), "{text:?} gave {prefix}");
            prefix_count += 1;
        }
    }
    assert!(prefix_count > 10_000);
}
